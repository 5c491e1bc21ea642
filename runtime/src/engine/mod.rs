//! An open device, with all that its queues share. It lives as long as the process.

mod bulk;
mod pinned;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

pub(crate) use bulk::STAGED_BYTES;
use clinker_compiler::Target;
use parking_lot::Mutex;

use crate::device::{complete_target, quirks};
use crate::geometry::overlap;
use crate::queue::Executor;
use crate::stream::{Mover, Role, Stream, Ticket};
use crate::vulkan::{self, Block, Placement, Usage};
use crate::{Device, Result, trace, worker};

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

/// The open engines, each with the process that opened it.
static ENGINES: Mutex<Vec<(u32, &'static Engine)>> = Mutex::new(Vec::new());

impl Engine {
    pub fn open(device: &'static Device) -> Result<&'static Self> {
        trace::name_device(device.index, &device.adapter.name);
        let vulkan = vulkan::Device::open(&device.adapter)?;
        let mover = Mover::new(vulkan)?;
        let stream = Stream::new(vulkan, mover, Role::Main)?;
        let engine = Box::leak(Box::new(Self {
            device,
            vulkan,
            target: complete_target(&device.target, vulkan, &stream)?,
            stream,
            transfers: Stream::new(vulkan, mover, Role::Transfers)?,
            executor: Executor::default(),
            pinned: pinned::Registry::default(),
            downloads: Mutex::default(),
        }));
        ENGINES.lock().push((std::process::id(), engine));
        Self::prepare_for_exit();
        Ok(engine)
    }

    /// Arranges for the drivers to be left alone once they may be torn down. Handlers run newest
    /// first, so this one precedes those that a driver has registered until now.
    pub fn prepare_for_exit() {
        // SAFETY: the library is linked so that it is never unloaded.
        unsafe { libc::atexit(before_exit) };
    }

    /// Does so again after a driver's first compilation, during which LLVM registers more handlers.
    pub fn note_compilation() {
        static FIRST: Once = Once::new();
        FIRST.call_once(Self::prepare_for_exit);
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

extern "C" fn before_exit() {
    let engines = ENGINES.try_lock().map(|it| it.clone()).unwrap_or_default();
    // A forked child has none of the threads that this would wait for.
    if engines
        .iter()
        .any(|(process, _)| *process != std::process::id())
    {
        return;
    }
    worker::finish_background();
    for (_, engine) in engines {
        if engine.device.adapter.is_software() {
            // Its threads would go on running code that is being unloaded.
            engine.stream.quiesce();
        }
        engine.vulkan.garbage.stop();
        if quirks::shuts_down_at_exit(&engine.device.adapter) {
            DRIVER_HAS_ENDED.store(true, Ordering::Relaxed);
        }
    }
}

static DRIVER_HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// Whether the process is so far into its exit that a driver must not be called any more.
#[inline]
pub fn driver_has_ended() -> bool {
    DRIVER_HAS_ENDED.load(Ordering::Relaxed)
}
