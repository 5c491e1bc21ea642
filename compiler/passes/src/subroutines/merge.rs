//! Merges the calls of a function into one, so that inlining copies its body once.
//!
//! Drivers inline the functions that SPIR-V declares, so a subroutine is made of jumps instead:
//! each call leaves its arguments and its number in variables and jumps to the one that remains,
//! after which a switch on the number leads back. The calls thus come to lie on a loop.

use clinker_ir::{
    Block, Builder, Def, Flow, Function, FunctionId, InstData, Op, Terminator, Type, Value, Values,
};
use cranelift_entity::EntitySet;

use super::operands::{Accesses, Frame};
use crate::rewrite::rewrite;
use crate::variable::{Variable, carry_to_uses};

/// `flattened` is the callee with all its own calls inlined. `synchronizes` tells the operations
/// that work-items must reach together, which may not end up on the loop.
pub fn merge_calls(
    function: &mut Function,
    callee: FunctionId,
    flattened: &Function,
    synchronizes: impl Fn(Op) -> bool,
) {
    let mut calls = isolate_calls(function, callee);
    let (flow, accesses) = (Flow::new(function), Accesses::new(flattened));
    let mut obstacles = flow.order.clone();
    obstacles.retain(|&block| {
        let mut insts = function.blocks[block].insts.iter();
        insts.any(|&inst| synchronizes(function.insts[inst].op))
    });
    // The calls after the last obstacle, then those after the one before, and so on.
    while calls.len() > 1 {
        let before_calls = ancestors(&flow, calls.iter().map(|call| call.block));
        obstacles.retain(|&block| before_calls.contains(block));
        let earlier = ancestors(&flow, obstacles.iter().copied());
        let is_last = |call: &mut Call| !earlier.contains(call.block);
        let mut group: Vec<_> = calls.extract_if(.., is_last).collect();
        if group.is_empty() {
            break;
        }
        let copied = accesses.copied_parameters(function, group.iter().map(Call::arguments));
        group.retain(|call| accesses.are_separate(function, &flow, call.arguments(), &copied));
        if group.len() > 1 {
            let arguments = group.iter().map(Call::arguments);
            let frame = Frame::new(function, &accesses, &copied, arguments);
            reroute(function, &group, &frame);
        }
    }
    function.resolve_aliases();
    hoist_fixed_values(function);
    carry_to_uses(function);
}

/// A call that has a block to itself.
struct Call {
    block: Block,
    inst: InstData,
    after: Block,
}

impl Call {
    fn arguments(&self) -> &[Value] {
        &self.inst.operands
    }
}

fn isolate_calls(function: &mut Function, callee: FunctionId) -> Vec<Call> {
    let mut places = Vec::new();
    rewrite(function, |builder, _, inst| {
        (inst.op == Op::Call(callee)).then(|| {
            let (block, after) = (builder.add_block(), builder.add_block());
            builder.jump(block, &[]);
            builder.block = block;
            let results = builder.push_like(inst, &inst.operands);
            builder.jump(after, &[]);
            builder.block = after;
            places.push((block, after));
            results
        })
    });
    let call = |(block, after): (Block, Block)| Call {
        inst: function.insts[function.blocks[block].insts[0]].clone(),
        block,
        after,
    };
    places.into_iter().map(call).collect()
}

/// Some blocks, and all that lead to them.
fn ancestors(flow: &Flow, blocks: impl IntoIterator<Item = Block>) -> EntitySet<Block> {
    let (mut work, mut seen) = (Vec::from_iter(blocks), EntitySet::new());
    while let Some(block) = work.pop() {
        if seen.insert(block) {
            work.extend(flow.predecessors(block));
        }
    }
    seen
}

fn reroute(function: &mut Function, calls: &[Call], frame: &Frame) {
    let (shared, caller) = (function.add_block(), Variable::new(function, Type::I32));
    let mut builder = Builder::at(function, shared);
    let arguments = frame.arguments(&mut builder);
    let results: Values = builder.push_like(&calls[0].inst, &arguments);
    let selector = caller.load(&mut builder);
    let mut edges = Vec::new();
    for (number, call) in (0..).zip(calls) {
        builder.block = call.block;
        builder.blocks[call.block].insts.clear();
        frame.enter(&mut builder, call.arguments());
        let number = builder.constant(Type::I32, number);
        caller.store(&mut builder, number);
        builder.jump(shared, &[]);

        builder.block = builder.add_block();
        edges.push(builder.block.into());
        frame.leave(&mut builder, call.arguments());
        // The next call overwrites the shared results, so each call's own are new values.
        for &old in &call.inst.results {
            let ty = builder.type_of(old);
            let new = builder.add_parameter(call.after, ty);
            builder.replace(old, new);
        }
        builder.jump(call.after, &results);
    }
    function.blocks[shared].terminator = Terminator::Switch {
        selector,
        cases: (0..calls.len() as u64 - 1).collect(),
        edges,
    };
}

/// Moves arguments and the addresses of slots' members to the entry. Were they carried in variables,
/// the former could not be specialised on, nor the slots promoted.
fn hoist_fixed_values(function: &mut Function) {
    let mut hoisted = Vec::new();
    let is_fixed = |function: &Function, inst: &InstData| match inst.op {
        Op::Argument { .. } => true,
        Op::Offset => (inst.operands.iter())
            .all(|&it| matches!(function.def(it), Def::Slot(_) | Def::Constant(_))),
        _ => false,
    };
    for block in function.blocks.keys() {
        let insts = std::mem::take(&mut function.blocks[block].insts).into_iter();
        let (fixed, rest): (Vec<_>, _) =
            insts.partition(|&inst| is_fixed(function, &function.insts[inst]));
        hoisted.extend(fixed);
        function.blocks[block].insts = rest;
    }
    function.blocks[Function::ENTRY].insts.splice(..0, hoisted);
}
