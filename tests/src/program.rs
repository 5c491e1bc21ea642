//! Building programs and launching their kernels.

use std::ptr::null;

use bytemuck::Pod;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::ClMem;
use opencl3::program;

use crate::{Buffer, Session};

pub struct Program {
    pub raw: program::Program,
    session: Session,
}

impl Session {
    pub fn build(&self, source: &str) -> Program {
        self.build_with(source, "")
    }

    pub fn build_with(&self, source: &str, options: &str) -> Program {
        self.try_build(source, options)
            .unwrap_or_else(|log| panic!("the program does not build:\n{log}"))
    }

    /// Builds a program, or returns the error code's name and the build log.
    pub fn try_build(&self, source: &str, options: &str) -> Result<Program, String> {
        let raw = program::Program::create_from_source(&self.context, source)
            .expect("clCreateProgramWithSource");
        self.build_raw(raw, options)
    }

    /// As [`Self::try_build`], for a program that was made in any way.
    pub fn build_raw(&self, mut raw: program::Program, options: &str) -> Result<Program, String> {
        let outcome = raw.build(&[self.device.id()], options);
        let program = Program {
            raw,
            session: self.clone(),
        };
        match outcome {
            Ok(()) => Ok(program),
            Err(error) => Err(format!("{error}\n{}", program.log())),
        }
    }
}

impl Program {
    pub fn log(&self) -> String {
        let log = self.raw.get_build_log(self.session.device.id());
        log.expect("CL_PROGRAM_BUILD_LOG")
    }

    /// Starts describing a launch. Give the arguments in order, then call [`Launch::run`].
    pub fn kernel(&self, name: &str) -> Launch {
        let kernel = Kernel::create(&self.raw, name)
            .unwrap_or_else(|error| panic!("clCreateKernel({name}): {error}"));
        Launch {
            kernel,
            session: self.session.clone(),
            next_argument: 0,
            local_size: None,
            offset: None,
        }
    }
}

/// A kernel with its arguments. It can be run any number of times.
pub struct Launch {
    pub kernel: Kernel,
    session: Session,
    next_argument: u32,
    local_size: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
}

impl Launch {
    /// Passes a buffer.
    pub fn arg<T>(self, buffer: &Buffer<T>) -> Self {
        self.memory(&buffer.raw)
    }

    /// Passes any memory object, such as an image.
    pub fn memory(self, object: &impl ClMem) -> Self {
        self.value(object.get() as usize)
    }

    /// Passes a scalar, a vector (as an array) or a struct.
    pub fn value<T: Pod>(mut self, value: T) -> Self {
        // SAFETY: `value` is plain data, and the implementation checks its size.
        unsafe { self.kernel.set_arg(self.next_argument, &value) }.expect("clSetKernelArg");
        self.next_argument += 1;
        self
    }

    /// Passes `bytes` of local memory.
    pub fn local_memory(mut self, bytes: usize) -> Self {
        // SAFETY: no host memory is passed.
        unsafe { self.kernel.set_arg_local_buffer(self.next_argument, bytes) }
            .expect("clSetKernelArg");
        self.next_argument += 1;
        self
    }

    pub fn local_size<const DIMENSIONS: usize>(mut self, size: [usize; DIMENSIONS]) -> Self {
        self.local_size = Some(size.to_vec());
        self
    }

    pub fn offset<const DIMENSIONS: usize>(mut self, offset: [usize; DIMENSIONS]) -> Self {
        self.offset = Some(offset.to_vec());
        self
    }

    /// Enqueues the kernel, without waiting for it.
    pub fn run<const DIMENSIONS: usize>(&self, global_size: [usize; DIMENSIONS]) -> Event {
        let pointer = |sizes: &Option<Vec<usize>>| match sizes {
            Some(sizes) => {
                assert_eq!(sizes.len(), DIMENSIONS, "the dimensions disagree");
                sizes.as_ptr()
            }
            None => null(),
        };
        // SAFETY: each array is null or has `DIMENSIONS` elements.
        unsafe {
            self.session.queue.enqueue_nd_range_kernel(
                self.kernel.get(),
                DIMENSIONS as u32,
                pointer(&self.offset),
                global_size.as_ptr(),
                pointer(&self.local_size),
                &[],
            )
        }
        .expect("clEnqueueNDRangeKernel")
    }
}
