//! Rules for integer arithmetic and conversions. A constant operand is on the right if it can be.

use clinker_ir::{Flags, Op, Type, Value};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn binary(
        &mut self,
        op: Op,
        left: Value,
        right: Value,
        flags: Flags,
    ) -> Option<Value> {
        let ty = self.function.type_of(left);
        if ty.is_float() {
            return None;
        }
        if let Some(bits) = self.constant(right)
            && let Some(value) = self.binary_with_constant(op, left, bits, flags)
        {
            return Some(value);
        }
        let non_negative = self.is_non_negative(left) && self.is_non_negative(right);
        Some(match op {
            Op::Sub | Op::Xor if left == right => self.function.constant(ty, 0),
            Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax if left == right => left,
            Op::SDiv if non_negative => self.make(Op::UDiv, &[left, right]),
            Op::SRem if non_negative => self.make(Op::URem, &[left, right]),
            Op::SShr if self.is_non_negative(left) => self.make(Op::UShr, &[left, right]),
            Op::UDiv | Op::URem
                if ty == Type::I64 && self.fits_word(left) && self.fits_word(right) =>
            {
                let words = [left, right].map(|value| self.convert(Op::Truncate, value, Type::I32));
                let result = self.make(op, &words);
                self.convert(Op::UExtend, result, ty)
            }
            Op::Mul
                if ty == Type::I64
                    && !self.constant(right).is_some_and(u64::is_power_of_two)
                    && let Some([bit, factor]) = [[left, right], [right, left]]
                        .into_iter()
                        .find(|it| self.possible(it[0]) == 1) =>
            {
                let zero = self.function.constant(ty, 0);
                let is_set = self.make(Op::Ne, &[bit, zero]);
                self.make(Op::Select, &[is_set, factor, zero])
            }
            // The parts of one value, put together again.
            Op::Or => {
                let (whole, low) = self.split_constant(left, Op::And)?;
                let (_, high) = self
                    .split_constant(right, Op::And)
                    .filter(|other| other.0 == whole)?;
                self.with_constant(Op::And, whole, low | high)
            }
            _ => return None,
        })
    }

    fn binary_with_constant(
        &mut self,
        op: Op,
        value: Value,
        bits: u64,
        flags: Flags,
    ) -> Option<Value> {
        use Op::*;
        let ty = self.function.type_of(value);
        let log = u64::from(bits.trailing_zeros());
        Some(match op {
            Add | Sub | Or | Xor | Shl | UShr | SShr if bits == 0 => value,
            Mul | UDiv | SDiv if bits == 1 => value,
            And if bits == 0 => self.function.constant(ty, 0),
            And if self.possible(value) & !bits == 0 => value,
            Or if self.possible(value) & !bits == 0 => self.function.constant(ty, bits),
            UMin if self.possible(value) <= bits => value,
            // Only in a result that is never used.
            Shl | UShr | SShr if bits >= ty.bits().into() => self.function.constant(ty, 0),
            UDiv | SDiv | URem | SRem if bits == 0 => self.function.constant(ty, 0),
            Sub if bits != 1 << (ty.bits() - 1) => {
                let negated = self.function.constant(ty, bits.wrapping_neg());
                self.make_flagged(Add, &[value, negated], flags)
            }
            UDiv if bits.is_power_of_two() => self.with_constant(UShr, value, log),
            URem if bits.is_power_of_two() => self.with_constant(And, value, bits - 1),
            SDiv if ty == Type::I64 && bits.is_power_of_two() && log < 63 => {
                let sign = self.with_constant(SShr, value, 63);
                let bias = self.with_constant(And, sign, bits - 1);
                let biased = self.make(Add, &[value, bias]);
                self.with_constant(SShr, biased, log)
            }
            UDiv | SDiv | URem | SRem if ty == Type::I64 && !self.fits_word(value) => {
                return self.divide_by_constant(op, value, bits);
            }
            Xor if ty == Type::Bool
                && let Some(opposite) = self.opposite_comparison(value) =>
            {
                opposite
            }
            // These bring the constant part of an index out, where it can join an address's.
            Mul | Shl
                if ty == Type::I64
                    && let Some((index, step)) = self.split_constant(value, Add) =>
            {
                let scaled = self.with_constant(op, index, bits);
                let step = if op == Mul {
                    step.wrapping_mul(bits)
                } else {
                    step << bits
                };
                self.with_constant(Add, scaled, step)
            }
            Shl if self
                .split_constant(value, UShr)
                .is_some_and(|(_, count)| count == bits) =>
            {
                let (whole, _) = self.split_constant(value, UShr)?;
                self.with_constant(And, whole, u64::MAX << bits)
            }
            _ => return self.merge_constants(op, value, bits, flags),
        })
    }

    /// Multiplies by the reciprocal, as Granlund and Montgomery show. Drivers do so only for words.
    fn divide_by_constant(&mut self, op: Op, value: Value, divisor: u64) -> Option<Value> {
        let quotient = match op {
            Op::URem => self.with_constant(Op::UDiv, value, divisor),
            _ if divisor as i64 <= 1 => return None,
            Op::SRem => self.with_constant(Op::SDiv, value, divisor),
            Op::SDiv => {
                let sign = self.with_constant(Op::SShr, value, 63);
                let with_sign = |this: &mut Self, value| {
                    let flipped = this.make(Op::Xor, &[value, sign]);
                    this.make(Op::Sub, &[flipped, sign])
                };
                let magnitude = with_sign(self, value);
                let quotient = self.with_constant(Op::UDiv, magnitude, divisor);
                return Some(with_sign(self, quotient));
            }
            _ => {
                let log = divisor.ilog2();
                let reciprocal = (u128::from((2 << log) - divisor) << 64) / u128::from(divisor) + 1;
                let high = self.with_constant(Op::UMulHigh, value, reciprocal as u64);
                let rest = self.make(Op::Sub, &[value, high]);
                let half = self.with_constant(Op::UShr, rest, 1);
                let sum = self.make(Op::Add, &[half, high]);
                return Some(self.with_constant(Op::UShr, sum, log.into()));
            }
        };
        let multiple = self.with_constant(Op::Mul, quotient, divisor);
        Some(self.make(Op::Sub, &[value, multiple]))
    }

    /// Makes one operation of two like ones with constants.
    fn merge_constants(
        &mut self,
        op: Op,
        value: Value,
        outer: u64,
        mut flags: Flags,
    ) -> Option<Value> {
        let ty = self.function.type_of(value);
        let (operand, inner) = self.split_constant(value, op)?;
        let bits = match op {
            Op::Add => inner.wrapping_add(outer),
            Op::Mul => inner.wrapping_mul(outer),
            Op::And => inner & outer,
            Op::Or => inner | outer,
            Op::Xor => inner ^ outer,
            Op::Shl | Op::UShr if inner + outer < ty.bits().into() => inner + outer,
            _ => return None,
        };
        let sum_is_exact = ty.signed(inner).checked_add(ty.signed(outer)) == Some(ty.signed(bits));
        if op != Op::Add || !sum_is_exact || self.function.producer(value)?.flags != flags {
            flags = Flags::None;
        }
        let constant = self.function.constant(ty, bits);
        Some(self.make_flagged(op, &[operand, constant], flags))
    }

    pub(super) fn conversion(&mut self, op: Op, value: Value, ty: Type) -> Option<Value> {
        use Op::*;
        let from = self.function.type_of(value);
        // The sign extension of a sum that cannot overflow tells more than the other would.
        let is_exact = self
            .function
            .producer(value)
            .is_some_and(|inst| inst.flags == Flags::NoSignedWrap);
        if op == SExtend && self.is_non_negative(value) && !is_exact {
            return Some(self.convert(UExtend, value, ty));
        }
        if op == Truncate
            && from == Type::I64
            && let Some(word) = self.narrowed(value)
        {
            return Some(if ty == Type::I32 {
                word
            } else {
                self.convert(Truncate, word, ty)
            });
        }
        let inner = self.function.producer(value)?;
        let (inner_op, inner_flags, source) = (inner.op, inner.flags, *inner.operands.first()?);
        let source_type = self.function.type_of(source);
        Some(match (op, inner_op) {
            (Bitcast, Bitcast) | (Truncate, UExtend | SExtend) if source_type == ty => source,
            (FNeg, FNeg) | (HalfFromBits, HalfToBits) => source,
            (HalfToBits, HalfFromBits) => self.with_constant(And, source, 0xffff),
            (Truncate, UExtend | SExtend) if source_type.bits() < ty.bits() => {
                self.convert(inner_op, source, ty)
            }
            (Truncate, UExtend | SExtend | Truncate) => self.convert(Truncate, source, ty),
            (UExtend, UExtend) | (SExtend, SExtend) => self.convert(op, source, ty),
            (UExtend, Truncate) if source_type == ty => {
                self.with_constant(And, source, from.mask())
            }
            (UExtend, Add) if ty == Type::I64 => {
                let (index, step) = self.split_constant(value, Add)?;
                if inner_flags != Flags::NoUnsignedWrap && self.possible(index) + step > from.mask()
                {
                    return None;
                }
                let wide = self.convert(UExtend, index, ty);
                self.with_constant(Add, wide, step)
            }
            (SExtend, Add) if inner_flags == Flags::NoSignedWrap => {
                let (index, step) = self.split_constant(value, Add)?;
                let wide = self.convert(SExtend, index, ty);
                self.with_constant(Add, wide, from.signed(step) as u64)
            }
            _ => return None,
        })
    }
}
