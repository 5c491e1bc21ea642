//! The operators on pointers: arithmetic, comparison, and the type that two of them share.

use super::Parser;
use super::conversions::{encloses, is_null};
use crate::ast::{Kind, Node};
use crate::constant::is_comparison;
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::Punctuator::{self, *};
use crate::types::Type;

impl<'a> Parser<'a> {
    pub(super) fn pointer_operation(
        &mut self,
        operator: Punctuator,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Result<Option<Node<'a>>> {
        let result = match (left.ty, operator, right.ty) {
            (Type::Pointer(_), Plus, index) if index.is_integer() => self.offset(left, right, span),
            (index, Plus, Type::Pointer(_)) if index.is_integer() => self.offset(right, left, span),
            (Type::Pointer(_), Minus, index) if index.is_integer() => {
                let forward = self.convert(right, Type::LONG)?;
                let backward = self.negate(forward, span)?;
                self.offset(left, backward, span)
            }
            (Type::Pointer(a), Minus, Type::Pointer(b)) if a.ty.is_compatible(b.ty) => {
                let stride = self.stride(a.ty, span)?.max(1);
                self.common_pointer(left, right, span)?;
                let bytes = self.operate(Minus, left, right, Type::ULONG, span)?;
                let (operator, operand) = match stride.is_power_of_two() {
                    true => (ShiftRight, stride.trailing_zeros().into()),
                    false => (Slash, stride),
                };
                self.operate(
                    operator,
                    bytes,
                    self.constant(operand, Type::LONG, span),
                    Type::LONG,
                    span,
                )
            }
            _ if is_comparison(operator) => match self.common_pointer(left, right, span)? {
                Some(ty) => self.operate(operator, left, right, ty, span),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        result.map(Some)
    }

    fn stride(&mut self, pointee: Type<'a>, span: Span) -> Result<u64> {
        match pointee.stride() {
            Some(size) => Ok(size),
            None => self.fail(
                span,
                format!("arithmetic on a pointer to incomplete type '{pointee}'"),
            ),
        }
    }

    pub(super) fn offset(
        &mut self,
        pointer: Node<'a>,
        index: Node<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        self.stride(
            pointer
                .ty
                .pointee()
                .map_or(Type::Void, |pointee| pointee.ty),
            span,
        )?;
        let index = self.convert(index, Type::LONG)?;
        self.node(Kind::Offset(pointer, index), pointer.ty, span)
    }

    /// The type that a comparison or a conditional gives two operands of which one is a pointer.
    pub(super) fn common_pointer(
        &mut self,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Result<Option<Type<'a>>> {
        let (a, b) = match (left.ty, right.ty) {
            (Type::Pointer(_), _) if is_null(right) => return Ok(Some(left.ty)),
            (_, Type::Pointer(_)) if is_null(left) => return Ok(Some(right.ty)),
            (Type::Pointer(a), Type::Pointer(b)) => (a, b),
            (pointer @ Type::Pointer(_), other) | (other, pointer @ Type::Pointer(_))
                if other.is_integer() =>
            {
                self.context.warning(
                    span,
                    format!("'{pointer}' is mixed with the integer type '{other}'"),
                );
                return Ok(Some(pointer));
            }
            _ => return Ok(None),
        };
        let mut common = if encloses(a.space(), b.space()) {
            *a
        } else {
            *b
        };
        if !encloses(common.space(), a.space()) {
            let message = format!(
                "'{}' and '{}' point to different address spaces",
                left.ty, right.ty
            );
            return self.fail(span, message);
        }
        if !a.ty.is_compatible(b.ty) {
            if a.ty != Type::Void && b.ty != Type::Void {
                let message = format!(
                    "'{}' and '{}' are distinct pointer types",
                    left.ty, right.ty
                );
                self.context.warning(span, message);
            }
            common.ty = Type::Void;
        }
        common.qualifiers.is_const = a.qualifiers.is_const || b.qualifiers.is_const;
        common.qualifiers.is_volatile = a.qualifiers.is_volatile || b.qualifiers.is_volatile;
        common.align = Some(a.align().min(b.align()));
        Ok(Some(self.pointer_to(common)))
    }
}
