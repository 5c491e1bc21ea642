//! Runs the application's callbacks on a thread of their own, and so never under a lock of ours or
//! inside an unrelated call of the application's.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::worker::Worker;

pub type Callback = Box<dyn FnOnce() + Send + Sync>;

/// How long a wait lingers for callbacks. Without a bound, an application that waits while holding
/// a lock that its callback takes would hang.
const PATIENCE: Duration = Duration::from_secs(1);

thread_local!(static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) });

static THREAD: Worker<(Pending, Callback)> =
    Worker::new("clinker-callback", |(_pending, callback), _| {
        IS_CALLBACK_THREAD.set(true);
        callback();
    });

/// Counts as a callback that has not run, until it is dropped.
pub(crate) struct Pending(Arc<Callbacks>);

impl Drop for Pending {
    fn drop(&mut self) {
        let _guard = self.0.lock.lock();
        self.0.finished.fetch_add(1, Ordering::Release);
        self.0.progress.notify_all();
    }
}

/// The callbacks of one context.
#[derive(Default)]
pub(crate) struct Callbacks {
    posted: AtomicU64,
    finished: AtomicU64,
    lock: Mutex<()>,
    progress: Condvar,
}

impl Callbacks {
    pub fn expect(self: &Arc<Self>) -> Pending {
        self.posted.fetch_add(1, Ordering::AcqRel);
        Pending(self.clone())
    }

    pub fn post(self: &Arc<Self>, callback: Callback) {
        THREAD.send((self.expect(), callback));
    }

    /// Waits for those posted so far, since applications expect a finished command's callbacks to
    /// have run.
    pub fn catch_up(&self) {
        let posted = self.posted.load(Ordering::Acquire);
        let behind = |_: &mut ()| self.finished.load(Ordering::Acquire) < posted;
        if behind(&mut ()) && !IS_CALLBACK_THREAD.get() {
            (self.progress).wait_while_for(&mut self.lock.lock(), behind, PATIENCE);
        }
    }
}

/// An object's destructor callbacks, which run in reverse order when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Destructors {
    list: Arc<DestructorList>,
    callbacks: Arc<Callbacks>,
}

impl Destructors {
    pub fn new(list: DestructorList, callbacks: Arc<Callbacks>) -> Self {
        let list = Arc::new(list);
        Self { list, callbacks }
    }

    /// Drops this clone on the callback thread.
    pub fn post(self) {
        let Self { list, callbacks } = self;
        callbacks.post(Box::new(|| drop(list)));
    }
}

/// Callbacks that run in reverse order when the list is dropped.
#[derive(Default)]
pub(crate) struct DestructorList(Mutex<Vec<Callback>>);

impl DestructorList {
    pub fn push(&self, callback: Callback) {
        self.0.lock().push(callback);
    }

    pub fn is_empty(&mut self) -> bool {
        self.0.get_mut().is_empty()
    }
}

impl Drop for DestructorList {
    fn drop(&mut self) {
        while let Some(callback) = self.0.get_mut().pop() {
            callback();
        }
    }
}
