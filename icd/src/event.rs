//! Events, and the parameters about them that every enqueue ends with.

use std::ffi::c_void;

use clinker_runtime::{Error, Event, Request};
use smallvec::SmallVec;

use crate::answer::unknown;
use crate::prelude::*;

/// A wait list, and the place for the new command's event.
pub struct Events {
    wait_list: List<Handle<Event>>,
    event: Out<Handle<Event>>,
    blocking: bool,
}

impl Events {
    /// # Safety
    /// The parameters are an entry point's wait list and event.
    pub unsafe fn join(count: u32, first: *mut c_void, event: *mut c_void) -> Self {
        // SAFETY: the caller vouches for all three.
        unsafe { Self::new(List::join(count, first), Out::new(event)) }
    }

    pub fn new(wait_list: List<Handle<Event>>, event: Out<Handle<Event>>) -> Self {
        Self {
            wait_list,
            event,
            blocking: false,
        }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        let blocking = blocking != CL_FALSE;
        Self { blocking, ..self }
    }

    /// Checks the wait list, has `enqueue` enqueue a command, and hands out its event.
    #[inline]
    pub fn request(
        self,
        command_type: cl_command_type,
        enqueue: impl FnOnce(Request<'_>) -> Result<Option<Arc<Event>>>,
    ) -> Result<()> {
        let invalid = |cause: Error| cause.with_code(CL_INVALID_EVENT_WAIT_LIST);
        let mut wait_list = SmallVec::<[_; 4]>::new();
        for event in self.wait_list.optional("events").map_err(invalid)? {
            wait_list.push(event.cloned().map_err(invalid)?);
        }
        let event = enqueue(Request {
            command_type,
            wait_list: &wait_list,
            wants_event: !self.event.is_null(),
            blocking: self.blocking,
        })?;
        if let Some(event) = event {
            self.event.set(Handle::publish(event));
        }
        Ok(())
    }

    #[inline]
    pub fn enqueue(
        self,
        queue: &Arc<Queue>,
        kind: cl_command_type,
        command: Command,
    ) -> Result<()> {
        self.request(kind, |request| queue.enqueue(&command, request))
    }
}

#[entry_point(clCreateUserEvent)]
fn create_user_event(context: Handle<Context>) -> Result<Handle<Event>> {
    Ok(Handle::publish(Event::user(context.cloned()?)))
}

#[entry_point(clSetUserEventStatus)]
fn set_user_event_status(event: Handle<Event>, status: cl_int) -> Result<()> {
    // A callback may release the event before this returns.
    event.cloned()?.set_user_status(status)
}

#[entry_point(clRetainEvent)]
fn retain_event(event: Handle<Event>) -> Result<()> {
    event.retain()
}

#[entry_point(clReleaseEvent)]
fn release_event(event: Handle<Event>) -> Result<()> {
    event.release().map(drop)
}

#[entry_point(clWaitForEvents)]
fn wait_for_events(events: List<Handle<Event>>) -> Result<()> {
    let events = events
        .required("events")?
        .iter()
        .map(|event| event.cloned());
    let events = events.collect::<Result<SmallVec<[_; 4]>>>()?;
    let context = &events[0].context;
    let shared = events
        .iter()
        .all(|event| Arc::ptr_eq(&event.context, context));
    ensure!(
        shared,
        CL_INVALID_CONTEXT,
        "the events are of different contexts"
    );
    // All are waited for, even after one has failed.
    let outcome = events
        .iter()
        .map(|event| event.wait())
        .fold(Ok(()), Result::and);
    outcome.inspect_err(|failure| context.report(&failure.message))
}

#[entry_point(clSetEventCallback)]
fn set_event_callback(
    event: Handle<Event>,
    trigger: cl_int,
    notify: Option<extern "system" fn(Handle<Event>, cl_int, Address)>,
    user_data: Address,
) -> Result<()> {
    let event = event.cloned()?;
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is NULL"))?;
    let known = (CL_COMPLETE..=CL_SUBMITTED).contains(&trigger);
    ensure!(known, CL_INVALID_VALUE, "status {trigger} has no callbacks");
    let callback =
        move |event: &Arc<Event>, status| notify(Handle::of(&**event), status, user_data);
    event.add_callback(trigger, Box::new(callback));
    Ok(())
}

#[entry_point(clGetEventInfo)]
fn get_event_info(handle: Handle<Event>, query: cl_event_info, answer: Answer) -> Result<()> {
    let event = handle.get()?;
    match query {
        CL_EVENT_COMMAND_QUEUE => {
            answer.value(event.queue.as_deref().map_or(Handle::NULL, Handle::of))
        }
        CL_EVENT_CONTEXT => answer.value(Handle::<Context>::of(&event.context)),
        CL_EVENT_COMMAND_TYPE => answer.uint(event.command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => answer.value(event.status()),
        CL_EVENT_REFERENCE_COUNT => answer.uint(handle.reference_count()?),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clGetEventProfilingInfo)]
fn get_profiling_info(
    event: Handle<Event>,
    query: cl_profiling_info,
    answer: Answer,
) -> Result<()> {
    let profile = event.get()?.profile()?;
    answer.ulong(match query {
        CL_PROFILING_COMMAND_QUEUED => profile.queued,
        CL_PROFILING_COMMAND_SUBMIT => profile.submitted,
        CL_PROFILING_COMMAND_START => profile.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => profile.ended,
        _ => return Err(unknown(query)),
    })
}
