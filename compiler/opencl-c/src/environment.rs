//! What a program finds in place before its first line, given its device and options.

use std::fmt::Write;

use clinker_builtins::Library;
use clinker_ir::Target;

use crate::diagnostics::Context;
use crate::options::{MacroOption, Options, Standard};
use crate::preprocessor::{self, Headers, Macros, predefined};

/// The version of OpenCL that devices report, numbered as `__OPENCL_VERSION__` is.
pub const OPENCL_VERSION: u32 = 310;

pub(crate) fn library_options(options: &Options) -> clinker_builtins::Options {
    clinker_builtins::Options {
        version: options.standard as _,
        relaxed_math: options.unsafe_math_optimizations,
        finite_math: options.finite_math_only,
        correctly_rounded_divide_sqrt: options.correctly_rounded_divide_sqrt,
    }
}

/// The predefined macros, changed by the `-D` and `-U` options.
pub(crate) fn macros(
    context: &mut Context,
    options: &Options,
    target: &Target,
    library: &Library,
) -> Macros {
    let mut macros = Macros::new(&mut context.symbols, library);
    let mut flags = clinker_builtins::extensions(target);
    if options.standard >= Standard::V2_0 {
        flags.extend(clinker_builtins::features(target));
    }
    flags.extend(target.images.then_some("__IMAGE_SUPPORT__"));
    flags.extend(options.fast_relaxed_math.then_some("__FAST_RELAXED_MATH__"));
    for name in flags {
        macros.predefine(context.symbols.intern(name), "1");
    }
    let mut text = String::from(predefined::FUNCTIONS);
    let _ = writeln!(
        text,
        "#define __OPENCL_C_VERSION__ {}",
        options.standard as u32
    );
    let _ = writeln!(text, "#define __OPENCL_VERSION__ {OPENCL_VERSION}");
    for option in &options.macros {
        // The empty line keeps a backslash at the end of a body from taking the next option.
        let _ = match option {
            MacroOption::Define { name, body } => writeln!(text, "#define {name} {body}\n"),
            MacroOption::Undefine { name } => writeln!(text, "#undef {name}\n"),
        };
    }
    preprocessor::preprocess(
        context,
        &mut macros,
        Headers::default(),
        "<command line>",
        text.as_bytes(),
    );
    macros
}
