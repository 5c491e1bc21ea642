//! Instructions that only rearrange lanes.

use clinker_ir::{self as ir, Values};
use smallvec::smallvec;
use spirv::Op;

use super::{Body, Operation};
use crate::{Result, error};

impl Body<'_, '_> {
    pub(super) fn composite_operation(&mut self, operation: Operation) -> Result<Option<Values>> {
        let operands = operation.operands;
        Ok(Some(match operation.op {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.operand(operands, 0)?.lanes,
            Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::SampledImage => self
                .all_operands(operands)?
                .into_iter()
                .flat_map(|part| part.lanes)
                .collect(),
            Op::CompositeExtract => {
                let whole = self.operand(operands, 0)?;
                whole.lanes[whole.ty.lanes_at(operands.from(1).0)?].into()
            }
            Op::CompositeInsert => {
                let [part, mut whole] = self.operands(operands)?;
                let place = &mut whole.lanes[whole.ty.lanes_at(operands.from(2).0)?];
                if place.len() != part.lanes.len() {
                    return Err(error!("the object does not have the type of its place"));
                }
                place.copy_from_slice(&part.lanes);
                whole.lanes
            }
            Op::VectorShuffle => {
                let all = self
                    .operands::<2>(operands)?
                    .map(|vector| vector.lanes.into_vec())
                    .concat();
                let undefined = self.builder.undefined(operation.ty.lane()?);
                operands
                    .from(2)
                    .0
                    .iter()
                    .map(|&pick| all.get(pick as usize).copied().unwrap_or(undefined))
                    .collect()
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.operand(operands, 0)?, self.scalar(operands, 1)?);
                let mut chosen = self.builder.constant(operation.ty.lane()?, 0);
                for (position, lane) in (0..).zip(vector.lanes) {
                    chosen = self.select_at(index, position, lane, chosen);
                }
                smallvec![chosen]
            }
            Op::VectorInsertDynamic => {
                let vector = self.operand(operands, 0)?;
                let (new, index) = (self.scalar(operands, 1)?, self.scalar(operands, 2)?);
                (0..)
                    .zip(vector.lanes)
                    .map(|(position, old)| self.select_at(index, position, new, old))
                    .collect()
            }
            Op::Select => {
                let [conditions, yes, no] = self.operands(operands)?;
                let lanes = conditions
                    .lanes
                    .iter()
                    .cycle()
                    .zip(yes.lanes.iter().zip(&no.lanes));
                lanes
                    .map(|(&holds, (&yes, &no))| self.builder.select(holds, yes, no))
                    .collect()
            }
            Op::Bitcast => {
                let (value, lane) = (self.operand(operands, 0)?, operation.ty.lane()?);
                let from = value.ty.lane()?;
                let bits = from.bits() as usize * value.lanes.len();
                if bits != lane.bits() as usize * operation.ty.lane_count()?
                    || from == ir::Type::Bool
                {
                    return Err(error!("the two types differ in size"));
                }
                self.builder.reinterpret(&value.lanes, lane)
            }
            _ => return self.literal(operation),
        }))
    }

    fn select_at(
        &mut self,
        index: ir::Value,
        position: u64,
        yes: ir::Value,
        no: ir::Value,
    ) -> ir::Value {
        let is_here = self.builder.with_constant(ir::Op::Eq, index, position);
        self.builder.select(is_here, yes, no)
    }
}
