//! Divides words as doubles, which a processor does for all its lanes at once.
//!
//! A correctly rounded quotient of two words is closer to the true one than any other whole number
//! is, so truncating it is exact. Drivers multiply where the divisor is constant.

use clinker_ir::{Function, Op, Type};

use crate::rewrite::{one, rewrite};

pub fn divide_as_doubles(function: &mut Function) {
    rewrite(function, |builder, _, inst| {
        let (widen, narrow) = match inst.op {
            Op::UDiv | Op::URem => (Op::UToFloat, Op::FloatToU),
            Op::SDiv | Op::SRem => (Op::SToFloat, Op::FloatToS),
            _ => return None,
        };
        let (dividend, divisor) = (inst.operands[0], inst.operands[1]);
        if builder.type_of(divisor) != Type::I32 || builder.as_constant(divisor).is_some() {
            return None;
        }
        let doubles = [dividend, divisor].map(|it| builder.convert(widen, it, Type::F64));
        let quotient = builder.op(Op::FDiv, &doubles);
        let quotient = builder.convert(narrow, quotient, Type::I32);
        if matches!(inst.op, Op::UDiv | Op::SDiv) {
            return one(quotient);
        }
        let multiple = builder.op(Op::Mul, &[quotient, divisor]);
        one(builder.op(Op::Sub, &[dividend, multiple]))
    });
}
