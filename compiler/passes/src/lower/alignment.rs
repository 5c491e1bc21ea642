//! Proves addresses aligned, so that their accesses can be wide.

use clinker_ir::{Def, Flow, Function, InstData, Op, Space, Value};
use cranelift_entity::SecondaryMap;

use super::Job;
use crate::Known;

/// No access gains from more than 16 bytes.
const MOST_ZEROS: u32 = 4;

/// How many low bits of each integer and pointer are zero, up to [`MOST_ZEROS`].
pub struct Alignments<'a> {
    job: Job<'a>,
    zeros: SecondaryMap<Value, u32>,
}

impl<'a> Alignments<'a> {
    /// Starts from the best case and lowers it until it holds, which sees through loops.
    pub fn new(function: &Function, job: Job<'a>) -> Self {
        let mut all = Self {
            job,
            zeros: SecondaryMap::with_default(MOST_ZEROS),
        };
        let order = Flow::new(function).order;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in order.iter().map(|&block| &function.blocks[block]) {
                for inst in block.insts.iter().map(|&inst| &function.insts[inst]) {
                    let zeros = all.of_result(function, inst).min(MOST_ZEROS);
                    inst.results
                        .iter()
                        .for_each(|&result| all.zeros[result] = zeros);
                }
                for edge in block.terminator.edges() {
                    for (&argument, &parameter) in edge
                        .arguments
                        .iter()
                        .zip(&function.blocks[edge.target].parameters)
                    {
                        let zeros = all.zeros(function, argument);
                        if zeros < all.zeros[parameter] {
                            all.zeros[parameter] = zeros;
                            changed = true;
                        }
                    }
                }
            }
        }
        all
    }

    /// The alignment of a pointer in bytes.
    pub fn of(&self, function: &Function, pointer: Value) -> u32 {
        1 << self.zeros(function, pointer)
    }

    fn zeros(&self, function: &Function, value: Value) -> u32 {
        match function.def(value) {
            Def::Constant(bits) => bits.trailing_zeros().min(MOST_ZEROS),
            Def::Slot(slot) => function.slots[slot].align.ilog2().min(MOST_ZEROS),
            Def::Global(global) => match &self.job.module.globals[global] {
                local if local.space == Space::Local => {
                    local_alignment(local.size, local.align).ilog2()
                }
                other => other.align.max(4).ilog2(),
            }
            .min(MOST_ZEROS),
            Def::Undefined => 0,
            _ => self.zeros[value],
        }
    }

    fn of_result(&self, function: &Function, inst: &InstData) -> u32 {
        let zeros = |index: usize| self.zeros(function, inst.operands[index]);
        match inst.op {
            Op::Offset | Op::Add | Op::Sub | Op::Or | Op::Xor => zeros(0).min(zeros(1)),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => zeros(0).min(zeros(1)),
            Op::Select => zeros(1).min(zeros(2)),
            Op::And => zeros(0).max(zeros(1)),
            Op::Mul => zeros(0) + zeros(1),
            Op::Shl => zeros(0) + function.as_constant(inst.operands[1]).unwrap_or(0) as u32,
            Op::Truncate | Op::UExtend | Op::SExtend => zeros(0),
            Op::Argument { index, .. } => match self.job.variant.arguments.get(index as usize) {
                Some(Known::OwnBuffer | Known::LocalBytes(_)) => MOST_ZEROS,
                _ => 0,
            },
            _ => 0,
        }
    }
}

/// The alignment that we give a variable in local memory. As much as its size allows.
pub fn local_alignment(size: u64, declared: u32) -> u32 {
    declared.max(1 << size.trailing_zeros().min(MOST_ZEROS))
}
