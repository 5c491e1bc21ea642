//! Splits cleaned text (see `source`) into preprocessing tokens, with a token for each line end.

use std::rc::Rc;

use crate::diagnostics::Context;
use crate::source::{File, Span};
use crate::symbol::Symbol;
use crate::token::{Punctuator, Token, TokenKind};

pub(crate) struct Lexer {
    /// Ends in a newline, so looking one byte past anything else is safe.
    text: Rc<Vec<u8>>,
    position: usize,
    start: u32,
}

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

impl Lexer {
    pub fn new(file: &File) -> Self {
        Self {
            text: file.text.clone(),
            position: 0,
            start: file.start,
        }
    }

    /// A lexer for text that is in no file, whose tokens the caller must give spans.
    pub fn detached(text: &str) -> Self {
        let text = Rc::new([text.as_bytes(), b"\n"].concat());
        Self {
            text,
            position: 0,
            start: 0,
        }
    }

    pub fn next(&mut self, context: &mut Context) -> Token {
        let before = self.position;
        self.skip_blanks(context);
        let start = self.position;
        let rest = &self.text[start..];
        let (kind, length) = classify(rest);
        let symbol = match kind {
            TokenKind::Punctuator(_) | TokenKind::LineEnd | TokenKind::End => Symbol::EMPTY,
            _ => context.symbols.intern_bytes(&rest[..length]),
        };
        self.position += length;
        Token {
            kind,
            spaced: start > before,
            inert: false,
            symbol,
            span: self.span(start),
        }
    }

    /// Appends the tokens up to the line's end, and returns where that is.
    pub fn read_line(&mut self, context: &mut Context, tokens: &mut Vec<Token>) -> Span {
        loop {
            let token = self.next(context);
            if matches!(token.kind, TokenKind::LineEnd | TokenKind::End) {
                return token.span;
            }
            tokens.push(token);
        }
    }

    /// Reads `<name>` or `"name"` as `#include` does, where `//` and `\` mean nothing.
    pub fn header_name(&mut self, context: &mut Context) -> Option<(String, bool)> {
        self.skip_blanks(context);
        let (&open, rest) = self.text[self.position..].split_first()?;
        let close = match open {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let length = memchr::memchr2(close, b'\n', rest).filter(|&end| rest[end] == close)?;
        let name = String::from_utf8_lossy(&rest[..length]).into_owned();
        self.position += length + 2;
        Some((name, open == b'"'))
    }

    /// From the start of a line, moves past the `#` of the next directive, if there is one.
    pub fn skip_to_directive(&mut self, context: &mut Context) -> bool {
        loop {
            self.skip_blanks(context);
            match &self.text[self.position..] {
                [] => return false,
                [b'#', ..] | [b'%', b':', ..] => {
                    self.next(context);
                    return true;
                }
                _ => self.skip_line(context),
            }
        }
    }

    /// Moves to the start of the next line without making tokens.
    pub fn skip_line(&mut self, context: &mut Context) {
        while let Some(&byte) = self.text.get(self.position) {
            let rest = &self.text[self.position..];
            match byte {
                b'\n' => return self.position += 1,
                b'"' | b'\'' => self.position += quoted(rest, 0).1,
                b'/' if matches!(rest[1], b'/' | b'*') => self.skip_blanks(context),
                _ => self.position += 1,
            }
        }
    }

    fn span(&self, position: usize) -> Span {
        Span {
            offset: self.start + position.min(self.text.len() - 1) as u32,
            expansion: 0,
        }
    }

    fn skip_blanks(&mut self, context: &mut Context) {
        loop {
            let rest = &self.text[self.position..];
            self.position += match rest {
                // NUL and Ctrl-Z end many a file that was read with its terminator.
                [b' ' | b'\t' | 0x0b | 0x0c | 0 | 0x1a, ..] => 1,
                [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', body @ ..] => match memchr::memmem::find(body, b"*/") {
                    Some(length) => length + 4,
                    None => {
                        context.error(self.span(self.position), "unterminated /* comment");
                        rest.len()
                    }
                },
                [0x80..=0xff, ..] => match first_character(rest) {
                    Some(c) if c.is_whitespace() || c == '\u{feff}' => c.len_utf8(),
                    _ => return,
                },
                _ => return,
            };
        }
    }
}

/// The kind and length of the token at the start of `text`, which ends in a newline.
pub(crate) fn classify(text: &[u8]) -> (TokenKind, usize) {
    match text {
        [] => (TokenKind::End, 0),
        [b'\n', ..] => (TokenKind::LineEnd, 1),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(text)),
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L', b'"' | b'\'', ..] => quoted(text, 1),
        [first, ..] if IS_WORD_BYTE[*first as usize] || *first >= 0x80 => match word_length(text) {
            0 => (
                TokenKind::Stray,
                first_character(text).map_or(1, char::len_utf8),
            ),
            length => (TokenKind::Identifier, length),
        },
        _ => punctuator(text).unwrap_or((TokenKind::Stray, 1)),
    }
}

fn punctuator(text: &[u8]) -> Option<(TokenKind, usize)> {
    let of_length = |length: usize| {
        let punctuator = Punctuator::from_spelling(text.get(..length)?)?;
        Some((TokenKind::Punctuator(punctuator), length))
    };
    let may_continue = b"=<>+-&|.#:%".contains(&text[1]);
    if may_continue {
        (1..=4).rev().find_map(of_length)
    } else {
        let punctuator = Punctuator::from_spelling(&[text[0]])?;
        Some((TokenKind::Punctuator(punctuator), 1))
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        while IS_WORD_BYTE[text[length] as usize] {
            length += 1;
        }
        if text[length].is_ascii() {
            return length;
        }
        match first_character(&text[length..]) {
            Some(character) if character.is_alphanumeric() => length += character.len_utf8(),
            _ => return length,
        }
    }
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match text[length] {
            b'+' | b'-' if matches!(text[length - 1], b'e' | b'E' | b'p' | b'P') => length += 1,
            byte if byte == b'.' || IS_WORD_BYTE[byte as usize] => length += 1,
            _ => return length,
        }
    }
}

/// A literal whose quote is at `open`. One that is not closed takes the rest of its line.
fn quoted(text: &[u8], open: usize) -> (TokenKind, usize) {
    let quote = text[open];
    let mut length = open + 1;
    loop {
        match text[length] {
            b'\n' => return (TokenKind::Stray, length),
            b'\\' if text[length + 1] != b'\n' => length += 2,
            b'"' if quote == b'"' => return (TokenKind::String, length + 1),
            b'\'' if quote == b'\'' => return (TokenKind::Character, length + 1),
            _ => length += 1,
        }
    }
}

fn first_character(text: &[u8]) -> Option<char> {
    let head = &text[..text.len().min(4)];
    head.utf8_chunks().next()?.valid().chars().next()
}
