//! Macro replacement (C99 6.10.3).
//!
//! A replacement is pushed back on the input, above a `MacroEnd` marker that makes its macro
//! available again. A list is expanded on its own by pushing it above an `End` marker.

use std::ops::Range;

use super::Preprocessor;
use super::macros::{Definition, Macro, Role};
use crate::diagnostics::Result;
use crate::lexer::{self, Lexer};
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Punctuator, Token, TokenKind};

/// The arguments of one macro use, as ranges of one buffer.
#[derive(Default)]
pub(super) struct Arguments {
    pub tokens: Vec<Token>,
    written: Vec<Range<usize>>,
    expanded: Vec<Option<Range<usize>>>,
}

impl Preprocessor<'_> {
    /// The next token, after directives but before macro replacement.
    pub(super) fn next_unexpanded(&mut self) -> Token {
        loop {
            let Some(mut token) = self.pending.pop() else {
                match self.next_from_file() {
                    Some(token) => return token,
                    None => continue,
                }
            };
            match token.kind {
                TokenKind::MacroEnd => self.macros.set_expanding(token.symbol, false),
                TokenKind::Identifier => {
                    token.inert |= self.macros.is_expanding(token.symbol);
                    return token;
                }
                _ => return token,
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Token {
        let mut spaced = false;
        loop {
            let mut token = self.next_unexpanded();
            token.spaced |= spaced;
            if !token.is_identifier() || token.inert || self.is_preprocessed {
                return token;
            }
            let Some(definition) = self.macros.get(token.symbol, &self.context.symbols) else {
                return token;
            };
            if self.context.is_stopped() {
                return token;
            }
            // An error has been reported where it arose, and the macro's use is dropped.
            let _ = match definition {
                Definition::Written(written) => {
                    if written.parameters.is_some() && !self.take_open_paren() {
                        return token;
                    }
                    self.replace(token, &written)
                }
                Definition::Constant(body) => self.push_text(body, token.span),
                Definition::Computed(computed) => self.replace_computed(token, computed),
            };
            spaced = token.spaced;
        }
    }

    /// Appends the full expansion of `tokens`, which are taken to be all the input there is.
    pub(super) fn expand_list(&mut self, tokens: &[Token], output: &mut Vec<Token>) {
        self.push_list(tokens);
        self.drain_list(output);
    }

    pub(super) fn push_list(&mut self, tokens: &[Token]) {
        self.pending
            .push(Token::marker(TokenKind::End, Span::default()));
        self.pending.extend(tokens.iter().rev());
    }

    fn drain_list(&mut self, output: &mut Vec<Token>) {
        loop {
            match self.next_expanded() {
                Token {
                    kind: TokenKind::End,
                    ..
                } => return,
                token => output.push(token),
            }
        }
    }

    /// The tokens of `text`, all placed at `span`.
    pub(super) fn tokenize(&mut self, text: &str, span: Span) -> Vec<Token> {
        let mut tokens = Vec::new();
        Lexer::detached(text).read_line(self.context, &mut tokens);
        tokens.iter_mut().for_each(|token| token.span = span);
        tokens
    }

    /// Makes the tokens of `text` the next input.
    pub(super) fn push_text(&mut self, text: &str, span: Span) -> Result<()> {
        let tokens = self.tokenize(text, span);
        self.pending.extend(tokens.iter().rev());
        self.charge(text.len(), span)
    }

    pub(super) fn take_open_paren(&mut self) -> bool {
        let next = self.next_unexpanded();
        let found = next.is(Punctuator::OpenParen);
        if !found {
            self.pending.push(next);
        }
        found
    }

    fn charge(&mut self, work: usize, span: Span) -> Result<()> {
        self.work += work;
        if self.work > limits::EXPANSION_WORK {
            let limit = limits::EXPANSION_WORK;
            let message = format_args!("macro expansion exceeds the limit of {limit} tokens");
            return Err(self.context.fatal(span, message));
        }
        Ok(())
    }

    /// Reads arguments up to the closing bracket. Commas after the first `most` stay in the last.
    pub(super) fn read_arguments(
        &mut self,
        name: Token,
        most: usize,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let (mut depth, mut start) = (0, 0);
        loop {
            let token = self.next_unexpanded();
            let ends_argument = match token.kind {
                TokenKind::End => {
                    self.pending.push(token);
                    let message = format!("unterminated use of macro '{}'", self.text(name));
                    return Err(self.context.error(name.span, message));
                }
                TokenKind::Punctuator(Punctuator::OpenParen) => {
                    depth += 1;
                    false
                }
                TokenKind::Punctuator(Punctuator::CloseParen) => {
                    depth -= 1;
                    depth < 0
                }
                TokenKind::Punctuator(Punctuator::Comma) => {
                    depth == 0 && arguments.written.len() + 1 < most
                }
                _ => false,
            };
            if !ends_argument {
                arguments.tokens.push(token);
                continue;
            }
            arguments.written.push(start..arguments.tokens.len());
            start = arguments.tokens.len();
            if depth < 0 {
                return self.charge(start, name.span);
            }
        }
    }

    fn replace(&mut self, name: Token, definition: &Macro) -> Result<()> {
        let mut arguments = self.spare_arguments.pop().unwrap_or_default();
        if let Some(parameters) = &definition.parameters {
            let most = if definition.is_variadic {
                parameters.len()
            } else {
                usize::MAX
            };
            self.read_arguments(name, most, &mut arguments)?;
            self.check_argument_count(name, definition, parameters.len(), &mut arguments)?;
        }
        let mut output = self.spare_lists.pop().unwrap_or_default();
        self.substitute(name, definition, &mut arguments, &mut output)?;
        if let Some(first) = output.first_mut() {
            first.spaced = false;
        }
        self.macros.set_expanding(name.symbol, true);
        self.pending
            .push(Token::new(TokenKind::MacroEnd, name.symbol, name.span));
        self.pending.extend(output.drain(..).rev());
        self.spare_lists.push(output);
        arguments.tokens.clear();
        arguments.written.clear();
        arguments.expanded.clear();
        self.spare_arguments.push(arguments);
        Ok(())
    }

    fn check_argument_count(
        &mut self,
        name: Token,
        definition: &Macro,
        expected: usize,
        arguments: &mut Arguments,
    ) -> Result<()> {
        if definition.is_variadic && arguments.written.len() + 1 == expected {
            arguments.written.push(0..0);
        }
        let given = arguments.written.len();
        if given == expected || (expected == 0 && given == 1 && arguments.tokens.is_empty()) {
            arguments.expanded.resize(given, None);
            return Ok(());
        }
        let amount = if given < expected { "few" } else { "many" };
        let text = self.text(name).to_owned();
        let message =
            format!("too {amount} arguments to macro '{text}', expected {expected}, have {given}");
        let reported = self.context.error(name.span, message);
        self.context
            .note(definition.span, format_args!("macro '{text}' defined here"));
        Err(reported)
    }

    fn substitute(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &mut Arguments,
        output: &mut Vec<Token>,
    ) -> Result<()> {
        self.charge(definition.body.len() + 2, name.span)?;
        let expansion = self.context.sources.add_expansion(name.symbol, name.span);
        let last_parameter = arguments.written.len().wrapping_sub(1);
        // Where the left operand of a `##` starts in the output; it is empty if that is the end.
        let mut operand_start = 0;
        let mut continues_paste = false;
        let mut index = 0;
        while let Some(piece) = definition.body.get(index) {
            index += 1;
            let pasted = piece.pasted || std::mem::take(&mut continues_paste);
            let start = output.len();
            if !pasted {
                operand_start = start;
            }
            let mut token = piece.token;
            token.span.expansion = expansion;
            match piece.role {
                Role::Literal => output.push(token),
                Role::Stringified(parameter) => {
                    let range = arguments.written[usize::from(parameter)].clone();
                    output.push(self.stringify(&arguments.tokens[range], token)?);
                }
                Role::Optional(length) => {
                    if self
                        .expanded_argument(last_parameter, arguments, name)?
                        .is_empty()
                    {
                        index += length as usize;
                    } else {
                        continues_paste = pasted && length > 0;
                    }
                }
                Role::Parameter(parameter) => {
                    let parameter = usize::from(parameter);
                    let is_operand = pasted || definition.body.get(index).is_some_and(|p| p.pasted);
                    let range = match is_operand {
                        true => arguments.written[parameter].clone(),
                        false => self.expanded_argument(parameter, arguments, name)?,
                    };
                    self.charge(range.len(), name.span)?;
                    output.extend_from_slice(&arguments.tokens[range]);
                    // GNU C: `, ## __VA_ARGS__` drops the comma if there are no such arguments.
                    if definition.is_variadic
                        && parameter == last_parameter
                        && start > operand_start
                        && output[start - 1].is(Punctuator::Comma)
                    {
                        output.truncate(if output.len() == start {
                            start - 1
                        } else {
                            usize::MAX
                        });
                        continue;
                    }
                }
            }
            let Some(first) = output.get_mut(start) else {
                continue;
            };
            first.spaced = token.spaced;
            if start > operand_start {
                let right = output.remove(start);
                output[start - 1] = self.paste(output[start - 1], right, token.span)?;
            }
        }
        Ok(())
    }

    fn expanded_argument(
        &mut self,
        index: usize,
        arguments: &mut Arguments,
        name: Token,
    ) -> Result<Range<usize>> {
        if let Some(range) = &arguments.expanded[index] {
            return Ok(range.clone());
        }
        let mut range = arguments.written[index].clone();
        let written = &arguments.tokens[range.clone()];
        if written.iter().any(|t| {
            t.is_identifier() && self.macros.get(t.symbol, &self.context.symbols).is_some()
        }) {
            self.enter_argument(name.span)?;
            self.push_list(written);
            let start = arguments.tokens.len();
            self.drain_list(&mut arguments.tokens);
            range = start..arguments.tokens.len();
            self.nesting -= 1;
        }
        arguments.expanded[index] = Some(range.clone());
        Ok(range)
    }

    fn stringify(&mut self, tokens: &[Token], place: Token) -> Result<Token> {
        let mut literal = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            if token.spaced && index > 0 {
                literal.push(' ');
            }
            let is_quoted = matches!(
                token.kind,
                TokenKind::String | TokenKind::Character | TokenKind::Stray
            );
            let text = self.text(token);
            for character in text.chars() {
                if is_quoted && text != "\\" && matches!(character, '"' | '\\') {
                    literal.push('\\');
                }
                literal.push(character);
            }
            self.charge(text.len(), place.span)?;
        }
        literal.push('"');
        let symbol = self.context.symbols.intern(&literal);
        Ok(Token {
            kind: TokenKind::String,
            symbol,
            ..place
        })
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Token> {
        let line = [self.text(left), self.text(right), "\n"].concat();
        let joined = &line[..line.len() - 1];
        self.charge(joined.len() / 4, span)?;
        let (kind, length) = lexer::classify(line.as_bytes());
        if length != joined.len() || joined.is_empty() {
            let message = format!("pasting formed '{joined}', an invalid preprocessing token");
            return Err(self.context.error(span, message));
        }
        let symbol = match kind {
            TokenKind::Punctuator(_) => Symbol::EMPTY,
            _ => self.context.symbols.intern(joined),
        };
        Ok(Token {
            kind,
            symbol,
            span,
            spaced: left.spaced,
            inert: false,
        })
    }
}
