//! Atomic instructions and barriers. A scope or semantics that is not constant counts as the
//! strongest.

use clinker_ir::{self as ir, AtomicOp, Op as Ir, Values, fence, order, scope};
use spirv::{MemorySemantics, Op, Scope};

use super::{Body, Operation};
use crate::binary::Operands;
use crate::library::Sign;
use crate::{Result, error};

/// Each instruction's operation, and its value if it has none as an operand.
const ATOMICS: &[(Op, AtomicOp, Option<u64>)] = &[
    (Op::AtomicLoad, AtomicOp::Load, Some(0)),
    (Op::AtomicStore, AtomicOp::Store, None),
    (Op::AtomicExchange, AtomicOp::Exchange, None),
    (Op::AtomicCompareExchange, AtomicOp::CompareExchange, None),
    (
        Op::AtomicCompareExchangeWeak,
        AtomicOp::CompareExchange,
        None,
    ),
    (Op::AtomicIIncrement, AtomicOp::Add, Some(1)),
    (Op::AtomicIDecrement, AtomicOp::Add, Some(u64::MAX)),
    (Op::AtomicIAdd, AtomicOp::Add, None),
    (Op::AtomicISub, AtomicOp::Add, None),
    (Op::AtomicSMin, AtomicOp::SMin, None),
    (Op::AtomicUMin, AtomicOp::UMin, None),
    (Op::AtomicSMax, AtomicOp::SMax, None),
    (Op::AtomicUMax, AtomicOp::UMax, None),
    (Op::AtomicAnd, AtomicOp::And, None),
    (Op::AtomicOr, AtomicOp::Or, None),
    (Op::AtomicXor, AtomicOp::Xor, None),
    (Op::AtomicFlagTestAndSet, AtomicOp::Exchange, Some(1)),
    (Op::AtomicFlagClear, AtomicOp::Store, Some(0)),
];

const FLOAT_ATOMICS: &[(Op, &str)] = &[
    (Op::AtomicFAddEXT, "atomic_fetch_add_explicit"),
    (Op::AtomicFMinEXT, "atomic_fetch_min_explicit"),
    (Op::AtomicFMaxEXT, "atomic_fetch_max_explicit"),
];

const SCOPES: [(Scope, u64); 4] = [
    (Scope::Invocation, scope::WORK_ITEM),
    (Scope::Subgroup, scope::SUB_GROUP),
    (Scope::Workgroup, scope::WORK_GROUP),
    (Scope::Device, scope::DEVICE),
];

/// From the strongest down.
const ORDERS: [(MemorySemantics, u64); 4] = [
    (MemorySemantics::SEQUENTIALLY_CONSISTENT, order::SEQUENTIAL),
    (MemorySemantics::ACQUIRE_RELEASE, order::ACQUIRE_RELEASE),
    (MemorySemantics::ACQUIRE, order::ACQUIRE),
    (MemorySemantics::RELEASE, order::RELEASE),
];

const FENCES: [(MemorySemantics, u64); 3] = [
    (MemorySemantics::WORKGROUP_MEMORY, fence::LOCAL),
    (MemorySemantics::CROSS_WORKGROUP_MEMORY, fence::GLOBAL),
    (MemorySemantics::IMAGE_MEMORY, fence::IMAGE),
];

impl Body<'_, '_> {
    /// The value of an operand, if it is a constant.
    pub(super) fn known(&mut self, operands: Operands, index: usize) -> Result<Option<u32>> {
        let value = self.scalar(operands, index)?;
        Ok(self.builder.as_constant(value).map(|bits| bits as u32))
    }

    /// The IR's fence flags, order and scope, for operands that start with a scope and semantics.
    fn ordering(&mut self, operands: Operands) -> Result<[ir::Value; 3]> {
        let scope = self.known(operands, 0)?;
        let scope = SCOPES
            .iter()
            .find(|row| Some(row.0 as u32) == scope)
            .map_or(scope::ALL_DEVICES, |row| row.1);
        let semantics =
            MemorySemantics::from_bits_truncate(self.known(operands, 1)?.unwrap_or(u32::MAX));
        let order = ORDERS
            .iter()
            .find(|row| semantics.contains(row.0))
            .map_or(order::RELAXED, |row| row.1);
        let flags = FENCES
            .iter()
            .filter(|row| semantics.contains(row.0))
            .map(|row| row.1)
            .sum();
        Ok([flags, order, scope].map(|bits| self.word(bits)))
    }

    pub(super) fn barrier(&mut self, op: Op, operands: Operands) -> Result<()> {
        if op == Op::MemoryBarrier {
            let ordering = self.ordering(operands)?;
            self.builder.apply(Ir::Fence, &ordering);
            return Ok(());
        }
        let [flags, _, scope] = self.ordering(operands.from(1))?;
        let barrier = if self.is_sub_group(operands)? {
            Ir::SubGroupBarrier
        } else {
            Ir::Barrier
        };
        self.builder.apply(barrier, &[flags, scope]);
        Ok(())
    }

    pub(super) fn atomic_operation(
        &mut self,
        Operation {
            op, ty, operands, ..
        }: Operation,
    ) -> Result<Option<Values>> {
        if let Some((_, name)) = FLOAT_ATOMICS.iter().find(|row| row.0 == op) {
            let [_, order, scope] = self.ordering(operands.from(1))?;
            let (pointer, value) = (self.operand(operands, 0)?, self.operand(operands, 3)?);
            let arguments = [
                pointer,
                value,
                self.number(&[order])?,
                self.number(&[scope])?,
            ];
            return self.call_library(name, &arguments, Sign::Signed).map(Some);
        }
        if !ATOMICS.iter().any(|row| row.0 == op) {
            return Ok(None);
        }
        let lane = if op == Op::AtomicFlagTestAndSet {
            ir::Type::I32
        } else {
            ty.lane()?
        };
        let old = self.atomic_instruction(op, lane, operands)?;
        Ok(Some(
            old.iter()
                .map(|&bits| self.builder.bitcast(bits, lane))
                .collect(),
        ))
    }

    /// `lane` is the type of the object, for an instruction that has no value among its operands.
    pub(super) fn atomic_instruction(
        &mut self,
        op: Op,
        lane: ir::Type,
        operands: Operands,
    ) -> Result<Values> {
        let &(_, atomic, fixed) = ATOMICS
            .iter()
            .find(|row| row.0 == op)
            .expect("an atomic instruction");
        let pointer = self.operand(operands, 0)?;
        let (space, _) = self.unit.declared.pointee(&pointer.ty)?;
        let values = match (atomic, fixed) {
            (_, Some(bits)) => vec![self.builder.constant(lane.as_integer(), bits)],
            (AtomicOp::CompareExchange, _) => {
                vec![self.scalar(operands, 5)?, self.scalar(operands, 4)?]
            }
            _ => vec![self.scalar(operands, 3)?],
        };
        let ty = self.builder.type_of(values[0]).as_integer();
        if ty != ir::Type::I32 && !(ty == ir::Type::I64 && self.unit.target.atomics64) {
            return Err(error!("this device has no atomics of {} bits", ty.bits()));
        }
        let mut lanes = pointer.lanes;
        lanes.extend(values.iter().map(|&value| self.builder.bitcast(value, ty)));
        if op == Op::AtomicISub {
            let zero = self.builder.constant(ty, 0);
            lanes[1] = self.builder.op(Ir::Sub, &[zero, lanes[1]]);
        }
        lanes.extend_from_slice(&self.ordering(operands.from(1))?[1..]);
        Ok(self.builder.apply(Ir::Atomic(atomic, space), &lanes))
    }
}
