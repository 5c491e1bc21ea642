//! Windows, where a GPU's addresses are not shared with the host.

use std::io::{self, Write};
use std::path::Path;

/// Makes a folder if it is missing. It inherits its permissions, which under a user's profile
/// keep others out.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)
}

/// Windows ends all other threads before a library's handlers run, so none is left to wait for.
pub(crate) fn at_exit(_handler: extern "C" fn()) {}

/// The application may have another C library than ours, so this goes straight to the handle.
pub(crate) fn write_to_standard_output(text: &[u8]) {
    let mut output = io::stdout().lock();
    // A closed standard output is the application's business.
    let _ = output.write_all(text).and_then(|()| output.flush());
}

/// The granularity of address ranges, on every processor.
pub(crate) fn page_size() -> usize {
    64 << 10
}

/// Host memory at an address of our choice, of which there is none.
pub(crate) enum Pages {}

impl Pages {
    pub const CAN_BE_PLACED: bool = false;

    pub fn at(_address: usize, _length: usize) -> Option<Self> {
        None
    }
}
