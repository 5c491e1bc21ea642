//! A timeline semaphore and the queue that advances it.

use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::Mutex;

use super::device::injected_loss;
use super::garbage::{Garbage, Owned};
use super::{CommandBuffer, Device};
use crate::Result;
use crate::settings::SETTINGS;

/// How long a waiter spins on a GPU. A blocking wait adds tens of microseconds, which is lost in
/// the noise of any work that takes longer than this.
const GPU_SPIN_MICROSECONDS: u32 = 4000;

pub(crate) struct Timeline {
    _owned: Owned,
    device: &'static Device,
    queue: &'static Mutex<vk::Queue>,
    semaphore: vk::Semaphore,
    spin: Duration,
}

impl Timeline {
    /// A timeline on the queue with the given index, or on the last queue if there are fewer.
    pub fn new(device: &'static Device, queue: usize) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let description = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let mut owned = Owned::lasting(device);
        // SAFETY: timeline semaphores are enabled on every device that is opened.
        let semaphore = owned.create(Garbage::Semaphore, |device| unsafe {
            device.create_semaphore(&description, None)
        })?;
        // Spinning would take a software device's processors from it.
        let usual_spin = match device.adapter.is_software() {
            true => 0,
            false => GPU_SPIN_MICROSECONDS,
        };
        let spin = SETTINGS.spin_microseconds.unwrap_or(usual_spin);
        Ok(Self {
            _owned: owned,
            device,
            queue: &device.queues[queue.min(device.queues.len() - 1)],
            semaphore,
            spin: Duration::from_micros(spin.into()),
        })
    }

    /// Ends and submits `commands`. The timeline reaches `value` when they are finished.
    pub fn submit(&self, commands: &mut CommandBuffer, value: u64) -> Result<()> {
        commands.end()?;
        injected_loss()?;
        let (buffers, semaphores, values) = ([commands.handle], [self.semaphore], [value]);
        let mut timeline =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let submission = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .signal_semaphores(&semaphores)
            .push_next(&mut timeline);
        let (device, queue) = (&self.device.functions, self.queue.lock());
        // SAFETY: the queue is locked and the command buffer is executable.
        Ok(unsafe { device.queue_submit(*queue, &[submission], vk::Fence::null()) }?)
    }

    /// The newest value whose work is finished.
    pub fn value(&self) -> Result<u64> {
        let device = &self.device.functions;
        // SAFETY: the semaphore lives as long as the timeline.
        Ok(unsafe { device.get_semaphore_counter_value(self.semaphore) }?)
    }

    /// Waits for a value that has been submitted, spinning at first if `eager`.
    pub fn wait(&self, value: u64, eager: bool) -> Result<()> {
        if eager && !self.spin.is_zero() {
            let deadline = Instant::now() + self.spin;
            while Instant::now() < deadline {
                if self.value()? >= value {
                    return Ok(injected_loss()?);
                }
                std::hint::spin_loop();
            }
        }
        let (semaphores, values) = ([self.semaphore], [value]);
        let wait = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        // SAFETY: the semaphore lives as long as the timeline.
        unsafe { self.device.functions.wait_semaphores(&wait, u64::MAX) }?;
        Ok(injected_loss()?)
    }
}
