//! The OpenCL C API, as an installable client driver.
//!
//! This crate is the C boundary and nothing else. An entry point is an ordinary function that
//! returns a `Result`. Its pointer parameters have the types of [`pointers`] and [`handle`], which
//! only a C caller can make, and which stand for that caller's promise to follow the specification.

#![allow(
    non_upper_case_globals,
    reason = "the specification names its constants"
)]
// A constant that does not exist would be a pattern that matches every query.
#![deny(non_snake_case, unreachable_patterns)]

mod absent;
mod answer;
mod boundary;
mod buffer;
mod callback;
mod command_buffer;
mod context;
mod device;
mod device_info;
mod dispatch;
mod event;
mod handle;
mod image;
mod kernel;
mod kernel_info;
mod launch;
mod memory;
mod platform;
mod pointers;
mod program;
mod queue;
mod sampler;
mod semaphore;
mod sub_device;
mod svm;
mod usm;

/// What nearly every file of entry points needs.
mod prelude {
    pub use std::sync::Arc;

    pub use clinker_icd_macros::entry_point;
    pub use clinker_runtime::{Command, Context, Device, Memory, Queue, Result};
    pub use clinker_runtime::{bail, ensure, error};
    pub use opencl_sys::*;

    pub use crate::answer::Answer;
    pub use crate::event::Events;
    pub use crate::handle::Handle;
    pub use crate::pointers::{Address, In, List, ListOut, Out};
}
