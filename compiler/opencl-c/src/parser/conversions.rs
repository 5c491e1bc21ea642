//! Implicit conversions and casts (C99 6.3 and 6.5.16.1, OpenCL C 6.4 and 6.7.9).

use super::Parser;
use crate::ast::{Kind, Node};
use crate::constant::{self, Constant};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::types::{Qualified, Scalar, Space, Type};

/// How well a value suits a type, from best to worst. Overloads are chosen by it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    AddsQualifiers,
    Promotion,
    Conversion,
    ToGeneric,
    Splat,
    /// The last three are allowed with a warning.
    DropsQualifiers,
    OtherPointee,
    PointerAndInteger,
}

impl<'a> Parser<'a> {
    /// The value of an expression: an array decays, and a constant variable is folded.
    pub(super) fn rvalue(&mut self, value: Node<'a>) -> Result<Node<'a>> {
        match (value.ty, value.kind) {
            (Type::Array(array), _) => {
                let whole = value
                    .object()
                    .unwrap_or(Qualified::from(value.ty).in_space(Space::Private));
                let align = whole.align.filter(|&align| align < array.element.align());
                self.take_address(
                    value,
                    Qualified {
                        ty: array.element,
                        align,
                        ..whole
                    },
                    value.span,
                )
            }
            (Type::Value(_, 1) | Type::Sampler, Kind::Variable(variable))
                if variable.data.get().is_some() =>
            {
                match constant::evaluate(value) {
                    Some(Constant::Lanes(lanes)) => {
                        Ok(self.constant(lanes[0], value.ty, value.span))
                    }
                    _ => Ok(value),
                }
            }
            (Type::Record(record), _) if record.layout.get().is_none() => {
                self.fail(value.span, format_args!("'{}' is incomplete", value.ty))
            }
            _ => self.check_supported(value.ty, value.span).map(|()| value),
        }
    }

    /// Refuses a value that the device cannot compute with. Pointers to it and unused declarations
    /// are fine.
    pub(super) fn check_supported(&mut self, ty: Type<'a>, span: Span) -> Result<()> {
        let (extension, advice) = match ty.scalar() {
            Some(Scalar::Half) if !self.target.float16.native => {
                ("cl_khr_fp16", "; use vload_half and vstore_half")
            }
            Some(Scalar::Double) if !self.target.has_double() && !self.in_library => {
                ("cl_khr_fp64", "")
            }
            _ => return Ok(()),
        };
        self.fail(
            span,
            format!("'{ty}' needs {extension}, which this device does not have{advice}"),
        )
    }

    /// The value, after the integer promotions.
    pub(super) fn promote(&mut self, value: Node<'a>) -> Result<Node<'a>> {
        let value = self.rvalue(value)?;
        match value.ty {
            Type::Value(scalar, 1) => self.convert(value, Type::Value(promoted(scalar), 1)),
            _ => Ok(value),
        }
    }

    pub(super) fn condition(&mut self, value: Node<'a>) -> Result<Node<'a>> {
        let value = self.rvalue(value)?;
        if !value.ty.is_scalar() {
            let advice = if value.ty.is_vector() {
                "; use any() or all()"
            } else {
                ""
            };
            let message = format!("a condition must be a scalar, not '{}'{advice}", value.ty);
            return self.fail(value.span, message);
        }
        Ok(value)
    }

    /// Converts a value to a type that it is known to convert to.
    pub(super) fn convert(&mut self, value: Node<'a>, ty: Type<'a>) -> Result<Node<'a>> {
        let span = value.span;
        self.check_supported(ty, span)?;
        match (ty, value.as_constant()) {
            _ if value.ty == ty => Ok(value),
            (Type::Value(scalar, 2..), _) if !value.ty.is_vector() => {
                let mut lane = self.convert(value, Type::Value(scalar, 1))?;
                // OpenCL C 6.4.2: in a vector of integers, true has all bits set.
                if value.ty == Type::BOOL && !scalar.is_float() {
                    lane = self.negate(lane, span)?;
                }
                self.node(Kind::Splat(lane), ty, span)
            }
            (Type::Void, _) | (_, None) => self.node(Kind::Convert(value), ty, span),
            (_, Some(bits)) => Ok(self.constant(constant::convert(value.ty, ty, bits), ty, span)),
        }
    }

    /// Converts as an assignment does. `action` says what for, as in "passing".
    pub(super) fn convert_implicitly(
        &mut self,
        value: Node<'a>,
        ty: Type<'a>,
        action: &str,
    ) -> Result<Node<'a>> {
        let value = self.rvalue(value)?;
        let from = value.ty;
        let doubt = match fit(value, ty) {
            Some(Fit::DropsQualifiers) => "discards qualifiers",
            Some(Fit::OtherPointee) => "mixes incompatible pointer types",
            Some(Fit::PointerAndInteger) => "converts between a pointer and an integer",
            Some(_) => return self.convert(value, ty),
            None => {
                let reason = refusal(from, ty);
                let message = format!("cannot convert '{from}' to '{ty}' when {action}{reason}");
                return self.fail(value.span, message);
            }
        };
        self.context.warning(
            value.span,
            format!("converting '{from}' to '{ty}' when {action} {doubt}"),
        );
        self.convert(value, ty)
    }

    pub(super) fn cast(&mut self, value: Node<'a>, ty: Type<'a>, span: Span) -> Result<Node<'a>> {
        let value = self.rvalue(value)?;
        let is_allowed = match (value.ty, ty) {
            (_, Type::Void) => true,
            (Type::Pointer(_), Type::Pointer(_))
            | (Type::Image(..) | Type::Sampler | Type::Event, Type::Value(_, 1))
                if self.in_library =>
            {
                true
            }
            (Type::Pointer(from), Type::Pointer(to)) => {
                encloses(from.space(), to.space()) || fit(value, ty).is_some()
            }
            _ => fit(value, ty).is_some(),
        };
        if !is_allowed {
            let (from, reason) = (value.ty, refusal(value.ty, ty));
            return self.fail(span, format!("cannot cast '{from}' to '{ty}'{reason}"));
        }
        let converted = self.convert(value, ty)?;
        self.as_value(converted)
    }

    /// The same value, but not an lvalue.
    pub(super) fn as_value(&mut self, value: Node<'a>) -> Result<Node<'a>> {
        match value.object() {
            Some(_) => self.node(Kind::Convert(value), value.ty, value.span),
            None => Ok(value),
        }
    }
}

pub(super) fn promoted(scalar: Scalar) -> Scalar {
    if scalar.is_float() || scalar.bits() >= 32 {
        scalar
    } else {
        Scalar::Int
    }
}

/// The type of the usual arithmetic conversions. `Scalar` is declared in order of rank.
pub(super) fn common_scalar(left: Scalar, right: Scalar) -> Scalar {
    std::cmp::max_by_key(promoted(left), promoted(right), |&scalar| scalar as u8)
}

pub(super) fn is_null(value: Node) -> bool {
    match value.ty {
        Type::Pointer(pointee) => {
            let is_plain = matches!(pointee.space(), Space::Private | Space::Generic);
            pointee.ty == Type::Void && is_plain && value.as_constant() == Some(0)
        }
        _ => constant::integer(value) == Some(0),
    }
}

/// Whether every address in `inner` is one in `outer`.
pub(super) fn encloses(outer: Space, inner: Space) -> bool {
    outer == inner || (outer == Space::Generic && inner != Space::Constant)
}

/// How a value converts to a type without a cast, if it does.
pub(super) fn fit<'a>(value: Node<'a>, ty: Type<'a>) -> Option<Fit> {
    let from = value.ty;
    Some(match (from, ty) {
        (Type::Value(a, m), Type::Value(b, n)) if a == b && m == n => Fit::Exact,
        (Type::Value(from, 1), Type::Value(to, 1)) => {
            let widens = (from, to) == (Scalar::Float, Scalar::Double);
            if widens || promoted(from) == to {
                Fit::Promotion
            } else {
                Fit::Conversion
            }
        }
        (Type::Value(_, 1), Type::Value(..)) => Fit::Splat,
        (Type::Value(..), Type::Value(..)) => return None,
        _ if from == ty => Fit::Exact,
        (_, Type::Pointer(_) | Type::Event) if is_null(value) => Fit::Conversion,
        (Type::Pointer(from), Type::Pointer(to)) => return pointer_fit(from, to),
        (Type::Pointer(_), Type::BOOL) => Fit::Conversion,
        (Type::Pointer(_), _) if ty.is_integer() => Fit::PointerAndInteger,
        (_, Type::Pointer(_)) if from.is_integer() => Fit::PointerAndInteger,
        (_, Type::Sampler) if constant::integer(value).is_some() => Fit::Conversion,
        _ => return None,
    })
}

fn pointer_fit<'a>(from: &Qualified<'a>, to: &Qualified<'a>) -> Option<Fit> {
    if !encloses(to.space(), from.space()) {
        return None;
    }
    let (old, new) = (from.qualifiers, to.qualifiers);
    let has_void = from.ty == Type::Void || to.ty == Type::Void;
    Some(if !has_void && !from.ty.is_compatible(to.ty) {
        Fit::OtherPointee
    } else if (old.is_const && !to.is_read_only()) || (old.is_volatile && !new.is_volatile) {
        Fit::DropsQualifiers
    } else if from.space() != to.space() {
        Fit::ToGeneric
    } else if from.ty != to.ty {
        Fit::Conversion
    } else {
        Fit::AddsQualifiers
    })
}

/// The end of the message for a conversion that is not allowed.
fn refusal<'a>(from: Type<'a>, to: Type<'a>) -> String {
    match (from, to) {
        (Type::Pointer(_), Type::Pointer(_)) => ": the address spaces differ".into(),
        (Type::Value(_, m), Type::Value(_, n)) if m == n => {
            format!("; use convert_{to}() or as_{to}()")
        }
        _ => String::new(),
    }
}
