//! Computes operations on constants.
//!
//! Float operations are folded only where every device must give the same bits, so not with
//! denormals or NaNs, and not where Vulkan allows an error.

use clinker_ir::{Function, Op, Type, Value};
use half::f16;

/// The bits of the result, if `constant` knows the operands and they determine it.
pub fn fold(
    function: &Function,
    op: Op,
    operands: &[Value],
    result: Type,
    constant: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let first = *operands.first()?;
    let (ty, left) = (function.type_of(first), constant(first)?);
    match *operands {
        [_] if ty.is_float() => float_unary(op, ty, left, result),
        [_] => integer_unary(op, ty, left, result),
        [_, right] if ty.is_float() => float_binary(op, ty, left, constant(right)?),
        [_, right] => integer_binary(op, ty, left, constant(right)?),
        [_, yes, no] if op == Op::Select => constant(if left == 0 { no } else { yes }),
        _ => None,
    }
    .map(|bits| bits & result.mask())
}

fn integer_unary(op: Op, ty: Type, bits: u64, result: Type) -> Option<u64> {
    let word = bits as u32;
    Some(match (op, result) {
        (Op::Truncate | Op::UExtend | Op::Bitcast | Op::HalfFromBits, _) => bits,
        (Op::SExtend, _) => ty.signed(bits) as u64,
        (Op::CountOnes, _) => word.count_ones().into(),
        (Op::HighestBit, _) => word.checked_ilog2().map_or(u64::MAX, u64::from),
        (Op::LowestBit, _) if word == 0 => u64::MAX,
        (Op::LowestBit, _) => word.trailing_zeros().into(),
        (Op::ReverseBits, _) => word.reverse_bits().into(),
        (Op::UToFloat, Type::F32) => (bits as f32).to_bits().into(),
        (Op::SToFloat, Type::F32) => (ty.signed(bits) as f32).to_bits().into(),
        (Op::UToFloat, Type::F64) => (bits as f64).to_bits(),
        (Op::SToFloat, Type::F64) => (ty.signed(bits) as f64).to_bits(),
        _ => return None,
    })
}

fn integer_binary(op: Op, ty: Type, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (ty.signed(left), ty.signed(right));
    let count = (right % u64::from(ty.bits())) as u32;
    Some(match op {
        Op::Add | Op::Offset => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::UDiv => left.checked_div(right).unwrap_or(0),
        Op::URem => left.checked_rem(right).unwrap_or(0),
        Op::SDiv => signed_left.checked_div(signed_right).unwrap_or(signed_left) as u64,
        Op::SRem => signed_left.checked_rem(signed_right).unwrap_or(0) as u64,
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::Shl => left << count,
        Op::UShr => left >> count,
        Op::SShr => (signed_left >> count) as u64,
        Op::UMin => left.min(right),
        Op::UMax => left.max(right),
        Op::SMin => signed_left.min(signed_right) as u64,
        Op::SMax => signed_left.max(signed_right) as u64,
        Op::UMulHigh => ((u128::from(left) * u128::from(right)) >> ty.bits()) as u64,
        Op::SMulHigh => ((i128::from(signed_left) * i128::from(signed_right)) >> ty.bits()) as u64,
        Op::Eq => (left == right).into(),
        Op::Ne => (left != right).into(),
        Op::ULt => (left < right).into(),
        Op::ULe => (left <= right).into(),
        Op::SLt => (signed_left < signed_right).into(),
        Op::SLe => (signed_left <= signed_right).into(),
        _ => return None,
    })
}

/// The number with these bits, unless it is a denormal or a NaN.
fn number(ty: Type, bits: u64) -> Option<f64> {
    let (value, smallest_normal) = match ty {
        Type::F16 => (
            f16::from_bits(bits as u16).to_f64(),
            f16::MIN_POSITIVE.to_f64(),
        ),
        Type::F32 => (f32::from_bits(bits as u32).into(), f32::MIN_POSITIVE.into()),
        _ => (f64::from_bits(bits), f64::MIN_POSITIVE),
    };
    (value == 0.0 || value.abs() >= smallest_normal).then_some(value)
}

/// The bits of the nearest number of a type, unless it is a denormal or a NaN.
fn rounded(ty: Type, value: f64) -> Option<u64> {
    let bits = match ty {
        // Only from a `float`, since a second rounding could go wrong.
        Type::F16 if f64::from(value as f32) != value => return None,
        Type::F16 => f16::from_f32(value as f32).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    number(ty, bits).map(|_| bits)
}

fn float_unary(op: Op, ty: Type, bits: u64, result: Type) -> Option<u64> {
    let sign = 1 << (ty.bits() - 1);
    let value = number(ty, bits);
    match op {
        Op::Bitcast | Op::HalfToBits | Op::LowWord => Some(bits),
        Op::HighWord => Some(bits >> 32),
        Op::FNeg => Some(bits ^ sign),
        Op::FAbs => Some(bits & !sign),
        Op::FConvert => rounded(result, value?),
        Op::Floor => rounded(ty, value?.floor()),
        Op::Ceil => rounded(ty, value?.ceil()),
        Op::RoundToZero => rounded(ty, value?.trunc()),
        Op::RoundToEven => rounded(ty, value?.round_ties_even()),
        Op::FloatToU => Some(value? as u64),
        Op::FloatToS => Some(value? as i64 as u64),
        _ => None,
    }
}

fn float_binary(op: Op, ty: Type, left: u64, right: u64) -> Option<u64> {
    let (left, right) = (number(ty, left)?, number(ty, right)?);
    // A `double` has enough bits for its rounding not to disturb that to a `float`.
    match op {
        Op::FAdd => rounded(ty, left + right),
        Op::FSub => rounded(ty, left - right),
        Op::FMul => rounded(ty, left * right),
        Op::FEq => Some((left == right).into()),
        Op::FNe => Some((left != right).into()),
        Op::FLt => Some((left < right).into()),
        Op::FLe => Some((left <= right).into()),
        _ => None,
    }
}
