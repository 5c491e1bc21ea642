//! Parses tokens and checks them in one pass, giving the tree of `ast`.
//!
//! An error abandons the statement or declaration that it is in. The parser then skips to the next
//! one, so a build reports several errors. This file holds the parser's state and its cursor.

mod access;
mod assignments;
mod attributes;
mod calls;
mod conversions;
mod data;
mod declarators;
mod enumerations;
mod expressions;
mod functions;
mod initializers;
mod jumps;
mod library;
mod literals;
mod operators;
mod pointers;
mod pragmas;
mod records;
mod scope;
mod special_forms;
mod specifiers;
mod statements;
mod variables;

use std::fmt::Display;

use bumpalo::Bump;
use clinker_builtins::{Library, Overload};
use clinker_ir::Target;
use rustc_hash::FxHashMap;

pub(crate) use self::attributes::knows_attribute;
pub(crate) use self::special_forms::knows_builtin;

use self::jumps::FunctionState;
use self::scope::{Binding, Scopes};
use crate::ast::{Function, Variable};
use crate::diagnostics::{Context, Reported, Result};
use crate::limits;
use crate::options::{Options, Standard};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punctuator, Token, TokenKind};

pub(crate) struct Parser<'a> {
    pub context: &'a mut Context,
    pub options: &'a Options,
    pub target: &'a Target,
    /// The program's functions and its variables outside private memory, as first declared.
    pub functions: Vec<&'a Function<'a>>,
    pub globals: Vec<&'a Variable<'a>>,
    arena: &'a Bump,
    library: &'a Library,
    /// Ends with an `End` token, which is never passed.
    tokens: Vec<Token>,
    position: usize,
    scopes: Scopes<'a>,
    /// The functions and variables with linkage, whichever scope declared them.
    linked: FxHashMap<Symbol, Binding<'a>>,
    /// By record and name: the index of the field that is, or holds, that member.
    members: FxHashMap<(u32, Symbol), usize>,
    strings: FxHashMap<&'a [u8], &'a Variable<'a>>,
    built_ins: FxHashMap<Symbol, &'a [&'a Function<'a>]>,
    overloads: Vec<Overload>,
    function: Option<FunctionState<'a>>,
    /// The text is the library's, to which the language version and the options do not apply.
    in_library: bool,
    may_contract: bool,
    /// The limit that `#pragma pack` has put on the alignment of members.
    packing: Option<u32>,
    pushed_packings: Vec<Option<u32>>,
    nesting: u32,
    /// The greatest depth of an expression since this was last reset.
    deepest: u32,
    initialised_bytes: u64,
    repeated_parts: u64,
    next_id: u32,
}

impl<'a> Parser<'a> {
    pub fn new(
        context: &'a mut Context,
        arena: &'a Bump,
        options: &'a Options,
        target: &'a Target,
        library: &'a Library,
    ) -> Self {
        Self {
            context,
            options,
            functions: Vec::new(),
            globals: Vec::new(),
            arena,
            target,
            library,
            tokens: Vec::new(),
            position: 0,
            scopes: Scopes::default(),
            linked: FxHashMap::default(),
            members: FxHashMap::default(),
            strings: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            overloads: Vec::new(),
            function: None,
            in_library: false,
            may_contract: true,
            packing: None,
            pushed_packings: Vec::new(),
            nesting: 0,
            deepest: 0,
            initialised_bytes: 0,
            repeated_parts: 0,
            next_id: 0,
        }
    }

    /// Parses a translation unit. Whether it is valid shows in the context.
    pub fn parse(&mut self, tokens: Vec<Token>) {
        (self.tokens, self.position) = (tokens, 0);
        while !self.is_finished() {
            let start = self.position;
            let result = match self.peek().kind {
                TokenKind::PragmaStart => self.pragma().map(|_| ()),
                _ if self.take(Punctuator::Semicolon) => Ok(()),
                _ => self.declaration(&mut Vec::new()),
            };
            if result.is_err() {
                self.recover(start);
                self.take(Punctuator::CloseBrace);
            }
        }
    }

    fn is_finished(&self) -> bool {
        self.peek().kind == TokenKind::End || self.context.is_stopped()
    }

    /// Skips the statement or declaration that began at `start`. The names in it that nothing
    /// declares are poisoned, since it may have been meant to.
    fn recover(&mut self, start: usize) {
        if self.context.is_stopped() {
            return self.position = self.tokens.len() - 1;
        }
        let failed_at = std::mem::replace(&mut self.position, start);
        let is_for = self.keyword() == Some(Keyword::For);
        let (mut braces, mut parens) = (0u32, 0u32);
        while !self.is_finished() {
            if braces == 0 && self.peek().is(Punctuator::CloseBrace) {
                return;
            }
            let token = self.advance();
            let ends = match token.kind {
                TokenKind::Identifier => {
                    self.poison(token.symbol);
                    false
                }
                TokenKind::Punctuator(Punctuator::OpenBrace) => {
                    braces += 1;
                    false
                }
                TokenKind::Punctuator(Punctuator::OpenParen) => {
                    parens += 1;
                    false
                }
                TokenKind::Punctuator(Punctuator::CloseParen) => {
                    parens = parens.saturating_sub(1);
                    false
                }
                TokenKind::Punctuator(Punctuator::CloseBrace) => {
                    braces -= 1;
                    self.peek().kind == TokenKind::Identifier
                }
                TokenKind::Punctuator(Punctuator::Semicolon) => !is_for || parens == 0,
                TokenKind::PragmaEnd => true,
                _ => false,
            };
            let is_past = self.position >= failed_at && self.keyword() != Some(Keyword::Else);
            if ends && braces == 0 && is_past {
                return;
            }
        }
    }

    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn peek_ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn span(&self) -> Span {
        self.peek().span
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    fn keyword(&self) -> Option<Keyword> {
        self.peek().symbol.keyword()
    }

    fn take(&mut self, punctuator: Punctuator) -> bool {
        let found = self.peek().is(punctuator);
        self.position += usize::from(found);
        found
    }

    fn take_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        self.position += usize::from(found);
        found
    }

    /// Takes an identifier that is not a keyword.
    fn take_name(&mut self) -> Option<Token> {
        (self.peek().is_identifier() && self.keyword().is_none()).then(|| self.advance())
    }

    fn expect_name(&mut self) -> Result<Token> {
        match self.take_name() {
            Some(name) => Ok(name),
            None => self.fail(self.span(), "expected identifier"),
        }
    }

    fn expect(&mut self, punctuator: Punctuator) -> Result<()> {
        if self.take(punctuator) {
            return Ok(());
        }
        self.fail(
            self.span(),
            format_args!("expected '{}'", punctuator.spelling()),
        )
    }

    /// Takes the `;` after `what`. If it is missing at a line's end, parsing goes on as if not.
    fn expect_semicolon(&mut self, what: &str) -> Result<()> {
        if self.take(Punctuator::Semicolon) {
            return Ok(());
        }
        let previous = self.tokens[self.position.saturating_sub(1)];
        let line = |span| {
            self.context
                .sources
                .position(self.context.sources.outermost(span))
                .line
        };
        let ends_line = line(previous.span) != line(self.span());
        let mut span = previous.span;
        match self.context.sources.is_spelt_at(span, self.text(previous)) {
            true => span.offset += self.text(previous).len() as u32,
            false => span = self.span(),
        }
        let reported = self
            .context
            .error(span, format_args!("expected ';' after {what}"));
        if ends_line { Ok(()) } else { Err(reported) }
    }

    /// Reads what `read` does between round brackets.
    fn bracketed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Punctuator::OpenParen)?;
        let value = self.nested(read)?;
        self.expect(Punctuator::CloseParen)?;
        Ok(value)
    }

    /// Runs a rule that may be inside itself, within the limit on nesting.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_nesting(self.nesting, self.span())?;
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    fn check_nesting(&mut self, depth: u32, span: Span) -> Result<()> {
        if depth < limits::NESTING {
            return Ok(());
        }
        let limit = limits::NESTING;
        Err(self.context.fatal(
            span,
            format_args!("the program is nested more than {limit} deep"),
        ))
    }

    fn fail<T>(&mut self, span: Span, message: impl Display) -> Result<T> {
        Err(self.context.error(span, message))
    }

    /// Reports a clash with an earlier declaration.
    fn clash(&mut self, span: Span, message: impl Display, earlier: Span) -> Reported {
        let reported = self.context.error(span, message);
        self.context.note(earlier, "previous declaration is here");
        reported
    }

    fn text(&self, token: Token) -> &str {
        token.spelling(&self.context.symbols)
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        self.arena.alloc_str(self.context.symbols.text(symbol))
    }

    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }

    /// Whether the generic address space and the other additions of OpenCL C 2.0 are available.
    fn has_version_2(&self) -> bool {
        self.in_library || self.options.standard >= Standard::V2_0
    }
}
