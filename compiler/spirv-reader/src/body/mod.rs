//! Translates a function: its parameters, values and calls, and the dispatch of its instructions to
//! the other files.

mod across_lanes;
mod arithmetic;
mod atomics;
mod blocks;
mod composites;
mod constants;
mod conversions;
mod extended;
mod groups;
mod images;
mod memory;

use std::rc::Rc;

use clinker_ir::{self as ir, Builder, Values};
use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute, Op};

use self::blocks::Labels;
use crate::binary::{Instruction, Operands};
use crate::library::Sign;
use crate::types::{Type, stored};
use crate::unit::Unit;
use crate::{Result, error};

#[derive(Clone)]
struct Value {
    ty: Rc<Type>,
    lanes: Values,
}

/// An instruction that gives a value.
#[derive(Clone, Copy)]
struct Operation<'o> {
    op: Op,
    ty: &'o Rc<Type>,
    id: u32,
    /// Those after the result's type and id.
    operands: Operands<'o>,
}

struct Body<'b, 'w> {
    unit: &'b mut Unit<'w>,
    builder: Builder<'b>,
    values: FxHashMap<u32, Value>,
    /// The constants that have been made in the current block.
    constants: FxHashMap<u32, Value>,
    /// How many constants are being made inside one another.
    constant_depth: u32,
    labels: Labels<'w>,
}

pub(crate) fn translate<'w>(
    unit: &mut Unit<'w>,
    instructions: &'w [Instruction<'w>],
    function: &mut ir::Function,
) -> Result<()> {
    let (builder, arguments) = Builder::define(function);
    let mut body = Body::new(unit, builder);
    body.bind_parameters(instructions, &arguments)?;
    body.translate_blocks(instructions)
}

/// Makes `function` compute the constant `id`, and gives its lanes.
pub(crate) fn translate_constant(
    unit: &mut Unit,
    id: u32,
    function: &mut ir::Function,
) -> Result<Values> {
    let mut body = Body::new(unit, Builder::define(function).0);
    Ok(body.value(id)?.lanes)
}

impl<'b, 'w> Body<'b, 'w> {
    fn new(unit: &'b mut Unit<'w>, builder: Builder<'b>) -> Self {
        Self {
            unit,
            builder,
            values: FxHashMap::default(),
            constants: FxHashMap::default(),
            constant_depth: 0,
            labels: Labels::default(),
        }
    }

    fn bind_parameters(
        &mut self,
        function: &[Instruction],
        mut arguments: &[ir::Value],
    ) -> Result<()> {
        for (id, ty) in self.unit.parameters(function)? {
            let own = arguments.split_off(..ty.lane_count()?).unwrap_or_default();
            let mut value = self.after_storage(own, ty)?;
            if self
                .unit
                .declared
                .has_attribute(id, FunctionParameterAttribute::ByVal)
            {
                value = self.private_copy(id, value)?;
            }
            self.values.insert(id, value);
        }
        Ok(())
    }

    /// A value from lanes in which each `bool` is a byte.
    fn after_storage(&mut self, lanes: &[ir::Value], ty: Rc<Type>) -> Result<Value> {
        let restore = |(&lane, wanted)| match wanted {
            ir::Type::Bool => self.builder.with_constant(ir::Op::Ne, lane, 0),
            _ => lane,
        };
        Ok(Value {
            lanes: lanes.iter().zip(ty.lane_types()?).map(restore).collect(),
            ty,
        })
    }

    fn for_storage(&mut self, lanes: &[ir::Value]) -> Values {
        let widen = |&lane| {
            let ty = stored(self.builder.type_of(lane));
            self.builder.resize(lane, ty, false)
        };
        lanes.iter().map(widen).collect()
    }

    fn operand(&mut self, operands: Operands, index: usize) -> Result<Value> {
        self.value(operands.get(index)?)
    }

    /// The values of the first `N` operands.
    fn operands<const N: usize>(&mut self, operands: Operands) -> Result<[Value; N]> {
        let values = self.all_operands(Operands(operands.0.get(..N).unwrap_or_default()))?;
        values
            .try_into()
            .map_err(|_| error!("an operand is missing"))
    }

    fn all_operands(&mut self, operands: Operands) -> Result<Vec<Value>> {
        operands.0.iter().map(|&id| self.value(id)).collect()
    }

    fn scalar(&mut self, operands: Operands, index: usize) -> Result<ir::Value> {
        match self.operand(operands, index)?.lanes[..] {
            [only] => Ok(only),
            _ => Err(error!("a scalar is needed")),
        }
    }

    /// A scalar or vector from its lanes.
    fn number(&self, lanes: &[ir::Value]) -> Result<Value> {
        let first = *lanes
            .first()
            .ok_or_else(|| error!("a scalar or a vector is needed"))?;
        Ok(Value {
            ty: Type::number(self.builder.type_of(first), lanes.len())?,
            lanes: lanes.into(),
        })
    }

    fn word(&mut self, bits: u64) -> ir::Value {
        self.builder.constant(ir::Type::I32, bits)
    }

    /// Calls a function of the library. It takes an `int` for each `bool`.
    fn call_library(&mut self, name: &str, arguments: &[Value], sign: Sign) -> Result<Values> {
        let mut arguments = arguments.to_vec();
        for argument in arguments
            .iter_mut()
            .filter(|found| found.ty.lane().ok() == Some(ir::Type::Bool))
        {
            let lanes = argument
                .lanes
                .iter()
                .map(|&lane| self.builder.resize(lane, ir::Type::I32, false));
            let lanes: Values = lanes.collect();
            *argument = self.number(&lanes)?;
        }
        let types: Vec<_> = arguments.iter().map(|argument| &*argument.ty).collect();
        let function = self.unit.built_in(name, &types, sign)?;
        Ok(self.call(function, &arguments))
    }

    fn call(&mut self, function: ir::FunctionId, arguments: &[Value]) -> Values {
        let lanes: Values = arguments
            .iter()
            .flat_map(|argument| self.for_storage(&argument.lanes))
            .collect();
        let results = self.unit.module.functions[function].results.iter().copied();
        self.builder.push(ir::Op::Call(function), &lanes, results)
    }

    fn instruction(&mut self, Instruction { op, operands }: Instruction) -> Result<()> {
        match op {
            Op::Line => {
                self.builder.location = self.unit.location(operands.get(0)?, operands.get(1)?)
            }
            Op::NoLine => self.builder.location = ir::Location::default(),
            Op::Nop
            | Op::Phi
            | Op::SelectionMerge
            | Op::LifetimeStart
            | Op::LifetimeStop
            | Op::AssumeTrueKHR
            | Op::LoopControlINTEL
            | Op::Unreachable => {}
            Op::ExtInst if Some(operands.get(2)?) != self.unit.declared.standard_set => {}
            Op::LoopMerge => self.loop_merge(operands)?,
            Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue => {
                let terminator = self.terminator(op, operands)?;
                self.builder.terminate(terminator);
            }
            Op::Store => self.store_instruction(operands)?,
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op, operands)?,
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(op, operands)?,
            Op::AtomicStore | Op::AtomicFlagClear => {
                _ = self.atomic_instruction(op, ir::Type::I32, operands)?
            }
            Op::GroupWaitEvents => {
                let arguments = self.operands::<2>(operands.from(1))?;
                self.call_library("wait_group_events", &arguments, Sign::Signed)?;
            }
            Op::SubgroupBlockWriteINTEL => self.write_block(operands)?,
            Op::ImageWrite => self.write_image(operands)?,
            _ => {
                let unsupported = |_| error!("the instruction is malformed or not supported");
                let ty = operands
                    .get(0)
                    .and_then(|id| self.unit.declared.ty(id))
                    .map_err(unsupported)?;
                let id = operands.get(1)?;
                let value = self.operation(Operation {
                    op,
                    ty: &ty,
                    id,
                    operands: operands.from(2),
                })?;
                self.values.insert(id, value);
            }
        }
        Ok(())
    }

    /// Translates an instruction that gives a value, and checks that it has the stated type.
    fn operation(&mut self, operation: Operation) -> Result<Value> {
        type Group<'b, 'w> = fn(&mut Body<'b, 'w>, Operation) -> Result<Option<Values>>;
        let groups: [Group; 7] = [
            Self::memory_operation,
            Self::arithmetic,
            Self::composite_operation,
            Self::call_operation,
            Self::atomic_operation,
            Self::group_operation,
            Self::image_operation,
        ];
        let wanted = self.unit.lane_types(operation.ty)?;
        let found = groups
            .iter()
            .find_map(|group| group(self, operation).transpose());
        let mut lanes = found.unwrap_or_else(|| Err(error!("the instruction is not supported")))?;
        let has_right_length = lanes.len() == wanted.len();
        for (lane, &wanted) in lanes.iter_mut().zip(&wanted) {
            // Functions, memory and the library give integers for truth values.
            if wanted == ir::Type::Bool && self.builder.type_of(*lane).is_integer() {
                *lane = self.builder.with_constant(ir::Op::Ne, *lane, 0);
            }
        }
        if !has_right_length
            || !lanes
                .iter()
                .map(|&lane| self.builder.type_of(lane))
                .eq(wanted)
        {
            return Err(error!(
                "%{} does not have the type that its operands give it",
                operation.id
            ));
        }
        Ok(Value {
            ty: operation.ty.clone(),
            lanes,
        })
    }

    fn call_operation(&mut self, operation: Operation) -> Result<Option<Values>> {
        let operands = operation.operands;
        Ok(Some(match operation.op {
            Op::FunctionCall => {
                let function = self.unit.function(operands.get(0)?)?;
                let arguments = self.all_operands(operands.from(1))?;
                self.call(function, &arguments)
            }
            Op::ExtInst => self.extended(operands.get(1)?, operands.from(2))?,
            _ => return Ok(None),
        }))
    }
}
