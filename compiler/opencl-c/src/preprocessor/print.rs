//! Writes preprocessed tokens as text that compiles to the same program, with the same file names
//! and line numbers, whatever macros are defined and whatever headers exist by then.

use std::fmt::Write;
use std::rc::Rc;

use crate::diagnostics::Context;
use crate::literal;
use crate::token::{Punctuator, Token, TokenKind};

/// Lines that are skipped with newlines; a longer gap gets a `#line`.
const LONGEST_GAP: u32 = 8;

pub(crate) fn print(tokens: &[Token], context: &Context) -> String {
    let mut text = String::with_capacity(tokens.len() * 4);
    text.push_str("#pragma clinker preprocessed");
    let mut current: Option<(&Rc<str>, u32)> = None;
    // The offsets that are known to be on the current line.
    let mut same_line = 0..0;
    let mut previous = TokenKind::LineEnd;
    let mut in_pragma = false;
    for token in tokens {
        match token.kind {
            TokenKind::PragmaStart => {
                text.push_str("\n#pragma ");
                (in_pragma, previous) = (true, TokenKind::LineEnd);
                continue;
            }
            TokenKind::PragmaEnd => {
                (in_pragma, current, same_line) = (false, None, 0..0);
                continue;
            }
            TokenKind::End => break,
            _ => {}
        }
        let offset = context.sources.outermost(token.span);
        // A macro's arguments may be on later lines than the rest of its replacement.
        let is_written_here = token.span.expansion == 0 || current.is_none();
        if !in_pragma && !same_line.contains(&offset) {
            let position = context.sources.position(offset);
            let gap = current.filter(|(file, _)| *file == position.file);
            let gap = gap.map(|(_, line)| i64::from(position.line) - i64::from(line));
            let moves = match gap {
                Some(..=0) if !is_written_here => false,
                Some(0) => false,
                Some(gap @ 1..) if gap <= LONGEST_GAP.into() => {
                    text.extend((0..gap).map(|_| '\n'));
                    true
                }
                Some(_) => writeln!(text, "\n#line {}", position.line).is_ok(),
                None => {
                    let file = literal::quote(position.file);
                    writeln!(text, "\n#line {} {file}", position.line).is_ok()
                }
            };
            if moves {
                let start = offset + 1 - position.column;
                same_line = start..start + position.line_text.len() as u32;
                current = Some((position.file, position.line));
                previous = TokenKind::LineEnd;
            }
        }
        if previous != TokenKind::LineEnd && (token.spaced || might_join(previous, token.kind)) {
            text.push(' ');
        }
        push_spelling(&mut text, *token, context);
        previous = token.kind;
    }
    text.push('\n');
    text
}

fn push_spelling(text: &mut String, token: Token, context: &Context) {
    let spelling = token.spelling(&context.symbols);
    if matches!(token.kind, TokenKind::String | TokenKind::Character) && spelling.contains("??") {
        // Spliced lines can leave what would be read as a trigraph the next time.
        let mut previous = ' ';
        for character in spelling.chars() {
            if (previous, character) == ('?', '?') {
                text.push('\\');
            }
            text.push(character);
            previous = character;
        }
    } else {
        text.push_str(spelling);
    }
}

fn might_join(left: TokenKind, right: TokenKind) -> bool {
    use Punctuator::*;
    let stands_alone = |kind| {
        matches!(
            kind,
            TokenKind::Punctuator(
                OpenParen | CloseParen | OpenBracket | CloseBracket | Comma | Semicolon
            )
        )
    };
    let is_member = matches!(
        (left, right),
        (TokenKind::Identifier, TokenKind::Punctuator(_))
            | (TokenKind::Punctuator(_), TokenKind::Identifier)
    );
    !(stands_alone(left) || stands_alone(right) || is_member)
}
