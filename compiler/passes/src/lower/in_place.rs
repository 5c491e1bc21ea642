//! Reads a large struct argument where the runtime put it, rather than from a private copy that
//! could not be promoted but is never changed.

use clinker_ir::{Function, InstData, Op, ParameterKind, Space, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::origins::{Class, Origins};
use super::{Job, Parameters};
use crate::rewrite::{prepend, rewrite};

/// A smaller struct is cheaper to copy than to pass through memory.
const SMALLEST: u64 = 129;

pub fn read_arguments_in_place(function: &mut Function, job: Job, parameters: &Parameters) {
    let has_large_slot = function.slots.values().any(|slot| slot.size >= SMALLEST);
    if !has_large_slot || function.instructions().any(|inst| inst.op == Op::SpaceOf) {
        return;
    }
    let origins = Origins::new(function, job, parameters);
    let only_object = |class: Class| {
        let targets = &origins.classes[class];
        match targets.objects[..] {
            [object] if object.size >= SMALLEST && targets.only_space() == Some(Space::Private) => {
                Some(object.address)
            }
            _ => None,
        }
    };
    // For each class that is written: the argument that it is a copy of, if it is no more.
    let mut copies = FxHashMap::<Class, Option<u32>>::default();
    for inst in function
        .instructions()
        .filter(|inst| inst.op.space().is_some() && !matches!(inst.op, Op::Load(_)))
    {
        let class = origins.class(inst.operands[0]);
        let argument = only_object(class).and_then(|slot| copied_argument(function, inst, slot));
        let known = copies.entry(class).or_insert(argument);
        *known = known.filter(|&known| argument == Some(known));
    }
    copies.retain(|&class, argument| {
        let size = origins.classes[class]
            .objects
            .first()
            .map(|object| object.size as u32);
        let parameter = argument.and_then(|index| job.kernel.parameters.get(index as usize));
        parameter
            .zip(size)
            .is_some_and(|(parameter, size)| parameter.kind == ParameterKind::Value { size })
    });
    if copies.is_empty() {
        return;
    }

    rewrite(function, |builder, _, inst| {
        inst.op
            .space()
            .filter(|_| copies.contains_key(&origins.class(inst.operands[0])))?;
        let in_place = InstData {
            op: inst.op.in_space(Space::Constant),
            ..inst.clone()
        };
        Some(if inst.results.is_empty() {
            Values::new()
        } else {
            builder.push_like(&in_place, &inst.operands)
        })
    });
    prepend(function, Function::ENTRY, |builder| {
        for (slot, argument) in copies
            .iter()
            .filter_map(|(&class, &argument)| only_object(class).zip(argument))
        {
            let address = builder.push(Op::ArgumentAddress(argument), &[], [Type::Ptr])[0];
            builder.replace(slot, address);
        }
    });
    function.resolve_aliases();
}

/// The argument of which a store copies a part to the same offset in a slot.
fn copied_argument(function: &Function, store: &InstData, slot: Value) -> Option<u32> {
    let (Op::Store(_), &[pointer, value]) = (store.op, &store.operands[..]) else {
        return None;
    };
    let Op::Argument { index, offset } = function.producer(value)?.op else {
        return None;
    };
    let place = match function.operands_of(pointer, Op::Offset) {
        Some([base, bytes]) => (base, function.as_constant(bytes)?),
        None => (pointer, 0),
    };
    (place == (slot, offset.into())).then_some(index)
}
