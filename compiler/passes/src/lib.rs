//! Linking, optimisation and lowering of the IR.
//!
//! [`link`] and [`check_executable`] do all that can fail. [`Flattened`] then inlines and optimises
//! each kernel, and [`lower`] makes a variant of that fit for a target.

#![forbid(unsafe_code)]

mod blocks;
mod calls;
mod choices;
mod data;
mod dead_code;
mod executable;
mod fault;
mod flatten;
mod inline;
mod interface;
mod link;
mod loops;
mod lower;
mod optimize;
mod promote;
mod rewrite;
mod simplify;
mod structure;
mod subroutines;
mod threading;
mod truths;
mod variable;

pub use data::ProgramData;
pub use executable::{Footprint, check_executable, is_indifferent_to_groups};
pub use fault::{FAULT_REPORT_BYTES, describe_fault};
pub use flatten::Flattened;
pub use interface::{
    Binding, Coarsening, Field, ImageFormat, Known, Layout, Source, Usage, Variant,
};
pub use link::{LinkError, link};
pub use lower::{Job, Lowered, TooManyAccesses, lower};
pub use simplify::fold::fold;
pub use structure::Construct;
