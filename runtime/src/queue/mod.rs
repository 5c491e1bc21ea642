//! Command queues.
//!
//! A command whose prerequisites are all in its device's stream is recorded at once, on the
//! caller's thread, and allocates nothing. Any other is held on the host: see [`held`].

mod held;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use held::{Dependent, Executor};
use opencl_sys::*;
use parking_lot::Mutex;

use crate::command::Route;
use crate::engine::Engine;
use crate::event::Phase;
use crate::stream::{Epilogue, Ticket};
use crate::{Command, Context, Device, Error, Event, Header, Result, clock, ensure, log, trace};

/// The properties that a queue may have.
pub const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub header: Header,
    pub context: Arc<Context>,
    pub device: &'static Device,
    /// The list that the queue was created with.
    pub property_list: Vec<cl_queue_properties>,
    properties: AtomicU64,
    pub(crate) engine: &'static Engine,
    /// The first failure among the commands that the application has not been told of.
    fault: Mutex<Option<Error>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The commands that are neither recorded nor ended, oldest first.
    held: VecDeque<Arc<Event>>,
    /// The newest of those that is a barrier.
    barrier: Option<Arc<Event>>,
    /// The newest batch that the recorded commands need.
    ticket: Ticket,
    /// The same, leaving out writes that the application cannot tell from finished ones.
    observable_ticket: Ticket,
    /// A command of an in-order queue has failed, and the application has not seen that yet.
    poisoned: bool,
    /// How many of the oldest held commands may fail without poisoning the queue.
    forgiven: usize,
}

/// How a command is enqueued.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command_type: cl_command_type,
    pub wait_list: &'a [Arc<Event>],
    pub wants_event: bool,
    /// Whether the call returns only when the command has ended.
    pub blocking: bool,
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: &'static Device,
        properties: cl_command_queue_properties,
        property_list: Vec<cl_queue_properties>,
    ) -> Result<Arc<Self>> {
        let engine = context.engines[context.index_of(device)?];
        context.queues.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self {
            header: Header::default(),
            context,
            device,
            property_list,
            properties: AtomicU64::new(properties),
            engine,
            fault: Mutex::default(),
            state: Mutex::default(),
        }))
    }

    pub fn properties(&self) -> cl_command_queue_properties {
        self.properties.load(Ordering::Relaxed)
    }

    /// Changes the properties, once all commands have ended.
    pub fn set_properties(&self, properties: cl_command_queue_properties) -> Result<()> {
        self.finish()?;
        self.properties.store(properties, Ordering::Relaxed);
        Ok(())
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.properties() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.is_profiling() || trace::is_on()
    }

    fn is_in_order(&self) -> bool {
        self.properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// Whether the application may be running other commands beside this queue's newest.
    pub(crate) fn has_company(&self) -> bool {
        self.context.queues.load(Ordering::Relaxed) > 1
    }

    pub(crate) fn check_wait_list(&self, events: &[Arc<Event>]) -> Result<()> {
        let shared = events
            .iter()
            .all(|event| Arc::ptr_eq(&event.context, &self.context));
        ensure!(
            shared,
            CL_INVALID_CONTEXT,
            "an awaited event is of another context"
        );
        Ok(())
    }

    /// Enqueues a command, and gives its event if the request wants one.
    pub fn enqueue(
        self: &Arc<Self>,
        command: &Command,
        request: Request<'_>,
    ) -> Result<Option<Arc<Event>>> {
        self.check_wait_list(request.wait_list)?;
        self.admit(command, request, request.blocking)
    }

    /// With `may_wait`, a command may be enqueued only when the earlier ones have ended. Nobody can
    /// tell, since the call has not returned.
    fn admit(
        self: &Arc<Self>,
        command: &Command,
        request: Request<'_>,
        may_wait: bool,
    ) -> Result<Option<Arc<Event>>> {
        let mut state = self.state.lock();
        let Some(after) = self.prerequisite_ticket(&state, command, request.wait_list) else {
            return self.hold(state, command.clone(), request, None);
        };
        let route = command.route(self, after, request.blocking)?;
        if route == Route::Host {
            return self.hold(state, command.clone(), request, Some(after));
        } else if may_wait && route == Route::Device && command.prepare_to_wait(self, after)? {
            drop(state);
            self.engine.stream.wait(after)?;
            return self.admit(command, request, false);
        }
        let event = (request.wants_event || trace::is_on()).then(|| self.event(command, request));
        let ticket = self.record(&mut state, command, route, after, event.as_ref())?;
        let awaited = match request.wants_event {
            true => ticket,
            false => state.observable_ticket,
        };
        drop(state);

        if request.blocking {
            self.wait(awaited)?;
        } else if route != Route::Nothing {
            self.engine.stream.keep_up(ticket);
        }
        Ok(event.filter(|_| request.wants_event))
    }

    fn event(self: &Arc<Self>, command: &Command, request: Request<'_>) -> Arc<Event> {
        let name = trace::is_on().then(|| command.name());
        let queue = Some(self.clone());
        Event::new(self.context.clone(), queue, request.command_type, name)
    }

    /// The held commands of this queue that a new command comes after.
    fn predecessors<'a>(
        &self,
        state: &'a State,
        command: &Command,
        wait_list: &[Arc<Event>],
    ) -> impl Iterator<Item = &'a Arc<Event>> + use<'a> {
        let (first, barrier) = if self.is_in_order() {
            (state.held.len().saturating_sub(1), None)
        } else if command.waits_for_whole_queue() && wait_list.is_empty() {
            (0, None)
        } else {
            (state.held.len(), state.barrier.as_ref())
        };
        state.held.range(first..).chain(barrier)
    }

    /// The newest batch that a command comes after, if all its prerequisites are in the stream.
    fn prerequisite_ticket(
        &self,
        state: &State,
        command: &Command,
        wait_list: &[Arc<Event>],
    ) -> Option<Ticket> {
        let mut predecessors = self.predecessors(state, command, wait_list);
        if state.poisoned || predecessors.next().is_some() {
            return None;
        }
        let mut after = state.ticket;
        for event in wait_list {
            match event.decides(self.engine)? {
                Phase::Recorded(ticket) => after = after.max(ticket),
                Phase::Complete => {}
                Phase::Held | Phase::Failed(_) => return None,
            }
        }
        Some(after)
    }

    /// Puts a command in the stream. Gives the batch that it ends with.
    fn record(
        self: &Arc<Self>,
        state: &mut State,
        command: &Command,
        route: Route,
        after: Ticket,
        event: Option<&Arc<Event>>,
    ) -> Result<Ticket> {
        let stream = &self.engine.stream;
        let _residence = self.context.make_resident(command, self.engine)?;
        let after = after.max(command.exposed_ticket(self.engine)?);
        let route = match route {
            Route::Immediate => command.copy_at_once(self.engine)?,
            other => other,
        };
        let ticket = match event {
            None if route == Route::Nothing => after,
            Some(event) if route == Route::Nothing && stream.is_retired(after) => {
                let now = clock::now();
                event.complete((now, now));
                after
            }
            _ => stream.record(command.weight(), |recorder, ticket| {
                let mut started = None;
                if event.is_some_and(|event| event.timed) {
                    started = recorder.commands.write_timestamp()?;
                    recorder.full_barrier();
                }
                if route != Route::Nothing {
                    command.record(self, recorder, ticket)?;
                }
                if let Some(event) = event {
                    let ended = started.and_then(|_| recorder.commands.write_timestamp().ok()?);
                    recorder.epilogues.push(Epilogue::Complete {
                        event: event.clone(),
                        timestamps: started.zip(ended),
                    });
                    event.mark_recorded(ticket);
                }
                Ok(())
            })?,
        };
        state.observable_ticket = match route {
            // Nothing else was waited for, or `after` would be newer than this queue's own work.
            Route::Absorbed if after <= state.ticket => state.observable_ticket,
            _ => state.observable_ticket.max(ticket),
        };
        state.ticket = state.ticket.max(ticket);
        Ok(ticket)
    }

    /// Sends the recorded commands to the device. Held ones follow as soon as they can.
    pub fn flush(&self) {
        let state = self.state.lock();
        let unflushed = state.held.iter().rev();
        unflushed
            .take_while(|event| event.note_submission())
            .for_each(drop);
        let ticket = state.ticket;
        drop(state);
        self.engine.stream.flush(ticket);
    }

    /// Flushes, and sees to it that the commands end even if nobody ever waits for them.
    pub fn abandon(&self) {
        let ticket = self.state.lock().ticket;
        self.engine.stream.watch(ticket);
    }

    /// Waits until every command enqueued so far has ended.
    pub fn finish(&self) -> Result<()> {
        let mut state = self.state.lock();
        if !state.held.is_empty() {
            let held = state.held.clone();
            drop(state);
            for event in held.iter().rev() {
                event.wait_until_released();
            }
            state = self.state.lock();
        }
        let ticket = state.ticket;
        state.poisoned = false;
        drop(state);
        self.wait(ticket)
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.engine.stream.wait(ticket)?;
        self.context.callbacks.catch_up();
        self.fault.lock().take().map_or(Ok(()), Err)
    }

    /// Notes that a command has failed of itself, after the call that enqueued it returned.
    pub(crate) fn raise(&self, fault: Error) {
        log::error(format_args!("{fault}"));
        if self.context.options.error_callback.is_some() {
            let (context, sentence) = (self.context.clone(), fault.message.clone());
            (self.context.callbacks).post(Box::new(move || context.report(&sentence)));
        }
        self.fault.lock().get_or_insert(fault);
    }

    pub(crate) fn fault_code(&self) -> Option<cl_int> {
        self.fault.lock().as_ref().map(|fault| fault.code)
    }

    /// Notes that the application has seen a failure, so that later commands run again. Gives the
    /// cause, if it is known and has not been reported.
    pub(crate) fn forgive(&self) -> Option<Error> {
        let mut state = self.state.lock();
        state.poisoned = false;
        state.forgiven = state.held.len();
        self.fault.lock().take()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.context.queues.fetch_sub(1, Ordering::Relaxed);
    }
}
