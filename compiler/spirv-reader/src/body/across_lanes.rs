//! The arithmetic whose result has another number of lanes than its operands.

use clinker_ir::{self as ir, Op as Ir, Values};
use smallvec::smallvec;
use spirv::Op;

use super::{Body, Operation};
use crate::binary::Operands;
use crate::library::Sign::{Signed, Unsigned};
use crate::{Result, error};

impl Body<'_, '_> {
    pub(super) fn across_lanes(
        &mut self,
        Operation {
            op, ty, operands, ..
        }: Operation,
    ) -> Result<Option<Values>> {
        Ok(Some(match op {
            Op::Any | Op::All => {
                let (lanes, combine) = (
                    self.operand(operands, 0)?.lanes,
                    if op == Op::Any { Ir::Or } else { Ir::And },
                );
                lanes
                    .into_iter()
                    .reduce(|a, b| self.builder.op(combine, &[a, b]))
                    .into_iter()
                    .collect()
            }
            Op::Dot => {
                let [a, b] = self.operands(operands)?;
                let sum = a
                    .lanes
                    .iter()
                    .zip(&b.lanes)
                    .fold(None, |sum, (&a, &b)| match sum {
                        None => Some(self.builder.op(Ir::FMul, &[a, b])),
                        Some(sum) => Some(self.builder.op(Ir::MulAdd, &[a, b, sum])),
                    });
                sum.into_iter().collect()
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let [a, b] = self.operands(operands)?;
                let halves = a
                    .lanes
                    .iter()
                    .zip(&b.lanes)
                    .map(|(&a, &b)| self.both_halves(op, a, b));
                let (low, high): (Values, Values) = halves.collect::<Result<_>>()?;
                low.into_iter().chain(high).collect()
            }
            Op::SDot | Op::SDotAccSat => {
                smallvec![self.integer_dot(op, "ss_int", ty.lane()?, operands)?]
            }
            Op::UDot | Op::UDotAccSat => {
                smallvec![self.integer_dot(op, "uu_uint", ty.lane()?, operands)?]
            }
            Op::SUDot | Op::SUDotAccSat => {
                smallvec![self.integer_dot(op, "su_int", ty.lane()?, operands)?]
            }
            _ => return Ok(None),
        }))
    }

    fn both_halves(
        &mut self,
        op: Op,
        a: ir::Value,
        b: ir::Value,
    ) -> Result<(ir::Value, ir::Value)> {
        let (low, carry) = match op {
            Op::IAddCarry => {
                let sum = self.builder.op(Ir::Add, &[a, b]);
                (sum, self.builder.op(Ir::ULt, &[sum, a]))
            }
            Op::ISubBorrow => (
                self.builder.op(Ir::Sub, &[a, b]),
                self.builder.op(Ir::ULt, &[a, b]),
            ),
            _ => {
                let sign = if op == Op::SMulExtended {
                    Signed
                } else {
                    Unsigned
                };
                (
                    self.builder.op(Ir::Mul, &[a, b]),
                    self.call_on_scalars("mul_hi", &[a, b], sign)?,
                )
            }
        };
        let ty = self.builder.type_of(low);
        Ok((low, self.builder.resize(carry, ty, false)))
    }

    fn integer_dot(
        &mut self,
        op: Op,
        signs: &str,
        ty: ir::Type,
        operands: Operands,
    ) -> Result<ir::Value> {
        let mut words = Values::new();
        for vector in self.operands::<2>(operands)? {
            if vector.ty.size != 4 || !matches!(vector.lanes.len(), 1 | 4) {
                return Err(error!("only vectors of four bytes are supported"));
            }
            words.push(self.builder.concatenate(&vector.lanes, ir::Type::I32));
        }
        let sign = if signs == "uu_uint" { Unsigned } else { Signed };
        let product = self.call_on_scalars(&format!("dot_4x8packed_{signs}"), &words, Unsigned)?;
        let product = self.builder.resize(product, ty, sign == Signed);
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(product);
        }
        let sum = self.scalar(operands, 2)?;
        self.call_on_scalars("add_sat", &[product, sum], sign)
    }
}
