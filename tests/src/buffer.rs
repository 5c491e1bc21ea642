//! Typed buffers that know their length.

use std::ptr::null_mut;

use bytemuck::Pod;
use opencl3::memory::{self, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

use crate::Session;

pub struct Buffer<T> {
    pub raw: memory::Buffer<T>,
    length: usize,
    session: Session,
}

impl Session {
    /// Makes a buffer that holds a copy of `contents`.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Buffer<T> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let host = contents.as_ptr().cast_mut().cast();
        // SAFETY: `host` points to `contents.len()` elements, which the call only reads.
        let raw = unsafe { memory::Buffer::create(&self.context, flags, contents.len(), host) };
        Buffer {
            raw: raw.expect("clCreateBuffer"),
            length: contents.len(),
            session: self.clone(),
        }
    }

    pub fn zeroed<T: Pod>(&self, length: usize) -> Buffer<T> {
        self.buffer(&vec![T::zeroed(); length])
    }

    /// Makes a buffer whose contents are unspecified.
    pub fn uninitialised<T: Pod>(&self, length: usize) -> Buffer<T> {
        // SAFETY: no host memory is passed.
        let raw =
            unsafe { memory::Buffer::create(&self.context, CL_MEM_READ_WRITE, length, null_mut()) };
        Buffer {
            raw: raw.expect("clCreateBuffer"),
            length,
            session: self.clone(),
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// Returns the contents once all earlier commands have run.
    pub fn read(&self) -> Vec<T> {
        let mut contents = vec![T::zeroed(); self.length];
        let queue = &self.session.queue;
        // SAFETY: the read blocks, so `contents` outlives it.
        unsafe { queue.enqueue_read_buffer(&self.raw, CL_BLOCKING, 0, &mut contents, &[]) }
            .expect("clEnqueueReadBuffer");
        contents
    }

    /// Overwrites the start of the buffer.
    pub fn write(&mut self, contents: &[T]) {
        let queue = &self.session.queue;
        // SAFETY: the write blocks, so `contents` outlives it.
        unsafe { queue.enqueue_write_buffer(&mut self.raw, CL_BLOCKING, 0, contents, &[]) }
            .expect("clEnqueueWriteBuffer");
    }
}
