//! Background threads, none of which starts before it has work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, OnceLock};

use crossbeam_channel::Sender;
use crossbeam_utils::sync::WaitGroup;
use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// A thread that handles messages in order, for the life of the process.
pub(crate) struct Worker<T> {
    name: &'static str,
    /// Takes a message, and whether it is the last for now.
    handle: fn(T, bool),
    sender: OnceLock<Sender<T>>,
}

impl<T: Send + 'static> Worker<T> {
    pub const fn new(name: &'static str, handle: fn(T, bool)) -> Self {
        Self {
            name,
            handle,
            sender: OnceLock::new(),
        }
    }

    pub fn send(&self, message: T) {
        let sender = self.sender.get_or_init(|| self.start());
        sender.send(message).expect("a worker never stops");
    }

    fn start(&self) -> Sender<T> {
        let (sender, receiver) = crossbeam_channel::unbounded();
        let handle = self.handle;
        let serve = move || {
            for message in &receiver {
                let last = receiver.is_empty();
                // The panic hook has logged the cause, and later messages deserve their turn.
                let _ = catch_unwind(AssertUnwindSafe(|| handle(message, last)));
            }
        };
        let builder = std::thread::Builder::new().name(self.name.to_owned());
        builder.spawn(serve).expect("the host can start a thread");
        sender
    }
}

pub(crate) static PROCESSORS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The threads that help a caller copy. More than eight in all gain nothing from host memory.
pub(crate) static COPIERS: LazyLock<ThreadPool> =
    LazyLock::new(|| pool("clinker-copy", (*PROCESSORS - 1).clamp(1, 7)));

/// The threads that make pipelines ahead of their use, and write the disk cache.
static BUILDERS: LazyLock<ThreadPool> =
    LazyLock::new(|| pool("clinker-build", (*PROCESSORS / 2).clamp(1, 8)));

/// A clone lives in each job of the builders. Absent once the process is exiting.
static JOBS: LazyLock<Mutex<Option<WaitGroup>>> =
    LazyLock::new(|| Mutex::new(Some(WaitGroup::new())));

/// Runs a job that nothing depends on, unless the process is exiting.
pub(crate) fn in_background(job: impl FnOnce() + Send + 'static) {
    if let Some(token) = JOBS.lock().clone() {
        BUILDERS.spawn(move || {
            job();
            drop(token);
        });
    }
}

pub(crate) fn is_exiting() -> bool {
    JOBS.lock().is_none()
}

/// Waits for the background jobs, and refuses new ones.
pub(crate) fn finish_background() {
    let jobs = JOBS.lock().take();
    if let Some(jobs) = jobs {
        jobs.wait();
    }
}

fn pool(name: &'static str, threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(move |_| name.to_owned())
        .stack_size(8 << 20)
        .panic_handler(drop)
        .build()
        .expect("the host can start threads")
}
