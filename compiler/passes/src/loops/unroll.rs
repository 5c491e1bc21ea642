//! Unrolls loops with a constant number of trips, where the driver might not or where it lets us
//! promote a private array.
//!
//! The trips are peeled off ahead of the loop, which stays until the simplifier finds it dead.

use clinker_ir::{Block, Def, Edge, Function, Op, Space, Target, Terminator, Unroll, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loops;
use crate::promote::promote;
use crate::simplify::fold::fold;

/// The most instructions that a loop may grow to: because the source asks, to make the indices of
/// a private array constant, and for no other reason.
const BUDGETS: [usize; 3] = [1 << 16, 1 << 13, 1 << 9];
/// Where an access at a constant index needs no check, or may be another work-item's too.
const EAGER_BUDGETS: [usize; 3] = [1 << 13, 1 << 13, 1 << 11];
/// Software devices take far longer to compile an instruction.
const SOFTWARE_BUDGETS: [usize; 3] = [1 << 11, 1 << 11, 1 << 10];
/// The most accesses to shared memory that a kernel grows to on a software device, unless that
/// promotes an array. lavapipe's compiler takes time in the square of their number.
const SOFTWARE_ACCESSES: usize = 80;
/// What an access to local memory counts for. lavapipe gives each of its lanes a branch.
const LOCAL_ACCESS: usize = 3;

/// Unrolls loops of which none is inside another. Returns whether there were any.
pub fn unroll(function: &mut Function, target: &Target, is_eager: bool) -> bool {
    let Some(loops) = Loops::new(function) else {
        return false;
    };
    let [asked, promoting, plain] = if target.software {
        SOFTWARE_BUDGETS
    } else if is_eager {
        EAGER_BUDGETS
    } else {
        BUDGETS
    };
    // What all loops together may add. However large a kernel is, it may shrink if a loop that only
    // fills or empties a private array is unrolled.
    let mut room = (4 * asked).saturating_sub(function.instructions().count());
    let mut room_to_promote = room.max(promoting);
    let mut access_room = match target.software {
        true => SOFTWARE_ACCESSES.saturating_sub(shared_accesses(function, &loops.flow.order)),
        false => usize::MAX,
    };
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
            _ if !target.software && loads_in_pieces(function, blocks) => plain / 2,
            _ => plain,
        };
        let accesses = shared_accesses(function, blocks);
        let affordable = access_room.checked_div(accesses).filter(|_| !promotes);
        // The first trip is there already.
        let affordable = affordable.map_or(usize::MAX, |more| more.saturating_add(1));
        let room_here = match promotes && accesses <= LOCAL_ACCESS {
            true => room_to_promote,
            false => room,
        };
        let lasting = match promotes && target.software {
            true => size - folding_instructions(function, &loops, header),
            false => size,
        };
        let most_trips = affordable.min(budget / lasting).min(room_here / size);
        if let Some(trips) = count_trips(function, &loops, header, most_trips) {
            room = room.saturating_sub(trips * size);
            room_to_promote = room_to_promote.saturating_sub(trips * size);
            access_room = access_room.saturating_sub(trips * accesses);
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

/// Whether some blocks have a load too wide for one instruction. Among many of those, a driver
/// puts the pieces so far apart that memory is fetched twice.
fn loads_in_pieces(function: &Function, blocks: &[Block]) -> bool {
    let insts = blocks.iter().flat_map(|&it| &function.blocks[it].insts);
    let mut loads = insts
        .map(|&it| &function.insts[it])
        .filter(|it| matches!(it.op, Op::Load(_)));
    loads.any(|load| load.results.len() as u32 * function.type_of(load.results[0]).bytes() > 16)
}

/// The accesses of some blocks to buffers, images and local memory.
fn shared_accesses(function: &Function, blocks: &[Block]) -> usize {
    let weight = |op: Op| match op.space() {
        Some(Space::Local) => LOCAL_ACCESS,
        space => usize::from(space == Some(Space::Global) || op.touches_image()),
    };
    let insts = blocks.iter().flat_map(|&it| &function.blocks[it].insts);
    let ops = insts.map(|&inst| function.insts[inst].op);
    ops.map(weight).sum()
}

/// The header's parameters that start as constants, with those.
pub(super) fn constant_starts(
    function: &Function,
    loops: &Loops,
    header: Block,
) -> FxHashMap<Value, u64> {
    let entries = loops
        .flow
        .predecessors(header)
        .iter()
        .filter(|&&source| !loops.nest.contains(header, source));
    let edges = entries.flat_map(|&source| function.blocks[source].terminator.edges());
    let edges: Vec<_> = edges.filter(|edge| edge.target == header).collect();
    let known = FxHashMap::default();
    Trip { function, known }.passed(&edges)
}

/// Whether a private array is indexed by something that unrolling makes constant, or brings
/// closer to that for the loops around or inside this one.
fn indexes_private_array(function: &Function, loops: &Loops, header: Block) -> bool {
    let mut counted: FxHashSet<Value> = constant_starts(function, loops, header)
        .into_keys()
        .collect();
    for data in loops.blocks[header].iter().map(|&it| &function.blocks[it]) {
        for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
            if !inst.operands.iter().any(|it| counted.contains(it)) {
                continue;
            }
            match (inst.op, function.def(base(function, inst.operands[0]))) {
                (Op::Offset, Def::Slot(_)) => return true,
                (Op::Load(_), Def::Global(_)) if inst.op.space() == Some(Space::Constant) => {}
                (op, _) if op.is_pure() => {}
                _ => continue,
            }
            counted.extend(&inst.results);
        }
        for edge in data.terminator.edges() {
            let parameters = &function.blocks[edge.target].parameters;
            for (argument, &parameter) in edge.arguments.iter().zip(parameters) {
                if edge.target != header && counted.contains(argument) {
                    counted.insert(parameter);
                }
            }
        }
    }
    false
}

/// Roughly how many of a loop's instructions are gone once its counters are constant and its
/// private arrays promoted.
fn folding_instructions(function: &Function, loops: &Loops, header: Block) -> usize {
    let mut fixed = FxHashSet::from_iter(constant_starts(function, loops, header).into_keys());
    let blocks = loops.blocks[header].iter().map(|&it| &function.blocks[it]);
    let mut count = 0;
    for inst in blocks
        .flat_map(|it| &it.insts)
        .map(|&it| &function.insts[it])
    {
        let is_fixed = |&value: &Value| {
            fixed.contains(&value)
                || function.as_constant(value).is_some()
                || matches!(function.def(value), Def::Slot(_))
        };
        if inst.op.is_pure() && inst.operands.iter().all(is_fixed) {
            fixed.extend(&inst.results);
            count += 1;
        } else if matches!(inst.op, Op::Load(_) | Op::Store(_)) && is_fixed(&inst.operands[0]) {
            count += 1;
        }
    }
    count
}

fn base(function: &Function, mut pointer: Value) -> Value {
    while let Some([inner, _]) = function.operands_of(pointer, Op::Offset) {
        pointer = inner;
    }
    pointer
}

/// Runs the constant part of a loop, and gives how often it goes round at most, up to a limit.
pub(super) fn count_trips(
    function: &Function,
    loops: &Loops,
    header: Block,
    limit: usize,
) -> Option<usize> {
    let back_edges: Vec<_> = loops.back_edges(function, header).collect();
    let mut trip = Trip {
        function,
        known: constant_starts(function, loops, header),
    };
    let always_passed: FxHashSet<Block> = (loops.blocks[header].iter().copied())
        .filter(|&block| loops.always_passes(header, block))
        .collect();
    for count in 0..=limit {
        // The block that the trip is known to go on to.
        let mut next = None;
        for &block in &loops.blocks[header] {
            if next != Some(block) && !always_passed.contains(&block) {
                continue;
            }
            let edge = trip.run(block);
            if edge.is_some_and(|edge| !loops.nest.contains(header, edge.target)) {
                return Some(count);
            }
            // What holds in an inner loop's first trip does not hold in its last.
            let edge = edge.filter(|edge| !loops.flow.is_loop_header(edge.target));
            next = edge.map(|edge| edge.target);
            trip.known.extend(trip.passed(edge.as_slice()));
        }
        trip.known = trip.passed(&back_edges);
        if trip.known.is_empty() {
            break;
        }
    }
    None
}

/// The values that are constant in one trip round a loop.
struct Trip<'a> {
    function: &'a Function,
    known: FxHashMap<Value, u64>,
}

impl<'a> Trip<'a> {
    fn get(&self, value: Value) -> Option<u64> {
        (self.function.as_constant(value)).or(self.known.get(&value).copied())
    }

    /// Folds what it can of a block, and gives the edge that is taken, if that is known.
    fn run(&mut self, block: Block) -> Option<&'a Edge> {
        let function = self.function;
        let insts = function.blocks[block].insts.iter();
        for inst in insts.map(|&inst| &function.insts[inst]) {
            if inst.op.is_pure() {
                let (result, get) = (inst.results[0], |value| self.get(value));
                let ty = function.type_of(result);
                let bits = fold(function, inst.op, &inst.operands, ty, get);
                self.known.extend(bits.map(|bits| (result, bits)));
            }
        }
        match &function.blocks[block].terminator {
            Terminator::Jump(edge) => Some(edge),
            Terminator::Branch(condition, edges) => {
                Some(&edges[usize::from(self.get(*condition)? == 0)])
            }
            _ => None,
        }
    }

    /// The parameters of one block that all of some edges to it give the same constant.
    fn passed(&self, edges: &[&Edge]) -> FxHashMap<Value, u64> {
        let Some((first, others)) = edges.split_first() else {
            return FxHashMap::default();
        };
        let parameters = self.function.blocks[first.target].parameters.iter();
        let constant = |(index, &parameter): (usize, &Value)| {
            let bits = self.get(first.arguments[index])?;
            let agrees = |edge: &&Edge| self.get(edge.arguments[index]) == Some(bits);
            others.iter().all(agrees).then_some((parameter, bits))
        };
        parameters.enumerate().filter_map(constant).collect()
    }
}
