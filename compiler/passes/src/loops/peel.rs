//! Takes the first trip out of a loop that spends much of its time asking whether this is that.

use clinker_ir::{Block, Flags, Function, Inst, InstData, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loops;
use super::unroll::constant_starts;
use crate::promote::promote;

const LARGEST_LOOP: usize = 256;

/// At least one in this many of a loop's instructions must be a selection that peeling decides.
const RAREST_SELECTIONS: usize = 10;

/// Returns whether any loop was peeled.
pub fn peel_first_trips(function: &mut Function) -> bool {
    let Some(loops) = Loops::new(function) else {
        return false;
    };
    let headers = loops.flow.order.iter().rev();
    let chosen: Vec<_> = headers
        .filter_map(|&header| Some((header, first_trip_tests(function, &loops, header)?)))
        .collect();
    if chosen.is_empty() {
        return false;
    }
    loops.close(function, &chosen.iter().map(|choice| choice.0).collect());
    // Later loops first, so that the copy of an earlier one leads to theirs.
    for (header, tests) in chosen {
        let first = loops.copy(function, header, Some(header), FxHashMap::default());
        loops.redirect_entries(function, header, first);
        for test in tests {
            let start = function.insts[test].operands[1];
            let bits = function.as_constant(start).unwrap_or_default();
            function.insts[test].operands[0] = function.constant(function.type_of(start), !bits);
        }
    }
    promote(function);
    true
}

/// The comparisons of a counter with its start, if a loop is worth peeling.
fn first_trip_tests(function: &Function, loops: &Loops, header: Block) -> Option<Vec<Inst>> {
    let blocks = loops.blocks[header].iter();
    let insts = Vec::from_iter(blocks.flat_map(|&it| &function.blocks[it].insts).copied());
    if !(1..=LARGEST_LOOP).contains(&insts.len()) || !loops.is_innermost(header) {
        return None;
    }
    let mut starts = constant_starts(function, loops, header);
    for (index, parameter) in function.blocks[header].parameters.iter().enumerate() {
        let moves_on = |step: &InstData| {
            step.op == Op::Add
                && step.operands[0] == *parameter
                && matches!(step.flags, Flags::NoSignedWrap | Flags::NoUnsignedWrap)
                && matches!(function.as_constant(step.operands[1]), Some(1..=127))
        };
        let mut steps = loops
            .back_edges(function, header)
            .map(|edge| edge.arguments[index]);
        if !steps.all(|next| function.producer(next).is_some_and(moves_on)) {
            starts.remove(parameter);
        }
    }
    let is_test = |inst: &Inst| match &function.insts[*inst] {
        test if matches!(test.op, Op::Eq | Op::Ne) => {
            let start = starts.get(&test.operands[0]).copied();
            start.is_some() && start == function.as_constant(test.operands[1])
        }
        _ => false,
    };
    let tests = Vec::from_iter(insts.iter().copied().filter(is_test));
    let results = FxHashSet::from_iter(tests.iter().map(|&it| function.insts[it].results[0]));
    let all = || insts.iter().map(|&inst| &function.insts[inst]);
    let decided = all().filter(|it| it.op == Op::Select && results.contains(&it.operands[0]));
    let pays = decided.count() * RAREST_SELECTIONS >= insts.len();
    (pays && !all().any(|inst| inst.op.synchronizes())).then_some(tests)
}
