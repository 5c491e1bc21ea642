//! Takes the test that guards a barrier out of its loop, where no trip changes the outcome.
//!
//! Software drivers count a barrier even when no invocation reaches it. If sub-groups make
//! different numbers of trips through the loop, their later barriers then fall out of step. After
//! this, the copy of the loop that runs has no such barrier.

use clinker_ir::{Block, Builder, BuiltIn, Def, Edge, Function, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::invariants::LARGEST_INVARIANT;
use super::{Loops, block_like};
use crate::promote::promote;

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
    let (test, arguments) = block_like(function, header);
    let edges = [1, 0].map(|truth| {
        let known = FxHashMap::from_iter([(condition, function.constant(Type::Bool, truth))]);
        Edge {
            target: loops.copy(function, header, None, known),
            arguments: arguments.clone(),
        }
    });
    let mut builder = Builder::at(function, test);
    let condition = loops.hoist(&mut builder, header, condition);
    builder.terminate(Terminator::Branch(condition, edges));
    loops.redirect_entries(function, header, test);
    promote(function);
    true
}

/// A uniform condition that decides whether a block runs, and the outermost loop that does not
/// change it.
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
            let above = std::iter::successors(Some(block), |&block| loops.dominators.parent(block));
            let mut work: Vec<Value> = above
                .take_while(|&arm| arm != header)
                .filter_map(|arm| match *loops.flow.predecessors(arm) {
                    [source]
                        if let Terminator::Branch(condition, _) =
                            function.blocks[source].terminator =>
                    {
                        Some(condition)
                    }
                    _ => None,
                })
                .collect();
            for _ in 0..LARGEST_INVARIANT {
                let condition = work.pop()?;
                if loops.is_invariant(function, header, condition)
                    && is_uniform(function, condition)
                {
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

/// Whether a whole work-group agrees on a value. If not, it would part between the two copies.
fn is_uniform(function: &Function, value: Value) -> bool {
    let mut work = vec![value];
    for _ in 0..LARGEST_INVARIANT {
        let Some(value) = work.pop() else { return true };
        let Some(inst) = function.producer(value) else {
            if matches!(function.def(value), Def::Parameter(_) | Def::Slot(_)) {
                return false;
            }
            continue;
        };
        match inst.op {
            Op::Input(input, _) if input != BuiltIn::WorkgroupId => return false,
            Op::Load(access) if !access.volatile => work.extend(&inst.operands),
            op if op.is_pure() => work.extend(&inst.operands),
            _ => return false,
        }
    }
    false
}
