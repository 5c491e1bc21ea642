//! Assignments, increments and decrements, and what they may change (C99 6.5.16).

use super::Parser;
use super::records::has_const_member;
use crate::ast::{Kind, Node};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::Punctuator::{self, *};
use crate::types::Type;

impl<'a> Parser<'a> {
    pub(super) fn increment(
        &mut self,
        target: Node<'a>,
        mark: Punctuator,
        yields_old: bool,
        span: Span,
    ) -> Result<Node<'a>> {
        let one = self.constant(1, Type::INT, span);
        self.assign(
            target,
            Some(if mark == Increment { Plus } else { Minus }),
            one,
            yields_old,
            span,
        )
    }

    pub(super) fn assign(
        &mut self,
        target: Node<'a>,
        operator: Option<Punctuator>,
        mut value: Node<'a>,
        yields_old: bool,
        span: Span,
    ) -> Result<Node<'a>> {
        self.check_assignable(target, span)?;
        if let Some(operator) = operator {
            let current = self.node(Kind::Current, target.ty, target.span)?;
            value = self.binary(operator, current, value, span)?;
        }
        let value = self.convert_implicitly(value, target.ty, "assigning")?;
        self.node(
            Kind::Assign {
                target,
                value,
                yields_old,
            },
            target.ty,
            span,
        )
    }

    fn check_assignable(&mut self, target: Node<'a>, span: Span) -> Result<()> {
        let Some(object) = target.object() else {
            return self.fail(span, "expression is not assignable");
        };
        let ty = object.ty;
        if object.is_read_only() || has_const_member(ty) {
            return self.fail(span, format!("cannot assign to a read-only '{object}'"));
        }
        if !matches!(
            ty,
            Type::Value(..) | Type::Pointer(_) | Type::Record(_) | Type::Event
        ) && !self.in_library
        {
            return self.fail(span, format!("cannot assign to '{ty}'"));
        }
        if let Kind::Swizzle(_, picks) = target.kind
            && (1..picks.len()).any(|index| picks[..index].contains(&picks[index]))
        {
            return self.fail(span, "cannot assign to a vector component twice");
        }
        target
            .root_variable()
            .inspect(|variable| variable.may_change.set(true));
        self.check_supported(ty, span)
    }
}
