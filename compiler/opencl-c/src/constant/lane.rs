//! Arithmetic on the bits of one lane, with the results that a device would give.

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::token::Punctuator;
use crate::types::{Scalar, Type};

pub(crate) fn widen(ty: Type, bits: u64) -> i128 {
    if ty.has_signed_lanes() {
        ty.lane_type().signed(bits).into()
    } else {
        bits.into()
    }
}

pub(crate) fn float_value(ty: Type, bits: u64) -> f64 {
    match ty.scalar() {
        Some(Scalar::Half) => {
            let wide: Double = Half::from_bits(bits.into()).convert(&mut false).value;
            f64::from_bits(wide.to_bits() as u64)
        }
        Some(Scalar::Float) => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(crate) fn float_bits(ty: Type, value: f64) -> u64 {
    match ty.scalar() {
        Some(Scalar::Half) => {
            let narrow: Half = Double::from_bits(value.to_bits().into())
                .convert(&mut false)
                .value;
            narrow.to_bits() as u64
        }
        Some(Scalar::Float) => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Converts one lane.
pub(crate) fn convert(from: Type, to: Type, bits: u64) -> u64 {
    let mask = to.lane_type().mask();
    match (from.has_float_lanes(), to.scalar()) {
        _ if from.scalar() == to.scalar() => bits,
        (true, Some(Scalar::Bool)) => u64::from(float_value(from, bits) != 0.0),
        (false, Some(Scalar::Bool)) => u64::from(bits != 0),
        (true, _) if to.has_float_lanes() => float_bits(to, float_value(from, bits)),
        (true, _) => float_value(from, bits) as i128 as u64 & mask,
        // Going through `f64` would round twice.
        (false, Some(Scalar::Float)) => (widen(from, bits) as f32).to_bits().into(),
        (false, _) if to.has_float_lanes() => float_bits(to, widen(from, bits) as f64),
        (false, _) => widen(from, bits) as u64 & mask,
    }
}

pub(crate) fn negate(ty: Type, bits: u64) -> u64 {
    let lane = ty.lane_type();
    if lane.is_float() {
        bits ^ 1 << (lane.bits() - 1)
    } else {
        bits.wrapping_neg() & lane.mask()
    }
}

pub(crate) fn is_comparison(operator: Punctuator) -> bool {
    use Punctuator::*;
    matches!(
        operator,
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual
    )
}

/// Applies an operator to one lane of operands of type `ty`. `None` is a division by zero.
pub(crate) fn binary(operator: Punctuator, ty: Type, left: u64, right: u64) -> Option<u64> {
    use Punctuator::*;
    let floats = ty
        .has_float_lanes()
        .then(|| (float_value(ty, left), float_value(ty, right)));
    let (a, b) = (widen(ty, left), widen(ty, right));
    if is_comparison(operator) {
        let order = floats.map_or(Some(a.cmp(&b)), |(a, b)| a.partial_cmp(&b));
        let holds = order.map_or(operator == NotEqual, |order| match operator {
            Equal => order.is_eq(),
            NotEqual => order.is_ne(),
            Less => order.is_lt(),
            LessEqual => order.is_le(),
            Greater => order.is_gt(),
            _ => order.is_ge(),
        });
        let when_true = if ty.is_vector() {
            ty.lane_type().mask()
        } else {
            1
        };
        return Some(if holds { when_true } else { 0 });
    }
    if let Some((a, b)) = floats {
        // A double has over twice the digits of the narrower types, so rounding again is exact.
        let exact = match operator {
            Plus => a + b,
            Minus => a - b,
            Star => a * b,
            _ => a / b,
        };
        return Some(float_bits(
            ty,
            if exact.is_nan() { f64::NAN } else { exact },
        ));
    }
    let count = right as u32 & (ty.lane_type().bits() - 1);
    let exact = match operator {
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        Percent => a.checked_rem(b)?,
        Ampersand => a & b,
        Bar => a | b,
        Caret => a ^ b,
        ShiftLeft => a << count,
        _ => a >> count,
    };
    Some(exact as u64 & ty.lane_type().mask())
}
