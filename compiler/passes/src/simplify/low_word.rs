//! Narrows 64-bit arithmetic of which only a word is used, as in most index computations.
//!
//! The word may start at any bit up to 32, which covers an offset that is divided by the size of
//! an element, and the high half of a pair. Every step is an identity on those bits.

use clinker_ir::{Function, Op, Type, Value};
use cranelift_entity::EntitySet;

use super::Simplifier;

/// The most operations that are computed again in 32 bits.
const LARGEST_TREE: usize = 24;

/// How to get a word of a 64-bit value from narrower ones.
enum Step {
    Constant(u64),
    /// From a value that was extended, with or without its sign.
    Extended(Op, Value),
    /// The same operation on the same word of both operands.
    Both(Op, Value, Value),
    Select([Value; 3]),
    /// The low word of a value, times a constant.
    Scaled(Value, u64),
    /// A word that is at hand.
    Word(Value),
    /// Only by computing all 64 bits.
    Opaque,
}

/// The sums and products whose carry is taken, as in arithmetic on long numbers. They are computed
/// whole anyway.
pub(super) fn high_words_used(function: &Function) -> EntitySet<Value> {
    let shifts = function.instructions().filter(|inst| {
        matches!(inst.op, Op::UShr | Op::SShr) && function.as_constant(inst.operands[1]) == Some(32)
    });
    let carries = |&value: &Value| {
        let producer = function.producer(value);
        producer.is_some_and(|inst| matches!(inst.op, Op::Add | Op::Sub | Op::Mul))
    };
    let mut used = EntitySet::new();
    used.extend(shifts.map(|inst| inst.operands[0]).filter(carries));
    used
}

impl Simplifier<'_> {
    /// The low word of a value, if narrowing it pays.
    pub(super) fn narrowed(&mut self, value: Value) -> Option<Value> {
        let shifted = self
            .split_constant(value, Op::UShr)
            .filter(|&(_, count)| count <= 32);
        let (root, shift) = shifted.unwrap_or((value, 0));
        let shift = shift as u32;
        if matches!(self.step(root, shift), Step::Opaque)
            || shift == 0 && self.high_words_used.contains(root)
            || self.converted(value, Op::UExtend).is_some()
            || self.converted(value, Op::SExtend).is_some()
        {
            return None;
        }
        let mut work = vec![(root, shift)];
        let mut opaque = 0;
        for _ in 0..LARGEST_TREE {
            let Some((value, shift)) = work.pop() else {
                break;
            };
            match self.step(value, shift) {
                Step::Both(_, left, right) | Step::Select([_, left, right]) => {
                    work.extend([(left, shift), (right, shift)]);
                }
                Step::Scaled(value, _) => work.push((value, 0)),
                Step::Opaque => opaque += 1,
                Step::Constant(_) | Step::Extended(..) | Step::Word(_) => {}
            }
        }
        // With more opaque leaves it is likely real 64-bit arithmetic, whose result is needed too.
        let allowed = if (1..32).contains(&shift) { 3 } else { 1 };
        (work.is_empty() && opaque <= allowed).then(|| self.word(root, shift))
    }

    fn step(&self, value: Value, shift: u32) -> Step {
        if let Some(bits) = self.constant(value) {
            return Step::Constant(bits >> shift);
        }
        let Some(inst) = self.function.producer(value) else {
            return Step::Opaque;
        };
        let is_multiple = |value| self.possible(value).trailing_zeros() >= shift;
        match (inst.op, &inst.operands[..]) {
            (op @ (Op::UExtend | Op::SExtend), &[source]) => Step::Extended(op, source),
            (Op::Join, &[low, _]) if shift == 0 => Step::Word(low),
            (Op::Join, &[_, high]) if shift == 32 => Step::Word(high),
            (Op::Select, &[condition, yes, no]) => Step::Select([condition, yes, no]),
            (op @ (Op::And | Op::Or | Op::Xor), &[left, right]) => Step::Both(op, left, right),
            (Op::Add, &[left, right]) if is_multiple(left) || is_multiple(right) => {
                Step::Both(Op::Add, left, right)
            }
            (Op::Sub, &[left, right]) if is_multiple(right) => Step::Both(Op::Sub, left, right),
            (Op::Mul, &[left, right]) if shift == 0 => Step::Both(Op::Mul, left, right),
            (Op::Mul, &[left, right])
                if let Some(factor) = self.constant(right)
                    && is_multiple(right) =>
            {
                Step::Scaled(left, factor >> shift)
            }
            (Op::Shl, &[left, right])
                if let Some(count) = self.constant(right)
                    && count >= shift.into() =>
            {
                Step::Scaled(left, 1 << (count - u64::from(shift)))
            }
            _ => Step::Opaque,
        }
    }

    /// Builds the word of a value that starts at bit `shift`.
    fn word(&mut self, value: Value, shift: u32) -> Value {
        match self.step(value, shift) {
            Step::Constant(bits) => self.function.constant(Type::I32, bits),
            Step::Word(word) => word,
            Step::Extended(op, mut source) => {
                if self.function.type_of(source) != Type::I32 {
                    source = self.convert(op, source, Type::I32);
                }
                match op {
                    Op::SExtend => self.with_constant(Op::SShr, source, shift.min(31).into()),
                    _ if shift == 32 => self.function.constant(Type::I32, 0),
                    _ => self.with_constant(Op::UShr, source, shift.into()),
                }
            }
            Step::Both(op, left, right) => {
                let words = [left, right].map(|operand| self.word(operand, shift));
                self.make(op, &words)
            }
            Step::Select([condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|operand| self.word(operand, shift));
                self.make(Op::Select, &[condition, yes, no])
            }
            Step::Scaled(operand, factor) => {
                let word = self.word(operand, 0);
                self.with_constant(Op::Mul, word, factor)
            }
            Step::Opaque => {
                let shifted = self.with_constant(Op::UShr, value, shift.into());
                self.convert(Op::Truncate, shifted, Type::I32)
            }
        }
    }
}
