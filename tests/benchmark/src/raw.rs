//! Commands without events, which is how applications enqueue most of theirs. The wrappers of
//! `opencl3` always ask for one.

use std::ptr::{null, null_mut};

use cl3::OpenClRuntime;
use cl3::types::{cl_command_queue, cl_mem};
use clinker_tests::opencl3::memory::ClMem;
use clinker_tests::{Buffer, Launch, Session};

#[derive(Clone, Copy)]
pub struct Raw {
    pub api: &'static OpenClRuntime,
    pub queue: cl_command_queue,
}

#[track_caller]
pub fn succeeded(status: Option<i32>) {
    assert_eq!(status, Some(0), "an OpenCL call failed");
}

impl Raw {
    pub fn new(cl: &Session) -> Self {
        Self {
            api: cl3::load_library().as_ref().expect("the ICD loader"),
            queue: cl.queue.get(),
        }
    }

    pub fn launch(&self, launch: &Launch, size: usize) {
        let kernel = launch.kernel.get();
        succeeded(self.api.clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            1,
            null(),
            &size,
            null(),
            0,
            null(),
            null_mut(),
        ));
    }

    pub fn set_buffer<T>(&self, launch: &Launch, index: u32, buffer: &Buffer<T>) {
        let handle = buffer.raw.get();
        succeeded(self.api.clSetKernelArg(
            launch.kernel.get(),
            index,
            size_of::<cl_mem>(),
            (&raw const handle).cast(),
        ));
    }

    /// A write that does not block needs `words` to stay as they are until the queue is waited for.
    pub fn write(&self, buffer: &Buffer<u32>, words: &[u32], blocking: bool) {
        let (size, host) = (size_of_val(words), words.as_ptr().cast());
        succeeded(self.api.clEnqueueWriteBuffer(
            self.queue,
            buffer.raw.get(),
            blocking.into(),
            0,
            size,
            host,
            0,
            null(),
            null_mut(),
        ));
    }

    pub fn read(&self, buffer: &Buffer<u32>, words: &mut [u32]) {
        let (size, host) = (size_of_val(words), words.as_mut_ptr().cast());
        succeeded(self.api.clEnqueueReadBuffer(
            self.queue,
            buffer.raw.get(),
            1,
            0,
            size,
            host,
            0,
            null(),
            null_mut(),
        ));
    }
}
