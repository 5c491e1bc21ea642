//! Images and texel buffers. An image is always in the general layout.

use ash::vk;
use clinker_compiler::ImageKind;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::AllocationScheme;

use super::garbage::{Garbage, Owned};
use super::{Block, Device, Usage};
use crate::Result;
use crate::geometry::{Extent, Origin};

pub(crate) struct Image {
    _owned: Owned,
    pub(super) handle: vk::Image,
    pub(super) view: vk::ImageView,
    pub kind: ImageKind,
    pub pixel_size: usize,
    pub usage: Usage,
}

pub(super) const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

/// A region of an image in Vulkan's terms.
pub(super) struct Region {
    pub layers: vk::ImageSubresourceLayers,
    pub offset: vk::Offset3D,
    pub extent: vk::Extent3D,
}

/// Translates OpenCL's coordinates, in which the layer follows an array's last dimension.
fn region(kind: ImageKind, pixel_size: usize, origin: Origin, extent: Extent) -> Region {
    let mut start = [origin[0] / pixel_size, origin[1], origin[2], 0];
    let mut size = [extent.width / pixel_size, extent.height, extent.depth, 1];
    let layer_axis = match kind {
        ImageKind::D1Array => 1,
        ImageKind::D2Array => 2,
        _ => 3,
    };
    start.swap(layer_axis, 3);
    size.swap(layer_axis, 3);
    let [x, y, z, first_layer] = start.map(|value| value as i32);
    let [width, height, depth, layer_count] = size.map(|value| value as u32);
    Region {
        layers: vk::ImageSubresourceLayers {
            aspect_mask: vk::ImageAspectFlags::COLOR,
            mip_level: 0,
            base_array_layer: first_layer as u32,
            layer_count,
        },
        offset: vk::Offset3D { x, y, z },
        extent: vk::Extent3D {
            width,
            height,
            depth,
        },
    }
}

impl Image {
    /// An image that still needs [`super::CommandBuffer::initialize_image`].
    pub fn new(
        device: &'static Device,
        kind: ImageKind,
        format: vk::Format,
        pixel_size: usize,
        extent: Extent,
    ) -> Result<Self> {
        use vk::{ImageType as Type, ImageUsageFlags as Use, ImageViewType as View};
        let (image_type, view_type) = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => (Type::TYPE_1D, View::TYPE_1D),
            ImageKind::D1Array => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
            ImageKind::D2 => (Type::TYPE_2D, View::TYPE_2D),
            ImageKind::D2Array => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
            ImageKind::D3 => (Type::TYPE_3D, View::TYPE_3D),
        };
        let mut uses = Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::SAMPLED;
        let abilities = device.adapter.format_properties(format);
        if (abilities.optimal_tiling_features).contains(vk::FormatFeatureFlags::STORAGE_IMAGE) {
            uses |= Use::STORAGE;
        }
        let whole = region(kind, pixel_size, [0; 3], extent);
        let description = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(format)
            .extent(whole.extent)
            .mip_levels(1)
            .array_layers(whole.layers.layer_count)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(uses);

        let mut owned = Owned::new(device);
        // SAFETY: callers check the format and the extent against the device's limits.
        let handle = owned.create(Garbage::Image, |device| unsafe {
            device.create_image(&description, None)
        })?;
        // SAFETY: the image was just made on this device.
        let requirements = unsafe { device.functions.get_image_memory_requirements(handle) };
        let dedicated = AllocationScheme::DedicatedImage(handle);
        let allocation = device.allocate(requirements, MemoryLocation::GpuOnly, dedicated)?;
        // SAFETY: the allocation meets the image's requirements, and is discarded after it.
        let bound = unsafe {
            let (memory, offset) = (allocation.memory(), allocation.offset());
            device.functions.bind_image_memory(handle, memory, offset)
        };
        owned.adopt_foundation(Garbage::Allocation(allocation));
        bound?;

        let description = vk::ImageViewCreateInfo::default()
            .image(handle)
            .view_type(view_type)
            .format(format)
            .subresource_range(WHOLE);
        // SAFETY: the image is bound, and the view has its type and format.
        let view = owned.create(Garbage::ImageView, |device| unsafe {
            device.create_image_view(&description, None)
        })?;
        Ok(Self {
            _owned: owned,
            handle,
            view,
            kind,
            pixel_size,
            usage: Usage::default(),
        })
    }

    /// A number that no other live image has.
    pub fn identity(&self) -> u64 {
        vk::Handle::as_raw(self.handle)
    }

    pub(super) fn region(&self, origin: Origin, extent: Extent) -> Region {
        region(self.kind, self.pixel_size, origin, extent)
    }
}

/// Part of a block, seen as a row of pixels. It must be dropped before the block is.
pub(crate) struct TexelView {
    _owned: Owned,
    pub(super) handle: vk::BufferView,
}

impl TexelView {
    pub fn new(
        device: &'static Device,
        block: &Block,
        bytes: std::ops::Range<usize>,
        format: vk::Format,
    ) -> Result<Self> {
        let description = vk::BufferViewCreateInfo::default()
            .buffer(block.buffer)
            .format(format)
            .offset(block.offset + bytes.start as u64)
            .range(bytes.len() as u64);
        let mut owned = Owned::new(device);
        // SAFETY: callers check the format, the alignment and the range.
        let handle = owned.create(Garbage::BufferView, |device| unsafe {
            device.create_buffer_view(&description, None)
        })?;
        Ok(Self {
            _owned: owned,
            handle,
        })
    }
}
