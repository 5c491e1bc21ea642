//! Pragmas. Those about macros and files are obeyed here, those about code go on to the parser
//! between `PragmaStart` and `PragmaEnd`, and all others are ignored, as C99 6.10.6 asks.

use super::Preprocessor;
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::{self, Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, line: &[Token], span: Span) -> Result<()> {
        let words: Vec<&str> = line
            .iter()
            .take(6)
            .map(|token| token.spelling(&self.context.symbols))
            .collect();
        match words[..] {
            ["once"] => {
                let file = self.open_files.last().map(|file| file.id);
                self.headers.included_once.extend(file);
            }
            ["clinker", "preprocessed"] => {
                self.is_preprocessed = true;
                // It has been warned about, and without its macros it would draw more warnings.
                self.context.suppress_warnings = true;
            }
            [verb @ ("push_macro" | "pop_macro"), "(", quoted, ")"] => {
                let is_push = verb == "push_macro";
                let name = quoted.trim_matches('"').to_owned();
                let name = self.context.symbols.intern(&name);
                let saved = self.saved_macros.entry(name).or_default();
                if is_push {
                    saved.push(self.macros.get(name, &self.context.symbols));
                } else if let Some(definition) = saved.pop() {
                    self.macros.set(name, definition);
                }
            }
            ["OPENCL", "EXTENSION", "all", ..] => {}
            ["OPENCL", "EXTENSION", name, ":", "enable"] => {
                let known = self.macros.get(line[2].symbol, &self.context.symbols);
                if known.is_none() {
                    let message = format!("this device does not support the extension '{name}'");
                    self.context.warning(line[2].span, message);
                }
            }
            ["GCC", "error", ..] => {
                let message = token::spell(&line[2..], &self.context.symbols);
                return Err(self.context.error(span, message));
            }
            ["GCC", "warning", ..] => {
                let message = token::spell(&line[2..], &self.context.symbols);
                self.context.warning(span, message);
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => self.forward(line, line.len(), span),
            ["unroll" | "nounroll" | "pack", ..] => self.forward(line, 1, span),
            ["clang", "loop", "unroll" | "unroll_count", ..] => self.forward(line, 3, span),
            _ => {}
        }
        Ok(())
    }

    /// Hands a pragma to the parser. Macros are replaced in all but its first `fixed` words.
    fn forward(&mut self, line: &[Token], fixed: usize, span: Span) {
        self.pending.push(Token::marker(TokenKind::PragmaEnd, span));
        for (index, &token) in line.iter().enumerate().rev() {
            self.pending.push(Token {
                inert: index < fixed,
                ..token
            });
        }
        self.pending
            .push(Token::marker(TokenKind::PragmaStart, span));
    }
}
