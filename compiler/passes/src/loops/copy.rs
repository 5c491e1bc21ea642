//! Copies loops.

use clinker_ir::{Block, Builder, Function, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loops;
use crate::variable::{Variable, replace_uses};

impl Loops {
    /// Makes the values of some disjoint loops reach the code outside through variables, so that
    /// any copy can supply them.
    pub(super) fn close(&self, function: &mut Function, headers: &FxHashSet<Block>) {
        let chosen = |block| {
            self.nest
                .around(block)
                .find(|header| headers.contains(header))
        };
        let mut variables = FxHashMap::default();
        let mut stores = Vec::new();
        for &block in &self.flow.order {
            replace_uses(function, block, |builder, value| {
                let Some(home) = self.home(builder, value) else {
                    return value;
                };
                if chosen(home).is_none_or(|header| chosen(block) == Some(header)) {
                    return value;
                }
                let variable = *variables.entry(value).or_insert_with(|| {
                    let ty = builder.type_of(value);
                    let variable = Variable::new(builder, ty);
                    stores.push((variable, value, home));
                    variable
                });
                variable.load(builder)
            });
        }
        for (variable, value, home) in stores {
            variable.store(&mut Builder::at(function, home), value);
        }
    }

    /// Copies a closed loop, and gives the copy's header. Its back edges lead to `next`, or to
    /// that header. It uses the values in `values` in place of their keys.
    pub(super) fn copy(
        &self,
        function: &mut Function,
        header: Block,
        next: Option<Block>,
        mut values: FxHashMap<Value, Value>,
    ) -> Block {
        let blocks: FxHashMap<Block, Block> = self.blocks[header]
            .iter()
            .map(|&block| (block, function.add_block()))
            .collect();
        for &block in &self.blocks[header] {
            let original = function.blocks[block].clone();
            let mut builder = Builder::at(function, blocks[&block]);
            for parameter in original.parameters {
                let ty = builder.type_of(parameter);
                values.insert(parameter, builder.add_parameter(blocks[&block], ty));
            }
            for inst in original.insts {
                let data = builder.insts[inst].clone();
                let operands: Values = data
                    .operands
                    .iter()
                    .map(|operand| *values.get(operand).unwrap_or(operand))
                    .collect();
                for (old, new) in data.results.iter().zip(builder.push_like(&data, &operands)) {
                    values.entry(*old).or_insert(new);
                }
            }
            let mut terminator = original.terminator;
            terminator
                .uses_mut()
                .for_each(|value| *value = *values.get(value).unwrap_or(value));
            for edge in terminator.edges_mut() {
                let inside = *blocks.get(&edge.target).unwrap_or(&edge.target);
                edge.target = next.filter(|_| edge.target == header).unwrap_or(inside);
            }
            builder.terminate(terminator);
            if block != header || next.is_none() {
                function.blocks[blocks[&block]].unroll = original.unroll;
            }
        }
        blocks[&header]
    }
}
