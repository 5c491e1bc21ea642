//! Calls, and the choice among overloads, which follows clang's: the winner suits every argument
//! at least as well as each other candidate does, and one argument better.

use smallvec::SmallVec;

use super::Parser;
use super::conversions::{Fit, fit};
use super::scope::Binding;
use crate::ast::{Function, Kind, Node, Origin};
use crate::diagnostics::{Reported, Result};
use crate::source::Span;
use crate::token::{Punctuator, Token};
use crate::types::{self, Type};

/// Candidates that an error lists.
const CANDIDATES_SHOWN: usize = 4;

type Candidate<'a> = (&'a Function<'a>, SmallVec<[Fit; 8]>);

impl<'a> Parser<'a> {
    /// Reads the bracketed arguments that follow `name`.
    pub(super) fn call(&mut self, name: Token) -> Result<Node<'a>> {
        let binding = self.lookup(name.symbol);
        let declared = match binding {
            Some(Binding::Functions(declared)) => declared,
            None | Some(Binding::Poisoned) => &[],
            Some(_) => {
                return self.fail(
                    name.span,
                    format!("'{}' is not a function", self.text(name)),
                );
            }
        };
        let hides_built_ins = declared.iter().any(|function| !function.is_overloadable);
        let built_ins = if hides_built_ins {
            &[]
        } else {
            self.built_ins(name.symbol)
        };
        if declared.is_empty() && built_ins.is_empty() {
            return match self.special_form(name) {
                Some(result) => result,
                None if binding.is_some() => Err(Reported),
                None => Err(self.undeclared(name, "call to undeclared function")),
            };
        }
        let arguments = self.arguments()?;
        let function = self.resolve(declared, built_ins, &arguments, name.span)?;
        self.call_function(function, &arguments, name.span)
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Node<'a>>> {
        self.bracketed(|this| this.expression_list(Punctuator::CloseParen))
    }

    pub(super) fn call_function(
        &mut self,
        function: &'a Function<'a>,
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        let (name, signature) = (function.name, function.signature);
        let (given, expected) = (arguments.len(), signature.parameters.len());
        if given != expected {
            let amount = if given < expected { "few" } else { "many" };
            let message =
                format!("too {amount} arguments to '{name}', expected {expected}, have {given}");
            let reported = self.context.error(span, message);
            if matches!(function.origin, Origin::Program) {
                self.context
                    .note(function.span, format!("'{name}' is declared here"));
            }
            return Err(reported);
        }
        let converted = self.arena.alloc_slice_copy(arguments);
        for (argument, &ty) in converted.iter_mut().zip(signature.parameters) {
            *argument = self.convert_implicitly(argument, ty, "passing an argument")?;
        }
        if signature.result != Type::Void {
            self.check_passable(signature.result, span)?;
        }
        self.node(Kind::Call(function, converted), signature.result, span)
    }

    /// Picks the function to call. A program's own overload wins over an equal built-in.
    pub(super) fn resolve(
        &mut self,
        declared: &[&'a Function<'a>],
        built_ins: &[&'a Function<'a>],
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result<&'a Function<'a>> {
        if let ([only], []) | ([], [only]) = (declared, built_ins) {
            return Ok(only);
        }
        let mut best: Vec<Candidate<'a>> = Vec::new();
        for &function in declared.iter().chain(built_ins) {
            let parameters = function.signature.parameters;
            if parameters.len() != arguments.len() {
                continue;
            }
            let fits = arguments
                .iter()
                .zip(parameters)
                .map(|(argument, &ty)| fit(argument, ty));
            let Some(fits) = fits.collect::<Option<SmallVec<_>>>() else {
                continue;
            };
            if fits.iter().all(|&fit| fit == Fit::Exact) {
                return Ok(function);
            }
            let is_beaten = |other: &Candidate<'a>| {
                is_better(&other.1, &fits) || other.0.signature.parameters == parameters
            };
            if !best.iter().any(is_beaten) {
                best.retain(|other| !is_better(&fits, &other.1));
                best.push((function, fits));
            }
        }
        if let [(winner, _)] = best[..] {
            return Ok(winner);
        }
        let mut all = declared.iter().chain(built_ins);
        let name = all.next().map_or("", |function| function.name);
        let given = types::list(arguments.iter().map(|argument| argument.ty));
        if best.is_empty() {
            return self.fail(span, format!("no overload of '{name}' takes ({given})"));
        }
        let spell = |(function, _): &Candidate| {
            format!(
                "({})",
                types::list(function.signature.parameters.iter().copied())
            )
        };
        let mut shown: Vec<_> = best.iter().take(CANDIDATES_SHOWN).map(spell).collect();
        shown.extend((best.len() > CANDIDATES_SHOWN).then(|| "others".into()));
        let shown = shown.join(" or ");
        self.fail(
            span,
            format!("call to '{name}' with ({given}) is ambiguous: it could take {shown}"),
        )
    }
}

fn is_better(left: &[Fit], right: &[Fit]) -> bool {
    let is_doubtful = |fits: &[Fit]| fits.iter().any(|&fit| fit >= Fit::DropsQualifiers);
    if is_doubtful(left) != is_doubtful(right) {
        return is_doubtful(right);
    }
    left != right && left.iter().zip(right).all(|(left, right)| left <= right)
}
