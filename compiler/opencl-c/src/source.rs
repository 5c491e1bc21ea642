//! Source files and positions in them.
//!
//! All files share one range of offsets. A file is cleaned once when it is added (line ends,
//! spliced lines, trigraphs), so the lexer sees plain text that ends in a newline, while line
//! numbers still count the lines as they were saved.

use std::rc::Rc;

use crate::symbol::Symbol;

/// Where a token was spelt, and the macro expansion that carried it elsewhere, if any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub offset: u32,
    /// One more than an index of `Sources::expansions`, or zero.
    pub expansion: u32,
}

/// One use of a macro.
#[derive(Clone, Copy)]
pub(crate) struct Expansion {
    pub name: Symbol,
    pub site: Span,
    outermost: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileId(u32);

pub(crate) struct File {
    pub name: Rc<str>,
    pub text: Rc<Vec<u8>>,
    pub start: u32,
    /// The offset of the `#include` that first named it.
    includer: Option<u32>,
    line_starts: Vec<u32>,
    /// The `#line` directives, in order.
    renumberings: Vec<Renumbering>,
}

struct Renumbering {
    first_line: usize,
    number: u32,
    name: Rc<str>,
}

/// A position as it is shown to people.
pub(crate) struct Position<'a> {
    pub file: &'a Rc<str>,
    pub line: u32,
    /// Counts bytes, from one.
    pub column: u32,
    pub line_text: &'a [u8],
}

#[derive(Default)]
pub(crate) struct Sources {
    files: Vec<File>,
    expansions: Vec<Expansion>,
}

impl Sources {
    pub fn add(&mut self, name: &str, saved: &[u8]) -> FileId {
        let start = self
            .files
            .last()
            .map_or(0, |file| file.start + file.text.len() as u32);
        let (text, line_starts) = clean(saved);
        self.files.push(File {
            name: name.into(),
            text: Rc::new(text),
            start,
            includer: None,
            line_starts,
            renumberings: Vec::new(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn note_inclusion(&mut self, id: FileId, directive: u32) {
        let file = &mut self.files[id.0 as usize];
        // Only an earlier file counts, so that files which include each other make no cycle.
        file.includer = file
            .includer
            .or(Some(directive).filter(|&at| at < file.start));
    }

    /// The offset of the `#include` through which the text at `offset` came.
    pub fn includer(&self, offset: u32) -> Option<u32> {
        self.files[self.file_and_line(offset).0].includer
    }

    /// Records a macro use, and returns the value of `Span::expansion` for its tokens.
    pub fn add_expansion(&mut self, name: Symbol, site: Span) -> u32 {
        self.expansions.push(Expansion {
            name,
            site,
            outermost: self.outermost(site),
        });
        self.expansions.len() as u32
    }

    pub fn expansion(&self, span: Span) -> Option<Expansion> {
        let index = span.expansion.checked_sub(1)?;
        Some(self.expansions[index as usize])
    }

    /// The offset in a file of the token, or of the outermost macro use that produced it.
    pub fn outermost(&self, span: Span) -> u32 {
        self.expansion(span)
            .map_or(span.offset, |expansion| expansion.outermost)
    }

    /// Whether the text at a span is `spelling`, as it is not for a token that `##` or `#` made.
    pub fn is_spelt_at(&self, span: Span, spelling: &str) -> bool {
        let file = &self.files[self.file_and_line(span.offset).0];
        file.text[(span.offset - file.start) as usize..].starts_with(spelling.as_bytes())
    }

    /// Obeys a `#line` directive that ends at `offset`.
    pub fn renumber(&mut self, offset: u32, number: u32, name: Option<Rc<str>>) {
        let name = name.unwrap_or_else(|| self.position(offset).file.clone());
        let (index, line) = self.file_and_line(offset);
        let renumberings = &mut self.files[index].renumberings;
        if renumberings
            .last()
            .is_none_or(|last| last.first_line <= line)
        {
            renumberings.push(Renumbering {
                first_line: line + 1,
                number,
                name,
            });
        }
    }

    pub fn position(&self, offset: u32) -> Position<'_> {
        let (index, line) = self.file_and_line(offset);
        let file = &self.files[index];
        let start = file.line_starts[line];
        let end = file.line_starts.get(line + 1);
        let end = end.map_or(file.text.len(), |&end| end as usize);
        let before = file.renumberings.partition_point(|r| r.first_line <= line);
        let (name, number) = match file.renumberings[..before].last() {
            Some(last) => (
                &last.name,
                last.number.wrapping_add((line - last.first_line) as u32),
            ),
            None => (&file.name, line as u32 + 1),
        };
        let line_text = &file.text[start as usize..end];
        Position {
            file: name,
            line: number,
            column: offset - file.start - start + 1,
            line_text: line_text.strip_suffix(b"\n").unwrap_or(line_text),
        }
    }

    fn file_and_line(&self, offset: u32) -> (usize, usize) {
        let index = self.files.partition_point(|file| file.start <= offset) - 1;
        let file = &self.files[index];
        let line = file
            .line_starts
            .partition_point(|&start| start <= offset - file.start);
        (index, line - 1)
    }
}

/// Translation phases 1 and 2 of C99 5.1.1.2. Returns the text and where each saved line starts.
fn clean(saved: &[u8]) -> (Vec<u8>, Vec<u32>) {
    let saved = saved.strip_prefix("\u{feff}".as_bytes()).unwrap_or(saved);
    let mut text = Vec::with_capacity(saved.len() + 2);
    let mut line_starts = vec![0];
    let mut rest = saved;
    while let Some(found) = memchr::memchr3(b'\n', b'\r', b'?', rest) {
        text.extend_from_slice(&rest[..found]);
        rest = &rest[found..];
        if rest[0] == b'?' {
            let replacement = trigraph(rest);
            text.push(replacement.unwrap_or(b'?'));
            rest = &rest[if replacement.is_some() { 3 } else { 1 }..];
            continue;
        }
        rest = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
        let line_start = line_starts[line_starts.len() - 1] as usize;
        // Like clang and GCC, we allow blanks between the backslash and the line's end.
        match text[line_start..].trim_ascii_end() {
            [before @ .., b'\\'] => text.truncate(line_start + before.len()),
            _ => text.push(b'\n'),
        }
        line_starts.push(text.len() as u32);
    }
    text.extend_from_slice(rest);
    if text.last() != Some(&b'\n') {
        text.push(b'\n');
    }
    (text, line_starts)
}

fn trigraph(text: &[u8]) -> Option<u8> {
    let last = text.strip_prefix(b"??")?.first()?;
    let index = b"=(/)'<!>-".iter().position(|byte| byte == last)?;
    Some(b"#[\\]^{|}~"[index])
}
