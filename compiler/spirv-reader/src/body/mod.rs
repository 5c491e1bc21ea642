//! Translates a function: its blocks, and the dispatch of its instructions to the other files.
//!
//! Blocks are taken in the order in which branches reach them, so each value is known before its
//! uses, whatever order the module has them in. A phi is a block parameter.

mod arithmetic;
mod atomics;
mod composites;
mod constants;
mod extended;
mod groups;
mod images;
mod memory;

use std::rc::Rc;

use clinker_ir::{self as ir, Block, Builder, Edge, Terminator, Unroll, Values};
use clinker_opencl_c::SWITCH_CASES;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{FunctionParameterAttribute, LoopControl, Op};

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
    /// The constants that have been made in the current block, and how deep their making is.
    constants: (FxHashMap<u32, Value>, u32),
    /// The instructions after each label.
    sources: FxHashMap<u32, &'w [Instruction<'w>]>,
    /// By the labels of a block and of its predecessor: the ids that the block's phis take.
    incoming: FxHashMap<(u32, u32), Vec<u32>>,
    blocks: FxHashMap<u32, Block>,
    untranslated: Vec<u32>,
    label: u32,
}

pub(crate) fn translate<'w>(
    unit: &mut Unit<'w>,
    instructions: &'w [Instruction<'w>],
    function: &mut ir::Function,
) -> Result<()> {
    let (builder, arguments) = Builder::define(function);
    let mut body = Body::new(unit, builder);
    body.bind_parameters(instructions, &arguments)?;
    let mut first = None;
    for block in instructions
        .chunk_by(|_, next| next.op != Op::Label)
        .skip(1)
    {
        let label = block[0].operands.get(0)?;
        body.sources.insert(label, &block[1..]);
        first = first.or(Some(label));
    }
    let entry = body.edge(first.unwrap_or(0))?;
    body.builder.terminate(Terminator::Jump(entry));
    while let Some(label) = body.untranslated.pop() {
        (body.label, body.builder.block) = (label, body.blocks[&label]);
        body.builder.location = ir::Location::default();
        body.constants.0.clear();
        for &instruction in body.sources[&label] {
            body.instruction(instruction)
                .map_err(|cause| error!("Op{:?}: {cause}", instruction.op))?;
        }
    }
    Ok(())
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
        let (values, constants, sources, incoming, blocks, untranslated) = Default::default();
        Self {
            unit,
            builder,
            values,
            constants,
            sources,
            incoming,
            blocks,
            untranslated,
            label: 0,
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
            Op::LoopMerge => {
                self.builder.blocks[self.blocks[&self.label]].unroll =
                    unroll_hint(operands.from(2))?
            }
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

    fn terminator(&mut self, op: Op, operands: Operands) -> Result<Terminator> {
        Ok(match op {
            Op::Branch => Terminator::Jump(self.edge(operands.get(0)?)?),
            Op::BranchConditional => {
                let edges = [self.edge(operands.get(1)?)?, self.edge(operands.get(2)?)?];
                Terminator::Branch(self.scalar(operands, 0)?, edges)
            }
            Op::Switch => {
                let selector = self.scalar(operands, 0)?;
                let ty = self.builder.type_of(selector);
                let width = ty.bits().div_ceil(32) as usize;
                let (mut cases, mut edges, mut seen) =
                    (Vec::new(), Vec::new(), FxHashSet::default());
                for case in operands.from(2).0.chunks_exact(width + 1) {
                    let bits = Operands(&case[..width]).number()? & ty.mask();
                    if !seen.insert(bits) {
                        return Err(error!("case {bits} is there twice"));
                    }
                    if cases.len() == SWITCH_CASES {
                        return Err(error!("the switch has more than {SWITCH_CASES} cases"));
                    }
                    cases.push(bits);
                    edges.push(self.edge(case[width])?);
                }
                edges.push(self.edge(operands.get(1)?)?);
                Terminator::Switch {
                    selector,
                    cases,
                    edges,
                }
            }
            Op::ReturnValue => {
                let value = self.operand(operands, 0)?;
                Terminator::Return(self.for_storage(&value.lanes))
            }
            _ => Terminator::Return(Values::new()),
        })
    }

    /// The edge from the current block to a label.
    fn edge(&mut self, label: u32) -> Result<Edge> {
        let target = match self.blocks.get(&label) {
            Some(&known) => known,
            None => self.add_block(label)?,
        };
        let mut arguments = Values::new();
        for id in self
            .incoming
            .get(&(label, self.label))
            .cloned()
            .unwrap_or_default()
        {
            arguments.extend(self.value(id)?.lanes);
        }
        Ok(Edge { target, arguments })
    }

    fn add_block(&mut self, label: u32) -> Result<Block> {
        let source = *self
            .sources
            .get(&label)
            .ok_or_else(|| error!("%{label} is not a label"))?;
        let block = self.builder.add_block();
        self.blocks.insert(label, block);
        self.untranslated.push(label);
        for operands in source
            .iter()
            .filter(|found| found.op == Op::Phi)
            .map(|phi| phi.operands)
        {
            let ty = self.unit.declared.ty(operands.get(0)?)?;
            let lanes = self.unit.lane_types(&ty)?.into_iter();
            let lanes = lanes
                .map(|lane| self.builder.add_parameter(block, lane))
                .collect();
            self.values.insert(operands.get(1)?, Value { ty, lanes });
            // A switch with several cases for one block may be listed once for each.
            let mut seen = FxHashSet::default();
            for pair in operands
                .from(2)
                .0
                .chunks_exact(2)
                .filter(|pair| seen.insert(pair[1]))
            {
                self.incoming
                    .entry((label, pair[1]))
                    .or_default()
                    .push(pair[0]);
            }
        }
        Ok(block)
    }
}

/// What a loop control and its parameters ask for.
fn unroll_hint(operands: Operands) -> Result<Option<Unroll>> {
    let control = LoopControl::from_bits_truncate(operands.get(0)?);
    let before_count = LoopControl::DEPENDENCY_LENGTH
        | LoopControl::MIN_ITERATIONS
        | LoopControl::MAX_ITERATIONS
        | LoopControl::ITERATION_MULTIPLE
        | LoopControl::PEEL_COUNT;
    Ok(if control.contains(LoopControl::DONT_UNROLL) {
        Some(Unroll::By(1))
    } else if control.contains(LoopControl::PARTIAL_COUNT) {
        let index = 1 + (control & before_count).bits().count_ones() as usize;
        Some(Unroll::By(operands.get(index)?.max(1)))
    } else {
        control
            .contains(LoopControl::UNROLL)
            .then_some(Unroll::Full)
    })
}
