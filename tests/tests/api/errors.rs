//! Bad calls get the specified code and a sentence, and change nothing.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use clinker_tests::opencl3::context::Context;

use crate::images::image;
use crate::raw::*;

#[test]
fn a_handle_of_the_wrong_kind_is_refused() {
    let cl = Session::new();
    let (context, queue, buffer) = (cl.context.get(), cl.queue.get(), cl.buffer(&[0]));
    assert_eq!(call!(clFinish(context)), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(call!(clRetainContext(queue)), CL_INVALID_CONTEXT);
    assert_eq!(call!(clReleaseKernel(buffer.raw.get())), CL_INVALID_KERNEL);
    assert_eq!(enqueue!(clEnqueueTask(queue, NULL)), Err(CL_INVALID_KERNEL));
    assert_eq!(
        create!(clCreateCommandQueue(context, queue, 0)),
        Err(CL_INVALID_DEVICE)
    );
    assert_eq!(
        call!(clEnqueueMarkerWithWaitList(
            queue,
            1,
            &raw const queue,
            NULL
        )),
        CL_INVALID_EVENT_WAIT_LIST
    );
}

#[test]
fn ranges_that_overflow_or_overlap_are_refused() {
    let cl = Session::new();
    let (buffer, queue, mut out) = (cl.buffer(&[1_u8; 512]), cl.queue.get(), [0_u8; 8]);
    let (handle, out, most) = (buffer.raw.get(), out.as_mut_ptr(), usize::MAX);
    assert_eq!(
        enqueue!(clEnqueueReadBuffer(queue, handle, CL_TRUE, most, 2, out)),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(
        enqueue!(clEnqueueWriteBuffer(queue, handle, CL_TRUE, 508, 8, out)),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(
        enqueue!(clEnqueueCopyBuffer(queue, handle, handle, 0, 4, 8)),
        Err(CL_MEM_COPY_OVERLAP)
    );
    assert_eq!(
        enqueue!(clEnqueueFillBuffer(queue, handle, out, 3, 0, 6)),
        Err(CL_INVALID_VALUE)
    );
    let (zero, region) = ([0_usize; 3], [2_usize, 1 << 32, 1 << 32]);
    let (zero, region) = (zero.as_ptr(), region.as_ptr());
    let rectangle = enqueue!(clEnqueueWriteBufferRect(
        queue, handle, CL_TRUE, zero, zero, region, 0, 0, 0, 0, out
    ));
    assert_eq!(rectangle, Err(CL_INVALID_VALUE));
    assert_eq!(
        Memory::sub_buffer(handle, 0, 128, most),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(
        Memory::sub_buffer(handle, 0, 4, 4),
        Err(CL_MISALIGNED_SUB_BUFFER_OFFSET)
    );
    assert_eq!(buffer.read(), [1; 512]);
}

#[test]
fn bad_memory_objects_are_refused() {
    let cl = Session::new();
    let buffer =
        |flags: u64, size: usize| create!(clCreateBuffer(cl.context.get(), flags, size, NULL));
    assert_eq!(buffer(0, 0), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(buffer(0, usize::MAX), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(
        buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(buffer(CL_MEM_COPY_HOST_PTR, 4), Err(CL_INVALID_HOST_PTR));

    let image = |format, size| image(&cl, CL_MEM_OBJECT_IMAGE2D, format, size, (null_mut(), 0));
    assert_eq!(
        image([u32::MAX, CL_FLOAT], [1; 3]),
        Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    );
    assert_eq!(
        image([CL_RGBx, CL_UNORM_SHORT_565], [1; 3]),
        Err(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    );
    assert_eq!(
        image([CL_R, CL_FLOAT], [usize::MAX, 1, 1]),
        Err(CL_INVALID_IMAGE_SIZE)
    );
}

#[test]
fn bad_launches_are_refused() {
    let cl = Session::new();
    let program = cl.build("kernel void k(int n, local int *shared) { shared[0] = n; }");
    let launch = program.kernel("k");
    let (queue, kernel, value) = (cl.queue.get(), launch.kernel.get(), 0_u64);
    let run = |dimensions: u32, offset: usize, global: usize, local: usize| {
        enqueue!(clEnqueueNDRangeKernel(
            queue,
            kernel,
            dimensions,
            &raw const offset,
            &raw const global,
            &raw const local
        ))
        .map(drop)
    };
    assert_eq!(run(1, 0, 4, 2), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(
        call!(clSetKernelArg(kernel, 2, 4, &raw const value)),
        CL_INVALID_ARG_INDEX
    );
    assert_eq!(
        call!(clSetKernelArg(kernel, 0, 8, &raw const value)),
        CL_INVALID_ARG_SIZE
    );
    assert_eq!(
        call!(clSetKernelArg(kernel, 1, 8, &raw const value)),
        CL_INVALID_ARG_VALUE
    );
    let _launch = launch.value(1).local_memory(usize::MAX);
    assert_eq!(run(1, 0, 4, 2), Err(CL_OUT_OF_RESOURCES));
    must!(clSetKernelArg(kernel, 1, 4, NULL));
    assert_eq!(run(0, 0, 4, 2), Err(CL_INVALID_WORK_DIMENSION));
    assert_eq!(run(1, 0, 4, 3), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(run(1, 0, 4, 0), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(run(1, usize::MAX, 4, 2), Err(CL_INVALID_GLOBAL_OFFSET));
    assert_eq!(run(1, 0, usize::MAX, 1), Err(CL_OUT_OF_RESOURCES));
    assert_eq!(run(1, 0, 0, 2), Ok(()));
}

#[test]
fn the_context_hears_the_cause() {
    unsafe extern "C" fn hear(
        sentence: *const c_char,
        _: *const c_void,
        _: usize,
        data: *mut c_void,
    ) {
        // SAFETY: the data is the mutex below, and the sentence ends in NUL.
        let (heard, sentence) =
            unsafe { (&*data.cast::<Mutex<String>>(), CStr::from_ptr(sentence)) };
        *heard.lock().unwrap() += sentence.to_str().unwrap();
    }
    let heard = Mutex::new(String::new());
    let data = (&raw const heard).cast_mut().cast();
    let context = Context::from_devices(&[Session::new().device.id()], &[], Some(hear), data);
    let cl = Session::in_context(context.unwrap());
    Memory::sub_buffer(cl.buffer(&[0_u8; 200]).raw.get(), 0, 128, 100).unwrap_err();
    assert_eq!(
        *heard.lock().unwrap(),
        "clCreateSubBuffer failed with -30: bytes 128..228 are outside a buffer of 200 bytes"
    );
}
