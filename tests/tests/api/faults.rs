//! Injected failures of Vulkan give error codes and failed events, and never a hang, a crash or a
//! wrong result.

use clinker_tests::opencl3::device::get_all_devices;

use crate::raw::*;

/// Uses every kind of Vulkan object, and stops at the first error. Releases nothing.
fn work() -> Result<(), cl_int> {
    let check = |code| {
        if code == CL_SUCCESS {
            Ok(())
        } else {
            Err(code)
        }
    };
    let device = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0];
    let context = create!(clCreateContext(NULL, 1, &raw const device, None, NULL))?;
    let queue = create!(clCreateCommandQueue(
        context,
        device,
        CL_QUEUE_PROFILING_ENABLE
    ))?;
    let (format, mut bytes) = ([CL_R, CL_UNSIGNED_INT32], noise(600_000, 1));
    let original = bytes.clone();
    let image = create!(clCreateImage2D(
        context,
        CL_MEM_COPY_HOST_PTR,
        format.as_ptr(),
        1,
        1,
        0,
        bytes[4..].as_ptr()
    ))?;
    let buffer = create!(clCreateBuffer(
        context,
        CL_MEM_COPY_HOST_PTR,
        bytes.len(),
        bytes.as_ptr()
    ))?;
    let source =
        c"kernel void k(image2d_t i, global uint *a) { *a = read_imageui(i, (int2)(0)).x; }"
            .as_ptr();
    let program = create!(clCreateProgramWithSource(
        context,
        1,
        &raw const source,
        NULL
    ))?;
    check(call!(clBuildProgram(program, 0, NULL, NULL, None, NULL)))?;
    let kernel = create!(clCreateKernel(program, c"k".as_ptr()))?;
    check(call!(clSetKernelArg(kernel, 0, 8, &raw const image)))?;
    check(call!(clSetKernelArg(kernel, 1, 8, &raw const buffer)))?;

    let gate = Event(create!(clCreateUserEvent(context))?);
    enqueue!(clEnqueueTask(queue, kernel), [&gate])?;
    let read = enqueue!(clEnqueueReadBuffer(
        queue,
        buffer,
        CL_FALSE,
        0,
        bytes.len(),
        bytes.as_mut_ptr()
    ))?;
    gate.set(CL_COMPLETE);
    let finished = call!(clFinish(queue));
    assert!(read.status() <= CL_COMPLETE);
    check(finished).and(check(read.status()))?;
    assert!(bytes[..4] == original[4..8] && bytes[4..] == original[4..]);
    Ok(())
}

/// Fails each call in turn, until the work no longer reaches the failing one.
fn fail_each(setting: &str) {
    for failing in 1.. {
        let number = failing.to_string();
        let settings = [
            (setting, &*number),
            ("CLINKER_IMITATE", "discrete"),
            ("VK_INSTANCE_LAYERS", ""),
        ];
        let Some(output) = in_child(&settings) else {
            return println!("outcome {:?}", work());
        };
        if String::from_utf8_lossy(&output.stdout).contains("outcome Ok") {
            return assert!(failing > 3, "nothing was injected");
        }
    }
}

#[test]
fn any_allocation_may_fail() {
    fail_each("CLINKER_FAIL_ALLOCATION");
}

#[test]
fn the_device_may_be_lost_at_any_submission_or_wait() {
    fail_each("CLINKER_LOSE_DEVICE");
}
