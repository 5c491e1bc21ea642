//! A stream is the one ordered sequence of batches in which a device's work runs.
//!
//! All of a device's queues record into its open batch, so a dependency between them costs no more
//! than one within a queue. Each batch has a ticket, the timeline value that it signals. Whichever
//! thread first sees a batch finished retires it, so waiting needs no other thread.

mod epilogue;
mod hazards;
mod meter;
mod mover;
mod recorder;
mod transfers;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use epilogue::Epilogue;
pub(crate) use hazards::Stage;
pub(crate) use meter::Meter;
pub(crate) use mover::Mover;
use parking_lot::Mutex;
pub(crate) use recorder::Recorder;
pub(crate) use transfers::Side;

use crate::callbacks::Destructors;
use crate::clock::{self, Calibration};
use crate::vulkan::{Barrier, CommandBuffer, Device, Level, Timeline};
use crate::worker::Worker;
use crate::{Error, Result, log, trace};

/// The number of a batch, from 1. Zero is a batch that has always been finished.
pub(crate) type Ticket = u64;

/// A batch is submitted once it has this many commands, each with room for two timestamps.
const MOST_COMMANDS: u32 = CommandBuffer::TIMESTAMPS / 2;

/// A batch is submitted once it holds this much staging memory.
const MOST_STAGED_BYTES: usize = 4 << 20;

/// With this many batches in flight, enqueueing waits, which bounds memory.
const MOST_BATCHES: u64 = 32;

/// The least time between submissions that nobody asked for, in nanoseconds. It doubles from a
/// little more than a round trip, so that an idle device gets going, to many times what one costs.
const SUBMISSION_INTERVALS: Range<u64> = 20_000..80_000;

/// Fewer light commands than this are probably about to be waited for, and go out together then.
const FEWEST_COMMANDS: u32 = 4;

/// Whether a command is long enough for an idle device to be started on it alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Weight {
    Light,
    Heavy,
}

/// What a stream is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Commands. Its tickets stamp blocks and images, and decide when garbage dies.
    Main,
    /// The pieces of large transfers, whose callers wait for them.
    Transfers,
}

struct Batch {
    recorder: Recorder,
    ticket: Ticket,
    submitted_at: u64,
}

#[derive(Default)]
struct Open {
    batch: Option<Box<Batch>>,
    commands: u32,
    /// When submission was last considered.
    considered_at: u64,
    /// How long after that it is considered again.
    interval: u64,
}

#[derive(Default)]
struct Flight {
    submitted: VecDeque<Box<Batch>>,
    spare: VecDeque<Box<Batch>>,
}

#[derive(Default)]
struct Retirement {
    calibration: Calibration,
    /// When the last batch with meters was seen to be done.
    metered_until: u64,
    /// Destructor callbacks, each with the batch that they wait for.
    destructors: Vec<(Ticket, Destructors)>,
}

pub(crate) struct Stream {
    device: &'static Device,
    pub mover: Option<&'static Mover>,
    role: Role,
    timeline: Timeline,
    /// Held while batches retire, so that epilogues run in order.
    retiring: Mutex<Retirement>,
    open: Mutex<Open>,
    flight: Mutex<Flight>,
    recorded: AtomicU64,
    submitted: AtomicU64,
    retired: AtomicU64,
    /// The newest retired batch that ended with a barrier for the host's reads.
    published: AtomicU64,
    /// The newest batch with a command that may use any memory.
    indirect: AtomicU64,
    /// Why the device was lost, and the last batch that it finished.
    loss: OnceLock<(Error, Ticket)>,
    watcher: Worker<(&'static Stream, Ticket)>,
}

impl Stream {
    pub fn new(device: &'static Device, mover: Option<&'static Mover>, role: Role) -> Result<Self> {
        let stream = Self {
            device,
            mover,
            role,
            timeline: Timeline::new(device, usize::from(role == Role::Transfers))?,
            retiring: Mutex::default(),
            open: Mutex::default(),
            flight: Mutex::default(),
            recorded: AtomicU64::new(0),
            submitted: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            published: AtomicU64::new(0),
            indirect: AtomicU64::new(0),
            loss: OnceLock::new(),
            watcher: Worker::new("clinker-watch", |(stream, ticket), _| {
                // A failure reaches the events of the batch.
                let _ = stream.wait_with(ticket, false);
            }),
        };
        stream.open.lock().batch = Some(stream.begin_batch()?);
        Ok(stream)
    }

    fn begin_batch(&self) -> Result<Box<Batch>> {
        let spare = self.flight.lock().spare.pop_front();
        let mut batch = match spare {
            Some(batch) => batch,
            None => Box::new(Batch {
                recorder: Recorder::new(self.device, self.mover, Level::Batch)?,
                ticket: 0,
                submitted_at: 0,
            }),
        };
        batch.recorder.commands.begin()?;
        batch.ticket = self.submitted.load(Ordering::Relaxed) + 1;
        if self.role == Role::Main {
            batch.recorder.ticket = batch.ticket;
        }
        Ok(batch)
    }

    /// Records one command, and gives its ticket. `record` gets the ticket too.
    pub fn record(
        &self,
        weight: Weight,
        record: impl FnOnce(&mut Recorder, Ticket) -> Result<()>,
    ) -> Result<Ticket> {
        let mut guard = self.open.lock();
        let open = &mut *guard;
        if let Some((loss, _)) = self.loss.get() {
            return Err(loss.clone());
        }
        let batch = match &mut open.batch {
            Some(batch) => batch,
            none => {
                // What the last batch left unordered is no longer known.
                let batch = none.insert(self.begin_batch()?);
                batch.recorder.full_barrier();
                batch
            }
        };
        let ticket = batch.ticket;
        if open.commands == 0 {
            self.recorded.store(ticket, Ordering::Release);
            if self.role == Role::Main {
                self.device.garbage.note_recording(ticket);
            }
            if self.is_retired(ticket - 1) {
                // A submission sees everything that was finished before it.
                batch.recorder.hazards.clear();
            }
        }
        open.commands += 1;
        let recorded = record(&mut batch.recorder, ticket);
        if batch.recorder.touches_anything {
            self.indirect.store(ticket, Ordering::Release);
        }
        let full =
            open.commands >= MOST_COMMANDS || batch.recorder.staged_bytes >= MOST_STAGED_BYTES;
        if full || self.would_starve(open, weight) {
            self.submit(open);
        }
        recorded.map(|()| ticket)
    }

    /// Whether the device is about to run out of work that the open batch could give it.
    fn would_starve(&self, open: &mut Open, weight: Weight) -> bool {
        if weight == Weight::Light && !open.commands.is_multiple_of(FEWEST_COMMANDS) {
            return false;
        }
        let now = clock::now();
        let Range { start, end } = SUBMISSION_INTERVALS;
        let elapsed = now - open.considered_at;
        if elapsed < open.interval {
            return false;
        }
        let has_paused = elapsed > 2 * end;
        open.interval = if has_paused {
            start
        } else {
            (2 * open.interval).clamp(start, end)
        };
        open.considered_at = now;
        let submitted = self.submitted.load(Ordering::Relaxed);
        self.is_retired(submitted) || self.timeline.value().is_ok_and(|it| it + 1 >= submitted)
    }

    /// Submits the open batch, which has commands. A failure loses the device.
    fn submit(&self, open: &mut Open) {
        let _span = trace::span("stream", "submit");
        let Some(mut batch) = open.batch.take() else {
            return;
        };
        open.commands = 0;
        if batch.recorder.writes_host_memory {
            batch.recorder.commands.barrier(Barrier::Host);
        }
        let ticket = batch.ticket;
        batch.submitted_at = clock::now();
        open.considered_at = batch.submitted_at;
        if self.loss.get().is_none()
            && let Err(cause) = self.timeline.submit(&mut batch.recorder.commands, ticket)
        {
            self.lose(cause);
        }
        let hazards = std::mem::take(&mut batch.recorder.hazards);
        self.flight.lock().submitted.push_back(batch);
        self.submitted.store(ticket, Ordering::Release);

        // The device is busy now, so the next batch is begun for free. `record` tries again.
        open.batch = self.begin_batch().ok();
        if let Some(next) = &mut open.batch {
            next.recorder.hazards = hazards;
        }
    }

    fn lose(&self, cause: Error) {
        // Whatever the driver still runs must end before its memory is given back.
        let _ = (self.timeline).wait(self.submitted.load(Ordering::Acquire), false);
        self.loss.get_or_init(|| {
            log::error(format_args!(
                "{} is lost: {cause}",
                self.device.adapter.name
            ));
            let cause = cause.with_code(opencl_sys::CL_OUT_OF_RESOURCES);
            (cause, self.retired.load(Ordering::Acquire))
        });
    }

    /// Makes sure that a batch is on its way to the device.
    pub fn flush(&self, ticket: Ticket) {
        if ticket > self.submitted.load(Ordering::Acquire) {
            let mut open = self.open.lock();
            if ticket > self.submitted.load(Ordering::Acquire) {
                self.submit(&mut open);
            }
        }
    }

    /// The newest batch that has commands.
    pub fn recorded(&self) -> Ticket {
        self.recorded.load(Ordering::Acquire)
    }

    /// The newest batch with a command that may use any memory, whatever its stamps say.
    pub fn indirect(&self) -> Ticket {
        self.indirect.load(Ordering::Acquire)
    }

    /// Whether a batch is finished and its epilogues have run, as far as anyone has looked.
    pub fn is_retired(&self, ticket: Ticket) -> bool {
        ticket <= self.retired.load(Ordering::Acquire)
    }

    /// Whether the host sees what a batch wrote to any memory that it can map.
    pub fn is_visible_to_host(&self, ticket: Ticket) -> bool {
        ticket <= self.published.load(Ordering::Acquire)
    }

    /// Submits a batch so that this holds once it is retired, unless it has been submitted already.
    pub fn publish(&self, ticket: Ticket) -> bool {
        let open = &mut *self.open.lock();
        let Some(batch) = open.batch.as_mut().filter(|batch| batch.ticket == ticket) else {
            return false;
        };
        batch.recorder.writes_host_memory = true;
        self.submit(open);
        true
    }

    /// Retires what the device has finished, without waiting.
    pub fn poll(&self) {
        let submitted = self.submitted.load(Ordering::Acquire);
        if self.is_retired(submitted) {
            return;
        }
        match self.timeline.value() {
            Ok(finished) if self.loss.get().is_none() => self.retire(finished),
            Ok(_) => self.retire(submitted),
            Err(cause) => {
                self.lose(cause);
                self.retire(submitted);
            }
        }
    }

    /// Keeps a caller who never waits from piling up batches. Call it with no lock held.
    pub fn keep_up(&self, ticket: Ticket) {
        if ticket > self.submitted.load(Ordering::Acquire) {
            return;
        }
        self.poll();
        // A failure reaches whoever waits for the work.
        let _ = self.wait(ticket.saturating_sub(MOST_BATCHES));
    }

    /// Waits until a batch is retired.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        self.wait_with(ticket, true)
    }

    fn wait_with(&self, ticket: Ticket, eager: bool) -> Result<()> {
        if !self.is_retired(ticket) {
            self.flush(ticket);
            if self.loss.get().is_none()
                && let Err(cause) = self.timeline.wait(ticket, eager)
            {
                self.lose(cause);
            }
            self.retire(ticket);
        }
        match self.loss.get() {
            Some((cause, last_finished)) if ticket > *last_finished => Err(cause.clone()),
            _ => Ok(()),
        }
    }

    /// Waits until the device has nothing left to do, and touches none of the application's memory.
    pub fn quiesce(&self) {
        let ticket = self.recorded();
        self.flush(ticket);
        if !self.is_retired(ticket) && self.loss.get().is_none() {
            // A lost device has nothing left to do either.
            let _ = self.timeline.wait(ticket, false);
        }
    }

    /// Has a batch retired as soon as it is finished, even if nobody waits for it.
    pub fn watch(&'static self, ticket: Ticket) {
        if !self.is_retired(ticket) {
            self.flush(ticket);
            self.watcher.send((self, ticket));
        }
    }

    /// Keeps destructor callbacks from running before a batch is finished.
    pub fn defer(&'static self, destructors: &Destructors, ticket: Ticket) {
        let mut retirement = self.retiring.lock();
        if !self.is_retired(ticket) {
            retirement.destructors.push((ticket, destructors.clone()));
        }
        drop(retirement);
        self.watch(ticket);
    }

    fn retire(&self, finished: Ticket) {
        while !self.is_retired(finished) {
            let Some(mut batch) = self.retire_oldest(finished) else {
                return;
            };
            // This may drop the last reference to anything, so no lock is held.
            batch.recorder.epilogues.clear();
            batch.recorder.release();
            self.flight.lock().spare.push_back(batch);
        }
    }

    fn retire_oldest(&self, finished: Ticket) -> Option<Box<Batch>> {
        let mut retirement = self.retiring.lock();
        let oldest = |batch: &mut Box<Batch>| batch.ticket <= finished;
        let batch = self.flight.lock().submitted.pop_front_if(oldest)?;
        if self.role == Role::Main {
            self.device.collect_garbage(batch.ticket);
        }
        if let meters @ [_, ..] = &batch.recorder.meters[..] {
            let start = batch.submitted_at.max(retirement.metered_until);
            retirement.metered_until = clock::now();
            Meter::charge(
                meters.iter().map(|it| &**it),
                retirement.metered_until - start,
            );
        }
        if !batch.recorder.epilogues.is_empty() {
            let loss = self.loss.get().map(|(cause, _)| cause);
            let bounds = (batch.submitted_at, clock::now());
            let mut timestamps = match loss {
                None => batch
                    .recorder
                    .commands
                    .read_timestamps()
                    .unwrap_or_default(),
                Some(_) => Vec::new(),
            };
            retirement
                .calibration
                .convert(&mut timestamps, bounds.0, bounds.1);
            let outcome = epilogue::Outcome {
                loss,
                bounds,
                timestamps: &timestamps,
            };
            epilogue::run(&batch.recorder.epilogues, &outcome);
        }
        let due = |(ticket, _): &mut (Ticket, _)| *ticket <= batch.ticket;
        for (_, destructors) in retirement.destructors.extract_if(.., due) {
            destructors.post();
        }
        if batch.recorder.writes_host_memory && self.loss.get().is_none() {
            self.published.store(batch.ticket, Ordering::Release);
        }
        self.retired.store(batch.ticket, Ordering::Release);
        Some(batch)
    }
}
