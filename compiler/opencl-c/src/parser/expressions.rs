//! The grammar of expressions. What each form means is in the neighbouring files.

use super::Parser;
use super::scope::Binding;
use crate::ast::{Expression, Kind, Node, Statement};
use crate::diagnostics::{Reported, Result};
use crate::source::Span;
use crate::token::{Keyword, Punctuator, Token, TokenKind};
use crate::types::{Qualified, Space, Type};
use crate::{constant, limits};

impl<'a> Parser<'a> {
    /// Makes a node, within the limit on depth.
    pub(super) fn node(&mut self, kind: Kind<'a>, ty: Type<'a>, span: Span) -> Result<Node<'a>> {
        use Kind::*;
        let below = match kind {
            Constant(_) | Variable(_) | Current => 0,
            Dereference(a) | Member(a, _) | Swizzle(a, _) | AddressOf(a) => a.depth,
            Convert(a) | Reinterpret(a) | Splat(a) | Negate(a) => a.depth,
            Element(a, b) | Offset(a, b) | Comma(a, b) => a.depth.max(b.depth),
            Binary { left, right, .. } | Logical { left, right, .. } => left.depth.max(right.depth),
            Assign { target, value, .. } => target.depth.max(value.depth),
            Conditional(a, b, c) => a.depth.max(b.depth).max(c.depth),
            Vector(list) | Call(_, list) | Intrinsic(_, list) => {
                list.iter().map(|item| item.depth).max().unwrap_or(0)
            }
            Temporary(..) | Block(..) => self.deepest,
        };
        if below >= limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return Err(self
                .context
                .fatal(span, format!("the expression is more than {limit} deep")));
        }
        self.deepest = self.deepest.max(below + 1);
        Ok(self.arena.alloc(Expression {
            kind,
            ty,
            span,
            depth: below + 1,
        }))
    }

    pub(super) fn constant(&self, bits: u64, ty: Type<'a>, span: Span) -> Node<'a> {
        let kind = Kind::Constant(bits & ty.lane_type().mask());
        self.arena.alloc(Expression {
            kind,
            ty,
            span,
            depth: 0,
        })
    }

    /// Reads a form whose node holds expressions that are not its operands.
    fn measured(&mut self, read: impl FnOnce(&mut Self) -> Result<Node<'a>>) -> Result<Node<'a>> {
        let outer = std::mem::take(&mut self.deepest);
        let result = read(self);
        self.deepest = self.deepest.max(outer);
        result
    }

    pub(super) fn expression(&mut self) -> Result<Node<'a>> {
        let mut left = self.assignment()?;
        while self.peek().is(Punctuator::Comma) {
            let span = self.advance().span;
            let right = self.assignment()?;
            let (first, second) = (self.rvalue(left)?, self.rvalue(right)?);
            left = self.node(Kind::Comma(first, second), second.ty, span)?;
        }
        Ok(left)
    }

    /// Reads expressions separated by commas, up to but not including `end`.
    pub(super) fn expression_list(&mut self, end: Punctuator) -> Result<Vec<Node<'a>>> {
        let mut list = Vec::new();
        let mut continues = !self.peek().is(end);
        while continues {
            let value = self.assignment()?;
            list.push(self.rvalue(value)?);
            let may_trail = end == Punctuator::CloseBrace;
            continues = self.take(Punctuator::Comma) && !(may_trail && self.peek().is(end));
        }
        Ok(list)
    }

    pub(super) fn integer_constant(&mut self) -> Result<i128> {
        let span = self.span();
        match constant::integer(self.conditional()?) {
            Some(value) => Ok(value),
            None => self.fail(span, "expression is not an integer constant expression"),
        }
    }

    /// Reads a constant, or a range such as `1 ... 5`. Gives its first and last values.
    pub(super) fn constant_range(&mut self) -> Result<(i128, i128)> {
        let first = self.integer_constant()?;
        match self.take(Punctuator::Ellipsis) {
            true => Ok((first, self.integer_constant()?)),
            false => Ok((first, first)),
        }
    }

    pub(super) fn assignment(&mut self) -> Result<Node<'a>> {
        use Punctuator::*;
        let target = self.conditional()?;
        let TokenKind::Punctuator(mark) = self.peek().kind else {
            return Ok(target);
        };
        let operator = match mark {
            Assign => None,
            PlusAssign => Some(Plus),
            MinusAssign => Some(Minus),
            StarAssign => Some(Star),
            SlashAssign => Some(Slash),
            PercentAssign => Some(Percent),
            AmpersandAssign => Some(Ampersand),
            BarAssign => Some(Bar),
            CaretAssign => Some(Caret),
            ShiftLeftAssign => Some(ShiftLeft),
            ShiftRightAssign => Some(ShiftRight),
            _ => return Ok(target),
        };
        let span = self.advance().span;
        let value = self.nested(Self::assignment)?;
        self.assign(target, operator, value, false, span)
    }

    fn conditional(&mut self) -> Result<Node<'a>> {
        let condition = self.binary_chain(1)?;
        if !self.peek().is(Punctuator::Question) {
            return Ok(condition);
        }
        let span = self.advance().span;
        self.nested(|this| {
            if this.take(Punctuator::Colon) {
                let no = this.conditional()?;
                return this.with_copy(condition, |this, copy| this.choose(copy, copy, no, span));
            }
            let yes = this.expression()?;
            this.expect(Punctuator::Colon)?;
            let no = this.conditional()?;
            this.choose(condition, yes, no, span)
        })
    }

    fn binary_chain(&mut self, lowest: u8) -> Result<Node<'a>> {
        let mut left = self.unary()?;
        while let TokenKind::Punctuator(operator) = self.peek().kind
            && let Some(precedence) = operator.precedence().filter(|&found| found >= lowest)
        {
            let span = self.advance().span;
            let right = self.binary_chain(precedence + 1)?;
            left = self.binary(operator, left, right, span)?;
        }
        Ok(left)
    }

    /// Reads a unary or cast expression.
    fn unary(&mut self) -> Result<Node<'a>> {
        use Punctuator::*;
        let Token { kind, span, .. } = self.peek();
        if self.is_at_bracketed_type() {
            let ty = self.bracketed(Self::type_name)?;
            return self.nested(|this| this.after_bracketed_type(ty, span));
        }
        if let TokenKind::Punctuator(
            operator @ (Plus | Minus | Tilde | Bang | Star | Ampersand | Increment | Decrement),
        ) = kind
        {
            self.advance();
            let operand = self.nested(Self::unary)?;
            return match operator {
                Star => self.dereference(operand, span),
                Ampersand => self.address_of(operand, span),
                Increment | Decrement => self.increment(operand, operator, false, span),
                _ => self.arithmetic_prefix(operator, operand, span),
            };
        }
        match self.keyword() {
            Some(Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep) => {
                self.nested(Self::measure)
            }
            Some(Keyword::Extension) => {
                self.advance();
                self.nested(Self::unary)
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    fn after_bracketed_type(&mut self, ty: Qualified<'a>, span: Span) -> Result<Node<'a>> {
        let literal = if self.peek().is(Punctuator::OpenBrace) {
            self.measured(|this| this.compound_literal(ty, span))?
        } else if ty.ty.is_vector()
            && self.peek().is(Punctuator::OpenParen)
            && !self.is_at_bracketed_type()
            && !self.peek_ahead(1).is(Punctuator::OpenBrace)
        {
            match self.bracketed(|this| this.expression_list(Punctuator::CloseParen))?[..] {
                [only] => self.cast(only, ty.ty, span)?,
                ref parts => self.vector_from_parts(ty.ty, parts, span)?,
            }
        } else {
            let operand = self.unary()?;
            return self.cast(operand, ty.ty, span);
        };
        self.postfix(literal)
    }

    fn compound_literal(&mut self, ty: Qualified<'a>, span: Span) -> Result<Node<'a>> {
        let default = if self.function.is_some() {
            Space::Private
        } else {
            Space::Constant
        };
        let space = ty.qualifiers.space.unwrap_or(default);
        let linkage = (space != Space::Private).then_some(clinker_ir::Linkage::Internal);
        if matches!(space, Space::Local | Space::Generic) {
            return self.fail(
                span,
                format!("a compound literal cannot be in the {space} address space"),
            );
        }
        let variable = self.new_variable("literal", ty.in_space(space), span, linkage);
        let initializer = self.initialize(variable)?;
        let kind = match linkage {
            Some(_) => Kind::Variable(variable),
            None => Kind::Temporary(variable, initializer),
        };
        self.node(kind, variable.ty.get().ty, span)
    }

    /// Reads `sizeof`, `_Alignof` or `vec_step` and its operand.
    fn measure(&mut self) -> Result<Node<'a>> {
        let (keyword, token) = (self.keyword(), self.advance());
        let operand = if self.is_at_bracketed_type() {
            let ty = self.bracketed(Self::type_name)?;
            match self.peek().is(Punctuator::OpenBrace) {
                true => self.after_bracketed_type(ty, token.span)?.ty.into(),
                false if ty.ty.is_vector() && self.peek().is(Punctuator::OpenParen) => {
                    self.after_bracketed_type(ty, token.span)?.ty.into()
                }
                false => ty,
            }
        } else {
            let value = self.unary()?;
            value.object().unwrap_or(value.ty.into())
        };
        let ty = operand.ty;
        let (value, result) = match (keyword, ty.stride()) {
            (Some(Keyword::VecStep), _) if ty.scalar().is_some() => {
                (ty.lanes().next_power_of_two().into(), Type::INT)
            }
            (Some(Keyword::Sizeof), Some(size)) => (size, Type::ULONG),
            (Some(Keyword::Alignof), Some(_)) => (operand.align().into(), Type::ULONG),
            _ => {
                let message = format!("invalid application of '{}' to '{ty}'", self.text(token));
                return self.fail(token.span, message);
            }
        };
        Ok(self.constant(value, result, token.span))
    }

    pub(super) fn postfix(&mut self, mut value: Node<'a>) -> Result<Node<'a>> {
        use Punctuator::*;
        let mut length = 0;
        while let TokenKind::Punctuator(
            mark @ (OpenBracket | Dot | Arrow | Increment | Decrement | OpenParen),
        ) = self.peek().kind
        {
            let span = self.advance().span;
            length += 1;
            self.check_nesting(length, span)?;
            value = match mark {
                OpenBracket => {
                    let index = self.nested(Self::expression)?;
                    self.expect(CloseBracket)?;
                    self.subscript(value, index, span)?
                }
                Dot => self.member(value)?,
                Arrow if value.ty.pointee().is_none() && !matches!(value.ty, Type::Array(_)) => {
                    return self.fail(span, format!("'{}' is not a pointer; use '.'", value.ty));
                }
                Arrow => {
                    let object = self.dereference(value, span)?;
                    self.member(object)?
                }
                OpenParen => return self.fail(span, format!("'{}' is not a function", value.ty)),
                _ => self.increment(value, mark, true, span)?,
            };
        }
        Ok(value)
    }

    fn primary(&mut self) -> Result<Node<'a>> {
        let token = self.peek();
        match (token.kind, self.keyword()) {
            (TokenKind::Number, _) => self.number(),
            (TokenKind::Character, _) => self.character(),
            (TokenKind::String, _) => {
                let bytes = self.string_bytes()?;
                self.string(bytes, token.span)
            }
            (TokenKind::Identifier, None) => self.identifier(),
            (_, Some(keyword @ (Keyword::True | Keyword::False))) => {
                self.advance();
                Ok(self.constant((keyword == Keyword::True).into(), Type::BOOL, token.span))
            }
            (_, Some(Keyword::Selection)) => {
                self.advance();
                self.bracketed(Self::generic_selection)
            }
            (TokenKind::Punctuator(Punctuator::OpenParen), _) => self.parenthesized(),
            _ => self.fail(token.span, "expected expression"),
        }
    }

    fn parenthesized(&mut self) -> Result<Node<'a>> {
        // A function's name may be in brackets, which keeps a macro of that name from applying.
        let name = self.peek_ahead(1);
        if name.is_identifier()
            && self.peek_ahead(2).is(Punctuator::CloseParen)
            && self.peek_ahead(3).is(Punctuator::OpenParen)
        {
            self.position += 3;
            return self.call(name);
        }
        self.bracketed(|this| match this.peek().is(Punctuator::OpenBrace) {
            true => this.measured(Self::statement_expression),
            false => this.expression(),
        })
    }

    fn statement_expression(&mut self) -> Result<Node<'a>> {
        let span = self.advance().span;
        if self.function.is_none() {
            return self.fail(span, "a statement expression must be in a function");
        }
        let mut statements = Vec::new();
        self.enclosed_block(&mut statements)?;
        let ends_in_expression = self.tokens[self.position - 2].is(Punctuator::Semicolon);
        let (statements, value) = match &statements[..] {
            [before @ .., Statement::Expression(value)] if ends_in_expression => {
                (before, Some(*value))
            }
            all => (all, None),
        };
        let kind = Kind::Block(self.arena.alloc_slice_copy(statements), value);
        self.node(kind, value.map_or(Type::Void, |value| value.ty), span)
    }

    fn identifier(&mut self) -> Result<Node<'a>> {
        let name = self.advance();
        if self.peek().is(Punctuator::OpenParen) {
            return self.call(name);
        }
        let problem = match self.lookup(name.symbol) {
            Some(Binding::Variable(variable)) => {
                return self.node(Kind::Variable(variable), variable.ty.get().ty, name.span);
            }
            Some(Binding::Enumerator(bits, ty)) => return Ok(self.constant(bits, ty, name.span)),
            Some(Binding::Poisoned) => return Err(Reported),
            Some(Binding::Type(_)) => "is a type, where an expression was expected",
            Some(Binding::Functions(_)) => "is a function, which can only be called",
            None => match (self.text(name), &self.function) {
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(state)) => {
                    return self.string(state.name.into(), name.span);
                }
                _ => return Err(self.undeclared(name, "use of undeclared identifier")),
            },
        };
        self.fail(name.span, format!("'{}' {problem}", self.text(name)))
    }

    pub(super) fn undeclared(&mut self, name: Token, complaint: &str) -> Reported {
        let text = self.text(name);
        let advice = self
            .similar_name(text)
            .map(|similar| format!("; did you mean '{similar}'?"));
        let message = format!("{complaint} '{text}'{}", advice.unwrap_or_default());
        self.context.error(name.span, message)
    }
}
