//! `cl_intel_unified_shared_memory`.

use clinker_runtime::{Allocation, AllocationKind};

use crate::answer::unknown;
use crate::pointers::PatternBytes;
use crate::prelude::*;
use crate::{memory, svm};

type Properties = In<cl_mem_properties_intel>;

fn allocate(
    (context, device): (Handle<Context>, Handle<Device>),
    kind: AllocationKind,
    properties: Properties,
    (size, alignment): (usize, cl_uint),
) -> Result<Address> {
    let (context, device) = (context.get()?, device.optional_device()?);
    let named = device.is_some() || kind != AllocationKind::Device;
    ensure!(
        named,
        CL_INVALID_DEVICE,
        "a device allocation needs a device"
    );
    let properties = properties.properties(&[CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
    let flags = properties.get(CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0);
    let placement =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    ensure!(
        flags & !(placement | CL_MEM_ALLOC_WRITE_COMBINED_INTEL) == 0
            && flags & placement != placement,
        CL_INVALID_PROPERTY,
        "{flags:#x} are no valid allocation flags"
    );
    context
        .allocate(kind, device, (size, alignment as usize), flags)
        .map(Address)
}

#[entry_point(clHostMemAllocINTEL)]
fn allocate_host(
    context: Handle<Context>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    allocate(
        (context, Handle::NULL),
        AllocationKind::Host,
        properties,
        (size, alignment),
    )
}

#[entry_point(clDeviceMemAllocINTEL)]
fn allocate_device(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    allocate(
        (context, device),
        AllocationKind::Device,
        properties,
        (size, alignment),
    )
}

#[entry_point(clSharedMemAllocINTEL)]
fn allocate_shared(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    allocate(
        (context, device),
        AllocationKind::Shared,
        properties,
        (size, alignment),
    )
}

#[entry_point(clMemFreeINTEL)]
fn free(context: Handle<Context>, pointer: Address) -> Result<()> {
    let context = context.get()?;
    if pointer.0 == 0 {
        Ok(())
    } else {
        context.free(pointer.0)
    }
}

#[entry_point(clMemBlockingFreeINTEL)]
fn free_when_idle(context: Handle<Context>, pointer: Address) -> Result<()> {
    context.get()?.wait_for_devices()?;
    free(context, pointer)
}

fn memory_type(allocation: &Allocation) -> cl_uint {
    match allocation.kind {
        AllocationKind::Host => CL_MEM_TYPE_HOST_INTEL,
        AllocationKind::Device => CL_MEM_TYPE_DEVICE_INTEL,
        AllocationKind::Shared => CL_MEM_TYPE_SHARED_INTEL,
        AllocationKind::CoarseGrained | AllocationKind::FineGrained => CL_MEM_TYPE_UNKNOWN_INTEL,
    }
}

#[entry_point(clGetMemAllocInfoINTEL)]
fn get_allocation_info(
    context: Handle<Context>,
    pointer: Address,
    query: cl_mem_info_intel,
    answer: Answer,
) -> Result<()> {
    // Any other memory is of unknown type, and has zero for everything else.
    let allocation = context.get()?.allocation_at(pointer.0);
    let allocation = allocation
        .as_deref()
        .filter(|it| memory_type(it) != CL_MEM_TYPE_UNKNOWN_INTEL);
    match query {
        CL_MEM_ALLOC_TYPE_INTEL => {
            answer.uint(allocation.map_or(CL_MEM_TYPE_UNKNOWN_INTEL, memory_type))
        }
        CL_MEM_ALLOC_BASE_PTR_INTEL => answer.size(allocation.map_or(0, |it| it.range.start)),
        CL_MEM_ALLOC_SIZE_INTEL => answer.size(allocation.map_or(0, |it| it.range.len())),
        _ if u64::from(query) == CL_MEM_ALLOC_FLAGS_INTEL => {
            answer.ulong(allocation.map_or(0, |it| it.flags))
        }
        CL_MEM_ALLOC_DEVICE_INTEL => answer.value(
            allocation
                .and_then(|it| it.device)
                .map_or(Handle::NULL, Handle::of),
        ),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clEnqueueMemFillINTEL)]
fn enqueue_fill(
    queue: Handle<Queue>,
    target: Address,
    pattern: PatternBytes,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    events.enqueue(
        &queue,
        CL_COMMAND_MEMFILL_INTEL,
        svm::fill(&queue, target, &pattern, size)?,
    )
}

#[entry_point(clEnqueueMemsetINTEL)]
fn enqueue_set(
    queue: Handle<Queue>,
    target: Address,
    value: cl_int,
    size: usize,
    events: Events,
) -> Result<()> {
    let mut byte = value as u8;
    // SAFETY: the byte outlives the call, which copies it.
    let pattern = unsafe { PatternBytes::join((&raw mut byte).cast(), 1) };
    enqueue_fill(queue, target, pattern, size, events)
}

#[entry_point(clEnqueueMemcpyINTEL)]
fn enqueue_copy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: Address,
    source: Address,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = svm::copy(&queue, target, source, size)?;
    events
        .blocking(blocking)
        .enqueue(&queue, CL_COMMAND_MEMCPY_INTEL, command)
}

#[entry_point(clEnqueueMigrateMemINTEL)]
fn enqueue_migration(
    queue: Handle<Queue>,
    pointer: Address,
    size: usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    svm::check_range(&queue.context, pointer, size).and(memory::check_migration_flags(flags))?;
    events.enqueue(&queue, CL_COMMAND_MIGRATEMEM_INTEL, Command::Nothing)
}

#[entry_point(clEnqueueMemAdviseINTEL)]
fn enqueue_advice(
    queue: Handle<Queue>,
    pointer: Address,
    size: usize,
    advice: cl_mem_advice_intel,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    svm::check_range(&queue.context, pointer, size)?;
    ensure!(advice == 0, CL_INVALID_VALUE, "there is no advice {advice}");
    events.enqueue(&queue, CL_COMMAND_MEMADVISE_INTEL, Command::Nothing)
}
