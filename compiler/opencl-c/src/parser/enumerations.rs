//! Enumerations. The type of one is the least integer type, from `int` on unless it is packed, that
//! holds all its values.

use super::Parser;
use super::attributes::Attributes;
use super::scope::{Binding, Namespace};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::Punctuator;
use crate::types::{Scalar, Type};

impl<'a> Parser<'a> {
    /// Reads what follows `enum`.
    pub(super) fn enumeration(&mut self) -> Result<Type<'a>> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let span = self.span();
        let tag = self.tag()?;
        if let (Some(tag), false) = (tag, self.take(Punctuator::OpenBrace)) {
            return match self
                .scopes
                .get(Namespace::Tag, tag.symbol)
                .map(|found| found.binding)
            {
                Some(Binding::Type(known)) if known.ty.is_integer() => Ok(known.ty),
                Some(_) => self.wrong_tag(tag),
                None => Ok(Type::UINT),
            };
        }
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        while !self.peek().is(Punctuator::CloseBrace) {
            let name = self.expect_name()?;
            self.attributes(&mut Attributes::default())?;
            if self.take(Punctuator::Assign) {
                next = self.nested(Self::integer_constant)?;
            }
            let ty = match i32::try_from(next) {
                Ok(_) => Type::INT,
                Err(_) => self.underlying_type(next, next, 4, name.span)?,
            };
            let bits = next as u64 & ty.lane_type().mask();
            self.declare(name.symbol, Binding::Enumerator(bits, ty), name.span)?;
            (least, greatest, next) = (next.min(least), next.max(greatest), next + 1);
            if !self.take(Punctuator::Comma) {
                break;
            }
        }
        self.expect(Punctuator::CloseBrace)?;
        self.attributes(&mut attributes)?;
        let ty = self.underlying_type(
            least,
            greatest,
            if attributes.is_packed { 1 } else { 4 },
            span,
        )?;
        if let Some(tag) = tag
            && let Some((_, earlier)) = self.scopes.get_innermost(Namespace::Tag, tag.symbol)
        {
            return Err(self.clash(
                span,
                format!("redefinition of '{}'", self.text(tag)),
                earlier,
            ));
        }
        self.declare_tag(tag, ty);
        Ok(ty)
    }

    fn underlying_type(
        &mut self,
        least: i128,
        most: i128,
        bytes: u32,
        span: Span,
    ) -> Result<Type<'a>> {
        use Scalar::*;
        let candidates = if least < 0 {
            [Char, Short, Int, Long]
        } else {
            [UChar, UShort, UInt, ULong]
        };
        let fits = |scalar: &Scalar| {
            let end = 1i128 << (scalar.bits() - u32::from(least < 0));
            scalar.bits() >= bytes * 8 && -end <= least && most < end
        };
        match candidates.into_iter().find(fits) {
            Some(scalar) => Ok(Type::Value(scalar, 1)),
            None => self.fail(span, "the enumeration's values fit no integer type"),
        }
    }
}
