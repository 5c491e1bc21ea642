//! What looks like a call but is no function of the library: `as_type`, `to_global` and its
//! relatives, `_Generic`, and clang's `__builtin_` forms.

use clinker_ir::Op;

use super::Parser;
use crate::ast::{Kind, Node};
use crate::constant;
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::{Keyword, Punctuator, Token};
use crate::types::{Qualified, Scalar, Space, Type};

/// Reads what is between the brackets.
type Form = for<'a> fn(&mut Parser<'a>, Span) -> Result<Node<'a>>;

/// The forms, without their prefix `__builtin_`.
const FORMS: &[(&str, Form)] = &[
    ("inff", |parser, span| {
        parser.special_float(f64::INFINITY, 32, span)
    }),
    ("inf", |parser, span| {
        parser.special_float(f64::INFINITY, 64, span)
    }),
    ("huge_valf", |parser, span| {
        parser.special_float(f64::INFINITY, 32, span)
    }),
    ("huge_val", |parser, span| {
        parser.special_float(f64::INFINITY, 64, span)
    }),
    ("nanf", |parser, span| {
        parser.special_float(f64::NAN, 32, span)
    }),
    ("nan", |parser, span| {
        parser.special_float(f64::NAN, 64, span)
    }),
    ("expect", |parser, _| parser.expectation()),
    ("expect_with_probability", |parser, _| parser.expectation()),
    ("unpredictable", |parser, _| parser.expectation()),
    ("assume", |parser, span| parser.hint(span)),
    ("prefetch", |parser, span| parser.hint(span)),
    ("unreachable", |parser, span| parser.hint(span)),
    ("assume_aligned", |parser, _| parser.first_operand()),
    ("offsetof", |parser, span| parser.offset_of(span)),
    ("constant_p", |parser, span| {
        let is_constant = constant::evaluate(parser.assignment()?).is_some();
        Ok(parser.constant(is_constant.into(), Type::INT, span))
    }),
    ("types_compatible_p", |parser, span| {
        let first = parser.type_name()?.ty;
        parser.expect(Punctuator::Comma)?;
        let is_compatible = first.is_compatible(parser.type_name()?.ty);
        Ok(parser.constant(is_compatible.into(), Type::INT, span))
    }),
    ("choose_expr", |parser, _| {
        let holds = parser.integer_constant()? != 0;
        parser.expect(Punctuator::Comma)?;
        let first = parser.assignment()?;
        parser.expect(Punctuator::Comma)?;
        parser
            .assignment()
            .map(|second| if holds { first } else { second })
    }),
    ("astype", |parser, span| {
        let (value, ty) = parser.value_and_type()?;
        parser.reinterpret(value, ty, span)
    }),
    ("convertvector", |parser, span| {
        match parser.value_and_type()? {
            (value, ty) if ty.is_vector() && ty.lanes() == value.ty.lanes() => {
                parser.convert(value, ty)
            }
            (value, ty) => parser.fail(span, format!("cannot convert '{}' to '{ty}'", value.ty)),
        }
    }),
];

/// The forms that are a function of the library on one type: its name, that type, and whether the
/// result is an `int`.
#[rustfmt::skip]
const ALIASES: &[(&str, &str, Scalar, bool)] = &[
    ("clz", "clz", Scalar::UInt, true), ("clzl", "clz", Scalar::ULong, true),
    ("clzll", "clz", Scalar::ULong, true),
    ("ctz", "ctz", Scalar::UInt, true), ("ctzl", "ctz", Scalar::ULong, true),
    ("ctzll", "ctz", Scalar::ULong, true),
    ("popcount", "popcount", Scalar::UInt, true), ("popcountl", "popcount", Scalar::ULong, true),
    ("popcountll", "popcount", Scalar::ULong, true),
    ("rotateleft32", "rotate", Scalar::UInt, false), ("rotateleft64", "rotate", Scalar::ULong, false),
    ("fabsf", "fabs", Scalar::Float, false), ("fabs", "fabs", Scalar::Double, false),
    ("sqrtf", "sqrt", Scalar::Float, false), ("sqrt", "sqrt", Scalar::Double, false),
    ("fmaf", "fma", Scalar::Float, false), ("fma", "fma", Scalar::Double, false),
    ("fminf", "fmin", Scalar::Float, false), ("fmin", "fmin", Scalar::Double, false),
    ("fmaxf", "fmax", Scalar::Float, false), ("fmax", "fmax", Scalar::Double, false),
    ("copysignf", "copysign", Scalar::Float, false), ("copysign", "copysign", Scalar::Double, false),
];

/// The conversions from the generic address space, in the order of `Op::SpaceOf`'s results.
const NAMED_SPACES: [(&str, Space); 3] = [
    ("to_global", Space::Global),
    ("to_local", Space::Local),
    ("to_private", Space::Private),
];

pub(crate) fn knows_builtin(name: &str) -> bool {
    name.strip_prefix("__builtin_").is_some_and(|name| {
        FORMS.iter().any(|row| row.0 == name) || ALIASES.iter().any(|row| row.0 == name)
    })
}

impl<'a> Parser<'a> {
    /// Reads the rest of the form that `name` starts, if it starts one.
    pub(super) fn special_form(&mut self, token: Token) -> Option<Result<Node<'a>>> {
        let (name, span) = (self.name(token.symbol), token.span);
        if let Some(ty) = name
            .strip_prefix("as_")
            .and_then(|name| self.predeclared_type(name))
        {
            let operand = self.bracketed(Self::assignment);
            return Some(operand.and_then(|value| self.reinterpret(value, ty, span)));
        }
        if let Some(operation) = name.strip_prefix("__ir_").filter(|_| self.in_library) {
            return Some(self.intrinsic(operation, span));
        }
        if let Some(index) = NAMED_SPACES.iter().position(|row| row.0 == name) {
            return self
                .has_version_2()
                .then(|| self.narrow_pointer(index, span));
        }
        if name == "printf" || name == "__builtin_printf" {
            return Some(self.printf(token));
        }
        let name = name.strip_prefix("__builtin_")?;
        if let Some((_, form)) = FORMS.iter().find(|row| row.0 == name) {
            return Some(self.bracketed(|this| form(this, span)));
        }
        let &(_, function, scalar, gives_int) = ALIASES.iter().find(|row| row.0 == name)?;
        let function = self.library_function(function, Some(Type::Value(scalar, 1)))?;
        let call = self
            .arguments()
            .and_then(|arguments| self.call_function(function, &arguments, span));
        Some(call.and_then(|call| self.convert(call, if gives_int { Type::INT } else { call.ty })))
    }

    fn reinterpret(&mut self, value: Node<'a>, ty: Type<'a>, span: Span) -> Result<Node<'a>> {
        let value = self.rvalue(value)?;
        let is_plain = |ty: Type| match ty {
            Type::Value(scalar, _) => scalar != Scalar::Bool,
            Type::Sampler | Type::Event => self.in_library,
            _ => ty.pointee().is_some(),
        };
        if !is_plain(value.ty) || !is_plain(ty) || value.ty.size() != ty.size() {
            let message = format!(
                "cannot reinterpret '{}' as '{ty}': both must be scalars or vectors of one size",
                value.ty
            );
            return self.fail(span, message);
        }
        self.check_supported(ty, span)?;
        match value.as_constant() {
            Some(bits) if !ty.is_vector() => Ok(self.constant(bits, ty, span)),
            _ => self.node(Kind::Reinterpret(value), ty, span),
        }
    }

    fn narrow_pointer(&mut self, index: usize, span: Span) -> Result<Node<'a>> {
        let (name, space) = NAMED_SPACES[index];
        let pointer = self.bracketed(Self::assignment)?;
        self.with_copy(pointer, |this, pointer| {
            let Some(pointee) = pointer
                .ty
                .pointee()
                .filter(|found| found.space() != Space::Constant)
            else {
                return this.fail(
                    span,
                    format!("'{name}' needs a generic pointer, not '{}'", pointer.ty),
                );
            };
            let ty = this.pointer_to(pointee.in_space(space));
            let found = this.node(
                Kind::Intrinsic(Op::SpaceOf, this.arena.alloc([pointer])),
                Type::INT,
                span,
            )?;
            let matches = this.binary(
                Punctuator::Equal,
                found,
                this.constant(index as u64, Type::INT, span),
                span,
            )?;
            let narrowed = this.convert(pointer, ty)?;
            this.choose(matches, narrowed, this.constant(0, ty, span), span)
        })
    }

    fn special_float(&mut self, value: f64, bits: u32, span: Span) -> Result<Node<'a>> {
        self.string_bytes()?;
        let ty = Type::Value(self.float_type(Some(bits)), 1);
        Ok(self.constant(constant::float_bits(ty, value), ty, span))
    }

    fn first_operand(&mut self) -> Result<Node<'a>> {
        let value = self.assignment()?;
        while self.take(Punctuator::Comma) {
            self.assignment()?;
        }
        self.rvalue(value)
    }

    fn expectation(&mut self) -> Result<Node<'a>> {
        let value = self.first_operand()?;
        self.cast(value, Type::LONG, value.span)
    }

    fn hint(&mut self, span: Span) -> Result<Node<'a>> {
        self.expression_list(Punctuator::CloseParen)?;
        self.convert(self.constant(0, Type::INT, span), Type::Void)
    }

    fn value_and_type(&mut self) -> Result<(Node<'a>, Type<'a>)> {
        let value = self.assignment()?;
        self.expect(Punctuator::Comma)?;
        Ok((value, self.type_name()?.ty))
    }

    fn offset_of(&mut self, span: Span) -> Result<Node<'a>> {
        let whole = self.type_name()?;
        self.expect(Punctuator::Comma)?;
        let object = self.dereference(self.constant(0, self.pointer_to(whole), span), span)?;
        let member = self.member(object)?;
        let part = self.postfix(member)?;
        let address = self.address_of(part, span)?;
        self.convert(address, Type::ULONG)
    }

    /// Reads what is between the brackets of `_Generic`.
    pub(super) fn generic_selection(&mut self) -> Result<Node<'a>> {
        let control = self.assignment()?;
        let ty = self.rvalue(control)?.ty;
        let (mut chosen, mut fallback) = (None, None);
        while self.take(Punctuator::Comma) {
            let association: Option<Qualified> = match self.take_keyword(Keyword::Default) {
                true => None,
                false => Some(self.type_name()?),
            };
            self.expect(Punctuator::Colon)?;
            let value = self.assignment()?;
            match association {
                Some(association) if association.ty == ty => chosen = Some(value),
                Some(_) => {}
                None => fallback = Some(value),
            }
        }
        let missing = || {
            self.context
                .error(control.span, format!("'_Generic' has no case for '{ty}'"))
        };
        chosen.or(fallback).ok_or_else(missing)
    }
}
