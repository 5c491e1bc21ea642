//! Small reads that the host makes straight from a discrete GPU's memory, through its window.
//!
//! An ordinary load there takes a microsecond. Streaming loads fetch many cache lines in that time,
//! which beats a round trip through the queue.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use super::Engine;
use crate::geometry::Extent;
use crate::stream::{Side, Ticket};

/// The most that is read at once, and the most that is faster than a copy which joins a batch that
/// the reader must wait for anyway.
const IDLE_BYTES: usize = 8 << 10;
const BUSY_BYTES: usize = 2 << 10;

const VECTOR: usize = 16;

impl Engine {
    /// The address of a region in its window, and the batch that last wrote it.
    fn windowed(&self, source: &Side, extent: Extent, most: usize) -> Option<(usize, Ticket)> {
        let Side::Block(block, layout) = source else {
            return None;
        };
        let suits = extent == Extent::linear(extent.width) && extent.width <= most;
        let window = block.window.filter(|_| suits && has_streaming_loads())?;
        Some((window + layout.start, self.conflict(&block.usage, false)))
    }

    /// Whether the host can make a small read right now.
    pub fn can_read_at_once(&self, source: &Side, extent: Extent) -> bool {
        let region = self.windowed(source, extent, IDLE_BYTES);
        region.is_some_and(|(_, written)| self.stream.is_visible_to_host(written))
    }

    /// Tries to arrange that it can once the batch `after` is finished, and tells whether it did.
    pub fn prepare_to_read(&self, source: &Side, extent: Extent, after: Ticket) -> bool {
        self.windowed(source, extent, BUSY_BYTES).is_some() && self.stream.publish(after)
    }

    /// Makes such a read, and tells whether it was one.
    pub fn read_at_once(&self, source: &Side, target: &Side, extent: Extent) -> bool {
        let (Some((start, written)), Side::Host(target)) =
            (self.windowed(source, extent, IDLE_BYTES), target)
        else {
            return false;
        };
        if !self.stream.is_visible_to_host(written) {
            return false;
        }
        // SAFETY: a block is made of whole, aligned vectors, and a host side is valid until its
        // command completes. `windowed` has found the instruction.
        unsafe { stream(start..start + extent.width, target.start as *mut u8) };
        true
    }
}

fn has_streaming_loads() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("sse4.1"),
        _ => false,
    }
}

/// Copies bytes from a window.
///
/// # Safety
/// The vectors around the source must be mapped, the target must be valid, and
/// [`has_streaming_loads`] must hold.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "sse4.1"))]
unsafe fn stream(source: Range<usize>, target: *mut u8) {
    let mut vectors = [MaybeUninit::uninit(); IDLE_BYTES / VECTOR + 1];
    let skipped = source.start % VECTOR;
    // Streaming loads are not ordered with what came before.
    fence(Ordering::SeqCst);
    let addresses = (source.start - skipped..source.end).step_by(VECTOR);
    for (vector, address) in vectors.iter_mut().zip(addresses) {
        // SAFETY: as the caller promises.
        vector.write(unsafe {
            cfg_select! {
                target_arch = "x86_64" => std::arch::x86_64::_mm_stream_load_si128(address as _),
                _ => (address as *const u128).read(),
            }
        });
    }
    // SAFETY: the loop has written these bytes, and the caller vouches for the target.
    unsafe {
        let bytes = vectors.as_ptr().cast::<u8>().add(skipped);
        target.copy_from_nonoverlapping(bytes, source.len());
    }
}
