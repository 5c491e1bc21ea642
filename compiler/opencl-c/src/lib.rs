//! The OpenCL C front end: source text in, IR out.
//!
//! | Phase | Module | Gives |
//! |---|---|---|
//! | Options | `options` | [`Options`] |
//! | Preprocessing | `source`, `lexer`, `preprocessor` | tokens |
//! | Parsing and checking | `parser`, `types`, `constant` | the tree of `ast` |
//! | Lowering | `lower` | a [`Module`], with the built-ins that it calls |
//!
//! The phases recurse as deep as `limits` allows, so they need a stack of [`STACK_BYTES`].

#![forbid(unsafe_code)]

mod ast;
mod constant;
mod diagnostics;
mod environment;
mod lexer;
mod limits;
mod literal;
mod lower;
mod options;
mod parser;
mod preprocessor;
mod source;
mod symbol;
mod token;
mod types;

use bumpalo::Bump;
use clinker_builtins::{Instance, Library};
use clinker_ir::{Function, FunctionId, Linkage, Module, Target};

pub use environment::OPENCL_VERSION;
pub use limits::SWITCH_CASES;
pub use lower::{cast, image_parameter};
pub use options::{MacroOption, OptionError, Options, Stage, Standard};
pub use types::{lane_type, library_space};

use diagnostics::Context;
use lower::Unit;
use parser::Parser;
use preprocessor::Headers;
use token::Token;

/// The stack that the functions of this crate need for the deepest program that they accept.
pub const STACK_BYTES: usize = 256 << 20;

/// A program's text.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// What diagnostics and `__FILE__` call it. Quoted includes are looked for beside it.
    pub name: &'a str,
    pub text: &'a [u8],
    /// The names and texts of headers that stand in for files.
    pub headers: &'a [(&'a str, &'a [u8])],
}

/// A compiled translation unit.
#[derive(Debug)]
pub struct Translation {
    pub module: Module,
    /// Compiles to the same module with the same options, and needs no headers.
    pub preprocessed: String,
    /// The warnings.
    pub log: String,
}

/// The log of a build that failed.
#[derive(Debug, thiserror::Error)]
#[error("{log}")]
pub struct Failure {
    pub log: String,
}

/// Compiles a translation unit. For [`Stage::Build`], the module has only what its kernels use.
pub fn compile(
    source: Source,
    options: &Options,
    stage: Stage,
    target: &Target,
) -> Result<Translation, Failure> {
    let library = library(options, target);
    let mut context = Context::default();
    let tokens = tokenize(&mut context, source, options, target, &library);
    let preprocessed = preprocessor::print(&tokens, &context);
    let arena = Bump::new();
    let mut parser = Parser::new(&mut context, &arena, options, target, &library);
    parser.parse(tokens);
    let module = (!parser.context.has_errors()).then(|| {
        let mut unit = Unit::new(&mut parser, Module::default());
        unit.add_roots(stage == Stage::Build);
        unit.finish()
    });
    let log = parser.context.take_log();
    match module {
        Some(Ok(module)) => Ok(Translation {
            module,
            preprocessed,
            log,
        }),
        _ => Err(Failure { log }),
    }
}

/// Preprocesses a translation unit, and no more. Gives its text and the warnings.
pub fn preprocess(
    source: Source,
    options: &Options,
    target: &Target,
) -> Result<(String, String), Failure> {
    let mut context = Context::default();
    let tokens = tokenize(
        &mut context,
        source,
        options,
        target,
        &library(options, target),
    );
    let log = context.take_log();
    if context.has_errors() {
        return Err(Failure { log });
    }
    Ok((preprocessor::print(&tokens, &context), log))
}

/// The built-ins that a program with these options sees.
pub fn library(options: &Options, target: &Target) -> Library {
    Library::new(target, environment::library_options(options))
}

/// Makes each of the named functions of `module` an instance of `library`, keeping its linkage, and
/// adds the functions that those call.
pub fn define_instances(
    module: Module,
    instances: &[(FunctionId, Instance)],
    library: &Library,
    target: &Target,
) -> Result<Module, Failure> {
    let (mut context, arena, options) = (Context::default(), Bump::new(), Options::default());
    let mut parser = Parser::new(&mut context, &arena, &options, target, library);
    let mut unit = Unit::new(&mut parser, module);
    let defined = instances
        .iter()
        .try_for_each(|(id, instance)| unit.define_instance(*id, &instance.source));
    let module = defined.and_then(|()| unit.finish());
    module.map_err(|_| Failure {
        log: parser.context.take_log(),
    })
}

/// Compiles a function that [`clinker_ir::support::function`] names.
pub fn support_function(name: &str, target: &Target) -> Result<(Module, FunctionId), Failure> {
    let library = library(&Options::default(), target);
    let Some(overload) = library.overloads(name).pop() else {
        return Err(Failure {
            log: format!("the library has no function '{name}'"),
        });
    };
    let mut module = Module::default();
    let id = module
        .functions
        .push(Function::new(name.into(), Linkage::Weak, vec![], vec![]));
    let instances = [(id, library.instantiate(&overload))];
    Ok((define_instances(module, &instances, &library, target)?, id))
}

fn tokenize(
    context: &mut Context,
    source: Source,
    options: &Options,
    target: &Target,
    library: &Library,
) -> Vec<Token> {
    context.suppress_warnings = options.suppress_warnings;
    context.warnings_are_errors = options.warnings_are_errors;
    let mut macros = environment::macros(context, options, target, library);
    let headers = Headers::new(source.headers, &options.include_directories);
    preprocessor::preprocess(context, &mut macros, headers, source.name, source.text)
}
