//! Works around the driver faults that are no matter of how control flow is structured.

use clinker_ir::{
    Access, Block, Builder, Edge, Flow, Function, Op, Space, Target, Terminator, Type, Value,
    Values,
};
use rustc_hash::FxHashSet;

use super::Parameters;
use crate::Source;
use crate::rewrite::{one, rewrite};

pub fn avoid(function: &mut Function, target: &Target, parameters: &mut Parameters) {
    if target.quirks.drops_added_zero {
        hide_added_zeros(function, parameters);
    }
    if target.quirks.misorders_masked_logic {
        hide_chosen_logic(function, parameters);
    }
    if target.quirks.misfolds_integers {
        hide_operands(function, parameters);
        hide_extreme_starts(function, parameters);
    }
    if target.quirks.limits_loop_iterations {
        report_cut_loops(function, parameters);
    }
}

/// Makes the constant zeros in sums opaque, so that -0 + 0 is computed.
fn hide_added_zeros(function: &mut Function, parameters: &mut Parameters) {
    rewrite(function, |builder, _, inst| {
        let terms = match inst.op {
            Op::FAdd | Op::FSub => 0..2,
            Op::MulAdd => 2..3,
            _ => return None,
        };
        let term = terms
            .into_iter()
            .find(|&term| builder.as_constant(inst.operands[term]) == Some(0))?;
        let mut operands = inst.operands.clone();
        let ty = builder.type_of(operands[term]);
        let zero = opaque_zero(builder, ty.as_integer(), parameters);
        operands[term] = builder.bitcast(zero, ty);
        one(builder.flagged(inst.op, &operands, inst.flags))
    });
}

/// Keeps LLVM from making one instruction of several bitwise operations and the choice of their
/// result, whose truth table it then permutes wrongly. Passing a value to a block is such a choice.
fn hide_chosen_logic(function: &mut Function, parameters: &mut Parameters) {
    let source = |function: &Function, value| {
        let cast = function.operands_of(value, Op::Bitcast);
        cast.map_or(value, |[source]| source)
    };
    let selections = function.instructions().filter(|inst| inst.op == Op::Select);
    let edges = function
        .blocks
        .values()
        .flat_map(|it| it.terminator.edges());
    let chosen = (selections.flat_map(|inst| &inst.operands[1..]))
        .chain(edges.flat_map(|edge| &edge.arguments));
    let chosen: FxHashSet<_> = chosen.map(|&value| source(function, value)).collect();
    rewrite(function, |builder, _, inst| {
        let is_logic = |op| matches!(op, Op::And | Op::Or | Op::Xor | Op::FAbs | Op::FNeg);
        let mut producers =
            (inst.operands.iter()).filter_map(|&it| builder.producer(source(builder, it)));
        let result = *inst.results.first().filter(|it| chosen.contains(it))?;
        let is_tree = is_logic(inst.op) && producers.any(|producer| is_logic(producer.op));
        (is_tree && builder.type_of(result).is_integer()).then(|| {
            let result = builder.push_like(inst, &inst.operands)[0];
            let zero = opaque_zero(builder, builder.type_of(result), parameters);
            one(builder.op(Op::Add, &[result, zero]))
        })?
    });
}

fn opaque_zero(builder: &mut Builder, ty: Type, parameters: &mut Parameters) -> Value {
    let zero = parameters.read(builder, Source::Zero, Type::I32);
    builder.resize(zero, ty, false)
}

/// Builds a copy of an integer that the driver knows nothing about.
fn hidden(builder: &mut Builder, value: Value, parameters: &mut Parameters) -> Value {
    let zero = opaque_zero(builder, builder.type_of(value), parameters);
    builder.op(Op::Or, &[value, zero])
}

/// Keeps the driver from counting the bits of a byte in a register whose others are not zero, from
/// taking 2³¹ for an `int` in a widening multiplication, and from loading a whole byte of a `long`
/// for its lowest bit.
fn hide_operands(function: &mut Function, parameters: &mut Parameters) {
    rewrite(function, |builder, _, inst| {
        let &last = inst.operands.last()?;
        match (inst.op, builder.type_of(last), builder.as_constant(last)) {
            (Op::CountOnes, ..)
            | (Op::Mul, Type::I64, Some(0x8000_0000))
            | (Op::Shl, Type::I64, Some(31)) => {
                let mut operands = inst.operands.clone();
                *operands.last_mut()? = hidden(builder, last, parameters);
                Some(builder.push_like(inst, &operands))
            }
            (Op::Truncate, Type::I64, _) if matches!(builder.producer(last)?.op, Op::Load(_)) => {
                let part = builder.push_like(inst, &inst.operands)[0];
                one(hidden(builder, part, parameters))
            }
            _ => None,
        }
    });
}

/// Keeps the driver from widening a test of some bits of a truncated `long`, which it does with
/// garbage in the constants. It makes such a test of any single bit that is taken.
///
/// Addresses must have been lowered, since that truncates too.
pub fn hide_tested_words(function: &mut Function, parameters: &mut Parameters) {
    let is_truncated = |function: &Function, value| {
        let source = function.operands_of(value, Op::Truncate);
        source.is_some_and(|[wide]| function.type_of(wide) == Type::I64)
    };
    rewrite(function, |builder, _, inst| {
        let &[value, constant] = &inst.operands[..] else {
            return None;
        };
        let bits = builder.as_constant(constant)?;
        let masked = builder.operands_of(value, Op::And);
        let stand_in = match (inst.op, masked) {
            (Op::And, _) if bits.is_power_of_two() && is_truncated(builder, value) => {
                hidden(builder, value, parameters)
            }
            (Op::Eq | Op::Ne, Some([word, mask])) if is_truncated(builder, word) => {
                let word = hidden(builder, word, parameters);
                builder.op(Op::And, &[word, mask])
            }
            _ => return None,
        };
        Some(builder.push_like(inst, &[stand_in, constant]))
    });
}

/// Keeps the driver from taking a variable that goes from one extreme to the other for a constant.
fn hide_extreme_starts(function: &mut Function, parameters: &mut Parameters) {
    let flow = Flow::new(function);
    for &block in &flow.order {
        let leads_to_loop = |edge: &Edge| flow.is_loop_header(edge.target);
        change_arguments(function, block, leads_to_loop, |builder, argument| {
            let is_extreme = matches!(builder.as_constant(argument)?, 0x7fff_ffff | 0x8000_0000);
            (is_extreme && builder.type_of(argument) == Type::I32)
                .then(|| hidden(builder, argument, parameters))
        });
    }
}

/// Computes each `bool` that goes round a loop anew at the loop's end. The driver's reader cannot
/// cope with one that it has met already. This comes last, since the simplifier would undo it.
pub fn renew_truths(function: &mut Function) {
    let flow = Flow::new(function);
    for &block in &flow.order {
        let leads_back = |edge: &Edge| flow.rank(edge.target) <= flow.rank(block);
        change_arguments(function, block, leads_back, |builder, argument| {
            let is_truth = builder.type_of(argument) == Type::Bool;
            is_truth.then(|| builder.op(Op::Or, &[argument, argument]))
        });
    }
}

/// Offers the arguments of some of a block's edges to `change`, which builds at the block's end.
fn change_arguments(
    function: &mut Function,
    block: Block,
    is_chosen: impl Fn(&Edge) -> bool,
    mut change: impl FnMut(&mut Builder, Value) -> Option<Value>,
) {
    let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
    let mut builder = Builder::at(function, block);
    let edges = terminator.edges_mut().iter_mut().filter(|it| is_chosen(it));
    for argument in edges.flat_map(|edge| &mut edge.arguments) {
        *argument = change(&mut builder, *argument).unwrap_or(*argument);
    }
    builder.terminate(terminator);
}

/// Ends a kernel that has loops with one of two trips, which makes only one once the driver has
/// begun to cut loops short.
fn report_cut_loops(function: &mut Function, parameters: &mut Parameters) {
    let flow = Flow::new(function);
    if !flow.order.iter().any(|&block| flow.is_loop_header(block)) {
        return;
    }
    let [start, body, after, report, exit] = std::array::from_fn(|_| function.add_block());
    for block in flow.order {
        if let terminator @ Terminator::Return(_) = &mut function.blocks[block].terminator {
            *terminator = Terminator::Jump(start.into());
        }
    }
    let mut builder = Builder::at(function, start);
    let zero = parameters.read(&mut builder, Source::Zero, Type::I32);
    let trips = builder.with_constant(Op::Add, zero, 2);
    builder.jump(body, &[zero]);

    builder.block = body;
    let before = builder.add_parameter(body, Type::I32);
    let made = builder.with_constant(Op::Add, before, 1);
    let more = builder.op(Op::ULt, &[made, trips]);
    let again = Edge {
        target: body,
        arguments: Values::from_slice(&[made]),
    };
    builder.terminate(Terminator::Branch(more, [again, after.into()]));

    builder.block = after;
    // A loop that is cut short leaves its results unset.
    let was_cut = builder.op(Op::Ne, &[made, trips]);
    builder.branch(was_cut, report, exit);

    builder.block = report;
    let status = parameters.read(&mut builder, Source::LoopStatus, Type::Ptr);
    let failed = builder.constant(Type::I32, 1);
    builder.store(status, &[failed], Access::new(Space::Global, 4));
    builder.jump(exit, &[]);

    builder.block = exit;
    builder.terminate(Terminator::Return(Values::new()));
}
