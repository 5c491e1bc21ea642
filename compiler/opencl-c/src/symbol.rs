//! Interned spellings. Keywords have fixed symbols, so recognising one is a
//! range check, and a build starts by copying one small table.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::token::{KEYWORDS, Keyword};

/// A spelling. Equal spellings have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

impl Symbol {
    /// The empty spelling, which stands for a missing name.
    pub const EMPTY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn keyword(self) -> Option<Keyword> {
        KEYWORDS.get(self.index().wrapping_sub(1)).map(|row| row.1)
    }
}

#[derive(Clone)]
pub(crate) struct Symbols {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Symbol>,
}

static FIXED: LazyLock<Symbols> = LazyLock::new(|| {
    let mut symbols = Symbols {
        text: String::new(),
        bounds: vec![0],
        table: HashTable::with_capacity(400),
    };
    let keywords = KEYWORDS.iter().map(|row| row.0);
    for spelling in [""].into_iter().chain(keywords) {
        symbols.intern(spelling);
    }
    symbols
});

impl Default for Symbols {
    fn default() -> Self {
        FIXED.clone()
    }
}

impl Symbols {
    pub fn intern(&mut self, spelling: &str) -> Symbol {
        self.intern_bytes(spelling.as_bytes())
    }

    /// Interns source bytes. Those that are not UTF-8 become octal escapes, which keeps the value
    /// of a string or character literal.
    pub fn intern_bytes(&mut self, spelling: &[u8]) -> Symbol {
        let Self {
            text,
            bounds,
            table,
        } = self;
        let hash = FxBuildHasher.hash_one(spelling);
        if let Some(symbol) = table.find(hash, |&s| bytes_of(text, bounds, s) == spelling) {
            return *symbol;
        }
        let Ok(valid) = str::from_utf8(spelling) else {
            return self.intern(&escape_invalid(spelling));
        };
        let symbol = Symbol(bounds.len() as u32 - 1);
        text.push_str(valid);
        bounds.push(text.len() as u32);
        table.insert_unique(hash, symbol, |&s| {
            FxBuildHasher.hash_one(bytes_of(text, bounds, s))
        });
        symbol
    }

    /// Every spelling, in the order of the symbols.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.bounds
            .windows(2)
            .map(|pair| &self.text[pair[0] as usize..pair[1] as usize])
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        let index = symbol.index();
        &self.text[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

fn bytes_of<'a>(text: &'a str, bounds: &[u32], symbol: Symbol) -> &'a [u8] {
    let index = symbol.index();
    &text.as_bytes()[bounds[index] as usize..bounds[index + 1] as usize]
}

fn escape_invalid(spelling: &[u8]) -> String {
    let mut escaped = String::new();
    for chunk in spelling.utf8_chunks() {
        escaped.push_str(chunk.valid());
        escaped.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    escaped
}
