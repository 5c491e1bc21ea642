//! Blocks: Vulkan buffers with their memory, device address and host mapping.
//!
//! A dropped block goes to a pool and may be handed out again at once, even while the device still
//! works on it. That is sound because commands on one device are ordered by address, and the host
//! waits for a block's [`Usage`] before it touches the bytes.

use std::collections::{BTreeMap, VecDeque};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::AllocationScheme;

use super::Device;
use super::adapter::{COHERENT, UNIFIED};
use super::garbage::{Garbage, Owned};
use crate::Result;

mod shared;

/// Every allocated block starts at a multiple of this, the size of a `long16`.
const ALIGNMENT: usize = 128;

/// Blocks up to this size get a window, where the device has room for that.
const WINDOW_BYTES: usize = 1 << 20;

/// Where a block's memory is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Placement {
    /// Where kernels are fastest. Mapped on the host only if memory is unified.
    Device,
    /// Mapped, coherent and cached on the host.
    Host,
}

/// The newest tickets under which the device uses a block or an image.
#[derive(Default)]
pub(crate) struct Usage {
    any: AtomicU64,
    write: AtomicU64,
}

impl Usage {
    /// Notes a use in the open batch. Only one thread records at a time, and no ticket is newer.
    pub fn stamp(&self, ticket: u64, writes: bool) {
        self.any.store(ticket, Ordering::Relaxed);
        if writes {
            self.write.store(ticket, Ordering::Relaxed);
        }
    }

    /// Notes that a batch may have written the contents, from any thread.
    pub fn suspect(&self, ticket: u64) {
        self.any.fetch_max(ticket, Ordering::Relaxed);
        self.write.fetch_max(ticket, Ordering::Relaxed);
    }

    /// The ticket that must be finished before someone else reads, or writes, the contents.
    pub fn conflict(&self, writes: bool) -> u64 {
        if writes { &self.any } else { &self.write }.load(Ordering::Relaxed)
    }
}

/// The part of a block that outlives it in the pool.
pub(crate) struct Storage {
    owned: Owned,
    pub(super) buffer: vk::Buffer,
    /// Where the block starts in `buffer`.
    pub(super) offset: u64,
    /// The device address of the first byte.
    pub address: u64,
    /// The host address of the first byte, if the host sees the same memory.
    pub mapping: Option<usize>,
    /// The same for a discrete GPU's memory, which the host writes well but reads very slowly.
    pub window: Option<usize>,
    pub size: usize,
    pub usage: Usage,
}

pub(crate) struct Block {
    storage: ManuallyDrop<Storage>,
    /// The pool's shelf that takes the storage back, if any does.
    placement: Option<Placement>,
}

impl std::ops::Deref for Block {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        &self.storage
    }
}

#[derive(Default)]
pub(super) struct Pool {
    shelves: BTreeMap<(Placement, usize), VecDeque<Storage>>,
    bytes: usize,
}

impl Pool {
    fn take(&mut self, shelf: (Placement, usize), busy_after: u64) -> Option<Storage> {
        let storages = self.shelves.get_mut(&shelf)?;
        let storage = storages.pop_front_if(|it| it.usage.conflict(true) <= busy_after)?;
        self.bytes -= storage.size;
        Some(storage)
    }
}

impl Block {
    /// A block for the device's commands, which may not have finished with its last owner's.
    pub fn new(device: &'static Device, placement: Placement, size: usize) -> Result<Self> {
        Self::reuse_or_allocate(device, placement, size, u64::MAX)
    }

    /// A block that the host may write at once.
    pub fn idle(device: &'static Device, placement: Placement, size: usize) -> Result<Self> {
        Self::reuse_or_allocate(device, placement, size, device.garbage.finished())
    }

    fn reuse_or_allocate(
        device: &'static Device,
        placement: Placement,
        size: usize,
        busy_after: u64,
    ) -> Result<Self> {
        let size = size_class(size, device.pool_limit());
        let reused = device.pool.lock().take((placement, size), busy_after);
        let storage = match reused {
            Some(storage) => storage,
            None => Storage::allocate(device, placement, size)?,
        };
        Ok(Self {
            storage: ManuallyDrop::new(storage),
            placement: Some(placement),
        })
    }

    /// Whether an offset in the block is a multiple of `alignment` in its Vulkan buffer.
    pub fn is_aligned(&self, offset: usize, alignment: u64) -> bool {
        (self.offset + offset as u64).is_multiple_of(alignment)
    }

    pub fn first_offset_aligned_to(&self, alignment: u64) -> usize {
        (self.offset.next_multiple_of(alignment) - self.offset) as usize
    }

    pub fn returns_to_pool(&self) -> bool {
        self.placement.is_some() && self.size <= self.owned.device.pool_limit()
    }

    pub fn is_on(&self, device: &Device) -> bool {
        std::ptr::eq(self.owned.device, device)
    }

    /// The host address of a block that is known to be mapped.
    pub fn host_address(&self) -> usize {
        self.mapping.expect("host blocks are mapped")
    }
}

/// Rounds up to one of eight steps between powers of two, so that near sizes share a shelf.
fn size_class(size: usize, pool_limit: usize) -> usize {
    let step = match size > pool_limit {
        true => ALIGNMENT,
        false => (size.next_power_of_two() / 16).max(2 * ALIGNMENT),
    };
    size.max(1).next_multiple_of(step)
}

impl Drop for Block {
    fn drop(&mut self) {
        let shelf = self.placement.filter(|_| self.returns_to_pool());
        // SAFETY: the field is not touched again.
        let storage = unsafe { ManuallyDrop::take(&mut self.storage) };
        let device = storage.owned.device;
        let Some(placement) = shelf else {
            return;
        };
        let mut pool = device.pool.lock();
        if pool.bytes + storage.size > device.pool_limit() {
            // The application has moved on to other sizes.
            *pool = Pool::default();
        }
        pool.bytes += storage.size;
        let shelf = pool.shelves.entry((placement, storage.size));
        shelf.or_default().push_back(storage);
    }
}

impl Device {
    fn pool_limit(&self) -> usize {
        (self.adapter.memory_size() / 8).min(1 << 30) as usize
    }

    /// The heap that the host can see is often small, and the driver needs some of it too.
    fn has_room_for_window(&self) -> bool {
        let memory = &self.adapter.memory;
        let first = self.adapter.memory_types(UNIFIED).trailing_zeros() as usize;
        let heap = memory
            .memory_types_as_slice()
            .get(first)
            .map(|it| it.heap_index as usize);
        let used = self.window_bytes.load(Ordering::Relaxed) as u64;
        heap.is_some_and(|heap| used < memory.memory_heaps[heap].size / 4)
    }

    /// Gives the pool's memory back to the driver.
    pub fn empty_pool(&self) {
        *self.pool.lock() = Pool::default();
    }
}

impl Storage {
    fn allocate(device: &'static Device, placement: Placement, size: usize) -> Result<Self> {
        // A software device's addresses are only as aligned as the host's allocator makes them.
        let slack = usize::from(device.adapter.is_software()) * ALIGNMENT;
        let mut owned = match placement {
            Placement::Device => Owned::new(device),
            Placement::Host => Owned::lasting(device),
        };
        let (buffer, mut requirements) = create_buffer(&mut owned, size + slack, false)?;
        requirements.alignment = requirements.alignment.max(ALIGNMENT as u64);

        let on_device = vk::MemoryRequirements {
            memory_type_bits: requirements.memory_type_bits & device.adapter.memory_types(UNIFIED),
            ..requirements
        };
        let mapped = device.adapter.unified_memory || placement == Placement::Host;
        let windowed = !mapped && size <= WINDOW_BYTES && device.has_room_for_window();
        let dedicated = AllocationScheme::DedicatedBuffer(buffer);
        let allocate = |requirements, location| device.allocate(requirements, location, dedicated);
        let hidden = || allocate(requirements, MemoryLocation::GpuOnly);
        let allocation = match placement {
            Placement::Host => allocate(requirements, MemoryLocation::GpuToCpu),
            _ if mapped => allocate(on_device, MemoryLocation::GpuToCpu),
            _ if windowed => allocate(on_device, MemoryLocation::CpuToGpu).or_else(|_| hidden()),
            _ => hidden(),
        }?;
        // SAFETY: the memory is only bound, and stays with the allocator.
        let (memory, start) = (unsafe { allocation.memory() }, allocation.offset());
        let pointer = allocation
            .mapped_ptr()
            .filter(|_| allocation.memory_properties().contains(COHERENT));
        owned.adopt_foundation(Garbage::Allocation(allocation));

        let address = bind(device, buffer, memory, start)?;
        let offset = address.next_multiple_of(ALIGNMENT as u64) - address;
        let offset = offset.min(slack as u64);
        if windowed && pointer.is_some() {
            device.window_bytes.fetch_add(size, Ordering::Relaxed);
        }
        let on_host = pointer.map(|pointer| pointer.as_ptr() as usize + offset as usize);
        Ok(Self {
            owned,
            buffer,
            offset,
            address: address + offset,
            mapping: on_host.filter(|_| mapped),
            window: on_host.filter(|_| windowed),
            size,
            usage: Usage::default(),
        })
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.window.is_some() {
            (self.owned.device.window_bytes).fetch_sub(self.size, Ordering::Relaxed);
        }
    }
}

fn create_buffer(
    owned: &mut Owned,
    size: usize,
    for_import: bool,
) -> Result<(vk::Buffer, vk::MemoryRequirements)> {
    use vk::BufferUsageFlags as Use;
    let transfers = Use::TRANSFER_SRC | Use::TRANSFER_DST;
    let storage = Use::STORAGE_BUFFER | Use::STORAGE_TEXEL_BUFFER;
    let mut description = vk::BufferCreateInfo::default()
        .size(size as u64)
        .usage(transfers | storage | Use::SHADER_DEVICE_ADDRESS);
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(shared::HOST);
    if for_import {
        description = description.push_next(&mut external);
    }
    // SAFETY: the description and all it points at outlive the call.
    let buffer = owned.create(Garbage::Buffer, |device| unsafe {
        device.create_buffer(&description, None)
    })?;
    let device = &owned.device.functions;
    // SAFETY: the buffer was just made on this device.
    let requirements = unsafe { device.get_buffer_memory_requirements(buffer) };
    Ok((buffer, requirements))
}

/// Binds a new buffer to memory that meets its requirements, and gives its device address.
fn bind(device: &Device, buffer: vk::Buffer, memory: vk::DeviceMemory, at: u64) -> Result<u64> {
    let query = vk::BufferDeviceAddressInfo::default().buffer(buffer);
    // SAFETY: the buffer is unbound, and all memory is allocated with device addresses.
    unsafe {
        device.functions.bind_buffer_memory(buffer, memory, at)?;
        Ok(device.functions.get_buffer_device_address(&query))
    }
}
