//! The host API, through the system's ICD loader.

#![allow(
    non_upper_case_globals,
    reason = "the specification names its constants"
)]

#[macro_use]
mod raw;

mod buffers;
mod cache;
mod checks;
mod command_buffers;
mod devices;
mod errors;
mod events;
mod faults;
mod images;
mod launches;
mod model;
mod process;
mod programs;
mod shared_memory;
mod sub_devices;
