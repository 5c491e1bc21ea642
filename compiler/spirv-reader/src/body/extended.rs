//! The `OpenCL.std` instructions, whose names are nearly those of the library's functions.

use clinker_ir::{self as ir, Space, Values};
use spirv::CLOp;

use super::conversions::ROUNDING_SUFFIXES;
use super::{Body, Value};
use crate::binary::Operands;
use crate::library::Sign;
use crate::types::Kind;
use crate::{Result, error};

impl Body<'_, '_> {
    pub(super) fn extended(&mut self, number: u32, mut operands: Operands) -> Result<Values> {
        use CLOp::*;
        let op = CLOp::from_u32(number)
            .ok_or_else(|| error!("OpenCL.std has no instruction {number}"))?;
        let spelling = format!("{op:?}");
        let mut last_literal = || {
            operands
                .0
                .split_off_last()
                .copied()
                .ok_or_else(|| error!("an operand is missing"))
        };
        let (mut width, mut rounding) = (None, "");
        match op {
            vloadn | vload_halfn | vloada_halfn => width = Some(last_literal()? as usize),
            vstore_half_r | vstore_halfn_r | vstorea_halfn_r => {
                rounding = ROUNDING_SUFFIXES
                    .get(last_literal()? as usize)
                    .unwrap_or(&"_r");
            }
            _ => {}
        }
        let mut arguments = self.all_operands(operands)?;
        let name = match op {
            printf => return self.printf(arguments),
            prefetch => return Ok(Values::new()),
            fclamp => "clamp".into(),
            fmax_common => "max".into(),
            fmin_common => "min".into(),
            _ if spelling.starts_with("vload") || spelling.starts_with("vstore") => {
                let stem = spelling.trim_end_matches("_r").trim_end_matches('n');
                let stored = arguments.first().filter(|_| stem.starts_with("vstore"));
                match width.or(stored.map(|data| data.lanes.len())) {
                    Some(width @ 2..) => format!("{stem}{width}{rounding}"),
                    _ => format!("{}{rounding}", stem.replace("a_", "_")),
                }
            }
            _ => spelling
                .trim_start_matches("s_")
                .trim_start_matches("u_")
                .into(),
        };
        // LLVM's `powi` has one exponent for all lanes.
        if let (pown, [base, exponent]) = (op, &mut arguments[..])
            && let [only] = exponent.lanes[..]
        {
            *exponent = self.number(&vec![only; base.lanes.len()])?;
        }
        let signedness = if spelling.starts_with("u_") {
            Sign::Unsigned
        } else {
            Sign::Signed
        };
        self.call_library(&name, &arguments, signedness)
    }

    fn printf(&mut self, mut arguments: Vec<Value>) -> Result<Values> {
        if !matches!(
            arguments.first().map(|format| &format.ty.kind),
            Some(Kind::Pointer(Space::Constant, _))
        ) {
            return Err(error!("printf's format must be in constant memory"));
        }
        for argument in &mut arguments[1..] {
            if let Kind::Scalar(ir::Type::Bool | ir::Type::I8 | ir::Type::I16) = argument.ty.kind {
                let promoted = self.builder.resize(argument.lanes[0], ir::Type::I32, false);
                *argument = self.number(&[promoted])?;
            }
        }
        let types: Vec<_> = arguments[1..]
            .iter()
            .map(|argument| &*argument.ty)
            .collect();
        let function = self.unit.printf(&types)?;
        Ok(self.call(function, &arguments))
    }
}
