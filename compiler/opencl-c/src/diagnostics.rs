//! The build log: errors, warnings and notes in clang's format, each with its source line, a
//! caret and the macros that it came through.

use std::fmt::{Display, Write};

use crate::source::{Sources, Span};
use crate::symbol::Symbols;
use crate::{lexer, limits};

/// Proof that an error is in the log.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Result<T> = std::result::Result<T, Reported>;

/// What every phase of one build shares.
#[derive(Default)]
pub(crate) struct Context {
    pub symbols: Symbols,
    pub sources: Sources,
    pub suppress_warnings: bool,
    pub warnings_are_errors: bool,
    log: String,
    errors: usize,
    warnings: usize,
    stopped: bool,
    /// Notes follow the fate of the message that they explain.
    notes_shown: bool,
    /// The `#include` that the last message came through, which need not be shown again.
    last_includer: Option<u32>,
}

/// Characters of a source line that are shown on each side of the caret.
const EXCERPT_REACH: usize = 120;
/// Macro uses shown at each end of a long trail.
const TRAIL_REACH: usize = 3;
/// Characters of a message that are shown; names in it can be of any length.
const MESSAGE_LENGTH: usize = 2000;

impl Context {
    pub fn error(&mut self, span: Span, message: impl Display) -> Reported {
        if self.errors == limits::ERRORS && !self.stopped {
            self.log
                .push_str("fatal error: too many errors, stopping now\n");
            self.stopped = true;
        }
        self.report_error(span, "error", message)
    }

    /// Reports an error after which nothing more is read or reported.
    pub fn fatal(&mut self, span: Span, message: impl Display) -> Reported {
        self.report_error(span, "fatal error", message);
        self.stopped = true;
        self.notes_shown = false;
        Reported
    }

    fn report_error(&mut self, span: Span, severity: &str, message: impl Display) -> Reported {
        self.notes_shown = !self.stopped;
        if self.notes_shown {
            self.errors += 1;
            self.render(span, severity, &message);
        }
        Reported
    }

    pub fn warning(&mut self, span: Span, message: impl Display) {
        if self.suppress_warnings || self.stopped {
            self.notes_shown = false;
        } else if self.warnings_are_errors {
            self.error(span, format_args!("{message} [-Werror]"));
        } else {
            self.warnings += 1;
            self.notes_shown = self.warnings <= limits::WARNINGS;
            if self.notes_shown {
                self.render(span, "warning", &message);
            }
        }
    }

    pub fn note(&mut self, span: Span, message: impl Display) {
        if self.notes_shown {
            self.render(span, "note", &message);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Takes the log, which ends with a count of what it holds.
    pub fn take_log(&mut self) -> String {
        let counts = [(self.warnings, "warning"), (self.errors, "error")];
        let counts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| format!("{count} {noun}{}", if *count == 1 { "" } else { "s" }))
            .collect();
        let mut log = std::mem::take(&mut self.log);
        if !counts.is_empty() {
            let _ = writeln!(log, "{} generated.", counts.join(" and "));
        }
        log
    }

    fn render(&mut self, mut span: Span, severity: &str, message: &dyn Display) {
        let mut trail = Vec::new();
        while let Some(expansion) = self.sources.expansion(span) {
            trail.push((span.offset, expansion.name));
            span = expansion.site;
        }
        let includer = self.sources.includer(span.offset);
        if severity != "note" && std::mem::replace(&mut self.last_includer, includer) != includer {
            let chain: Vec<u32> =
                std::iter::successors(includer, |&at| self.sources.includer(at)).collect();
            for position in chain.iter().rev().map(|&at| self.sources.position(at)) {
                let _ = writeln!(
                    self.log,
                    "In file included from {}:{}:",
                    position.file, position.line
                );
            }
        }
        self.render_at(span.offset, severity, &message.to_string());
        let skipped = TRAIL_REACH..trail.len().saturating_sub(TRAIL_REACH);
        for (index, &(offset, name)) in trail.iter().rev().enumerate() {
            if !skipped.contains(&index) {
                let message = format!("expanded from macro '{}'", self.symbols.text(name));
                self.render_at(offset, "note", &message);
            } else if index == skipped.start {
                let _ = writeln!(self.log, "note: (skipping {} expansions)", skipped.len());
            }
        }
    }

    fn render_at(&mut self, offset: u32, severity: &str, message: &str) {
        let position = self.sources.position(offset);
        let caret = position.line_text.len().min(position.column as usize - 1);
        let (before, after) = position.line_text.split_at(caret);
        let hidden = before.len().saturating_sub(EXCERPT_REACH);
        let shown = after.len().min(EXCERPT_REACH);
        let ellipsis = |needed: bool| if needed { "..." } else { "" };
        let lead = format!("{}{}", ellipsis(hidden > 0), printable(&before[hidden..]));
        let tail = format!(
            "{}{}",
            printable(&after[..shown]),
            ellipsis(shown < after.len())
        );
        let indent: String = lead
            .chars()
            .map(|c| if c == '\t' { c } else { ' ' })
            .collect();
        let (_, length) = lexer::classify(&[&after[..shown], b"\n"].concat());
        let underline = "~".repeat(
            printable(&after[..length.min(shown)])
                .chars()
                .count()
                .saturating_sub(1),
        );
        let (file, line, column) = (position.file, position.line, position.column);
        let message = printable(message.as_bytes());
        let _ = writeln!(
            self.log,
            "{file}:{line}:{column}: {severity}: {message:.MESSAGE_LENGTH$}\n{lead}{tail}\n{indent}^{underline}"
        );
    }
}

/// Source text with nothing in it that a terminal would obey or a C string would end at.
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', " ")
}
