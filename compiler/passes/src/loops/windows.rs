//! Gives a constant counter to a loop over a window, such as from `x - 2` to `x + 2`, so that its
//! trips are known.

use clinker_ir::{Block, Builder, Flags, Function, Inst, Op, Type, Value};

use super::Loops;
use super::hoist::entry_test;

/// A wider window would not be unrolled.
const WIDEST: u64 = 64;

/// A loop whose counter goes in constant steps between two places at constant distances from a value.
struct Window {
    header: Block,
    test: Inst,
    /// Which of the test's operands is the counter.
    side: usize,
    distances: [i64; 2],
    step: i64,
}

pub fn count_windows(function: &mut Function) {
    let Some(loops) = Loops::new(function) else {
        return;
    };
    for &header in &loops.flow.order {
        if let Some(window) = [0, 1]
            .iter()
            .find_map(|&it| find(function, &loops, header, it))
        {
            add_counter(function, &loops, window);
        }
    }
}

/// An `i32` as another one and a constant, whose sum does not overflow.
fn split(function: &Function, value: Value) -> (Value, i64) {
    let sum = function.producer(value);
    let sum = sum.filter(|it| it.op == Op::Add && it.flags == Flags::NoSignedWrap);
    let parts = sum.and_then(|it| Some((it.operands[0], function.as_constant(it.operands[1])?)));
    parts.map_or((value, 0), |(base, bits)| (base, Type::I32.signed(bits)))
}

fn find(function: &Function, loops: &Loops, header: Block, side: usize) -> Option<Window> {
    let (condition, _) = entry_test(function, loops, header)?;
    let insts = &function.blocks[header].insts;
    let test = *insts
        .iter()
        .find(|&&it| function.insts[it].results[..] == [condition])?;
    let (Op::SLt | Op::SLe | Op::Eq | Op::Ne, operands) =
        (function.insts[test].op, &function.insts[test].operands)
    else {
        return None;
    };
    let (counter, (base, end)) = (operands[side], split(function, operands[1 - side]));
    let parameters = &function.blocks[header].parameters;
    let index = parameters.iter().position(|&it| it == counter)?;
    let passed = |source: Block| {
        let mut edges = function.blocks[source].terminator.edges().iter();
        let edge = edges.find(|edge| edge.target == header)?;
        Some(split(function, edge.arguments[index]))
    };
    let &[entry, latch] = loops.flow.predecessors(header) else {
        return None;
    };
    let ((first_base, start), (before, step)) = (passed(entry)?, passed(latch)?);
    let suits = function.type_of(counter) == Type::I32
        && function.as_constant(base).is_none()
        && (first_base, before) == (base, counter)
        && [start, end, step]
            .iter()
            .all(|it| it.unsigned_abs() <= WIDEST);
    suits.then_some(Window {
        header,
        test,
        side,
        distances: [start, end],
        step,
    })
}

fn add_counter(function: &mut Function, loops: &Loops, window: Window) {
    let Window { header, side, .. } = window;
    let constants = [window.distances[0], window.distances[1], window.step];
    let [start, end, step] = constants.map(|it| function.constant(Type::I32, it as u64));
    let counter = function.add_parameter(header, Type::I32);
    let operands = &mut function.insts[window.test].operands;
    (operands[side], operands[1 - side]) = (counter, end);
    for &source in loops.flow.predecessors(header) {
        let mut builder = Builder::at(function, source);
        let argument = match loops.nest.contains(header, source) {
            true => builder.flagged(Op::Add, &[counter, step], Flags::NoSignedWrap),
            false => start,
        };
        let edges = builder.blocks[source].terminator.edges_mut().iter_mut();
        (edges.filter(|edge| edge.target == header)).for_each(|edge| edge.arguments.push(argument));
    }
}
