//! The pragmas that the preprocessor passes on: contraction, packing and unrolling.

use clinker_ir::Unroll;

use super::Parser;
use crate::diagnostics::Result;
use crate::token::{Punctuator, TokenKind};

impl Parser<'_> {
    /// Obeys the pragma that comes next, and returns its wish for the loop after it.
    pub(super) fn pragma(&mut self) -> Result<Option<Unroll>> {
        self.advance();
        let word = |distance| self.text(self.peek_ahead(distance));
        let (length, unroll) = match (word(0), word(2), word(4)) {
            ("OPENCL" | "STDC", state, _) => {
                match state {
                    "ON" | "on" | "DEFAULT" | "default" => self.may_contract = true,
                    "OFF" | "off" => self.may_contract = false,
                    _ => self
                        .context
                        .warning(self.span(), "expected 'ON', 'OFF' or 'DEFAULT'"),
                }
                (0, None)
            }
            ("pack", ..) => {
                self.advance();
                self.bracketed(Self::pack)?;
                (0, None)
            }
            ("nounroll", ..) | ("clang", "unroll", "disable") => (0, Some(Unroll::By(1))),
            ("clang", "unroll_count", _) => (3, None),
            ("unroll", ..) if self.peek_ahead(1).kind != TokenKind::PragmaEnd => (1, None),
            _ => (0, Some(Unroll::Full)),
        };
        self.position += length;
        let unroll = match length {
            0 => unroll,
            _ => Some(Unroll::By(
                self.integer_constant()?.clamp(1, u32::MAX.into()) as u32,
            )),
        };
        while !matches!(self.advance().kind, TokenKind::PragmaEnd | TokenKind::End) {}
        Ok(unroll)
    }

    fn pack(&mut self) -> Result<()> {
        let has_verb = self.peek().is_identifier();
        if has_verb {
            let verb = self.advance();
            match self.text(verb) {
                "push" => self.packing.1.push(self.packing.0),
                "pop" => self.packing.0 = self.packing.1.pop().flatten(),
                _ => return self.fail(verb.span, "expected 'push', 'pop' or an alignment"),
            }
            while self.take(Punctuator::Comma) && self.take_name().is_some() {}
        }
        if !self.peek().is(Punctuator::CloseParen) {
            self.packing.0 = Some(self.alignment()?);
        } else if !has_verb {
            self.packing.0 = None;
        }
        Ok(())
    }
}
