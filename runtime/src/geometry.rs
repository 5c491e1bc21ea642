//! Three-dimensional regions of bytes, which describe every transfer.
//!
//! The first axis always counts bytes, also in images.

use std::ops::Range;

use opencl_sys::CL_INVALID_VALUE;

use crate::{Result, error};

/// A position: byte, row and slice.
pub type Origin = [usize; 3];

/// The size of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

impl Extent {
    pub fn linear(bytes: usize) -> Self {
        Self::from([bytes, 1, 1])
    }

    pub fn bytes(self) -> usize {
        self.width * self.height * self.depth
    }

    /// Cuts the region into boxes of at most `limit` bytes. A limit that is a power of two
    /// never cuts a pixel.
    pub(crate) fn pieces(self, limit: usize) -> impl Iterator<Item = (Origin, Extent)> + Send {
        let width = self.width.min(limit);
        let height = self.height.min(limit / width);
        let depth = self.depth.min(limit / (width * height));
        let slices = (0..self.depth).step_by(depth);
        let rows = slices.flat_map(move |z| (0..self.height).step_by(height).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| {
            (0..self.width).step_by(width).map(move |x| {
                let piece = Extent {
                    width: width.min(self.width - x),
                    height: height.min(self.height - y),
                    depth: depth.min(self.depth - z),
                };
                ([x, y, z], piece)
            })
        })
    }
}

impl From<[usize; 3]> for Extent {
    fn from([width, height, depth]: [usize; 3]) -> Self {
        Self {
            width,
            height,
            depth,
        }
    }
}

/// Where a region lies in linear memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The first byte: an offset in a buffer, or an address in host memory.
    pub start: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Layout {
    /// Rows and slices that follow each other without gaps.
    pub fn packed(start: usize, extent: Extent) -> Self {
        Self {
            start,
            row_pitch: extent.width,
            slice_pitch: extent.width * extent.height,
        }
    }

    /// A layout from pitches that the application gave, where zero asks for no gaps.
    pub fn with_pitches(start: usize, row: usize, slice: usize, extent: Extent) -> Result<Self> {
        let settle = |name, given: usize, least: Option<usize>| match least {
            Some(least) if given == 0 || given >= least => Ok(given.max(least)),
            _ => Err(error!(
                CL_INVALID_VALUE,
                "{name} pitch {given} is too small for {extent:?}"
            )),
        };
        let row_pitch = settle("row", row, Some(extent.width))?;
        let layout = Self {
            start,
            row_pitch,
            slice_pitch: settle("slice", slice, row_pitch.checked_mul(extent.height))?,
        };
        layout.checked_at([0; 3], extent)
    }

    /// The layout of the region at `origin`, after checking that all of it has addresses.
    pub fn checked_at(self, origin: Origin, extent: Extent) -> Result<Self> {
        let reach = |[x, y, z]: Origin, from: usize| {
            let rows = y.checked_mul(self.row_pitch)?;
            let slices = z.checked_mul(self.slice_pitch)?;
            from.checked_add(x)?.checked_add(rows)?.checked_add(slices)
        };
        let last = [extent.width, extent.height - 1, extent.depth - 1];
        let start = reach(origin, self.start).filter(|&start| reach(last, start).is_some());
        let overflow = || error!(CL_INVALID_VALUE, "the region at {origin:?} overflows");
        Ok(Self {
            start: start.ok_or_else(overflow)?,
            ..self
        })
    }

    /// The layout of a part of the region.
    pub(crate) fn at(self, [x, y, z]: Origin) -> Self {
        Self {
            start: self.start + x + y * self.row_pitch + z * self.slice_pitch,
            ..self
        }
    }

    /// From the region's first byte to its last, gaps included.
    pub fn span(self, extent: Extent) -> Range<usize> {
        let last = [extent.width, extent.height - 1, extent.depth - 1];
        self.start..self.at(last).start
    }

    fn is_packed(self, extent: Extent) -> bool {
        self.span(extent).len() == extent.bytes()
    }

    /// Whether two regions of one extent share a byte.
    pub fn overlaps(self, other: Self, extent: Extent) -> bool {
        if !overlap(&self.span(extent), &other.span(extent)) {
            return false;
        }
        // Both lists of rows ascend, so one merging pass finds any shared byte.
        let mut others = other.rows(extent).peekable();
        self.rows(extent).any(|row| {
            while others.next_if(|next| next + extent.width <= row).is_some() {}
            others.peek().is_some_and(|&next| next < row + extent.width)
        })
    }

    fn rows(self, extent: Extent) -> impl Iterator<Item = usize> {
        (0..extent.depth)
            .flat_map(move |z| (0..extent.height).map(move |y| self.at([0, y, z]).start))
    }
}

/// A contiguous part of a copy.
pub(crate) struct Run {
    pub source: usize,
    pub target: usize,
    pub length: usize,
}

/// The contiguous parts of a copy between two layouts.
pub(crate) fn runs(source: Layout, target: Layout, extent: Extent) -> impl Iterator<Item = Run> {
    let whole = source.is_packed(extent) && target.is_packed(extent);
    let extent = if whole {
        Extent::linear(extent.bytes())
    } else {
        extent
    };
    let rows = source.rows(extent).zip(target.rows(extent));
    rows.map(move |(source, target)| Run {
        source,
        target,
        length: extent.width,
    })
}

pub(crate) fn overlap<T: PartialOrd>(first: &Range<T>, second: &Range<T>) -> bool {
    first.start < second.end && second.start < first.end
}

/// Copies a region of host memory.
///
/// # Safety
/// Both layouts must start at addresses that are valid for the whole region.
pub(crate) unsafe fn copy_on_host(source: Layout, target: Layout, extent: Extent) {
    if source == target {
        return;
    }
    for run in runs(source, target, extent) {
        // SAFETY: the run lies in both regions, which the caller vouches for.
        unsafe { std::ptr::copy(run.source as *const u8, run.target as *mut u8, run.length) };
    }
}

/// Fills a region of host memory whose rows are whole patterns.
///
/// # Safety
/// The layout must start at an address that is valid for the whole region.
pub(crate) unsafe fn fill_on_host(target: Layout, extent: Extent, pattern: &[u8]) {
    for row in target.rows(extent) {
        // SAFETY: the row lies in the region, which the caller vouches for.
        let row = unsafe { std::slice::from_raw_parts_mut(row as *mut u8, extent.width) };
        for chunk in row.chunks_exact_mut(pattern.len()) {
            chunk.copy_from_slice(pattern);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_every_byte_once() {
        let extent = Extent::from([37, 5, 3]);
        let whole = Layout::packed(0, extent);
        for limit in [16, 64, 256, 512, 1024] {
            let mut visits = vec![0; extent.bytes()];
            for (origin, piece) in extent.pieces(limit) {
                assert!(piece.bytes() <= limit);
                for row in whole.at(origin).rows(piece) {
                    (row..row + piece.width).for_each(|byte| visits[byte] += 1);
                }
            }
            assert!(visits.iter().all(|&count| count == 1), "limit {limit}");
        }
    }

    #[test]
    fn interleaved_rectangles_do_not_overlap() {
        let whole = Layout::packed(0, Extent::from([8, 8, 1]));
        let extent = Extent::from([4, 4, 1]);
        assert!(!whole.overlaps(whole.at([4, 1, 0]), extent));
        assert!(whole.overlaps(whole.at([3, 3, 0]), extent));
    }
}
