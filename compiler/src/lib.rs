//! Compiles OpenCL programs to Vulkan SPIR-V.
//!
//! [`Program::build`], [`Program::compile`] and [`Program::link`] report every error, and leave
//! all other work to [`Program::generate`], which makes the code for one kernel.

#![forbid(unsafe_code)]

mod binary;
mod error;
mod generate;
mod isolation;
mod program;
mod unit;

pub use clinker_builtins as builtins;
pub use clinker_ir::{
    FloatSupport, ImageAccess, ImageKind, Kernel, Parameter, ParameterKind, Qualifiers, Quirks,
    Space, Target,
};
pub use clinker_opencl_c::OPENCL_VERSION;
pub use clinker_passes::{
    Binding, Coarsening, FAULT_REPORT_BYTES, Field, Footprint, ImageFormat, Known, Layout,
    ProgramData, Source, Usage, Variant,
};
pub use clinker_spirv_reader as spirv;
pub use error::Error;
pub use generate::Code;
pub use program::{Program, ProgramKind};
pub use unit::{Header, Input};

/// Names this build of the compiler. What it compiled is of no use to any other.
pub const BUILD: &str = env!("COMPILER_BUILD");
