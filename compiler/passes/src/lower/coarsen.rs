//! Makes each Vulkan work-group of a light kernel do the work of several of OpenCL's.
//!
//! A GPU cannot start work-items that do little fast enough to keep its memory busy. One that does
//! the work of several has all their loads in flight at once. This is for those that share too little
//! to be interleaved.

use clinker_ir::{
    Builder, BuiltIn, Edge, Flags, Flow, Function, Op, Space, Terminator, Type, Unroll, Value,
    Values,
};

use super::Parameters;
use crate::Source;
use crate::inline::inline;
use crate::rewrite::{one, rewrite};

/// How many groups, which follow each other along the first axis, become one.
pub const FACTOR: u32 = 4;
const MOST_INSTRUCTIONS: usize = 128;
/// A work-item that loads more has enough in flight, and needs its share of the cache.
const MOST_LOADED_BYTES: u32 = 32;

/// Whether a kernel is short, has no loop, and uses no memory but buffers and images.
/// Every access must name the one space that it touches.
pub fn is_light(function: &Function) -> bool {
    let stands_alone = |op: Op| match op.space() {
        Some(space) => matches!(space, Space::Global | Space::Constant),
        None => op.is_pure() || op.touches_image(),
    };
    let has_loop = |flow: Flow| flow.order.iter().any(|&it| flow.is_loop_header(it));
    let loads = function.instructions().filter(|it| !it.op.is_pure());
    let loaded = loads.flat_map(|inst| &inst.results);
    function.instructions().nth(MOST_INSTRUCTIONS).is_none()
        && loaded.map(|&it| function.type_of(it).bytes()).sum::<u32>() <= MOST_LOADED_BYTES
        && function.instructions().all(|inst| stands_alone(inst.op))
        && !has_loop(Flow::new(function))
}

/// For a light kernel on a simple range.
pub fn coarsen(function: &mut Function, parameters: &mut Parameters) {
    const GROUP: Op = Op::Input(BuiltIn::WorkgroupId, 0);
    let whole = Function::new(function.name.clone(), function.linkage, vec![], vec![]);
    let mut body = std::mem::replace(function, whole);
    let group = body.add_parameter(Function::ENTRY, Type::I32);
    rewrite(&mut body, |_, _, inst| {
        one(group).filter(|_| inst.op == GROUP)
    });

    let (mut builder, _) = Builder::define(function);
    let count = parameters.read(&mut builder, Source::DispatchGroups(0), Type::I32);
    let id = builder.op(GROUP, &[]);
    let factor = builder.constant(Type::I32, FACTOR.into());
    let first = builder.flagged(Op::Mul, &[id, factor], Flags::NoSignedWrap);
    let last = after(&mut builder, first, FACTOR - 1);
    let is_full = builder.op(Op::ULt, &[last, count]);
    let [full, rest, exit] = [(); 3].map(|()| builder.add_block());
    let from = |group| Edge {
        target: rest,
        arguments: Values::from_slice(&[group]),
    };
    builder.terminate(Terminator::Branch(is_full, [full.into(), from(first)]));

    builder.block = full;
    for step in 0..FACTOR {
        let group = after(&mut builder, first, step);
        inline(&mut builder, &body, &[group]);
    }
    builder.jump(exit, &[]);

    builder.block = rest;
    builder.blocks[rest].unroll = Some(Unroll::By(1));
    let group = builder.add_parameter(rest, Type::I32);
    inline(&mut builder, &body, &[group]);
    let next = after(&mut builder, group, 1);
    let has_more = builder.op(Op::ULt, &[next, count]);
    builder.terminate(Terminator::Branch(has_more, [from(next), exit.into()]));

    builder.block = exit;
    builder.terminate(Terminator::Return(Values::new()));
}

fn after(builder: &mut Builder, group: Value, step: u32) -> Value {
    let step = builder.constant(Type::I32, step.into());
    builder.flagged(Op::Add, &[group, step], Flags::NoSignedWrap)
}
