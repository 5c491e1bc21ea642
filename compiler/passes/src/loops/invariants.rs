//! Computes a value of a loop again, ahead of it.

use clinker_ir::{Access, Block, Builder, Def, Function, Op, Space, Value, Values};

use super::Loops;

/// The most instructions that are searched or copied for one value.
const LARGEST_INVARIANT: usize = 32;

impl Loops {
    /// Whether a value is the same in each trip, and can be computed ahead of its loop. That
    /// includes loads of constant memory by the header, which runs whenever the loop is entered.
    pub(super) fn is_invariant(&self, function: &Function, header: Block, value: Value) -> bool {
        self.is_known_ahead(function, header, value, &[])
    }

    /// Whether what a value is in the first trip can be computed ahead of its loop.
    pub(super) fn is_known_at_first_trip(
        &self,
        function: &Function,
        header: Block,
        value: Value,
    ) -> bool {
        self.is_known_ahead(function, header, value, &function.blocks[header].parameters)
    }

    fn is_known_ahead(
        &self,
        function: &Function,
        header: Block,
        value: Value,
        given: &[Value],
    ) -> bool {
        let mut work = vec![value];
        for _ in 0..LARGEST_INVARIANT {
            let Some(value) = work.pop() else { return true };
            if !self.defines(header, function, value) || given.contains(&value) {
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

    /// Computes a value ahead of its loop, from the `arguments` that the loop is entered with.
    /// [`LARGEST_INVARIANT`] bounds the recursion.
    pub(super) fn at_first_trip(
        &self,
        builder: &mut Builder,
        header: Block,
        value: Value,
        arguments: &[Value],
    ) -> Value {
        let inst = match builder.def(value) {
            Def::Parameter(block) if block == header => {
                let parameters = builder.blocks[header].parameters.iter();
                return arguments[parameters.take_while(|&&it| it != value).count()];
            }
            Def::Result(inst) if self.defines(header, builder, value) => {
                builder.insts[inst].clone()
            }
            _ => return value,
        };
        let operands: Values = inst
            .operands
            .iter()
            .map(|&operand| self.at_first_trip(builder, header, operand, arguments))
            .collect();
        let results = builder.push_like(&inst, &operands);
        results[inst
            .results
            .iter()
            .take_while(|&&result| result != value)
            .count()]
    }
}
