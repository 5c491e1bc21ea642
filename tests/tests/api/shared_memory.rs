//! Shared virtual memory, unified shared memory, and the device addresses of buffers.

use clinker_tests::extension;

use crate::raw::*;

const SUM: &str = "
    typedef struct Node { global struct Node *next; long value; } Node;
    kernel void sum(global Node *first) {
        for (global Node *node = first->next; node; node = node->next)
            first->value += node->value++;
    }";

#[test]
fn a_list_that_the_host_links_is_followed_by_a_kernel() {
    let cl = Session::new();
    let (context, queue, launch) = (
        cl.context.get(),
        cl.queue.get(),
        cl.build(SUM).kernel("sum"),
    );
    let nodes = [0; 3]
        .map(|_| call!(clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 4096)).cast::<[usize; 2]>());
    let mapped = |node: *mut [usize; 2], flags: u64, action: &mut dyn FnMut(&mut [usize; 2])| {
        enqueue!(clEnqueueSVMMap(queue, CL_TRUE, flags, node, 16)).unwrap();
        // SAFETY: the node is mapped.
        action(unsafe { &mut *node });
        enqueue!(clEnqueueSVMUnmap(queue, node)).unwrap();
    };
    for (index, node) in nodes.into_iter().enumerate() {
        assert!(!node.is_null() && (node as usize).is_multiple_of(4096));
        let next = nodes.get(index + 1).map_or(0, |next| *next as usize);
        mapped(node, CL_MAP_WRITE, &mut |it| *it = [next, 10 * index]);
    }
    must!(clSetKernelArgSVMPointer(launch.kernel.get(), 0, nodes[0]));
    launch.run([1]);
    launch.run([1]);
    let mut values = Vec::new();
    nodes
        .into_iter()
        .for_each(|node| mapped(node, CL_MAP_READ, &mut |it| values.push(it[1])));
    assert_eq!(values, [62, 12, 22]);
    enqueue!(clEnqueueSVMFree(queue, 3, nodes.as_ptr(), None, NULL))
        .unwrap()
        .wait();
    assert_eq!(
        enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, nodes[0], 16)),
        Err(CL_INVALID_VALUE)
    );
}

/// NVIDIA's device addresses start where a program that is not position-independent has its heap.
#[cfg(target_os = "linux")]
#[test]
fn an_allocation_finds_an_address_past_a_large_heap() {
    if in_child(&[]).is_some() {
        return;
    }
    let (start, length) = (16 << 20, 600 << 20);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: these flags replace no mapping.
    let heap = unsafe { libc::mmap(start as _, length, libc::PROT_NONE, flags, -1, 0) };
    assert_eq!(heap as usize, start);
    let cl = Session::new();
    for _ in 0..3 {
        let address = call!(clSVMAlloc(cl.context.get(), CL_MEM_READ_WRITE, 8000, 0));
        assert!(address as usize >= start + length);
    }
}

#[test]
fn unified_allocations_are_filled_copied_and_described() {
    let cl = Session::new();
    let (context, device, queue) = (cl.context.get(), cl.device.id(), cl.queue.get());
    let on_device = extension!(
        cl,
        c"clDeviceMemAllocINTEL"(context, device, NULL, 64, 0, NULL)
    );
    let on_host = extension!(cl, c"clHostMemAllocINTEL"(context, NULL, 64, 0, NULL));
    let launch = cl
        .build("kernel void k(global int *a) { a[get_global_id(0)]++; }")
        .kernel("k");
    let pattern = 7_i32;
    let codes = [
        extension!(
            cl,
            c"clEnqueueMemFillINTEL"(queue, on_device, &raw const pattern, 4, 64, 0, NULL, NULL)
        ),
        extension!(
            cl,
            c"clSetKernelArgMemPointerINTEL"(launch.kernel.get(), 0, on_device + 4)
        ),
    ];
    assert_eq!(codes.map(|code| code as i32), [CL_SUCCESS; 2]);
    launch.run([2]);
    extension!(
        cl,
        c"clEnqueueMemcpyINTEL"(queue, CL_TRUE, on_host, on_device, 64, 0, NULL, NULL)
    );
    // SAFETY: the host can read its own allocation.
    assert_eq!(unsafe { *(on_host as *const [i32; 4]) }, [7, 8, 8, 7]);

    let types = [on_device + 63, on_host, &raw const pattern as usize].map(|pointer| {
        let mut kind = 0_u32;
        extension!(
            cl,
            c"clGetMemAllocInfoINTEL"(
                context,
                pointer,
                CL_MEM_ALLOC_TYPE_INTEL,
                4,
                &raw mut kind,
                NULL
            )
        );
        kind
    });
    assert_eq!(
        types,
        [
            CL_MEM_TYPE_DEVICE_INTEL,
            CL_MEM_TYPE_HOST_INTEL,
            CL_MEM_TYPE_UNKNOWN_INTEL
        ]
    );
    let freed = [on_device, on_host, on_host]
        .map(|it| extension!(cl, c"clMemBlockingFreeINTEL"(context, it)) as i32);
    assert_eq!(freed, [CL_SUCCESS, CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn a_buffer_is_reached_through_its_device_address() {
    let cl = Session::new();
    let (properties, mut node) = ([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1_u64, 0], [0_u64, 5]);
    let tail = create!(clCreateBufferWithProperties(
        cl.context.get(),
        properties.as_ptr(),
        CL_MEM_COPY_HOST_PTR,
        16,
        node.as_ptr()
    ));
    let tail = Memory(tail.unwrap());
    let head = cl.buffer(&[
        query!(u64, clGetMemObjectInfo(tail.0, CL_MEM_DEVICE_ADDRESS_EXT)),
        1,
    ]);
    cl.build(SUM).kernel("sum").arg(&head).run([1]);
    enqueue!(clEnqueueReadBuffer(
        cl.queue.get(),
        tail.0,
        CL_TRUE,
        0,
        16,
        node.as_mut_ptr()
    ))
    .unwrap();
    assert_eq!([head.read()[1], node[1]], [6, 6]);
}
