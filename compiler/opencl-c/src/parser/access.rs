//! Reaching objects and their parts: `*`, `&`, `[]`, members and vector components.

use super::Parser;
use crate::ast::{Kind, Node};
use crate::constant;
use crate::diagnostics::Result;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{Qualified, Scalar, Type};

/// A lane that no vector has. It stands for the fourth of three, which `hi` and `odd` reach.
const PADDING: u8 = u8::MAX;

impl<'a> Parser<'a> {
    pub(super) fn dereference(&mut self, pointer: Node<'a>, span: Span) -> Result<Node<'a>> {
        let pointer = self.rvalue(pointer)?;
        match pointer.ty.pointee() {
            Some(pointee) => self.node(Kind::Dereference(pointer), pointee.ty, span),
            None => self.fail(span, format!("'*' needs a pointer, not '{}'", pointer.ty)),
        }
    }

    pub(super) fn address_of(&mut self, operand: Node<'a>, span: Span) -> Result<Node<'a>> {
        let is_component = match operand.kind {
            Kind::Swizzle(..) => true,
            Kind::Element(base, _) => base.ty.is_vector(),
            _ => false,
        };
        match operand.object() {
            _ if is_component => self.fail(span, "cannot take the address of a vector component"),
            Some(object) if !matches!(object.ty, Type::Image(..) | Type::Sampler) => {
                self.take_address(operand, object, span)
            }
            _ => self.fail(
                span,
                format!(
                    "cannot take the address of a value of type '{}'",
                    operand.ty
                ),
            ),
        }
    }

    pub(super) fn take_address(
        &mut self,
        operand: Node<'a>,
        pointee: Qualified<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        operand
            .root_variable()
            .inspect(|variable| variable.may_change.set(true));
        self.node(Kind::AddressOf(operand), self.pointer_to(pointee), span)
    }

    pub(super) fn subscript(
        &mut self,
        base: Node<'a>,
        index: Node<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        let (base, index) = if base.ty.is_integer() {
            (index, base)
        } else {
            (base, index)
        };
        let index = self.rvalue(index)?;
        if !index.ty.is_integer() {
            return self.fail(
                index.span,
                format!("a subscript must be an integer, not '{}'", index.ty),
            );
        }
        let (element, length) = match base.ty {
            Type::Array(array) => (array.element, array.length),
            Type::Value(scalar, lanes @ 2..) => (Type::Value(scalar, 1), Some(lanes.into())),
            Type::Pointer(_) => {
                let pointer = self.offset(base, index, span)?;
                return self.dereference(pointer, span);
            }
            other => {
                return self.fail(
                    span,
                    format!("'{other}' is not an array, pointer or vector"),
                );
            }
        };
        if let (Some(bits), Some(length @ 1..)) = (index.as_constant(), length) {
            let position = constant::widen(index.ty, bits);
            if base.ty.is_vector() && (0..length.into()).contains(&position) {
                return self.swizzle(base, vec![position as u8], span);
            }
            // Code from a macro is often dead for the sizes that it does not suit.
            let is_written = span.expansion == 0 && index.span.expansion == 0;
            if is_written && (position < 0 || position > length.into()) {
                self.context.warning(
                    index.span,
                    format!("index {position} is outside '{}'", base.ty),
                );
            }
        }
        let index = self.convert(index, Type::LONG)?;
        self.node(Kind::Element(base, index), element, span)
    }

    /// Reads the name after a `.`, and selects it from `base`.
    pub(super) fn member(&mut self, mut base: Node<'a>) -> Result<Node<'a>> {
        let name = self.expect_name()?;
        if base.ty.is_vector() {
            return match components(self.text(name), base.ty.lanes()) {
                Some(picks) => self.swizzle(base, picks, name.span),
                None => {
                    let message = format!("'{}' has no components '{}'", base.ty, self.text(name));
                    self.fail(name.span, message)
                }
            };
        }
        while let Type::Record(record) = base.ty {
            let field = &record.fields()[self.field_index(record, name)?];
            base = self.node(Kind::Member(base, field), field.ty.ty, name.span)?;
            if field.name != Symbol::EMPTY {
                return Ok(base);
            }
        }
        let advice = if base.ty.pointee().is_some() {
            "; use '->'"
        } else {
            ""
        };
        self.fail(
            name.span,
            format!("'{}' is not a struct, union or vector{advice}", base.ty),
        )
    }

    fn swizzle(&mut self, mut base: Node<'a>, mut picks: Vec<u8>, span: Span) -> Result<Node<'a>> {
        if let Kind::Swizzle(inner, outer) = base.kind {
            for pick in &mut picks {
                *pick = outer.get(usize::from(*pick)).copied().unwrap_or(PADDING);
            }
            base = inner;
        }
        let ty = Type::Value(base.ty.scalar().unwrap_or(Scalar::Int), picks.len() as u8);
        self.node(
            Kind::Swizzle(base, self.arena.alloc_slice_copy(&picks)),
            ty,
            span,
        )
    }
}

/// The lanes that a name such as `xzy`, `s0F` or `hi` picks (OpenCL C 6.3.7).
fn components(name: &str, lanes: u8) -> Option<Vec<u8>> {
    let padded = lanes.next_power_of_two();
    let letters = |alphabet: &str| -> Option<Vec<u8>> {
        name.chars()
            .map(|letter| Some(alphabet.find(letter)? as u8))
            .collect()
    };
    let picks = match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => return Some((0..padded / 2).collect()),
        ("hi", _) => return Some((padded / 2..padded).collect()),
        ("even", _) => return Some((0..padded).step_by(2).collect()),
        ("odd", _) => return Some((1..padded).step_by(2).collect()),
        (_, Some(digits)) => digits
            .chars()
            .map(|digit| Some(digit.to_digit(16)? as u8))
            .collect(),
        _ => letters("xyzw").or_else(|| letters("rgba")),
    };
    picks.filter(|picks| {
        [1, 2, 3, 4, 8, 16].contains(&picks.len()) && picks.iter().all(|&pick| pick < lanes)
    })
}
