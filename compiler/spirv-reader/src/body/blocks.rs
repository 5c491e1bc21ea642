//! A function's blocks and the branches between them.
//!
//! Blocks are taken in the order in which branches reach them, so each value is known before its
//! uses, whatever order the module has them in. A phi is a block parameter.

use clinker_ir::{self as ir, Block, Edge, Terminator, Unroll, Values};
use clinker_opencl_c::SWITCH_CASES;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

use super::{Body, Value};
use crate::binary::{Instruction, Operands};
use crate::{Result, error};

#[derive(Default)]
pub(super) struct Labels<'w> {
    /// The instructions after each label.
    sources: FxHashMap<u32, &'w [Instruction<'w>]>,
    /// By the labels of a block and of its predecessor: the ids that the block's phis take.
    incoming: FxHashMap<(u32, u32), Vec<u32>>,
    blocks: FxHashMap<u32, Block>,
    untranslated: Vec<u32>,
    current: u32,
}

impl<'w> Body<'_, 'w> {
    pub(super) fn translate_blocks(&mut self, instructions: &'w [Instruction<'w>]) -> Result<()> {
        let mut first = None;
        for block in instructions
            .chunk_by(|_, next| next.op != Op::Label)
            .skip(1)
        {
            let label = block[0].operands.get(0)?;
            self.labels.sources.insert(label, &block[1..]);
            first = first.or(Some(label));
        }
        let entry = self.edge(first.unwrap_or(0))?;
        self.builder.terminate(Terminator::Jump(entry));
        while let Some(label) = self.labels.untranslated.pop() {
            (self.labels.current, self.builder.block) = (label, self.labels.blocks[&label]);
            self.builder.location = ir::Location::default();
            self.constants.clear();
            for &instruction in self.labels.sources[&label] {
                self.instruction(instruction)
                    .map_err(|cause| error!("Op{:?}: {cause}", instruction.op))?;
            }
        }
        Ok(())
    }

    pub(super) fn loop_merge(&mut self, operands: Operands) -> Result<()> {
        let header = self.labels.blocks[&self.labels.current];
        self.builder.blocks[header].unroll = unroll_hint(operands.from(2))?;
        Ok(())
    }

    pub(super) fn terminator(&mut self, op: Op, operands: Operands) -> Result<Terminator> {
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
        let target = match self.labels.blocks.get(&label) {
            Some(&known) => known,
            None => self.add_block(label)?,
        };
        let mut arguments = Values::new();
        for id in self
            .labels
            .incoming
            .get(&(label, self.labels.current))
            .cloned()
            .unwrap_or_default()
        {
            arguments.extend(self.value(id)?.lanes);
        }
        Ok(Edge { target, arguments })
    }

    fn add_block(&mut self, label: u32) -> Result<Block> {
        let source = *self
            .labels
            .sources
            .get(&label)
            .ok_or_else(|| error!("%{label} is not a label"))?;
        let block = self.builder.add_block();
        self.labels.blocks.insert(label, block);
        self.labels.untranslated.push(label);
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
                self.labels
                    .incoming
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
