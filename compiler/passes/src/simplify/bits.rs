//! Tracks which bits of an integer may be set. As a number, that mask is an upper bound too.

use clinker_ir::{BuiltIn, Op, Value};

use super::{Expression, Simplifier};

/// All bits that a number up to `bound` may have.
fn up_to(bound: u64) -> u64 {
    u64::MAX.checked_shr(bound.leading_zeros()).unwrap_or(0)
}

/// All bits but the lowest `count`.
fn above(count: u32) -> u64 {
    u64::MAX.checked_shl(count).unwrap_or(0)
}

impl Simplifier<'_> {
    pub(super) fn possible(&self, value: Value) -> u64 {
        let known = self.constant(value).or(self.possible_bits[value]);
        known.unwrap_or_else(|| match self.function.producer(value).map(|inst| inst.op) {
            Some(Op::LoadNarrow(_, ty)) => ty.mask(),
            _ => self.function.type_of(value).mask(),
        })
    }

    /// An upper bound, which for a sum of scaled indices is tighter than the bits give.
    pub(super) fn most(&self, value: Value, depth: u32) -> u64 {
        let bound = self.function.producer(value).and_then(|inst| {
            let most = |index| Some(self.most(inst.operands[index], depth.checked_sub(1)?));
            match inst.op {
                Op::Add => most(0)?.checked_add(most(1)?),
                Op::Mul => most(0)?.checked_mul(self.constant(inst.operands[1])?),
                Op::UExtend => most(0),
                Op::SExtend if self.is_non_negative(inst.operands[0]) => most(0),
                Op::URem => self.constant(inst.operands[1])?.checked_sub(1),
                Op::UMin => self.constant(inst.operands[1]),
                _ => None,
            }
        });
        bound.unwrap_or(u64::MAX).min(self.possible(value))
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.possible(value) >> (self.function.type_of(value).bits() - 1) == 0
    }

    pub(super) fn fits_word(&self, value: Value) -> bool {
        self.possible(value) <= u32::MAX.into()
    }

    /// Whether two values are the greater and the lesser of one pair.
    fn is_distance(&self, greater: Value, lesser: Value) -> bool {
        let pair = self.function.operands_of::<2>(greater, Op::UMax);
        pair.is_some() && pair == self.function.operands_of(lesser, Op::UMin)
    }

    pub(super) fn possible_result(&self, expression: &Expression) -> u64 {
        let Expression {
            op, operands, ty, ..
        } = expression;
        if !ty.is_integer() {
            return ty.mask();
        }
        let bits = |index: usize| self.possible(operands[index]);
        let zeros = |index| bits(index).trailing_zeros();
        let constant = || self.constant(operands[1]);
        let count = || constant().map(|count| count % u64::from(ty.bits()));
        let possible = match op {
            Op::And => bits(0) & bits(1),
            Op::Or | Op::Xor | Op::UMax | Op::SMin | Op::SMax => bits(0) | bits(1),
            Op::Select => bits(1) | bits(2),
            Op::Add => up_to(bits(0).saturating_add(bits(1))) & above(zeros(0).min(zeros(1))),
            Op::Sub if self.is_distance(operands[0], operands[1]) => up_to(bits(0)),
            Op::Sub => above(zeros(0).min(zeros(1))),
            Op::Mul => up_to(bits(0).saturating_mul(bits(1))) & above(zeros(0) + zeros(1)),
            Op::UMulHigh => {
                up_to(((u128::from(bits(0)) * u128::from(bits(1))) >> ty.bits()) as u64)
            }
            Op::Shl => count().map_or(above(zeros(0)), |count| bits(0) << count),
            Op::UShr => count().map_or(up_to(bits(0)), |count| bits(0) >> count),
            Op::UMin => up_to(bits(0).min(bits(1))),
            Op::UDiv if constant().is_some_and(|divisor| divisor != 0) => up_to(bits(0) / bits(1)),
            Op::URem if constant().is_some_and(|divisor| divisor != 0) => up_to(bits(1) - 1),
            Op::Truncate | Op::UExtend => bits(0),
            Op::SExtend if self.is_non_negative(operands[0]) => bits(0),
            Op::SExtend => above(zeros(0)),
            Op::CountOnes => 63,
            Op::HalfToBits | Op::Input(BuiltIn::LocalInvocationId, _) => 0xffff,
            _ => u64::MAX,
        };
        possible & ty.mask()
    }
}
