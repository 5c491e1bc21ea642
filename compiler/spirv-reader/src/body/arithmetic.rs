//! Arithmetic and comparisons, one lane at a time.

use clinker_ir::{self as ir, Flags, Op as Ir, Values};
use spirv::{Decoration, Op};

use super::{Body, Operation, Value};
use crate::library::Sign::{self, Signed, Unsigned};
use crate::{Result, error};

/// What an instruction does to each lane of its operands.
#[derive(Clone, Copy)]
enum Recipe {
    Unary(Ir),
    Binary(Ir),
    /// A comparison, with its operands swapped and its result negated as asked.
    Compare {
        op: Ir,
        swaps: bool,
        negates: bool,
    },
    /// A function of the library, with this many arguments.
    Library(&'static str, Sign, usize),
    /// A conversion, and how it reads its operand and its result.
    Convert(Sign, Sign),
    /// Something else, with this many operands.
    Special(usize),
}

fn recipe(op: Op) -> Option<Recipe> {
    use Recipe::*;
    let compare = |op, swaps, negates| Compare { op, swaps, negates };
    Some(match op {
        Op::IAdd => Binary(Ir::Add),
        Op::ISub => Binary(Ir::Sub),
        Op::IMul => Binary(Ir::Mul),
        Op::UDiv => Binary(Ir::UDiv),
        Op::SDiv => Binary(Ir::SDiv),
        Op::UMod => Binary(Ir::URem),
        Op::SRem => Binary(Ir::SRem),
        Op::FAdd => Binary(Ir::FAdd),
        Op::FSub => Binary(Ir::FSub),
        Op::FMul | Op::VectorTimesScalar => Binary(Ir::FMul),
        Op::FNegate => Unary(Ir::FNeg),
        Op::BitwiseAnd | Op::LogicalAnd => Binary(Ir::And),
        Op::BitwiseOr | Op::LogicalOr => Binary(Ir::Or),
        Op::BitwiseXor | Op::LogicalNotEqual => Binary(Ir::Xor),
        Op::ShiftLeftLogical => Binary(Ir::Shl),
        Op::ShiftRightLogical => Binary(Ir::UShr),
        Op::ShiftRightArithmetic => Binary(Ir::SShr),
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => Binary(Ir::Eq),
        Op::INotEqual | Op::PtrNotEqual => Binary(Ir::Ne),
        Op::ULessThan => Binary(Ir::ULt),
        Op::ULessThanEqual => Binary(Ir::ULe),
        Op::SLessThan => Binary(Ir::SLt),
        Op::SLessThanEqual => Binary(Ir::SLe),
        Op::UGreaterThan => compare(Ir::ULt, true, false),
        Op::UGreaterThanEqual => compare(Ir::ULe, true, false),
        Op::SGreaterThan => compare(Ir::SLt, true, false),
        Op::SGreaterThanEqual => compare(Ir::SLe, true, false),
        Op::FOrdEqual => Binary(Ir::FEq),
        Op::FUnordNotEqual => Binary(Ir::FNe),
        Op::FOrdLessThan => Binary(Ir::FLt),
        Op::FOrdLessThanEqual => Binary(Ir::FLe),
        Op::FOrdGreaterThan => compare(Ir::FLt, true, false),
        Op::FOrdGreaterThanEqual => compare(Ir::FLe, true, false),
        Op::FUnordLessThan => compare(Ir::FLe, true, true),
        Op::FUnordLessThanEqual => compare(Ir::FLt, true, true),
        Op::FUnordGreaterThan => compare(Ir::FLe, false, true),
        Op::FUnordGreaterThanEqual => compare(Ir::FLt, false, true),
        Op::FDiv => Library("__divide", Signed, 2),
        Op::FRem => Library("fmod", Signed, 2),
        Op::FOrdNotEqual | Op::LessOrGreater => Library("islessgreater", Signed, 2),
        Op::Ordered => Library("isordered", Signed, 2),
        Op::Unordered => Library("isunordered", Signed, 2),
        Op::IsNan => Library("isnan", Signed, 1),
        Op::IsInf => Library("isinf", Signed, 1),
        Op::IsFinite => Library("isfinite", Signed, 1),
        Op::IsNormal => Library("isnormal", Signed, 1),
        Op::SignBitSet => Library("signbit", Signed, 1),
        Op::BitReverse => Library("bit_reverse", Unsigned, 1),
        Op::BitFieldInsert => Library("bitfield_insert", Unsigned, 4),
        Op::BitFieldSExtract => Library("bitfield_extract_signed", Signed, 3),
        Op::BitFieldUExtract => Library("bitfield_extract_unsigned", Unsigned, 3),
        Op::UConvert | Op::ConvertUToF | Op::ConvertFToU => Convert(Unsigned, Unsigned),
        Op::ConvertPtrToU | Op::ConvertUToPtr => Convert(Unsigned, Unsigned),
        Op::SConvert | Op::ConvertSToF | Op::ConvertFToS | Op::FConvert => Convert(Signed, Signed),
        Op::SatConvertSToU => Convert(Signed, Unsigned),
        Op::SatConvertUToS => Convert(Unsigned, Signed),
        Op::SNegate | Op::Not | Op::LogicalNot | Op::BitCount => Special(1),
        Op::SMod | Op::FMod | Op::FUnordEqual => Special(2),
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(&mut self, operation: Operation) -> Result<Option<Values>> {
        let Some(recipe) = recipe(operation.op) else {
            return self.across_lanes(operation);
        };
        let count = match recipe {
            Recipe::Unary(_) | Recipe::Convert(..) => 1,
            Recipe::Binary(_) | Recipe::Compare { .. } => 2,
            Recipe::Library(.., count) | Recipe::Special(count) => count,
        };
        let operands = (0..count).map(|index| self.operand(operation.operands, index));
        let operands: Vec<Value> = operands.collect::<Result<_>>()?;
        let lanes = (0..operation.ty.lane_count()?).map(|position| {
            // A scalar goes with every lane of a vector.
            let pick = |operand: &Value| {
                operand
                    .lanes
                    .get(position)
                    .or(operand.lanes.first())
                    .copied()
            };
            let lanes: Option<Values> = operands.iter().map(pick).collect();
            self.lane(
                recipe,
                operation,
                &lanes.ok_or_else(|| error!("a scalar or a vector is needed"))?,
            )
        });
        lanes.collect::<Result<_>>().map(Some)
    }

    fn lane(
        &mut self,
        recipe: Recipe,
        operation: Operation,
        lanes: &[ir::Value],
    ) -> Result<ir::Value> {
        let (first, ty) = (lanes[0], operation.ty.lane()?);
        Ok(match recipe {
            Recipe::Unary(op) => self.builder.op(op, &[first]),
            Recipe::Binary(op @ (Ir::Shl | Ir::UShr | Ir::SShr)) => {
                let count = self.builder.resize(lanes[1], ty, false);
                let count = self
                    .builder
                    .with_constant(Ir::And, count, (ty.bits() - 1).into());
                self.builder.op(op, &[first, count])
            }
            Recipe::Binary(op) => {
                let is_bounded = || {
                    self.unit
                        .declared
                        .decoration(operation.id, Decoration::NoSignedWrap)
                        .is_some()
                };
                let flags = match op {
                    Ir::Add | Ir::Sub | Ir::Mul if is_bounded() => Flags::NoSignedWrap,
                    _ if ty.is_float() && self.unit.options.unsafe_math_optimizations => {
                        Flags::Relaxed
                    }
                    _ => Flags::None,
                };
                self.builder.flagged(op, lanes, flags)
            }
            Recipe::Compare { op, swaps, negates } => {
                let holds = self
                    .builder
                    .op(op, &[lanes[usize::from(swaps)], lanes[usize::from(!swaps)]]);
                if negates {
                    self.builder.not(holds)
                } else {
                    holds
                }
            }
            Recipe::Library(name, sign, count) => {
                let mut lanes = Values::from_slice(lanes);
                // A bit field's offset and count may have any width.
                for lane in lanes
                    .iter_mut()
                    .skip(if count > 2 { count - 2 } else { count })
                {
                    *lane = self.builder.resize(*lane, ir::Type::I32, false);
                }
                self.call_on_scalars(name, &lanes, sign)?
            }
            Recipe::Convert(from, to) => self.convert(operation, first, from, to)?,
            Recipe::Special(_) => self.special(operation.op, ty, lanes)?,
        })
    }

    pub(super) fn call_on_scalars(
        &mut self,
        name: &str,
        lanes: &[ir::Value],
        sign: Sign,
    ) -> Result<ir::Value> {
        let arguments: Vec<_> = lanes
            .iter()
            .map(|&lane| self.number(&[lane]))
            .collect::<Result<_>>()?;
        Ok(self.call_library(name, &arguments, sign)?[0])
    }

    fn special(&mut self, op: Op, ty: ir::Type, lanes: &[ir::Value]) -> Result<ir::Value> {
        let zero = self.builder.constant(ty, 0);
        Ok(match op {
            Op::SNegate => self.builder.op(Ir::Sub, &[zero, lanes[0]]),
            Op::BitCount => {
                let count = self.call_on_scalars("popcount", lanes, Unsigned)?;
                self.builder.resize(count, ty, false)
            }
            Op::FUnordEqual => {
                let differ = self.call_on_scalars("islessgreater", lanes, Signed)?;
                self.builder.with_constant(Ir::Eq, differ, 0)
            }
            // A remainder that has the sign of the divisor.
            Op::SMod | Op::FMod => {
                let (remainder, [add, less, differ]) = match op {
                    Op::SMod => (self.builder.op(Ir::SRem, lanes), [Ir::Add, Ir::SLt, Ir::Ne]),
                    _ => (
                        self.call_on_scalars("fmod", lanes, Signed)?,
                        [Ir::FAdd, Ir::FLt, Ir::FNe],
                    ),
                };
                let signs =
                    [remainder, lanes[1]].map(|value| self.builder.op(less, &[value, zero]));
                let reasons = [
                    self.builder.op(Ir::Xor, &signs),
                    self.builder.op(differ, &[remainder, zero]),
                ];
                let (is_wrong, moved) = (
                    self.builder.op(Ir::And, &reasons),
                    self.builder.op(add, &[remainder, lanes[1]]),
                );
                self.builder.select(is_wrong, moved, remainder)
            }
            _ => self.builder.not(lanes[0]),
        })
    }
}
