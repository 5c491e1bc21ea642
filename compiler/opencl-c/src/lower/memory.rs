//! Objects in memory: finding, reading, writing, copying and initialising them.

use clinker_ir::{self as ir, Access, Flags, Op, Value, Values};

use super::{Home, Lowerer};
use crate::ast::{Initializer, Kind, Node, Part, Variable};
use crate::types::{Scalar, Space, Type};

/// The most members that an aggregate is copied or cleared by, one at a time with its own type.
const MOST_TYPED_ACCESSES: usize = 128;
/// A private array that never changes and has more bytes than this is read from constant memory,
/// not rebuilt by each work-item.
const LARGEST_PRIVATE_TABLE: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pointer: Value,
    pub access: Access,
}

impl Place {
    pub fn private(pointer: Value, align: u32) -> Self {
        Self {
            pointer,
            access: Access::new(Space::Private, align),
        }
    }
}

/// What an assignment writes to.
#[derive(Clone)]
pub(super) enum Target {
    Whole(Place),
    /// A place for each lane, or none for the padding of a 3-vector.
    Lanes(Vec<Option<Place>>),
}

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn temporary(&mut self, ty: Type<'a>) -> Place {
        Place::private(
            self.builder.add_slot(ty.size().unwrap_or(0), ty.align()),
            ty.align(),
        )
    }

    fn at(&mut self, place: Place, offset: u64) -> Place {
        Place {
            pointer: self.builder.offset(place.pointer, offset),
            access: place.access.at(offset),
        }
    }

    /// Gives a private variable its first value. `dominates` says that no use can come before.
    pub(super) fn bind(&mut self, variable: &'a Variable<'a>, lanes: &[Value], dominates: bool) {
        let is_fixed = !variable.may_change.get() && !self.variables.contains_key(&variable.id);
        if dominates && is_fixed {
            self.variables
                .insert(variable.id, Home::Lanes(lanes.into()));
        } else {
            let place = self.variable_place(variable);
            self.builder.store(place.pointer, lanes, place.access);
        }
    }

    pub(super) fn variable_place(&mut self, variable: &'a Variable<'a>) -> Place {
        let ty = variable.ty.get();
        if variable.linkage.is_some() || is_table(variable) {
            let global = self.unit.global(variable);
            let space = self.unit.module.globals[global].space;
            let access = Access {
                space,
                align: ty.align(),
                volatile: ty.qualifiers.is_volatile,
            };
            return Place {
                pointer: self.builder.global_address(global),
                access,
            };
        }
        if let Some(Home::Memory(place)) = self.variables.get(&variable.id) {
            return *place;
        }
        let place = Place::private(
            self.builder.add_slot(ty.ty.size().unwrap_or(0), ty.align()),
            ty.align(),
        );
        self.variables.insert(variable.id, Home::Memory(place));
        place
    }

    /// Whether an expression's value is found in memory, as is that of every aggregate.
    pub(super) fn is_in_memory(&self, node: Node<'a>) -> bool {
        match node.kind {
            Kind::Variable(variable) => {
                !matches!(self.variables.get(&variable.id), Some(Home::Lanes(_)))
            }
            Kind::Temporary(variable, _) => variable.may_change.get() || node.ty.is_aggregate(),
            Kind::Dereference(_) | Kind::Member(..) => true,
            Kind::Element(base, _) => self.is_in_memory(base),
            _ => node.ty.is_aggregate(),
        }
    }

    /// Where an lvalue or an aggregate is.
    pub(super) fn place(&mut self, node: Node<'a>) -> Place {
        match node.kind {
            Kind::Variable(variable) => self.variable_place(variable),
            Kind::Temporary(variable, initializer) => {
                self.initialize(variable, initializer);
                self.variable_place(variable)
            }
            Kind::Dereference(pointer) => {
                let pointee = pointer
                    .ty
                    .pointee()
                    .expect("only pointers are dereferenced");
                let volatile = pointee.qualifiers.is_volatile && pointee.space() != Space::Private;
                let mut align = pointee.align();
                if let Kind::Offset(..) = pointer.kind {
                    align = align.min(pointee.ty.align());
                }
                Place {
                    pointer: self.value(pointer)[0],
                    access: Access {
                        space: pointee.space(),
                        align,
                        volatile,
                    },
                }
            }
            Kind::Member(base, field) => {
                let mut whole = self.place(base);
                whole.access.volatile |=
                    field.ty.qualifiers.is_volatile && whole.access.space != Space::Private;
                self.at(whole, field.offset)
            }
            Kind::Element(base, index) => {
                let (whole, stride) = (self.place(base), node.ty.size().unwrap_or(0));
                if let Some(index) = index.as_constant() {
                    return self.at(whole, index.wrapping_mul(stride));
                }
                let index = self.value(index)[0];
                Place {
                    pointer: self.advance(whole.pointer, index, stride),
                    access: whole.access.at(stride),
                }
            }
            _ => self.aggregate(node),
        }
    }

    /// A pointer moved by `index` times `stride` bytes.
    pub(super) fn advance(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        if let Some(index) = self.builder.as_constant(index) {
            return self.builder.offset(pointer, index.wrapping_mul(stride));
        }
        let mut bytes = index;
        if stride != 1 {
            let stride = self.builder.constant(ir::Type::I64, stride);
            bytes = self
                .builder
                .flagged(Op::Mul, &[index, stride], Flags::NoSignedWrap);
        }
        self.builder.op(Op::Offset, &[pointer, bytes])
    }

    pub(super) fn target(&mut self, node: Node<'a>) -> Target {
        match node.kind {
            Kind::Swizzle(base, picks) => {
                let (whole, width) = (self.place(base), u64::from(node.ty.lane_type().bytes()));
                let lane = |&pick: &u8| {
                    (pick < base.ty.lanes()).then(|| self.at(whole, u64::from(pick) * width))
                };
                Target::Lanes(picks.iter().map(lane).collect())
            }
            _ => Target::Whole(self.place(node)),
        }
    }

    pub(super) fn read(&mut self, target: &Target, ty: Type<'a>) -> Values {
        let lane = ty.lane_type();
        match target {
            Target::Whole(place) => {
                self.builder
                    .load(place.pointer, lane, ty.lanes().into(), place.access)
            }
            Target::Lanes(places) => (places.iter())
                .map(|place| match place {
                    Some(place) => self.builder.load(place.pointer, lane, 1, place.access)[0],
                    None => self.builder.constant(lane, 0),
                })
                .collect(),
        }
    }

    pub(super) fn write(&mut self, target: &Target, lanes: &[Value]) {
        match target {
            Target::Whole(place) => self.builder.store(place.pointer, lanes, place.access),
            Target::Lanes(places) => {
                for (place, &lane) in places.iter().zip(lanes) {
                    place.inspect(|place| self.builder.store(place.pointer, &[lane], place.access));
                }
            }
        }
    }

    /// Evaluates an expression of any type into memory.
    pub(super) fn store_value(&mut self, to: Place, value: Node<'a>) {
        if value.ty.is_aggregate() {
            let from = self.place(value);
            self.copy(to, from, value.ty);
        } else {
            let lanes = self.value(value);
            self.builder.store(to.pointer, &lanes, to.access);
        }
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, ty: Type<'a>) {
        let Some(members) = members(ty, self.unit.parser.target) else {
            let size = ty.size().unwrap_or(0);
            return self
                .builder
                .copy((to.pointer, to.access), (from.pointer, from.access), size);
        };
        let mut loaded = Vec::with_capacity(members.len());
        for &(offset, ty) in &members {
            let source = Target::Whole(self.at(from, offset));
            loaded.push(self.read(&source, ty));
        }
        for (&(offset, _), lanes) in members.iter().zip(loaded) {
            let place = self.at(to, offset);
            self.builder.store(place.pointer, &lanes, place.access);
        }
    }

    fn clear(&mut self, place: Place, ty: Type<'a>) {
        // Padding is cleared too, since programs hash and compare structs as bytes.
        let size = ty.size().unwrap_or(0);
        let is_dense = |members: &Vec<(u64, Type)>| {
            members.iter().filter_map(|(_, ty)| ty.size()).sum::<u64>() == size
        };
        let Some(members) = members(ty, self.unit.parser.target).filter(is_dense) else {
            return self.builder.clear(place.pointer, place.access, size);
        };
        for (offset, ty) in members {
            let (place, zero) = (
                self.at(place, offset),
                self.builder.constant(ty.lane_type(), 0),
            );
            self.builder
                .store(place.pointer, &vec![zero; ty.lanes().into()], place.access);
        }
    }

    pub(super) fn initialize(&mut self, variable: &'a Variable<'a>, initializer: &Initializer<'a>) {
        if is_table(variable) {
            return;
        }
        if let (&[(_, Part::Value(value))], false) =
            (initializer.parts, variable.ty.get().ty.is_aggregate())
        {
            let lanes = self.value(value);
            return self.bind(variable, &lanes, !self.has_jumps);
        }
        let whole = self.variable_place(variable);
        for &(offset, part) in initializer.parts {
            let place = self.at(whole, offset);
            match part {
                Part::Value(value) => self.store_value(place, value),
                Part::Zero(ty) => self.clear(place, ty),
                Part::Bytes(bytes) => {
                    for (offset, &byte) in (0..).zip(bytes) {
                        let (place, byte) = (
                            self.at(place, offset),
                            self.builder.constant(ir::Type::I8, byte.into()),
                        );
                        self.builder.store(place.pointer, &[byte], place.access);
                    }
                }
            }
        }
    }
}

fn is_table(variable: &Variable) -> bool {
    let ty = variable.ty.get().ty;
    let is_large = ty.is_aggregate() && ty.size().is_some_and(|size| size > LARGEST_PRIVATE_TABLE);
    is_large && variable.data.get().is_some() && !variable.may_change.get()
}

/// The scalars and vectors in a type, with their offsets, unless it has many, a union, or one
/// that the device cannot hold.
fn members<'a>(ty: Type<'a>, target: &ir::Target) -> Option<Vec<(u64, Type<'a>)>> {
    fn collect<'a>(ty: Type<'a>, offset: u64, found: &mut Vec<(u64, Type<'a>)>) -> Option<()> {
        match ty {
            _ if ty.size().unwrap_or(0) == 0 => Some(()),
            Type::Record(record) if record.is_union => None,
            Type::Record(record) => record
                .fields()
                .iter()
                .try_for_each(|field| collect(field.ty.ty, offset + field.offset, found)),
            Type::Array(array) => {
                let stride = array.element.size()?;
                (0..array.length?)
                    .try_for_each(|index| collect(array.element, offset + index * stride, found))
            }
            _ => (found.len() < MOST_TYPED_ACCESSES).then(|| found.push((offset, ty))),
        }
    }
    let mut found = Vec::new();
    collect(ty, 0, &mut found)?;
    let is_supported = |(_, ty): &(u64, Type)| match ty.scalar() {
        Some(Scalar::Half) => target.float16.native,
        Some(Scalar::Double) => target.has_double(),
        _ => true,
    };
    found.iter().all(is_supported).then_some(found)
}
