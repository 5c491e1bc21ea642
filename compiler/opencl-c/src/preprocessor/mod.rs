//! The C99 preprocessor, with the GNU and clang additions that kernels use.
//!
//! It turns a file into the list of tokens that the parser reads. This file reads lines and obeys
//! directives; the others each hold one part of the language.

mod computed;
mod condition;
mod expansion;
mod include;
mod macros;
mod pragma;
pub(crate) mod predefined;
mod print;

use rustc_hash::FxHashMap;

pub(crate) use self::include::Headers;
pub(crate) use self::macros::Macros;
pub(crate) use self::print::print;

use self::expansion::Arguments;
use self::macros::Definition;
use crate::diagnostics::{Context, Result};
use crate::lexer::Lexer;
use crate::source::{FileId, Span};
use crate::symbol::Symbol;
use crate::token::{self, Punctuator, Token, TokenKind};
use crate::{limits, literal};

/// Preprocesses one text, starting from `macros` and leaving its definitions there. The result
/// ends with an `End` token.
pub(crate) fn preprocess<'a>(
    context: &'a mut Context,
    macros: &'a mut Macros,
    headers: Headers<'a>,
    name: &str,
    text: &[u8],
) -> Vec<Token> {
    let is_too_long = text.len() > limits::SOURCE_BYTES;
    let file = context
        .sources
        .add(name, if is_too_long { b"" } else { text });
    let start = Span {
        offset: context.sources.file(file).start,
        expansion: 0,
    };
    let mut preprocessor = Preprocessor {
        context,
        macros,
        headers,
        open_files: Vec::new(),
        conditionals: Vec::new(),
        at_line_start: true,
        end: start,
        pending: Vec::new(),
        spare_lists: Vec::new(),
        spare_arguments: Vec::new(),
        saved_macros: FxHashMap::default(),
        is_preprocessed: false,
        counter: 0,
        nesting: 0,
        work: 0,
        bytes_read: text.len(),
    };
    if preprocessor.check_source_size(0, start).is_ok() {
        preprocessor.open(file);
    }
    preprocessor.run()
}

struct Preprocessor<'a> {
    context: &'a mut Context,
    macros: &'a mut Macros,
    headers: Headers<'a>,
    open_files: Vec<OpenFile>,
    conditionals: Vec<Conditional>,
    at_line_start: bool,
    /// The end of the file that was closed last.
    end: Span,
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Token>,
    spare_lists: Vec<Vec<Token>>,
    spare_arguments: Vec<Arguments>,
    /// What `#pragma push_macro` has saved.
    saved_macros: FxHashMap<Symbol, Vec<Option<Definition>>>,
    /// The text is our own output, so no macro is replaced again.
    is_preprocessed: bool,
    counter: u32,
    nesting: usize,
    work: usize,
    bytes_read: usize,
}

struct OpenFile {
    id: FileId,
    lexer: Lexer,
    /// How many conditionals were open when the file was.
    outer_conditionals: usize,
}

struct Conditional {
    span: Span,
    was_taken: bool,
    has_else: bool,
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.bytes_read.min(1 << 20) / 3);
        loop {
            let token = self.next_expanded();
            if token.kind == TokenKind::End || self.context.is_stopped() {
                tokens.push(Token::marker(TokenKind::End, token.span));
                return tokens;
            }
            if token.kind == TokenKind::Stray {
                self.report_stray(token);
            } else if tokens.len() == limits::TOKENS {
                let message = format!("the program has more than {} tokens", limits::TOKENS);
                self.context.fatal(token.span, message);
            } else {
                tokens.push(token);
            }
        }
    }

    fn report_stray(&mut self, token: Token) {
        let text = self.text(token);
        let message = match text.trim_start_matches('L').chars().next() {
            Some(quote @ ('"' | '\'')) => format!("missing terminating {quote} character"),
            // It may be invisible, or look like another.
            Some(other) if !other.is_ascii_graphic() => {
                format!("unexpected character '{text}' (U+{:04X})", u32::from(other))
            }
            _ => format!("unexpected character '{text}'"),
        };
        self.context.error(token.span, message);
    }

    fn text(&self, token: Token) -> &str {
        token.spelling(&self.context.symbols)
    }

    fn open(&mut self, id: FileId) {
        let lexer = Lexer::new(self.context.sources.file(id));
        let outer_conditionals = self.conditionals.len();
        self.open_files.push(OpenFile {
            id,
            lexer,
            outer_conditionals,
        });
    }

    /// The next token of the files, or `None` after a directive, which may have left tokens
    /// pending.
    fn next_from_file(&mut self) -> Option<Token> {
        loop {
            let Some(file) = self.open_files.last_mut() else {
                return Some(Token::marker(TokenKind::End, self.end));
            };
            let mut token = file.lexer.next(self.context);
            match token.kind {
                TokenKind::LineEnd => self.at_line_start = true,
                TokenKind::End => {
                    let outer = file.outer_conditionals;
                    for conditional in self.conditionals.drain(outer..) {
                        self.context
                            .error(conditional.span, "unterminated conditional directive");
                    }
                    self.open_files.pop();
                    (self.end, self.at_line_start) = (token.span, true);
                }
                TokenKind::Punctuator(Punctuator::Hash) if self.at_line_start => {
                    // The error is in the log, and the next line can be read.
                    let _ = self.directive();
                    if self.context.is_stopped() {
                        self.open_files.clear();
                    }
                    return None;
                }
                _ => {
                    token.spaced |= std::mem::take(&mut self.at_line_start);
                    return Some(token);
                }
            }
        }
    }

    fn lexer(&mut self) -> (&mut Lexer, &mut Context) {
        let file = self
            .open_files
            .last_mut()
            .expect("a directive is in a file");
        (&mut file.lexer, self.context)
    }

    fn read_line(&mut self) -> (Vec<Token>, Span) {
        let mut line = self.spare_lists.pop().unwrap_or_default();
        let (lexer, context) = self.lexer();
        let end = lexer.read_line(context, &mut line);
        (line, end)
    }

    /// The expansion of a directive's or an operator's operand.
    fn expanded(&mut self, tokens: &[Token], span: Span) -> Result<Vec<Token>> {
        let mut output = Vec::new();
        self.enter_argument(span)?;
        self.expand_list(tokens, &mut output);
        self.nesting -= 1;
        Ok(output)
    }

    fn enter_argument(&mut self, span: Span) -> Result<()> {
        if self.nesting == limits::MACRO_NESTING {
            let limit = limits::MACRO_NESTING;
            let message = format_args!("macro arguments are nested more than {limit} deep");
            return Err(self.context.fatal(span, message));
        }
        self.nesting += 1;
        Ok(())
    }

    /// Obeys the directive whose `#` has been read.
    fn directive(&mut self) -> Result<()> {
        let (lexer, context) = self.lexer();
        let name = lexer.next(context);
        match (name.kind, self.text(name)) {
            (TokenKind::LineEnd | TokenKind::End, _) => return Ok(()),
            (_, "include") => return self.include(name.span),
            (_, "if" | "ifdef" | "ifndef") => {
                let conditional = Conditional {
                    span: name.span,
                    was_taken: false,
                    has_else: false,
                };
                self.conditionals.push(conditional);
                return self.choose_group(name);
            }
            (_, "elif" | "elifdef" | "elifndef" | "else" | "endif") => {
                return self.choose_group(name);
            }
            _ => {}
        }
        let (mut line, end) = self.read_line();
        let result = match self.text(name) {
            "define" => self.define(&line, end),
            "undef" => self
                .macro_name(&line, end)
                .map(|name| self.macros.set(name.symbol, None)),
            "pragma" => self.pragma(&line, name.span),
            "line" => self.renumber(&line, name.span, end),
            _ if name.kind == TokenKind::Number => {
                self.renumber(&[&[name], &line[..]].concat(), name.span, end)
            }
            "error" => {
                let message = token::spell(&line, &self.context.symbols);
                Err(self.context.error(name.span, message))
            }
            "warning" => {
                let message = token::spell(&line, &self.context.symbols);
                self.context.warning(name.span, message);
                Ok(())
            }
            _ => Err(self
                .context
                .error(name.span, "invalid preprocessing directive")),
        };
        line.clear();
        self.spare_lists.push(line);
        result
    }

    /// Obeys the conditional directive `name` and those after it, until lines are to be read.
    fn choose_group(&mut self, mut name: Token) -> Result<()> {
        loop {
            let (line, end) = self.read_line();
            let word = self.text(name).to_owned();
            let outer = self
                .open_files
                .last()
                .map_or(0, |file| file.outer_conditionals);
            let Some(conditional) = self.conditionals[outer..].last_mut() else {
                return Err(self
                    .context
                    .error(name.span, format_args!("#{word} without #if")));
            };
            if word == "endif" {
                self.conditionals.pop();
                return Ok(());
            }
            if conditional.has_else {
                self.context
                    .error(name.span, format_args!("#{word} after #else"));
            }
            conditional.has_else |= word == "else";
            if !conditional.was_taken && self.group_is_wanted(&word, &line, end).unwrap_or(false) {
                self.conditionals
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.was_taken = true);
                return Ok(());
            }
            match self.skip_group() {
                Some(next) => name = next,
                None => return Ok(()),
            }
        }
    }

    fn group_is_wanted(&mut self, directive: &str, line: &[Token], end: Span) -> Result<bool> {
        match directive {
            "else" => Ok(true),
            "if" | "elif" => self.condition(line, end),
            _ => {
                let name = self.macro_name(line, end)?;
                Ok(self
                    .macros
                    .get(name.symbol, &self.context.symbols)
                    .is_some()
                    != directive.ends_with("ndef"))
            }
        }
    }

    /// Skips lines up to the name of the directive that ends the group, or to the file's end.
    fn skip_group(&mut self) -> Option<Token> {
        let (lexer, context) = self.lexer();
        let mut depth = 0usize;
        while lexer.skip_to_directive(context) {
            let name = lexer.next(context);
            match name.spelling(&context.symbols) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => {
                    return Some(name);
                }
                "endif" => depth -= 1,
                _ => {}
            }
            if name.kind != TokenKind::LineEnd {
                lexer.skip_line(context);
            }
        }
        None
    }

    fn renumber(&mut self, line: &[Token], directive: Span, end: Span) -> Result<()> {
        let line = self.expanded(line, directive)?;
        let Some(number) = line
            .first()
            .and_then(|&token| self.text(token).parse().ok())
        else {
            return Err(self.context.error(directive, "#line needs a line number"));
        };
        let mut name = None;
        if let Some(&token) = line.get(1) {
            let mut bytes = Vec::new();
            if token.kind != TokenKind::String
                || literal::append_string(self.text(token), &mut bytes).is_err()
            {
                return Err(self
                    .context
                    .error(token.span, "invalid file name for #line"));
            }
            name = Some(
                String::from_utf8_lossy(&bytes)
                    .replace(char::is_control, " ")
                    .into(),
            );
        }
        self.context.sources.renumber(end.offset, number, name);
        Ok(())
    }
}
