//! An open device: its function table, queues and allocator.

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationSizes, MemoryLocation};
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use parking_lot::Mutex;

use super::Adapter;
use super::block::Pool;
use super::features::{Features, PLAIN_EXTENSIONS};
use super::garbage::Collector;
use crate::settings::SETTINGS;
use crate::{Result, error};

pub(super) const LARGE_PAGE: u64 = 2 << 20;

/// How many of the first allocations of host memory get Vulkan memory of their own. Many programs
/// need no more, and all 4 MiB of a shared one would be resident.
const LONE_HOST_ALLOCATIONS: usize = 4;

pub(crate) struct Device {
    pub adapter: &'static Adapter,
    pub(super) functions: ash::Device,
    pub(super) queue_family: u32,
    /// One queue, or two where large transfers can have their own.
    pub(super) queues: Vec<Mutex<vk::Queue>>,
    pub(super) allocator: Mutex<Allocator>,
    pub(super) pool: Mutex<Pool>,
    /// The size of all blocks that have a window.
    pub(super) window_bytes: AtomicUsize,
    host_allocations: AtomicUsize,
    pub garbage: Collector,
}

impl Device {
    /// Opens a usable adapter, for the life of the process.
    pub fn open(adapter: &'static Adapter) -> Result<&'static Self> {
        let (queue_family, family) = adapter.queue_family.unwrap_or_default();
        let queue_count = family.queue_count.min(2);
        let functions = create(adapter, queue_family, queue_count)?;
        let queues = (0..queue_count).map(|index| {
            // SAFETY: the device was made with this many queues of this family.
            Mutex::new(unsafe { functions.get_device_queue(queue_family, index) })
        });

        // Small first blocks keep small programs small. Later ones double.
        let allocation_sizes = AllocationSizes::new(4 << 20, 4 << 20)
            .with_max_device_memblock_size(256 << 20)
            .with_max_host_memblock_size(64 << 20);
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: adapter.instance.clone(),
            device: functions.clone(),
            physical_device: adapter.handle,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes,
        })
        .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "cannot manage memory: {cause}"))?;

        Ok(Box::leak(Box::new(Self {
            adapter,
            queue_family,
            queues: queues.collect(),
            functions,
            allocator: Mutex::new(allocator),
            pool: Mutex::default(),
            window_bytes: AtomicUsize::new(0),
            host_allocations: AtomicUsize::new(0),
            garbage: Collector::default(),
        })))
    }

    /// Finds memory for the buffer or image that `dedicated` names. A large one gets memory of its
    /// own, which NVIDIA's driver maps with large pages, and several times sooner.
    pub(super) fn allocate(
        &self,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        dedicated: AllocationScheme,
    ) -> Result<Allocation> {
        injected_allocation_failure()?;
        let heaps = self.adapter.memory.memory_heaps_as_slice().iter();
        let most = self.adapter.properties.limits.max_memory_allocation_count / 2;
        let affordable = heaps.map(|heap| heap.size).sum::<u64>() / u64::from(most);
        let is_lone = location == MemoryLocation::GpuToCpu
            && self.host_allocations.fetch_add(1, Ordering::Relaxed) < LONE_HOST_ALLOCATIONS;
        let description = AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear: matches!(dedicated, AllocationScheme::DedicatedBuffer(_)),
            allocation_scheme: match is_lone || requirements.size >= affordable.max(LARGE_PAGE) {
                true => dedicated,
                false => AllocationScheme::GpuAllocatorManaged,
            },
        };
        let allocation = self.allocator.lock().allocate(&description);
        allocation.map_err(|cause| {
            let (size, name) = (requirements.size, &self.adapter.name);
            error!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "cannot allocate {size} bytes on {name}: {cause}"
            )
        })
    }
}

fn create(adapter: &Adapter, queue_family: u32, queue_count: u32) -> Result<ash::Device> {
    let priorities = vec![1.0; queue_count as usize];
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(queue_family)
        .queue_priorities(&priorities)];
    let extensions: Vec<_> = (Features::EXTENSIONS.iter().chain(PLAIN_EXTENSIONS))
        .filter(|&&(name, core)| adapter.version < core && adapter.supports(name, core))
        .map(|(name, _)| name.as_ptr())
        .collect();
    let mut features = adapter.features;
    let mut features = features.chain(|name, core| adapter.supports(name, core));
    let description = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features);

    let instance = adapter.instance;
    injected_allocation_failure()?;
    // SAFETY: only extensions and features that the adapter reported are enabled.
    let handle = unsafe { instance.create_device(adapter.handle, &description, None) }?.handle();
    // SAFETY: the device is valid and the name ends in NUL.
    let find = |name: &CStr| unsafe { instance.get_device_proc_addr(handle, name.as_ptr()) };
    // Vulkan 1.1 has the functions of 1.2 under their extensions' names.
    let find_either = |name: &CStr| {
        let suffixed = || CString::new([name.to_bytes(), b"KHR"].concat()).ok();
        let function = find(name).or_else(|| find(&suffixed()?));
        function.map_or(std::ptr::null(), |function| function as *const _)
    };
    // SAFETY: each address is this device's function of that name.
    Ok(unsafe { ash::Device::load_with(find_either, handle) })
}

/// Fails if `CLINKER_FAIL_ALLOCATION` says so. Called before every Vulkan call that allocates.
pub(super) fn injected_allocation_failure() -> Result<(), vk::Result> {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    let error = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    inject(SETTINGS.failing_allocation, &CALLS, error)
}

/// Fails if `CLINKER_LOSE_DEVICE` says so. Called before every submission and wait.
pub(super) fn injected_loss() -> Result<(), vk::Result> {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    inject(SETTINGS.losing_call, &CALLS, vk::Result::ERROR_DEVICE_LOST)
}

fn inject(first: Option<u64>, calls: &AtomicU64, error: vk::Result) -> Result<(), vk::Result> {
    match first {
        Some(first) if calls.fetch_add(1, Ordering::Relaxed) >= first => Err(error),
        _ => Ok(()),
    }
}
