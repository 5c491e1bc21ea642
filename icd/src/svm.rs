//! Shared virtual memory.

use clinker_runtime::{AllocationKind, Extent, Layout, MapAccess, MemoryFlags, Place};

use crate::memory;
use crate::pointers::PatternBytes;
use crate::prelude::*;

pub fn check_supported(context: &Context) -> Result<()> {
    let supported = context.devices.iter().any(|it| it.has_shared_addresses());
    ensure!(
        supported,
        CL_INVALID_OPERATION,
        "no device has shared virtual memory"
    );
    Ok(())
}

fn capable(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let queue = queue.cloned()?;
    check_supported(&queue.context).and(Ok(queue))
}

#[entry_point(clSVMAlloc, without_code)]
fn allocate(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    let context = context.get()?;
    let access = MemoryFlags::new(flags & !CL_MEM_SVM_FINE_GRAIN_BUFFER)?;
    let others = !(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
    ensure!(
        !access.has(others),
        CL_INVALID_VALUE,
        "flags {flags:#x} are not for SVM"
    );
    let kind = match flags & CL_MEM_SVM_FINE_GRAIN_BUFFER {
        0 => AllocationKind::CoarseGrained,
        _ => AllocationKind::FineGrained,
    };
    context
        .allocate(kind, None, (size, alignment as usize), flags)
        .map(Address)
}

#[entry_point(clSVMFree)]
fn free(context: Handle<Context>, pointer: Address) -> Result<()> {
    match pointer.0 {
        0 => Ok(()),
        address => context.get()?.free(address),
    }
}

#[entry_point(clEnqueueSVMFree)]
fn enqueue_free(
    handle: Handle<Queue>,
    pointers: List<Address>,
    callback: Option<extern "system" fn(Handle<Queue>, cl_uint, *const Address, Address)>,
    user_data: Address,
    events: Events,
) -> Result<()> {
    let queue = capable(handle)?;
    let pointers = pointers.optional("pointers")?.to_vec();
    let context = queue.context.clone();
    let free = move || match callback {
        Some(callback) => callback(
            handle,
            pointers.len() as cl_uint,
            pointers.as_ptr(),
            user_data,
        ),
        // NULL is allowed, and the call has long returned.
        None => pointers
            .iter()
            .for_each(|pointer| _ = context.free(pointer.0)),
    };
    events.enqueue(&queue, CL_COMMAND_SVM_FREE, Command::Call(Arc::new(free)))
}

fn place(queue: &Queue, pointer: Address, size: usize) -> Result<Place> {
    let extent = Extent::linear(size);
    // SAFETY: the application keeps the memory of a command valid until the command has ended.
    unsafe { Place::at_address(queue, Layout::packed(pointer.0, extent), extent) }
}

pub fn copy(queue: &Queue, target: Address, source: Address, size: usize) -> Result<Command> {
    memory::copy(
        place(queue, source, size)?,
        place(queue, target, size)?,
        Extent::linear(size),
    )
}

#[entry_point(clEnqueueSVMMemcpy)]
fn enqueue_copy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: Address,
    source: Address,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = capable(queue)?;
    let command = copy(&queue, target, source, size)?;
    events
        .blocking(blocking)
        .enqueue(&queue, CL_COMMAND_SVM_MEMCPY, command)
}

pub fn fill(
    queue: &Queue,
    target: Address,
    pattern: &PatternBytes,
    size: usize,
) -> Result<Command> {
    let pattern = pattern.for_range(target.0, size)?;
    Ok(Command::fill(
        place(queue, target, size)?,
        Extent::linear(size),
        pattern,
    ))
}

#[entry_point(clEnqueueSVMMemFill)]
fn enqueue_fill(
    queue: Handle<Queue>,
    target: Address,
    pattern: PatternBytes,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = capable(queue)?;
    events.enqueue(
        &queue,
        CL_COMMAND_SVM_MEMFILL,
        fill(&queue, target, &pattern, size)?,
    )
}

pub fn allocation(context: &Context, pointer: Address) -> Result<Arc<clinker_runtime::Allocation>> {
    let missing = || error!(CL_INVALID_VALUE, "nothing is allocated at {:#x}", pointer.0);
    context.allocation_at(pointer.0).ok_or_else(missing)
}

#[entry_point(clEnqueueSVMMap)]
fn enqueue_map(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: Address,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = capable(queue)?;
    let (allocation, access) = (allocation(&queue.context, pointer)?, MapAccess::new(flags)?);
    ensure!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
    events
        .blocking(blocking)
        .request(CL_COMMAND_SVM_MAP, |request| {
            allocation.map(&queue, (pointer.0, size), access, request)
        })
}

#[entry_point(clEnqueueSVMUnmap)]
fn enqueue_unmap(queue: Handle<Queue>, pointer: Address, events: Events) -> Result<()> {
    let queue = capable(queue)?;
    let allocation = allocation(&queue.context, pointer)?;
    events.request(CL_COMMAND_SVM_UNMAP, |request| {
        allocation.unmap(&queue, pointer.0, request)
    })
}

/// Checks that a range lies in one allocation. Allocations never move, so that is all there is to a
/// migration.
pub fn check_range(context: &Context, pointer: Address, size: usize) -> Result<()> {
    allocation(context, pointer)?.check_range(&(pointer.0..pointer.0.saturating_add(size)))
}

#[entry_point(clEnqueueSVMMigrateMem)]
fn enqueue_migration(
    queue: Handle<Queue>,
    pointers: List<Address>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let (queue, pointers) = (capable(queue)?, pointers.required("pointers")?);
    // SAFETY: there is a size for each pointer.
    let sizes = unsafe { sizes.array(pointers.len()) };
    for (index, pointer) in pointers.iter().enumerate() {
        check_range(
            &queue.context,
            *pointer,
            sizes.map_or(0, |sizes| sizes[index]),
        )?;
    }
    memory::check_migration_flags(flags)?;
    events.enqueue(&queue, CL_COMMAND_SVM_MIGRATE_MEM, Command::Nothing)
}
