//! The meaning of the arithmetic, logical and conditional operators (OpenCL C 6.5).

use super::Parser;
use super::conversions::common_scalar;
use crate::ast::{Initializer, Kind, Node, Part, Statement};
use crate::constant::{self, is_comparison};
use crate::diagnostics::{Reported, Result};
use crate::source::Span;
use crate::token::Punctuator::{self, *};
use crate::types::{self, Qualified, Scalar, Space, Type};

impl<'a> Parser<'a> {
    pub(super) fn binary(
        &mut self,
        operator: Punctuator,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        let (left, right) = (self.rvalue(left)?, self.rvalue(right)?);
        let has_floats = left.ty.has_float_lanes() || right.ty.has_float_lanes();
        let has_pointer = left.ty.pointee().is_some() || right.ty.pointee().is_some();
        let result = match operator {
            LogicalAnd | LogicalOr => self.logical(operator == LogicalAnd, left, right, span)?,
            _ if has_pointer => self.pointer_operation(operator, left, right, span)?,
            Percent | Ampersand | Bar | Caret | ShiftLeft | ShiftRight if has_floats => None,
            ShiftLeft | ShiftRight => self.shift(operator, left, right, span)?,
            _ => match self.common_type(left, right)? {
                Some(ty) => Some(self.operate(operator, left, right, ty, span)?),
                None => None,
            },
        };
        result.ok_or_else(|| self.invalid_operands(operator.spelling(), left, right, span))
    }

    fn invalid_operands(
        &mut self,
        operator: &str,
        left: Node,
        right: Node,
        span: Span,
    ) -> Reported {
        let (left, right) = (left.ty, right.ty);
        self.context.error(
            span,
            format!("invalid operands to '{operator}' ('{left}' and '{right}')"),
        )
    }

    /// Applies an operator to operands converted to `ty`, at once if both are constants.
    pub(super) fn operate(
        &mut self,
        operator: Punctuator,
        left: Node<'a>,
        right: Node<'a>,
        ty: Type<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        let (left, right) = (self.convert(left, ty)?, self.convert(right, ty)?);
        let result = if is_comparison(operator) {
            ty.comparison_result()
        } else {
            ty
        };
        let operands = left.as_constant().zip(right.as_constant());
        if let Some(bits) = operands.and_then(|(a, b)| constant::binary(operator, ty, a, b)) {
            return Ok(self.constant(bits, result, span));
        }
        // A macro's zero is often in code that its value makes dead.
        let is_zero = right.as_constant() == Some(0) && right.span.expansion == 0;
        if matches!(operator, Slash | Percent) && ty.is_integer() && is_zero {
            self.context.warning(span, "division by zero is undefined");
        }
        let may_contract = self.may_contract && !self.in_library;
        self.node(
            Kind::Binary {
                operator,
                left,
                right,
                may_contract,
            },
            result,
            span,
        )
    }

    /// The type that two arithmetic operands are converted to (OpenCL C 6.4.6).
    fn common_type(&mut self, left: Node<'a>, right: Node<'a>) -> Result<Option<Type<'a>>> {
        let (vector, other, lane, scalar) = match (left.ty, right.ty) {
            (Type::Value(a, 1), Type::Value(b, 1)) => {
                return Ok(Some(Type::Value(common_scalar(a, b), 1)));
            }
            (Type::Value(lane, _), Type::Value(scalar, 1)) => (left.ty, right, lane, scalar),
            (Type::Value(scalar, 1), Type::Value(lane, _)) => (right.ty, left, lane, scalar),
            _ => return Ok((left.ty.is_vector() && left.ty == right.ty).then_some(left.ty)),
        };
        // Other compilers take a literal of a wider type, and programs rely on that.
        let is_too_wide = scalar.bits() > lane.bits() && other.as_constant().is_none();
        if (scalar.is_float() && !lane.is_float())
            || (is_too_wide && scalar.is_float() == lane.is_float())
        {
            let message = format!(
                "'{}' has greater rank than the elements of '{vector}'",
                other.ty
            );
            return self.fail(other.span, message);
        }
        Ok(Some(vector))
    }

    fn shift(
        &mut self,
        operator: Punctuator,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Result<Option<Node<'a>>> {
        let (left, right) = (self.promote(left)?, self.promote(right)?);
        match (left.ty, right.ty) {
            (Type::Value(_, lanes), Type::Value(_, counts)) if counts == 1 || counts == lanes => {
                self.operate(operator, left, right, left.ty, span).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn logical(
        &mut self,
        is_and: bool,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Result<Option<Node<'a>>> {
        if left.ty.is_scalar() && right.ty.is_scalar() {
            let node = self.node(
                Kind::Logical {
                    is_and,
                    left,
                    right,
                },
                Type::INT,
                span,
            )?;
            let is_known = left.as_constant().is_some() && right.as_constant().is_some();
            let folded = is_known.then(|| constant::integer(node)).flatten();
            return Ok(Some(folded.map_or(node, |value| {
                self.constant(value as u64, Type::INT, span)
            })));
        }
        let Some(ty) = self.common_type(left, right)? else {
            return Ok(None);
        };
        let zero = self.constant(0, Type::INT, span);
        let left = self.operate(NotEqual, left, zero, ty, span)?;
        let right = self.operate(NotEqual, right, zero, ty, span)?;
        self.operate(
            if is_and { Ampersand } else { Bar },
            left,
            right,
            left.ty,
            span,
        )
        .map(Some)
    }

    pub(super) fn arithmetic_prefix(
        &mut self,
        operator: Punctuator,
        operand: Node<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        let operand = self.promote(operand)?;
        let ty = operand.ty;
        match (operator, ty) {
            (Plus, Type::Value(..)) => self.as_value(operand),
            (Minus, Type::Value(..)) => self.negate(operand, span),
            (Tilde, Type::Value(scalar, _)) if !scalar.is_float() => self.operate(
                Caret,
                operand,
                self.constant(u64::MAX, Type::INT, span),
                ty,
                span,
            ),
            (Bang, Type::Value(..) | Type::Pointer(_)) => {
                self.operate(Equal, operand, self.constant(0, Type::INT, span), ty, span)
            }
            _ => self.fail(
                span,
                format!("invalid operand to '{}' ('{ty}')", operator.spelling()),
            ),
        }
    }

    pub(super) fn negate(&mut self, operand: Node<'a>, span: Span) -> Result<Node<'a>> {
        match operand.as_constant() {
            Some(bits) => Ok(self.constant(constant::negate(operand.ty, bits), operand.ty, span)),
            None => self.node(Kind::Negate(operand), operand.ty, span),
        }
    }

    /// The conditional operator.
    pub(super) fn choose(
        &mut self,
        condition: Node<'a>,
        yes: Node<'a>,
        no: Node<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        let (yes, no) = (self.rvalue(yes)?, self.rvalue(no)?);
        let ty = match (yes.ty, no.ty) {
            (Type::Value(a, 1), Type::Value(b, 1)) if condition.ty.is_vector() => Some(
                Type::Value(lane_for_choice(condition.ty, a, b), condition.ty.lanes()),
            ),
            (Type::Value(..), Type::Value(..)) => self.common_type(yes, no)?,
            (Type::Void, _) | (_, Type::Void) => Some(Type::Void),
            _ if yes.ty == no.ty && yes.ty.pointee().is_none() => Some(yes.ty),
            _ => self.common_pointer(yes, no, span)?,
        };
        let ty = ty.ok_or_else(|| self.invalid_operands("?:", yes, no, span))?;
        let mask = condition.ty;
        let condition = if mask.is_vector() {
            self.rvalue(condition)?
        } else {
            self.condition(condition)?
        };
        if mask.is_vector()
            && (mask.has_float_lanes() || mask.comparison_result() != ty.comparison_result())
        {
            return self.fail(
                span,
                format!("a condition of type '{mask}' cannot choose between '{ty}' values"),
            );
        }
        let (yes, no) = (self.convert(yes, ty)?, self.convert(no, ty)?);
        match condition
            .as_constant()
            .map(|bits| constant::convert(condition.ty, Type::BOOL, bits))
        {
            Some(holds) => self.as_value(if holds != 0 { yes } else { no }),
            None => self.node(Kind::Conditional(condition, yes, no), ty, span),
        }
    }

    /// An expression that `make` builds from a value that is computed once and may be used often.
    pub(super) fn with_copy(
        &mut self,
        value: Node<'a>,
        make: impl FnOnce(&mut Self, Node<'a>) -> Result<Node<'a>>,
    ) -> Result<Node<'a>> {
        let value = self.rvalue(value)?;
        if value.as_constant().is_some() || value.ty == Type::Void {
            return make(self, value);
        }
        let ty = Qualified::from(value.ty).in_space(Space::Private);
        let variable = self.new_variable("copy", ty, value.span, None);
        let parts = self.arena.alloc([(0, Part::Value(value))]);
        let statements = self.arena.alloc([Statement::Initialize(
            variable,
            self.arena.alloc(Initializer { parts }),
        )]);
        let copy = self.node(Kind::Variable(variable), value.ty, value.span)?;
        let result = make(self, copy)?;
        self.node(Kind::Block(statements, Some(result)), result.ty, value.span)
    }
}

/// The lane type for two scalars under a vector condition: theirs, without the promotions.
/// Literals and other integers take the width of the condition.
fn lane_for_choice(condition: Type, a: Scalar, b: Scalar) -> Scalar {
    let common = std::cmp::max_by_key(a, b, |&scalar| scalar as u8);
    let width = condition.lane_type().bytes().into();
    if common.is_float() || types::bytes(common) == width {
        common
    } else {
        types::signed_integer(width)
    }
}
