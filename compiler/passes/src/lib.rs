//! Optimisation and lowering of the IR.

#![forbid(unsafe_code)]

mod data;
mod interface;
mod link;

pub use data::ProgramData;
pub use interface::{Binding, Field, ImageFormat, Known, Layout, Source, Usage, Variant};
pub use link::{Footprint, LinkError, check_executable, link};
