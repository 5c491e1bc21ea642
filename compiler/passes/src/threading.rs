//! Leads an edge past a test whose outcome it has decided, as in `while (a && b[i])`, where the
//! second condition is too dear to be computed together with the first.
//!
//! Only edges that leave a loop or skip an `if` are led on. Structuring would undo any other.

use clinker_ir::{Block, Def, Dominators, Edge, Flow, Function, Terminator, Value};
use cranelift_entity::EntitySet;

use crate::loops::Nest;

/// Returns whether any edge changed.
pub fn thread_jumps(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let nest = Nest::new(&flow, &Dominators::new(&flow));
    let needed = needed_blocks(function, &flow);
    let mut changed = false;
    for &block in &flow.order {
        let data = function.blocks[block].clone();
        let Terminator::Branch(condition, exits) = &data.terminator else {
            continue;
        };
        if needed.contains(block) || flow.is_loop_header(block) {
            continue;
        }
        let is_shortcut = |target| {
            let leaves = |header| !nest.contains(header, target);
            !flow.is_loop_header(target)
                && (flow.predecessors(target).len() > 1
                    || nest.around(block).next().is_some_and(leaves))
        };
        for &source in flow.predecessors(block) {
            let mut terminator = std::mem::take(&mut function.blocks[source].terminator);
            for edge in terminator.edges_mut() {
                let passed = |value: Value| match data.parameters.iter().position(|&it| it == value)
                {
                    Some(index) => edge.arguments[index],
                    None => value,
                };
                if edge.target == block
                    && let Some(bits) = function.as_constant(passed(*condition))
                    && let exit = &exits[usize::from(bits == 0)]
                    && is_shortcut(exit.target)
                {
                    let arguments = exit.arguments.iter().copied().map(passed).collect();
                    let target = exit.target;
                    *edge = Edge { target, arguments };
                    changed = true;
                }
            }
            function.blocks[source].terminator = terminator;
        }
    }
    changed
}

/// The blocks that define something which more than their own terminator uses.
fn needed_blocks(function: &Function, flow: &Flow) -> EntitySet<Block> {
    let mut needed = EntitySet::new();
    let home = |value| match function.def(value) {
        Def::Parameter(home) => Some(home),
        _ => None,
    };
    for &block in &flow.order {
        let data = &function.blocks[block];
        needed.extend((!data.insts.is_empty()).then_some(block));
        let operands = data
            .insts
            .iter()
            .flat_map(|&it| &function.insts[it].operands);
        let uses = operands.copied().chain(data.terminator.uses());
        needed.extend(uses.filter_map(home).filter(|&home| home != block));
    }
    needed
}
