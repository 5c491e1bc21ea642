//! The contract between the passes and the built-in library.

use crate::{Op, Target, Type};

/// The second operand of [`Op::ImageProperty`].
pub mod image_property {
    pub const WIDTH: u64 = 0;
    pub const HEIGHT: u64 = 1;
    pub const DEPTH: u64 = 2;
    pub const ARRAY_SIZE: u64 = 3;
    /// A `cl_channel_order`.
    pub const CHANNEL_ORDER: u64 = 4;
    /// A `cl_channel_type`.
    pub const CHANNEL_TYPE: u64 = 5;
}

/// The library functions that take [`Op::BarrierCounts`]: at the start of a kernel; in place of a
/// barrier, with its operands too; and at the end.
pub const ENROL: &str = "__enrol";
pub const ARRIVE: &str = "__arrive";
pub const RETIRE: &str = "__retire";

/// The library function that stands in for an operation that the target lacks.
///
/// Each has one overload, whose parameters and result have the sizes of the operation's. A
/// comparison returns an `int` that is 0 or 1. They may use each other's operations, but no
/// tables. Doubles may be declared as `ulong` throughout.
pub fn function(op: Op, operand: Type, result: Type, target: &Target) -> Option<&'static str> {
    use Type::{F16, F32, F64, I64};
    if target.emulate_float64 && (operand == F64 || result == F64) {
        return software_double(op, operand, result);
    }
    Some(match (op, operand, result) {
        // Drivers go through `float`, and so round twice.
        (Op::FConvert, F64, F16) => "__double_to_half",
        (Op::UToFloat, Type::I32, F32) if target.quirks.rounds_unsigned_twice => "__uint_to_float",
        (Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundToEven, F64, _)
            if target.quirks.misrounds_doubles =>
        {
            return software_double(op, operand, result);
        }
        _ if target.int64 => return None,
        (Op::UDiv, I64, _) => "__divide_ulong",
        (Op::SDiv, I64, _) => "__divide_long",
        (Op::URem, I64, _) => "__remainder_ulong",
        (Op::SRem, I64, _) => "__remainder_long",
        (Op::UToFloat, I64, F32) => "__ulong_to_float",
        (Op::SToFloat, I64, F32) => "__long_to_float",
        (Op::FloatToU, F32, I64) => "__float_to_ulong",
        (Op::FloatToS, F32, I64) => "__float_to_long",
        (_, I64, F64) | (_, F64, I64) => return software_double(op, operand, result),
        _ => return None,
    })
}

/// Conversions to and from narrower integers go through 64-bit ones.
fn software_double(op: Op, operand: Type, result: Type) -> Option<&'static str> {
    Some(match op {
        Op::FAdd => "__soft_add",
        Op::FSub => "__soft_subtract",
        Op::FMul => "__soft_multiply",
        Op::FDiv => "__soft_divide",
        Op::MulAdd => "__soft_fma",
        Op::FNeg => "__soft_negate",
        Op::FAbs => "__soft_fabs",
        Op::FMin => "__soft_fmin",
        Op::FMax => "__soft_fmax",
        Op::Floor => "__soft_floor",
        Op::Ceil => "__soft_ceil",
        Op::RoundToZero => "__soft_trunc",
        Op::RoundToEven => "__soft_rint",
        Op::Sqrt => "__soft_sqrt",
        Op::InverseSqrt => "__soft_rsqrt",
        Op::FEq => "__soft_equal",
        Op::FNe => "__soft_not_equal",
        Op::FLt => "__soft_less",
        Op::FLe => "__soft_less_equal",
        Op::FConvert if result == Type::F16 => "__double_to_half",
        Op::FConvert if operand == Type::F64 => "__double_to_float",
        Op::FConvert => "__float_to_double",
        Op::UToFloat => "__ulong_to_double",
        Op::SToFloat => "__long_to_double",
        Op::FloatToU => "__double_to_ulong",
        Op::FloatToS => "__double_to_long",
        _ => return None,
    })
}
