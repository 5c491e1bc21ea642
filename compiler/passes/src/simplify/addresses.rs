//! Rules for pointers. An address has its constant offset, if any, outermost.

use clinker_ir::{Def, Global, Inst, Op, Space, Type, Value};

use super::Simplifier;

impl Simplifier<'_> {
    fn base_and_offset(&self, pointer: Value) -> (Value, u64) {
        self.split_constant(pointer, Op::Offset)
            .unwrap_or((pointer, 0))
    }

    fn offset_by(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.function.constant(Type::I64, bytes);
        self.make(Op::Offset, &[pointer, bytes])
    }

    pub(super) fn offset(&mut self, pointer: Value, bytes: Value) -> Option<Value> {
        if let Some(address) = self.offset_by_terms(pointer, bytes) {
            return Some(address);
        }
        let (base, first) = self.base_and_offset(pointer);
        match (self.constant(bytes), self.split_constant(bytes, Op::Add)) {
            (Some(0), _) => Some(pointer),
            (_, None) if first == 0 => None,
            (Some(second), _) => Some(self.offset_by(base, first.wrapping_add(second))),
            (None, sum) => {
                let (variable, second) = sum.unwrap_or((bytes, 0));
                let moved = self.make(Op::Offset, &[base, variable]);
                Some(self.offset_by(moved, first.wrapping_add(second)))
            }
        }
    }

    /// Adds the terms of a 64-bit index one by one, the older first. A device scales and adds a word
    /// in one instruction, and a loop may leave the first alone.
    fn offset_by_terms(&mut self, pointer: Value, bytes: Value) -> Option<Value> {
        let (index, stride) = self.split_constant(bytes, Op::Mul)?;
        let terms = self.function.operands_of::<2>(index, Op::Add)?;
        let is_word = |term| {
            let mut extensions = [Op::UExtend, Op::SExtend].into_iter();
            extensions.any(|op| self.converted(term, op).is_some())
        };
        terms.into_iter().all(is_word).then(|| {
            terms.into_iter().fold(pointer, |pointer, term| {
                let bytes = self.with_constant(Op::Mul, term, stride);
                self.make(Op::Offset, &[pointer, bytes])
            })
        })
    }

    /// Folding these lets the slots that they point into be promoted.
    pub(super) fn compare_pointers(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let [(left_base, left_offset), (right_base, right_offset)] =
            [left, right].map(|value| self.base_and_offset(value));
        if left_base == right_base {
            let offsets = [left_offset, right_offset]
                .map(|bits| self.function.constant(Type::I64, bits ^ 1 << 63));
            return Some(self.make(op, &offsets));
        }
        let is_object = matches!(self.function.def(left_base), Def::Slot(_) | Def::Global(_));
        (is_object && self.constant(right) == Some(0) && matches!(op, Op::Eq | Op::Ne))
            .then(|| self.function.constant(Type::Bool, (op == Op::Ne).into()))
    }

    pub(super) fn space_of(&mut self, pointer: Value) -> Option<Value> {
        let is_private = matches!(
            self.function.def(self.base_and_offset(pointer).0),
            Def::Slot(_)
        );
        is_private.then(|| self.function.constant(Type::I32, 2))
    }

    /// Replaces a load of known constant data. Returns whether it did.
    pub(super) fn fold_load(&mut self, inst: Inst) -> bool {
        let data = &self.function.insts[inst];
        if !matches!(data.op, Op::Load(_)) {
            return false;
        }
        let (base, start) = self.base_and_offset(data.operands[0]);
        let Def::Global(global) = self.function.def(base) else {
            return false;
        };
        let (global, results) = (&self.globals[global], data.results.clone());
        let ty = self.function.type_of(results[0]);
        let size = u64::from(ty.bytes());
        let end = start.saturating_add(size * results.len() as u64);
        let holds_pointer = global
            .relocations
            .iter()
            .any(|pointer| pointer.offset < end && start < pointer.offset + 8);
        if global.space != Space::Constant || end > global.size || holds_pointer {
            return false;
        }
        for (result, offset) in results.into_iter().zip((start..).step_by(size as usize)) {
            let constant = self.function.constant(ty, initial_bits(global, offset));
            self.function.replace(result, constant);
        }
        true
    }

    /// Replaces a load of constant memory or of a constant image by an earlier one. Returns whether
    /// it did.
    pub(super) fn reuse_load(&mut self, inst: Inst) -> bool {
        let data = &self.function.insts[inst];
        match data.op {
            Op::Load(access) if access.space == Space::Constant && !access.volatile => {}
            Op::ConstantImageRead => {}
            _ => return false,
        }
        let ty = self.function.type_of(data.results[0]);
        let key = (data.operands.clone(), ty, data.results.len());
        match self.loaded.get(&key) {
            Some(&(earlier, home)) if self.dominators.dominates(home, self.block) => {
                let [old, new] = [inst, earlier].map(|it| self.function.insts[it].results.clone());
                std::iter::zip(old, new).for_each(|(old, new)| self.function.replace(old, new));
                true
            }
            _ => {
                self.loaded.insert(key, (inst, self.block));
                false
            }
        }
    }
}

/// The eight bytes at an offset of a variable's initial value.
fn initial_bits(global: &Global, offset: u64) -> u64 {
    let bytes = global.bytes.as_deref().unwrap_or_default();
    u64::from_le_bytes(std::array::from_fn(|index| {
        *bytes.get(offset as usize + index).unwrap_or(&0)
    }))
}
