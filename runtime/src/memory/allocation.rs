//! Shared virtual memory and unified shared memory: blocks that are known by address.
//!
//! The address is the block's device address. The host either sees the block itself there, or
//! private pages that maps and unmaps keep in step with it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use opencl_sys::*;
use parking_lot::{Mutex, RwLock};

use super::mapping::{self, MapAccess, Mapping};
use crate::command::Location;
use crate::engine::Engine;
use crate::geometry::overlap;
use crate::vulkan::Block;
use crate::{Command, Context, Device, Event, Place, Queue, Request, Result, bail, ensure};

/// The greatest alignment that can be asked for.
const MOST_ALIGNMENT: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AllocationKind {
    CoarseGrained,
    FineGrained,
    Host,
    Device,
    Shared,
}

pub struct Allocation {
    pub kind: AllocationKind,
    pub range: Range<usize>,
    /// The device that the application named, if it did.
    pub device: Option<&'static Device>,
    /// The flags that the application gave.
    pub flags: cl_bitfield,
    pub(crate) block: Arc<Block>,
    engine: &'static Engine,
    mappings: Mutex<Vec<Mapping>>,
}

/// A context's allocations, by address.
#[derive(Default)]
pub(crate) struct Allocations {
    /// Spares the many contexts without any a lock in each transfer.
    used: AtomicBool,
    by_address: RwLock<BTreeMap<usize, Arc<Allocation>>>,
}

impl Context {
    /// Allocates memory that has one address on the host and on the context's devices.
    pub fn allocate(
        &self,
        kind: AllocationKind,
        device: Option<&'static Device>,
        (size, alignment): (usize, usize),
        flags: cl_bitfield,
    ) -> Result<usize> {
        let engine = self.allocating_engine(kind, device)?;
        let limit = engine.device.limits.allocation;
        ensure!(
            (1..=limit).contains(&(size as u64)),
            CL_INVALID_BUFFER_SIZE,
            "an allocation must have 1 to {limit} bytes, not {size}"
        );
        ensure!(
            alignment == 0 || (alignment.is_power_of_two() && alignment <= MOST_ALIGNMENT),
            CL_INVALID_VALUE,
            "alignment {alignment} is no power of two up to {MOST_ALIGNMENT}"
        );
        let coherent = match kind {
            AllocationKind::Device => false,
            AllocationKind::CoarseGrained => self.engines.len() > 1,
            _ => true,
        };
        let able = match coherent {
            true => engine.device.has_coherent_addresses(),
            false => engine.device.has_shared_addresses(),
        };
        let name = &engine.device.adapter.name;
        ensure!(able, CL_INVALID_OPERATION, "{name} has no such memory");

        // Blocks are aligned for every type already.
        let slack = alignment.saturating_sub(crate::Limits::BUFFER_ALIGNMENT);
        let create = || Block::at_shared_address(engine.vulkan, size + slack, coherent);
        let block = engine
            .allocate(create)
            .map_err(|it| it.with_code(CL_OUT_OF_RESOURCES))?;
        let start = (block.address as usize).next_multiple_of(alignment.max(1));
        let allocation = Allocation {
            kind,
            range: start..start + size,
            device,
            flags,
            block: Arc::new(block),
            engine,
            mappings: Mutex::default(),
        };
        self.allocations.used.store(true, Ordering::Release);
        let mut allocations = self.allocations.by_address.write();
        allocations.insert(start, Arc::new(allocation));
        Ok(start)
    }

    /// The device whose address the allocation takes. Software devices can use any host address,
    /// but two GPUs cannot agree on one.
    fn allocating_engine(
        &self,
        kind: AllocationKind,
        device: Option<&'static Device>,
    ) -> Result<&'static Engine> {
        let named = device.map(|device| self.index_of(device)).transpose()?;
        let mut gpus = self
            .engines
            .iter()
            .filter(|it| !it.device.adapter.is_software());
        match (named, gpus.next(), gpus.next()) {
            (Some(index), ..) if kind == AllocationKind::Device => Ok(self.engines[index]),
            (_, Some(only), None) => Ok(only),
            (Some(index), ..) => Ok(self.engines[index]),
            (None, None, _) => Ok(self.engines[0]),
            _ => bail!(
                CL_INVALID_OPERATION,
                "the context's GPUs cannot share an address"
            ),
        }
    }

    /// The allocation that holds the byte at an address.
    pub fn allocation_at(&self, address: usize) -> Option<Arc<Allocation>> {
        if !self.allocations.used.load(Ordering::Acquire) {
            return None;
        }
        let allocations = self.allocations.by_address.read();
        let (_, allocation) = allocations.range(..=address).next_back()?;
        allocation
            .range
            .contains(&address)
            .then(|| allocation.clone())
    }

    /// Frees the allocation that starts at an address. Commands that use it keep its memory.
    pub fn free(&self, address: usize) -> Result<()> {
        let freed = self.allocations.by_address.write().remove(&address);
        let Some(Allocation { block, engine, .. }) = freed.as_deref() else {
            bail!(CL_INVALID_VALUE, "no allocation starts at {address:#x}");
        };
        block.usage.suspect(engine.stream.indirect());
        Ok(())
    }

    /// Waits for all work that the context's devices have been given.
    pub fn wait_for_devices(&self) -> Result<()> {
        let mut streams = self.engines.iter().map(|engine| &engine.stream);
        streams.try_for_each(|stream| stream.wait(stream.recorded()))
    }
}

impl Allocation {
    pub fn check_range(&self, range: &Range<usize>) -> Result<()> {
        ensure!(
            range.end <= self.range.end,
            CL_INVALID_VALUE,
            "addresses {range:x?} overrun the allocation at {:x?}",
            self.range
        );
        Ok(())
    }

    /// Whether the current contents of a range are in the host's private pages.
    pub(crate) fn is_mapped_apart(&self, range: &Range<usize>) -> bool {
        let mapped = |it: &Mapping| overlap(&it.layout.span(it.extent), range);
        self.mappings.lock().iter().any(mapped)
    }

    fn place(&self, mapping: &Mapping) -> Place {
        let layout = mapping.bytes().expect("an allocation is linear");
        Place(Location::Block(self.block.clone(), layout))
    }

    /// `clEnqueueSVMMap`.
    pub fn map(
        &self,
        queue: &Arc<Queue>,
        (address, size): (usize, usize),
        access: MapAccess,
        request: Request<'_>,
    ) -> Result<Option<Arc<Event>>> {
        self.check_range(&(address..address.saturating_add(size)))?;
        if self.block.mapping.is_some() {
            return queue.enqueue(&Command::Nothing, request);
        }
        let mapping = Mapping::apart(address, address - self.block.address as usize, size, access);
        let command = mapping.fetch(self.place(&mapping));
        let event = queue.enqueue(&command.unwrap_or(Command::Nothing), request)?;
        self.mappings.lock().push(mapping);
        Ok(event)
    }

    /// `clEnqueueSVMUnmap`.
    pub fn unmap(
        &self,
        queue: &Arc<Queue>,
        address: usize,
        request: Request<'_>,
    ) -> Result<Option<Arc<Event>>> {
        if self.block.mapping.is_some() {
            return queue.enqueue(&Command::Nothing, request);
        }
        mapping::unmap(&self.mappings, address, |mapping| {
            queue.enqueue(&mapping.store(self.place(mapping)), request)
        })
    }

    /// The allocation's bytes in its block.
    pub(crate) fn bytes(&self) -> Range<usize> {
        let start = self.range.start - self.block.address as usize;
        start..start + self.range.len()
    }
}
