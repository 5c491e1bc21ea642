//! Linux, Android and the other Unix systems.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

/// Makes a folder if it is missing, and fails unless only this user can write there.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700).create(folder)?;
    let metadata = folder.metadata()?;
    // SAFETY: `geteuid` has no preconditions.
    if metadata.uid() != unsafe { libc::geteuid() } || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write there"));
    }
    Ok(())
}

/// Has `handler` run at exit, ahead of all that were registered until now.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is linked so that it is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Goes through the C library, so that the text keeps its place among the application's own.
pub(crate) fn write_to_standard_output(text: &[u8]) {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the C library locks the stream, and the text is valid for its length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

pub(crate) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Fresh host memory at an address of our choice, until this is dropped.
pub(crate) struct Pages {
    address: usize,
    length: usize,
}

impl Pages {
    /// Whether [`Self::at`] can ever succeed.
    pub const CAN_BE_PLACED: bool = true;

    /// Fails if something is there already.
    pub fn at(address: usize, length: usize) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        #[cfg(target_os = "linux")]
        let flags = flags | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: these flags never replace an existing mapping.
        let mapped = unsafe { libc::mmap(address as _, length, access, flags, -1, 0) };
        let pages = (mapped != libc::MAP_FAILED).then(|| Self {
            address: mapped as usize,
            length,
        });
        pages.filter(|pages| pages.address == address)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the range is the one that was mapped.
        unsafe { libc::munmap(self.address as _, self.length) };
    }
}
