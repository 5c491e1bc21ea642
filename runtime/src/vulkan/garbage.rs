//! Deferred destruction: an object dies once the device has finished all that was recorded
//! before it was dropped. Commands therefore need not hold on to what they use.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use ash::vk;
use gpu_allocator::vulkan::Allocation;
use parking_lot::Mutex;

use super::Device;
use crate::log;
use crate::system::Pages;

/// A Vulkan object that nothing on the host refers to any more.
pub(super) enum Garbage {
    Allocation(Allocation),
    Memory(vk::DeviceMemory),
    Buffer(vk::Buffer),
    BufferView(vk::BufferView),
    Image(vk::Image),
    ImageView(vk::ImageView),
    Pipeline(vk::Pipeline),
    PipelineLayout(vk::PipelineLayout),
    PipelineCache(vk::PipelineCache),
    ShaderModule(vk::ShaderModule),
    SetLayout(vk::DescriptorSetLayout),
    CommandPool(vk::CommandPool),
    DescriptorPool(vk::DescriptorPool),
    QueryPool(vk::QueryPool),
    Semaphore(vk::Semaphore),
    Pages(Pages),
}

#[derive(Default)]
pub(crate) struct Collector {
    /// The newest ticket that has work.
    recorded: AtomicU64,
    /// The newest ticket known to be finished.
    finished: AtomicU64,
    waiting: Mutex<VecDeque<(u64, Garbage)>>,
    stopped: AtomicBool,
    /// How many of [`Owned`] there are, less the lasting ones.
    resources: AtomicUsize,
}

impl Collector {
    /// Notes that work is being recorded under `ticket`.
    pub fn note_recording(&self, ticket: u64) {
        self.recorded.store(ticket, Ordering::Release);
    }

    pub(super) fn finished(&self) -> u64 {
        self.finished.load(Ordering::Acquire)
    }

    /// Leaks everything from now on. At exit the driver may be torn down before we are. Tells
    /// whether this is the first call.
    pub fn stop(&self) -> bool {
        !self.stopped.swap(true, Ordering::AcqRel)
    }
}

impl Device {
    /// How many blocks of device memory, images, pipelines and replays something still holds.
    pub fn resources_in_use(&self) -> usize {
        self.empty_pool();
        self.garbage.resources.load(Ordering::Relaxed)
    }

    pub(super) fn discard(&self, object: Garbage) {
        let mut waiting = self.garbage.waiting.lock();
        let recorded = self.garbage.recorded.load(Ordering::Acquire);
        if recorded <= self.garbage.finished() {
            self.destroy(object);
        } else {
            waiting.push_back((recorded, object));
        }
    }

    /// Destroys what was waiting for `finished` or an earlier ticket.
    pub fn collect_garbage(&self, finished: u64) {
        let mut waiting = self.garbage.waiting.lock();
        self.garbage.finished.fetch_max(finished, Ordering::AcqRel);
        while let Some((_, object)) = waiting.pop_front_if(|(ticket, _)| *ticket <= finished) {
            self.destroy(object);
        }
    }

    fn destroy(&self, object: Garbage) {
        if self.garbage.stopped.load(Ordering::Acquire) {
            return std::mem::forget(object);
        }
        let device = &self.functions;
        // SAFETY: the object is this device's, and neither host nor device uses it any more.
        unsafe {
            match object {
                Garbage::Allocation(it) => {
                    if let Err(cause) = self.allocator.lock().free(it) {
                        log::error(format_args!("cannot free memory: {cause}"));
                    }
                }
                Garbage::Memory(it) => device.free_memory(it, None),
                Garbage::Buffer(it) => device.destroy_buffer(it, None),
                Garbage::BufferView(it) => device.destroy_buffer_view(it, None),
                Garbage::Image(it) => device.destroy_image(it, None),
                Garbage::ImageView(it) => device.destroy_image_view(it, None),
                Garbage::Pipeline(it) => device.destroy_pipeline(it, None),
                Garbage::PipelineLayout(it) => device.destroy_pipeline_layout(it, None),
                Garbage::PipelineCache(it) => device.destroy_pipeline_cache(it, None),
                Garbage::ShaderModule(it) => device.destroy_shader_module(it, None),
                Garbage::SetLayout(it) => device.destroy_descriptor_set_layout(it, None),
                Garbage::CommandPool(it) => device.destroy_command_pool(it, None),
                Garbage::DescriptorPool(it) => device.destroy_descriptor_pool(it, None),
                Garbage::QueryPool(it) => device.destroy_query_pool(it, None),
                Garbage::Semaphore(it) => device.destroy_semaphore(it, None),
                Garbage::Pages(_unmapped) => {}
            }
        }
    }
}

/// The Vulkan objects behind one of ours. Dropping it discards them, newest first, so a
/// constructor that fails half-way leaks nothing.
pub(super) struct Owned {
    pub device: &'static Device,
    objects: smallvec::SmallVec<[Garbage; 2]>,
    is_lasting: bool,
}

impl Owned {
    pub fn new(device: &'static Device) -> Self {
        device.garbage.resources.fetch_add(1, Ordering::Relaxed);
        let mut owned = Self::lasting(device);
        owned.is_lasting = false;
        owned
    }

    /// For what a stream may keep for the life of the process, and which is therefore no leak.
    pub fn lasting(device: &'static Device) -> Self {
        Self {
            device,
            objects: Default::default(),
            is_lasting: true,
        }
    }

    /// Runs a Vulkan call that creates an object, and takes charge of the result.
    pub fn create<T: Copy>(
        &mut self,
        kind: fn(T) -> Garbage,
        call: impl FnOnce(&ash::Device) -> Result<T, vk::Result>,
    ) -> Result<T, vk::Result> {
        super::device::injected_allocation_failure()?;
        let handle = call(&self.device.functions)?;
        self.objects.push(kind(handle));
        Ok(handle)
    }

    /// Takes charge of something that the other objects stand on, and which is discarded last.
    pub fn adopt_foundation(&mut self, object: Garbage) {
        self.objects.insert(0, object);
    }

    /// Gives up the foundation that was adopted last.
    pub fn disown_foundation(&mut self) {
        std::mem::forget(self.objects.remove(0));
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        while let Some(object) = self.objects.pop() {
            self.device.discard(object);
        }
        if !self.is_lasting {
            let resources = &self.device.garbage.resources;
            resources.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
