//! Images.
//!
//! An image made from a buffer keeps its pixels in that buffer, where every transfer finds them.
//! A 1D one is bound as a texel buffer. Vulkan has no portable 2D view of a buffer, so a kernel
//! gets a stand-in image that is copied from the buffer before it, and back after it.

use std::sync::Arc;

use clinker_compiler::ImageKind;
use opencl_sys::*;

use super::{Format, Memory, MemoryFlags, Replica};
use crate::command::Location;
use crate::engine::Engine;
use crate::geometry::{Extent, Layout};
use crate::stream::{Recorder, Side, Weight};
use crate::vulkan::{self, Descriptor, TexelView};
use crate::{Context, Device, Place, Result, ensure};

#[derive(Clone, Copy)]
pub struct ImageShape {
    pub kind: ImageKind,
    pub format: Format,
    /// The size in pixels, in the API's coordinates: an array's layers follow its last dimension,
    /// and what is left is 1.
    pub size: [usize; 3],
    /// The pitches in the host's memory or the parent buffer. Zero asks for no gaps.
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl ImageShape {
    pub(super) fn extent(&self) -> Extent {
        let [width, height, depth] = self.size;
        Extent::from([width * self.format.pixel_size(), height, depth])
    }

    /// Whether slices, or layers, have a pitch.
    pub fn has_slices(&self) -> bool {
        matches!(
            self.kind,
            ImageKind::D1Array | ImageKind::D2Array | ImageKind::D3
        )
    }

    /// The layout of a region of such an image in linear memory, from pitches as the API has them.
    pub fn layout(&self, start: usize, pitches: [usize; 2], extent: Extent) -> Result<Layout> {
        let [row_pitch, slice_pitch] = pitches;
        if self.kind != ImageKind::D1Array {
            let slice_pitch = if self.has_slices() { slice_pitch } else { 0 };
            return Layout::with_pitches(start, row_pitch, slice_pitch, extent);
        }
        // The layers are the rows of the region.
        let row =
            Layout::with_pitches(start, row_pitch, slice_pitch, Extent::linear(extent.width))?;
        Layout::with_pitches(start, row.slice_pitch, 0, extent)
    }

    /// The pitches of a layout as the API has them.
    pub fn pitches(&self, layout: Layout) -> [usize; 2] {
        match self.kind {
            ImageKind::D1Array => [layout.row_pitch; 2],
            _ if self.has_slices() => [layout.row_pitch, layout.slice_pitch],
            _ => [layout.row_pitch, 0],
        }
    }

    /// The layout of the whole image in the host's memory or the parent buffer.
    pub fn own_layout(&self, start: usize) -> Result<Layout> {
        self.layout(start, [self.row_pitch, self.slice_pitch], self.extent())
    }

    /// The pitches that the image reports.
    pub fn own_pitches(&self) -> Result<[usize; 2]> {
        let [row_pitch, slice_pitch] = self.pitches(self.own_layout(0)?);
        match self.kind {
            ImageKind::D1Array => Ok([self.row_pitch.max(self.extent().width), slice_pitch]),
            _ => Ok([row_pitch, slice_pitch]),
        }
    }

    /// Checks that a device can have such an image.
    pub fn check(&self, device: &Device, flags: MemoryFlags) -> Result<()> {
        let limits = &device.limits;
        let (width, height, layers) =
            (limits.image_width, limits.image_height, limits.image_layers);
        let largest = match self.kind {
            ImageKind::D1 => [width, 1, 1],
            ImageKind::D1Buffer => [limits.image_buffer_pixels, 1, 1],
            ImageKind::D1Array => [width, layers, 1],
            ImageKind::D2 => [width, height, 1],
            ImageKind::D2Array => [width, height, layers],
            ImageKind::D3 => [limits.image_3d_side; 3],
        };
        let (size, name) = (self.size, &device.adapter.name);
        ensure!(
            (0..3).all(|axis| size[axis] <= largest[axis]),
            CL_INVALID_IMAGE_SIZE,
            "an image of {size:?} exceeds the {largest:?} of {name}"
        );
        ensure!(
            self.format.is_supported(device, self.kind, flags),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "{name} has no such image of order {:#x} and type {:#x}",
            self.format.order,
            self.format.channel_type
        );
        Ok(())
    }

    /// Checks the shape against the context's devices, of which one must take it.
    fn check_in(&self, context: &Context, flags: MemoryFlags) -> Result<()> {
        let size = self.size;
        ensure!(
            !size.contains(&0),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of {size:?} is empty"
        );
        let verdicts = context
            .devices
            .iter()
            .map(|device| self.check(device, flags));
        verdicts.reduce(Result::or).unwrap_or(Ok(()))?;

        let invalid = |cause: crate::Error| cause.with_code(CL_INVALID_IMAGE_DESCRIPTOR);
        let pixel_size = self.format.pixel_size();
        ensure!(
            self.own_layout(0)
                .map_err(invalid)?
                .row_pitch
                .is_multiple_of(pixel_size),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the row pitch is no multiple of the {pixel_size} bytes of a pixel"
        );
        Ok(())
    }

    /// `CL_MEM_SIZE`.
    fn bytes(&self) -> Result<usize> {
        Ok(self.own_layout(0)?.slice_pitch.saturating_mul(self.size[2]))
    }
}

impl Memory {
    /// Creates an image with pixels of its own.
    ///
    /// # Safety
    /// As for [`Self::buffer`], with the bytes that the shape spans.
    pub unsafe fn image(
        context: Arc<Context>,
        flags: MemoryFlags,
        shape: ImageShape,
        host_pointer: usize,
        property_list: Vec<cl_mem_properties>,
    ) -> Result<Arc<Self>> {
        flags.check_host_pointer(host_pointer)?;
        ensure!(
            host_pointer != 0
                || (shape.row_pitch == 0 && (shape.slice_pitch == 0 || !shape.has_slices())),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "pitches must be zero without a host pointer"
        );
        ensure!(
            shape.kind != ImageKind::D1Buffer,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a 1D buffer image needs a buffer"
        );
        shape.check_in(&context, flags)?;
        let (bytes, limit) = (shape.extent().bytes(), context.greatest(|it| it.allocation));
        ensure!(
            bytes as u64 <= limit,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "an image of {bytes} bytes exceeds the limit of {limit}"
        );
        let mut image = Self::new(context, flags, shape.bytes()?, host_pointer);
        (image.shape, image.property_list) = (Some(shape), property_list);
        image.populate(shape.own_layout(host_pointer)?)?;
        Ok(Arc::new(image))
    }

    /// Creates an image whose pixels are this buffer's bytes, or this 2D image's pixels.
    pub fn image_view(
        self: &Arc<Self>,
        flags: MemoryFlags,
        mut shape: ImageShape,
        property_list: Vec<cl_mem_properties>,
    ) -> Result<Arc<Self>> {
        let mut image = self.view(flags, 0, 0)?;
        shape.check_in(&self.context, image.flags)?;
        match &self.shape {
            None => ensure!(
                matches!(shape.kind, ImageKind::D1Buffer | ImageKind::D2)
                    && shape.own_layout(0)?.span(shape.extent()).end <= self.size,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "a buffer of {} bytes cannot hold such an image",
                self.size
            ),
            Some(parent) => {
                ensure!(
                    (shape.kind, parent.kind) == (ImageKind::D2, ImageKind::D2)
                        && shape.size == parent.size,
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "only a 2D image can view another, of the same size"
                );
                ensure!(
                    shape.format.vulkan == parent.format.vulkan,
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "the two images' pixels are not stored alike"
                );
                shape.row_pitch = parent.row_pitch;
            }
        }
        (image.size, image.shape) = (shape.bytes()?, Some(shape));
        image.property_list = property_list;
        Ok(Arc::new(image))
    }

    pub fn image_shape(&self) -> Result<&ImageShape> {
        let missing = || crate::error!(CL_INVALID_MEM_OBJECT, "a buffer was given for an image");
        self.shape.as_ref().ok_or_else(missing)
    }

    /// Whether the object is a buffer, or an image made from one.
    pub(crate) fn is_in_buffer(&self) -> bool {
        self.root().0.shape.is_none()
    }

    /// A region of an image, given in pixels.
    pub fn region(
        self: &Arc<Self>,
        origin: [usize; 3],
        size: [usize; 3],
    ) -> Result<(Place, Extent)> {
        let shape = self.image_shape()?;
        let fits = |axis: usize| {
            let end = origin[axis].checked_add(size[axis]);
            size[axis] > 0 && end.is_some_and(|end| end <= shape.size[axis])
        };
        ensure!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "the region of {size:?} at {origin:?} is empty or outside an image of {:?}",
            shape.size
        );
        let origin = [origin[0] * shape.format.pixel_size(), origin[1], origin[2]];
        let location = match self.is_in_buffer() {
            true => Location::Buffer(self.clone(), shape.own_layout(0)?.at(origin)),
            false => Location::Image(self.clone(), origin),
        };
        Ok((Place(location), ImageShape { size, ..*shape }.extent()))
    }

    pub(super) fn create_image_replica(
        &self,
        engine: &Engine,
        shape: &ImageShape,
    ) -> Result<Replica> {
        shape.check(engine.device, self.flags)?;
        let (format, extent) = (shape.format, shape.extent());
        if shape.kind != ImageKind::D1Buffer {
            let (kind, pixel_size) = (shape.kind, format.pixel_size());
            let create =
                || vulkan::Image::new(engine.vulkan, kind, format.vulkan, pixel_size, extent);
            let image = engine.allocate(create)?;
            let ticket = engine.stream.record(Weight::Light, |recorder, ticket| {
                image.usage.stamp(ticket, true);
                recorder.commands.initialize_image(&image);
                Ok(())
            })?;
            engine.stream.keep_up(ticket);
            return Ok(Replica::Image(Arc::new(image)));
        }
        let limits = &engine.device.adapter.properties.limits;
        let alignment = limits.min_texel_buffer_offset_alignment;
        let view = |block, offset| {
            TexelView::new(
                engine.vulkan,
                block,
                offset..offset + extent.width,
                format.vulkan,
            )
        };
        let (block, offset) = self.block(engine)?;
        if block.is_aligned(offset, alignment) {
            return Ok(Replica::Texels(view(block, offset)?, None));
        }
        let stand_in = engine.block(extent.width + alignment as usize)?;
        let offset = stand_in.first_offset_aligned_to(alignment);
        Ok(Replica::Texels(
            view(&stand_in, offset)?,
            Some((stand_in.clone(), offset)),
        ))
    }

    /// What a kernel's binding gets for an image.
    pub(crate) fn descriptor(&self, engine: &Engine) -> Result<Descriptor<'_>> {
        if !self.is_in_buffer() {
            return Ok(Descriptor::Image(self.pixels(engine)?));
        }
        Ok(match self.replica(engine)? {
            Replica::Image(image) => Descriptor::Image(image),
            Replica::Texels(view, _) => Descriptor::Texels(view),
            Replica::Block(..) => unreachable!("the object is an image"),
        })
    }

    /// For an image that kernels use through a stand-in: its pixels, the stand-in, and the extent.
    pub(crate) fn stand_in(&self, engine: &Engine) -> Result<Option<(Side, Side, Extent)>> {
        let Some(shape) = self.shape.as_ref().filter(|_| self.is_in_buffer()) else {
            return Ok(None);
        };
        let stand_in = match self.replica(engine)? {
            Replica::Image(image) => Side::Image(image.clone(), [0; 3]),
            Replica::Texels(_, Some((block, offset))) => {
                Side::packed(block.clone(), *offset, shape.extent())
            }
            _ => return Ok(None),
        };
        let (block, offset) = self.block(engine)?;
        let pixels = Side::Block(block.clone(), shape.own_layout(offset)?);
        Ok(Some((pixels, stand_in, shape.extent())))
    }

    /// Declares that the next command, a kernel, uses this buffer or image.
    pub(crate) fn declare(
        &self,
        engine: &Engine,
        recorder: &mut Recorder,
        writes: bool,
    ) -> Result<()> {
        if self.shape.is_some()
            && let Some((_, stand_in, extent)) = self.stand_in(engine)?
        {
            recorder.declare(&stand_in, extent, writes);
        } else if self.is_in_buffer() {
            let (block, offset) = self.block(engine)?;
            recorder.declare_block(block, offset..offset + self.size, writes);
        } else {
            recorder.declare_image(self.pixels(engine)?, writes);
        }
        Ok(())
    }
}
