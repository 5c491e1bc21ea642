//! OpenCL's objects as Rust types, on Vulkan.
//!
//! The checks that the specification asks for live in the types that they protect, and every
//! [`Error`] carries its OpenCL code.
//!
//! # Lock order
//!
//! A queue's state, a context's residence, a stream's retirement, its open batch, an event's
//! state. Every other lock is a leaf. The application is never called under any of them.

pub mod cache;
mod callbacks;
pub mod clock;
mod command;
mod command_buffer;
mod context;
mod device;
mod engine;
mod error;
mod event;
mod geometry;
mod header;
mod kernel;
pub mod log;
mod memory;
mod printf;
mod program;
mod queue;
mod sampler;
mod semaphore;
pub mod settings;
mod stream;
mod system;
pub mod trace;
mod vulkan;
mod worker;

pub use clinker_compiler as compiler;
pub use command::{Command, Pattern, Place};
pub use command_buffer::{CommandBuffer, Configuration, MutableCommand};
pub use context::{Context, ContextOptions};
pub use device::{Device, Extension, Limits, Partition, Platform, Scheme};
pub use engine::{devices_are_idle, driver_has_ended};
pub use error::{Error, Result, panic_text};
pub use event::{Event, Profile};
pub use geometry::{Extent, Layout};
pub use header::Header;
pub use kernel::{Argument, Arguments, Kernel, Launch, NdRange};
pub use memory::{
    Allocation, AllocationKind, Format, HostAccess, ImageShape, MapAccess, Mapping, Memory,
    MemoryFlags,
};
pub use program::{Build, Intermediate, Program, ProgramOrigin};
pub use queue::{QUEUE_PROPERTIES, Queue, Request};
pub use sampler::Sampler;
pub use semaphore::Semaphore;
pub use system::create_private_folder;
pub use vulkan::{Adapter, vk};
