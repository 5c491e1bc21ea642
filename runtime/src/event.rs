//! Events: the state of a command, and what waits for it.

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use crate::callbacks::Callback;
use crate::engine::Engine;
use crate::queue::Dependent;
use crate::stream::Ticket;
use crate::{Context, Header, Queue, Result, bail, clock, ensure, trace};

/// Takes the status that is reported.
pub type EventCallback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Waiting on the host, for other events or for the application.
    Held,
    /// In a batch of the queue's device.
    Recorded(Ticket),
    Complete,
    Failed(cl_int),
}

impl Phase {
    fn status(self) -> cl_int {
        match self {
            Self::Held => CL_QUEUED,
            Self::Recorded(_) => CL_SUBMITTED,
            Self::Complete => CL_COMPLETE,
            Self::Failed(code) => code,
        }
    }
}

/// The times of a command on the host's clock, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

struct State {
    phase: Phase,
    profile: Profile,
    /// What the trace calls the command.
    name: Option<Arc<str>>,
    dependents: Vec<Dependent>,
    /// Each with the status that triggers it.
    callbacks: Vec<(cl_int, EventCallback)>,
}

pub struct Event {
    pub header: Header,
    pub context: Arc<Context>,
    /// Absent for a user event.
    pub queue: Option<Arc<Queue>>,
    pub command_type: cl_command_type,
    /// Whether the command's times are measured.
    pub(crate) timed: bool,
    state: Mutex<State>,
    changed: Condvar,
}

impl Event {
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::new(context, None, CL_COMMAND_USER, None)
    }

    pub(crate) fn new(
        context: Arc<Context>,
        queue: Option<Arc<Queue>>,
        command_type: cl_command_type,
        name: Option<Arc<str>>,
    ) -> Arc<Self> {
        let timed = queue.as_ref().is_some_and(|queue| queue.is_timed());
        let profile = Profile {
            queued: if timed { clock::now() } else { 0 },
            ..Profile::default()
        };
        Arc::new(Self {
            header: Header::default(),
            context,
            queue,
            command_type,
            timed,
            state: Mutex::new(State {
                phase: Phase::Held,
                profile,
                name,
                dependents: Vec::new(),
                callbacks: Vec::new(),
            }),
            changed: Condvar::new(),
        })
    }

    fn engine(&self) -> Option<&'static Engine> {
        self.queue.as_ref().map(|queue| queue.engine)
    }

    fn phase(&self) -> Phase {
        self.state.lock().phase
    }

    /// The execution status. Asking makes sure that the command is on its way.
    pub fn status(&self) -> cl_int {
        let Some(queue) = &self.queue else {
            return self.phase().status().min(CL_SUBMITTED);
        };
        if let Phase::Recorded(ticket) = self.phase() {
            queue.engine.stream.flush(ticket);
            queue.engine.stream.poll();
        }
        let status = self.phase().status();
        if status < 0 {
            queue.forgive();
        }
        status
    }

    /// Waits until the command has ended, and tells whether it failed.
    pub fn wait(&self) -> Result<()> {
        let phase = self.wait_for_end();
        self.context.callbacks.catch_up();
        let Phase::Failed(code) = phase else {
            return Ok(());
        };
        let cause = self.queue.as_ref().and_then(|queue| queue.forgive());
        let failed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        match cause {
            Some(cause) => Err(cause.with_code(failed)),
            None => bail!(failed, "an event that was waited for has status {code}"),
        }
    }

    pub(crate) fn wait_for_end(&self) -> Phase {
        match (self.wait_until_released(), self.engine()) {
            (Phase::Recorded(ticket), Some(engine)) => {
                // A failure is in the phase afterwards.
                let _ = engine.stream.wait(ticket);
                self.phase()
            }
            (phase, _) => phase,
        }
    }

    /// Waits until the command is no longer held on the host.
    pub(crate) fn wait_until_released(&self) -> Phase {
        let mut state = self.state.lock();
        (self.changed).wait_while(&mut state, |state| state.phase == Phase::Held);
        state.phase
    }

    pub fn profile(&self) -> Result<Profile> {
        let profiled = self.timed && self.queue.as_ref().is_some_and(|it| it.is_profiling());
        let unavailable = CL_PROFILING_INFO_NOT_AVAILABLE;
        ensure!(profiled, unavailable, "the event's queue has profiling off");
        let status = self.status();
        ensure!(
            status == CL_COMPLETE,
            unavailable,
            "the event has status {status}"
        );
        Ok(self.state.lock().profile)
    }

    /// `clSetUserEventStatus`.
    pub fn set_user_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(
            self.queue.is_none(),
            CL_INVALID_EVENT,
            "this is no user event"
        );
        ensure!(
            status <= CL_COMPLETE,
            CL_INVALID_VALUE,
            "status {status} is neither CL_COMPLETE nor an error"
        );
        let mut state = self.state.lock();
        let unset = state.phase == Phase::Held;
        ensure!(unset, CL_INVALID_OPERATION, "the status was set before");
        match status {
            CL_COMPLETE => self.advance(&mut state, Phase::Complete),
            _ => self.advance(&mut state, Phase::Failed(status)),
        }
        drop(state);
        self.context.callbacks.catch_up();
        Ok(())
    }

    /// Calls back once the status is `trigger` or beyond, which may be at once.
    pub fn add_callback(self: &Arc<Self>, trigger: cl_int, callback: EventCallback) {
        let mut state = self.state.lock();
        let phase = state.phase;
        let status = match self.queue {
            Some(_) => phase.status(),
            None => phase.status().min(CL_SUBMITTED),
        };
        if status <= trigger {
            drop(state);
            return callback(self, if status < 0 { status } else { trigger });
        }
        state.callbacks.push((trigger, callback));
        drop(state);
        self.watch(phase);
    }

    /// Makes a recorded command end without anyone waiting for it.
    fn watch(&self, phase: Phase) {
        if let (Phase::Recorded(ticket), Some(engine)) = (phase, self.engine()) {
            engine.stream.watch(ticket);
        }
    }

    /// The phase, if it lets a command on `engine` go ahead or fail.
    pub(crate) fn decides(&self, engine: &Engine) -> Option<Phase> {
        Some(self.phase()).filter(|&phase| self.is_decisive(phase, engine))
    }

    fn is_decisive(&self, phase: Phase, engine: &Engine) -> bool {
        match phase {
            Phase::Held => false,
            Phase::Recorded(_) => self.engine().is_some_and(|own| std::ptr::eq(own, engine)),
            Phase::Complete | Phase::Failed(_) => true,
        }
    }

    /// Tells `dependent` as soon as the phase is decisive for it.
    pub(crate) fn add_dependent(&self, dependent: Dependent) {
        let mut state = self.state.lock();
        let phase = state.phase;
        if self.is_decisive(phase, dependent.engine()) {
            return dependent.resolve(phase);
        }
        state.dependents.push(dependent);
        drop(state);
        self.watch(phase);
    }

    /// Notes that the command is in a batch. Called before the batch can be submitted.
    pub(crate) fn mark_recorded(self: &Arc<Self>, ticket: Ticket) {
        self.note_submission();
        self.advance(&mut self.state.lock(), Phase::Recorded(ticket));
    }

    /// Takes the time of submission. Tells whether it was wanted and had not been taken.
    pub(crate) fn note_submission(&self) -> bool {
        self.timed && {
            let submitted = &mut self.state.lock().profile.submitted;
            let first = *submitted == 0;
            if first {
                *submitted = clock::now();
            }
            first
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.phase(), Phase::Failed(_))
    }

    /// Ends the command, which ran between two times.
    pub(crate) fn complete(self: &Arc<Self>, (started, ended): (u64, u64)) {
        if let Some(fault) = self.queue.as_ref().and_then(|queue| queue.fault_code()) {
            return self.fail(fault);
        }
        let mut state = self.state.lock();
        let profile = &mut state.profile;
        if profile.submitted == 0 {
            profile.submitted = started.max(profile.queued);
        }
        profile.started = started.max(profile.submitted);
        profile.ended = ended.max(profile.started + 1);
        if let (Some(name), Some(queue)) = (&state.name, &self.queue) {
            let Profile { started, ended, .. } = state.profile;
            trace::device_slice(queue.device.index, name, started, ended);
        }
        self.advance(&mut state, Phase::Complete);
    }

    pub(crate) fn fail(self: &Arc<Self>, code: cl_int) {
        self.advance(&mut self.state.lock(), Phase::Failed(code));
    }

    fn advance(self: &Arc<Self>, state: &mut State, phase: Phase) {
        state.phase = phase;
        self.changed.notify_all();

        let status = phase.status();
        state.callbacks.sort_by_key(|(trigger, _)| -trigger);
        let due = |(trigger, _): &mut (cl_int, _)| status <= *trigger;
        for (trigger, callback) in state.callbacks.extract_if(.., due) {
            let (event, reported) = (self.clone(), if status < 0 { status } else { trigger });
            let callback: Callback = Box::new(move || callback(&event, reported));
            self.context.callbacks.post(callback);
        }
        let decided = |dependent: &mut Dependent| self.is_decisive(phase, dependent.engine());
        for dependent in state.dependents.extract_if(.., decided) {
            dependent.resolve(phase);
        }
    }
}
