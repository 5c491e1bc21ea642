//! Labels and the statements that lead to them: `goto`, `switch`, `break`, `continue` and `return`.

use rustc_hash::FxHashMap;

use super::Parser;
use super::statements::Output;
use crate::ast::{Case, Function, Label, Node, Statement, Switch};
use crate::constant;
use crate::diagnostics::Result;
use crate::limits::SWITCH_CASES;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punctuator};
use crate::types::Type;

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

    /// Takes a label of any kind, if one comes next.
    pub(super) fn label(&mut self, output: &mut Output<'a>) -> Result<bool> {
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
            let bounds = <[i128; 2]>::from(self.constant_range()?);
            let converted = |value| constant::widen(ty, value as u64 & ty.lane_type().mask());
            range = Some(bounds.map(converted));
        }
        let switch = self.state().switch.as_mut().expect("checked above");
        match range {
            Some([first, last]) if first <= last => switch.cases.push(Case {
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

    pub(super) fn switch(&mut self, output: &mut Output<'a>) -> Result<()> {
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

    /// Reads the body of a loop. Gives it with the targets of its `break` and its `continue`.
    pub(super) fn loop_body(&mut self) -> Result<(&'a [Statement<'a>], Label, Label)> {
        let state = self.state();
        let (exit, next) = (state.new_label(), state.new_label());
        let outer_exit = state.break_target.replace(exit);
        let outer_next = state.continue_target.replace(next);
        let body = self.substatement();
        let state = self.state();
        (state.break_target, state.continue_target) = (outer_exit, outer_next);
        Ok((body?, exit, next))
    }

    pub(super) fn jump(&mut self) -> Result<Statement<'a>> {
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
