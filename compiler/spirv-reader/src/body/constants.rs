//! The values that are declared outside functions: constants, variables and built-in variables.

use clinker_ir::{self as ir, Access, Space, Values};
use smallvec::smallvec;
use spirv::{BuiltIn, Decoration, Op};

use super::{Body, Operation, Value};
use crate::binary::{Instruction, Operands};
use crate::library::Sign;
use crate::types::Type;
use crate::{Result, error};

/// Constants inside one another.
const DEEPEST: u32 = 1024;

/// The function of OpenCL C for each built-in variable, and whether it takes a dimension.
const BUILT_INS: &[(BuiltIn, &str, bool)] = &[
    (BuiltIn::GlobalInvocationId, "get_global_id", true),
    (BuiltIn::LocalInvocationId, "get_local_id", true),
    (BuiltIn::WorkgroupId, "get_group_id", true),
    (BuiltIn::GlobalSize, "get_global_size", true),
    (BuiltIn::WorkgroupSize, "get_local_size", true),
    (
        BuiltIn::EnqueuedWorkgroupSize,
        "get_enqueued_local_size",
        true,
    ),
    (BuiltIn::NumWorkgroups, "get_num_groups", true),
    (BuiltIn::GlobalOffset, "get_global_offset", true),
    (BuiltIn::WorkDim, "get_work_dim", false),
    (BuiltIn::GlobalLinearId, "get_global_linear_id", false),
    (BuiltIn::LocalInvocationIndex, "get_local_linear_id", false),
    (BuiltIn::SubgroupSize, "get_sub_group_size", false),
    (BuiltIn::SubgroupMaxSize, "get_max_sub_group_size", false),
    (BuiltIn::NumSubgroups, "get_num_sub_groups", false),
    (
        BuiltIn::NumEnqueuedSubgroups,
        "get_enqueued_num_sub_groups",
        false,
    ),
    (BuiltIn::SubgroupId, "get_sub_group_id", false),
    (
        BuiltIn::SubgroupLocalInvocationId,
        "get_sub_group_local_id",
        false,
    ),
    (BuiltIn::SubgroupEqMask, "get_sub_group_eq_mask", false),
    (BuiltIn::SubgroupGeMask, "get_sub_group_ge_mask", false),
    (BuiltIn::SubgroupGtMask, "get_sub_group_gt_mask", false),
    (BuiltIn::SubgroupLeMask, "get_sub_group_le_mask", false),
    (BuiltIn::SubgroupLtMask, "get_sub_group_lt_mask", false),
];

impl Body<'_, '_> {
    pub(super) fn value(&mut self, id: u32) -> Result<Value> {
        if let Some(known) = self.values.get(&id).or_else(|| self.constants.get(&id)) {
            self.unit.charge(known.lanes.len() as u64)?;
            return Ok(known.clone());
        }
        let Some(&instruction) = self.unit.declared.values.get(&id) else {
            return Err(error!("%{id} has no value here"));
        };
        if self.constant_depth == DEEPEST {
            return Err(error!("constants are nested more than {DEEPEST} deep"));
        }
        self.constant_depth += 1;
        let value = self.constant(id, instruction)?;
        self.constant_depth -= 1;
        self.constants.insert(id, value.clone());
        Ok(value)
    }

    fn constant(&mut self, id: u32, Instruction { op, operands }: Instruction) -> Result<Value> {
        let ty = self.unit.declared.ty(operands.get(0)?)?;
        let rest = operands.from(2);
        let (op, operands) = match op {
            Op::Variable => {
                return Ok(Value {
                    lanes: smallvec![self.variable_address(id, &ty)?],
                    ty,
                });
            }
            Op::SpecConstantOp => (Op::from_u32(rest.get(0)?).unwrap_or(Op::Nop), rest.from(1)),
            _ => (op, rest),
        };
        self.operation(Operation {
            op,
            ty: &ty,
            id,
            operands,
        })
    }

    /// The lanes of an instruction that only states a value.
    pub(super) fn literal(&mut self, operation: Operation) -> Result<Option<Values>> {
        let lanes = || operation.ty.lane_types().map(Vec::into_iter);
        Ok(Some(match operation.op {
            Op::Undef => lanes()?.map(|lane| self.builder.undefined(lane)).collect(),
            Op::ConstantNull => lanes()?
                .map(|lane| self.builder.constant(lane, 0))
                .collect(),
            Op::ConstantSampler => smallvec![self.word(sampler_bits(operation.operands)?)],
            _ => match self.unit.declared.literal(operation.id) {
                Some(bits) => smallvec![self.builder.constant(operation.ty.lane()?, bits)],
                None => return Ok(None),
            },
        }))
    }

    fn variable_address(&mut self, id: u32, pointer: &Type) -> Result<ir::Value> {
        let Some(kind) = self.unit.declared.decoration(id, Decoration::BuiltIn) else {
            let global = self.unit.variable(id)?;
            return Ok(self.builder.global_address(global));
        };
        let (space, ty) = self.unit.declared.pointee(pointer)?;
        if space != Space::Private {
            return Err(error!(
                "built-in variable %{id} is not in the Input storage class"
            ));
        }
        let lanes = self.built_in_variable(kind.get(0)?, &ty)?;
        let copy = self.builder.add_slot(ty.size, ty.align);
        self.builder
            .store(copy, &lanes, Access::new(Space::Private, ty.align));
        Ok(copy)
    }

    pub(super) fn built_in_variable(&mut self, kind: u32, ty: &Type) -> Result<Values> {
        let Some(&(_, name, has_dimension)) = BUILT_INS.iter().find(|row| row.0 as u32 == kind)
        else {
            return Err(error!("built-in variable {kind} is not supported"));
        };
        let mut lanes = Values::new();
        if has_dimension {
            for dimension in 0..ty.lane_count()?.min(3) {
                let dimension = self.word(dimension as u64);
                lanes.extend(self.call_library(
                    name,
                    &[self.number(&[dimension])?],
                    Sign::Unsigned,
                )?);
            }
        } else {
            lanes = self.call_library(name, &[], Sign::Unsigned)?;
        }
        let lane = ty.lane()?;
        if lanes.len() != ty.lane_count()? {
            return Err(error!("the variable for '{name}' has a wrong type"));
        }
        Ok(lanes
            .iter()
            .map(|&value| self.builder.resize(value, lane, false))
            .collect())
    }
}

/// The bits that OpenCL C's `CLK_` constants give a sampler.
fn sampler_bits(operands: Operands) -> Result<u64> {
    match *operands.0 {
        [addressing @ 0..=4, normalized @ 0..=1, filter @ 0..=1] => {
            Ok((addressing << 1 | normalized | 0x10 << filter).into())
        }
        _ => Err(error!("the sampler's modes are not valid")),
    }
}
