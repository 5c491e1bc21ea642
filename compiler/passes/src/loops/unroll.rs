//! Unrolls loops with a constant number of trips, where the driver might not or where it lets us
//! promote a private array.
//!
//! The trips are peeled off ahead of the loop, which stays until the simplifier finds it dead.

use clinker_ir::{Block, Def, Function, Op, Space, Target, Terminator, Unroll, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loops;
use crate::promote::promote;
use crate::simplify::fold::fold;

/// The most instructions that a loop may grow to: because the source asks, to make the indices of
/// a private array constant, and for no other reason.
const BUDGETS: [usize; 3] = [1 << 16, 1 << 13, 1 << 8];
/// Software devices take far longer to compile an instruction.
const SOFTWARE_BUDGETS: [usize; 3] = [1 << 11, 1 << 11, 1 << 7];
/// The most accesses to shared memory that a loop grows to on a software device, unless that promotes
/// an array. There each is a loop over the lanes, which unrolling makes no faster, and lavapipe's
/// compiler takes time in the square of their number.
const SOFTWARE_ACCESSES: usize = 16;

/// Unrolls loops of which none is inside another. Returns whether there were any.
pub fn unroll(function: &mut Function, target: &Target) -> bool {
    let Some(loops) = Loops::new(function) else {
        return false;
    };
    let [asked, promoting, plain] = if target.software {
        SOFTWARE_BUDGETS
    } else {
        BUDGETS
    };
    // What all loops together may add.
    let mut room = (4 * asked).saturating_sub(function.instructions().count());
    let mut chosen = Vec::new();
    let mut around_chosen = FxHashSet::default();
    for &header in loops.flow.order.iter().rev() {
        let blocks = &loops.blocks[header];
        if blocks.is_empty() || around_chosen.contains(&header) {
            continue;
        }
        let size: usize = blocks
            .iter()
            .map(|&block| function.blocks[block].insts.len() + 1)
            .sum();
        let promotes = indexes_private_array(function, &loops, header);
        let budget = match function.blocks[header].unroll {
            Some(Unroll::Full) => asked,
            Some(Unroll::By(1)) => continue,
            _ if promotes => promoting,
            _ => plain,
        };
        let mut most_trips = budget.min(room) / size;
        if target.software && !promotes {
            let affordable = SOFTWARE_ACCESSES.checked_div(shared_accesses(function, blocks));
            // A loop of one trip grows by nothing.
            most_trips = most_trips.min(affordable.unwrap_or(usize::MAX).max(1));
        }
        if let Some(trips) = count_trips(function, &loops, header, most_trips) {
            room = room.saturating_sub(trips * size);
            chosen.push((header, trips));
            around_chosen.extend(loops.nest.around(header));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    loops.close(function, &chosen.iter().map(|choice| choice.0).collect());
    // Later loops first, so that the copies of an earlier one lead to theirs.
    for (header, trips) in chosen {
        let first = (0..=trips).fold(header, |next, _| {
            loops.copy(function, header, Some(next), FxHashMap::default())
        });
        loops.redirect_entries(function, header, first);
    }
    promote(function);
    true
}

/// How many instructions of some blocks reach buffers, images or local memory.
fn shared_accesses(function: &Function, blocks: &[Block]) -> usize {
    let is_shared = |op: &Op| {
        matches!(op, Op::ImageRead | Op::ImageWrite)
            || matches!(op.space(), Some(Space::Global | Space::Local))
    };
    let insts = blocks.iter().flat_map(|&it| &function.blocks[it].insts);
    let ops = insts.map(|&inst| function.insts[inst].op);
    ops.filter(is_shared).count()
}

/// The header's parameters that start as constants, with those.
fn constant_starts(function: &Function, loops: &Loops, header: Block) -> FxHashMap<Value, u64> {
    let entries = loops
        .flow
        .predecessors(header)
        .iter()
        .filter(|&&source| !loops.nest.contains(header, source));
    let edges = entries.flat_map(|&source| function.blocks[source].terminator.edges());
    let edges: Vec<_> = edges.filter(|edge| edge.target == header).collect();
    let start = |index: usize| {
        let first = edges[0].arguments[index];
        function
            .as_constant(first)
            .filter(|_| edges.iter().all(|edge| edge.arguments[index] == first))
    };
    let parameters = function.blocks[header].parameters.iter().enumerate();
    parameters
        .filter_map(|(index, &parameter)| Some((parameter, start(index)?)))
        .collect()
}

/// Whether a private array is indexed by something that unrolling makes constant, or brings
/// closer to that for the loops around or inside this one.
fn indexes_private_array(function: &Function, loops: &Loops, header: Block) -> bool {
    let mut counted: FxHashSet<Value> = constant_starts(function, loops, header)
        .into_keys()
        .collect();
    let insts = loops.blocks[header]
        .iter()
        .flat_map(|&block| &function.blocks[block].insts);
    for inst in insts.map(|&inst| &function.insts[inst]) {
        if inst.op.is_pure()
            && inst
                .operands
                .iter()
                .any(|operand| counted.contains(operand))
        {
            let mut base = inst.results[0];
            while let Some([pointer, _]) = function.operands_of(base, Op::Offset) {
                base = pointer;
            }
            if matches!(function.def(base), Def::Slot(_)) {
                return true;
            }
            counted.insert(inst.results[0]);
        }
    }
    false
}

/// Runs the constant part of a loop, and gives how often it goes round at most, up to a limit.
fn count_trips(function: &Function, loops: &Loops, header: Block, limit: usize) -> Option<usize> {
    let blocks = &loops.blocks[header];
    let back_edges: Vec<_> = loops.back_edges(function, header).collect();
    let spine: Vec<Block> = blocks
        .iter()
        .copied()
        .filter(|&block| loops.always_passes(header, block))
        .collect();
    let mut known = constant_starts(function, loops, header);
    for trip in 0..=limit {
        let get = |known: &FxHashMap<Value, u64>, value| {
            function.as_constant(value).or(known.get(&value).copied())
        };
        for data in spine.iter().map(|&block| &function.blocks[block]) {
            for inst in data
                .insts
                .iter()
                .map(|&inst| &function.insts[inst])
                .filter(|inst| inst.op.is_pure())
            {
                let (result, operand) = (inst.results[0], |value| get(&known, value));
                let bits = fold(
                    function,
                    inst.op,
                    &inst.operands,
                    function.type_of(result),
                    operand,
                );
                known.extend(bits.map(|bits| (result, bits)));
            }
            if let Terminator::Branch(condition, edges) = &data.terminator
                && let Some(bits) = get(&known, *condition)
                && !loops
                    .nest
                    .contains(header, edges[usize::from(bits == 0)].target)
            {
                return Some(trip);
            }
        }
        let next = |index: usize| {
            let first = back_edges[0].arguments[index];
            get(&known, first)
                .filter(|_| back_edges.iter().all(|edge| edge.arguments[index] == first))
        };
        let parameters = function.blocks[header].parameters.iter().enumerate();
        known = parameters
            .filter_map(|(index, &parameter)| Some((parameter, next(index)?)))
            .collect();
        if known.is_empty() {
            break;
        }
    }
    None
}
