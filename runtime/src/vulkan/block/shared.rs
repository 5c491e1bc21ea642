//! Blocks that share addresses or memory with the application: imported host memory, and blocks
//! whose device address is also theirs on the host.

use std::mem::ManuallyDrop;

use ash::vk;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::{Block, Placement, Storage, Usage, bind, create_buffer};
use crate::system::{Pages, page_size};
use crate::vulkan::Device;
use crate::vulkan::adapter::COHERENT;
use crate::vulkan::device::LARGE_PAGE;
use crate::vulkan::garbage::{Garbage, Owned};
use crate::{Result, bail, ensure, error};

pub(super) const HOST: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// How many device addresses are tried before giving up on finding one that the host has free.
const ATTEMPTS: usize = 14;
const NEAR_ATTEMPTS: usize = 4;

impl Block {
    fn unpooled(storage: Storage) -> Self {
        Self {
            storage: ManuallyDrop::new(storage),
            placement: None,
        }
    }

    /// Lets the device use host memory in place.
    ///
    /// # Safety
    /// The memory must stay valid until the block is dropped and the device has finished with it.
    pub unsafe fn import(device: &'static Device, address: usize, size: usize) -> Result<Self> {
        let Some(alignment) = device.adapter.import_alignment else {
            bail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device cannot import");
        };
        let offset = address % alignment;
        let (pages, length) = (
            address - offset,
            (offset + size).next_multiple_of(alignment),
        );
        let mut owned = Owned::new(device);
        let (buffer, mut requirements) = create_buffer(&mut owned, length, true)?;

        let functions =
            ash::ext::external_memory_host::Device::new(device.adapter.instance, &device.functions);
        let query = functions.fp().get_memory_host_pointer_properties_ext;
        let mut importable = vk::MemoryHostPointerPropertiesEXT::default();
        // SAFETY: the extension is enabled, and the address is aligned as it requires.
        unsafe { query(functions.device(), HOST, pages as _, &mut importable) }.result()?;
        requirements.memory_type_bits &= importable.memory_type_bits;
        requirements.size = length as u64;

        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST)
            .host_pointer(pages as _);
        let description = vk::MemoryAllocateInfo::default().push_next(&mut import);
        let memory = allocate_directly(&mut owned, requirements, description)?;
        Ok(Self::unpooled(Storage {
            address: bind(device, buffer, memory, 0)? + offset as u64,
            owned,
            buffer,
            offset: offset as u64,
            mapping: Some(address),
            window: None,
            size,
            usage: Usage::default(),
        }))
    }

    /// A block whose device address is a valid host address too.
    ///
    /// With `coherent` the host sees the block's own memory there. Without, it may instead see
    /// private pages, and then the block has no mapping.
    pub fn at_shared_address(device: &'static Device, size: usize, coherent: bool) -> Result<Self> {
        let adapter = device.adapter;
        if adapter.is_software() {
            // The device is the host, so its addresses are host addresses.
            let block = Self::idle(device, Placement::Host, size)?;
            let same = block.mapping == Some(block.address as usize);
            ensure!(
                same,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the device's addresses are not the host's"
            );
            return Ok(block);
        }
        // Keeping the blocks whose address was taken makes the driver choose another.
        let size = size.next_multiple_of(page_size());
        let mut collided = Vec::new();
        for attempt in 0..ATTEMPTS {
            // The host's heap may cover many addresses, and with them a whole block of the
            // allocator. So later attempts take memory of their own, ever further on.
            let mut size = size;
            if let Some(doublings) = attempt.checked_sub(NEAR_ATTEMPTS) {
                size = size.max(LARGE_PAGE as usize);
                let spacer = (LARGE_PAGE as usize) << doublings;
                collided.extend(Storage::allocate(device, Placement::Device, spacer));
            }
            let (mut storage, memory) = Storage::with_own_pages(device, size, coherent)?;
            if !storage.reserve_host_range(memory.map_or(size, |(_, size)| size)) {
                collided.push(storage);
                continue;
            }
            if let Some((memory, _)) = memory {
                storage.map_at_device_address(memory)?;
            }
            return Ok(Self::unpooled(storage));
        }
        bail!(
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the host has no room at any of the device's addresses"
        )
    }
}

impl Storage {
    /// Storage that shares no page of addresses with any other. If `coherent`, it has host
    /// memory to itself, which is returned with its size.
    fn with_own_pages(
        device: &'static Device,
        size: usize,
        coherent: bool,
    ) -> Result<(Self, Option<(vk::DeviceMemory, usize)>)> {
        if !coherent {
            let mut storage = Self::allocate(device, Placement::Device, size + page_size())?;
            let skipped = storage.address.next_multiple_of(page_size() as u64) - storage.address;
            storage.address += skipped;
            storage.offset += skipped;
            storage.mapping = None;
            storage.window = storage.window.map(|start| start + skipped as usize);
            return Ok((storage, None));
        }
        let mut owned = Owned::new(device);
        let (buffer, mut requirements) = create_buffer(&mut owned, size, false)?;
        requirements.size = requirements.size.next_multiple_of(page_size() as u64);
        let memory = allocate_directly(&mut owned, requirements, Default::default())?;
        let storage = Self {
            address: bind(device, buffer, memory, 0)?,
            owned,
            buffer,
            offset: 0,
            mapping: None,
            window: None,
            size,
            usage: Usage::default(),
        };
        Ok((storage, Some((memory, requirements.size as usize))))
    }

    /// Puts fresh host pages at the device address, unless something is there already.
    fn reserve_host_range(&mut self, size: usize) -> bool {
        let address = usize::try_from(self.address).ok();
        let Some(pages) = address.and_then(|address| Pages::at(address, size)) else {
            return false;
        };
        self.owned.adopt_foundation(Garbage::Pages(pages));
        true
    }

    fn map_at_device_address(&mut self, memory: vk::DeviceMemory) -> Result<()> {
        let device = self.owned.device;
        let functions =
            ash::khr::map_memory2::Device::new(device.adapter.instance, &device.functions);
        let mut place = vk::MemoryMapPlacedInfoEXT::default().placed_address(self.address as _);
        let request = vk::MemoryMapInfoKHR::default()
            .flags(vk::MemoryMapFlags::PLACED_EXT)
            .memory(memory)
            .size(vk::WHOLE_SIZE)
            .push_next(&mut place);
        let (map, mut mapped) = (functions.fp().map_memory2_khr, std::ptr::null_mut());
        // SAFETY: the range that the mapping replaces was reserved for it.
        unsafe { map(functions.device(), &request, &mut mapped) }.result()?;
        self.mapping = Some(mapped as usize);
        // Freeing the memory unmaps the range, after which it may be someone else's.
        self.owned.disown_foundation();
        Ok(())
    }
}

/// Allocates coherent memory outside the allocator, which can neither import nor place it.
fn allocate_directly(
    owned: &mut Owned,
    requirements: vk::MemoryRequirements,
    description: vk::MemoryAllocateInfo<'_>,
) -> Result<vk::DeviceMemory> {
    let adapter = owned.device.adapter;
    let types = [COHERENT | vk::MemoryPropertyFlags::HOST_CACHED, COHERENT]
        .map(|wanted| adapter.memory_types(wanted) & requirements.memory_type_bits)
        .into_iter()
        .find(|&types| types != 0)
        .ok_or_else(|| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "no memory is coherent"))?;
    let mut addressable =
        vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let description = description
        .allocation_size(requirements.size)
        .memory_type_index(types.trailing_zeros())
        .push_next(&mut addressable);
    // SAFETY: the description and all it points at outlive the call.
    Ok(owned.create(Garbage::Memory, |device| unsafe {
        device.allocate_memory(&description, None)
    })?)
}
