//! Checks that a module is well formed: types agree, and definitions dominate their uses.

use cranelift_entity::EntitySet;
use cranelift_entity::SecondaryMap;

use crate::{
    AtomicOp, Block, Def, Dominators, Flow, Function, InstData, Module, Op, Terminator, Type, Value,
};

#[derive(Debug, thiserror::Error)]
#[error("in `{function}`: {problem}")]
pub struct VerifyError {
    function: String,
    problem: String,
}

impl Module {
    /// Verifies every function, and that each call agrees with its callee.
    pub fn verify(&self) -> Result<(), VerifyError> {
        for function in self.functions.values() {
            function.verify()?;
            for inst in function.instructions() {
                let Op::Call(callee) = inst.op else { continue };
                let agrees = self.functions.get(callee).is_some_and(|callee| {
                    callee.parameters == function.types(&inst.operands)
                        && callee.results == function.types(&inst.results)
                });
                if !agrees {
                    return Err(function.ill_typed(inst));
                }
            }
        }
        Ok(())
    }
}

impl Function {
    pub fn verify(&self) -> Result<(), VerifyError> {
        if self.is_declaration() {
            return Ok(());
        }
        let flow = Flow::new(self);
        if !flow.predecessors(Self::ENTRY).is_empty() {
            return Err(self.error("an edge leads to the entry block".to_owned()));
        }
        if self.types(&self.blocks[Self::ENTRY].parameters) != self.parameters {
            return Err(self.error("the entry block's parameters are wrong".to_owned()));
        }
        for &block in &flow.order {
            for &inst in &self.blocks[block].insts {
                let inst = &self.insts[inst];
                if !is_well_typed(
                    inst.op,
                    &self.types(&inst.operands),
                    &self.types(&inst.results),
                ) {
                    return Err(self.ill_typed(inst));
                }
            }
            let terminator = &self.blocks[block].terminator;
            if !self.is_well_typed_terminator(terminator) {
                return Err(self.error(format!("wrong types in {terminator:?}")));
            }
        }
        self.verify_dominance(&flow)
    }

    fn verify_dominance(&self, flow: &Flow) -> Result<(), VerifyError> {
        let dominators = Dominators::new(flow);
        let mut homes = SecondaryMap::<Value, Option<Block>>::new();
        let mut placed = EntitySet::new();
        for &block in &flow.order {
            let check =
                |homes: &SecondaryMap<_, Option<Block>>, value, user: &dyn std::fmt::Debug| {
                    let available = match self.def(value) {
                        Def::Parameter(_) | Def::Result(_) | Def::Alias(_) => {
                            homes[value].is_some_and(|home| dominators.dominates(home, block))
                        }
                        Def::Slot(slot) => self.slots.is_valid(slot),
                        Def::Constant(_) | Def::Undefined | Def::Global(_) => true,
                    };
                    let problem = || self.error(format!("{value} does not dominate {user:?}"));
                    available.then_some(()).ok_or_else(problem)
                };
            let data = &self.blocks[block];
            data.parameters
                .iter()
                .for_each(|&value| homes[value] = Some(block));
            for &inst in &data.insts {
                if !placed.insert(inst) {
                    return Err(self.error(format!("{inst} is in two places")));
                }
                let inst = &self.insts[inst];
                inst.operands
                    .iter()
                    .try_for_each(|&value| check(&homes, value, inst))?;
                inst.results
                    .iter()
                    .for_each(|&value| homes[value] = Some(block));
            }
            data.terminator
                .uses()
                .try_for_each(|value| check(&homes, value, &data.terminator))?;
        }
        Ok(())
    }

    fn is_well_typed_terminator(&self, terminator: &Terminator) -> bool {
        let edges_agree = terminator.edges().iter().all(|edge| {
            self.types(&edge.arguments) == self.types(&self.blocks[edge.target].parameters)
        });
        edges_agree
            && match terminator {
                Terminator::Unreachable | Terminator::Jump(_) => true,
                Terminator::Branch(condition, _) => self.type_of(*condition) == Type::Bool,
                Terminator::Switch {
                    selector,
                    cases,
                    edges,
                } => {
                    let ty = self.type_of(*selector);
                    let fit = cases.iter().all(|&case| case <= ty.mask());
                    ty.is_integer() && fit && edges.len() == cases.len() + 1
                }
                Terminator::Return(values) => self.types(values) == self.results,
            }
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    fn ill_typed(&self, inst: &InstData) -> VerifyError {
        let (operands, results) = (self.types(&inst.operands), self.types(&inst.results));
        let (op, line) = (inst.op, inst.location.line);
        self.error(format!(
            "`{op}` on line {line} cannot take {operands:?} and give {results:?}"
        ))
    }

    fn error(&self, problem: String) -> VerifyError {
        VerifyError {
            function: self.name.clone(),
            problem,
        }
    }
}

fn is_well_typed(op: Op, operands: &[Type], results: &[Type]) -> bool {
    if !takes(op, operands) {
        return false;
    }
    match (op, op.results(|index| operands[index]), results) {
        (_, Some((ty, count)), _) => results == vec![ty; count],
        (Op::Call(_), ..) => true,
        (Op::Load(_), ..) => are_lanes(results),
        (Op::Argument { offset, .. }, _, &[ty]) => ty != Type::Bool && offset % ty.bytes() == 0,
        (Op::Join | Op::ArgumentAddress(_) | Op::BarrierCounts, _, &[to]) => to.bits() == 64,
        (_, _, &[to]) => converts(op, operands[0], to),
        _ => false,
    }
}

fn are_lanes(types: &[Type]) -> bool {
    (1..=16).contains(&types.len()) && types.iter().all(|&ty| ty == types[0] && ty != Type::Bool)
}

fn converts(op: Op, from: Type, to: Type) -> bool {
    match op {
        Op::Truncate => from.is_integer() && to.is_integer() && from.bits() > to.bits(),
        Op::UExtend | Op::SExtend => !from.is_float() && to.is_integer() && from.bits() < to.bits(),
        Op::FConvert => from.is_float() && to.is_float() && from != to,
        Op::UToFloat | Op::SToFloat => from.is_integer() && to.is_float(),
        Op::FloatToU | Op::FloatToS => from.is_float() && to.is_integer(),
        _ => from.bits() == to.bits() && from.is_integer() != to.is_integer(),
    }
}

fn takes(op: Op, operands: &[Type]) -> bool {
    use Op::*;
    use Type::{Bool, F32, I32, I64, Ptr};
    let alike = |count, allowed: fn(Type) -> bool| {
        operands.len() == count && operands.iter().all(|&ty| ty == operands[0] && allowed(ty))
    };
    let words = |count| alike(count, |ty| ty == I32);
    match op {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | UShr | SShr => {
            alike(2, Type::is_integer)
        }
        UMin | UMax | SMin | SMax | SLt | SLe => alike(2, Type::is_integer),
        And | Or | Xor => alike(2, |ty| ty.is_integer() || ty == Bool),
        Eq | Ne => alike(2, |ty| !ty.is_float()),
        ULt | ULe => alike(2, |ty| ty.is_integer() || ty == Ptr),
        CountOnes | HighestBit | LowestBit | ReverseBits | UnpackHalf | SubGroupBallot => words(1),
        UMulHigh | SMulHigh => alike(2, |ty| ty == I32 || ty == I64),
        UDot | SDot | SUDot => words(2),
        Barrier | SubGroupBarrier | ImageProperty => words(2),
        Fence => words(3),
        ImageRead | ConstantImageRead => words(4),
        ImageWrite => words(8),
        FNeg | FAbs | Floor | Ceil | RoundToZero | RoundToEven => alike(1, Type::is_float),
        Sqrt | InverseSqrt => alike(1, Type::is_float),
        Sin | Cos | Exp2 | Log2 => alike(1, |ty| ty.is_float() && ty != Type::F64),
        FAdd | FSub | FMul | FDiv | FMin | FMax | FEq | FNe | FLt | FLe => alike(2, Type::is_float),
        MulAdd => alike(3, Type::is_float),
        Select => matches!(operands, [Bool, yes, no] if yes == no),
        Truncate | UExtend | SExtend | FConvert | Bitcast => operands.len() == 1,
        UToFloat | SToFloat | FloatToU | FloatToS => operands.len() == 1,
        Offset => operands == [Ptr, I64],
        Element | StoreNarrow(..) => operands == [Ptr, I32],
        Join => words(2),
        HalfFromBits => words(1),
        HalfToBits => operands == [Type::F16],
        LowWord | HighWord => operands == [Type::F64],
        SpaceOf | LoadNarrow(..) => operands == [Ptr],
        SubGroupShuffle => matches!(operands, [I32 | F32, I32]),
        Load(access) => access.align.is_power_of_two() && operands == [Ptr],
        Store(access) => {
            access.align.is_power_of_two()
                && matches!(operands, [Ptr, lanes @ ..] if are_lanes(lanes))
        }
        Atomic(atomic, _) => {
            let [Ptr, values @ .., I32, I32] = operands else {
                return false;
            };
            let count = if atomic == AtomicOp::CompareExchange {
                2
            } else {
                1
            };
            let allowed = |ty: Type| ty.bits() >= 32 && ty.is_float() == (atomic == AtomicOp::FAdd);
            values.len() == count && are_lanes(values) && values[0] != Ptr && allowed(values[0])
        }
        Query(query) if query.result_type() == I64 => words(1),
        Query(_)
        | Argument { .. }
        | ArgumentAddress(_)
        | BarrierCounts
        | Input(..)
        | PushConstant(_) => operands.is_empty(),
        Call(_) => true,
    }
}
