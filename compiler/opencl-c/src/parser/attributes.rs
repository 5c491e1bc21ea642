//! `__attribute__((...))`. Those that change meaning are collected, hints are dropped, and unknown
//! ones get a warning.

use clinker_ir::Unroll;

use super::Parser;
use crate::ast::KernelAttributes;
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::{Keyword, Punctuator, TokenKind};
use crate::types::{self, Qualified, Type};

/// The greatest alignment that may be asked for, and what `aligned` alone means.
const LARGEST_ALIGNMENT: u32 = 1 << 16;
const DEFAULT_ALIGNMENT: u32 = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct Attributes<'a> {
    pub align: Option<u32>,
    pub is_packed: bool,
    pub is_overloadable: bool,
    pub is_weak: bool,
    pub vector: Option<(VectorSize, Span)>,
    pub unroll: Option<Unroll>,
    pub kernel: KernelAttributes<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum VectorSize {
    Lanes(u32),
    Bytes(u32),
}

type Reader = for<'a> fn(&mut Parser<'a>, &mut Attributes<'a>) -> Result<()>;

const MEANINGFUL: &[(&str, Reader)] = &[
    ("aligned", |parser, found| {
        let align = match parser.peek().is(Punctuator::OpenParen) {
            true => parser.bracketed(Parser::alignment)?,
            false => DEFAULT_ALIGNMENT,
        };
        found.align = found.align.max(Some(align));
        Ok(())
    }),
    ("packed", |_, found| {
        found.is_packed = true;
        Ok(())
    }),
    ("overloadable", |_, found| {
        found.is_overloadable = true;
        Ok(())
    }),
    ("weak", |_, found| {
        found.is_weak = true;
        Ok(())
    }),
    ("ext_vector_type", |parser, found| {
        let span = parser.span();
        found.vector = Some((VectorSize::Lanes(parser.bracketed(Parser::positive)?), span));
        Ok(())
    }),
    ("vector_size", |parser, found| {
        let span = parser.span();
        found.vector = Some((VectorSize::Bytes(parser.bracketed(Parser::positive)?), span));
        Ok(())
    }),
    ("opencl_unroll_hint", |parser, found| {
        found.unroll = Some(match parser.peek().is(Punctuator::OpenParen) {
            true => Unroll::By(parser.bracketed(Parser::positive)?),
            false => Unroll::Full,
        });
        Ok(())
    }),
    ("reqd_work_group_size", |parser, found| {
        found.kernel.required_size = Some(parser.bracketed(Parser::work_group_size)?);
        Ok(())
    }),
    ("work_group_size_hint", |parser, found| {
        found.kernel.size_hint = Some(parser.bracketed(Parser::work_group_size)?);
        Ok(())
    }),
    ("vec_type_hint", |parser, found| {
        found.kernel.type_hint = Some(parser.bracketed(Parser::type_name)?.ty);
        Ok(())
    }),
    ("intel_reqd_sub_group_size", |parser, found| {
        found.kernel.sub_group_size = Some(parser.bracketed(Parser::sub_group_size)?);
        Ok(())
    }),
];

#[rustfmt::skip]
const HINTS: &[&str] = &[
    "align_value", "always_inline", "annotate", "artificial", "cold", "const", "convergent",
    "deprecated", "endian", "fallthrough", "flatten", "format", "hot", "malloc", "may_alias",
    "maybe_unused", "nodebug", "noduplicate", "noinline", "nonnull", "noreturn", "nosvm", "nothrow",
    "optnone", "pure", "unused", "used", "visibility", "warn_unused_result",
];

fn plain_name(name: &str) -> &str {
    name.strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"))
        .unwrap_or(name)
}

pub(crate) fn knows_attribute(name: &str) -> bool {
    let name = plain_name(name);
    HINTS.contains(&name) || MEANINGFUL.iter().any(|row| row.0 == name)
}

impl<'a> Parser<'a> {
    /// Adds the attributes that come next, if any, to `found`.
    pub(super) fn attributes(&mut self, found: &mut Attributes<'a>) -> Result<()> {
        while self.take_keyword(Keyword::Attribute) {
            self.bracketed(|this| this.bracketed(|this| this.attribute_list(found)))?;
        }
        Ok(())
    }

    fn attribute_list(&mut self, found: &mut Attributes<'a>) -> Result<()> {
        loop {
            if self.peek().is_identifier() {
                let token = self.advance();
                let name = plain_name(self.text(token));
                if let Some((_, read)) = MEANINGFUL.iter().find(|row| row.0 == name) {
                    read(self, found)?;
                } else {
                    if !HINTS.contains(&name) {
                        let message = format!("unknown attribute '{name}' ignored");
                        self.context.warning(token.span, message);
                    }
                    self.skip_bracketed();
                }
            }
            if !self.take(Punctuator::Comma) {
                return Ok(());
            }
        }
    }

    pub(super) fn skip_bracketed(&mut self) {
        let mut depth = u32::from(self.take(Punctuator::OpenParen));
        while depth > 0 && self.peek().kind != TokenKind::End {
            let token = self.advance();
            depth += u32::from(token.is(Punctuator::OpenParen));
            depth -= u32::from(token.is(Punctuator::CloseParen));
        }
    }

    pub(super) fn positive(&mut self) -> Result<u32> {
        let span = self.span();
        match u32::try_from(self.integer_constant()?) {
            Ok(value @ 1..) => Ok(value),
            _ => self.fail(span, "expected a positive number that fits in 32 bits"),
        }
    }

    pub(super) fn alignment(&mut self) -> Result<u32> {
        let span = self.span();
        let align = self.positive()?;
        if !align.is_power_of_two() || align > LARGEST_ALIGNMENT {
            let message = format!("an alignment must be a power of 2 up to {LARGEST_ALIGNMENT}");
            return self.fail(span, message);
        }
        Ok(align)
    }

    fn work_group_size(&mut self) -> Result<[u32; 3]> {
        let mut size = [self.positive()?; 3];
        for extent in &mut size[1..] {
            self.expect(Punctuator::Comma)?;
            *extent = self.positive()?;
        }
        Ok(size)
    }

    fn sub_group_size(&mut self) -> Result<u32> {
        let (span, supported) = (self.span(), self.target.sub_group_size);
        match self.positive()? {
            size if size == supported => Ok(size),
            size => self.fail(
                span,
                format!("this device has sub-groups of {supported}, not {size}"),
            ),
        }
    }

    /// Makes `base` the vector type that its attributes ask for, if they do.
    pub(super) fn apply_vector_size(
        &mut self,
        base: &mut Qualified<'a>,
        attributes: &mut Attributes<'a>,
    ) -> Result<()> {
        let Some((size, span)) = attributes.vector.take() else {
            return Ok(());
        };
        let (Type::Value(scalar, 1), false) = (base.ty, base.ty == Type::BOOL) else {
            return self.fail(
                span,
                format_args!("invalid vector element type '{}'", base.ty),
            );
        };
        let lanes = match size {
            VectorSize::Lanes(lanes) => lanes,
            VectorSize::Bytes(bytes) => bytes / types::bytes(scalar) as u32,
        };
        if ![2, 3, 4, 8, 16].contains(&lanes) {
            return self.fail(span, "a vector has 2, 3, 4, 8 or 16 elements");
        }
        base.ty = Type::Value(scalar, lanes as u8);
        Ok(())
    }
}
