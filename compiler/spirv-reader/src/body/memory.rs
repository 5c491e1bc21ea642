//! Private variables, loads, stores, copies and pointer arithmetic.

use clinker_ir::{self as ir, Access, Flags, Op as Ir, Space, Values};
use smallvec::smallvec;
use spirv::{Decoration, MemoryAccess, MemorySemantics, Op};

use super::{Body, Operation, Value};
use crate::binary::Operands;
use crate::library::Sign;
use crate::types::{Kind, Type, stored};
use crate::{Result, error};

/// A constant of more bytes than this is copied from memory, not stored piece by piece.
const LARGEST_INLINE_CONSTANT: u64 = 512;

/// Where an object is, and how it may be accessed.
type Place = (ir::Value, Access);

impl Body<'_, '_> {
    pub(super) fn memory_operation(&mut self, operation: Operation) -> Result<Option<Values>> {
        let Operation {
            op,
            ty,
            id,
            operands,
        } = operation;
        let pointer = match op {
            Op::Load => return self.load(ty, operands).map(Some),
            Op::Variable => {
                let (_, object) = self.unit.declared.pointee(ty)?;
                let align = self.unit.declared.alignment(id, &object);
                let slot = self.builder.add_slot(object.size, align);
                if let Some(initializer) = operands.optional(1) {
                    self.store((slot, Access::new(Space::Private, align)), initializer)?;
                }
                slot
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(operands, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(operands, true)?,
            Op::PtrCastToGeneric | Op::GenericCastToPtr => self.scalar(operands, 0)?,
            Op::GenericCastToPtrExplicit => {
                let (pointer, (space, _)) =
                    (self.scalar(operands, 0)?, self.unit.declared.pointee(ty)?);
                let (is_there, null) = (
                    self.points_into(pointer, space),
                    self.builder.constant(ir::Type::Ptr, 0),
                );
                self.builder.select(is_there, pointer, null)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.scalar(operands, 0)?;
                let is_local = self.points_into(pointer, Space::Local);
                let local = self.word(MemorySemantics::WORKGROUP_MEMORY.bits().into());
                let global = self.word(MemorySemantics::CROSS_WORKGROUP_MEMORY.bits().into());
                self.builder.select(is_local, local, global)
            }
            Op::SubgroupBlockReadINTEL => {
                let (places, lane) = (self.block_places(operands, ty)?, ty.lane()?);
                let load = |(pointer, access)| self.builder.load(pointer, lane, 1, access);
                return Ok(Some(places.into_iter().flat_map(load).collect()));
            }
            Op::PtrDiff => {
                let stride = self.pointee_size(operands)?.max(1);
                let pointers = [self.scalar(operands, 0)?, self.scalar(operands, 1)?];
                let addresses =
                    pointers.map(|pointer| self.builder.bitcast(pointer, ir::Type::I64));
                let bytes = self.builder.op(Ir::Sub, &addresses);
                let count = self.builder.with_constant(Ir::SDiv, bytes, stride);
                self.builder.resize(count, ty.lane()?, true)
            }
            Op::SizeOf => {
                let size = self.pointee_size(operands)?;
                self.builder.constant(ty.lane()?, size)
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![pointer]))
    }

    fn points_into(&mut self, pointer: ir::Value, space: Space) -> ir::Value {
        let code = match space {
            Space::Global => 0,
            Space::Local => 1,
            _ => 2,
        };
        let found = self.builder.op(Ir::SpaceOf, &[pointer]);
        self.builder.with_constant(Ir::Eq, found, code)
    }

    /// Where each lane of a value is in a block that a sub-group shares, lane by lane.
    fn block_places(&mut self, operands: Operands, ty: &Type) -> Result<Vec<Place>> {
        let ((block, access), _) = self.place(operands.get(0)?, Operands(&[]))?;
        let width = u64::from(ty.lane()?.bytes());
        let own = self.call_library("get_sub_group_local_id", &[], Sign::Unsigned)?[0];
        let bytes = self.builder.with_constant(Ir::Mul, own, width);
        let bytes = self.builder.resize(bytes, ir::Type::I64, false);
        let first = self.builder.op(Ir::Offset, &[block, bytes]);
        let stride = width * u64::from(self.unit.target.sub_group_size);
        let place = |index| (self.builder.offset(first, index * stride), access.at(width));
        Ok((0..ty.lane_count()? as u64).map(place).collect())
    }

    pub(super) fn write_block(&mut self, operands: Operands) -> Result<()> {
        let value = self.operand(operands, 1)?;
        for ((pointer, access), lane) in self
            .block_places(operands, &value.ty)?
            .into_iter()
            .zip(value.lanes)
        {
            self.builder.store(pointer, &[lane], access);
        }
        Ok(())
    }

    fn pointee_size(&mut self, operands: Operands) -> Result<u64> {
        // The LLVM translator gives `OpSizeOf` a pointer's type in place of a pointer.
        let ty = match self.unit.declared.ty(operands.get(0)?) {
            Ok(ty) => ty,
            Err(_) => self.operand(operands, 0)?.ty,
        };
        Ok(self.unit.declared.pointee(&ty)?.1.size)
    }

    /// The place that a pointer and the memory operands after it describe, and the operands left.
    fn place<'o>(&mut self, pointer: u32, operands: Operands<'o>) -> Result<(Place, Operands<'o>)> {
        let pointer = self.value(pointer)?;
        let (space, pointee) = self.unit.declared.pointee(&pointer.ty)?;
        let flags = MemoryAccess::from_bits_truncate(operands.optional(0).unwrap_or(0));
        let mut access = Access::new(space, pointee.align);
        access.volatile = flags.contains(MemoryAccess::VOLATILE) && space != Space::Private;
        if flags.contains(MemoryAccess::ALIGNED) && operands.get(1)?.is_power_of_two() {
            access.align = operands.get(1)?;
        }
        let with_parameters = flags - MemoryAccess::VOLATILE - MemoryAccess::NONTEMPORAL;
        Ok((
            (pointer.lanes[0], access),
            operands.from(1 + with_parameters.bits().count_ones() as usize),
        ))
    }

    fn load(&mut self, ty: &Type, operands: Operands) -> Result<Values> {
        if let Some(kind) = self
            .unit
            .declared
            .decoration(operands.get(0)?, Decoration::BuiltIn)
        {
            return self.built_in_variable(kind.get(0)?, ty);
        }
        let ((pointer, access), _) = self.place(operands.get(0)?, operands.from(1))?;
        let mut lanes = Values::new();
        for (offset, lane, count) in ty.leaves()? {
            let pointer = self.builder.offset(pointer, offset);
            lanes.extend(
                self.builder
                    .load(pointer, stored(lane), count, access.at(offset)),
            );
        }
        Ok(lanes)
    }

    pub(super) fn store_instruction(&mut self, operands: Operands) -> Result<()> {
        let (place, _) = self.place(operands.get(0)?, operands.from(2))?;
        self.store(place, operands.get(1)?)
    }

    fn store(&mut self, (pointer, access): Place, id: u32) -> Result<()> {
        if let Some(constant) = self.unit.declared.values.get(&id)
            && let ty = self.unit.declared.ty(constant.operands.get(0)?)?
            && ty.size > LARGEST_INLINE_CONSTANT
        {
            let global = self.unit.constant_in_memory(id, &ty)?;
            let source = (
                self.builder.global_address(global),
                Access::new(Space::Constant, ty.align),
            );
            self.builder.copy((pointer, access), source, ty.size);
            return Ok(());
        }
        let value = self.value(id)?;
        self.unit.lane_types(&value.ty)?;
        let mut lanes = self.for_storage(&value.lanes).into_iter();
        for (offset, _, count) in value.ty.leaves()? {
            let (pointer, run) = (
                self.builder.offset(pointer, offset),
                lanes.by_ref().take(count).collect::<Values>(),
            );
            self.builder.store(pointer, &run, access.at(offset));
        }
        Ok(())
    }

    /// A copy of what a parameter that is passed by value points to.
    pub(super) fn private_copy(&mut self, id: u32, pointer: Value) -> Result<Value> {
        let (space, ty) = self.unit.declared.pointee(&pointer.ty)?;
        let align = self.unit.declared.alignment(id, &ty);
        let copy = self.builder.add_slot(ty.size, align);
        let source = (pointer.lanes[0], Access::new(space, align));
        self.builder
            .copy((copy, Access::new(Space::Private, align)), source, ty.size);
        Ok(Value {
            lanes: smallvec![copy],
            ..pointer
        })
    }

    pub(super) fn copy_memory(&mut self, op: Op, operands: Operands) -> Result<()> {
        let first = operands.from(if op == Op::CopyMemory { 2 } else { 3 });
        let (to, second) = self.place(operands.get(0)?, first)?;
        let (from, _) = self.place(
            operands.get(1)?,
            if second.0.is_empty() { first } else { second },
        )?;
        let size = match op {
            Op::CopyMemory => self
                .pointee_size(operands)
                .map(|size| self.builder.constant(ir::Type::I64, size))?,
            _ => self.scalar(operands, 2)?,
        };
        match self.builder.as_constant(size) {
            Some(size) => {
                self.unit.charge(size.min(1024) * 32)?;
                self.builder.copy(to, from, size);
            }
            None => self.copy_bytes(to, from, size),
        }
        Ok(())
    }

    fn copy_bytes(&mut self, to: Place, from: Place, size: ir::Value) {
        let size = self.builder.resize(size, ir::Type::I64, false);
        let [header, body, after] = [(); 3].map(|()| self.builder.add_block());
        let (start, offset) = (
            self.builder.constant(ir::Type::I64, 0),
            self.builder.add_parameter(header, ir::Type::I64),
        );
        self.builder.jump(header, &[start]);
        self.builder.block = header;
        let has_more = self.builder.op(Ir::ULt, &[offset, size]);
        self.builder.branch(has_more, body, after);
        self.builder.block = body;
        let [to, from] = [to, from]
            .map(|(base, access)| (self.builder.op(Ir::Offset, &[base, offset]), access.at(1)));
        self.builder.copy(to, from, 1);
        let next = self.builder.with_constant(Ir::Add, offset, 1);
        self.builder.jump(header, &[next]);
        self.builder.block = after;
    }

    fn access_chain(&mut self, operands: Operands, has_element: bool) -> Result<ir::Value> {
        let base = self.operand(operands, 0)?;
        let (_, mut ty) = self.unit.declared.pointee(&base.ty)?;
        let mut pointer = base.lanes[0];
        for position in 1..operands.0.len() {
            let index = self.scalar(operands, position)?;
            match &ty.kind {
                _ if has_element && position == 1 => {}
                Kind::Array(element, _) | Kind::Vector(element, _) => ty = element.clone(),
                _ => {
                    let member = self.builder.as_constant(index);
                    let (part, offset) = ty
                        .part(member.ok_or_else(|| error!("a member's index must be constant"))?)?;
                    (ty, pointer) = (part.clone(), self.builder.offset(pointer, offset));
                    continue;
                }
            }
            pointer = match self.builder.as_constant(index) {
                Some(bits) => {
                    let count = self.builder.type_of(index).signed(bits) as u64;
                    self.builder.offset(pointer, count.wrapping_mul(ty.size))
                }
                None => {
                    let factors = [
                        self.builder.resize(index, ir::Type::I64, true),
                        self.builder.constant(ir::Type::I64, ty.size),
                    ];
                    let bytes = self.builder.flagged(Ir::Mul, &factors, Flags::NoSignedWrap);
                    self.builder.op(Ir::Offset, &[pointer, bytes])
                }
            };
        }
        Ok(pointer)
    }
}
