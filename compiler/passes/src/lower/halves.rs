//! Writes some operations on 64 bits as operations on the halves, which are faster than what the
//! driver makes of the whole.
//!
//! The simplifier would undo this, so it comes last.

use clinker_ir::{Builder, Function, InstData, Op, Target, Type, Value};

use crate::dead_code::remove_dead_code;
use crate::rewrite::rewrite;

pub fn use_halves(function: &mut Function, target: &Target) {
    rewrite(function, |builder, _, inst| {
        let ty = builder.type_of(*inst.results.first()?);
        let halves = match (inst.op, ty) {
            (Op::Or | Op::Xor, Type::I64) if target.software => pack(builder, inst)?,
            _ if target.software => return None,
            (Op::FNeg, Type::F64) => negate(builder, inst.operands[0]),
            (_, Type::I64) => {
                let (value, count) = rotation(builder, inst)?;
                rotate(builder, value, count)
            }
            _ => return None,
        };
        Some(builder.push(Op::Join, &halves, [ty]))
    });
    remove_dead_code(function);
}

/// Gathers fields that come from words. A processor's register holds twice as many of those.
fn pack(builder: &mut Builder, inst: &InstData) -> Option<[Value; 2]> {
    let first = halves_of_field(builder, inst.operands[0])?;
    let second = halves_of_field(builder, inst.operands[1])?;
    Some([0, 1].map(|half| builder.op(inst.op, &[first[half], second[half]])))
}

/// Builds the halves of a pair of words, or of one word that is moved up by a constant.
fn halves_of_field(builder: &mut Builder, value: Value) -> Option<[Value; 2]> {
    if let Some(halves) = builder.operands_of(value, Op::Join) {
        return Some(halves);
    }
    let (extended, count) = match builder.operands_of(value, Op::Shl) {
        Some([extended, count]) => (extended, builder.as_constant(count)? % 64),
        None => (value, 0),
    };
    let [word] = builder.operands_of(extended, Op::UExtend)?;
    if builder.type_of(word) != Type::I32 {
        return None;
    }
    let zero = builder.constant(Type::I32, 0);
    let raised = builder.with_constant(Op::Shl, word, count % 32);
    Some(match count {
        0 => [word, zero],
        1..32 => [raised, builder.with_constant(Op::UShr, word, 32 - count)],
        _ => [zero, raised],
    })
}

/// Keeps the scarce units for doubles from a subtraction.
fn negate(builder: &mut Builder, value: Value) -> [Value; 2] {
    let [low, high] = [Op::LowWord, Op::HighWord].map(|half| builder.op(half, &[value]));
    [low, builder.with_constant(Op::Xor, high, 1 << 31)]
}

/// Cuts each half from a pair of words, which takes one instruction.
fn rotate(builder: &mut Builder, value: Value, right: u64) -> [Value; 2] {
    let [low, high] = [0, 4].map(|offset| builder.extract(value, offset, Type::I32));
    let swapped = builder.push(Op::Join, &[high, low], [Type::I64])[0];
    let pairs = if right < 32 {
        [value, swapped]
    } else {
        [swapped, value]
    };
    pairs.map(|pair| {
        let shifted = builder.with_constant(Op::UShr, pair, right % 32);
        builder.resize(shifted, Type::I32, false)
    })
}

/// The `i64` that an instruction rotates by a constant, and how far to the right.
fn rotation(function: &Function, inst: &InstData) -> Option<(Value, u64)> {
    let (Op::Or | Op::Xor | Op::Add, &[first, second]) = (inst.op, &inst.operands[..]) else {
        return None;
    };
    let matches = |left, right| {
        let [value, up] = function.operands_of(left, Op::Shl)?;
        let [same, down] = function.operands_of(right, Op::UShr)?;
        let (up, down) = (function.as_constant(up)?, function.as_constant(down)?);
        (value == same && up + down == 64).then_some((value, down))
    };
    matches(first, second).or_else(|| matches(second, first))
}
