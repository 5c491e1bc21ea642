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
        let mut unroll = None;
        match (word(0), word(2), word(4)) {
            ("OPENCL" | "STDC", "ON" | "on" | "DEFAULT" | "default", _) => self.may_contract = true,
            ("OPENCL" | "STDC", "OFF" | "off", _) => self.may_contract = false,
            ("OPENCL" | "STDC", ..) => {
                let message = "expected 'ON', 'OFF' or 'DEFAULT'";
                self.context.warning(self.span(), message);
            }
            ("pack", ..) => {
                self.advance();
                self.bracketed(Self::pack)?;
            }
            ("nounroll", ..) | ("clang", "unroll", "disable") => unroll = Some(Unroll::By(1)),
            ("clang", "unroll_count", _) => unroll = Some(self.unroll_factor(3)?),
            ("unroll", ..) if self.peek_ahead(1).kind != TokenKind::PragmaEnd => {
                unroll = Some(self.unroll_factor(1)?);
            }
            _ => unroll = Some(Unroll::Full),
        }
        while !matches!(self.advance().kind, TokenKind::PragmaEnd | TokenKind::End) {}
        Ok(unroll)
    }

    /// Reads the factor that comes after some words.
    fn unroll_factor(&mut self, words: usize) -> Result<Unroll> {
        self.position += words;
        let factor = self.integer_constant()?.clamp(1, u32::MAX.into());
        Ok(Unroll::By(factor as u32))
    }

    fn pack(&mut self) -> Result<()> {
        let has_verb = self.peek().is_identifier();
        if has_verb {
            let verb = self.advance();
            match self.text(verb) {
                "push" => self.pushed_packings.push(self.packing),
                "pop" => self.packing = self.pushed_packings.pop().flatten(),
                _ => return self.fail(verb.span, "expected 'push', 'pop' or an alignment"),
            }
            while self.take(Punctuator::Comma) && self.take_name().is_some() {}
        }
        if !self.peek().is(Punctuator::CloseParen) {
            self.packing = Some(self.alignment()?);
        } else if !has_verb {
            self.packing = None;
        }
        Ok(())
    }
}
