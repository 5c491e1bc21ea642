//! Declaration specifiers: storage classes, qualifiers and the base type.

use super::Parser;
use super::attributes::Attributes;
use super::scope::Binding;
use crate::diagnostics::{Reported, Result};
use crate::source::Span;
use crate::token::{Keyword, Punctuator, Token};
use crate::types::{Access, Qualified, Qualifiers, Scalar, Space, Type};

#[derive(Clone, Copy)]
pub(super) struct Specifiers<'a> {
    pub base: Qualified<'a>,
    /// `typedef`, `extern` or `static`.
    pub storage: Option<Keyword>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub attributes: Attributes<'a>,
    /// The name of the `typedef` or enumeration that the base type was written as.
    pub alias: Option<Token>,
    pub is_enumeration: bool,
}

/// The keywords that add up to an arithmetic type.
#[derive(Default)]
struct Words {
    core: Option<Keyword>,
    sign: Option<Keyword>,
    shorts: u8,
    longs: u8,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.core.is_none() && self.sign.is_none() && self.shorts == 0 && self.longs == 0
    }

    fn resolve<'a>(&self) -> Option<Type<'a>> {
        use Keyword::*;
        let pick = |signed, unsigned| {
            if self.sign == Some(Unsigned) {
                unsigned
            } else {
                signed
            }
        };
        let scalar = match (self.core, self.shorts, self.longs, self.sign) {
            (Some(Void), 0, 0, None) => return Some(Type::Void),
            (Some(Bool), 0, 0, None) => Scalar::Bool,
            (Some(Half), 0, 0, None) => Scalar::Half,
            (Some(Float), 0, 0, None) => Scalar::Float,
            (Some(Double), 0, 0, None) => Scalar::Double,
            (Some(Char), 0, 0, _) => pick(Scalar::Char, Scalar::UChar),
            (Some(Int) | None, 1, 0, _) => pick(Scalar::Short, Scalar::UShort),
            (Some(Int) | None, 0, 0, _) => pick(Scalar::Int, Scalar::UInt),
            (Some(Int) | None, 0, 1 | 2, _) => pick(Scalar::Long, Scalar::ULong),
            _ => return None,
        };
        Some(Type::Value(scalar, 1))
    }
}

impl<'a> Parser<'a> {
    /// Whether `token` can start a declaration or a type name.
    pub(super) fn starts_type(&mut self, token: Token) -> bool {
        match token.symbol.keyword() {
            // The table of keywords lists the specifiers first.
            Some(keyword) => keyword as u8 <= Keyword::Alignas as u8,
            None => {
                token.is_identifier() && matches!(self.lookup(token.symbol), Some(Binding::Type(_)))
            }
        }
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers<'a>> {
        use Keyword::*;
        let start = self.span();
        let mut found = Specifiers {
            base: Type::Void.into(),
            storage: None,
            is_inline: false,
            is_kernel: false,
            attributes: Attributes::default(),
            alias: None,
            is_enumeration: false,
        };
        let mut words = Words::default();
        let mut named: Option<Qualified> = None;
        let mut qualifiers = Qualifiers::default();
        let mut access = None;
        loop {
            let token = self.peek();
            let has_type = named.is_some() || !words.is_empty();
            let Some(keyword) = self.keyword() else {
                if has_type || !token.is_identifier() {
                    break;
                }
                named = Some(self.typedef_name(token)?);
                found.alias = Some(self.advance());
                continue;
            };
            if self.qualifier(&mut qualifiers)? {
                continue;
            }
            if keyword == Attribute {
                self.attributes(&mut found.attributes)?;
                continue;
            }
            if !self.starts_type(token) {
                break;
            }
            self.advance();
            let is_repeated = match keyword {
                Void | Bool | Char | Int | Half | Float | Double => {
                    words.core.replace(keyword).is_some()
                }
                Signed | Unsigned => words
                    .sign
                    .replace(keyword)
                    .is_some_and(|old| old != keyword),
                Short | Long => {
                    let count = if keyword == Short {
                        &mut words.shorts
                    } else {
                        &mut words.longs
                    };
                    *count += 1;
                    *count > 2
                }
                Struct | Union => named
                    .replace(self.record(keyword == Union)?.into())
                    .is_some(),
                Enum => {
                    (found.alias, found.is_enumeration) = (Some(self.peek()), true);
                    named.replace(self.enumeration()?.into()).is_some()
                }
                Typeof => named
                    .replace(self.bracketed(Self::type_of_operand)?)
                    .is_some(),
                ReadOnly => access.replace(Access::ReadOnly).is_some(),
                WriteOnly => access.replace(Access::WriteOnly).is_some(),
                ReadWrite => access.replace(Access::ReadWrite).is_some(),
                Typedef | Extern | Static => found.storage.replace(keyword).is_some(),
                _ => {
                    self.other_specifier(keyword, token, &mut found)?;
                    false
                }
            };
            if is_repeated || (named.is_some() && !words.is_empty()) {
                let word = self.text(token);
                let message = format!("cannot combine '{word}' with the specifiers before it");
                return self.fail(token.span, message);
            }
        }
        found.base = match (named, words.resolve()) {
            (Some(named), _) => named,
            (None, _) if words.is_empty() => return self.fail(self.span(), "expected a type"),
            (None, Some(ty)) => ty.into(),
            (None, None) => return self.fail(start, "these type specifiers name no type"),
        };
        self.add_qualifiers(&mut found.base, qualifiers, start)?;
        self.apply_vector_size(&mut found.base, &mut found.attributes)?;
        self.check_base(&mut found.base.ty, access, start)?;
        Ok(found)
    }

    fn other_specifier(
        &mut self,
        keyword: Keyword,
        token: Token,
        found: &mut Specifiers<'a>,
    ) -> Result<()> {
        match keyword {
            Keyword::Inline => found.is_inline = true,
            Keyword::Kernel => found.is_kernel = true,
            Keyword::Auto | Keyword::Register => {
                let message = format!("OpenCL C has no '{}' storage class", self.text(token));
                self.context.error(token.span, message);
            }
            Keyword::Alignas => {
                let align = self.bracketed(|this| match this.starts_type(this.peek()) {
                    true => Ok(this.type_name()?.align()),
                    false => this.alignment(),
                })?;
                found.attributes.align = found.attributes.align.max(Some(align));
            }
            _ => {}
        }
        Ok(())
    }

    fn typedef_name(&mut self, token: Token) -> Result<Qualified<'a>> {
        match self.lookup(token.symbol) {
            Some(Binding::Type(named)) => Ok(*named),
            Some(Binding::Poisoned) => Err(Reported),
            _ => self.fail(
                token.span,
                format!("unknown type name '{}'", self.text(token)),
            ),
        }
    }

    fn check_base(&mut self, ty: &mut Type<'a>, access: Option<Access>, span: Span) -> Result<()> {
        match (&mut *ty, access) {
            (Type::Image(..), _) if !self.target.images => {
                self.fail(span, "this device does not support images")
            }
            (Type::Image(..), Some(Access::ReadWrite)) if !self.has_version_2() => {
                self.fail(span, "'read_write' images need OpenCL C 2.0 or later")
            }
            (Type::Image(_, old), Some(access)) => {
                *old = access;
                Ok(())
            }
            (_, Some(_)) => self.fail(span, "an access qualifier applies only to an image"),
            _ => Ok(()),
        }
    }

    /// Takes a type qualifier or an address space, if one comes next.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> Result<bool> {
        let mut found = Qualifiers::default();
        match self.keyword() {
            Some(Keyword::Const) => found.is_const = true,
            Some(Keyword::Volatile) => found.is_volatile = true,
            Some(Keyword::Restrict) => found.is_restrict = true,
            Some(Keyword::Global) => found.space = Some(Space::Global),
            Some(Keyword::Local) => found.space = Some(Space::Local),
            Some(Keyword::Constant) => found.space = Some(Space::Constant),
            Some(Keyword::Private) => found.space = Some(Space::Private),
            Some(Keyword::Generic) if self.has_version_2() => found.space = Some(Space::Generic),
            Some(Keyword::Generic) => {
                let message = "the generic address space needs OpenCL C 2.0 or later";
                return self.fail(self.span(), message);
            }
            _ => return Ok(false),
        }
        let span = self.advance().span;
        *qualifiers = self.merge_qualifiers(*qualifiers, found, span)?;
        Ok(true)
    }

    fn add_qualifiers(&mut self, to: &mut Qualified, more: Qualifiers, span: Span) -> Result<()> {
        to.qualifiers = self.merge_qualifiers(to.qualifiers, more, span)?;
        Ok(())
    }

    fn merge_qualifiers(&mut self, a: Qualifiers, b: Qualifiers, span: Span) -> Result<Qualifiers> {
        if a.space.zip(b.space).is_some_and(|(a, b)| a != b) {
            return self.fail(span, "multiple address spaces specified for a type");
        }
        Ok(Qualifiers {
            is_const: a.is_const || b.is_const,
            is_volatile: a.is_volatile || b.is_volatile,
            is_restrict: a.is_restrict || b.is_restrict,
            space: a.space.or(b.space),
        })
    }

    /// The type that the operand of `typeof` names or has. That of an object does not keep its
    /// address space, so that `typeof(*pointer)` can declare a variable.
    pub(super) fn type_of_operand(&mut self) -> Result<Qualified<'a>> {
        if self.starts_type(self.peek()) {
            return self.type_name();
        }
        let operand = self.expression()?;
        let mut found = operand.object().unwrap_or(operand.ty.into());
        found.qualifiers.space = None;
        Ok(found)
    }

    pub(super) fn is_at_bracketed_type(&mut self) -> bool {
        self.peek().is(Punctuator::OpenParen) && self.starts_type(self.peek_ahead(1))
    }
}
