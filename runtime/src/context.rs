//! Contexts: a set of open devices, and what their objects share.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Weak};

use opencl_sys::{CL_INVALID_DEVICE, CL_OUT_OF_RESOURCES, cl_context_properties};
use parking_lot::{Mutex, MutexGuard};

use crate::callbacks::{Callback, Callbacks, DestructorList};
use crate::engine::Engine;
use crate::memory::Allocations;
use crate::{Command, Device, Header, Limits, Memory, Result, ensure, error};

/// A memory object has a bit for each device.
const MOST_DEVICES: usize = u64::BITS as usize;

pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

/// Takes the text of one launch, and whether that is all of it.
pub type PrintfCallback = Arc<dyn Fn(&[u8], bool) + Send + Sync>;

/// What the application may choose for a context.
#[derive(Default)]
pub struct ContextOptions {
    /// The list that the context was created with.
    pub property_list: Vec<cl_context_properties>,
    pub error_callback: Option<ErrorCallback>,
    /// Takes the place of standard output.
    pub printf_callback: Option<PrintfCallback>,
    pub printf_buffer_bytes: Option<u32>,
}

pub struct Context {
    pub header: Header,
    pub devices: Vec<&'static Device>,
    pub options: ContextOptions,
    /// One for each device.
    pub(crate) engines: Vec<&'static Engine>,
    pub(crate) callbacks: Arc<Callbacks>,
    pub(crate) allocations: Allocations,
    /// The buffers whose device addresses the application knows.
    pub(crate) addressed: Mutex<Vec<Weak<Memory>>>,
    /// See [`Memory::abandon`].
    pub(crate) abandoned: Mutex<Vec<Arc<Memory>>>,
    /// How many queues there are.
    pub(crate) queues: AtomicUsize,
    /// Held from moving a command's memory to its device until the command is recorded.
    residence: Mutex<()>,
    destructors: DestructorList,
}

impl Context {
    /// Opens the devices. Repeated ones count once.
    pub fn new(listed: &[&'static Device], options: ContextOptions) -> Result<Arc<Self>> {
        let mut devices: Vec<&Device> = Vec::new();
        for device in listed {
            if devices.iter().all(|known| known.index != device.index) {
                devices.push(device);
            }
        }
        ensure!(
            devices.len() <= MOST_DEVICES,
            CL_OUT_OF_RESOURCES,
            "a context can have {MOST_DEVICES} devices, not {}",
            devices.len()
        );
        let engines = devices.iter().map(|device| device.engine());
        Ok(Arc::new(Self {
            header: Header::default(),
            engines: engines.collect::<Result<_>>()?,
            devices,
            options,
            callbacks: Arc::default(),
            allocations: Allocations::default(),
            addressed: Mutex::default(),
            abandoned: Mutex::default(),
            queues: AtomicUsize::new(0),
            residence: Mutex::default(),
            destructors: DestructorList::default(),
        }))
    }

    /// The position of one of the context's devices.
    pub fn index_of(&self, device: &Device) -> Result<usize> {
        let position = self.devices.iter().position(|it| it.index == device.index);
        let name = &device.adapter.name;
        position.ok_or_else(|| error!(CL_INVALID_DEVICE, "{name} is not in the context"))
    }

    /// The greatest value that any of the devices has for a limit.
    pub fn greatest<T: Ord + Default>(&self, limit: impl Fn(&Limits) -> T) -> T {
        let values = self.devices.iter().map(|device| limit(&device.limits));
        values.max().unwrap_or_default()
    }

    /// Tells the application why something failed.
    pub fn report(&self, sentence: &str) {
        if let Some(callback) = &self.options.error_callback {
            callback(sentence);
        }
    }

    pub fn add_destructor(&self, callback: Callback) {
        self.destructors.push(callback);
    }

    /// Frees the objects that were released while they were mapped.
    pub fn free_abandoned(&self) {
        // Their destructors call the application, so the lock is released first.
        let abandoned = std::mem::take(&mut *self.abandoned.lock());
        drop(abandoned);
    }

    /// Brings a command's memory to the device that runs it. The memory stays there while the guard
    /// is held.
    pub(crate) fn make_resident(
        &self,
        command: &Command,
        engine: &Engine,
    ) -> Result<Option<MutexGuard<'_, ()>>> {
        if self.engines.len() == 1 {
            return Ok(None);
        }
        let guard = self.residence.lock();
        command.for_each_memory(&mut |memory, writes| memory.make_resident(engine, writes))?;
        Ok(Some(guard))
    }
}
