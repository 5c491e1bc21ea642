//! What differs between operating systems. Each has a file with the same items.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::create_private_folder;
pub(crate) use native::{Pages, at_exit, page_size, write_to_standard_output};
