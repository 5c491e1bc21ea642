//! Commands that wait on the host: for a user event, for another device, or because the host
//! itself carries them out.
//!
//! They cannot wait in Vulkan, where a wait submitted ahead of its signal blocks the only queue,
//! and where a failed event could no longer cancel them. When the last prerequisite is decided, the
//! device's executor thread records, performs or cancels the command.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use opencl_sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use parking_lot::{Mutex, MutexGuard};

use super::{Queue, Request, State};
use crate::command::Route;
use crate::engine::Engine;
use crate::event::Phase;
use crate::stream::Ticket;
use crate::worker::Worker;
use crate::{Command, Event, Result, clock};

struct Held {
    queue: Arc<Queue>,
    event: Arc<Event>,
    command: Mutex<Option<Command>>,
    /// The prerequisites that are undecided, plus one until all are registered.
    undecided: AtomicUsize,
    /// The newest batch among the prerequisites.
    after: AtomicU64,
    cancelled: AtomicBool,
}

/// A held command's interest in one event.
pub(crate) struct Dependent {
    held: Arc<Held>,
    /// Whether the event's failure cancels the command.
    vital: bool,
}

impl Dependent {
    pub fn engine(&self) -> &'static Engine {
        self.held.queue.engine
    }

    /// Takes the event's decisive phase. This runs no command, so any lock may be held.
    pub fn resolve(self, phase: Phase) {
        match phase {
            Phase::Recorded(ticket) => _ = self.held.after.fetch_max(ticket, Ordering::Relaxed),
            Phase::Failed(_) if self.vital => self.held.cancelled.store(true, Ordering::Relaxed),
            _ => {}
        }
        if self.held.undecided.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.engine().executor.0.send(self.held);
        }
    }
}

/// The thread that deals with a device's held commands when they are ready.
pub(crate) struct Executor(Worker<Arc<Held>>);

impl Default for Executor {
    fn default() -> Self {
        Self(Worker::new("clinker-execute", |held, last| {
            held.run();
            if last {
                // The application may have flushed long ago, and others may wait on the events.
                let stream = &held.queue.engine.stream;
                stream.watch(stream.recorded());
            }
        }))
    }
}

impl Queue {
    /// Enqueues a command that cannot be recorded now. `ready_after` is its prerequisite ticket,
    /// if it has no other prerequisite.
    pub(super) fn hold(
        self: &Arc<Self>,
        mut state: MutexGuard<'_, State>,
        command: Command,
        request: Request<'_>,
        ready_after: Option<Ticket>,
    ) -> Result<Option<Arc<Event>>> {
        let event = self.event(&command, request);
        let predecessors = self.predecessors(&state, &command, request.wait_list);
        let predecessors: Vec<_> = predecessors.cloned().collect();
        let inherits_failure = self.is_in_order() && state.forgiven < state.held.len();
        if command.is_barrier() {
            state.barrier = Some(event.clone());
        }
        state.held.push_back(event.clone());
        let held = Arc::new(Held {
            queue: self.clone(),
            event: event.clone(),
            command: Mutex::new(Some(command)),
            undecided: AtomicUsize::new(predecessors.len() + request.wait_list.len() + 1),
            after: AtomicU64::new(ready_after.unwrap_or(state.ticket)),
            cancelled: AtomicBool::new(state.poisoned),
        });
        drop(state);

        let stream = &self.engine.stream;
        let runs_here = ready_after.is_some_and(|after| {
            request.blocking || {
                stream.poll();
                stream.is_retired(after)
            }
        });
        if runs_here {
            held.run();
        } else {
            let dependent = |vital| Dependent {
                held: held.clone(),
                vital,
            };
            for predecessor in &predecessors {
                predecessor.add_dependent(dependent(inherits_failure));
            }
            for prerequisite in request.wait_list {
                prerequisite.add_dependent(dependent(true));
            }
            dependent(false).resolve(Phase::Complete);
        }
        if request.blocking {
            event.wait()?;
        }
        Ok(request.wants_event.then_some(event))
    }

    /// Takes a command off the list of held ones. The caller changes its event's phase under the
    /// same lock, so that no later command can be seen to end first.
    fn settle(&self, state: &mut State, event: &Arc<Event>, failed: bool) {
        let is_this = |other: &Arc<Event>| Arc::ptr_eq(other, event);
        if let Some(position) = state.held.iter().position(is_this) {
            state.held.remove(position);
        }
        state.barrier.take_if(|barrier| is_this(barrier));
        match state.forgiven {
            0 => state.poisoned |= failed && self.is_in_order(),
            _ => state.forgiven -= 1,
        }
    }
}

impl Held {
    fn run(&self) {
        let Some(command) = self.command.lock().take() else {
            return;
        };
        let code = if self.cancelled.load(Ordering::Relaxed) {
            drop(command);
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        } else {
            let Err(fault) = self.execute(command) else {
                return;
            };
            let code = fault.code;
            self.queue.raise(fault);
            code
        };
        let mut state = self.queue.state.lock();
        self.queue.settle(&mut state, &self.event, true);
        self.event.fail(code);
    }

    fn execute(&self, command: Command) -> Result<()> {
        let (queue, engine) = (&self.queue, self.queue.engine);
        let after = self.after.load(Ordering::Relaxed);
        let route = command.route(queue, after, false)?;
        if route != Route::Host {
            // The command may be the last to hold an object, whose destructors a waiter expects.
            let (_pending, command) = (queue.context.callbacks.expect(), command);
            let mut state = queue.state.lock();
            queue.record(&mut state, &command, route, after, Some(&self.event))?;
            queue.settle(&mut state, &self.event, false);
            return Ok(());
        }
        engine.stream.wait(after)?;
        let started = clock::now();
        command.perform(queue)?;
        let mut state = queue.state.lock();
        queue.settle(&mut state, &self.event, false);
        self.event.complete((started, clock::now()));
        Ok(())
    }
}
