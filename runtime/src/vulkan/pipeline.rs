//! Compute pipelines, each with its own layout.

use ash::vk;

use super::garbage::{Garbage, Owned};
use super::{Block, Device, Image, TexelView};
use crate::Result;

pub(crate) struct PipelineSource<'a> {
    /// A valid module whose entry point is `main`.
    pub spirv: &'a [u32],
    pub push_bytes: u32,
    /// The bindings of descriptor set 0.
    pub bindings: &'a [vk::DescriptorType],
    /// What the same driver gave back when it last made this pipeline, or nothing.
    pub driver_cache: &'a [u8],
}

pub(crate) struct Pipeline {
    _owned: Owned,
    pub(super) handle: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) set_layout: vk::DescriptorSetLayout,
    pub(super) bindings: Vec<vk::DescriptorType>,
}

/// What is bound to one binding.
#[derive(Clone, Copy)]
pub(crate) enum Descriptor<'a> {
    Image(&'a Image),
    Texels(&'a TexelView),
    Buffer(vk::DescriptorBufferInfo),
}

impl Descriptor<'_> {
    /// The least storage buffer with some bytes of a block, and their offset in it. `alignment` is
    /// at least the device's for storage buffers.
    pub fn around(block: &Block, bytes: std::ops::Range<usize>, alignment: u64) -> (Self, usize) {
        let start = block.offset + bytes.start as u64;
        let skipped = start % alignment;
        let description = vk::DescriptorBufferInfo {
            buffer: block.buffer,
            offset: start - skipped,
            range: (skipped + bytes.len() as u64).next_multiple_of(4),
        };
        (Self::Buffer(description), skipped as usize)
    }
}

impl Pipeline {
    /// Makes a pipeline, and gives the driver's cache of it too.
    pub fn new(device: &'static Device, source: &PipelineSource<'_>) -> Result<(Self, Vec<u8>)> {
        let mut owned = Owned::new(device);
        let (set_layout, layout) = create_layouts(&mut owned, source)?;

        let mut temporary = Owned::new(device);
        let description = vk::ShaderModuleCreateInfo::default().code(source.spirv);
        // SAFETY: the module is valid by the contract of `PipelineSource`.
        let module = temporary.create(Garbage::ShaderModule, |device| unsafe {
            device.create_shader_module(&description, None)
        })?;
        let description = vk::PipelineCacheCreateInfo::default().initial_data(source.driver_cache);
        // SAFETY: the data is empty or came from this driver.
        let cache = temporary.create(Garbage::PipelineCache, |device| unsafe {
            device.create_pipeline_cache(&description, None)
        })?;

        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let mut subgroup_size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(device.adapter.subgroups.subgroup_size);
        if device.adapter.pins_subgroup_size {
            stage = stage.push_next(&mut subgroup_size);
        }
        let description = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(layout);
        let handle = owned.create(Garbage::Pipeline, |device| {
            // SAFETY: the module, layout and cache were just made on this device.
            let made = unsafe { device.create_compute_pipelines(cache, &[description], None) };
            made.map(|handles| handles[0]).map_err(|(_, error)| error)
        })?;
        // SAFETY: the cache is alive until `temporary` is dropped.
        let driver_cache = unsafe { device.functions.get_pipeline_cache_data(cache) };

        let pipeline = Self {
            _owned: owned,
            handle,
            layout,
            set_layout,
            bindings: source.bindings.to_vec(),
        };
        Ok((pipeline, driver_cache.unwrap_or_default()))
    }
}

fn create_layouts(
    owned: &mut Owned,
    source: &PipelineSource<'_>,
) -> Result<(vk::DescriptorSetLayout, vk::PipelineLayout)> {
    let binding = |(index, &kind)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(index)
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let bindings: Vec<_> = (0..).zip(source.bindings).map(binding).collect();
    let mut set_layout = None;
    if !bindings.is_empty() {
        let mut description = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if owned.device.adapter.updates_after_bind {
            description.flags = vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        // SAFETY: the description and all it points at outlive the call.
        set_layout = Some(owned.create(Garbage::SetLayout, |device| unsafe {
            device.create_descriptor_set_layout(&description, None)
        })?);
    }
    let constants = vk::PushConstantRange::default()
        .stage_flags(vk::ShaderStageFlags::COMPUTE)
        .size(source.push_bytes);
    let constants = (source.push_bytes > 0).then_some(constants);
    let description = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(set_layout.as_slice())
        .push_constant_ranges(constants.as_slice());
    // SAFETY: the description and all it points at outlive the call.
    let layout = owned.create(Garbage::PipelineLayout, |device| unsafe {
        device.create_pipeline_layout(&description, None)
    })?;
    Ok((set_layout.unwrap_or_default(), layout))
}
