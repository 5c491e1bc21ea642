//! Writes some operations on 64 bits as operations on the halves, which a GPU does faster than what
//! its driver makes of the whole.
//!
//! The simplifier would undo this, so it comes last.

use clinker_ir::{Builder, Function, InstData, Op, Type, Value};

use crate::dead_code::remove_dead_code;
use crate::rewrite::rewrite;

pub fn use_halves(function: &mut Function) {
    rewrite(function, |builder, _, inst| {
        let ty = builder.type_of(*inst.results.first()?);
        let halves = match (inst.op, ty) {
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
