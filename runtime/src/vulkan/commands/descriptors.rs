//! The descriptor sets of one command buffer, which are all freed when it begins again.

use ash::vk;

use crate::Result;
use crate::vulkan::device::injected_allocation_failure;
use crate::vulkan::garbage::{Garbage, Owned};
use crate::vulkan::{Descriptor, Pipeline};

/// A pool's capacity in sets, and in descriptors of each type.
const CAPACITY: u32 = 512;

#[derive(Default)]
pub(super) struct Pools {
    pools: Vec<vk::DescriptorPool>,
    /// How many of the pools hold sets.
    used: usize,
    /// How many descriptors the last of those can still give.
    room: u32,
}

impl Pools {
    pub fn reset(&mut self, device: &ash::Device) -> Result<()> {
        for &pool in &self.pools[..std::mem::take(&mut self.used)] {
            // SAFETY: the device has finished with the commands that used the sets.
            unsafe { device.reset_descriptor_pool(pool, Default::default()) }?;
        }
        self.room = 0;
        Ok(())
    }

    fn pool_with_room(&mut self, owned: &mut Owned, count: u32) -> Result<vk::DescriptorPool> {
        if self.room < count {
            if self.used == self.pools.len() {
                self.pools.push(create_pool(owned)?);
            }
            self.used += 1;
            self.room = CAPACITY;
        }
        self.room -= count;
        Ok(self.pools[self.used - 1])
    }

    pub fn write_set(
        &mut self,
        owned: &mut Owned,
        pipeline: &Pipeline,
        descriptors: &[Descriptor<'_>],
    ) -> Result<vk::DescriptorSet> {
        let layouts = [pipeline.set_layout];
        let description = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pool_with_room(owned, descriptors.len() as u32)?)
            .set_layouts(&layouts);
        let device = &owned.device.functions;
        injected_allocation_failure()?;
        // SAFETY: the pool is ours alone, and has room.
        let set = unsafe { device.allocate_descriptor_sets(&description) }?[0];

        for ((binding, &kind), descriptor) in (0..).zip(&pipeline.bindings).zip(descriptors) {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding)
                .descriptor_type(kind);
            // SAFETY: the set is not in use yet, and the descriptor suits the binding.
            let update = |write: vk::WriteDescriptorSet<'_>| unsafe {
                device.update_descriptor_sets(&[write], &[]);
            };
            match descriptor {
                Descriptor::Image(image) => update(write.image_info(&[vk::DescriptorImageInfo {
                    sampler: vk::Sampler::null(),
                    image_view: image.view,
                    image_layout: super::GENERAL,
                }])),
                Descriptor::Texels(view) => update(write.texel_buffer_view(&[view.handle])),
                Descriptor::Buffer(buffer) => update(write.buffer_info(&[*buffer])),
            }
        }
        Ok(set)
    }
}

fn create_pool(owned: &mut Owned) -> Result<vk::DescriptorPool> {
    let kinds = [
        vk::DescriptorType::SAMPLED_IMAGE,
        vk::DescriptorType::STORAGE_IMAGE,
        vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        vk::DescriptorType::STORAGE_BUFFER,
    ];
    let sizes = kinds.map(|ty| vk::DescriptorPoolSize {
        ty,
        descriptor_count: CAPACITY,
    });
    let mut description = vk::DescriptorPoolCreateInfo::default()
        .max_sets(CAPACITY)
        .pool_sizes(&sizes);
    if owned.device.adapter.updates_after_bind {
        description.flags = vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
    }
    // SAFETY: the description and all it points at outlive the call.
    Ok(owned.create(Garbage::DescriptorPool, |device| unsafe {
        device.create_descriptor_pool(&description, None)
    })?)
}
