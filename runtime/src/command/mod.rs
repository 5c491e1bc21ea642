//! Commands are plain data. Each can say how it is carried out, and what memory it uses.

mod place;

use std::sync::Arc;

pub(crate) use place::Location;
pub use place::{Pattern, Place};

use crate::command_buffer::Recording;
use crate::engine::{Engine, STAGED_BYTES};
use crate::geometry::{self, Extent};
use crate::stream::{Recorder, Side, Ticket, Weight};
use crate::{Launch, Memory, Queue, Result};

/// A transfer of this many bytes keeps a device busy for longer than a submission takes.
const HEAVY_BYTES: usize = 4 << 20;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a launch must not allocate")]
pub enum Command {
    /// Does nothing but end after its prerequisites.
    Nothing,
    /// With an empty wait list, ends after all earlier commands of the queue.
    Marker,
    /// A marker that all later commands of the queue wait for.
    Barrier,
    Copy {
        source: Place,
        target: Place,
        extent: Extent,
    },
    Fill {
        target: Place,
        extent: Extent,
        pattern: Pattern,
    },
    Launch(Launch),
    /// Brings objects to the queue's device.
    Migrate(Vec<Arc<Memory>>),
    /// Ends when the host may use a buffer's memory in place.
    Expose {
        memory: Arc<Memory>,
        writes: bool,
    },
    /// Does nothing but keep an object alive until it is carried out.
    Hold(Arc<Memory>),
    /// Calls a function on the host.
    Call(Arc<dyn Fn() + Send + Sync>),
    /// Runs a command buffer.
    Replay(Arc<Recording>),
}

/// How a command is carried out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// There is no work.
    Nothing,
    /// It is recorded into the device's stream.
    Device,
    /// A recorded write whose source is copied at once, and whose target the host cannot see.
    Absorbed,
    /// A small write to idle memory, or a read from it, which the host makes at once.
    Immediate,
    /// The host performs it, once its prerequisites are finished.
    Host,
}

/// Takes a memory object, and whether it is written.
pub(crate) type MemoryVisitor<'a> = dyn FnMut(&Arc<Memory>, bool) -> Result<()> + 'a;

impl Command {
    /// A fill of a region that may be empty.
    pub fn fill(target: Place, extent: Extent, pattern: Pattern) -> Self {
        match extent.bytes() {
            0 => Self::Nothing,
            _ => Self::Fill {
                target,
                extent,
                pattern,
            },
        }
    }

    /// What the trace calls the command.
    pub(crate) fn name(&self) -> Arc<str> {
        match self {
            Self::Launch(launch) => launch.name().clone(),
            Self::Copy { .. } => "copy".into(),
            Self::Fill { .. } => "fill".into(),
            Self::Replay(_) => "command buffer".into(),
            _ => "marker".into(),
        }
    }

    pub(crate) fn waits_for_whole_queue(&self) -> bool {
        matches!(self, Self::Marker | Self::Barrier)
    }

    pub(crate) fn is_barrier(&self) -> bool {
        matches!(self, Self::Barrier)
    }

    pub(crate) fn weight(&self) -> Weight {
        match self {
            Self::Launch(launch) => launch.weight(),
            Self::Replay(_) => Weight::Heavy,
            Self::Copy { extent, .. } | Self::Fill { extent, .. }
                if extent.bytes() >= HEAVY_BYTES =>
            {
                Weight::Heavy
            }
            _ => Weight::Light,
        }
    }

    pub(crate) fn for_each_memory(&self, visit: &mut MemoryVisitor<'_>) -> Result<()> {
        let mut visit_place = |place: &Place, writes| match place.memory() {
            Some(memory) => visit(memory, writes),
            None => Ok(()),
        };
        match self {
            Self::Copy { source, target, .. } => {
                visit_place(source, false).and_then(|()| visit_place(target, true))
            }
            Self::Fill { target, .. } => visit_place(target, true),
            Self::Launch(launch) => launch.for_each_memory(visit),
            Self::Replay(recording) => recording.for_each_memory(visit),
            Self::Migrate(objects) => objects.iter().try_for_each(|memory| visit(memory, false)),
            Self::Expose { memory, writes } => visit(memory, *writes),
            Self::Nothing | Self::Marker | Self::Barrier | Self::Hold(_) | Self::Call(_) => Ok(()),
        }
    }

    /// Chooses the route for a command whose prerequisites end with the batch `after`.
    pub(crate) fn route(&self, queue: &Queue, after: Ticket, blocking: bool) -> Result<Route> {
        let engine = queue.engine;
        Ok(match self {
            Self::Launch(_) | Self::Replay(_) => Route::Device,
            Self::Call(_) => Route::Host,
            Self::Fill { target, .. } => match target.side(engine)? {
                Side::Host(_) => Route::Host,
                _ => Route::Device,
            },
            Self::Copy { source, target, .. }
                if source.is_foreign(engine) || target.is_foreign(engine) =>
            {
                Route::Host
            }
            Self::Copy {
                source,
                target,
                extent,
            } => {
                let (source, target) = (source.side(engine)?, target.side(engine)?);
                let is_due = engine.stream.is_retired(after);
                if is_due && reads_at_once(queue, &source, &target, *extent) {
                    return Ok(Route::Immediate);
                }
                route_copy(queue, &source, &target, *extent, blocking || is_due)
            }
            _ => Route::Nothing,
        })
    }

    /// Whether the device can run the command again and again without the host.
    pub(crate) fn is_replayable(&self, engine: &Engine) -> Result<bool> {
        let on_device = |place: &Place| place.side(engine).map(|it| !matches!(it, Side::Host(_)));
        Ok(match self {
            Self::Nothing => true,
            Self::Launch(launch) => !launch.has_epilogue(),
            Self::Copy { source, target, .. } => on_device(source)? && on_device(target)?,
            Self::Fill { target, .. } => on_device(target)?,
            _ => false,
        })
    }

    /// The batch that the command must end after, beyond its prerequisites.
    pub(crate) fn exposed_ticket(&self, engine: &Engine) -> Result<Ticket> {
        let Self::Expose { memory, writes } = self else {
            return Ok(0);
        };
        // The block may have had another owner, whose commands this queue knows nothing of.
        Ok(engine.conflict(&memory.block(engine)?.0.usage, *writes))
    }

    /// Tries to make the route [`Route::Immediate`] for when the batch `after` is finished, and
    /// tells whether it did.
    pub(crate) fn prepare_to_wait(&self, queue: &Queue, after: Ticket) -> Result<bool> {
        let engine = queue.engine;
        Ok(match self {
            Self::Copy {
                source,
                target,
                extent,
            } if !queue.is_timed() && matches!(target.side(engine)?, Side::Host(_)) => {
                engine.prepare_to_read(&source.side(engine)?, *extent, after)
            }
            _ => false,
        })
    }

    /// Carries out a command whose route is [`Route::Immediate`], and gives the route of the rest.
    pub(crate) fn copy_at_once(&self, engine: &Engine) -> Result<Route> {
        if let Self::Copy {
            source,
            target,
            extent,
        } = self
        {
            let (source, target) = (source.side(engine)?, target.side(engine)?);
            if engine.read_at_once(&source, &target, *extent)
                || engine.write_at_once(&source, &target, *extent)
            {
                return Ok(Route::Nothing);
            }
        }
        // Another queue has started on the memory meanwhile.
        Ok(Route::Device)
    }

    /// Carries out a command whose route is [`Route::Device`] or [`Route::Absorbed`].
    pub(crate) fn record(
        &self,
        queue: &Arc<Queue>,
        recorder: &mut Recorder,
        ticket: Ticket,
    ) -> Result<()> {
        let engine = queue.engine;
        match self {
            Self::Launch(launch) => launch.record(queue, recorder),
            Self::Replay(recording) => {
                recording.replay(recorder);
                Ok(())
            }
            Self::Copy {
                source,
                target,
                extent,
            } => {
                let target = target.side(engine)?;
                if let Side::Host(layout) = target {
                    engine.expect_download(layout.span(*extent), ticket);
                }
                recorder.copy(&source.side(engine)?, &target, *extent)
            }
            Self::Fill {
                target,
                extent,
                pattern,
            } => recorder.fill(&target.side(engine)?, *extent, &pattern.0),
            _ => Ok(()),
        }
    }

    /// Carries out a command whose route is [`Route::Host`].
    pub(crate) fn perform(self, queue: &Queue) -> Result<()> {
        if let Self::Call(function) = self {
            function();
            return Ok(());
        }
        let engine = queue.engine;
        let _residence = queue.context.make_resident(&self, engine)?;
        match &self {
            Self::Copy {
                source,
                target,
                extent,
            } => engine.transfer(&source.side(engine)?, &target.side(engine)?, *extent),
            Self::Fill {
                target,
                extent,
                pattern,
            } => {
                if let Side::Host(layout) = target.side(engine)? {
                    // SAFETY: a host side is valid until its command ends.
                    unsafe { geometry::fill_on_host(layout, *extent, &pattern.0) };
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// A profile would not show the time that such a read takes.
fn reads_at_once(queue: &Queue, source: &Side, target: &Side, extent: Extent) -> bool {
    let Side::Host(host) = target else {
        return false;
    };
    queue.engine.can_read_at_once(source, extent)
        && !queue.is_timed()
        && !queue.engine.awaits_download(&host.span(extent))
}

/// `waits` says that the prerequisites are finished, or that the caller will wait for them anyway.
fn route_copy(queue: &Queue, source: &Side, target: &Side, extent: Extent, waits: bool) -> Route {
    let engine = queue.engine;
    let large = extent.bytes() > STAGED_BYTES;
    let (device, uploaded) = match (source, target) {
        (Side::Host(_), Side::Host(_)) => return Route::Host,
        (Side::Host(host), device) => (device, Some(host.span(extent))),
        (device, Side::Host(_)) => (device, None),
        _ => {
            let adapter = &engine.device.adapter;
            let apart = match [source, target].map(|side| side.on_host().is_some()) {
                // A software driver copies on one thread.
                [true, true] => adapter.is_software() && waits,
                [false, false] => false,
                // On the queue for transfers, a copy over the bus overlaps other queues' kernels.
                _ => !adapter.unified_memory && queue.has_company(),
            };
            return match apart && extent.bytes() >= HEAVY_BYTES {
                true => Route::Host,
                false => Route::Device,
            };
        }
    };
    let mapped = device.on_host().is_some();
    match uploaded {
        Some(range) if engine.awaits_download(&range) => Route::Host,
        // A profile would not show the time that it takes.
        Some(_) if !queue.is_timed() && engine.can_write_at_once(device, extent) => {
            Route::Immediate
        }
        _ if large || (mapped && waits) => Route::Host,
        Some(_) if !mapped => Route::Absorbed,
        _ => Route::Device,
    }
}
