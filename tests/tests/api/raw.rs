//! Calls the C API as an application does, bad arguments included.

pub use std::ffi::c_void;
pub use std::ptr::{null, null_mut};
use std::sync::mpsc;

pub use clinker_tests::opencl3::memory::ClMem;
pub use clinker_tests::{Session, child, in_child};
pub use opencl_sys::*;

/// Calls an entry point, and gives what it returns. Pointers and integers are cast as needed.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {{
        let loader = cl3::load_library().as_ref().expect("no ICD loader");
        loader.$name($($argument as _),*).expect("the loader lacks the function")
    }};
}

/// Calls an entry point that must succeed.
macro_rules! must {
    ($name:ident $arguments:tt) => {
        assert_eq!(call!($name $arguments), CL_SUCCESS, stringify!($name))
    };
}

/// Calls an entry point that ends with `errcode_ret`, and gives its pointer or its error.
macro_rules! create {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = 1;
        let pointer = call!($name($($argument,)* &raw mut code));
        assert_eq!(pointer.is_null(), code != CL_SUCCESS, "{} gave {code}", stringify!($name));
        if code == CL_SUCCESS { Ok(pointer) } else { Err(code) }
    }};
}

/// Calls an entry point that ends with a wait list and an event, and gives the event or the error.
macro_rules! enqueue {
    ($name:ident($($argument:expr),*)) => {
        enqueue!($name($($argument),*), [])
    };
    ($name:ident($($argument:expr),*), $wait_list:expr) => {{
        let (wait_list, mut event): (&[&Event], cl_event) = (&$wait_list, null_mut());
        let handles: Vec<_> = wait_list.iter().map(|event| event.0).collect();
        let first = if handles.is_empty() { null() } else { handles.as_ptr() };
        match call!($name($($argument,)* handles.len(), first, &raw mut event)) {
            CL_SUCCESS => Ok(Event(event)),
            code => Err(code),
        }
    }};
}

/// Asks a query whose answer is one value of exactly this type's size.
macro_rules! query {
    ($type:ty, $name:ident($($argument:expr),*)) => {{
        let (mut value, mut size) = (<$type>::default(), 0_usize);
        must!($name($($argument,)* size_of::<$type>(), &raw mut value, &raw mut size));
        assert_eq!(size, size_of::<$type>());
        value
    }};
}

pub const NULL: usize = 0;

#[derive(Debug, PartialEq)]
pub struct Event(pub cl_event);

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Event {}

impl Event {
    pub fn user(cl: &Session) -> Self {
        Self(create!(clCreateUserEvent(cl.context.get())).unwrap())
    }

    pub fn set(&self, status: cl_int) {
        must!(clSetUserEventStatus(self.0, status));
    }

    pub fn status(&self) -> cl_int {
        query!(
            cl_int,
            clGetEventInfo(self.0, CL_EVENT_COMMAND_EXECUTION_STATUS)
        )
    }

    pub fn wait(&self) -> cl_int {
        call!(clWaitForEvents(1, &raw const self.0))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        must!(clReleaseEvent(self.0));
    }
}

/// A buffer or an image.
#[derive(Debug, PartialEq)]
pub struct Memory(pub cl_mem);

impl Memory {
    pub fn sub_buffer(
        parent: cl_mem,
        flags: u64,
        origin: usize,
        size: usize,
    ) -> Result<Self, cl_int> {
        let (region, kind) = (
            cl_buffer_region { origin, size },
            CL_BUFFER_CREATE_TYPE_REGION,
        );
        create!(clCreateSubBuffer(parent, flags, kind, &raw const region)).map(Self)
    }

    /// The handle as a kernel's argument.
    pub fn argument(&self) -> usize {
        self.0 as usize
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        must!(clReleaseMemObject(self.0));
    }
}

/// Hears of an object's end through its destructor callback.
pub struct Destruction(mpsc::Receiver<()>);

type Destructor = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

impl Destruction {
    fn new(register: impl FnOnce(Destructor, *mut mpsc::Sender<()>)) -> Self {
        extern "C" fn announce(_object: *mut c_void, sender: *mut c_void) {
            // SAFETY: the data is the box that was made below, and there is one call.
            let sender = unsafe { Box::from_raw(sender.cast::<mpsc::Sender<()>>()) };
            let _ = sender.send(());
        }
        let (sender, receiver) = mpsc::channel();
        register(Some(announce), Box::into_raw(Box::new(sender)));
        Self(receiver)
    }

    pub fn of_memory(memory: cl_mem) -> Self {
        Self::new(|callback, data| must!(clSetMemObjectDestructorCallback(memory, callback, data)))
    }

    /// Every object of a context keeps it alive, so this comes after the end of them all.
    pub fn of_context(context: cl_context) -> Self {
        Self::new(|callback, data| must!(clSetContextDestructorCallback(context, callback, data)))
    }

    pub fn wait(self) {
        let patience = std::time::Duration::from_secs(30);
        self.0.recv_timeout(patience).expect("the object is leaked");
    }
}

/// A session with the same context and device, and a new queue.
pub fn with_queue(cl: &Session, properties: cl_command_queue_properties) -> Session {
    use clinker_tests::opencl3::command_queue::CommandQueue;
    let queue = CommandQueue::create_default_with_properties(&cl.context, properties, 0);
    Session {
        queue: queue.unwrap().into(),
        ..cl.clone()
    }
}

/// Bytes that repeat with no short period.
pub fn noise(length: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
