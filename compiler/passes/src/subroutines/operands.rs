//! How the operands of merged calls reach the one call that remains.
//!
//! A pointer that differs from call to call would keep private objects in memory. Where the callee
//! uses one only at constant offsets, the members are copied in and out instead, and stay values.

use std::collections::BTreeMap;

use clinker_ir::{Access, Builder, Def, Flow, Function, InstData, Op, Space, Type, Value, Values};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::variable::Variable;

/// The offset and type of each lane that is accessed through a pointer, and whether it is written.
type Members = BTreeMap<(u64, Type), bool>;

/// What a flattened function does to its caller's private memory.
pub struct Accesses {
    /// For each parameter, its members if it is a pointer that has no other use.
    members: Vec<Option<Members>>,
    /// The parameters through which private memory may be accessed.
    reach_private: Vec<bool>,
    /// The strictest alignment of a member.
    align: u32,
}

impl Accesses {
    pub fn new(function: &Function) -> Self {
        let parameters = &function.blocks[Function::ENTRY].parameters;
        let mut members = SecondaryMap::<Value, Option<Members>>::new();
        for &parameter in parameters {
            members[parameter] = (function.type_of(parameter) == Type::Ptr).then(Members::new);
        }
        let (mut addresses, mut align) = (Vec::new(), 1);
        let blocks = function.blocks.values();
        let mut other_uses: Vec<_> = blocks.flat_map(|it| it.terminator.uses()).collect();
        for inst in function.instructions() {
            let mut operands = &inst.operands[..];
            if matches!(inst.op.space(), Some(Space::Private | Space::Generic)) {
                addresses.push(operands[0]);
                let (base, start) = split_address(function, operands[0]);
                if let Some(members) = &mut members[base]
                    && let Some(needed) = add_members(members, function, inst, start)
                {
                    (operands, align) = (&operands[1..], align.max(needed));
                }
            } else if inst.op == Op::Offset
                && split_address(function, inst.results[0]).0 == operands[0]
            {
                continue;
            }
            other_uses.extend(operands);
        }
        for value in other_uses {
            members[split_address(function, value).0] = None;
        }
        let roots = roots(function, &Flow::new(function), addresses);
        let is_known = |&it: &Value| roots.is_some() && members[it].is_some();
        let is_root = |&it: &Value| roots.as_ref().is_none_or(|roots| roots.contains(it));
        Self {
            members: (parameters.iter())
                .map(|it| members[*it].clone().filter(|_| is_known(it)))
                .collect(),
            reach_private: parameters.iter().map(is_root).collect(),
            align,
        }
    }

    /// The parameters whose members lie in a slot at every call.
    pub fn copied_parameters<'a>(
        &self,
        caller: &Function,
        calls: impl Iterator<Item = &'a [Value]> + Clone,
    ) -> Vec<usize> {
        let is_copied = |&index: &usize| {
            self.members[index].as_ref().is_some_and(|members| {
                let mut rooms = calls.clone().map(|call| room(caller, call[index]));
                rooms.all(|room| room.is_some_and(|room| span(members).end <= room))
            })
        };
        (0..self.members.len()).filter(is_copied).collect()
    }

    /// Whether no argument of a call can tell that the members of another are copies.
    pub fn are_separate(
        &self,
        caller: &Function,
        flow: &Flow,
        arguments: &[Value],
        copied: &[usize],
    ) -> bool {
        let passed =
            (0..arguments.len()).filter(|it| self.reach_private[*it] && !copied.contains(it));
        let passed = roots(caller, flow, passed.map(|index| arguments[index]).collect());
        let place = |index: usize| {
            let (slot, start) = split_address(caller, arguments[index]);
            let members = self.members(index);
            let (span, writes) = (span(members), members.values().any(|&it| it));
            (slot, start + span.start..start + span.end, writes)
        };
        let places: Vec<_> = copied.iter().map(|&index| place(index)).collect();
        places
            .iter()
            .enumerate()
            .all(|(index, (slot, span, writes))| {
                let conflicts = places[..index].iter().any(|other| {
                    let overlaps = span.start < other.1.end && other.1.start < span.end;
                    *slot == other.0 && overlaps && (*writes || other.2)
                });
                !conflicts
                    && passed
                        .as_ref()
                        .is_some_and(|passed| !passed.contains(*slot))
            })
    }

    fn members(&self, parameter: usize) -> &Members {
        self.members[parameter].as_ref().expect("it is copied")
    }
}

/// Gives the alignment that a plain load or store needs, if an aligned copy can provide that.
fn add_members(
    members: &mut Members,
    function: &Function,
    inst: &InstData,
    start: u64,
) -> Option<u32> {
    let (access, lanes) = match inst.op {
        Op::Load(access) => (access, &inst.results[..]),
        Op::Store(access) => (access, &inst.operands[1..]),
        _ => return None,
    };
    let suits = start <= u32::MAX.into() && start.is_multiple_of(access.align.into());
    suits.then(|| {
        let ty = function.type_of(lanes[0]);
        for offset in (start..).step_by(ty.bytes() as usize).take(lanes.len()) {
            *members.entry((offset, ty)).or_default() |= inst.results.is_empty();
        }
        access.align
    })
}

fn span(members: &Members) -> std::ops::Range<u64> {
    let ends = members
        .keys()
        .map(|(offset, ty)| offset + u64::from(ty.bytes()));
    members.keys().next().map_or(0, |first| first.0)..ends.max().unwrap_or(0)
}

/// A pointer as another and a constant offset. The simplifier leaves no more than one.
fn split_address(function: &Function, pointer: Value) -> (Value, u64) {
    let parts = function.operands_of(pointer, Op::Offset);
    let parts = parts.and_then(|[base, bytes]| Some((base, function.as_constant(bytes)?)));
    parts.unwrap_or((pointer, 0))
}

/// How many bytes of a slot lie at and after a constant address in it.
fn room(function: &Function, pointer: Value) -> Option<u64> {
    let (base, start) = split_address(function, pointer);
    match function.def(base) {
        Def::Slot(slot) => function.slots[slot].size.checked_sub(start),
        _ => None,
    }
}

/// All that some pointers derive from, unless one may come from memory or from an integer.
fn roots(function: &Function, flow: &Flow, mut work: Vec<Value>) -> Option<EntitySet<Value>> {
    let mut seen = EntitySet::new();
    while let Some(pointer) = work.pop() {
        match function.def(pointer) {
            _ if !seen.insert(pointer) => {}
            Def::Result(inst) => match &function.insts[inst] {
                inst if inst.op == Op::Offset => work.push(inst.operands[0]),
                inst if inst.op == Op::Select => work.extend(&inst.operands[1..]),
                inst if matches!(inst.op, Op::Argument { .. }) => {}
                _ => return None,
            },
            Def::Parameter(block) => {
                let parameters = &function.blocks[block].parameters;
                let index = parameters.iter().position(|&it| it == pointer)?;
                let sources = flow.predecessors(block).iter();
                let edges = sources.flat_map(|&it| function.blocks[it].terminator.edges());
                let edges = edges.filter(|edge| edge.target == block);
                work.extend(edges.map(|edge| edge.arguments[index]));
            }
            _ => {}
        }
    }
    Some(seen)
}

/// Where the operands are while the subroutine runs.
pub struct Frame<'a>(Vec<Operand<'a>>);

enum Operand<'a> {
    Passed(Variable),
    Copied { slot: Value, members: &'a Members },
}

impl<'a> Frame<'a> {
    pub fn new<'b>(
        caller: &mut Function,
        accesses: &'a Accesses,
        copied: &[usize],
        calls: impl Iterator<Item = &'b [Value]> + Clone,
    ) -> Self {
        let operand = |(index, &argument): (usize, &Value)| {
            if !copied.contains(&index) {
                return Operand::Passed(Variable::new(caller, caller.type_of(argument)));
            }
            let size = calls
                .clone()
                .filter_map(|call| room(caller, call[index]))
                .max();
            Operand::Copied {
                slot: caller.add_slot(size.unwrap_or(0), accesses.align),
                members: accesses.members(index),
            }
        };
        let first = calls.clone().next().unwrap_or_default();
        Self(first.iter().enumerate().map(operand).collect())
    }

    /// Builds the arguments of the call that remains.
    pub fn arguments(&self, builder: &mut Builder) -> Values {
        let argument = |operand: &Operand| match *operand {
            Operand::Passed(variable) => variable.load(builder),
            Operand::Copied { slot, .. } => slot,
        };
        self.0.iter().map(argument).collect()
    }

    /// Builds what a call does ahead of its jump.
    pub fn enter(&self, builder: &mut Builder, arguments: &[Value]) {
        for (operand, &argument) in self.0.iter().zip(arguments) {
            match *operand {
                Operand::Passed(variable) => variable.store(builder, argument),
                Operand::Copied { slot, members } => {
                    (members.keys()).for_each(|&member| copy(builder, slot, argument, member))
                }
            }
        }
    }

    /// Builds what a call does when it is resumed.
    pub fn leave(&self, builder: &mut Builder, arguments: &[Value]) {
        for (operand, &argument) in self.0.iter().zip(arguments) {
            if let Operand::Copied { slot, members } = *operand {
                let written = members.iter().filter(|(_, is_written)| **is_written);
                written.for_each(|(&member, _)| copy(builder, argument, slot, member));
            }
        }
    }
}

fn copy(builder: &mut Builder, to: Value, from: Value, (offset, ty): (u64, Type)) {
    let [to, from] = [to, from].map(|pointer| {
        let (base, start) = split_address(builder, pointer);
        let Def::Slot(slot) = builder.def(base) else {
            unreachable!("members are copied between slots")
        };
        let access = Access::new(Space::Private, builder.slots[slot].align);
        (
            builder.offset(base, start + offset),
            access.at(start + offset),
        )
    });
    let lanes = builder.load(from.0, ty, 1, from.1);
    builder.store(to.0, &lanes, to.1);
}
