//! Takes a function out of SSA form as far as moving its edges requires.

use clinker_ir::{Block, Builder, Dominators, Edge, Flow, Function, Terminator, Values};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::rewrite::prepend;
use crate::variable::{Variable, carry_to_uses};

/// Leaves no block with parameters.
pub fn demote_parameters(function: &mut Function) {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    let mut variables = SecondaryMap::<Block, Vec<Variable>>::new();
    // Only one jump is pending at a time, so the blocks below one dominator can share variables.
    let mut shared = FxHashMap::default();
    for &block in &flow.order[1..] {
        let dominator = dominators.parent(block).expect("it is not the entry");
        let parameters = std::mem::take(&mut function.blocks[block].parameters);
        for (index, &parameter) in parameters.iter().enumerate() {
            let ty = function.type_of(parameter);
            variables[block].push(*shared.entry((dominator, index, ty)).or_insert_with(|| {
                let variable = Variable::new(function, ty);
                variable.forget(&mut Builder::at(function, dominator));
                variable
            }));
        }
        prepend(function, block, |builder| {
            for (variable, parameter) in variables[block].iter().zip(parameters) {
                let value = variable.load(builder);
                builder.replace(parameter, value);
                variable.forget(builder);
            }
        });
    }
    function.resolve_aliases();
    for block in flow.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let is_jump = matches!(terminator, Terminator::Jump(_));
        let mut detours = FxHashMap::<(Block, Values), Block>::default();
        for edge in terminator
            .edges_mut()
            .iter_mut()
            .filter(|edge| !edge.arguments.is_empty())
        {
            let key = (edge.target, std::mem::take(&mut edge.arguments));
            let detour = *detours
                .entry(key)
                .or_insert_with_key(|(target, arguments)| {
                    let place = if is_jump { block } else { function.add_block() };
                    let mut builder = Builder::at(function, place);
                    for (variable, &argument) in variables[*target].iter().zip(arguments) {
                        variable.store(&mut builder, argument);
                    }
                    builder.jump(*target, &[]);
                    place
                });
            if !is_jump {
                *edge = Edge::from(detour);
            }
        }
        function.blocks[block].terminator = terminator;
    }
}

/// Passes each value through a variable to the uses that it no longer dominates.
pub fn restore_dominance(function: &mut Function) {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    for (variable, above) in carry_to_uses(function) {
        // A loop's header runs again between the definition and the use.
        let mut before = Some(above);
        while let Some(block) = before.filter(|&block| flow.is_loop_header(block)) {
            before = dominators.parent(block);
        }
        if let Some(before) = before {
            variable.forget(&mut Builder::at(function, before));
        }
    }
}
