//! Declarations, and among them those of variables and `typedef`s, with OpenCL C's rules on which
//! address space may be used where (6.7).

use std::cell::Cell;

use clinker_ir::Linkage;

use super::Parser;
use super::declarators::Declarator;
use super::scope::{Binding, Namespace};
use super::specifiers::Specifiers;
use crate::ast::{Data, Statement, Variable};
use crate::diagnostics::Result;
use crate::source::Span;
use crate::token::{Keyword, Punctuator, TokenKind};
use crate::types::{Qualified, Scalar, Space, Type};

impl<'a> Parser<'a> {
    /// Reads a declaration or a function definition, and appends what it does at run time.
    pub(super) fn declaration(&mut self, output: &mut Vec<Statement<'a>>) -> Result<()> {
        if self.take_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.take(Punctuator::Semicolon) {
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            self.declared_name(&declarator)?;
            if specifiers.storage == Some(Keyword::Typedef) {
                self.typedef(&declarator)?;
            } else if let Type::Function(signature) = declarator.ty.ty {
                let function = self.declare_function(&specifiers, &declarator, signature)?;
                if self.peek().is(Punctuator::OpenBrace) {
                    return self.function_body(function, &declarator);
                }
            } else {
                self.variable(&specifiers, &declarator, output)?;
            }
            if !self.take(Punctuator::Comma) {
                return self.expect_semicolon("declaration");
            }
        }
    }

    pub(super) fn static_assertion(&mut self) -> Result<()> {
        self.bracketed(|this| {
            let span = this.span();
            let holds = this.integer_constant()? != 0;
            let mut message = String::from("static assertion failed");
            if this.take(Punctuator::Comma) && this.peek().kind == TokenKind::String {
                message = format!(
                    "{message}: {}",
                    String::from_utf8_lossy(&this.string_bytes()?)
                );
            }
            if !holds {
                this.context.error(span, message);
            }
            Ok(())
        })?;
        self.expect_semicolon("static assertion")
    }

    fn typedef(&mut self, declarator: &Declarator<'a>) -> Result<()> {
        let ty = Qualified {
            align: declarator.attributes.align.or(declarator.ty.align),
            ..declarator.ty
        };
        if let Type::Record(record) = ty.ty {
            record
                .alias
                .set(record.alias.get().or(Some(self.name(declarator.name))));
        }
        match self
            .scopes
            .get_innermost(Namespace::Ordinary, declarator.name)
        {
            Some((Binding::Type(earlier), _)) if *earlier == ty => Ok(()),
            _ => self.declare(
                declarator.name,
                Binding::Type(self.arena.alloc(ty)),
                declarator.span,
            ),
        }
    }

    pub(super) fn new_variable(
        &mut self,
        name: &'a str,
        ty: Qualified<'a>,
        span: Span,
        linkage: Option<Linkage>,
    ) -> &'a Variable<'a> {
        self.arena.alloc(Variable {
            id: self.new_id(),
            name,
            ty: Cell::new(ty),
            span,
            linkage,
            data: Cell::new(None),
            has_initializer: Cell::new(false),
            may_change: Cell::new(false),
        })
    }

    fn variable(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
        output: &mut Vec<Statement<'a>>,
    ) -> Result<()> {
        let span = declarator.span;
        let is_extern = specifiers.storage == Some(Keyword::Extern);
        let mut ty = declarator
            .ty
            .in_space(self.variable_space(specifiers, declarator));
        if let Some(align) = declarator.attributes.align {
            ty.align = Some(align.max(ty.align()));
        }
        self.check_variable_type(specifiers, ty, span)?;
        let variable = if is_extern || self.function.is_none() {
            self.linked_variable(specifiers, declarator, ty)?
        } else {
            let linkage = (ty.space() != Space::Private).then_some(Linkage::Internal);
            let variable = self.new_variable(self.name(declarator.name), ty, span, linkage);
            self.declare(declarator.name, Binding::Variable(variable), span)?;
            self.globals.extend(linkage.map(|_| variable));
            variable
        };
        if !self.take(Punctuator::Assign) {
            return if is_extern {
                Ok(())
            } else {
                self.define_without_initializer(variable, span)
            };
        }
        if variable.has_initializer.replace(true) {
            let message = format!("redefinition of '{}'", variable.name);
            return Err(self.clash(span, message, variable.span));
        }
        if ty.space() == Space::Local {
            return self.fail(
                span,
                "a variable in the local address space cannot have an initializer",
            );
        }
        let initializer = self.initialize(variable)?;
        if variable.linkage.is_none() {
            output.push(Statement::Initialize(variable, initializer));
        }
        Ok(())
    }

    fn define_without_initializer(&mut self, variable: &'a Variable<'a>, span: Span) -> Result<()> {
        let ty = variable.ty.get();
        if ty.ty.size().is_none() {
            return self.fail(
                span,
                format_args!("variable has incomplete type '{}'", ty.ty),
            );
        }
        if ty.space() == Space::Constant && !variable.has_initializer.get() {
            return self.fail(
                span,
                "a variable in the constant address space must be initialized",
            );
        }
        if variable.linkage.is_some() && variable.data.get().is_none() {
            variable.data.set(Some(self.arena.alloc(Data::default())));
        }
        Ok(())
    }

    /// The address space of a variable. If it may not be there, that is reported.
    fn variable_space(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) -> Space {
        let ty = declarator.ty;
        let is_lasting = self.function.is_none() || specifiers.storage.is_some();
        let is_plain_const = ty.qualifiers.is_const && ty.qualifiers.space.is_none();
        if is_lasting && is_plain_const && ty.ty != Type::Sampler && !self.has_version_2() {
            let message = "this variable should be 'constant', and is taken to be";
            self.context.warning(declarator.span, message);
            return Space::Constant;
        }
        let space = ty.qualifiers.space.unwrap_or(match is_lasting {
            true if ty.ty == Type::Sampler && ty.qualifiers.is_const => Space::Constant,
            true => Space::Global,
            false => Space::Private,
        });
        let is_in_kernel = self.function.as_ref().is_some_and(|state| state.is_kernel);
        let problem = match (is_lasting, space) {
            _ if self.in_library => return space,
            (_, Space::Constant) | (false, Space::Private) => return space,
            (_, _) if ty.ty == Type::Sampler => "a sampler must be private or constant",
            (true, Space::Global) if self.has_version_2() => return space,
            (true, _) if self.has_version_2() => {
                "a program-scope, static or extern variable must be in the global or constant \
                 address space"
            }
            (true, _) => {
                "a program-scope, static or extern variable must be in the constant address space \
                 before OpenCL C 2.0"
            }
            (false, Space::Local) if !is_in_kernel => {
                "only a kernel can declare a variable in the local address space"
            }
            (false, Space::Local) if self.scopes.depth() > 1 => {
                "a variable in the local address space must be in the kernel's outermost scope"
            }
            (false, Space::Local) => return space,
            (false, _) => "a function's variable cannot be in the global or generic address space",
        };
        self.context.error(declarator.span, problem);
        space
    }

    fn check_variable_type(
        &mut self,
        specifiers: &Specifiers,
        ty: Qualified<'a>,
        span: Span,
    ) -> Result<()> {
        if specifiers.is_kernel || specifiers.is_inline {
            return self.fail(span, "only a function can be 'kernel' or 'inline'");
        }
        match ty.ty.innermost() {
            Type::Image(..) => self.fail(span, "an image can only be a function's parameter"),
            Type::Event if ty.space() != Space::Private => {
                self.fail(span, "an event can only be in the private address space")
            }
            _ if ty.ty.scalar() == Some(Scalar::Half) => self.check_supported(ty.ty, span),
            _ => Ok(()),
        }
    }

    /// Declares a variable that other declarations may also refer to.
    fn linked_variable(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
        ty: Qualified<'a>,
    ) -> Result<&'a Variable<'a>> {
        let (name, span) = (declarator.name, declarator.span);
        let Some(&Binding::Variable(earlier)) = self.linked.get(&name) else {
            let linkage = match specifiers.storage {
                Some(Keyword::Static) => Linkage::Internal,
                // A header's sampler is in every unit that includes it.
                _ if declarator.attributes.is_weak || ty.ty == Type::Sampler => Linkage::Weak,
                _ => Linkage::External,
            };
            let variable = self.new_variable(self.name(name), ty, span, Some(linkage));
            self.declare(name, Binding::Variable(variable), span)?;
            self.linked.insert(name, Binding::Variable(variable));
            self.globals.push(variable);
            return Ok(variable);
        };
        let before = earlier.ty.get();
        if !before.ty.is_compatible(ty.ty) || before.space() != ty.space() {
            let message = format!(
                "redeclaration of '{}' as '{ty}', not '{before}'",
                earlier.name
            );
            return Err(self.clash(span, message, earlier.span));
        }
        if ty.ty.size().is_some() {
            earlier.ty.set(Qualified {
                align: ty.align.max(before.align),
                ..ty
            });
        }
        self.scopes
            .set(Namespace::Ordinary, name, Binding::Variable(earlier), span);
        Ok(earlier)
    }
}
