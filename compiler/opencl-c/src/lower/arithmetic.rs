//! Operators and conversions, one lane at a time.

use clinker_ir::{self as ir, Builder, Flags, Op, Value, Values};

use super::Lowerer;
use crate::ast::{Kind, Node};
use crate::constant::{self, is_comparison};
use crate::token::Punctuator::{self, *};
use crate::types::Type;

/// For each operator: its operation on unsigned integers, signed integers and floats.
const OPERATIONS: &[(Punctuator, [Op; 3])] = &[
    (Plus, [Op::Add, Op::Add, Op::FAdd]),
    (Minus, [Op::Sub, Op::Sub, Op::FSub]),
    (Star, [Op::Mul, Op::Mul, Op::FMul]),
    (Ampersand, [Op::And; 3]),
    (Bar, [Op::Or; 3]),
    (Caret, [Op::Xor; 3]),
    (ShiftLeft, [Op::Shl; 3]),
    (ShiftRight, [Op::UShr, Op::SShr, Op::SShr]),
    (Slash, [Op::UDiv, Op::SDiv, Op::FDiv]),
    (Percent, [Op::URem, Op::SRem, Op::SRem]),
    (Equal, [Op::Eq, Op::Eq, Op::FEq]),
    (NotEqual, [Op::Ne, Op::Ne, Op::FNe]),
    (Less, [Op::ULt, Op::SLt, Op::FLt]),
    (LessEqual, [Op::ULe, Op::SLe, Op::FLe]),
];

fn operation(operator: Punctuator, ty: Type) -> Op {
    let row = OPERATIONS
        .iter()
        .find(|row| row.0 == operator)
        .expect("a binary operator");
    row.1[if ty.has_float_lanes() {
        2
    } else {
        ty.has_signed_lanes().into()
    }]
}

/// Whether an operand is the old value of a compound assignment's target.
fn is_current(node: Node) -> bool {
    match node.kind {
        Kind::Convert(operand) | Kind::Splat(operand) => is_current(operand),
        kind => matches!(kind, Kind::Current),
    }
}

fn as_product(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    match node.kind {
        Kind::Binary {
            operator: Star,
            left,
            right,
            may_contract: true,
        } => Some((left, right)),
        _ => None,
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// Evaluates two operands. A compound assignment reads its target last (C11 6.5.16.2).
    pub(super) fn operands(&mut self, left: Node<'a>, right: Node<'a>) -> (Values, Values) {
        if is_current(left) {
            let right = self.value(right);
            return (self.value(left), right);
        }
        (self.value(left), self.value(right))
    }

    fn is_relaxed(&self) -> bool {
        !self.is_library && self.unit.parser.options.unsafe_math_optimizations
    }

    fn flags(&self, op: Op, ty: Type<'a>) -> Flags {
        // Vectors and the library wrap around: programs and the conformance suite rely on it.
        let is_bounded = matches!(ty, Type::INT | Type::LONG) && !self.is_library;
        match op {
            Op::Add | Op::Sub | Op::Mul if is_bounded => Flags::NoSignedWrap,
            _ if ty.has_float_lanes() && self.is_relaxed() => Flags::Relaxed,
            _ => Flags::None,
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Punctuator,
        left: Node<'a>,
        right: Node<'a>,
        may_contract: bool,
    ) -> Values {
        let ty = left.ty;
        if may_contract
            && ty.has_float_lanes()
            && matches!(operator, Plus | Minus)
            && let Some(lanes) = self.contract(operator == Minus, left, right)
        {
            return lanes;
        }
        let (left, right) = self.operands(left, right);
        let pairs = left.iter().zip(&right);
        pairs
            .map(|(&a, &b)| self.lane_operation(operator, ty, a, b))
            .collect()
    }

    fn lane_operation(
        &mut self,
        operator: Punctuator,
        ty: Type<'a>,
        a: Value,
        mut b: Value,
    ) -> Value {
        if is_comparison(operator) {
            let holds = self.compare(operator, ty, a, b);
            return self
                .builder
                .resize(holds, ty.comparison_result().lane_type(), ty.is_vector());
        }
        let op = operation(operator, ty);
        if matches!(operator, ShiftLeft | ShiftRight) {
            let mask = u64::from(ty.lane_type().bits() - 1);
            b = match self.builder.as_constant(b) {
                Some(count) => self.builder.constant(ty.lane_type(), count & mask),
                None => self.builder.with_constant(Op::And, b, mask),
            };
        }
        if op == Op::FDiv
            && let Some(quotient) = self.accurate_division(ty, a, b)
        {
            return quotient;
        }
        let flags = self.flags(op, ty);
        self.builder.flagged(op, &[a, b], flags)
    }

    /// A division with OpenCL's range and precision, which the library's own code does without.
    fn accurate_division(&mut self, ty: Type<'a>, a: Value, b: Value) -> Option<Value> {
        let lane = Type::Value(ty.scalar()?, 1);
        if self.is_library {
            return None;
        }
        let divisor = self
            .builder
            .as_constant(b)
            .map(|bits| constant::float_value(lane, bits));
        let has_exact_reciprocal =
            |divisor: &f64| divisor.to_bits() << 12 == 0 && (1e-4..1e4).contains(&divisor.abs());
        if let Some(divisor) = divisor.filter(has_exact_reciprocal) {
            return Some(self.builder.with_constant(
                Op::FMul,
                a,
                constant::float_bits(lane, 1.0 / divisor),
            ));
        }
        let divide = self.unit.parser.library_function("__divide", Some(lane))?;
        Some(self.call_with_lanes(divide, &[a, b])[0])
    }

    /// A sum or difference of which one side is a product, as multiply-adds.
    fn contract(&mut self, subtracts: bool, left: Node<'a>, right: Node<'a>) -> Option<Values> {
        let ty = left.ty;
        let (mut factors, mut addend);
        if let Some((a, b)) = as_product(left) {
            (factors, addend) = (self.operands(a, b), self.value(right));
            if subtracts {
                addend = self.negate_lanes(&addend, ty);
            }
        } else {
            let (a, b) = as_product(right)?;
            let early = (!is_current(left)).then(|| self.value(left));
            factors = self.operands(a, b);
            addend = early.unwrap_or_else(|| self.value(left));
            if subtracts {
                factors.0 = self.negate_lanes(&factors.0, ty);
            }
        }
        let flags = self.flags(Op::MulAdd, ty);
        let lanes = factors.0.iter().zip(&factors.1).zip(&addend);
        Some(
            lanes
                .map(|((&a, &b), &c)| self.builder.flagged(Op::MulAdd, &[a, b, c], flags))
                .collect(),
        )
    }

    pub(super) fn compare(
        &mut self,
        operator: Punctuator,
        ty: Type<'a>,
        a: Value,
        b: Value,
    ) -> Value {
        match operator {
            Greater => self.builder.op(operation(Less, ty), &[b, a]),
            GreaterEqual => self.builder.op(operation(LessEqual, ty), &[b, a]),
            _ => self.builder.op(operation(operator, ty), &[a, b]),
        }
    }

    pub(super) fn negate(&mut self, operand: Node<'a>) -> Values {
        let lanes = self.value(operand);
        self.negate_lanes(&lanes, operand.ty)
    }

    fn negate_lanes(&mut self, lanes: &[Value], ty: Type<'a>) -> Values {
        let negate = |&lane: &Value| {
            if ty.has_float_lanes() {
                return self.builder.op(Op::FNeg, &[lane]);
            }
            let zero = self.builder.constant(ty.lane_type(), 0);
            self.builder.op(Op::Sub, &[zero, lane])
        };
        lanes.iter().map(negate).collect()
    }
}

/// Converts between numbers and pointers as C does, given which side is signed if an integer.
pub fn cast(
    builder: &mut Builder,
    value: Value,
    ty: ir::Type,
    [from_signed, to_signed]: [bool; 2],
) -> Value {
    let from = builder.type_of(value);
    let op = match (from.is_float(), ty.is_float()) {
        _ if from == ty => return value,
        (true, true) => Op::FConvert,
        (true, false) if to_signed => Op::FloatToS,
        (true, false) => Op::FloatToU,
        (false, true) if from_signed => Op::SToFloat,
        (false, true) => Op::UToFloat,
        (false, false) => {
            let integer = builder.bitcast(value, from.as_integer());
            let resized = builder.resize(integer, ty.as_integer(), from_signed);
            return builder.bitcast(resized, ty);
        }
    };
    builder.convert(op, value, ty)
}
