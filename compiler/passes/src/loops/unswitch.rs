//! Takes the test that guards a barrier out of its loop, where no trip changes the outcome.
//!
//! Software drivers count a barrier even when no invocation reaches it. If sub-groups make
//! different numbers of trips through the loop, their later barriers then fall out of step. After
//! this, the copy of the loop that runs has no such barrier.

use clinker_ir::{Block, Builder, Edge, Function, Op, Terminator, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loops;

/// The most instructions that are searched or moved for one condition.
const LARGEST_CONDITION: usize = 32;

/// Unswitches one loop, and returns whether it found one.
pub fn unswitch_barriers(function: &mut Function) -> bool {
    let Some(loops) = Loops::new(function) else {
        return false;
    };
    let has_barrier = |block: &Block| {
        function.blocks[*block]
            .insts
            .iter()
            .any(|&inst| function.insts[inst].op == Op::Barrier)
    };
    let found = loops
        .flow
        .order
        .iter()
        .copied()
        .filter(has_barrier)
        .find_map(|block| guard(function, &loops, block));
    let Some((header, condition)) = found else {
        return false;
    };

    loops.close(function, &FxHashSet::from_iter([header]));
    let test = function.add_block();
    let types: Vec<Type> = function.blocks[header]
        .parameters
        .iter()
        .map(|&value| function.type_of(value))
        .collect();
    let arguments: Values = types
        .into_iter()
        .map(|ty| function.add_parameter(test, ty))
        .collect();
    let edges = [1, 0].map(|truth| {
        let known = FxHashMap::from_iter([(condition, function.constant(Type::Bool, truth))]);
        Edge {
            target: loops.copy(function, header, None, known),
            arguments: arguments.clone(),
        }
    });
    let mut builder = Builder::at(function, test);
    let condition = hoist(&mut builder, &loops, header, condition);
    builder.terminate(Terminator::Branch(condition, edges));
    loops.redirect_entries(function, header, test);
    true
}

/// A condition on the way to a block, and the outermost loop that does not change it.
fn guard(function: &Function, loops: &Loops, block: Block) -> Option<(Block, Value)> {
    let skipping = loops
        .nest
        .around(block)
        .filter(|&header| !loops.always_passes(header, block));
    skipping
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .find_map(|header| {
            let above = std::iter::successors(loops.dominators.parent(block), |&block| {
                loops.dominators.parent(block)
            });
            let branches = above.take_while(|&above| loops.nest.contains(header, above));
            let mut work: Vec<Value> = branches
                .filter_map(|above| match function.blocks[above].terminator {
                    Terminator::Branch(condition, _) => Some(condition),
                    _ => None,
                })
                .collect();
            for _ in 0..LARGEST_CONDITION {
                let condition = work.pop()?;
                if is_invariant(function, loops, header, condition) {
                    return Some((header, condition));
                }
                let parts = function
                    .producer(condition)
                    .map_or(&[][..], |inst| &inst.operands);
                work.extend(parts.iter().filter(|&&part| {
                    function.type_of(part) == Type::Bool && function.as_constant(part).is_none()
                }));
            }
            None
        })
}

fn is_invariant(function: &Function, loops: &Loops, header: Block, value: Value) -> bool {
    let mut work = vec![value];
    for _ in 0..LARGEST_CONDITION {
        let Some(value) = work.pop() else { return true };
        if loops.defines(header, function, value) {
            match function.producer(value) {
                Some(inst) if inst.op.is_pure() => work.extend(&inst.operands),
                _ => return false,
            }
        }
    }
    false
}

/// Computes an invariant value ahead of its loop. [`LARGEST_CONDITION`] bounds the recursion.
fn hoist(builder: &mut Builder, loops: &Loops, header: Block, value: Value) -> Value {
    let inside = builder
        .producer(value)
        .filter(|_| loops.defines(header, builder, value));
    let Some(inst) = inside.cloned() else {
        return value;
    };
    let operands: Values = inst
        .operands
        .iter()
        .map(|&operand| hoist(builder, loops, header, operand))
        .collect();
    builder.push_like(&inst, &operands)[0]
}
