//! Flattens a kernel with one copy of each large function that would have many. That code is slower,
//! and far quicker to compile.

mod merge;
mod operands;

use std::borrow::Cow;
use std::cmp::Reverse;

use clinker_ir::{Function, FunctionId, Module, Op};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::calls::{called_by, callees, functions_with, synchronizes};
use crate::dead_code::remove_dead_code;
use crate::flatten::{Flattened, Inlining, expand};
use crate::optimize::{compact, optimize};
use crate::simplify::simplify;
use merge::merge_calls;

/// The fewest instructions of a subroutine, and the fewest that it must save.
const SMALLEST_SUBROUTINE: usize = 200;
const LEAST_SAVING: usize = 1500;

/// Each may put the others on another loop, round which their variables are carried.
const MOST_SUBROUTINES: usize = 8;

/// Gives `None` if no function suits. `root` must have been flattened as usual.
pub fn flatten_sparingly(
    flattened: &Flattened,
    module: &Module,
    root: FunctionId,
) -> Option<Function> {
    let mut pending = choose(flattened, module, root);
    let callers_of = |all: &[FunctionId]| {
        functions_with(
            module,
            root,
            |op| matches!(op, Op::Call(it) if all.contains(&it)),
        )
    };
    let mut involved = callers_of(&pending);
    involved.extend(pending.iter().copied());
    let optimized = optimize_apart(module, &involved);
    let synchronizers = functions_with(module, root, Op::synchronizes);

    // Nothing is promoted meanwhile: each merge would carry every version of a variable apart.
    let mut function = optimized.get(&root)?.clone();
    loop {
        let callers = callers_of(&pending);
        expand(&mut function, |callee| match callee {
            _ if pending.contains(&callee) => Inlining::Deferred,
            _ if callers.contains(callee) => Inlining::Stepwise(&optimized[&callee]),
            _ => flattened.inlining(module, callee),
        });
        simplify(&mut function, &module.globals);
        remove_dead_code(&mut function);
        let Some(callee) = pending.pop() else {
            optimize(&mut function, &module.globals);
            return Some(compact(&function));
        };
        let body = match flattened.inlining(module, callee) {
            Inlining::Whole(body) => Cow::Borrowed(body),
            _ => Cow::Owned(flattened.flatten(module, callee)),
        };
        let copies = called_by(&function).filter(|&it| it == callee).count();
        if saving(body.instructions().count(), copies) >= LEAST_SAVING {
            merge_calls(&mut function, callee, &body, |op| {
                synchronizes(op, &synchronizers)
            });
        }
    }
}

/// The functions whose copies would take most room, each after its callees. Those that use images
/// are left out, since they shrink once formats and samplers are known.
fn choose(flattened: &Flattened, module: &Module, root: FunctionId) -> Vec<FunctionId> {
    let order = Vec::from_iter(callees(module, root));
    let (mut sizes, mut copies) = (SecondaryMap::new(), SecondaryMap::<_, usize>::new());
    for &id in &order {
        if let Inlining::Whole(body) | Inlining::Stepwise(body) = flattened.inlining(module, id) {
            let called: usize = called_by(body).map(|callee| sizes[callee]).sum();
            sizes[id] = called + body.instructions().count();
        }
    }
    copies[root] = 1;
    for &id in order.iter().rev() {
        called_by(&module.functions[id]).for_each(|callee| copies[callee] += copies[id]);
    }
    let excluded = functions_with(module, root, Op::touches_image);
    let saving = |&id: &FunctionId| saving(sizes[id], copies[id]);
    let mut chosen = order.clone();
    chosen.retain(|id| saving(id) >= LEAST_SAVING && !excluded.contains(*id));
    chosen.sort_by_key(|id| Reverse(saving(id)));
    chosen.truncate(MOST_SUBROUTINES);
    order.into_iter().filter(|id| chosen.contains(id)).collect()
}

/// The instructions that go if a function has one copy and not several.
fn saving(size: usize, copies: usize) -> usize {
    let size = if size >= SMALLEST_SUBROUTINE { size } else { 0 };
    size * copies.saturating_sub(1)
}

/// Some functions with their calls as they are, and their own variables promoted.
fn optimize_apart(module: &Module, ids: &EntitySet<FunctionId>) -> FxHashMap<FunctionId, Function> {
    let optimized = |id| {
        let mut function = module.functions[id].clone();
        optimize(&mut function, &module.globals);
        (id, function)
    };
    ids.iter().map(optimized).collect()
}
