//! Computes 64-bit integers as pairs of words, for a target without them.
//!
//! While the pass runs, each such value is a constant or a `Join`. Nothing uses those when it is
//! done. Division and conversions to and from floats have gone to support functions already.

use clinker_ir::{Builder, Flow, Function, InstData, Op, Terminator, Type, Value, Values};

use crate::rewrite::{WordParameters, constant_bits, one, rewrite};

/// The low word and the high one.
type Pair = [Value; 2];

fn is_wide(function: &Function, value: Value) -> bool {
    function.type_of(value) == Type::I64
}

pub fn split(function: &mut Function) {
    let parameters = WordParameters::new(
        function,
        |function, parameter| if is_wide(function, parameter) { 2 } else { 0 },
        |builder, _, words| join(builder, [words[0], words[1]], Type::I64),
    );
    rewrite(function, |builder, _, inst| {
        let mut values = inst.operands.iter().chain(&inst.results);
        (inst.op != Op::Join && values.any(|&value| is_wide(builder, value)))
            .then(|| one(lower(builder, inst)))?
    });
    parameters.split_arguments(function, |builder, value| {
        Values::from_slice(&words(builder, value))
    });
    for block in Flow::new(function).order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut builder = Builder::at(function, block);
        if let Terminator::Switch {
            selector, cases, ..
        } = &mut terminator
            && is_wide(&builder, *selector)
        {
            *selector = number_cases(&mut builder, *selector, cases);
        }
        builder.terminate(terminator);
    }
}

/// Replaces the cases of a switch by their indices, and builds the selector for those.
fn number_cases(builder: &mut Builder, selector: Value, cases: &mut [u64]) -> Value {
    let selector = words(builder, selector);
    let mut chosen = builder.constant(Type::I32, cases.len() as u64);
    for (index, case) in (0..).zip(cases) {
        let bits = std::mem::replace(case, index);
        let bits = [bits, bits >> 32].map(|word| builder.constant(Type::I32, word));
        let matches = compare(builder, Op::Eq, selector, bits);
        let index = builder.constant(Type::I32, index);
        chosen = builder.select(matches, index, chosen);
    }
    chosen
}

fn words(builder: &mut Builder, value: Value) -> Pair {
    builder.operands_of(value, Op::Join).unwrap_or_else(|| {
        let bits = constant_bits(builder, value);
        [bits, bits >> 32].map(|word| builder.constant(Type::I32, word))
    })
}

fn join(builder: &mut Builder, pair: Pair, ty: Type) -> Value {
    builder.push(Op::Join, &pair, [ty])[0]
}

fn each(builder: &mut Builder, op: Op, left: Pair, right: Pair) -> Pair {
    [0, 1].map(|half| builder.op(op, &[left[half], right[half]]))
}

fn choose(builder: &mut Builder, condition: Value, yes: Pair, no: Pair) -> Pair {
    [0, 1].map(|half| builder.select(condition, yes[half], no[half]))
}

fn lower(builder: &mut Builder, inst: &InstData) -> Value {
    let ty = builder.type_of(inst.results[0]);
    let pair = match (inst.op, &inst.operands[..]) {
        (Op::Truncate, &[value]) => return words(builder, value)[0],
        (Op::Bitcast, &[value]) if is_wide(builder, value) => words(builder, value),
        (Op::Bitcast, &[double]) => {
            [Op::LowWord, Op::HighWord].map(|half| builder.op(half, &[double]))
        }
        (Op::UExtend, &[value]) => [
            builder.resize(value, Type::I32, false),
            builder.constant(Type::I32, 0),
        ],
        (Op::SExtend, &[value]) => {
            let low = builder.resize(value, Type::I32, true);
            [low, builder.with_constant(Op::SShr, low, 31)]
        }
        (Op::Select, &[condition, yes, no]) => {
            let [yes, no] = [yes, no].map(|value| words(builder, value));
            choose(builder, condition, yes, no)
        }
        (op, &[left, right]) => {
            let power = builder
                .as_constant(right)
                .filter(|factor| op == Op::Mul && factor.is_power_of_two());
            let [left, right] = [left, right].map(|value| words(builder, value));
            if op.is_comparison() {
                return compare(builder, op, left, right);
            } else if let Some(factor) = power {
                let count = builder.constant(Type::I32, factor.ilog2().into());
                shift(builder, Op::Shl, left, count)
            } else {
                binary(builder, op, left, right)
            }
        }
        (op, _) => unreachable!("`{op}` on 64 bits has a support function"),
    };
    join(builder, pair, ty)
}

fn binary(builder: &mut Builder, op: Op, left: Pair, right: Pair) -> Pair {
    match op {
        Op::And | Op::Or | Op::Xor => each(builder, op, left, right),
        Op::Add | Op::Sub => {
            let [low, high] = each(builder, op, left, right);
            let wrapped = if op == Op::Add {
                [low, right[0]]
            } else {
                [left[0], right[0]]
            };
            let carry = builder.op(Op::ULt, &wrapped);
            let carry = builder.resize(carry, Type::I32, false);
            [low, builder.op(op, &[high, carry])]
        }
        Op::Mul => {
            let low = builder.op(Op::Mul, &[left[0], right[0]]);
            let carried = builder.op(Op::UMulHigh, &[left[0], right[0]]);
            let crossed = each(builder, Op::Mul, left, [right[1], right[0]]);
            let crossed = builder.op(Op::Add, &crossed);
            [low, builder.op(Op::Add, &[carried, crossed])]
        }
        Op::UMulHigh => multiply_high(builder, left, right),
        Op::Shl | Op::UShr | Op::SShr => shift(builder, op, left, right[0]),
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
            let less = if matches!(op, Op::UMin | Op::UMax) {
                Op::ULt
            } else {
                Op::SLt
            };
            let less = compare(builder, less, left, right);
            let [yes, no] = if matches!(op, Op::UMin | Op::SMin) {
                [left, right]
            } else {
                [right, left]
            };
            choose(builder, less, yes, no)
        }
        _ => unreachable!("`{op}` on 64 bits has a support function"),
    }
}

fn multiply_high(builder: &mut Builder, left: Pair, right: Pair) -> Pair {
    let zero = builder.constant(Type::I32, 0);
    // A product of two words plus a third word cannot overflow.
    let mut product = |factors: Pair, addend| {
        let product = [Op::Mul, Op::UMulHigh].map(|half| builder.op(half, &factors));
        binary(builder, Op::Add, product, [addend, zero])
    };
    let lowest = product([left[0], right[0]], zero);
    let first = product([left[1], right[0]], lowest[1]);
    let second = product([left[0], right[1]], first[0]);
    let highest = product([left[1], right[1]], first[1]);
    binary(builder, Op::Add, highest, [second[1], zero])
}

fn shift(builder: &mut Builder, op: Op, [low, high]: Pair, count: Value) -> Pair {
    // The source is the word whose bits cross into the other.
    let (source, other, along, back) = match op {
        Op::Shl => (low, high, Op::Shl, Op::UShr),
        _ => (high, low, Op::UShr, Op::Shl),
    };
    let within = builder.with_constant(Op::And, count, 31);
    let shifted = builder.op(op, &[source, within]);
    // In two steps, since a count of 32 is out of range.
    let crossing = builder.with_constant(back, source, 1);
    let rest = builder.with_constant(Op::Xor, within, 31);
    let crossing = builder.op(back, &[crossing, rest]);
    let kept = builder.op(along, &[other, within]);
    let mixed = builder.op(Op::Or, &[kept, crossing]);
    let fill = match op {
        Op::SShr => builder.with_constant(Op::SShr, high, 31),
        _ => builder.constant(Type::I32, 0),
    };
    let is_short = builder.with_constant(Op::ULt, count, 32);
    let [source, other] = choose(builder, is_short, [shifted, mixed], [fill, shifted]);
    if op == Op::Shl {
        [source, other]
    } else {
        [other, source]
    }
}

fn compare(builder: &mut Builder, op: Op, left: Pair, right: Pair) -> Value {
    let (on_low, on_high) = match op {
        Op::Eq | Op::Ne => {
            let halves = each(builder, op, left, right);
            return builder.op(if op == Op::Eq { Op::And } else { Op::Or }, &halves);
        }
        Op::ULt | Op::ULe => (op, Op::ULt),
        Op::SLt => (Op::ULt, Op::SLt),
        _ => (Op::ULe, Op::SLt),
    };
    let tied = builder.op(Op::Eq, &[left[1], right[1]]);
    let low = builder.op(on_low, &[left[0], right[0]]);
    let high = builder.op(on_high, &[left[1], right[1]]);
    builder.select(tied, low, high)
}
