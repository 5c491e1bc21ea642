//! What buffers and images have in common.

use clinker_runtime::{Extent, HostAccess, Layout, MapAccess, Place};

use crate::answer::unknown;
use crate::callback::{Notify, bind};
use crate::image;
use crate::prelude::*;

/// A memory object that a command of `queue` may use.
pub fn operand(queue: &Queue, memory: Handle<Memory>) -> Result<Arc<Memory>> {
    let memory = memory.cloned()?;
    memory.check_context(&queue.context)?;
    Ok(memory)
}

/// A copy between regions that may not overlap.
pub fn copy(source: Place, target: Place, extent: Extent) -> Result<Command> {
    if extent.bytes() == 0 {
        return Ok(Command::Nothing);
    }
    ensure!(
        !source.overlaps(&target, extent),
        CL_MEM_COPY_OVERLAP,
        "the regions overlap"
    );
    Ok(Command::Copy {
        source,
        target,
        extent,
    })
}

/// The read or write of a region of `memory` from or to the application's memory.
pub fn host_transfer(
    queue: &Queue,
    (memory, place): (&Memory, Place),
    host: Layout,
    extent: Extent,
    access: HostAccess,
) -> Result<Command> {
    // SAFETY: the application keeps the memory of a transfer valid until the command has ended.
    let host = unsafe { Place::at_address(queue, host, extent) }?;
    memory.flags.check_host_access(access)?;
    let (source, target) = match access {
        _ if extent.bytes() == 0 => return Ok(Command::Nothing),
        HostAccess::Read => (place, host),
        HostAccess::Write => (host, place),
    };
    Ok(Command::Copy {
        source,
        target,
        extent,
    })
}

/// Maps a region of `memory`, and gives where it will be.
pub fn map(
    queue: &Arc<Queue>,
    (memory, region): (&Arc<Memory>, (Place, Extent)),
    flags: cl_map_flags,
    (command_type, events): (cl_command_type, Events),
) -> Result<Layout> {
    let (access, mut layout) = (MapAccess::new(flags)?, Layout::packed(0, region.1));
    events.request(command_type, |request| {
        let event;
        (layout, event) = memory.map(queue, region, access, request)?;
        Ok(event)
    })?;
    Ok(layout)
}

#[entry_point(clEnqueueUnmapMemObject)]
fn unmap(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    pointer: Address,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let memory = operand(&queue, memory)?;
    events.request(CL_COMMAND_UNMAP_MEM_OBJECT, |request| {
        memory.unmap(&queue, pointer.0, request)
    })
}

#[entry_point(clEnqueueMigrateMemObjects)]
fn migrate(
    queue: Handle<Queue>,
    objects: List<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let objects = objects.required("memory objects")?.iter();
    let objects = objects
        .map(|memory| operand(&queue, *memory))
        .collect::<Result<_>>()?;
    check_migration_flags(flags)?;
    // Without contents, or for the host, there is nothing that the next command would not do.
    let command = if flags == 0 {
        Command::Migrate(objects)
    } else {
        Command::Nothing
    };
    events.enqueue(&queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, command)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(
        flags & !known == 0,
        CL_INVALID_VALUE,
        "{flags:#x} are no migration flags"
    );
    Ok(())
}

#[entry_point(clRetainMemObject)]
fn retain_memory(memory: Handle<Memory>) -> Result<()> {
    memory.retain()
}

#[entry_point(clReleaseMemObject)]
fn release_memory(memory: Handle<Memory>) -> Result<()> {
    // Once the context has been released, nothing would come to free an abandoned object.
    if let Some(memory) = memory.release()?
        && Handle::<Context>::of(&memory.context).reference_count()? > 0
    {
        memory.abandon();
    }
    Ok(())
}

#[entry_point(clSetMemObjectDestructorCallback)]
fn set_destructor(handle: Handle<Memory>, notify: Notify<Memory>, data: Address) -> Result<()> {
    handle.get()?.add_destructor(bind(notify, handle, data)?);
    Ok(())
}

pub fn parent(memory: &Memory) -> Handle<Memory> {
    (memory.parent.as_ref()).map_or(Handle::NULL, |(parent, _)| Handle::of(&**parent))
}

#[entry_point(clGetMemObjectInfo)]
fn get_memory_info(handle: Handle<Memory>, query: cl_mem_info, answer: Answer) -> Result<()> {
    let memory = handle.get()?;
    match query {
        CL_MEM_TYPE => answer
            .uint((memory.shape).map_or(CL_MEM_OBJECT_BUFFER, |it| image::object_type(it.kind))),
        CL_MEM_FLAGS => answer.ulong(memory.flags.bits()),
        CL_MEM_SIZE => answer.size(memory.size),
        CL_MEM_HOST_PTR => answer.size(memory.host_pointer),
        CL_MEM_MAP_COUNT => answer.uint(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => answer.uint(handle.reference_count()?),
        CL_MEM_CONTEXT => answer.value(Handle::<Context>::of(&memory.context)),
        CL_MEM_ASSOCIATED_MEMOBJECT => answer.value(parent(&memory)),
        CL_MEM_OFFSET => answer.size(memory.parent.as_ref().map_or(0, |parent| parent.1)),
        CL_MEM_USES_SVM_POINTER => answer.boolean(memory.is_shared_virtual()),
        CL_MEM_PROPERTIES => answer.list(&memory.property_list),
        CL_MEM_DEVICE_ADDRESS_EXT => answer.list(&memory.device_addresses()?),
        _ => Err(unknown(query)),
    }
}
