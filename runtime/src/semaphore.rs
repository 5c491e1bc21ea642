//! `cl_khr_semaphore`: binary semaphores within one process.
//!
//! The nth wait depends on the event of the nth signal, so between the queues of one device a
//! semaphore costs nothing. A wait that comes first depends on a user event instead, which its
//! signal later completes.

use std::collections::VecDeque;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use crate::{Command, Context, Device, Event, Header, Queue, Request, Result, ensure};

pub struct Semaphore {
    pub header: Header,
    pub context: Arc<Context>,
    pub device: &'static Device,
    /// The list that the semaphore was created with.
    pub property_list: Vec<cl_properties>,
    unpaired: Mutex<Unpaired>,
}

/// At most one of the lists has entries.
#[derive(Default)]
struct Unpaired {
    signals: VecDeque<Arc<Event>>,
    waits: VecDeque<Arc<Event>>,
}

impl Semaphore {
    pub fn new(
        context: Arc<Context>,
        device: &'static Device,
        property_list: Vec<cl_properties>,
    ) -> Result<Arc<Self>> {
        context.index_of(device)?;
        Ok(Arc::new(Self {
            header: Header::default(),
            context,
            device,
            property_list,
            unpaired: Mutex::default(),
        }))
    }

    pub fn is_signaled(&self) -> bool {
        let oldest = self.unpaired.lock().signals.front().cloned();
        oldest.is_some_and(|signal| signal.status() == CL_COMPLETE)
    }

    fn check_all(semaphores: &[Arc<Self>], queue: &Queue, request: Request<'_>) -> Result<()> {
        for semaphore in semaphores {
            let shared = Arc::ptr_eq(&semaphore.context, &queue.context);
            ensure!(
                shared,
                CL_INVALID_CONTEXT,
                "a semaphore is of another context"
            );
            let same = semaphore.device.index == queue.device.index;
            ensure!(
                same,
                CL_INVALID_COMMAND_QUEUE,
                "a semaphore is of another device"
            );
        }
        let failed = request.wait_list.iter().any(|event| event.has_failed());
        ensure!(
            !failed,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an awaited event has failed"
        );
        queue.check_wait_list(request.wait_list)
    }

    pub fn enqueue_signal(
        semaphores: &[Arc<Self>],
        queue: &Arc<Queue>,
        request: Request<'_>,
    ) -> Result<Option<Arc<Event>>> {
        Self::check_all(semaphores, queue, request)?;
        let with_event = Request {
            wants_event: true,
            ..request
        };
        let signal = queue.enqueue(&Command::Nothing, with_event)?;
        for (semaphore, signal) in semaphores.iter().zip(signal.iter().cycle()) {
            let mut unpaired = semaphore.unpaired.lock();
            let Some(wait) = unpaired.waits.pop_front() else {
                unpaired.signals.push_back(signal.clone());
                continue;
            };
            drop(unpaired);
            // Nothing else sets this event, so setting it cannot fail.
            let forward = move |_: &Arc<Event>, status| _ = wait.set_user_status(status);
            signal.add_callback(CL_COMPLETE, Box::new(forward));
        }
        Ok(signal.filter(|_| request.wants_event))
    }

    pub fn enqueue_wait(
        semaphores: &[Arc<Self>],
        queue: &Arc<Queue>,
        request: Request<'_>,
    ) -> Result<Option<Arc<Event>>> {
        // A refused call must consume no signal.
        Self::check_all(semaphores, queue, request)?;
        let signal = |semaphore: &Arc<Self>| {
            let unpaired = &mut *semaphore.unpaired.lock();
            unpaired.signals.pop_front().unwrap_or_else(|| {
                let stand_in = Event::user(queue.context.clone());
                unpaired.waits.push_back(stand_in.clone());
                stand_in
            })
        };
        let signals = semaphores.iter().map(signal);
        let wait_list: Vec<_> = signals.chain(request.wait_list.iter().cloned()).collect();
        let wait_list = &wait_list;
        queue.enqueue(
            &Command::Nothing,
            Request {
                wait_list,
                ..request
            },
        )
    }
}
