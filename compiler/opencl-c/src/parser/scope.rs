//! What names mean. Lookup is one index, and closing a scope undoes what it declared.

use super::Parser;
use crate::ast::{Function, Variable};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{self, Qualified, Type};

#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    Variable(&'a Variable<'a>),
    /// More than one only if they are overloadable.
    Functions(&'a [&'a Function<'a>]),
    /// A `typedef`, or in the namespace of tags a struct, union or enumeration.
    Type(&'a Qualified<'a>),
    Enumerator(u64, Type<'a>),
    /// An error about it has been reported, and its uses need no more.
    Poisoned,
}

#[derive(Clone, Copy)]
pub(super) enum Namespace {
    Ordinary,
    Tag,
}

#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub binding: Binding<'a>,
    /// `None` for what the language or an error declared, which a program may declare again.
    pub span: Option<Span>,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// Two entries per symbol, one for each namespace.
    table: Vec<Option<Declared<'a>>>,
    shadowed: Vec<(usize, Option<Declared<'a>>)>,
    /// The length of `shadowed` when each open scope began.
    starts: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn get(&self, namespace: Namespace, name: Symbol) -> Option<Declared<'a>> {
        *self.table.get(name.index() * 2 + namespace as usize)?
    }

    /// What the program has declared in the innermost scope.
    pub fn get_innermost(&self, namespace: Namespace, name: Symbol) -> Option<(Binding<'a>, Span)> {
        let declared = self
            .get(namespace, name)
            .filter(|found| found.depth == self.depth())?;
        Some((declared.binding, declared.span?))
    }

    pub fn set(&mut self, namespace: Namespace, name: Symbol, binding: Binding<'a>, span: Span) {
        let declared = Declared {
            binding,
            span: Some(span),
            depth: self.depth(),
        };
        let index = name.index() * 2 + namespace as usize;
        let previous = self.entry(index).replace(declared);
        if self.depth() > 0 {
            self.shadowed.push((index, previous));
        }
    }

    /// Gives a meaning outside all scopes to a name that has none.
    fn predeclare(&mut self, name: Symbol, binding: Binding<'a>) {
        *self.entry(name.index() * 2) = Some(Declared {
            binding,
            span: None,
            depth: 0,
        });
    }

    fn entry(&mut self, index: usize) -> &mut Option<Declared<'a>> {
        if self.table.len() <= index {
            self.table.resize(index + 1, None);
        }
        &mut self.table[index]
    }
}

impl<'a> Parser<'a> {
    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.starts.push(self.scopes.shadowed.len());
        let result = read(self);
        let start = self.scopes.starts.pop().unwrap_or(0);
        for (index, previous) in self.scopes.shadowed.drain(start..).rev() {
            self.scopes.table[index] = previous;
        }
        result
    }

    /// The meaning of an ordinary identifier, other than as a built-in function.
    pub(super) fn lookup(&mut self, name: Symbol) -> Option<Binding<'a>> {
        if let Some(declared) = self.scopes.get(Namespace::Ordinary, name) {
            return Some(declared.binding);
        }
        let ty = self.predeclared_type(self.context.symbols.text(name))?;
        let binding = Binding::Type(self.arena.alloc(ty.into()));
        self.scopes.predeclare(name, binding);
        Some(binding)
    }

    pub(super) fn predeclared_type(&self, name: &str) -> Option<Type<'a>> {
        types::predeclared(name, self.has_version_2())
    }

    /// Declares a name that its scope must not have yet.
    pub(super) fn declare(&mut self, name: Symbol, binding: Binding<'a>, span: Span) -> Result<()> {
        if let Some((_, earlier)) = self.scopes.get_innermost(Namespace::Ordinary, name) {
            let message = format!("redefinition of '{}'", self.name(name));
            return Err(self.clash(span, message, earlier));
        }
        self.scopes.set(Namespace::Ordinary, name, binding, span);
        Ok(())
    }

    pub(super) fn poison(&mut self, name: Symbol) {
        if name.keyword().is_none() && self.lookup(name).is_none() {
            self.scopes.predeclare(name, Binding::Poisoned);
        }
    }

    /// The declared name that `name` is most likely a slip for.
    pub(super) fn similar_name(&self, name: &str) -> Option<&str> {
        let declared = self
            .scopes
            .table
            .iter()
            .step_by(2)
            .zip(self.context.symbols.all());
        let declared =
            declared.filter(|(entry, _)| entry.is_some_and(|found| found.span.is_some()));
        let built_in = clinker_builtins::Library::names().into_iter();
        let candidates = declared
            .map(|(_, text)| text)
            .chain(built_in.map(|text| -> &str { text }));
        let reach = (name.len() / 3).min(3);
        candidates
            .filter(|text| name.len() < 64 && text.len().abs_diff(name.len()) <= reach)
            .map(|text| (strsim::osa_distance(name, text), text))
            .filter(|(distance, text)| (1..=reach).contains(distance) && !text.starts_with("__"))
            .min()
            .map(|(_, text)| text)
    }
}
