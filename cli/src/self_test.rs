//! What `clinker doctor` does through the system's ICD loader, as any application would.

use std::ptr::null_mut;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const GROUP_SIZE: usize = 32;
const ITEMS: usize = 4096;

/// Uses local memory, a barrier, narrow stores and 64-bit arithmetic.
const SOURCE: &str = "
kernel void mirror(global ushort *out)
{
    local uint squares[32];
    squares[get_local_id(0)] = get_global_id(0) * get_global_id(0) * 0x100000001ul >> 32;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = squares[31 - get_local_id(0)];
}";

pub fn platform_names() -> Result<Vec<String>> {
    match get_platforms() {
        Ok(platforms) => Ok(platforms
            .iter()
            .flat_map(|platform| platform.name())
            .collect()),
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Ok(Vec::new()),
        Err(error) => bail!("libOpenCL.so.1 does not work ({error})"),
    }
}

pub fn run(index: usize) -> Result<()> {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let device = Device::new(
        *devices
            .get(index)
            .context("the loader does not list the device")?,
    );
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;

    let start = Instant::now();
    let program = Program::create_and_build_from_source(&context, SOURCE, "");
    let kernel = Kernel::create(&program.map_err(|log| anyhow!(log))?, "mirror")?;
    let mut results = [0_u16; ITEMS];
    // SAFETY: the kernel writes `ITEMS` elements of a buffer that long, and the read blocks.
    unsafe {
        let buffer = Buffer::<u16>::create(&context, CL_MEM_WRITE_ONLY, ITEMS, null_mut())?;
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_global_work_size(ITEMS)
            .set_local_work_size(GROUP_SIZE)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut results, &[])?;
    }
    for (item, result) in results.into_iter().enumerate() {
        let expected = (item ^ (GROUP_SIZE - 1)).pow(2) as u16;
        ensure!(
            result == expected,
            "work-item {item} gave {result}, not {expected}"
        );
    }
    println!(
        "a kernel built and gave the right result in {:.0?}",
        start.elapsed()
    );
    Ok(())
}
