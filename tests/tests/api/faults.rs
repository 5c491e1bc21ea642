//! Injected failures of Vulkan give error codes and failed events, and never a hang, a crash, a
//! wrong result or a leak.

use std::ffi::CStr;

use clinker_tests::extension;
use clinker_tests::opencl3::device::get_all_devices;

use crate::raw::*;

type Work = fn(cl_context, cl_device_id) -> Result<(), cl_int>;

fn check(code: cl_int) -> Result<(), cl_int> {
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(code),
    }
}

/// An object, and the call that releases it.
struct Object(*mut c_void, fn(*mut c_void));

impl Drop for Object {
    fn drop(&mut self) {
        self.1(self.0);
    }
}

macro_rules! object {
    ($release:ident, $($create:tt)+) => {
        Object(create!($($create)+)?, |object| must!($release(object)))
    };
}

fn kernel(context: cl_context, source: &CStr) -> Result<Object, cl_int> {
    let text = source.as_ptr();
    let program = object!(
        clReleaseProgram,
        clCreateProgramWithSource(context, 1, &raw const text, NULL)
    );
    check(call!(clBuildProgram(program.0, 0, NULL, NULL, None, NULL)))?;
    Ok(object!(
        clReleaseKernel,
        clCreateKernel(program.0, c"k".as_ptr())
    ))
}

/// An image, profiling, a held launch, staged transfers and a mapping.
fn transfer_and_launch(context: cl_context, device: cl_device_id) -> Result<(), cl_int> {
    let (format, mut bytes) = ([CL_R, CL_UNSIGNED_INT32], noise(600_000, 1));
    let (original, size, start) = (bytes.clone(), bytes.len(), bytes.as_mut_ptr());
    let (copied, pixel) = (CL_MEM_COPY_HOST_PTR, start.wrapping_add(4));

    let queue = object!(
        clReleaseCommandQueue,
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)
    );
    let image = object!(
        clReleaseMemObject,
        clCreateImage2D(context, copied, format.as_ptr(), 1, 1, 0, pixel)
    );
    let buffer = object!(
        clReleaseMemObject,
        clCreateBuffer(context, copied, size, start)
    );
    let source =
        c"kernel void k(image2d_t i, global uint *a) { *a = read_imageui(i, (int2)(0)).x; }";
    let kernel = kernel(context, source)?;
    check(call!(clSetKernelArg(kernel.0, 0, 8, &raw const image.0)))?;
    check(call!(clSetKernelArg(kernel.0, 1, 8, &raw const buffer.0)))?;

    let gate = Event(create!(clCreateUserEvent(context))?);
    enqueue!(clEnqueueTask(queue.0, kernel.0), [&gate])?;
    let read = enqueue!(clEnqueueReadBuffer(
        queue.0, buffer.0, CL_FALSE, 0, size, start
    ));
    gate.set(CL_COMPLETE);
    let (finished, status) = (call!(clFinish(queue.0)), read?.status());
    assert!(status <= CL_COMPLETE);
    check(finished).and(check(status))?;
    assert!(bytes[..4] == original[4..8] && bytes[4..] == original[4..]);

    let flags = CL_MAP_READ;
    let mapped = create!(clEnqueueMapBuffer(
        queue.0, buffer.0, CL_TRUE, flags, 0, size, 0, NULL, NULL
    ))?;
    // SAFETY: that many bytes are mapped there.
    assert!(unsafe { std::slice::from_raw_parts(mapped.cast::<u8>(), size) } == bytes);
    Ok(())
}

/// SVM, imported memory, an image in a buffer, program data, scratch memory and a command buffer.
fn replay_on_shared_memory(context: cl_context, device: cl_device_id) -> Result<(), cl_int> {
    /// Imported memory is used until the buffer's end, which may come after this function's.
    #[repr(align(64))]
    struct Pixels([u32; 16]);
    let pixels = Box::leak(Box::new(Pixels([3; 16]))).0.as_mut_ptr();

    let queue = object!(
        clReleaseCommandQueue,
        clCreateCommandQueue(context, device, 0)
    );
    let buffer = object!(
        clReleaseMemObject,
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 64, pixels)
    );
    // SAFETY: zero is a valid value for every field.
    let mut shape: cl_image_desc = unsafe { std::mem::zeroed() };
    (shape.image_type, shape.image_width) = (CL_MEM_OBJECT_IMAGE1D_BUFFER, 16);
    shape.buffer = buffer.0;
    let format = [CL_R, CL_UNSIGNED_INT32];
    let image = object!(
        clReleaseMemObject,
        clCreateImage(context, 0, format.as_ptr(), &raw const shape, NULL)
    );
    let shared = call!(clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 0));
    if shared.is_null() {
        return Err(CL_OUT_OF_RESOURCES);
    }
    let source = c"constant uint table[] = {2, 3, 5, 7};
        kernel void k(image1d_buffer_t i, global uint *a) {
            volatile uint large[8192];
            uint index = read_imageui(i, 0).x;
            large[index] = table[index];
            *a = large[index];
        }";
    let kernel = kernel(context, source)?;
    check(call!(clSetKernelArg(kernel.0, 0, 8, &raw const image.0)))?;
    check(call!(clSetKernelArgSVMPointer(kernel.0, 1, shared)))?;

    let (cl, one, mut code) = (Session::new(), 1_usize, CL_SUCCESS);
    let commands = extension!(
        cl,
        c"clCreateCommandBufferKHR"(1, &raw const queue.0, NULL, &raw mut code)
    );
    check(code)?;
    let replay = || {
        let size = &raw const one;
        let added = extension!(
            cl,
            c"clCommandNDRangeKernelKHR"(
                commands, NULL, NULL, kernel.0, 1, NULL, size, NULL, 0, NULL, NULL, NULL
            )
        );
        check(added as cl_int)?;
        check(extension!(cl, c"clFinalizeCommandBufferKHR"(commands)) as cl_int)?;
        let enqueued = extension!(
            cl,
            c"clEnqueueCommandBufferKHR"(0, NULL, commands, 0, NULL, NULL)
        );
        check(enqueued as cl_int)
    };
    let replayed = replay();
    extension!(cl, c"clReleaseCommandBufferKHR"(commands));
    replayed?;
    let mut result = 0_u32;
    enqueue!(clEnqueueSVMMemcpy(
        queue.0,
        CL_TRUE,
        &raw mut result,
        shared,
        4
    ))?;
    assert_eq!(result, 7);
    Ok(())
}

/// Does the work in a context of its own, and waits for the end of that.
fn in_context(work: Work) -> Result<(), cl_int> {
    let device = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0];
    let context = create!(clCreateContext(NULL, 1, &raw const device, None, NULL))?;
    let destruction = Destruction::of_context(context);
    let outcome = work(context, device);
    must!(clReleaseContext(context));
    destruction.wait();
    outcome
}

/// Fails each call in turn, until the work no longer reaches the failing one. The work stops at
/// its first error, and releases all that it made.
fn fail_each(setting: &str, imitation: &str, work: Work) {
    for failing in 1.. {
        let number = failing.to_string();
        let settings = [
            (setting, &*number),
            ("CLINKER_IMITATE", imitation),
            ("CLINKER_LOG", "info"),
            ("VK_INSTANCE_LAYERS", ""),
        ];
        let Some(output) = in_child(&settings) else {
            return println!("outcome {:?}", in_context(work));
        };
        let [outcome, log] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let never_opened = outcome.contains(&format!("outcome Err({CL_DEVICE_NOT_AVAILABLE})"));
        assert!(
            never_opened || log.contains("at exit, 0 buffers"),
            "{setting}={failing} leaks:\n{log}"
        );
        if outcome.contains("outcome Ok") {
            println!("{setting}: {} calls", failing - 1);
            return assert!(failing > 1, "nothing was injected");
        }
    }
}

#[test]
fn any_allocation_for_a_launch_may_fail() {
    fail_each("CLINKER_FAIL_ALLOCATION", "discrete", transfer_and_launch);
}

#[test]
fn any_allocation_for_a_replay_may_fail() {
    fail_each("CLINKER_FAIL_ALLOCATION", "", replay_on_shared_memory);
}

#[test]
fn the_device_may_be_lost_at_any_submission_or_wait_of_a_launch() {
    fail_each("CLINKER_LOSE_DEVICE", "discrete", transfer_and_launch);
}

#[test]
fn the_device_may_be_lost_at_any_submission_or_wait_of_a_replay() {
    fail_each("CLINKER_LOSE_DEVICE", "", replay_on_shared_memory);
}

#[test]
fn what_is_never_released_is_counted_at_exit() {
    let Some(output) = in_child(&[("CLINKER_LOG", "info"), ("VK_INSTANCE_LAYERS", "")]) else {
        return std::mem::forget(Session::new().buffer(&[0]));
    };
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(log.contains("at exit, 1 buffers"), "{log}");
}
