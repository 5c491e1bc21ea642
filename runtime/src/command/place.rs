//! The operands of copies and fills, checked when they are made.

use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;
use smallvec::SmallVec;

use crate::engine::Engine;
use crate::geometry::{Extent, Layout, Origin};
use crate::stream::Side;
use crate::vulkan::Block;
use crate::{Memory, Queue, Result, ensure};

/// Where a region is: in a memory object, or at an address.
#[derive(Clone)]
pub struct Place(pub(crate) Location);

#[derive(Clone)]
pub(crate) enum Location {
    /// Host memory that is valid until the command ends.
    Host(Layout),
    /// Memory that the application knows by address, and that a device can reach.
    Block(Arc<Block>, Layout),
    /// The bytes of a buffer, or of an image that is made from one.
    Buffer(Arc<Memory>, Layout),
    Image(Arc<Memory>, Origin),
}

impl Place {
    /// The region at an address: shared virtual memory, a mapping, or any other host memory.
    ///
    /// # Safety
    /// The region must stay valid until every command that is given this place has ended.
    pub unsafe fn at_address(queue: &Queue, layout: Layout, extent: Extent) -> Result<Self> {
        ensure!(layout.start != 0, CL_INVALID_VALUE, "a pointer is NULL");
        let span = layout.checked_at([0; 3], extent)?.span(extent);
        let within = |block: Arc<Block>, base: usize| {
            let start = layout.start - base;
            Location::Block(block, Layout { start, ..layout })
        };
        if let Some(allocation) = queue.context.allocation_at(span.start) {
            allocation.check_range(&span)?;
            if !allocation.is_mapped_apart(&span) {
                let block = allocation.block.clone();
                return Ok(Self(within(block, allocation.block.address as usize)));
            }
        }
        Ok(Self(match queue.engine.pinned.find(&span) {
            Some(block) => within(block.clone(), block.host_address()),
            None => Location::Host(layout),
        }))
    }

    pub(crate) fn memory(&self) -> Option<&Arc<Memory>> {
        match &self.0 {
            Location::Buffer(memory, _) | Location::Image(memory, _) => Some(memory),
            Location::Host(_) | Location::Block(..) => None,
        }
    }

    /// Whether this is another device's block, which only the host can reach for this one.
    pub(crate) fn is_foreign(&self, engine: &Engine) -> bool {
        matches!(&self.0, Location::Block(block, _) if !block.is_on(engine.vulkan))
    }

    pub(crate) fn side(&self, engine: &Engine) -> Result<Side> {
        Ok(match &self.0 {
            Location::Host(layout) => Side::Host(*layout),
            Location::Block(block, layout) if self.is_foreign(engine) => {
                let mapped = block.mapping.is_some();
                ensure!(mapped, CL_INVALID_VALUE, "the memory is on another device");
                Side::Host(layout.at([block.host_address(), 0, 0]))
            }
            Location::Block(block, layout) => Side::Block(block.clone(), *layout),
            Location::Buffer(memory, layout) => {
                let (block, offset) = memory.block(engine)?;
                Side::Block(block.clone(), layout.at([offset, 0, 0]))
            }
            Location::Image(memory, origin) => Side::Image(memory.pixels(engine)?.clone(), *origin),
        })
    }

    /// Whether two regions of one extent share a byte.
    pub fn overlaps(&self, other: &Self, extent: Extent) -> bool {
        match (&self.0, &other.0) {
            (Location::Host(first), Location::Host(second)) => first.overlaps(*second, extent),
            (Location::Block(first, here), Location::Block(second, there)) => {
                Arc::ptr_eq(first, second) && here.overlaps(*there, extent)
            }
            (Location::Buffer(first, here), Location::Buffer(second, there)) => {
                let ((first, offset), (second, other_offset)) = (first.root(), second.root());
                let (here, there) = (here.at([offset, 0, 0]), there.at([other_offset, 0, 0]));
                std::ptr::eq(first, second) && here.overlaps(there, extent)
            }
            (Location::Image(first, here), Location::Image(second, there)) => {
                let sizes = [extent.width, extent.height, extent.depth];
                std::ptr::eq(first.root().0, second.root().0)
                    && (0..3).all(|axis| here[axis].abs_diff(there[axis]) < sizes[axis])
            }
            _ => false,
        }
    }
}

/// The bytes that a fill repeats.
#[derive(Clone)]
pub struct Pattern(pub(crate) SmallVec<[u8; 16]>);

impl Pattern {
    /// A pattern that fills `size` bytes from `start`, an offset or an address.
    pub fn new(bytes: &[u8], start: usize, size: usize) -> Result<Self> {
        let length = bytes.len();
        ensure!(
            length.is_power_of_two() && length <= 128,
            CL_INVALID_VALUE,
            "a pattern has {length} bytes, which is no power of two up to 128"
        );
        ensure!(
            start.is_multiple_of(length) && size.is_multiple_of(length),
            CL_INVALID_VALUE,
            "{size} bytes from {start} are not whole patterns of {length}"
        );
        Ok(Self(bytes.into()))
    }
}
