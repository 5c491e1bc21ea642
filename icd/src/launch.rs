//! Launching kernels.

use std::ffi::c_void;

use clinker_runtime::{Kernel, NdRange};

use crate::prelude::*;

/// The number of dimensions, then the offsets, global sizes and local sizes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Grid {
    pub dimensions: cl_uint,
    pub arrays: [In<usize>; 3],
}

impl Grid {
    /// # Safety
    /// Each pointer is NULL, or points at a size for each dimension.
    pub unsafe fn join(
        dimensions: u32,
        offset: *mut c_void,
        global: *mut c_void,
        local: *mut c_void,
    ) -> Self {
        // SAFETY: the caller vouches for the pointers.
        let arrays = [offset, global, local].map(|array| unsafe { In::new(array) });
        Self { dimensions, arrays }
    }

    /// The three arrays, with the unused axes filled in.
    pub fn read(self) -> Result<[Option<[usize; 3]>; 3]> {
        let count = self.dimensions as usize;
        let valid = (1..=3).contains(&count);
        ensure!(
            valid,
            CL_INVALID_WORK_DIMENSION,
            "a range cannot have {count} dimensions"
        );
        Ok([(0, 0), (1, 1), (2, 1)].map(|(array, unused)| {
            // SAFETY: each array has a size for each dimension.
            let given = unsafe { self.arrays[array].array(count) }?;
            Some([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(unused)))
        }))
    }

    pub fn range(self) -> Result<NdRange> {
        let [offset, global, local] = self.read()?;
        Ok(NdRange {
            dimensions: self.dimensions,
            offset: offset.unwrap_or_default(),
            global: global.unwrap_or_default(),
            local,
        })
    }
}

fn launch(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    range: Result<NdRange>,
    (command_type, events): (cl_command_type, Events),
) -> Result<()> {
    let (queue, kernel) = (queue.get()?, kernel.get()?);
    // A launch is large, so it is used where it was made.
    let command = kernel.launch(&queue, &mut kernel.arguments.lock(), &range?);
    let command = command.as_ref().map_err(Clone::clone)?;
    events.request(command_type, |request| queue.enqueue(command, request))
}

#[entry_point(clEnqueueNDRangeKernel)]
fn enqueue_range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    grid: Grid,
    events: Events,
) -> Result<()> {
    launch(
        queue,
        kernel,
        grid.range(),
        (CL_COMMAND_NDRANGE_KERNEL, events),
    )
}

#[entry_point(clEnqueueTask)]
fn enqueue_task(queue: Handle<Queue>, kernel: Handle<Kernel>, events: Events) -> Result<()> {
    let range = NdRange {
        dimensions: 1,
        offset: [0; 3],
        global: [1; 3],
        local: Some([1; 3]),
    };
    launch(queue, kernel, Ok(range), (CL_COMMAND_TASK, events))
}

/// The grid's last array is the result.
#[entry_point(clGetKernelSuggestedLocalWorkSize)]
fn suggest_local_size(queue: Handle<Queue>, kernel: Handle<Kernel>, grid: Grid) -> Result<()> {
    let (queue, kernel) = (queue.get()?, kernel.get()?);
    let [offset, global, result] = grid.arrays;
    let arrays = [offset, global, In::NULL];
    let range = Grid { arrays, ..grid }.range()?;
    ensure!(
        !range.is_empty(),
        CL_INVALID_GLOBAL_WORK_SIZE,
        "the global size is NULL or zero"
    );
    ensure!(
        !result.is_null(),
        CL_INVALID_VALUE,
        "the result's pointer is NULL"
    );
    let local = kernel.suggested_local_size(&queue, &range)?;
    for (axis, size) in local.into_iter().enumerate().take(grid.dimensions as usize) {
        // SAFETY: this parameter has room for a size for each dimension.
        unsafe { result.into_out().set_element(axis, size as usize) };
    }
    Ok(())
}
