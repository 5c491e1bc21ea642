//! Macro definitions: their table, and the `#define` and `#undef` directives.

use std::rc::Rc;

use clinker_builtins::Library;

use super::Preprocessor;
use super::predefined::{COMPUTED, CONSTANTS, Computed};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::symbol::{Symbol, Symbols};
use crate::token::{Punctuator, Token, TokenKind};

/// Parameters of one macro. C99 asks for 127.
const MOST_PARAMETERS: usize = 4096;

pub(super) struct Macro {
    /// `None` for an object-like macro. A variable part counts as the last parameter.
    pub parameters: Option<Vec<Symbol>>,
    pub is_variadic: bool,
    pub body: Vec<Piece>,
    pub span: Span,
}

/// An element of a replacement list.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub token: Token,
    pub role: Role,
    /// `##` joins it to the piece before.
    pub pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Literal,
    Parameter(u16),
    Stringified(u16),
    /// `__VA_OPT__`, which governs this many of the pieces after it.
    Optional(u32),
}

#[derive(Clone)]
pub(super) enum Definition {
    Written(Rc<Macro>),
    Constant(&'static str),
    Computed(Computed),
}

#[derive(Clone, Default)]
struct Entry {
    definition: Option<Definition>,
    /// False until the name is defined, undefined, or looked for among the library's constants.
    is_settled: bool,
    is_expanding: bool,
}

/// The macros in force, indexed by symbol.
pub(crate) struct Macros {
    entries: Vec<Entry>,
    library: Library,
}

impl Macros {
    pub fn new(symbols: &mut Symbols, library: &Library) -> Self {
        let mut macros = Self {
            entries: Vec::with_capacity(512),
            library: library.clone(),
        };
        for &(name, computed) in COMPUTED {
            macros.set(symbols.intern(name), Some(Definition::Computed(computed)));
        }
        for &(name, body) in CONSTANTS {
            macros.predefine(symbols.intern(name), body);
        }
        macros
    }

    pub fn predefine(&mut self, name: Symbol, body: &'static str) {
        self.set(name, Some(Definition::Constant(body)));
    }

    pub(super) fn get(&mut self, name: Symbol, symbols: &Symbols) -> Option<Definition> {
        if !self.entry(name).is_settled {
            self.set(
                name,
                self.library
                    .constant(symbols.text(name))
                    .map(Definition::Constant),
            );
        }
        self.entries[name.index()].definition.clone()
    }

    pub(super) fn set(&mut self, name: Symbol, definition: Option<Definition>) {
        let entry = self.entry(name);
        entry.definition = definition;
        entry.is_settled = true;
    }

    pub(super) fn is_expanding(&self, name: Symbol) -> bool {
        self.entries
            .get(name.index())
            .is_some_and(|entry| entry.is_expanding)
    }

    pub(super) fn set_expanding(&mut self, name: Symbol, is_expanding: bool) {
        self.entry(name).is_expanding = is_expanding;
    }

    fn entry(&mut self, name: Symbol) -> &mut Entry {
        if self.entries.len() <= name.index() {
            self.entries.resize(name.index() + 1, Entry::default());
        }
        &mut self.entries[name.index()]
    }
}

impl Macro {
    /// Whether one may redefine the other silently (C99 6.10.3).
    fn is_identical(&self, other: &Self) -> bool {
        let key = |(index, piece): (usize, &Piece)| {
            let Token {
                kind,
                symbol,
                spaced,
                ..
            } = piece.token;
            (kind, symbol, spaced && index > 0, piece.role, piece.pasted)
        };
        let other_body = other.body.iter().enumerate().map(key);
        self.parameters == other.parameters && self.body.iter().enumerate().map(key).eq(other_body)
    }
}

impl Preprocessor<'_> {
    /// The macro name that starts a directive's line, which ends at `end`.
    pub(super) fn macro_name(&mut self, line: &[Token], end: Span) -> Result<Token> {
        match line.first() {
            Some(token) if token.is_identifier() => Ok(*token),
            Some(token) => Err(self
                .context
                .error(token.span, "macro name must be an identifier")),
            None => Err(self.context.error(end, "macro name missing")),
        }
    }

    pub(super) fn define(&mut self, line: &[Token], end: Span) -> Result<()> {
        let name = self.macro_name(line, end)?;
        if self.text(name) == "defined" {
            return Err(self
                .context
                .error(name.span, "'defined' cannot be used as a macro name"));
        }
        let mut definition = Macro {
            parameters: None,
            is_variadic: false,
            body: Vec::new(),
            span: name.span,
        };
        let mut rest = &line[1..];
        if rest
            .first()
            .is_some_and(|next| next.is(Punctuator::OpenParen) && !next.spaced)
        {
            rest = self.parameters(&rest[1..], end, &mut definition)?;
        }
        definition.body.reserve(rest.len());
        self.replacement_list(rest, &mut definition, false)?;
        if let Some(Definition::Written(previous)) =
            self.macros.get(name.symbol, &self.context.symbols)
            && !previous.is_identical(&definition)
        {
            let message = format!("'{}' macro redefined", self.text(name));
            self.context.warning(name.span, message);
            self.context
                .note(previous.span, "previous definition is here");
        }
        self.macros
            .set(name.symbol, Some(Definition::Written(Rc::new(definition))));
        Ok(())
    }

    /// Reads a parameter list after its `(`, and returns what follows it.
    fn parameters<'t>(
        &mut self,
        line: &'t [Token],
        end: Span,
        definition: &mut Macro,
    ) -> Result<&'t [Token]> {
        let names = definition.parameters.insert(Vec::new());
        let mut tokens = line.iter();
        let mut next = || {
            tokens
                .next()
                .copied()
                .unwrap_or(Token::marker(TokenKind::End, end))
        };
        let mut token = next();
        while !(names.is_empty() && token.is(Punctuator::CloseParen)) {
            if token.is(Punctuator::Ellipsis) {
                names.push(self.context.symbols.intern("__VA_ARGS__"));
            } else if !token.is_identifier() {
                return Err(self
                    .context
                    .error(token.span, "expected a macro parameter name"));
            } else if names.contains(&token.symbol) {
                let message = format!("duplicate macro parameter name '{}'", self.text(token));
                return Err(self.context.error(token.span, message));
            } else if names.len() == MOST_PARAMETERS {
                let message = format!("a macro may have at most {MOST_PARAMETERS} parameters");
                return Err(self.context.error(token.span, message));
            } else {
                names.push(token.symbol);
                token = next();
            }
            if token.is(Punctuator::Ellipsis) {
                definition.is_variadic = true;
                token = next();
            }
            if token.is(Punctuator::CloseParen) {
                break;
            }
            if definition.is_variadic || !token.is(Punctuator::Comma) {
                return Err(self
                    .context
                    .error(token.span, "missing ')' in macro parameter list"));
            }
            token = next();
        }
        Ok(tokens.as_slice())
    }

    fn replacement_list(
        &mut self,
        mut rest: &[Token],
        definition: &mut Macro,
        is_optional: bool,
    ) -> Result<()> {
        let first = definition.body.len();
        let mut pasted = false;
        while let Some((&token, after)) = rest.split_first() {
            rest = after;
            if token.is(Punctuator::HashHash) {
                if definition.body.len() == first || rest.is_empty() {
                    let message = "'##' cannot appear at either end of a macro expansion";
                    return Err(self.context.error(token.span, message));
                }
                pasted = true;
                continue;
            }
            let parameter = |token: &Token| {
                let names = definition
                    .parameters
                    .as_ref()
                    .filter(|_| token.is_identifier())?;
                Some(names.iter().position(|&name| name == token.symbol)? as u16)
            };
            let role = if token.is(Punctuator::Hash) && definition.parameters.is_some() {
                let Some(index) = rest.split_off_first().and_then(parameter) else {
                    let message = "'#' is not followed by a macro parameter";
                    return Err(self.context.error(token.span, message));
                };
                Role::Stringified(index)
            } else {
                parameter(&token).map_or(Role::Literal, Role::Parameter)
            };
            definition.body.push(Piece {
                token,
                role,
                pasted: std::mem::take(&mut pasted),
            });
            if definition.is_variadic && !is_optional && self.text(token) == "__VA_OPT__" {
                rest = self.optional_part(token, rest, definition)?;
            }
        }
        Ok(())
    }

    /// Reads the bracketed part of a `__VA_OPT__` that is the body's last piece so far.
    fn optional_part<'t>(
        &mut self,
        keyword: Token,
        rest: &'t [Token],
        definition: &mut Macro,
    ) -> Result<&'t [Token]> {
        let mut depth = 0;
        let close = rest.iter().position(|token| {
            depth += i32::from(token.is(Punctuator::OpenParen));
            depth -= i32::from(token.is(Punctuator::CloseParen));
            depth <= 0
        });
        let Some(close @ 1..) = close else {
            return Err(self
                .context
                .error(keyword.span, "'__VA_OPT__' needs a bracketed list"));
        };
        let first = definition.body.len();
        self.replacement_list(&rest[1..close], definition, true)?;
        definition.body[first - 1].role = Role::Optional((definition.body.len() - first) as u32);
        Ok(&rest[close + 1..])
    }
}
