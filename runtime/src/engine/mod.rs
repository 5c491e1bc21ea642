//! An open device, with all that its queues share. It lives as long as the process.

mod bulk;
mod exit;
mod pinned;
mod window;

use std::ops::Range;
use std::sync::{Arc, Once};

pub(crate) use bulk::STAGED_BYTES;
use clinker_compiler::Target;
pub use exit::{devices_are_idle, driver_has_ended};
use parking_lot::Mutex;

use crate::device::complete_target;
use crate::geometry::overlap;
use crate::queue::Executor;
use crate::stream::{Mover, Role, Stream, Ticket};
use crate::vulkan::{self, Block, Placement, Usage};
use crate::{Device, Result, trace};

/// How many separate ranges of pending downloads are told apart.
const MOST_DOWNLOADS: usize = 16;

pub(crate) struct Engine {
    pub device: &'static Device,
    pub vulkan: &'static vulkan::Device,
    pub target: Target,
    pub stream: Stream,
    transfers: Stream,
    pub executor: Executor,
    pub pinned: pinned::Registry,
    /// The host memory that epilogues have yet to write.
    downloads: Mutex<Vec<(Range<usize>, Ticket)>>,
}

/// How far a device has been opened. An attempt goes on from where the last one failed, so that
/// failing again and again takes no more of the driver's memory.
#[derive(Default)]
pub(crate) struct Opening {
    vulkan: Option<&'static vulkan::Device>,
    mover: Option<&'static Mover>,
    stream: Option<Stream>,
    engine: Option<&'static Engine>,
}

impl Opening {
    pub fn complete(&mut self, device: &'static Device) -> Result<&'static Engine> {
        if let Some(engine) = self.engine {
            return Ok(engine);
        }
        let vulkan = match self.vulkan {
            Some(vulkan) => vulkan,
            None => *self.vulkan.insert(vulkan::Device::open(&device.adapter)?),
        };
        if self.mover.is_none() && Mover::suits(vulkan) {
            self.mover = Some(Box::leak(Box::default()));
        }
        let transfers = Stream::new(vulkan, self.mover, Role::Transfers)?;
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => Stream::new(vulkan, self.mover, Role::Main)?,
        };
        let target = match complete_target(&device.target, vulkan, &stream) {
            Ok(target) => target,
            Err(cause) => {
                self.stream = Some(stream);
                return Err(cause);
            }
        };
        let engine = Box::leak(Box::new(Engine {
            device,
            vulkan,
            target,
            stream,
            transfers,
            executor: Executor::default(),
            pinned: pinned::Registry::default(),
            downloads: Mutex::default(),
        }));
        trace::name_device(device.index, &device.adapter.name);
        exit::register(engine);
        Ok(self.engine.insert(engine))
    }
}

impl Engine {
    /// Notes that a driver has compiled code. The first time, LLVM registers more exit handlers.
    pub fn note_compilation() {
        static FIRST: Once = Once::new();
        FIRST.call_once(exit::prepare);
    }

    /// Allocates, and if that fails tries again with all memory reclaimed that can be.
    pub fn allocate<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        attempt().or_else(|_| {
            self.stream.wait(self.stream.recorded())?;
            self.vulkan.empty_pool();
            attempt()
        })
    }

    /// Device memory that may still be in use by earlier commands.
    pub fn block(&self, size: usize) -> Result<Arc<Block>> {
        let block = self.allocate(|| Block::new(self.vulkan, Placement::Device, size));
        block.map(Arc::new)
    }

    /// The batch that must be finished before the host reads, or writes, a block or an image.
    pub fn conflict(&self, usage: &Usage, writes: bool) -> Ticket {
        usage.conflict(writes).max(self.stream.indirect())
    }

    /// Notes that a batch's epilogue writes host memory.
    pub fn expect_download(&self, range: Range<usize>, ticket: Ticket) {
        let mut downloads = self.downloads.lock();
        downloads.retain(|(old, ticket)| *old != range && !self.stream.is_retired(*ticket));
        let crowded = downloads.len() >= MOST_DOWNLOADS;
        match downloads.last_mut().filter(|_| crowded) {
            Some(last) => {
                *last = (
                    last.0.start.min(range.start)..last.0.end.max(range.end),
                    ticket,
                )
            }
            None => downloads.push((range, ticket)),
        }
    }

    /// Whether a recorded command has yet to produce some of this host memory.
    pub fn awaits_download(&self, range: &Range<usize>) -> bool {
        let downloads = self.downloads.lock();
        let mut pending = downloads
            .iter()
            .filter(|(_, it)| !self.stream.is_retired(*it));
        pending.any(|(written, _)| overlap(written, range))
    }
}
