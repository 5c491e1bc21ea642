//! Command buffers and semaphores.

use clinker_tests::extension;

use crate::raw::*;

/// Calls an extension's function that must succeed.
macro_rules! succeed {
    ($($call:tt)+) => {
        assert_eq!(extension!($($call)+) as i32, CL_SUCCESS)
    };
}

#[test]
fn an_update_leaves_an_earlier_enqueue_as_it_was() {
    let cl = Session::new();
    let program = cl.build("kernel void k(global int *a, int digit) { *a = *a * 10 + digit; }");
    let (number, copy, gate) = (cl.buffer(&[0]), cl.buffer(&[0]), Event::user(&cl));
    let launch = program.kernel("k").arg(&number).value(1);
    let flags = CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;
    let (queue, properties) = (cl.queue.get(), [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0]);
    let buffer = extension!(
        cl,
        c"clCreateCommandBufferKHR"(1, &raw const queue, properties.as_ptr(), NULL)
    );
    let (one, mut command) = (1_usize, null_mut::<c_void>());
    for handle in [null_mut(), &raw mut command] {
        succeed!(
            cl,
            c"clCommandNDRangeKernelKHR"(
                buffer,
                NULL,
                NULL,
                launch.kernel.get(),
                1,
                NULL,
                &raw const one,
                NULL,
                0,
                NULL,
                NULL,
                handle
            )
        );
    }
    succeed!(
        cl,
        c"clCommandCopyBufferKHR"(
            buffer,
            NULL,
            NULL,
            number.raw.get(),
            copy.raw.get(),
            0,
            0,
            4,
            0,
            NULL,
            NULL,
            NULL
        )
    );
    let early = extension!(
        cl,
        c"clEnqueueCommandBufferKHR"(0, NULL, buffer, 0, NULL, NULL)
    );
    assert_eq!(early as i32, CL_INVALID_OPERATION);
    succeed!(cl, c"clFinalizeCommandBufferKHR"(buffer));
    succeed!(
        cl,
        c"clEnqueueCommandBufferKHR"(0, NULL, buffer, 1, &raw const gate.0, NULL)
    );

    let digit = 2;
    let argument = cl_mutable_dispatch_arg_khr {
        arg_index: 1,
        arg_size: 4,
        arg_value: (&raw const digit).cast(),
    };
    let update = cl_mutable_dispatch_config_khr {
        command,
        num_args: 1,
        arg_list: &raw const argument,
        // SAFETY: the other fields are counts and pointers.
        ..unsafe { std::mem::zeroed() }
    };
    let (kind, update) = (
        CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
        &raw const update,
    );
    succeed!(
        cl,
        c"clUpdateMutableCommandsKHR"(buffer, 1, &raw const kind, &raw const update)
    );
    for _ in 0..2 {
        succeed!(
            cl,
            c"clEnqueueCommandBufferKHR"(0, NULL, buffer, 0, NULL, NULL)
        );
    }
    succeed!(cl, c"clReleaseCommandBufferKHR"(buffer));
    gate.set(CL_COMPLETE);
    assert_eq!(copy.read(), [111_212]);
}

#[test]
fn a_semaphore_orders_two_queues_whichever_is_enqueued_first() {
    let producer = Session::new();
    let consumer = with_queue(&producer, 0);
    let properties = [
        CL_SEMAPHORE_TYPE_KHR.into(),
        CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        0_u64,
    ];
    let semaphore = extension!(
        producer,
        c"clCreateSemaphoreWithPropertiesKHR"(producer.context.get(), properties.as_ptr(), NULL)
    );
    let (source, target) = (producer.buffer(&[0]), consumer.buffer(&[0]));
    let produce = |value: i32| {
        enqueue!(clEnqueueFillBuffer(
            producer.queue.get(),
            source.raw.get(),
            &raw const value,
            4,
            0,
            4
        ))
        .unwrap();
        succeed!(
            producer,
            c"clEnqueueSignalSemaphoresKHR"(
                producer.queue.get(),
                1,
                &raw const semaphore,
                NULL,
                0,
                NULL,
                NULL
            )
        );
    };
    let consume = || {
        succeed!(
            consumer,
            c"clEnqueueWaitSemaphoresKHR"(
                consumer.queue.get(),
                1,
                &raw const semaphore,
                NULL,
                0,
                NULL,
                NULL
            )
        );
        enqueue!(clEnqueueCopyBuffer(
            consumer.queue.get(),
            source.raw.get(),
            target.raw.get(),
            0,
            0,
            4
        ))
        .unwrap();
    };
    produce(1);
    consume();
    assert_eq!(target.read(), [1]);
    consume();
    produce(2);
    assert_eq!(target.read(), [2]);
    succeed!(producer, c"clReleaseSemaphoreKHR"(semaphore));
}
