//! Images, and the commands on them.

use clinker_runtime::compiler::ImageKind;
use clinker_runtime::{Extent, Format, HostAccess, ImageShape, MemoryFlags, Place};

use crate::answer::unknown;
use crate::buffer::Triple;
use crate::memory::{self, host_transfer, operand};
use crate::prelude::*;

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::D3),
];

pub fn object_type(kind: ImageKind) -> cl_mem_object_type {
    KINDS.iter().find(|it| it.1 == kind).map_or(0, |it| it.0)
}

fn kind(object_type: cl_mem_object_type, code: cl_int) -> Result<ImageKind> {
    let found = KINDS.iter().find(|it| it.0 == object_type).map(|it| it.1);
    found.ok_or_else(|| error!(code, "{object_type:#x} is no type of image"))
}

/// `cl_image_desc`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Description {
    object_type: cl_mem_object_type,
    size: [usize; 3],
    array_size: usize,
    pitches: [usize; 2],
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Memory>,
}

fn format(format: In<cl_image_format>) -> Result<Format> {
    let missing = || error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is NULL");
    let format = format.get().ok_or_else(missing)?;
    Format::new(format.image_channel_order, format.image_channel_data_type)
}

#[entry_point(clCreateImage)]
fn create_image(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<Description>,
    pointer: Address,
) -> Result<Handle<Memory>> {
    create_image_with_properties(context, In::NULL, flags, format, description, pointer)
}

#[entry_point(clCreateImageWithProperties)]
fn create_image_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    description: In<Description>,
    pointer: Address,
) -> Result<Handle<Memory>> {
    let invalid = CL_INVALID_IMAGE_DESCRIPTOR;
    let context = context.cloned()?;
    let list = properties.properties(&[], CL_INVALID_PROPERTY)?.list;
    let (flags, format) = (MemoryFlags::new(flags)?, format(image_format)?);
    let description =
        (description.get()).ok_or_else(|| error!(invalid, "the descriptor is NULL"))?;
    let plain = description.mip_levels == 0 && description.samples == 0;
    ensure!(plain, invalid, "images have neither mipmaps nor samples");

    // Fields that the kind of image does not use may hold anything.
    let kind = kind(description.object_type, invalid)?;
    let ([width, height, depth], layers) = (description.size, description.array_size);
    let size = match kind {
        ImageKind::D1 | ImageKind::D1Buffer => [width, 1, 1],
        ImageKind::D1Array => [width, layers, 1],
        ImageKind::D2 => [width, height, 1],
        ImageKind::D2Array => [width, height, layers],
        ImageKind::D3 => [width, height, depth],
    };
    let [row_pitch, slice_pitch] = description.pitches;
    let shape = ImageShape {
        kind,
        format,
        size,
        row_pitch,
        slice_pitch,
    };
    if description.parent.is_null() {
        // SAFETY: the pointer is NULL or spans the image, for as long as the flags say.
        return unsafe { Memory::image(context, flags, shape, pointer.0, list) }
            .map(Handle::publish);
    }
    let parent = description
        .parent
        .get()
        .map_err(|cause| cause.with_code(invalid))?;
    parent
        .check_context(&context)
        .map_err(|cause| cause.with_code(invalid))?;
    let image = parent.image_view(flags, shape, list)?;
    ensure!(
        pointer.0 == 0,
        CL_INVALID_HOST_PTR,
        "a view of another object has a host pointer"
    );
    Ok(Handle::publish(image))
}

/// Creates an image for OpenCL 1.1, whose errors for a bad shape are `CL_INVALID_IMAGE_SIZE`.
fn create_old_image(
    (context, flags): (Handle<Context>, cl_mem_flags),
    (kind, image_format): (ImageKind, In<cl_image_format>),
    (size, [row_pitch, slice_pitch]): ([usize; 3], [usize; 2]),
    pointer: Address,
) -> Result<Handle<Memory>> {
    let (context, flags) = (context.cloned()?, MemoryFlags::new(flags)?);
    let shape = ImageShape {
        kind,
        format: format(image_format)?,
        size,
        row_pitch,
        slice_pitch,
    };
    let flat = kind == ImageKind::D3 && size[2] == 1;
    ensure!(!flat, CL_INVALID_IMAGE_SIZE, "a 3D image has a depth of 1");
    // SAFETY: the application's pointer is NULL or spans the image, for as long as its flags say.
    match unsafe { Memory::image(context, flags, shape, pointer.0, Vec::new()) } {
        Err(it) if it.code == CL_INVALID_IMAGE_DESCRIPTOR => {
            Err(it.with_code(CL_INVALID_IMAGE_SIZE))
        }
        other => other.map(Handle::publish),
    }
}

#[entry_point(clCreateImage2D)]
fn create_image_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    pointer: Address,
) -> Result<Handle<Memory>> {
    let shape = ([width, height, 1], [row_pitch, 0]);
    create_old_image((context, flags), (ImageKind::D2, format), shape, pointer)
}

#[entry_point(clCreateImage3D)]
fn create_image_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: Address,
) -> Result<Handle<Memory>> {
    let shape = ([width, height, depth], [row_pitch, slice_pitch]);
    create_old_image((context, flags), (ImageKind::D3, format), shape, pointer)
}

#[entry_point(clGetSupportedImageFormats)]
fn get_supported_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    formats: ListOut<[cl_uint; 2]>,
) -> Result<()> {
    let (context, flags) = (context.get()?, MemoryFlags::new(flags)?);
    let kind = kind(object_type, CL_INVALID_VALUE)?;
    formats.check_has_room()?;
    let is_supported = |format: &Format| {
        context
            .devices
            .iter()
            .any(|it| format.is_supported(it, kind, flags))
    };
    formats.fill(
        Format::all()
            .filter(is_supported)
            .map(|it| [it.order, it.channel_type]),
    );
    Ok(())
}

#[entry_point(clGetImageInfo)]
fn get_image_info(image: Handle<Memory>, query: cl_image_info, answer: Answer) -> Result<()> {
    use ImageKind::{D1Array, D2, D2Array, D3};
    let image = image.get()?;
    let shape = image.image_shape()?;
    let [row_pitch, slice_pitch] = shape.own_pitches()?;
    match (query, shape.kind) {
        (CL_IMAGE_FORMAT, _) => answer.value([shape.format.order, shape.format.channel_type]),
        (CL_IMAGE_ELEMENT_SIZE, _) => answer.size(shape.format.pixel_size()),
        (CL_IMAGE_ROW_PITCH, _) => answer.size(row_pitch),
        (CL_IMAGE_SLICE_PITCH, _) => answer.size(slice_pitch),
        (CL_IMAGE_WIDTH, _) => answer.size(shape.size[0]),
        (CL_IMAGE_HEIGHT, D2 | D2Array | D3) | (CL_IMAGE_ARRAY_SIZE, D1Array) => {
            answer.size(shape.size[1])
        }
        (CL_IMAGE_DEPTH, D3) | (CL_IMAGE_ARRAY_SIZE, D2Array) => answer.size(shape.size[2]),
        (CL_IMAGE_HEIGHT | CL_IMAGE_DEPTH | CL_IMAGE_ARRAY_SIZE, _) => answer.size(0),
        (CL_IMAGE_BUFFER, _) => answer.value(memory::parent(&image)),
        (CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES, _) => answer.uint(0),
        _ => Err(unknown(query)),
    }
}

/// A region of an image.
struct Region {
    image: Arc<Memory>,
    shape: ImageShape,
    place: Place,
    extent: Extent,
}

impl Region {
    fn new(queue: &Queue, (image, origin): (Handle<Memory>, Triple), size: Triple) -> Result<Self> {
        let image = operand(queue, image)?;
        let shape = *image.image_shape()?;
        let (place, extent) =
            image.region(origin.require("an origin")?, size.require("the region")?)?;
        shape.check(queue.device, image.flags)?;
        Ok(Self {
            image,
            shape,
            place,
            extent,
        })
    }
}

/// Defines the read or the write of an image, which differ only in direction.
macro_rules! image_transfer {
    ($name:ident, $function:ident, $access:expr, $command_type:expr) => {
        #[entry_point($name)]
        fn $function(
            queue: Handle<Queue>,
            image: Handle<Memory>,
            blocking: cl_bool,
            origin: Triple,
            size: Triple,
            row_pitch: usize,
            slice_pitch: usize,
            pointer: Address,
            events: Events,
        ) -> Result<()> {
            let queue = queue.get()?;
            let Region {
                image,
                shape,
                place,
                extent,
            } = Region::new(&queue, (image, origin), size)?;
            let host = shape.layout(pointer.0, [row_pitch, slice_pitch], extent)?;
            let command = host_transfer(&queue, (&image, place), host, extent, $access)?;
            events
                .blocking(blocking)
                .enqueue(&queue, $command_type, command)
        }
    };
}

image_transfer!(
    clEnqueueReadImage,
    read_image,
    HostAccess::Read,
    CL_COMMAND_READ_IMAGE
);
image_transfer!(
    clEnqueueWriteImage,
    write_image,
    HostAccess::Write,
    CL_COMMAND_WRITE_IMAGE
);

/// A copy between two images, each with an origin.
pub fn copy(queue: &Queue, ends: [(Handle<Memory>, Triple); 2], size: Triple) -> Result<Command> {
    let [source, target] = ends.map(|end| Region::new(queue, end, size));
    let (source, target) = (source?, target?);
    let alike = source.shape.format.for_compiler() == target.shape.format.for_compiler();
    ensure!(
        alike,
        CL_IMAGE_FORMAT_MISMATCH,
        "the images have different formats"
    );
    memory::copy(source.place, target.place, source.extent)
}

#[entry_point(clEnqueueCopyImage)]
fn copy_image(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    size: Triple,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = copy(
        &queue,
        [(source, source_origin), (target, target_origin)],
        size,
    )?;
    events.enqueue(&queue, CL_COMMAND_COPY_IMAGE, command)
}

/// A copy between an image and a buffer. `access` is what happens to the image.
pub fn copy_with_buffer(
    queue: &Queue,
    image: (Handle<Memory>, Triple),
    (buffer, offset): (Handle<Memory>, usize),
    size: Triple,
    access: HostAccess,
) -> Result<Command> {
    let (region, buffer) = (Region::new(queue, image, size)?, operand(queue, buffer)?);
    let bytes = buffer.rectangle(
        clinker_runtime::Layout::packed(offset, region.extent),
        region.extent,
    )?;
    let is_own = region.shape.kind == ImageKind::D1Buffer
        && (region.image.parent.as_ref()).is_some_and(|(parent, _)| Arc::ptr_eq(parent, &buffer));
    ensure!(
        !is_own,
        CL_INVALID_MEM_OBJECT,
        "the image is made from this very buffer"
    );
    match access {
        HostAccess::Read => memory::copy(region.place, bytes, region.extent),
        HostAccess::Write => memory::copy(bytes, region.place, region.extent),
    }
}

#[entry_point(clEnqueueCopyImageToBuffer)]
fn copy_image_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    size: Triple,
    offset: usize,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = copy_with_buffer(
        &queue,
        (image, origin),
        (buffer, offset),
        size,
        HostAccess::Read,
    )?;
    events.enqueue(&queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, command)
}

#[entry_point(clEnqueueCopyBufferToImage)]
fn copy_buffer_to_image(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    size: Triple,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = copy_with_buffer(
        &queue,
        (image, origin),
        (buffer, offset),
        size,
        HostAccess::Write,
    )?;
    events.enqueue(&queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, command)
}

pub fn fill(
    queue: &Queue,
    image: (Handle<Memory>, Triple),
    color: In<u32>,
    size: Triple,
) -> Result<Command> {
    let region = Region::new(queue, image, size)?;
    let format = region.shape.format;
    // SAFETY: a colour has as many components as its format says.
    let color = unsafe { color.array(format.color_components()) };
    let color = color.ok_or_else(|| error!(CL_INVALID_VALUE, "the colour is NULL"))?;
    Ok(Command::fill(
        region.place,
        region.extent,
        format.pixel(color),
    ))
}

#[entry_point(clEnqueueFillImage)]
fn fill_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    color: In<u32>,
    origin: Triple,
    size: Triple,
    events: Events,
) -> Result<()> {
    let queue = queue.get()?;
    let command = fill(&queue, (image, origin), color, size)?;
    events.enqueue(&queue, CL_COMMAND_FILL_IMAGE, command)
}

#[entry_point(clEnqueueMapImage)]
fn map_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    size: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    events: Events,
) -> Result<Address> {
    let queue = queue.get()?;
    let Region {
        image,
        shape,
        place,
        extent,
    } = Region::new(&queue, (image, origin), size)?;
    let missing = row_pitch.is_null() || (slice_pitch.is_null() && shape.has_slices());
    ensure!(!missing, CL_INVALID_VALUE, "a pitch's pointer is NULL");
    let request = (CL_COMMAND_MAP_IMAGE, events.blocking(blocking));
    let layout = memory::map(&queue, (&image, (place, extent)), flags, request)?;
    let [row, slice] = shape.pitches(layout);
    row_pitch.set(row);
    slice_pitch.set(slice);
    Ok(Address(layout.start))
}
