//! Moves out of a loop what no trip changes.

use clinker_ir::{Access, Block, Builder, Function, Op, Space, Value, Values};

use super::Loops;

/// The most instructions that are searched or moved for one value.
pub const LARGEST_INVARIANT: usize = 32;

impl Loops {
    /// Whether a value can be computed ahead of a loop. That includes loads of constant memory by
    /// the header, which runs whenever the loop is entered.
    pub(super) fn is_invariant(&self, function: &Function, header: Block, value: Value) -> bool {
        let mut work = vec![value];
        for _ in 0..LARGEST_INVARIANT {
            let Some(value) = work.pop() else { return true };
            if !self.defines(header, function, value) {
                continue;
            }
            let Some(inst) = function.producer(value) else {
                return false;
            };
            let is_constant_load = matches!(
                inst.op,
                Op::Load(Access {
                    space: Space::Constant,
                    volatile: false,
                    ..
                })
            );
            let can_move =
                inst.op.is_pure() || is_constant_load && self.home(function, value) == Some(header);
            if !can_move {
                return false;
            }
            work.extend(&inst.operands);
        }
        false
    }

    /// Computes an invariant value ahead of its loop. [`LARGEST_INVARIANT`] bounds the recursion.
    pub(super) fn hoist(&self, builder: &mut Builder, header: Block, value: Value) -> Value {
        let inside = builder
            .producer(value)
            .filter(|_| self.defines(header, builder, value));
        let Some(inst) = inside.cloned() else {
            return value;
        };
        let operands: Values = inst
            .operands
            .iter()
            .map(|&operand| self.hoist(builder, header, operand))
            .collect();
        let results = builder.push_like(&inst, &operands);
        results[inst
            .results
            .iter()
            .take_while(|&&result| result != value)
            .count()]
    }
}
