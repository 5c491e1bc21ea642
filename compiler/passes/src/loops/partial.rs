//! Unrolls counted loops by a factor, so that a GPU has several loads in flight.
//!
//! A new loop goes ahead of the old one. It makes several trips at a time without testing between
//! them, as long as that many are left, and the old loop makes the rest.

use clinker_ir::{
    Block, Builder, Def, Edge, Flags, Function, Inst, Op, Space, Target, Terminator, Type, Unroll,
    Value,
};
use rustc_hash::FxHashMap;

use super::{Loops, block_like};
use crate::promote::promote;

/// The factor where the source names none, and the most instructions of a loop that gets it.
const USUAL_FACTOR: u32 = 4;
const LARGEST_LOOP: usize = 64;
/// The most instructions that the source's own factor may lead to.
const LARGEST_RESULT: usize = 1 << 13;

/// How many additions may lie between a counter and its test.
const DEEPEST_SUM: u32 = 2;

/// A loop that goes on while `comparison` holds for two values, of which one nears the other by a
/// constant in each trip.
struct Counted {
    header: Block,
    /// What the header branches on, and what that is while the loop goes on.
    condition: (Value, bool),
    comparison: Op,
    operands: [Value; 2],
    step: u64,
    /// What raises the counter, if that is itself compared with an upper bound.
    increment: Option<Inst>,
    factor: u32,
}

/// Returns whether any loop was unrolled.
pub fn unroll_partly(function: &mut Function, target: &Target) -> bool {
    let Some(loops) = Loops::new(function) else {
        return false;
    };
    let mut chosen: Vec<Counted> = loops
        .flow
        .order
        .iter()
        .rev()
        .filter_map(|&header| counted(function, &loops, header, target))
        .collect();
    if chosen.is_empty() {
        return false;
    }
    loops.close(
        function,
        &chosen.iter().map(|counted| counted.header).collect(),
    );
    // A bound that comes from another of these loops is in a variable by now.
    let loops = Loops::new(function).expect("closing keeps the loops");
    chosen = chosen
        .iter()
        .filter_map(|known| counted(function, &loops, known.header, target))
        .collect();
    // Later loops first, so that the copies of an earlier one lead to theirs.
    chosen
        .iter()
        .for_each(|counted| unroll(function, &loops, counted));
    promote(function);
    true
}

fn factor(function: &Function, loops: &Loops, header: Block, target: &Target) -> Option<u32> {
    let blocks = &loops.blocks[header];
    let insts = blocks
        .iter()
        .flat_map(|&block| &function.blocks[block].insts);
    let ops: Vec<Op> = insts.map(|&inst| function.insts[inst].op).collect();
    let loads_buffer = |op: &Op| matches!(op, Op::Load(access) if matches!(access.space, Space::Global | Space::Constant));
    match function.blocks[header].unroll {
        _ if !loops.is_innermost(header) => None,
        Some(Unroll::By(factor)) => {
            (factor > 1 && factor as usize * ops.len() <= LARGEST_RESULT).then_some(factor)
        }
        _ if target.software => None,
        _ => (ops.len() <= LARGEST_LOOP
            && ops.iter().any(loads_buffer)
            && !ops.contains(&Op::Barrier))
        .then_some(USUAL_FACTOR),
    }
}

fn counted(function: &Function, loops: &Loops, header: Block, target: &Target) -> Option<Counted> {
    let Terminator::Branch(condition, edges) = &function.blocks[header].terminator else {
        return None;
    };
    let stays = edges
        .each_ref()
        .map(|it| loops.nest.contains(header, it.target));
    let test = function
        .producer(*condition)
        .filter(|_| stays[0] != stays[1])?;
    let &[left, right] = &test.operands[..] else {
        return None;
    };
    let (comparison, operands) = match (test.op, stays[0]) {
        (Op::ULt | Op::ULe | Op::SLt | Op::SLe | Op::Ne, true) => (test.op, [left, right]),
        (Op::ULt, false) => (Op::ULe, [right, left]),
        (Op::ULe, false) => (Op::ULt, [right, left]),
        (Op::SLt, false) => (Op::SLe, [right, left]),
        (Op::SLe, false) => (Op::SLt, [right, left]),
        (Op::Eq, false) => (Op::Ne, [left, right]),
        _ => return None,
    };
    if !matches!(function.type_of(left), Type::I32 | Type::I64) {
        return None;
    }
    let [lower, upper] = operands.map(|it| step(function, loops, header, it, DEEPEST_SUM));
    let (operands, step) = match (lower?, upper?) {
        (step @ 1.., 0) | (0, step @ ..=-1) => (operands, step),
        (step @ ..=-1, 0) | (0, step @ 1..) if comparison == Op::Ne => {
            ([operands[1], operands[0]], step)
        }
        _ => return None,
    };
    let increment = increment(function, loops, header, operands[0]);
    Some(Counted {
        header,
        condition: (*condition, stays[0]),
        comparison,
        operands,
        step: step.unsigned_abs(),
        increment: increment.filter(|_| comparison != Op::Ne),
        factor: factor(function, loops, header, target)?,
    })
}

/// The instruction that gives a header's parameter its next value, by adding to it.
fn increment(function: &Function, loops: &Loops, header: Block, counter: Value) -> Option<Inst> {
    let mut parameters = function.blocks[header].parameters.iter();
    let index = parameters.position(|&parameter| parameter == counter)?;
    let mut values = loops
        .back_edges(function, header)
        .map(|edge| edge.arguments[index]);
    let next = values
        .next()
        .filter(|&next| values.all(|other| other == next))?;
    let [before, _] = function.operands_of(next, Op::Add)?;
    match function.def(next) {
        Def::Result(inst) if before == counter => Some(inst),
        _ => None,
    }
}

/// How much a value grows in each trip, if that is a small constant.
fn step(
    function: &Function,
    loops: &Loops,
    header: Block,
    value: Value,
    depth: u32,
) -> Option<i64> {
    if loops.is_invariant(function, header, value) {
        return Some(0);
    } else if let Some(increment) = increment(function, loops, header, value) {
        let bits = function.as_constant(function.insts[increment].operands[1])?;
        let unused = 64 - function.type_of(value).bits();
        return i16::try_from((bits << unused) as i64 >> unused)
            .ok()
            .map(i64::from);
    }
    let (inst, depth) = (function.producer(value)?, depth.checked_sub(1)?);
    let term = |index: usize| step(function, loops, header, inst.operands[index], depth);
    match inst.op {
        Op::Add => Some(term(0)? + term(1)?),
        Op::Sub => Some(term(0)? - term(1)?),
        _ => None,
    }
}

fn unroll(function: &mut Function, loops: &Loops, counted: &Counted) {
    let &Counted {
        header,
        condition: (condition, truth),
        comparison,
        ..
    } = counted;
    let [(ahead, start), (fast, state), (again, next)] =
        [(); 3].map(|()| block_like(function, header));

    // The trips that are made together stay below the bound, so their counter cannot wrap.
    let no_wrap = match comparison {
        Op::SLt | Op::SLe => Flags::NoSignedWrap,
        _ => Flags::NoUnsignedWrap,
    };
    let swap_flags = |function: &mut Function, flags| {
        let increment = counted.increment;
        increment.map_or(flags, |it| {
            std::mem::replace(&mut function.insts[it].flags, flags)
        })
    };
    let flags = swap_flags(function, no_wrap);
    let known = FxHashMap::from_iter([(condition, function.constant(Type::Bool, truth.into()))]);
    let first = (0..counted.factor).fold(again, |next, _| {
        loops.copy(function, header, Some(next), known.clone())
    });
    swap_flags(function, flags);

    let mut builder = Builder::at(function, ahead);
    let [lower, upper] =
        (counted.operands).map(|it| loops.at_first_trip(&mut builder, header, it, &start));
    let ty = builder.type_of(lower);
    let is_entered = builder.op(comparison, &[lower, upper]);
    let (distance, none) = (
        builder.op(Op::Sub, &[upper, lower]),
        builder.constant(ty, 0),
    );
    let distance = builder.select(is_entered, distance, none);
    builder.jump(fast, &[&start[..], &[distance]].concat());

    builder.block = fast;
    let left = builder.add_parameter(fast, ty);
    let stride = builder.constant(ty, counted.step * u64::from(counted.factor));
    let is_enough = builder.op(Op::ULe, &[stride, left]);
    let edges = [first, header].map(|target| Edge {
        target,
        arguments: state.clone(),
    });
    builder.terminate(Terminator::Branch(is_enough, edges));

    builder.block = again;
    let left = builder.op(Op::Sub, &[left, stride]);
    builder.jump(fast, &[&next[..], &[left]].concat());
    function.blocks[header].unroll = Some(Unroll::By(1));
    loops.redirect_entries(function, header, ahead);
}
