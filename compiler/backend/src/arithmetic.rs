//! Operations on values alone.

use clinker_ir::{Flags, InstData, Op, Type};
use rspirv::spirv::{Capability, Decoration, GLOp, Op as Core, Word};
use smallvec::SmallVec;

use crate::Writer;
use crate::module::GLSL;

/// The instruction that does an operation as it stands, for an operand of a type.
fn core_instruction(op: Op, operand: Type) -> Option<Core> {
    Some(match op {
        Op::And if operand == Type::Bool => Core::LogicalAnd,
        Op::Or if operand == Type::Bool => Core::LogicalOr,
        Op::Xor if operand == Type::Bool => Core::LogicalNotEqual,
        Op::UExtend | Op::SExtend if operand == Type::Bool => return None,
        Op::Add => Core::IAdd,
        Op::Sub => Core::ISub,
        Op::Mul => Core::IMul,
        Op::UDiv => Core::UDiv,
        Op::SDiv => Core::SDiv,
        Op::URem => Core::UMod,
        Op::And => Core::BitwiseAnd,
        Op::Or => Core::BitwiseOr,
        Op::Xor => Core::BitwiseXor,
        Op::Shl => Core::ShiftLeftLogical,
        Op::UShr => Core::ShiftRightLogical,
        Op::SShr => Core::ShiftRightArithmetic,
        Op::CountOnes => Core::BitCount,
        Op::ReverseBits => Core::BitReverse,
        Op::Eq => Core::IEqual,
        Op::Ne => Core::INotEqual,
        Op::ULt => Core::ULessThan,
        Op::ULe => Core::ULessThanEqual,
        Op::SLt => Core::SLessThan,
        Op::SLe => Core::SLessThanEqual,
        Op::FEq => Core::FOrdEqual,
        Op::FNe => Core::FUnordNotEqual,
        Op::FLt => Core::FOrdLessThan,
        Op::FLe => Core::FOrdLessThanEqual,
        Op::Select => Core::Select,
        Op::FAdd => Core::FAdd,
        Op::FSub => Core::FSub,
        Op::FMul => Core::FMul,
        Op::FDiv => Core::FDiv,
        Op::FNeg => Core::FNegate,
        Op::Truncate | Op::UExtend => Core::UConvert,
        Op::SExtend => Core::SConvert,
        Op::FConvert => Core::FConvert,
        Op::UToFloat => Core::ConvertUToF,
        Op::SToFloat => Core::ConvertSToF,
        Op::FloatToU => Core::ConvertFToU,
        Op::FloatToS => Core::ConvertFToS,
        Op::Bitcast => Core::Bitcast,
        _ => return None,
    })
}

fn extended_instruction(op: Op) -> Option<GLOp> {
    Some(match op {
        Op::UMin => GLOp::UMin,
        Op::UMax => GLOp::UMax,
        Op::SMin => GLOp::SMin,
        Op::SMax => GLOp::SMax,
        Op::HighestBit => GLOp::FindUMsb,
        Op::LowestBit => GLOp::FindILsb,
        Op::MulAdd => GLOp::Fma,
        Op::FAbs => GLOp::FAbs,
        Op::FMin => GLOp::NMin,
        Op::FMax => GLOp::NMax,
        Op::Floor => GLOp::Floor,
        Op::Ceil => GLOp::Ceil,
        Op::RoundToZero => GLOp::Trunc,
        Op::RoundToEven => GLOp::RoundEven,
        Op::Sqrt => GLOp::Sqrt,
        Op::InverseSqrt => GLOp::InverseSqrt,
        Op::Sin => GLOp::Sin,
        Op::Cos => GLOp::Cos,
        Op::Exp2 => GLOp::Exp2,
        Op::Log2 => GLOp::Log2,
        _ => return None,
    })
}

impl Writer<'_> {
    pub(crate) fn arithmetic(&mut self, inst: &InstData) {
        let (op, result) = (inst.op, inst.results[0]);
        let mut operands: SmallVec<[Word; 5]> = inst
            .operands
            .iter()
            .map(|&operand| self.id(operand))
            .collect();
        let id = if op == Op::FNe && operands[0] == operands[1] {
            self.define(result, Core::IsNan, &operands[..1])
        } else if op == Op::Truncate && self.target.quirks.misfolds_integers {
            // The driver would widen a test of some of its bits, with garbage in the constants.
            let pair = self.module.lanes(Type::I32, 2);
            let halves = self.module.compute(Core::Bitcast, pair, &operands);
            self.define(result, Core::CompositeExtract, &[halves, 0])
        } else if let Some(core) = core_instruction(op, self.function.type_of(inst.operands[0])) {
            self.define(result, core, &operands)
        } else if let Some(extended) = extended_instruction(op) {
            operands.insert_from_slice(0, &[GLSL, extended as Word]);
            self.define(result, Core::ExtInst, &operands)
        } else {
            self.composite_arithmetic(inst, &operands)
        };
        match (op, inst.flags) {
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::MulAdd, Flags::None) => {
                self.module.decorate(id, Decoration::NoContraction, &[]);
            }
            (Op::Add | Op::Sub | Op::Mul, Flags::NoSignedWrap)
                if self.module.minor_version >= 4 =>
            {
                self.module.decorate(id, Decoration::NoSignedWrap, &[]);
            }
            _ => {}
        }
    }

    /// The operations that take several instructions.
    fn composite_arithmetic(&mut self, inst: &InstData, operands: &[Word]) -> Word {
        let result = inst.results[0];
        let ty = self.function.type_of(result);
        let module = &mut self.module;
        let scalar = module.scalar(ty);
        let (op, last): (Core, &[Word]) = match inst.op {
            Op::UExtend | Op::SExtend => {
                let truth = if inst.op == Op::UExtend { 1 } else { ty.mask() };
                (
                    Core::Select,
                    &[
                        operands[0],
                        module.constant(ty, truth),
                        module.constant(ty, 0),
                    ],
                )
            }
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Op::SRem => {
                let quotient = module.compute(Core::SDiv, scalar, operands);
                (
                    Core::ISub,
                    &[
                        operands[0],
                        module.compute(Core::IMul, scalar, &[quotient, operands[1]]),
                    ],
                )
            }
            Op::UMulHigh | Op::SMulHigh => {
                let multiply = if inst.op == Op::UMulHigh {
                    Core::UMulExtended
                } else {
                    Core::SMulExtended
                };
                let halves = module.declare_type(Core::TypeStruct, &[scalar, scalar]);
                (
                    Core::CompositeExtract,
                    &[module.compute(multiply, halves, operands), 1],
                )
            }
            Op::UDot | Op::SDot | Op::SUDot => {
                module.require(Capability::DotProduct);
                module.require(Capability::DotProductInput4x8BitPacked);
                let dot = match inst.op {
                    Op::UDot => Core::UDot,
                    Op::SDot => Core::SDot,
                    _ => Core::SUDot,
                };
                (
                    dot,
                    &[
                        operands[0],
                        operands[1],
                        rspirv::spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as Word,
                    ],
                )
            }
            Op::UnpackHalf => {
                let pair = module.lanes(ty, 2);
                let operands = [GLSL, GLOp::UnpackHalf2x16 as Word, operands[0]];
                (
                    Core::CompositeExtract,
                    &[module.compute(Core::ExtInst, pair, &operands), 0],
                )
            }
            Op::LowWord | Op::HighWord | Op::HalfFromBits => {
                let pair = module.lanes(ty, 2);
                (
                    Core::CompositeExtract,
                    &[
                        module.compute(Core::Bitcast, pair, operands),
                        (inst.op == Op::HighWord).into(),
                    ],
                )
            }
            Op::HalfToBits => {
                let (pair, zero) = (module.lanes(Type::F16, 2), module.constant(Type::F16, 0));
                (
                    Core::Bitcast,
                    &[module.compute(Core::CompositeConstruct, pair, &[operands[0], zero])],
                )
            }
            Op::Join => (Core::Bitcast, &[self.vector(&inst.operands)]),
            op => unreachable!("`{op}` was not lowered"),
        };
        self.define(result, op, last)
    }
}
