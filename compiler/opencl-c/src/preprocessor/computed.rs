//! The macros whose replacement depends on where they are used, such as `__LINE__`, and the
//! operators that look like macros, such as `_Pragma` and `__has_include`.

use super::Preprocessor;
use super::expansion::Arguments;
use super::predefined::{Computed, FEATURES};
use crate::diagnostics::Result;
use crate::literal;
use crate::token::{Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn replace_computed(&mut self, name: Token, computed: Computed) -> Result<()> {
        let sources = &self.context.sources;
        let position = || sources.position(sources.outermost(name.span));
        let text = match computed {
            Computed::Line => position().line.to_string(),
            Computed::File => literal::quote(position().file),
            Computed::Counter => {
                self.counter += 1;
                (self.counter - 1).to_string()
            }
            Computed::IncludeLevel => self.open_files.len().saturating_sub(1).to_string(),
            // C99 6.10.8 allows a fixed date, and a build must not depend on when it ran.
            Computed::Date => literal::quote("Jan  1 1970"),
            Computed::Time => literal::quote("00:00:00"),
            Computed::Pragma => return self.pragma_operator(name),
            Computed::HasInclude => {
                let operand = self.operand(name)?;
                let (header, is_quoted) = self.computed_header_name(&operand, name.span)?;
                u8::from(self.find_header(&header, is_quoted, name.span)?.is_some()).to_string()
            }
            Computed::HasFeature => self.ask(name, |word| FEATURES.contains(&word))?,
            Computed::HasAttribute => self.ask(name, crate::parser::knows_attribute)?,
            Computed::HasBuiltin => self.ask(name, crate::parser::knows_builtin)?,
        };
        self.push_text(&text, name.span)
    }

    fn operand(&mut self, name: Token) -> Result<Vec<Token>> {
        if !self.take_open_paren() {
            let message = format!("missing '(' after '{}'", self.text(name));
            return Err(self.context.error(name.span, message));
        }
        let mut arguments = Arguments::default();
        self.read_arguments(name, 1, &mut arguments)?;
        Ok(arguments.tokens)
    }

    fn ask(&mut self, name: Token, question: fn(&str) -> bool) -> Result<String> {
        match self.operand(name)?[..] {
            [word] if word.is_identifier() => Ok(u8::from(question(self.text(word))).to_string()),
            _ => {
                let message = format!("'{}' takes one identifier", self.text(name));
                Err(self.context.error(name.span, message))
            }
        }
    }

    fn pragma_operator(&mut self, name: Token) -> Result<()> {
        let operand = self.operand(name)?;
        let expanded = self.expanded(&operand, name.span)?;
        let [
            string @ Token {
                kind: TokenKind::String,
                ..
            },
        ] = expanded[..]
        else {
            return Err(self
                .context
                .error(name.span, "'_Pragma' takes one string literal"));
        };
        let quoted = self.text(string).trim_start_matches('L');
        let text = quoted[1..quoted.len() - 1]
            .replace("\\\"", "\"")
            .replace("\\\\", "\\");
        let line = self.tokenize(&text, name.span);
        self.pragma(&line, name.span)
    }
}
