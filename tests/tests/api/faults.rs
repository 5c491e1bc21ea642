//! Injected failures of Vulkan give error codes and failed events, and never a hang, a crash, a
//! wrong result or a leak.

use clinker_tests::opencl3::device::get_all_devices;

use crate::raw::*;

const SOURCE: &std::ffi::CStr =
    c"kernel void k(image2d_t i, global uint *a) { *a = read_imageui(i, (int2)(0)).x; }";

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

/// Uses every kind of Vulkan object, and stops at the first error. Releases all that it made.
fn work(context: cl_context, device: cl_device_id) -> Result<(), cl_int> {
    let (format, mut bytes) = ([CL_R, CL_UNSIGNED_INT32], noise(600_000, 1));
    let (original, size, start) = (bytes.clone(), bytes.len(), bytes.as_mut_ptr());
    let (copied, pixel, source) = (CL_MEM_COPY_HOST_PTR, start.wrapping_add(4), SOURCE.as_ptr());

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
    let program = object!(
        clReleaseProgram,
        clCreateProgramWithSource(context, 1, &raw const source, NULL)
    );
    check(call!(clBuildProgram(program.0, 0, NULL, NULL, None, NULL)))?;
    let kernel = object!(clReleaseKernel, clCreateKernel(program.0, c"k".as_ptr()));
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

/// Does the work in a context of its own, and waits for the end of that.
fn work_in_context() -> Result<(), cl_int> {
    let device = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0];
    let context = create!(clCreateContext(NULL, 1, &raw const device, None, NULL))?;
    let destruction = Destruction::of_context(context);
    let outcome = work(context, device);
    must!(clReleaseContext(context));
    destruction.wait();
    outcome
}

/// Fails each call in turn, until the work no longer reaches the failing one.
fn fail_each(setting: &str) {
    for failing in 1.. {
        let number = failing.to_string();
        let settings = [
            (setting, &*number),
            ("CLINKER_IMITATE", "discrete"),
            ("CLINKER_LOG", "info"),
            ("VK_INSTANCE_LAYERS", ""),
        ];
        let Some(output) = in_child(&settings) else {
            return println!("outcome {:?}", work_in_context());
        };
        let [outcome, log] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let never_opened = outcome.contains(&format!("outcome Err({CL_DEVICE_NOT_AVAILABLE})"));
        assert!(
            never_opened || log.contains("at exit, 0 buffers"),
            "{setting}={failing} leaks:\n{log}"
        );
        if outcome.contains("outcome Ok") {
            println!("{setting}: {} calls", failing - 1);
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

#[test]
fn what_is_never_released_is_counted_at_exit() {
    let Some(output) = in_child(&[("CLINKER_LOG", "info"), ("VK_INSTANCE_LAYERS", "")]) else {
        return std::mem::forget(Session::new().buffer(&[0]));
    };
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(log.contains("at exit, 1 buffers"), "{log}");
}
