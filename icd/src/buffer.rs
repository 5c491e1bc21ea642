//! Buffers, and the commands on them.

use clinker_runtime::{Extent, HostAccess, Layout, MemoryFlags};

use crate::memory::{self, host_transfer, operand};
use crate::pointers::PatternBytes;
use crate::prelude::*;

/// An origin or a region.
pub type Triple = In<[usize; 3]>;

#[entry_point(clCreateBuffer)]
fn create_buffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    pointer: Address,
) -> Result<Handle<Memory>> {
    create_buffer_with_properties(context, In::NULL, flags, size, pointer)
}

#[entry_point(clCreateBufferWithProperties)]
fn create_buffer_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    pointer: Address,
) -> Result<Handle<Memory>> {
    let context = context.cloned()?;
    let known = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT];
    let list = properties.properties(&known, CL_INVALID_PROPERTY)?.list;
    // SAFETY: the application's pointer is NULL or has `size` bytes, for as long as its flags say.
    unsafe { Memory::buffer(context, MemoryFlags::new(flags)?, size, pointer.0, list) }
        .map(Handle::publish)
}

#[entry_point(clCreateSubBuffer)]
fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<cl_buffer_region>,
) -> Result<Handle<Memory>> {
    let buffer = buffer.get()?;
    let known = kind == CL_BUFFER_CREATE_TYPE_REGION;
    ensure!(
        known,
        CL_INVALID_VALUE,
        "{kind:#x} is no kind of sub-buffer"
    );
    let cl_buffer_region { origin, size } = region.require("the region")?;
    buffer
        .sub_buffer(MemoryFlags::new(flags)?, origin, size)
        .map(Handle::publish)
}

fn transfer(
    queue: &Queue,
    buffer: Handle<Memory>,
    (offset, size): (usize, usize),
    pointer: Address,
    access: HostAccess,
) -> Result<Command> {
    let (buffer, extent) = (operand(queue, buffer)?, Extent::linear(size));
    let place = buffer.range(offset, size)?;
    host_transfer(
        queue,
        (&buffer, place),
        Layout::packed(pointer.0, extent),
        extent,
        access,
    )
}

#[entry_point(clEnqueueReadBuffer)]
fn read_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    pointer: Address,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = transfer(&queue, buffer, (offset, size), pointer, HostAccess::Read)?;
    events
        .blocking(blocking)
        .enqueue(&queue, CL_COMMAND_READ_BUFFER, command)
}

#[entry_point(clEnqueueWriteBuffer)]
fn write_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    pointer: Address,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = transfer(&queue, buffer, (offset, size), pointer, HostAccess::Write)?;
    events
        .blocking(blocking)
        .enqueue(&queue, CL_COMMAND_WRITE_BUFFER, command)
}

/// A copy between two buffers, each with an offset.
pub fn copy(queue: &Queue, ends: [(Handle<Memory>, usize); 2], size: usize) -> Result<Command> {
    let [source, target] = ends.map(|(buffer, offset)| operand(queue, buffer)?.range(offset, size));
    memory::copy(source?, target?, Extent::linear(size))
}

#[entry_point(clEnqueueCopyBuffer)]
fn copy_buffer(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = copy(
        &queue,
        [(source, source_offset), (target, target_offset)],
        size,
    )?;
    events.enqueue(&queue, CL_COMMAND_COPY_BUFFER, command)
}

pub fn fill(
    queue: &Queue,
    buffer: Handle<Memory>,
    pattern: &PatternBytes,
    (offset, size): (usize, usize),
) -> Result<Command> {
    let target = operand(queue, buffer)?.range(offset, size)?;
    Ok(Command::fill(
        target,
        Extent::linear(size),
        pattern.for_range(offset, size)?,
    ))
}

#[entry_point(clEnqueueFillBuffer)]
fn fill_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: PatternBytes,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = fill(&queue, buffer, &pattern, (offset, size))?;
    events.enqueue(&queue, CL_COMMAND_FILL_BUFFER, command)
}

#[entry_point(clEnqueueMapBuffer)]
fn map_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<Address> {
    let queue = queue.get()?;
    let buffer = operand(&queue, buffer)?;
    let region = (buffer.range(offset, size)?, Extent::linear(size));
    ensure!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
    let request = (CL_COMMAND_MAP_BUFFER, events.blocking(blocking));
    Ok(Address(
        memory::map(&queue, (&buffer, region), flags, request)?.start,
    ))
}

/// One end of a rectangular transfer: its origin, row pitch and slice pitch.
#[derive(Clone, Copy)]
pub struct Rectangle(pub Triple, pub usize, pub usize);

impl Rectangle {
    fn layout(self, start: usize, extent: Extent) -> Result<Layout> {
        let Self(origin, row_pitch, slice_pitch) = self;
        let layout = Layout::with_pitches(start, row_pitch, slice_pitch, extent)?;
        ensure!(
            layout.slice_pitch.is_multiple_of(layout.row_pitch),
            CL_INVALID_VALUE,
            "slice pitch {slice_pitch} is no multiple of the row pitch"
        );
        layout.checked_at(origin.require("an origin")?, extent)
    }
}

fn extent(region: Triple) -> Result<Extent> {
    let region = region.require("the region")?;
    ensure!(
        !region.contains(&0),
        CL_INVALID_VALUE,
        "the region {region:?} is empty"
    );
    Ok(region.into())
}

fn transfer_rectangle(
    queue: &Queue,
    (buffer, in_buffer): (Handle<Memory>, Rectangle),
    (pointer, on_host): (Address, Rectangle),
    region: Triple,
    access: HostAccess,
) -> Result<Command> {
    let (buffer, extent) = (operand(queue, buffer)?, extent(region)?);
    let place = buffer.rectangle(in_buffer.layout(0, extent)?, extent)?;
    ensure!(pointer.0 != 0, CL_INVALID_VALUE, "the pointer is NULL");
    host_transfer(
        queue,
        (&buffer, place),
        on_host.layout(pointer.0, extent)?,
        extent,
        access,
    )
}

/// Defines the read or the write of a rectangle, which differ only in direction.
macro_rules! rectangle_transfer {
    ($name:ident, $function:ident, $access:expr, $command_type:expr) => {
        #[entry_point($name)]
        fn $function(
            queue: Handle<Queue>,
            buffer: Handle<Memory>,
            blocking: cl_bool,
            buffer_origin: Triple,
            host_origin: Triple,
            region: Triple,
            buffer_row_pitch: usize,
            buffer_slice_pitch: usize,
            host_row_pitch: usize,
            host_slice_pitch: usize,
            pointer: Address,
            events: Events,
        ) -> Result<()> {
            let queue = queue.get()?;
            let buffer = (
                buffer,
                Rectangle(buffer_origin, buffer_row_pitch, buffer_slice_pitch),
            );
            let host = (
                pointer,
                Rectangle(host_origin, host_row_pitch, host_slice_pitch),
            );
            let command = transfer_rectangle(&queue, buffer, host, region, $access)?;
            events
                .blocking(blocking)
                .enqueue(&queue, $command_type, command)
        }
    };
}

rectangle_transfer!(
    clEnqueueReadBufferRect,
    read_rectangle,
    HostAccess::Read,
    CL_COMMAND_READ_BUFFER_RECT
);
rectangle_transfer!(
    clEnqueueWriteBufferRect,
    write_rectangle,
    HostAccess::Write,
    CL_COMMAND_WRITE_BUFFER_RECT
);

pub fn copy_rectangle(
    queue: &Queue,
    [(source, from), (target, to)]: [(Handle<Memory>, Rectangle); 2],
    region: Triple,
) -> Result<Command> {
    let (source, target, extent) = (
        operand(queue, source)?,
        operand(queue, target)?,
        extent(region)?,
    );
    let (from, to) = (from.layout(0, extent)?, to.layout(0, extent)?);
    let alike = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
    ensure!(
        alike || !Arc::ptr_eq(&source, &target),
        CL_INVALID_VALUE,
        "a copy within one buffer has two different pairs of pitches"
    );
    memory::copy(
        source.rectangle(from, extent)?,
        target.rectangle(to, extent)?,
        extent,
    )
}

#[entry_point(clEnqueueCopyBufferRect)]
fn copy_buffer_rectangle(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let source = (
        source,
        Rectangle(source_origin, source_row_pitch, source_slice_pitch),
    );
    let target = (
        target,
        Rectangle(target_origin, target_row_pitch, target_slice_pitch),
    );
    let command = copy_rectangle(&queue, [source, target], region)?;
    events.enqueue(&queue, CL_COMMAND_COPY_BUFFER_RECT, command)
}
