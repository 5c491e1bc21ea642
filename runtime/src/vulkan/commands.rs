//! Command buffers, each with its own pools, so that recording takes no lock.
//!
//! Callers keep every range inside its block or image, and order conflicting commands with
//! [`CommandBuffer::barrier`].

use ash::vk;
use smallvec::SmallVec;

use super::device::injected_allocation_failure;
use super::garbage::{Garbage, Owned};
use super::{Block, Descriptor, Device, Image, Pipeline, image};
use crate::Result;
use crate::geometry::{self, Extent, Layout, Origin};

mod descriptors;
mod timestamps;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    /// Submitted once, and then begun again.
    Batch,
    /// Executed by any number of batches, even at once.
    Replay,
}

/// What a barrier orders after the earlier commands.
#[derive(Clone, Copy)]
pub(crate) enum Barrier {
    /// Kernels after kernels, which is the cheapest.
    Kernels,
    /// Everything after everything.
    Full,
    /// The host's reads after everything.
    Host,
}

pub(crate) struct CommandBuffer {
    owned: Owned,
    functions: &'static ash::Device,
    pool: vk::CommandPool,
    pub(super) handle: vk::CommandBuffer,
    level: Level,
    bound: vk::Pipeline,
    descriptors: descriptors::Pools,
    timestamps: timestamps::Queries,
}

impl CommandBuffer {
    pub fn new(device: &'static Device, level: Level) -> Result<Self> {
        let mut owned = match level {
            Level::Batch => Owned::lasting(device),
            Level::Replay => Owned::new(device),
        };
        let description =
            vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        // SAFETY: the device has this queue family.
        let pool = owned.create(Garbage::CommandPool, |device| unsafe {
            device.create_command_pool(&description, None)
        })?;
        let description = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1)
            .level(match level {
                Level::Batch => vk::CommandBufferLevel::PRIMARY,
                Level::Replay => vk::CommandBufferLevel::SECONDARY,
            });
        injected_allocation_failure()?;
        // SAFETY: the pool is new, and is ours alone.
        let handle = unsafe { device.functions.allocate_command_buffers(&description) }?[0];
        Ok(Self {
            owned,
            functions: &device.functions,
            pool,
            handle,
            level,
            bound: vk::Pipeline::null(),
            descriptors: Default::default(),
            timestamps: Default::default(),
        })
    }

    /// Forgets all commands and starts recording. The device must have finished with them.
    pub fn begin(&mut self) -> Result<()> {
        self.bound = vk::Pipeline::null();
        self.timestamps.reset();
        self.descriptors.reset(self.functions)?;
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let description = match self.level {
            Level::Batch => vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT),
            Level::Replay => vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
                .inheritance_info(&inheritance),
        };
        // SAFETY: the pool is ours alone, and none of its commands is pending.
        unsafe {
            (self.functions).reset_command_pool(self.pool, Default::default())?;
            Ok((self.functions).begin_command_buffer(self.handle, &description)?)
        }
    }

    pub fn end(&mut self) -> Result<()> {
        // SAFETY: the buffer is recording.
        Ok(unsafe { self.functions.end_command_buffer(self.handle) }?)
    }

    pub fn barrier(&mut self, barrier: Barrier) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let kernels = (
            Stage::COMPUTE_SHADER,
            Access::SHADER_READ | Access::SHADER_WRITE,
        );
        let all = (
            kernels.0 | Stage::TRANSFER,
            kernels.1 | Access::TRANSFER_READ | Access::TRANSFER_WRITE,
        );
        let (before, after) = match barrier {
            Barrier::Kernels => (kernels, kernels),
            Barrier::Full => (all, all),
            Barrier::Host => (all, (Stage::HOST, Access::HOST_READ)),
        };
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(before.1 & (Access::SHADER_WRITE | Access::TRANSFER_WRITE))
            .dst_access_mask(after.1);
        self.pipeline_barrier((before.0, after.0), &[memory], &[]);
    }

    /// Moves a new image to the general layout.
    pub fn initialize_image(&mut self, image: &Image) {
        // The memory may have been another image's, so this waits for everything.
        let transition = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .new_layout(GENERAL)
            .image(image.handle)
            .subresource_range(image::WHOLE);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        self.pipeline_barrier((all, all), &[], &[transition]);
    }

    fn pipeline_barrier(
        &mut self,
        (before, after): (vk::PipelineStageFlags, vk::PipelineStageFlags),
        memory: &[vk::MemoryBarrier<'_>],
        images: &[vk::ImageMemoryBarrier<'_>],
    ) {
        let (functions, flags) = (self.functions, vk::DependencyFlags::empty());
        // SAFETY: the buffer is recording, and the stages have the accesses.
        unsafe {
            functions.cmd_pipeline_barrier(self.handle, before, after, flags, memory, &[], images);
        }
    }

    pub fn copy(&mut self, source: (&Block, Layout), target: (&Block, Layout), extent: Extent) {
        let region = |run: geometry::Run| vk::BufferCopy {
            src_offset: source.0.offset + run.source as u64,
            dst_offset: target.0.offset + run.target as u64,
            size: run.length as u64,
        };
        let mut regions = geometry::runs(source.1, target.1, extent).map(region);
        loop {
            let some: SmallVec<[_; 64]> = regions.by_ref().take(64).collect();
            if some.is_empty() {
                return;
            }
            let (from, to) = (source.0.buffer, target.0.buffer);
            // SAFETY: the buffer is recording, and the regions are in range and disjoint.
            unsafe { self.functions.cmd_copy_buffer(self.handle, from, to, &some) };
        }
    }

    /// Whether [`Self::update`] and [`Self::fill`] can write a range, which must be whole words.
    pub fn is_word_range(block: &Block, offset: usize, size: usize) -> bool {
        block.is_aligned(offset, 4) && size.is_multiple_of(4)
    }

    /// Writes up to 64 KiB that travel in the command buffer itself.
    pub fn update(&mut self, block: &Block, offset: usize, bytes: &[u8]) {
        let offset = block.offset + offset as u64;
        // SAFETY: the buffer is recording, and the range is whole words of the block.
        unsafe { (self.functions).cmd_update_buffer(self.handle, block.buffer, offset, bytes) };
    }

    pub fn fill(&mut self, block: &Block, offset: usize, size: usize, word: u32) {
        let (offset, size) = (block.offset + offset as u64, size as u64);
        // SAFETY: the buffer is recording, and the range is whole words of the block.
        unsafe { (self.functions).cmd_fill_buffer(self.handle, block.buffer, offset, size, word) };
    }

    /// Whether a layout meets Vulkan's rules for copies to and from an image.
    pub fn suits_image(block: &Block, layout: Layout, image: &Image) -> bool {
        block.is_aligned(layout.start, image.pixel_size.max(4) as u64)
            && layout.row_pitch.is_multiple_of(image.pixel_size)
            && layout.slice_pitch.is_multiple_of(layout.row_pitch)
    }

    pub fn copy_to_image(&mut self, from: (&Block, Layout), to: (&Image, Origin), extent: Extent) {
        let (buffer, image) = (from.0.buffer, to.0.handle);
        let regions = [image_copy(from, to, extent)];
        // SAFETY: the buffer is recording, and the layout suits the image.
        unsafe {
            (self.functions).cmd_copy_buffer_to_image(self.handle, buffer, image, GENERAL, &regions)
        };
    }

    pub fn copy_to_block(&mut self, from: (&Image, Origin), to: (&Block, Layout), extent: Extent) {
        let (image, buffer) = (from.0.handle, to.0.buffer);
        let regions = [image_copy(to, from, extent)];
        // SAFETY: the buffer is recording, and the layout suits the image.
        unsafe {
            (self.functions).cmd_copy_image_to_buffer(self.handle, image, GENERAL, buffer, &regions)
        };
    }

    /// Copies between images of one kind and pixel size.
    pub fn copy_images(&mut self, from: (&Image, Origin), to: (&Image, Origin), extent: Extent) {
        let (source, target) = (from.0.region(from.1, extent), to.0.region(to.1, extent));
        let regions = [vk::ImageCopy {
            src_subresource: source.layers,
            src_offset: source.offset,
            dst_subresource: target.layers,
            dst_offset: target.offset,
            extent: source.extent,
        }];
        let (from, to) = (from.0.handle, to.0.handle);
        // SAFETY: the buffer is recording, and the regions are in range and disjoint.
        unsafe {
            (self.functions).cmd_copy_image(self.handle, from, GENERAL, to, GENERAL, &regions)
        };
    }

    /// Runs a pipeline, with one descriptor for each of its bindings.
    pub fn dispatch(
        &mut self,
        pipeline: &Pipeline,
        descriptors: &[Descriptor<'_>],
        constants: &[u8],
        [x, y, z]: [u32; 3],
    ) -> Result<()> {
        let (functions, handle, layout) = (self.functions, self.handle, pipeline.layout);
        let compute = vk::PipelineBindPoint::COMPUTE;
        if !descriptors.is_empty() {
            let set = (self.descriptors).write_set(&mut self.owned, pipeline, descriptors)?;
            // SAFETY: the buffer is recording, and the set has the pipeline's layout.
            unsafe { functions.cmd_bind_descriptor_sets(handle, compute, layout, 0, &[set], &[]) };
        }
        // SAFETY: the buffer is recording, and the constants fill the pipeline's range.
        unsafe {
            if self.bound != pipeline.handle {
                functions.cmd_bind_pipeline(handle, compute, pipeline.handle);
                self.bound = pipeline.handle;
            }
            if !constants.is_empty() {
                let stage = vk::ShaderStageFlags::COMPUTE;
                functions.cmd_push_constants(handle, layout, stage, 0, constants);
            }
            functions.cmd_dispatch(handle, x, y, z);
        }
        Ok(())
    }

    /// Runs a finished buffer of [`Level::Replay`].
    pub fn execute(&mut self, replay: &Self) {
        self.bound = vk::Pipeline::null();
        // SAFETY: this buffer is recording, and the other is executable.
        unsafe { (self.functions).cmd_execute_commands(self.handle, &[replay.handle]) };
    }
}

fn image_copy(
    (block, layout): (&Block, Layout),
    (image, origin): (&Image, Origin),
    extent: Extent,
) -> vk::BufferImageCopy {
    let region = image.region(origin, extent);
    let rows_per_layer = match image.kind {
        clinker_compiler::ImageKind::D1Array => 1,
        _ => layout.slice_pitch / layout.row_pitch,
    };
    vk::BufferImageCopy {
        buffer_offset: block.offset + layout.start as u64,
        buffer_row_length: (layout.row_pitch / image.pixel_size) as u32,
        buffer_image_height: rows_per_layer as u32,
        image_subresource: region.layers,
        image_offset: region.offset,
        image_extent: region.extent,
    }
}
