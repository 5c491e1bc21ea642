//! Room in each object for the layer that hands it to applications.

use std::sync::atomic::{AtomicU32, AtomicUsize};

/// The bytes that a handle points at. The runtime never reads them.
///
/// Keeping them inside the object means that a handle lives exactly as long as the object, and
/// that creating both is one allocation.
#[derive(Default)]
#[repr(C)]
pub struct Header {
    /// The two words that `cl_khr_icd` reserves for the loader.
    pub dispatch: [AtomicUsize; 2],
    /// Says which kind of object this is.
    pub tag: AtomicU32,
    /// The reference count that applications see.
    pub references: AtomicU32,
}

impl Drop for Header {
    fn drop(&mut self) {
        // A stale handle then has a good chance of being refused.
        self.tag.store(0, std::sync::atomic::Ordering::Release);
    }
}
