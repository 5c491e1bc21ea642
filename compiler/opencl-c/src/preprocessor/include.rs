//! `#include`: finding headers among those given to `clCompileProgram` and on disk.
//!
//! A header is read once per build. Embedded headers come first, then for a quoted name the
//! including file's directory, then the `-I` directories, then the working directory.

use std::path::{Component, Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Preprocessor;
use crate::diagnostics::Result;
use crate::limits;
use crate::source::{FileId, Span};
use crate::token::{self, Punctuator, Token, TokenKind};

/// Where headers are looked for, and what has been found.
#[derive(Default)]
pub(crate) struct Headers<'a> {
    embedded: FxHashMap<PathBuf, &'a [u8]>,
    directories: &'a [PathBuf],
    /// Every path tried, and the canonical path of every file found.
    known: FxHashMap<PathBuf, Option<FileId>>,
    known_embedded: FxHashMap<PathBuf, FileId>,
    pub(super) included_once: FxHashSet<FileId>,
    count: usize,
}

impl<'a> Headers<'a> {
    /// Of several embedded headers with one name, the first counts.
    pub fn new(embedded: &[(&str, &'a [u8])], directories: &'a [PathBuf]) -> Self {
        let embedded = embedded.iter().rev();
        let embedded = embedded
            .map(|&(name, text)| (normalize(name.as_ref()), text))
            .collect();
        Self {
            embedded,
            directories,
            ..Self::default()
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Span) -> Result<()> {
        let file = self
            .open_files
            .last_mut()
            .expect("a directive is in a file");
        let written = file.lexer.header_name(self.context);
        let mut line = Vec::new();
        file.lexer.read_line(self.context, &mut line);
        let (name, is_quoted) = match written {
            Some(written) => written,
            None => self.computed_header_name(&line, directive)?,
        };
        let Some(header) = self.find_header(&name, is_quoted, directive)? else {
            return Err(self
                .context
                .fatal(directive, format_args!("'{name}' file not found")));
        };
        self.headers.count += 1;
        let excess = if self.open_files.len() >= limits::INCLUDE_DEPTH {
            format!(
                "#include is nested more than {} deep",
                limits::INCLUDE_DEPTH
            )
        } else if self.headers.count > limits::INCLUDES {
            format!("the program includes more than {} files", limits::INCLUDES)
        } else if self.headers.included_once.contains(&header) {
            return Ok(());
        } else {
            self.bytes_read += self.context.sources.file(header).text.len();
            self.check_source_size(0, directive)?;
            self.context
                .sources
                .note_inclusion(header, directive.offset);
            self.open(header);
            return Ok(());
        };
        Err(self.context.fatal(directive, excess))
    }

    /// The header that `tokens` name once expanded, and whether its name is quoted.
    pub(super) fn computed_header_name(
        &mut self,
        tokens: &[Token],
        span: Span,
    ) -> Result<(String, bool)> {
        let expanded = match tokens.first() {
            Some(first) if first.is(Punctuator::Less) => tokens.to_vec(),
            _ => self.expanded(tokens, span)?,
        };
        match &expanded[..] {
            [
                string @ Token {
                    kind: TokenKind::String,
                    ..
                },
                ..,
            ] => Ok((self.text(*string).trim_matches('"').to_owned(), true)),
            [open, name @ .., close]
                if open.is(Punctuator::Less) && close.is(Punctuator::Greater) =>
            {
                Ok((token::spell(name, &self.context.symbols), false))
            }
            _ => Err(self
                .context
                .error(span, "expected \"FILENAME\" or <FILENAME>")),
        }
    }

    pub(super) fn find_header(
        &mut self,
        name: &str,
        is_quoted: bool,
        span: Span,
    ) -> Result<Option<FileId>> {
        let includer = self.open_files.last().filter(|_| is_quoted);
        let includer = includer.map(|file| self.context.sources.file(file.id).name.clone());
        let beside = includer
            .as_deref()
            .and_then(|name| Path::new(name).parent());
        let beside = beside.filter(|directory| !directory.as_os_str().is_empty());
        let beside = beside.map(|directory| directory.join(name));
        let searched = self
            .headers
            .directories
            .iter()
            .map(|directory| directory.join(name));
        for path in beside.iter().cloned().chain([name.into()]) {
            if let Some(found) = self.load_embedded(normalize(&path), span)? {
                return Ok(Some(found));
            }
        }
        for path in beside.into_iter().chain(searched).chain([name.into()]) {
            if let Some(found) = self.load_file(path, span)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn load_embedded(&mut self, path: PathBuf, span: Span) -> Result<Option<FileId>> {
        if let Some(&known) = self.headers.known_embedded.get(&path) {
            return Ok(Some(known));
        }
        let Some(&text) = self.headers.embedded.get(&path) else {
            return Ok(None);
        };
        self.check_source_size(text.len(), span)?;
        let id = self.context.sources.add(&path.to_string_lossy(), text);
        self.headers.known_embedded.insert(path, id);
        Ok(Some(id))
    }

    fn load_file(&mut self, path: PathBuf, span: Span) -> Result<Option<FileId>> {
        if let Some(&known) = self.headers.known.get(&path) {
            return Ok(known);
        }
        // Reading a device or a pipe might never end.
        let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else {
            self.headers.known.insert(path, None);
            return Ok(None);
        };
        let canonical = path.canonicalize().unwrap_or_else(|_| path.clone());
        let id = match self.headers.known.get(&canonical) {
            Some(&Some(id)) => id,
            _ => {
                self.check_source_size(metadata.len().try_into().unwrap_or(usize::MAX), span)?;
                let text = std::fs::read(&path).map_err(|error| {
                    let message = format!("cannot read '{}': {error}", path.display());
                    self.context.fatal(span, message)
                })?;
                self.context.sources.add(&path.to_string_lossy(), &text)
            }
        };
        self.headers
            .known
            .extend([(canonical, Some(id)), (path, Some(id))]);
        Ok(Some(id))
    }

    /// Refuses the program if `more` bytes would take it past the limit.
    pub(super) fn check_source_size(&mut self, more: usize, span: Span) -> Result<()> {
        if self.bytes_read.saturating_add(more) <= limits::SOURCE_BYTES {
            return Ok(());
        }
        let limit = limits::SOURCE_BYTES >> 20;
        Err(self.context.fatal(
            span,
            format_args!("the source exceeds the limit of {limit} MiB"),
        ))
    }
}

/// Removes `.` and `..` from a path that is not on disk.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
