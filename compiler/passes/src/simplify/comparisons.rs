//! Rules for comparisons and selections.

use clinker_ir::{Def, Op, Type, Value};

use super::Simplifier;

/// How many levels of arithmetic are looked through for an upper bound.
const DEEPEST_SUM: u32 = 8;

impl Simplifier<'_> {
    /// The `bool` that a value is the negation of.
    pub(super) fn negated(&self, value: Value) -> Option<Value> {
        self.split_constant(value, Op::Xor)
            .map(|(operand, _)| operand)
    }

    /// The integer comparison that is true where this one is not.
    pub(super) fn opposite_comparison(&mut self, value: Value) -> Option<Value> {
        let inst = self.function.producer(value)?;
        let op = match inst.op {
            Op::Eq => Op::Ne,
            Op::Ne => Op::Eq,
            Op::ULt => Op::ULe,
            Op::ULe => Op::ULt,
            Op::SLt => Op::SLe,
            Op::SLe => Op::SLt,
            _ => return None,
        };
        let swapped = [inst.operands[1], inst.operands[0]];
        Some(self.make(op, &swapped))
    }

    fn truth(&mut self, truth: bool) -> Option<Value> {
        Some(self.function.constant(Type::Bool, truth.into()))
    }

    pub(super) fn comparison(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let ty = self.function.type_of(left);
        if ty.is_float() {
            return None;
        } else if left == right {
            return self.truth(matches!(op, Op::Eq | Op::ULe | Op::SLe));
        } else if ty == Type::Ptr {
            return self.compare_pointers(op, left, right);
        } else if ty == Type::Bool {
            let differ = self.make(Op::Xor, &[left, right]);
            return Some(self.with_constant(Op::Xor, differ, (op == Op::Eq).into()));
        }
        // A comparison of a constant with a choice of two is just a choice.
        for side in 0..2 {
            let (choice, other) = ([left, right][side], [right, left][side]);
            if self.constant(other).is_some()
                && let Some((condition, cases)) = self.two_constants(choice)
            {
                let [yes, no] = cases.map(|bits| {
                    let case = self.function.constant(ty, bits);
                    self.make(
                        op,
                        &if side == 0 {
                            [case, other]
                        } else {
                            [other, case]
                        },
                    )
                });
                return Some(self.make(Op::Select, &[condition, yes, no]));
            }
        }
        let non_negative = self.is_non_negative(left) && self.is_non_negative(right);
        let unsigned = match op {
            Op::SLt if non_negative => Op::ULt,
            Op::SLe if non_negative => Op::ULe,
            _ => op,
        };
        self.compare_ranges(unsigned, left, right)
            .or_else(|| self.compare_words(op, left, right))
    }

    /// The condition and the two constants that a value is one of.
    fn two_constants(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let inst = self.function.producer(value)?;
        let condition = *inst
            .operands
            .first()
            .filter(|&&first| self.function.type_of(first) == Type::Bool)?;
        let cases = match inst.op {
            Op::UExtend => [1, 0],
            Op::SExtend => [u64::MAX, 0],
            Op::Select => [
                self.constant(inst.operands[1])?,
                self.constant(inst.operands[2])?,
            ],
            _ => return None,
        };
        Some((condition, cases))
    }

    /// Decides a comparison by the values that its operands can have.
    fn compare_ranges(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let range = |value| {
            (
                self.constant(value).unwrap_or(0),
                self.most(value, DEEPEST_SUM),
            )
        };
        let [(left_least, left_most), (right_least, right_most)] = [left, right].map(range);
        match op {
            Op::Eq | Op::Ne if right_least & !self.possible(left) != 0 => self.truth(op == Op::Ne),
            Op::ULt if left_most < right_least => self.truth(true),
            Op::ULt if left_least >= right_most => self.truth(false),
            Op::ULe if left_most <= right_least => self.truth(true),
            Op::ULe if left_least > right_most => self.truth(false),
            _ => None,
        }
    }

    /// Compares 64-bit values that were extended from words as those words.
    fn compare_words(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let is_signed_word = |value| {
            let constant = self.constant(value);
            self.converted(value, Op::SExtend).is_some()
                || constant.is_some_and(|bits| i32::try_from(bits as i64).is_ok())
                || self.possible(value) <= i32::MAX as u64
        };
        let op = match op {
            _ if self.function.type_of(left) != Type::I64 => return None,
            _ if is_signed_word(left) && is_signed_word(right) => op,
            _ if !self.fits_word(left) || !self.fits_word(right) => return None,
            Op::SLt => Op::ULt,
            Op::SLe => Op::ULe,
            _ => op,
        };
        let words = [left, right].map(|value| self.convert(Op::Truncate, value, Type::I32));
        Some(self.make(op, &words))
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let is_undefined = |value| self.function.def(value) == Def::Undefined;
        if yes == no || is_undefined(no) || self.constant(condition) == Some(1) {
            return Some(yes);
        } else if is_undefined(yes) || self.constant(condition) == Some(0) {
            return Some(no);
        } else if let Some(opposite) = self.negated(condition) {
            return Some(self.make(Op::Select, &[opposite, no, yes]));
        }
        let ty = self.function.type_of(yes);
        Some(match (ty, self.constant(yes), self.constant(no)) {
            (Type::Bool, Some(1), _) => self.make(Op::Or, &[condition, no]),
            (Type::Bool, _, Some(0)) => self.make(Op::And, &[condition, yes]),
            (Type::Bool, Some(0), Some(1)) => self.with_constant(Op::Xor, condition, 1),
            _ => return None,
        })
    }
}
