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

/// A loop whose header tests `counter < bound`, and whose counter rises by a constant.
struct Counted {
    header: Block,
    /// The counter's index among the header's parameters.
    counter: usize,
    bound: Value,
    condition: Value,
    comparison: Op,
    increment: Inst,
    step: u64,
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
    let Terminator::Branch(condition, [stay, leave]) = &function.blocks[header].terminator else {
        return None;
    };
    if loops.blocks[header].is_empty()
        || !loops.nest.contains(header, stay.target)
        || loops.nest.contains(header, leave.target)
    {
        return None;
    }
    let test = function
        .producer(*condition)
        .filter(|test| matches!(test.op, Op::ULt | Op::ULe | Op::SLt | Op::SLe))?;
    let (variable, bound) = (test.operands[0], test.operands[1]);
    let counter = function.blocks[header]
        .parameters
        .iter()
        .position(|&parameter| parameter == variable)?;
    let mut back_edges = loops.back_edges(function, header);
    let next = back_edges.next()?.arguments[counter];
    let [before, step] = function.operands_of(next, Op::Add)?;
    let (Def::Result(increment), step) = (function.def(next), function.as_constant(step)?) else {
        return None;
    };
    let is_counted = before == variable
        && step < 1 << 16
        && matches!(function.type_of(variable), Type::I32 | Type::I64)
        && back_edges.all(|edge| edge.arguments[counter] == next)
        && loops.is_invariant(function, header, bound);
    let factor = factor(function, loops, header, target).filter(|_| is_counted)?;
    Some(Counted {
        header,
        counter,
        bound,
        condition: *condition,
        comparison: test.op,
        increment,
        step,
        factor,
    })
}

fn unroll(function: &mut Function, loops: &Loops, counted: &Counted) {
    let &Counted {
        header,
        counter,
        comparison,
        increment,
        ..
    } = counted;
    let (ahead, arguments) = block_like(function, header);
    let (fast, state) = block_like(function, header);
    let mut builder = Builder::at(function, ahead);
    let bound = loops.hoist(&mut builder, header, counted.bound);
    builder.jump(fast, &arguments);

    let flags = function.insts[increment].flags;
    let is_signed = matches!(comparison, Op::SLt | Op::SLe);
    function.insts[increment].flags = if is_signed {
        Flags::NoSignedWrap
    } else {
        Flags::NoUnsignedWrap
    };
    let known = FxHashMap::from_iter([(counted.condition, function.constant(Type::Bool, 1))]);
    let first = (0..counted.factor).fold(fast, |next, _| {
        loops.copy(function, header, Some(next), known.clone())
    });
    function.insts[increment].flags = flags;

    let mut builder = Builder::at(function, fast);
    let is_inside = builder.op(comparison, &[state[counter], bound]);
    let left = builder.op(Op::Sub, &[bound, state[counter]]);
    let too_few = builder.with_constant(Op::ULt, left, counted.step * u64::from(counted.factor));
    let enough = builder.not(too_few);
    let go = builder.op(Op::And, &[is_inside, enough]);
    builder.terminate(Terminator::Branch(
        go,
        [first, header].map(|target| Edge {
            target,
            arguments: state.clone(),
        }),
    ));
    function.blocks[header].unroll = Some(Unroll::By(1));
    loops.redirect_entries(function, header, ahead);
}
