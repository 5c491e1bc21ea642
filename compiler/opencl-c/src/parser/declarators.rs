//! Declarators and type names: the pointers, arrays and parameter lists around a base type.

use super::Parser;
use super::attributes::Attributes;
use super::scope::Binding;
use super::specifiers::Specifiers;
use crate::ast::Parameter;
use crate::constant;
use crate::diagnostics::Result;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punctuator};
use crate::types::{Array, Qualified, Qualifiers, Signature, Space, Type};

pub(super) struct Declarator<'a> {
    /// Empty if it is abstract.
    pub name: Symbol,
    pub span: Span,
    pub ty: Qualified<'a>,
    /// Its own and those of its specifiers.
    pub attributes: Attributes<'a>,
    /// Those of its function type, with their names.
    pub parameters: Vec<(Symbol, Parameter<'a>)>,
}

/// One step from a type to a type derived from it.
enum Step<'a> {
    Pointer(Qualifiers),
    Array(Option<u64>),
    Function(Vec<(Symbol, Parameter<'a>)>),
}

impl<'a> Parser<'a> {
    pub(super) fn type_name(&mut self) -> Result<Qualified<'a>> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        if declarator.name != Symbol::EMPTY || specifiers.storage.is_some() {
            return self.fail(declarator.span, "expected a type name alone");
        }
        Ok(declarator.ty)
    }

    pub(super) fn declared_name(&mut self, declarator: &Declarator) -> Result<Symbol> {
        match declarator.name {
            Symbol::EMPTY => self.fail(declarator.span, "expected identifier"),
            name => Ok(name),
        }
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers<'a>) -> Result<Declarator<'a>> {
        let mut declarator = Declarator {
            name: Symbol::EMPTY,
            span: self.span(),
            ty: specifiers.base,
            attributes: specifiers.attributes,
            parameters: Vec::new(),
        };
        let mut steps = Vec::new();
        self.steps(&mut declarator, &mut steps)?;
        self.apply_vector_size(&mut declarator.ty, &mut declarator.attributes)?;
        for step in steps.into_iter().rev() {
            let (inner, span) = (declarator.ty, declarator.span);
            self.check_nesting(inner.ty.depth(), span)?;
            declarator.ty = match step {
                Step::Pointer(qualifiers) => Qualified {
                    qualifiers,
                    ..self.declared_pointer(inner, span)?.into()
                },
                Step::Array(length) => Qualified {
                    ty: self.array_of(inner.ty, length, span)?,
                    ..inner
                },
                Step::Function(parameters) => {
                    declarator.parameters = parameters;
                    self.function_type(inner, &declarator.parameters, span)?
                        .into()
                }
            };
        }
        Ok(declarator)
    }

    /// Appends the steps of a declarator, from its name outwards.
    fn steps(&mut self, declarator: &mut Declarator<'a>, steps: &mut Vec<Step<'a>>) -> Result<()> {
        let mut pointers = Vec::new();
        self.attributes(&mut declarator.attributes)?;
        while self.take(Punctuator::Star) {
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers)? || self.keyword() == Some(Keyword::Attribute) {
                self.attributes(&mut declarator.attributes)?;
            }
            pointers.push(Step::Pointer(qualifiers));
        }
        declarator.span = self.span();
        if let Some(name) = self.take_name() {
            declarator.name = name.symbol;
        } else if self.peek().is(Punctuator::OpenParen)
            && !self.peek_ahead(1).is(Punctuator::CloseParen)
            && !self.starts_type(self.peek_ahead(1))
        {
            self.bracketed(|this| this.steps(declarator, steps))?;
        } else if self.peek().is(Punctuator::Caret) {
            return self.fail(self.span(), "blocks are not supported");
        }
        loop {
            if self.take(Punctuator::OpenBracket) {
                steps.push(Step::Array(self.nested(Self::array_length)?));
                self.expect(Punctuator::CloseBracket)?;
            } else if self.peek().is(Punctuator::OpenParen) {
                steps.push(Step::Function(
                    self.bracketed(|this| this.scoped(Self::parameters))?,
                ));
            } else {
                steps.extend(pointers.into_iter().rev());
                return self.attributes(&mut declarator.attributes);
            }
        }
    }

    fn array_length(&mut self) -> Result<Option<u64>> {
        while self.qualifier(&mut Qualifiers::default())? || self.take_keyword(Keyword::Static) {}
        if self.peek().is(Punctuator::CloseBracket) {
            return Ok(None);
        }
        let span = self.span();
        let length = self.assignment()?;
        match constant::integer(length).map(u64::try_from) {
            Some(Ok(length)) => Ok(Some(length)),
            Some(Err(_)) => self.fail(span, "array has a negative size"),
            None if length.ty.is_integer() => {
                self.fail(span, "variable length arrays are not supported in OpenCL C")
            }
            None => self.fail(
                span,
                format!("size of array has non-integer type '{}'", length.ty),
            ),
        }
    }

    fn parameters(&mut self) -> Result<Vec<(Symbol, Parameter<'a>)>> {
        let mut parameters = Vec::new();
        if self.peek().is(Punctuator::CloseParen) {
            return Ok(parameters);
        }
        loop {
            if self.peek().is(Punctuator::Ellipsis) {
                return self.fail(
                    self.span(),
                    "variadic functions are not supported in OpenCL C",
                );
            }
            let specifiers = self.specifiers()?;
            let Declarator {
                name, span, mut ty, ..
            } = self.declarator(&specifiers)?;
            match ty.ty {
                Type::Void if parameters.is_empty() && name == Symbol::EMPTY => {
                    return Ok(parameters);
                }
                Type::Void => return self.fail(span, "a parameter cannot have type 'void'"),
                Type::Array(array) => {
                    ty = self
                        .declared_pointer(
                            Qualified {
                                ty: array.element,
                                ..ty
                            },
                            span,
                        )?
                        .into();
                }
                Type::Function(_) => _ = self.declared_pointer(ty, span)?,
                _ => {}
            }
            if specifiers.storage.is_some() {
                self.context
                    .error(span, "a parameter cannot have a storage class");
            }
            if ty.space() != Space::Private && !matches!(ty.ty, Type::Image(..)) {
                self.context
                    .error(span, "a parameter cannot have an address space");
            }
            let variable =
                self.new_variable(self.name(name), ty.in_space(Space::Private), span, None);
            if name != Symbol::EMPTY {
                self.declare(name, Binding::Variable(variable), span)?;
            }
            parameters.push((
                name,
                Parameter {
                    variable,
                    alias: self.alias(&specifiers),
                },
            ));
            if !self.take(Punctuator::Comma) {
                return Ok(parameters);
            }
        }
    }

    fn alias(&self, specifiers: &Specifiers<'a>) -> Option<(&'a str, Type<'a>)> {
        let name = specifiers
            .alias
            .filter(|token| token.is_identifier() && !self.in_library)?;
        let keyword = if specifiers.is_enumeration {
            "enum "
        } else {
            ""
        };
        Some((
            self.arena.alloc_str(&[keyword, self.text(name)].concat()),
            specifiers.base.ty,
        ))
    }

    fn declared_pointer(&mut self, pointee: Qualified<'a>, span: Span) -> Result<Type<'a>> {
        match pointee.ty {
            Type::Function(_) => self.fail(span, "pointers to functions are not allowed"),
            Type::Image(..) | Type::Sampler => self.fail(
                span,
                format_args!("pointers to '{}' are not allowed", pointee.ty),
            ),
            _ => Ok(self.pointer_to(pointee)),
        }
    }

    /// A pointer, into the default address space if `pointee` names none.
    pub(super) fn pointer_to(&self, mut pointee: Qualified<'a>) -> Type<'a> {
        let default = if self.has_version_2() {
            Space::Generic
        } else {
            Space::Private
        };
        pointee.qualifiers.space.get_or_insert(default);
        Type::Pointer(self.arena.alloc(pointee))
    }

    pub(super) fn array_of(
        &mut self,
        element: Type<'a>,
        length: Option<u64>,
        span: Span,
    ) -> Result<Type<'a>> {
        let Some(size) = element.size() else {
            return self.fail(
                span,
                format_args!("array has incomplete element type '{element}'"),
            );
        };
        if matches!(element, Type::Image(..) | Type::Sampler) {
            return self.fail(span, format_args!("arrays of '{element}' are not allowed"));
        }
        self.check_size(size.max(1).checked_mul(length.unwrap_or(0)), span)?;
        Ok(Type::Array(self.arena.alloc(Array { element, length })))
    }

    fn function_type(
        &mut self,
        result: Qualified<'a>,
        parameters: &[(Symbol, Parameter<'a>)],
        span: Span,
    ) -> Result<Type<'a>> {
        if matches!(
            result.ty,
            Type::Array(_) | Type::Function(_) | Type::Image(..)
        ) {
            return self.fail(
                span,
                format_args!("a function cannot return '{}'", result.ty),
            );
        }
        if result.space() != Space::Private {
            self.context
                .error(span, "a return value cannot have an address space");
        }
        let types = parameters
            .iter()
            .map(|(_, parameter)| parameter.variable.ty.get().ty);
        let parameters = self.arena.alloc_slice_fill_iter(types);
        Ok(Type::Function(self.arena.alloc(Signature {
            result: result.ty,
            parameters,
        })))
    }
}
