//! Function declarations and definitions, with the restrictions on kernels (OpenCL C 6.11).

use std::cell::Cell;

use clinker_ir::Linkage;

use super::Parser;
use super::declarators::Declarator;
use super::jumps::FunctionState;
use super::scope::{Binding, Namespace};
use super::specifiers::Specifiers;
use crate::ast::{Body, Function, KernelAttributes, Origin, Statement};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punctuator};
use crate::types::{Signature, Space, Type};

/// Overloads of one name. Each declaration and call looks through them all.
const MOST_OVERLOADS: usize = 2048;

impl<'a> Parser<'a> {
    pub(super) fn declare_function(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
        signature: &'a Signature<'a>,
    ) -> Result<&'a Function<'a>> {
        let (name, span) = (declarator.name, declarator.span);
        let linkage = match specifiers.storage {
            Some(Keyword::Static) => Linkage::Internal,
            None if specifiers.is_inline && !specifiers.is_kernel => Linkage::Weak,
            _ if declarator.attributes.is_weak => Linkage::Weak,
            _ => Linkage::External,
        };
        let mut known = match self.linked.get(&name) {
            Some(&Binding::Functions(known)) => known,
            _ => &[],
        };
        let is_overloadable = declarator.attributes.is_overloadable;
        let earlier = known.iter().copied().find(|earlier| {
            earlier.signature.parameters == signature.parameters
                || !(is_overloadable || earlier.is_overloadable)
        });
        let function = match earlier {
            Some(earlier) if earlier.signature != signature => {
                let message = format!("conflicting types for '{}'", earlier.name);
                return Err(self.clash(span, message, earlier.span));
            }
            Some(earlier) => earlier,
            None if known.len() == MOST_OVERLOADS => {
                return self.fail(
                    span,
                    format!("a name may have at most {MOST_OVERLOADS} overloads"),
                );
            }
            None => {
                let function = self.new_function(self.name(name), signature, Origin::Program);
                let function = &*self.arena.alloc(Function {
                    span,
                    is_overloadable,
                    ..function
                });
                function.linkage.set(linkage);
                known = self.arena.alloc_slice_copy(&[known, &[function]].concat());
                self.functions.push(function);
                function
            }
        };
        // An inline function with a prototype in a shared header is defined in each unit.
        if function.linkage.get() == Linkage::External {
            function.linkage.set(linkage);
        }
        match self.scopes.get_innermost(Namespace::Ordinary, name) {
            Some((Binding::Functions(_), _)) => {
                self.scopes
                    .set(Namespace::Ordinary, name, Binding::Functions(known), span);
            }
            _ => self.declare(name, Binding::Functions(known), span)?,
        }
        self.linked.insert(name, Binding::Functions(known));
        if specifiers.is_kernel || function.kernel.get().is_some() {
            self.declare_kernel(function, declarator);
        }
        Ok(function)
    }

    pub(super) fn new_function(
        &mut self,
        name: &'a str,
        signature: &'a Signature<'a>,
        origin: Origin<'a>,
    ) -> Function<'a> {
        Function {
            id: self.new_id(),
            name,
            signature,
            span: Default::default(),
            origin,
            linkage: Cell::new(Linkage::Weak),
            is_overloadable: true,
            kernel: Cell::new(None),
            body: Cell::new(None),
        }
    }

    fn declare_kernel(&mut self, function: &'a Function<'a>, declarator: &Declarator<'a>) {
        let (old, new) = (
            function.kernel.get().unwrap_or_default(),
            declarator.attributes.kernel,
        );
        function.kernel.set(Some(KernelAttributes {
            required_size: new.required_size.or(old.required_size),
            size_hint: new.size_hint.or(old.size_hint),
            type_hint: new.type_hint.or(old.type_hint),
            sub_group_size: new.sub_group_size.or(old.sub_group_size),
        }));
        let rules = [
            (
                function.signature.result != Type::Void,
                "a kernel must return 'void'",
            ),
            (
                function.linkage.get() == Linkage::Internal,
                "a kernel cannot be 'static'",
            ),
            (function.is_overloadable, "a kernel cannot be overloadable"),
            (function.name == "main", "a kernel cannot be called 'main'"),
        ];
        for (_, message) in rules.iter().filter(|rule| rule.0) {
            self.context.error(declarator.span, message);
        }
        for (_, parameter) in &declarator.parameters {
            let ty = parameter.variable.ty.get().ty;
            let problem = match ty {
                Type::Pointer(pointee)
                    if matches!(pointee.space(), Space::Private | Space::Generic) =>
                {
                    "a pointer must point to global, constant or local memory"
                }
                Type::Pointer(pointee)
                    if pointee.ty.pointee().is_some() && !self.has_version_2() =>
                {
                    "pointers to pointers need OpenCL C 2.0 or later"
                }
                Type::BOOL | Type::Event | Type::Atomic(_) => "the host has no such type",
                _ if ty.size().is_some_and(|size| size > MOST_PARAMETER_BYTES) => "it is too large",
                _ => continue,
            };
            let message = format_args!("a kernel's parameter cannot have type '{ty}': {problem}");
            self.context.error(parameter.variable.span, message);
        }
    }

    pub(super) fn function_body(
        &mut self,
        function: &'a Function<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        let (span, result) = (declarator.span, function.signature.result);
        if self.function.is_some()
            || declarator.parameters.len() != function.signature.parameters.len()
        {
            return self.fail(self.span(), "a function definition is not allowed here");
        }
        if let Some(earlier) = function.body.get() {
            return Err(self.clash(
                span,
                format!("redefinition of '{}'", function.name),
                earlier.span,
            ));
        }
        if result != Type::Void {
            self.check_passable(result, span)?;
        }
        self.function = Some(FunctionState::new(function));
        let statements = self.scoped(|this| {
            for &(name, parameter) in &declarator.parameters {
                let variable = parameter.variable;
                this.check_passable(variable.ty.get().ty, variable.span)?;
                if name != Symbol::EMPTY {
                    this.declare(name, Binding::Variable(variable), variable.span)?;
                }
            }
            let mut statements = Vec::new();
            this.expect(Punctuator::OpenBrace)?;
            this.block_items(&mut statements)?;
            Ok(statements)
        });
        let state = self.function.take().expect("set above");
        let statements = statements?;
        for (name, span) in state.undefined_labels() {
            self.context.error(
                span,
                format!("use of undeclared label '{}'", self.name(name)),
            );
        }
        if result != Type::Void && falls_through(&statements) && !self.context.has_errors() {
            let end = self.tokens[self.position - 1].span;
            self.context
                .warning(end, "non-void function does not return a value");
        }
        let parameters = declarator
            .parameters
            .iter()
            .map(|(_, parameter)| *parameter);
        function.body.set(Some(self.arena.alloc(Body {
            parameters: self.arena.alloc_slice_fill_iter(parameters),
            statements: self.arena.alloc_slice_copy(&statements),
            labels: state.label_count,
            has_jumps: state.has_jumps,
            span,
        })));
        Ok(())
    }

    /// Checks that a value of this type can go into or come out of a function.
    pub(super) fn check_passable(&mut self, ty: Type<'a>, span: Span) -> Result<()> {
        if ty.size().is_none() {
            return self.fail(span, format_args!("'{ty}' is incomplete"));
        }
        self.check_supported(ty, span)
    }
}

/// More than any device takes as the arguments of a kernel.
const MOST_PARAMETER_BYTES: u64 = 1 << 16;

/// Whether the statements plainly can run off their end.
fn falls_through(statements: &[Statement]) -> bool {
    statements.iter().all(|statement| {
        matches!(
            statement,
            Statement::Expression(_) | Statement::Initialize(..)
        )
    })
}
