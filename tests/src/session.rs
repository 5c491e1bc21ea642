//! The device under test, with a context and an in-order queue on it.

use std::sync::{Arc, LazyLock};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};

/// Found once, because some implementations cannot be started from two threads at a time.
static FIRST_DEVICE: LazyLock<Device> = LazyLock::new(|| {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).expect("no OpenCL platform was found");
    Device::new(*devices.first().expect("no OpenCL device was found"))
});

/// A context and a queue on one device. Clones share them.
#[derive(Clone)]
pub struct Session {
    pub device: Device,
    pub context: Arc<Context>,
    pub queue: Arc<CommandQueue>,
}

impl Session {
    /// Opens the first device of the first platform that has one.
    pub fn new() -> Self {
        Self::on(*FIRST_DEVICE)
    }

    pub fn on(device: Device) -> Self {
        let context = Context::from_device(&device).expect("clCreateContext");
        Self::in_context(context)
    }

    /// Makes a queue on the first device of a context that the caller has set up.
    pub fn in_context(context: Context) -> Self {
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0)
            .expect("clCreateCommandQueueWithProperties");
        Self {
            device: Device::new(context.default_device()),
            context: Arc::new(context),
            queue: Arc::new(queue),
        }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        let extensions = self.device.extensions().expect("CL_DEVICE_EXTENSIONS");
        extensions.split(' ').any(|extension| extension == name)
    }

    /// Waits for everything that has been enqueued.
    pub fn finish(&self) {
        self.queue.finish().expect("clFinish");
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}
