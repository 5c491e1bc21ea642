//! Command buffers, shared virtual memory and unified shared memory. A row is left out for an
//! implementation that lacks the feature.

use std::ptr::{null, null_mut};

use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE};
use clinker_tests::extension;

use crate::bench::{Bench, median, seconds, time};
use crate::dispatch::{CHAIN, ITEMS, SOURCE};
use crate::raw::{Raw, succeeded};

const GROUP: &str = "Extensions";
const BYTES: usize = 4 * ITEMS;

pub fn run(bench: &Bench) {
    let cl = &bench.cl;
    if cl.has_extension("cl_khr_command_buffer") {
        command_buffer(bench);
    }
    if cl.device.svm_mem_capability() != 0 {
        bench.row(GROUP, "SVM: map, change, unmap, launch", || {
            shared_virtual(bench)
        });
    }
    if cl.has_extension("cl_intel_unified_shared_memory") {
        bench.row(GROUP, "USM: copy in, launch, copy out", || unified(bench));
    }
}

fn command_buffer(bench: &Bench) {
    let replay = |host_only: bool| {
        let (cl, size) = (&bench.cl, ITEMS);
        let (queue, numbers) = (cl.queue.get(), cl.zeroed::<u32>(ITEMS));
        let launch = cl.build(SOURCE).kernel("increment").arg(&numbers);
        let buffer = extension!(cl, c"clCreateCommandBufferKHR"(1, &raw const queue, 0, 0));
        for _ in 0..CHAIN {
            extension!(
                cl,
                c"clCommandNDRangeKernelKHR"(
                    buffer,
                    0,
                    0,
                    launch.kernel.get(),
                    1,
                    0,
                    &raw const size,
                    0,
                    0,
                    0,
                    0,
                    0
                )
            );
        }
        extension!(cl, c"clFinalizeCommandBufferKHR"(buffer));
        let mut increments = 0;
        let result = median(|| {
            let host = seconds(|| {
                extension!(cl, c"clEnqueueCommandBufferKHR"(0, 0, buffer, 0, 0, 0));
                cl.queue.flush().expect("clFlush");
            });
            increments += CHAIN as u32;
            let device = seconds(|| cl.finish());
            if host_only { host } else { host + device }
        });
        extension!(cl, c"clReleaseCommandBufferKHR"(buffer));
        assert_eq!(numbers.read(), [increments; ITEMS]);
        result
    };
    bench.row(GROUP, "Replay 1,000 launches, host time", || replay(true));
    bench.row(GROUP, "Replay 1,000 launches, to the end", || replay(false));
}

fn shared_virtual(bench: &Bench) -> f64 {
    let (cl, raw) = (&bench.cl, Raw::new(&bench.cl));
    let (Raw { api, queue }, launch) = (raw, cl.build(SOURCE).kernel("increment"));
    let memory = api.clSVMAlloc(cl.context.get(), CL_MEM_READ_WRITE, BYTES, 0);
    let memory = memory.filter(|it| !it.is_null()).expect("clSVMAlloc");
    succeeded(api.clSetKernelArgSVMPointer(launch.kernel.get(), 0, memory));
    let mut expected = None;
    let result = time(|| {
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        succeeded(api.clEnqueueSVMMap(queue, 1, flags, memory, BYTES, 0, null(), null_mut()));
        // SAFETY: the allocation is mapped.
        let first = unsafe { &mut *memory.cast::<u32>() };
        assert!(expected.is_none_or(|expected| expected == *first));
        *first = first.wrapping_mul(3);
        expected = Some(first.wrapping_add(1));
        succeeded(api.clEnqueueSVMUnmap(queue, memory, 0, null(), null_mut()));
        raw.launch(&launch, ITEMS);
    });
    cl.finish();
    api.clSVMFree(cl.context.get(), memory);
    result
}

fn unified(bench: &Bench) -> f64 {
    let (cl, raw) = (&bench.cl, Raw::new(&bench.cl));
    let (context, launch) = (cl.context.get(), cl.build(SOURCE).kernel("increment"));
    let memory = extension!(
        cl,
        c"clDeviceMemAllocINTEL"(context, cl.device.id(), 0, BYTES, 0, 0)
    );
    extension!(
        cl,
        c"clSetKernelArgMemPointerINTEL"(launch.kernel.get(), 0, memory)
    );
    let mut numbers = [0_u32; ITEMS];
    let result = time(|| {
        let before = numbers;
        extension!(
            cl,
            c"clEnqueueMemcpyINTEL"(raw.queue, 0, memory, before.as_ptr(), BYTES, 0, 0, 0)
        );
        raw.launch(&launch, ITEMS);
        extension!(
            cl,
            c"clEnqueueMemcpyINTEL"(raw.queue, 1, numbers.as_mut_ptr(), memory, BYTES, 0, 0, 0)
        );
        assert_eq!(numbers, before.map(|number| number + 1));
    });
    extension!(cl, c"clMemBlockingFreeINTEL"(context, memory));
    result
}
