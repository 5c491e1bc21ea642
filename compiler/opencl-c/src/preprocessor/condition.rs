//! The expressions of `#if` and `#elif` (C99 6.10.1), computed in 64 bits.

use super::Preprocessor;
use crate::diagnostics::{Context, Result};
use crate::limits;
use crate::literal::{self, Number};
use crate::source::Span;
use crate::token::{Keyword, Punctuator, Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], end: Span) -> Result<bool> {
        let mut tokens = Vec::new();
        let mut malformed = None;
        self.push_list(line);
        loop {
            match self.next_expanded() {
                Token {
                    kind: TokenKind::End,
                    ..
                } => break,
                token if self.text(token) == "defined" => match self.defined_operand() {
                    Some(is_defined) => {
                        let symbol =
                            self.context
                                .symbols
                                .intern(if is_defined { "1" } else { "0" });
                        tokens.push(Token::new(TokenKind::Number, symbol, token.span));
                    }
                    None => malformed = Some(token.span),
                },
                token => tokens.push(token),
            }
        }
        if let Some(span) = malformed {
            return Err(self.context.error(span, "'defined' takes one macro name"));
        }
        tokens.push(Token::marker(TokenKind::End, end));
        let mut evaluator = Evaluator {
            context: self.context,
            rest: &tokens,
            depth: 0,
        };
        let value = evaluator.conditional(true)?;
        match evaluator.rest {
            [extra, _, ..] => Err(evaluator
                .context
                .error(extra.span, "expected an operator in the condition")),
            _ => Ok(value.bits != 0),
        }
    }

    fn defined_operand(&mut self) -> Option<bool> {
        let is_bracketed = self.take_open_paren();
        let name = self.take_if(Token::is_identifier)?;
        if is_bracketed {
            self.take_if(|token| token.is(Punctuator::CloseParen))?;
        }
        Some(
            self.macros
                .get(name.symbol, &self.context.symbols)
                .is_some(),
        )
    }

    fn take_if(&mut self, wanted: fn(Token) -> bool) -> Option<Token> {
        let token = self.next_unexpanded();
        if !wanted(token) {
            self.pending.push(token);
        }
        wanted(token).then_some(token)
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn signed(value: impl Into<i64>) -> Self {
        Self {
            bits: value.into() as u64,
            is_unsigned: false,
        }
    }

    fn widened(self, is_unsigned: bool) -> i128 {
        if is_unsigned {
            self.bits.into()
        } else {
            (self.bits as i64).into()
        }
    }
}

/// `is_live` is false in operands that C does not evaluate, where dividing by zero is no error.
struct Evaluator<'a> {
    context: &'a mut Context,
    /// Ends with an `End` token, which is never taken.
    rest: &'a [Token],
    depth: u32,
}

impl Evaluator<'_> {
    fn take(&mut self, punctuator: Punctuator) -> bool {
        let found = self.rest[0].is(punctuator);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn expect(&mut self, punctuator: Punctuator) -> Result<()> {
        if self.take(punctuator) {
            return Ok(());
        }
        let message = format!("expected '{}' in the condition", punctuator.spelling());
        Err(self.context.error(self.rest[0].span, message))
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if self.depth == limits::NESTING {
            let message = format!("the condition is nested more than {} deep", limits::NESTING);
            return Err(self.context.fatal(self.rest[0].span, message));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self, is_live: bool) -> Result<Value> {
        let condition = self.binary(1, is_live)?;
        if !self.take(Punctuator::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let first = self.nested(|this| this.conditional(is_live && holds))?;
        self.expect(Punctuator::Colon)?;
        let second = self.nested(|this| this.conditional(is_live && !holds))?;
        Ok(Value {
            bits: if holds { first.bits } else { second.bits },
            is_unsigned: first.is_unsigned || second.is_unsigned,
        })
    }

    fn binary(&mut self, lowest: u8, is_live: bool) -> Result<Value> {
        let mut left = self.unary(is_live)?;
        while let Token {
            kind: TokenKind::Punctuator(operator),
            span,
            ..
        } = self.rest[0]
            && let Some(precedence) = operator.precedence().filter(|&found| found >= lowest)
        {
            self.take(operator);
            let is_decided = match operator {
                Punctuator::LogicalAnd => left.bits == 0,
                Punctuator::LogicalOr => left.bits != 0,
                _ => false,
            };
            let right = self.binary(precedence + 1, is_live && !is_decided)?;
            left = match apply(operator, left, right) {
                Some(value) => value,
                None if is_live => {
                    return Err(self
                        .context
                        .error(span, "division by zero in the condition"));
                }
                None => left,
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Value> {
        use Punctuator::{Bang, CloseParen, Minus, OpenParen, Plus, Tilde};
        let token = self.rest[0];
        let text = token.spelling(&self.context.symbols);
        let value = match token.kind {
            TokenKind::Punctuator(OpenParen) => {
                self.take(OpenParen);
                let value = self.nested(|this| this.conditional(is_live))?;
                return self.expect(CloseParen).map(|()| value);
            }
            TokenKind::Punctuator(operator @ (Plus | Minus | Tilde | Bang)) => {
                self.take(operator);
                let operand = self.nested(|this| this.unary(is_live))?;
                return Ok(match operator {
                    Minus => Value {
                        bits: operand.bits.wrapping_neg(),
                        ..operand
                    },
                    Tilde => Value {
                        bits: !operand.bits,
                        ..operand
                    },
                    Bang => Value::signed(operand.bits == 0),
                    _ => operand,
                });
            }
            TokenKind::Identifier => {
                Ok(Value::signed(token.symbol.keyword() == Some(Keyword::True)))
            }
            TokenKind::Character => literal::character(text).map(Value::signed),
            TokenKind::Number => literal::number(text).and_then(|number| match number {
                Number::Integer(integer) => Ok(Value {
                    bits: integer.value,
                    is_unsigned: integer.is_unsigned || integer.value > i64::MAX as u64,
                }),
                Number::Float { .. } => Err("floating-point literal in the condition".into()),
            }),
            _ => Err("expected a value in the condition".into()),
        };
        let value = value.map_err(|message| self.context.error(token.span, message))?;
        self.rest = &self.rest[1..];
        Ok(value)
    }
}

/// `None` is a division by zero.
fn apply(operator: Punctuator, left: Value, right: Value) -> Option<Value> {
    use Punctuator::*;
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let (a, b) = (left.widened(is_unsigned), right.widened(is_unsigned));
    let truth = |holds: bool| Some(Value::signed(holds));
    let result = match operator {
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        Percent => a.checked_rem(b)?,
        Plus => a + b,
        Minus => a - b,
        ShiftLeft => a << right.bits.min(64),
        ShiftRight => a >> right.bits.min(64),
        Ampersand => a & b,
        Caret => a ^ b,
        Bar => a | b,
        Less => return truth(a < b),
        Greater => return truth(a > b),
        LessEqual => return truth(a <= b),
        GreaterEqual => return truth(a >= b),
        Equal => return truth(a == b),
        NotEqual => return truth(a != b),
        LogicalAnd => return truth(a != 0 && b != 0),
        _ => return truth(a != 0 || b != 0),
    };
    Some(Value {
        bits: result as u64,
        is_unsigned,
    })
}
