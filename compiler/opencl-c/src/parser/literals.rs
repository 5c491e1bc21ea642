//! Numbers, characters, strings and vector literals as expressions.

use clinker_ir::Linkage;

use super::Parser;
use crate::ast::{Data, Kind, Node};
use crate::constant;
use crate::diagnostics::Result;
use crate::literal::{self, Integer, Number};
use crate::source::Span;
use crate::token::TokenKind;
use crate::types::{Qualified, Scalar, Space, Type};

impl<'a> Parser<'a> {
    pub(super) fn number(&mut self) -> Result<Node<'a>> {
        let token = self.advance();
        let parsed = literal::number(self.text(token)).and_then(|number| match number {
            Number::Integer(integer) => Ok((integer.value, integer_type(&integer))),
            Number::Float { digits, bits } => {
                let scalar = self.float_type(bits);
                let ty = Type::Value(scalar, 1);
                Ok((
                    constant::float_bits(ty, literal::float_value(digits, scalar.bits())?),
                    ty,
                ))
            }
        });
        let (bits, ty) = parsed.or_else(|message| self.fail(token.span, message))?;
        self.check_supported(ty, token.span)?;
        Ok(self.constant(bits, ty, token.span))
    }

    /// The type of a literal whose suffix asks for that many bits.
    pub(super) fn float_type(&self, bits: Option<u32>) -> Scalar {
        let wants_single = bits.is_none() && self.options.single_precision_constant;
        match bits {
            Some(16) => Scalar::Half,
            Some(32) => Scalar::Float,
            _ if self.target.has_double() && (self.in_library || !wants_single) => Scalar::Double,
            _ => Scalar::Float,
        }
    }

    pub(super) fn character(&mut self) -> Result<Node<'a>> {
        let token = self.advance();
        let value = literal::character(self.text(token));
        let value = value.or_else(|message| self.fail(token.span, message))?;
        Ok(self.constant(value as u64, Type::INT, token.span))
    }

    /// Reads adjacent string literals, and gives their bytes without a terminator.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.peek().kind == TokenKind::String {
            let token = self.advance();
            let appended = literal::append_string(self.text(token), &mut bytes);
            appended.or_else(|message| self.fail(token.span, message))?;
        }
        Ok(bytes)
    }

    pub(super) fn string(&mut self, mut bytes: Vec<u8>, span: Span) -> Result<Node<'a>> {
        bytes.push(0);
        let variable = match self.strings.get(&bytes[..]) {
            Some(&known) => known,
            None => {
                let ty = self.array_of(Type::CHAR, Some(bytes.len() as u64), span)?;
                let ty = Qualified::from(ty).in_space(Space::Constant);
                let variable = self.new_variable("string", ty, span, Some(Linkage::Internal));
                let bytes = &*self.arena.alloc_slice_copy(&bytes);
                variable.data.set(Some(self.arena.alloc(Data {
                    bytes,
                    pointers: &[],
                })));
                self.strings.insert(bytes, variable);
                variable
            }
        };
        self.node(Kind::Variable(variable), variable.ty.get().ty, span)
    }

    /// A vector from scalars and shorter vectors (OpenCL C 6.3.6).
    pub(super) fn vector_from_parts(
        &mut self,
        ty: Type<'a>,
        parts: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        let scalar = ty.scalar().unwrap_or(Scalar::Int);
        let mut converted = Vec::with_capacity(parts.len());
        for part in parts {
            let wanted = Type::Value(scalar, part.ty.lanes());
            converted.push(self.convert_implicitly(part, wanted, "initializing")?);
        }
        let given: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if given != usize::from(ty.lanes()) {
            let expected = ty.lanes();
            return self.fail(
                span,
                format!("'{ty}' needs {expected} elements, but has {given}"),
            );
        }
        self.node(
            Kind::Vector(self.arena.alloc_slice_copy(&converted)),
            ty,
            span,
        )
    }
}

/// The first type that holds the value, of those that C99 6.4.4.1 lists for its form.
fn integer_type<'a>(integer: &Integer) -> Type<'a> {
    let Integer {
        value,
        is_decimal,
        is_unsigned,
        is_long,
    } = *integer;
    if !is_long && !is_unsigned && i32::try_from(value).is_ok() {
        Type::INT
    } else if !is_long && (is_unsigned || !is_decimal) && u32::try_from(value).is_ok() {
        Type::UINT
    } else if !is_unsigned && i64::try_from(value).is_ok() {
        Type::LONG
    } else {
        Type::ULONG
    }
}
