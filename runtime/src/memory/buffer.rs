//! Buffers and sub-buffers.

use std::sync::Arc;

use opencl_sys::*;

use super::{Memory, MemoryFlags, Replica};
use crate::command::Location;
use crate::engine::Engine;
use crate::geometry::{Extent, Layout};
use crate::vulkan::{Block, Placement};
use crate::{Context, Limits, Place, Result, ensure, log};

impl Memory {
    /// Creates a buffer.
    ///
    /// # Safety
    /// `host_pointer` is zero or the address of `size` bytes, which with `CL_MEM_USE_HOST_PTR` stay
    /// valid for as long as the buffer is used.
    pub unsafe fn buffer(
        context: Arc<Context>,
        flags: MemoryFlags,
        size: usize,
        host_pointer: usize,
        property_list: Vec<cl_mem_properties>,
    ) -> Result<Arc<Self>> {
        let limit = context.greatest(|limits| limits.allocation);
        ensure!(
            (1..=limit).contains(&(size as u64)),
            CL_INVALID_BUFFER_SIZE,
            "a buffer must have 1 to {limit} bytes, not {size}"
        );
        flags.check_host_pointer(host_pointer)?;
        let mut buffer = Self::new(context, flags, size, host_pointer);
        buffer.property_list = property_list;
        if let Some(allocation) = buffer.context.allocation_at(buffer.host_pointer) {
            let range = host_pointer..host_pointer + size;
            (allocation.check_range(&range)).map_err(|it| it.with_code(CL_INVALID_BUFFER_SIZE))?;
        }
        buffer.populate(Layout::packed(host_pointer, Extent::linear(size)))?;
        let buffer = Arc::new(buffer);
        if buffer.has_device_address() {
            let mut addressed = buffer.context.addressed.lock();
            if addressed.len() == addressed.capacity() {
                addressed.retain(|known| known.strong_count() > 0);
            }
            addressed.push(Arc::downgrade(&buffer));
        }
        Ok(buffer)
    }

    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: MemoryFlags,
        origin: usize,
        size: usize,
    ) -> Result<Arc<Self>> {
        let is_whole = self.shape.is_none() && self.parent.is_none();
        ensure!(
            is_whole,
            CL_INVALID_MEM_OBJECT,
            "only a whole buffer has sub-buffers"
        );
        ensure!(
            size > 0,
            CL_INVALID_BUFFER_SIZE,
            "a sub-buffer cannot be empty"
        );
        self.range(origin, size)?;
        let view = self.view(flags, origin, size)?;
        ensure!(
            origin.is_multiple_of(Limits::BUFFER_ALIGNMENT),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "origin {origin} is no multiple of {} bytes",
            Limits::BUFFER_ALIGNMENT
        );
        Ok(Arc::new(view))
    }

    /// Consecutive bytes of a buffer.
    pub fn range(self: &Arc<Self>, offset: usize, size: usize) -> Result<Place> {
        let extent = Extent::linear(size);
        self.rectangle(Layout::packed(offset, extent), extent)
    }

    /// A region of a buffer.
    pub fn rectangle(self: &Arc<Self>, layout: Layout, extent: Extent) -> Result<Place> {
        self.check_is_buffer()?;
        let span = layout.checked_at([0; 3], extent)?.span(extent);
        ensure!(
            span.end <= self.size,
            CL_INVALID_VALUE,
            "bytes {span:?} are outside a buffer of {} bytes",
            self.size
        );
        Ok(Place(Location::Buffer(self.clone(), layout)))
    }

    pub fn check_is_buffer(&self) -> Result<()> {
        let is_buffer = self.shape.is_none();
        ensure!(
            is_buffer,
            CL_INVALID_MEM_OBJECT,
            "an image was given for a buffer"
        );
        Ok(())
    }

    /// Whether the object lies in shared virtual memory.
    pub fn is_shared_virtual(&self) -> bool {
        self.shape.is_none() && self.context.allocation_at(self.host_pointer).is_some()
    }

    fn has_device_address(&self) -> bool {
        let mut properties = self.root().0.property_list.chunks_exact(2);
        properties.any(|pair| pair[0] == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && pair[1] != 0)
    }

    /// The buffer's address on each device of its context.
    pub fn device_addresses(&self) -> Result<Vec<u64>> {
        ensure!(
            self.has_device_address(),
            CL_INVALID_OPERATION,
            "the buffer was not created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
        );
        let engines = self.context.engines.iter();
        engines.map(|engine| self.device_address(engine)).collect()
    }

    pub(crate) fn device_address(&self, engine: &Engine) -> Result<u64> {
        let (block, offset) = self.block(engine)?;
        Ok(block.address + offset as u64)
    }

    pub(super) fn create_buffer_replica(&self, engine: &Engine) -> Result<Replica> {
        ensure!(
            self.fits(engine.device),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{} bytes are too many for {}",
            self.size,
            engine.device.adapter.name
        );
        if let Some(allocation) = self.context.allocation_at(self.host_pointer)
            && allocation.block.is_on(engine.vulkan)
        {
            let offset = self.host_pointer - allocation.block.address as usize;
            return Ok(Replica::Block(allocation.block.clone(), offset));
        }
        if let Some(block) = self.import(engine) {
            return Ok(Replica::Block(block, 0));
        }
        let filled_by_host = self.flags.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        if filled_by_host && engine.device.adapter.unified_memory {
            let idle = || Block::idle(engine.vulkan, Placement::Device, self.size);
            return Ok(Replica::Block(Arc::new(engine.allocate(idle)?), 0));
        }
        Ok(Replica::Block(engine.block(self.size)?, 0))
    }

    /// The application's own memory as a block, where kernels lose nothing by using it in place.
    fn import(&self, engine: &Engine) -> Option<Arc<Block>> {
        let adapter = &engine.device.adapter;
        // Code may assume that a buffer is aligned for its widest access.
        let aligned = self.host_pointer != 0 && self.host_pointer.is_multiple_of(16);
        let alone = self.context.engines.len() == 1;
        if !(aligned && alone && adapter.unified_memory && adapter.import_alignment.is_some()) {
            return None;
        }
        // SAFETY: the creator of the buffer vouches for the memory.
        match unsafe { Block::import(engine.vulkan, self.host_pointer, self.size) } {
            Ok(block) => {
                let block = Arc::new(block);
                engine.pinned.insert(&block);
                Some(block)
            }
            Err(cause) => {
                log::info(format_args!(
                    "a host pointer is copied, not imported: {cause}"
                ));
                None
            }
        }
    }
}
