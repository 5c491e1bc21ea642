//! The optimisation of whole functions.

use clinker_ir::{Builder, Function, Terminator};

use crate::blocks::simplify_blocks;
use crate::choices::merge_choices;
use crate::dead_code::remove_dead_code;
use crate::inline::inline;
use crate::promote::promote;
use crate::simplify::{Globals, simplify};

/// Each round can uncover work for the next, but few programs have any left after this many.
const MOST_ROUNDS: usize = 8;

pub fn optimize(function: &mut Function, globals: &Globals) {
    remove_dead_code(function);
    promote(function);
    for _ in 0..MOST_ROUNDS {
        let mut changed = simplify(function, globals);
        remove_dead_code(function);
        changed |= merge_choices(function);
        changed |= simplify_blocks(function);
        changed |= promote(function);
        if !changed {
            return;
        }
    }
    remove_dead_code(function);
}

/// A copy without the values, instructions and slots that are no longer in use.
pub fn compact(function: &Function) -> Function {
    let Function {
        name,
        linkage,
        parameters,
        results,
        ..
    } = function;
    let mut copy = Function::new(name.clone(), *linkage, parameters.clone(), results.clone());
    let (mut builder, arguments) = Builder::define(&mut copy);
    let results = inline(&mut builder, function, &arguments);
    builder.terminate(Terminator::Return(results));
    simplify_blocks(&mut copy);
    copy
}
