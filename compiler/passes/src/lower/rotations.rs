//! Writes a rotation of 64 bits as two words that are each cut from a pair. A GPU has an
//! instruction for that, which its driver does not find in the two shifts of the whole.
//!
//! The simplifier would undo it, so it comes last.

use clinker_ir::{Function, InstData, Op, Type, Value};

use crate::dead_code::remove_dead_code;
use crate::rewrite::{one, rewrite};

pub fn split_rotations(function: &mut Function) {
    let is_rotation = |inst| rotation(function, inst).is_some();
    if !function.instructions().any(is_rotation) {
        return;
    }
    rewrite(function, |builder, _, inst| {
        let (value, count) = rotation(builder, inst)?;
        let [low, high] = [0, 4].map(|offset| builder.extract(value, offset, Type::I32));
        let swapped = builder.push(Op::Join, &[high, low], [Type::I64])[0];
        let pairs = if count < 32 {
            [value, swapped]
        } else {
            [swapped, value]
        };
        let words = pairs.map(|pair| {
            let shifted = builder.with_constant(Op::UShr, pair, count % 32);
            builder.resize(shifted, Type::I32, false)
        });
        one(builder.push(Op::Join, &words, [Type::I64])[0])
    });
    remove_dead_code(function);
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
        (value == same && up + down == 64 && function.type_of(value) == Type::I64)
            .then_some((value, down))
    };
    matches(first, second).or_else(|| matches(second, first))
}
