//! Statements. Each is appended to a flat list, so only `if` and loops nest.

use clinker_ir::Unroll;
use rustc_hash::FxHashMap;

use super::Parser;
use super::attributes::Attributes;
use crate::ast::{Case, Function, Kind, Label, Loop, Node, Statement, Switch};
use crate::constant;
use crate::diagnostics::Result;
use crate::limits::SWITCH_CASES;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punctuator, TokenKind};
use crate::types::Type;

type Output<'a> = Vec<Statement<'a>>;

const INTO_EXPRESSION: &str = "cannot jump into a statement expression";

/// What the parser knows about the function whose body it is in.
pub(super) struct FunctionState<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub label_count: u32,
    pub has_jumps: bool,
    result: Type<'a>,
    named_labels: FxHashMap<Symbol, NamedLabel>,
    /// The labels defined so far, but for those in statement expressions that have ended.
    open_labels: Vec<Symbol>,
    break_target: Option<Label>,
    continue_target: Option<Label>,
    switch: Option<OpenSwitch<'a>>,
}

struct NamedLabel {
    label: Label,
    first_seen: Span,
    is_defined: bool,
    /// The index of the token where it was first seen.
    position: usize,
    /// It is in a statement expression that has ended.
    is_closed: bool,
}

struct OpenSwitch<'a> {
    ty: Type<'a>,
    cases: Vec<Case>,
    default: Option<Label>,
}

impl<'a> FunctionState<'a> {
    pub fn new(function: &Function<'a>) -> Self {
        Self {
            name: function.name,
            is_kernel: function.kernel.get().is_some(),
            label_count: 0,
            has_jumps: false,
            result: function.signature.result,
            named_labels: FxHashMap::default(),
            open_labels: Vec::new(),
            break_target: None,
            continue_target: None,
            switch: None,
        }
    }

    pub fn undefined_labels(&self) -> Vec<(Symbol, Span)> {
        let undefined = self
            .named_labels
            .iter()
            .filter(|(_, named)| !named.is_defined);
        let mut found: Vec<_> = undefined
            .map(|(&name, named)| (name, named.first_seen))
            .collect();
        found.sort_by_key(|(_, span)| span.offset);
        found
    }

    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    fn named_label(&mut self, name: Symbol, span: Span, position: usize) -> &mut NamedLabel {
        self.has_jumps = true;
        let label = self.new_label();
        let first = NamedLabel {
            label,
            first_seen: span,
            is_defined: false,
            position,
            is_closed: false,
        };
        self.named_labels.entry(name).or_insert(first)
    }
}

impl<'a> Parser<'a> {
    fn state(&mut self) -> &mut FunctionState<'a> {
        self.function.as_mut().expect("statements are in functions")
    }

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

    /// Reads the inside of `({ ... })`. No `case` or `goto` outside may lead into it.
    pub(super) fn enclosed_block(&mut self, output: &mut Output<'a>) -> Result<()> {
        let start = self.position;
        let state = self.state();
        let (switch, first_label) = (state.switch.take(), state.open_labels.len());
        let result = self.scoped(|this| this.block_items(output));
        let state = self.function.as_mut().expect("statements are in functions");
        state.switch = switch;
        for name in state.open_labels.drain(first_label..) {
            let named = state.named_labels.get_mut(&name).expect("it was defined");
            named.is_closed = true;
            if named.position < start {
                self.context.error(named.first_seen, INTO_EXPRESSION);
            }
        }
        result
    }

    fn substatement(&mut self) -> Result<&'a [Statement<'a>]> {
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

    /// Takes a label of any kind, if one comes next.
    fn label(&mut self, output: &mut Output<'a>) -> Result<bool> {
        let token = self.peek();
        let label = match self.keyword() {
            Some(Keyword::Case | Keyword::Default) => self.case_label()?,
            None if token.is_identifier() && self.peek_ahead(1).is(Punctuator::Colon) => {
                self.advance();
                let position = self.position;
                self.state().open_labels.push(token.symbol);
                let named = self.state().named_label(token.symbol, token.span, position);
                let label = named.label;
                if std::mem::replace(&mut named.is_defined, true) {
                    let message = format!("redefinition of label '{}'", self.text(token));
                    self.context.error(token.span, message);
                }
                label
            }
            _ => return Ok(false),
        };
        output.push(Statement::Label(label));
        self.expect(Punctuator::Colon).map(|()| true)
    }

    fn case_label(&mut self) -> Result<Label> {
        let keyword = self.advance();
        let span = keyword.span;
        let label = self.state().new_label();
        let Some(ty) = self.state().switch.as_ref().map(|switch| switch.ty) else {
            return self.fail(
                span,
                format!("'{}' is not in a switch statement", self.text(keyword)),
            );
        };
        let mut range = None;
        if keyword.symbol.keyword() == Some(Keyword::Case) {
            let first = self.case_value(ty)?;
            range = Some((
                first,
                if self.take(Punctuator::Ellipsis) {
                    self.case_value(ty)?
                } else {
                    first
                },
            ));
        }
        let switch = self.state().switch.as_mut().expect("checked above");
        match range {
            Some((first, last)) if first <= last => switch.cases.push(Case {
                first,
                last,
                label,
                span,
            }),
            Some(_) => self.context.warning(span, "empty case range"),
            None if switch.default.replace(label).is_some() => {
                self.context
                    .error(span, "multiple default labels in one switch");
            }
            None => {}
        }
        Ok(label)
    }

    fn case_value(&mut self, ty: Type<'a>) -> Result<i128> {
        let bits = self.integer_constant()? as u64 & ty.lane_type().mask();
        Ok(constant::widen(ty, bits))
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

    fn switch(&mut self, output: &mut Output<'a>) -> Result<()> {
        self.advance();
        let selector = self.bracketed(Self::expression)?;
        let selector = self.promote(selector)?;
        if !selector.ty.is_integer() {
            return self.fail(
                selector.span,
                format!("'switch' needs an integer, not '{}'", selector.ty),
            );
        }
        let state = self.state();
        state.has_jumps = true;
        let exit = state.new_label();
        let open = OpenSwitch {
            ty: selector.ty,
            cases: Vec::new(),
            default: None,
        };
        let outer = (state.switch.replace(open), state.break_target.replace(exit));
        let body = self.substatement();
        let state = self.state();
        state.break_target = outer.1;
        let mut open = std::mem::replace(&mut state.switch, outer.0).expect("set above");
        if open.cases.len() > SWITCH_CASES {
            return self.fail(
                selector.span,
                format!("the switch has more than {SWITCH_CASES} cases"),
            );
        }
        open.cases.sort_by_key(|case| case.first);
        for pair in open
            .cases
            .windows(2)
            .filter(|pair| pair[1].first <= pair[0].last)
        {
            self.context.error(
                pair[1].span,
                format!("duplicate case value '{}'", pair[1].first),
            );
            self.context.note(pair[0].span, "previous case is here");
        }
        let cases = self.arena.alloc_slice_copy(&open.cases);
        let default = open.default.unwrap_or(exit);
        output.push(Statement::Switch(self.arena.alloc(Switch {
            selector,
            cases,
            default,
        })));
        output.extend_from_slice(body?);
        output.push(Statement::Label(exit));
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
        let state = self.state();
        let (exit, next) = (state.new_label(), state.new_label());
        let outer = (
            state.break_target.replace(exit),
            state.continue_target.replace(next),
        );
        let body = self.substatement();
        let state = self.state();
        (state.break_target, state.continue_target) = outer;
        let body = body?;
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

    fn jump(&mut self) -> Result<Statement<'a>> {
        let keyword = self.keyword();
        let span = self.advance().span;
        let (target, misplaced) = match keyword {
            Some(Keyword::Return) => return self.return_value(span).map(Statement::Return),
            Some(Keyword::Break) => (
                self.state().break_target,
                "'break' is not in a loop or switch",
            ),
            Some(Keyword::Continue) => {
                (self.state().continue_target, "'continue' is not in a loop")
            }
            _ => {
                let (name, position) = (self.expect_name()?, self.position);
                let named = self.state().named_label(name.symbol, name.span, position);
                ((!named.is_closed).then_some(named.label), INTO_EXPRESSION)
            }
        };
        target.map_or_else(
            || self.fail(span, misplaced),
            |label| Ok(Statement::Goto(label)),
        )
    }

    fn return_value(&mut self, span: Span) -> Result<Option<Node<'a>>> {
        let (name, result) = (self.state().name, self.state().result);
        if self.peek().is(Punctuator::Semicolon) {
            if result != Type::Void {
                return self.fail(
                    span,
                    format!("non-void function '{name}' should return a value"),
                );
            }
            return Ok(None);
        }
        let value = self.expression()?;
        if result == Type::Void && value.ty != Type::Void {
            return self.fail(
                span,
                format!("void function '{name}' should not return a value"),
            );
        }
        self.convert_implicitly(value, result, "returning")
            .map(Some)
    }
}
