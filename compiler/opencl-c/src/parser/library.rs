//! The bridge to the built-in library: its overloads as functions, whose bodies are parsed only
//! when lowering reaches them, and the intrinsics that those bodies use.

use clinker_builtins::{self as builtins, Pointee};
use clinker_ir::Op;

use super::Parser;
use super::scope::Scopes;
use crate::ast::{Function, Kind, Node, Origin};
use crate::diagnostics::{Reported, Result};
use crate::lexer::Lexer;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Token, TokenKind};
use crate::types::{Qualified, Qualifiers, SPACES, Scalar, Signature, Space, Type, library_space};

impl<'a> Parser<'a> {
    /// From now on, all text is the library's, which sees nothing that the program declared.
    pub fn enter_library(&mut self) {
        self.in_library = true;
        self.scopes = Scopes::default();
        self.linked.clear();
        self.packing = None;
        self.context.suppress_warnings = true;
    }

    /// The overloads of a built-in function.
    pub(super) fn built_ins(&mut self, name: Symbol) -> &'a [&'a Function<'a>] {
        if !self.in_library && builtins::is_private(self.context.symbols.text(name)) {
            return &[];
        }
        if let Some(known) = self.built_ins.get(&name) {
            return known;
        }
        let (text, arena) = (self.name(name), self.arena);
        let functions = self.library.overloads(text).into_iter().map(|overload| {
            let function = self.overload_function(text, overload);
            &*arena.alloc(function)
        });
        let functions = &*arena.alloc_slice_fill_iter(functions);
        self.built_ins.insert(name, functions);
        functions
    }

    fn overload_function(&mut self, name: &'a str, overload: builtins::Overload) -> Function<'a> {
        let parameters = overload.parameters.iter().map(|&ty| self.library_type(ty));
        let parameters = self.arena.alloc_slice_fill_iter(parameters);
        let result = self.library_type(overload.result);
        let signature = self.arena.alloc(Signature { result, parameters });
        self.overloads.push(overload);
        self.new_function(name, signature, Origin::Overload(self.overloads.len() - 1))
    }

    /// The overload of a library function whose first parameter has this type, or its first.
    pub fn library_function(
        &mut self,
        name: &str,
        first: Option<Type<'a>>,
    ) -> Option<&'a Function<'a>> {
        let name = self.context.symbols.intern(name);
        let mut overloads = self.built_ins(name).iter().copied();
        overloads
            .find(|found| first.is_none() || found.signature.parameters.first() == first.as_ref())
    }

    /// The built-in that a program has declared for itself, and not defined.
    pub fn equal_built_in(&mut self, declared: &Function<'a>) -> Option<&'a Function<'a>> {
        let name = Some(declared.name).filter(|name| !builtins::is_private(name))?;
        let name = self.context.symbols.intern(name);
        self.built_ins(name)
            .iter()
            .copied()
            .find(|found| found.signature == declared.signature)
    }

    fn library_type(&self, ty: builtins::Type) -> Type<'a> {
        match ty {
            builtins::Type::Void => Type::Void,
            builtins::Type::Value { scalar, lanes } => Type::Value(scalar, lanes),
            builtins::Type::Atomic(scalar) => Type::Atomic(scalar),
            builtins::Type::Event => Type::Event,
            builtins::Type::Sampler => Type::Sampler,
            builtins::Type::Image { kind, access } => Type::Image(kind, access),
            builtins::Type::Pointer {
                pointee,
                space,
                is_const,
                is_volatile,
            } => {
                let space = SPACES.iter().find(|row| row.1 == space).map(|row| row.0);
                let qualifiers = Qualifiers {
                    is_const,
                    is_volatile,
                    is_restrict: false,
                    space,
                };
                self.pointer_to(Qualified {
                    qualifiers,
                    ..self.library_type(pointee.into()).into()
                })
            }
        }
    }

    /// Parses the definition of a library function.
    pub fn instantiate(&mut self, function: &'a Function<'a>) -> Result<&'a Function<'a>> {
        match function.origin {
            Origin::Overload(index) => {
                self.parse_instance(&self.library.instantiate(&self.overloads[index]).source)
            }
            Origin::Text(source) => self.parse_instance(source),
            Origin::Program => Ok(function),
        }
    }

    /// Parses the text of one library function.
    pub fn parse_instance(&mut self, source: &str) -> Result<&'a Function<'a>> {
        let file = self.context.sources.add("<built-in>", source.as_bytes());
        let mut lexer = Lexer::new(self.context.sources.file(file));
        let mut tokens = std::mem::take(&mut self.tokens);
        tokens.clear();
        while tokens.last().is_none_or(|last| last.kind != TokenKind::End) {
            tokens.extend(
                Some(lexer.next(self.context)).filter(|token| token.kind != TokenKind::LineEnd),
            );
        }
        self.linked.clear();
        self.scoped(|this| this.parse(tokens));
        self.functions
            .last()
            .copied()
            .filter(|_| !self.context.has_errors())
            .ok_or(Reported)
    }

    pub(super) fn printf(&mut self, name: Token) -> Result<Node<'a>> {
        let mut arguments = self.arguments()?;
        let mut format = Qualified::from(Type::CHAR).in_space(Space::Constant);
        format.qualifiers.is_const = true;
        let mut parameters = vec![self.pointer_to(format)];
        let mut types = Vec::new();
        for argument in arguments.iter_mut().skip(1) {
            *argument = self.promote(argument)?;
            let ty = match argument.ty {
                Type::Value(scalar, lanes) => builtins::Type::Value { scalar, lanes },
                Type::Pointer(pointee) => builtins::Type::Pointer {
                    pointee: Pointee::Void,
                    space: library_space(pointee.space()),
                    is_const: true,
                    is_volatile: false,
                },
                other => return self.fail(argument.span, format!("printf cannot print '{other}'")),
            };
            types.push(ty);
            parameters.push(self.library_type(ty));
            *argument = self.convert(argument, self.library_type(ty))?;
        }
        let instance = self.library.printf(&types);
        let symbol = self.context.symbols.intern(&instance.name);
        let parameters = self.arena.alloc_slice_copy(&parameters);
        let signature = self.arena.alloc(Signature {
            result: Type::INT,
            parameters,
        });
        let function = match self.built_ins.get(&symbol) {
            Some([known]) => known,
            _ => {
                let origin = Origin::Text(self.arena.alloc_str(&instance.source));
                let function = &*self
                    .arena
                    .alloc(self.new_function("printf", signature, origin));
                self.built_ins.insert(symbol, self.arena.alloc([function]));
                function
            }
        };
        self.call_function(function, &arguments, name.span)
    }

    /// Reads the arguments of `__ir_<operation>`.
    pub(super) fn intrinsic(&mut self, operation: &str, span: Span) -> Result<Node<'a>> {
        let arguments = self.arguments()?;
        let pointee = arguments.iter().find_map(|argument| argument.ty.pointee());
        let op = Op::intrinsic(operation, pointee.map_or(Space::Private, Qualified::space));
        let operand = |index: usize| {
            arguments
                .get(index)
                .map_or(Type::Void, |argument| argument.ty)
        };
        let results = op.and_then(|op| op.results(|index| operand(index).lane_type()));
        let (Some(op), Some((lane, count))) = (op, results) else {
            return self.fail(span, format!("'{operation}' is not an intrinsic"));
        };
        let model = operand(usize::from(matches!(op, Op::Atomic(..) | Op::Select)));
        let follows_operand = model.is_scalar() && model.lane_type() == lane;
        let ty = match (lane, count) {
            (_, 0) => Type::Void,
            (_, 4) => Type::Value(Scalar::UInt, 4),
            _ if follows_operand && !matches!(op, Op::Query(_) | Op::ImageProperty) => model,
            (clinker_ir::Type::Bool, _) => Type::INT,
            (clinker_ir::Type::I64, _) => Type::ULONG,
            (clinker_ir::Type::F32, _) => Type::FLOAT,
            (clinker_ir::Type::Ptr, _) => {
                self.pointer_to(Qualified::from(Type::UINT).in_space(Space::Global))
            }
            _ => Type::UINT,
        };
        self.node(
            Kind::Intrinsic(op, self.arena.alloc_slice_copy(&arguments)),
            ty,
            span,
        )
    }
}
