//! Adding commands to a command buffer. Each is made and checked as when it is enqueued.

use std::ffi::c_void;

use clinker_runtime::{CommandBuffer, HostAccess, MutableCommand};

use crate::buffer::{self, Rectangle, Triple};
use crate::pointers::PatternBytes;
use crate::prelude::*;
use crate::{image, svm};

/// The first parameters of every command: its buffer, its queue and its properties.
pub struct Destination {
    buffer: Handle<CommandBuffer>,
    queue: *mut c_void,
    pub properties: In<cl_properties>,
}

impl Destination {
    /// # Safety
    /// The parameters are those of an entry point.
    pub unsafe fn join(buffer: *mut c_void, queue: *mut c_void, properties: *mut c_void) -> Self {
        // SAFETY: the caller vouches for both.
        let (buffer, properties) =
            unsafe { (Handle::from_address(buffer as usize), In::new(properties)) };
        Self {
            buffer,
            queue,
            properties,
        }
    }

    pub fn buffer(&self) -> Result<Arc<CommandBuffer>> {
        let buffer = self.buffer.cloned()?;
        ensure!(
            self.queue.is_null(),
            CL_INVALID_COMMAND_QUEUE,
            "a command cannot name its queue"
        );
        Ok(buffer)
    }

    /// Adds a command that has no properties and cannot be updated.
    fn add(self, points: SyncPoints, make: impl FnOnce(&Queue) -> Result<Command>) -> Result<()> {
        let buffer = self.buffer()?;
        self.properties.properties(&[], CL_INVALID_VALUE)?;
        ensure!(
            points.handle.is_null(),
            CL_INVALID_VALUE,
            "only a launch can be updated"
        );
        points
            .point
            .set(buffer.add(make(&buffer.queue)?, points.prerequisites()?)?);
        Ok(())
    }
}

/// The last parameters of every command: what it waits for, and where its names go.
pub struct SyncPoints {
    prerequisites: List<cl_sync_point_khr>,
    pub point: Out<cl_sync_point_khr>,
    pub handle: Out<Handle<MutableCommand>>,
}

impl SyncPoints {
    /// # Safety
    /// The parameters are those of an entry point.
    pub unsafe fn join(
        count: u32,
        first: *mut c_void,
        point: *mut c_void,
        handle: *mut c_void,
    ) -> Self {
        // SAFETY: the caller vouches for all of them.
        unsafe {
            Self {
                prerequisites: List::join(count, first),
                point: Out::new(point),
                handle: Out::new(handle),
            }
        }
    }

    pub fn prerequisites(&self) -> Result<&[cl_sync_point_khr]> {
        let points = self.prerequisites.optional("synchronisation points");
        points.map_err(|cause| cause.with_code(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR))
    }
}

#[entry_point(clCommandBarrierWithWaitListKHR)]
fn barrier(destination: Destination, points: SyncPoints) -> Result<()> {
    destination.add(points, |_| Ok(Command::Nothing))
}

#[entry_point(clCommandCopyBufferKHR)]
fn copy_buffer(
    destination: Destination,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        buffer::copy(
            queue,
            [(source, source_offset), (target, target_offset)],
            size,
        )
    })
}

#[entry_point(clCommandCopyBufferRectKHR)]
fn copy_rectangle(
    destination: Destination,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        let source = (
            source,
            Rectangle(source_origin, source_row_pitch, source_slice_pitch),
        );
        let target = (
            target,
            Rectangle(target_origin, target_row_pitch, target_slice_pitch),
        );
        buffer::copy_rectangle(queue, [source, target], region)
    })
}

#[entry_point(clCommandCopyBufferToImageKHR)]
fn copy_buffer_to_image(
    destination: Destination,
    source: Handle<Memory>,
    target: Handle<Memory>,
    offset: usize,
    origin: Triple,
    size: Triple,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        image::copy_with_buffer(
            queue,
            (target, origin),
            (source, offset),
            size,
            HostAccess::Write,
        )
    })
}

#[entry_point(clCommandCopyImageToBufferKHR)]
fn copy_image_to_buffer(
    destination: Destination,
    source: Handle<Memory>,
    target: Handle<Memory>,
    origin: Triple,
    size: Triple,
    offset: usize,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        image::copy_with_buffer(
            queue,
            (source, origin),
            (target, offset),
            size,
            HostAccess::Read,
        )
    })
}

#[entry_point(clCommandCopyImageKHR)]
fn copy_image(
    destination: Destination,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    size: Triple,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        image::copy(
            queue,
            [(source, source_origin), (target, target_origin)],
            size,
        )
    })
}

#[entry_point(clCommandFillBufferKHR)]
fn fill_buffer(
    destination: Destination,
    target: Handle<Memory>,
    pattern: PatternBytes,
    offset: usize,
    size: usize,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        buffer::fill(queue, target, &pattern, (offset, size))
    })
}

#[entry_point(clCommandFillImageKHR)]
fn fill_image(
    destination: Destination,
    target: Handle<Memory>,
    color: In<u32>,
    origin: Triple,
    size: Triple,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| {
        image::fill(queue, (target, origin), color, size)
    })
}

#[entry_point(clCommandSVMMemcpyKHR)]
fn copy_shared(
    destination: Destination,
    target: Address,
    source: Address,
    size: usize,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| svm::copy(queue, target, source, size))
}

#[entry_point(clCommandSVMMemFillKHR)]
fn fill_shared(
    destination: Destination,
    target: Address,
    pattern: PatternBytes,
    size: usize,
    points: SyncPoints,
) -> Result<()> {
    destination.add(points, |queue| svm::fill(queue, target, &pattern, size))
}
