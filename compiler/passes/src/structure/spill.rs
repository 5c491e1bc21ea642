//! Keeps variables in one private array, rather than promoting them.
//!
//! A promoted variable has a parameter at the end of every construct that sets it. Where there are
//! thousands, a driver that gives each a place in its stack frame needs less room for the array.

use std::ops::Range;

use clinker_ir::{Access, Builder, BuiltIn, Def, Function, Op, Space, Type, Value, Values};
use cranelift_entity::EntityRef;

use crate::rewrite::{one, prepend, rewrite};

/// Moves the variables of up to a word, among those in a range of slots.
pub fn spill(function: &mut Function, slots: Range<usize>) {
    let array = function.add_slot(4 * slots.len() as u64 + 4, 4);
    let access = Access::new(Space::Private, 4);
    let element = |builder: &mut Builder, index: Value| builder.op(Op::Element, &[array, index]);
    rewrite(function, |builder, _, inst| {
        let Def::Slot(slot) = builder.def(*inst.operands.first()?) else {
            return None;
        };
        let value = *inst.results.first().or(inst.operands.get(1))?;
        let ty = builder.type_of(value);
        if !slots.contains(&slot.index()) || !matches!(ty, Type::Bool | Type::I32 | Type::F32) {
            return None;
        } else if builder.def(value) == Def::Undefined {
            return Some(Values::new());
        }
        let index = builder.constant(Type::I32, (slot.index() - slots.start + 1) as u64);
        let pointer = element(builder, index);
        if inst.results.is_empty() {
            let word = match ty {
                Type::Bool => builder.resize(value, Type::I32, false),
                _ => builder.bitcast(value, Type::I32),
            };
            builder.store(pointer, &[word], access);
            return Some(Values::new());
        }
        let word = builder.load(pointer, Type::I32, 1, access)[0];
        one(match ty {
            Type::Bool => builder.with_constant(Op::Ne, word, 0),
            _ => builder.bitcast(word, ty),
        })
    });
    // The driver would promote an array whose indices were all constant. This one is zero.
    prepend(function, Function::ENTRY, |builder| {
        let id = builder.op(Op::Input(BuiltIn::LocalInvocationId, 0), &[]);
        let index = builder.with_constant(Op::UShr, id, 31);
        let pointer = element(builder, index);
        builder.store(pointer, &[id], access);
    });
}
