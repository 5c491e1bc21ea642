//! Statements. Each is appended to a flat list, so only `if` and loops nest.

use clinker_ir::Unroll;

use super::Parser;
use super::attributes::Attributes;
use crate::ast::{Kind, Loop, Node, Statement};
use crate::diagnostics::Result;
use crate::token::{Keyword, Punctuator, TokenKind};

pub(super) type Output<'a> = Vec<Statement<'a>>;

impl<'a> Parser<'a> {
    /// Reads statements and declarations up to and including a `}`.
    pub(super) fn block_items(&mut self, output: &mut Output<'a>) -> Result<()> {
        let may_contract = self.may_contract;
        while !self.peek().is(Punctuator::CloseBrace) && !self.is_finished() {
            let start = self.position;
            if self.statement(output).is_err() {
                self.recover(start);
            }
        }
        self.may_contract = may_contract;
        self.expect(Punctuator::CloseBrace)
    }

    pub(super) fn substatement(&mut self) -> Result<&'a [Statement<'a>]> {
        let mut output = Vec::new();
        self.nested(|this| this.scoped(|this| this.statement(&mut output)))?;
        Ok(self.arena.alloc_slice_copy(&output))
    }

    fn statement(&mut self, output: &mut Output<'a>) -> Result<()> {
        let mut unroll = None;
        loop {
            if self.peek().kind == TokenKind::PragmaStart {
                unroll = self.pragma()?.or(unroll);
            } else if let Some(attributes) = self.statement_attributes()? {
                unroll = attributes.unroll.or(unroll);
            } else if !self.label(output)? {
                break;
            }
            if self.peek().is(Punctuator::CloseBrace) {
                return Ok(());
            }
        }
        let token = self.peek();
        match self.keyword() {
            Some(Keyword::If) => self.if_chain(output),
            Some(Keyword::Switch) => self.switch(output),
            Some(Keyword::For | Keyword::While | Keyword::Do) => {
                self.scoped(|this| this.any_loop(unroll, output))
            }
            Some(Keyword::Goto | Keyword::Break | Keyword::Continue | Keyword::Return) => {
                output.push(self.jump()?);
                self.expect_semicolon(&format!("'{}' statement", self.text(token)))
            }
            Some(Keyword::Asm) => self.fail(token.span, "inline assembly is not supported"),
            _ if self.take(Punctuator::OpenBrace) => {
                self.nested(|this| this.scoped(|this| this.block_items(output)))
            }
            _ => self.simple_statement(output),
        }
    }

    /// Reads a declaration, an expression statement or a lone `;`.
    fn simple_statement(&mut self, output: &mut Output<'a>) -> Result<()> {
        let (token, next) = (self.peek(), self.peek_ahead(1));
        let is_unknown_type =
            token.is_identifier() && self.keyword().is_none() && next.is_identifier();
        if self.starts_type(token)
            || is_unknown_type
            || self.keyword() == Some(Keyword::StaticAssert)
        {
            return self.declaration(output);
        }
        if !token.is(Punctuator::Semicolon) {
            let value = self.expression()?;
            let may_be_result = self.peek_ahead(1).is(Punctuator::CloseBrace)
                && self.peek_ahead(2).is(Punctuator::CloseParen);
            if matches!(value.kind, Kind::Binary { .. })
                && !may_be_result
                && self.is_spelt(value, "==")
            {
                self.context.warning(
                    value.span,
                    "the result of '==' is unused; use '=' to assign",
                );
            }
            output.push(Statement::Expression(self.rvalue(value)?));
        }
        self.expect_semicolon("expression")
    }

    /// Takes attributes that belong to a statement, and leaves those of a declaration.
    fn statement_attributes(&mut self) -> Result<Option<Attributes<'a>>> {
        if self.keyword() != Some(Keyword::Attribute) {
            return Ok(None);
        }
        let start = self.position;
        while self.take_keyword(Keyword::Attribute) {
            self.skip_bracketed();
        }
        let is_declaration = self.starts_type(self.peek());
        self.position = start;
        if is_declaration {
            return Ok(None);
        }
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        Ok(Some(attributes))
    }

    /// Whether an expression's operator is this one, and is not from a macro.
    fn is_spelt(&self, value: Node<'a>, operator: &str) -> bool {
        value.span.expansion == 0 && self.context.sources.is_spelt_at(value.span, operator)
    }

    fn bracketed_condition(&mut self) -> Result<Node<'a>> {
        let is_doubly_bracketed = self.peek_ahead(1).is(Punctuator::OpenParen);
        let value = self.bracketed(Self::expression)?;
        if matches!(value.kind, Kind::Assign { .. })
            && !is_doubly_bracketed
            && self.is_spelt(value, "=")
        {
            let message = "an assignment is used as a condition; use '==', or add brackets";
            self.context.warning(value.span, message);
        }
        self.condition(value)
    }

    fn if_chain(&mut self, output: &mut Output<'a>) -> Result<()> {
        let mut arms = Vec::new();
        let mut otherwise: &[Statement] = &[];
        while self.take_keyword(Keyword::If) {
            arms.push((self.bracketed_condition()?, self.substatement()?));
            if !self.take_keyword(Keyword::Else) {
                break;
            }
            if self.keyword() != Some(Keyword::If) {
                otherwise = self.substatement()?;
                break;
            }
        }
        output.push(Statement::If(self.arena.alloc_slice_copy(&arms), otherwise));
        Ok(())
    }

    fn any_loop(&mut self, unroll: Option<Unroll>, output: &mut Output<'a>) -> Result<()> {
        let keyword = self.keyword();
        let span = self.advance().span;
        let (mut test_before, mut step, mut test_after) = (None, None, None);
        if keyword == Some(Keyword::While) {
            test_before = Some(self.bracketed_condition()?);
        } else if keyword == Some(Keyword::For) {
            self.expect(Punctuator::OpenParen)?;
            self.simple_statement(output)?;
            if let Some(test) = self.optional_expression(Punctuator::Semicolon)? {
                test_before = Some(self.condition(test)?);
            }
            step = self.optional_expression(Punctuator::CloseParen)?;
        }
        let (body, exit, next) = self.loop_body()?;
        if keyword == Some(Keyword::Do) {
            if !self.take_keyword(Keyword::While) {
                return self.fail(self.span(), "expected 'while' after the body of 'do'");
            }
            test_after = Some(self.bracketed_condition()?);
            self.expect_semicolon("'do' statement")?;
        }
        let whole = Loop {
            test_before,
            body,
            next,
            step,
            test_after,
            exit,
            unroll,
            span,
        };
        output.push(Statement::Loop(self.arena.alloc(whole)));
        Ok(())
    }

    fn optional_expression(&mut self, end: Punctuator) -> Result<Option<Node<'a>>> {
        if self.take(end) {
            return Ok(None);
        }
        let value = self.expression()?;
        self.expect(end)?;
        self.rvalue(value).map(Some)
    }
}
