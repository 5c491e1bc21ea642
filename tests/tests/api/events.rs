//! Queues, events and callbacks.

use std::sync::atomic::{AtomicI32, Ordering};

use crate::raw::*;

const FAILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

fn fill(cl: &Session, buffer: cl_mem, value: i32, after: &[&Event]) -> Event {
    enqueue!(
        clEnqueueFillBuffer(cl.queue.get(), buffer, &raw const value, 4, 0, 4),
        after
    )
    .unwrap()
}

#[test]
fn an_out_of_order_queue_overtakes_until_a_barrier() {
    let cl = with_queue(&Session::new(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (gate, [slow, fast]) = (Event::user(&cl), [0, 0].map(|it| cl.buffer(&[it])));
    let held = fill(&cl, slow.raw.get(), 1, &[&gate]);
    assert_eq!(fill(&cl, fast.raw.get(), 2, &[]).wait(), CL_SUCCESS);
    assert_eq!(held.status(), CL_QUEUED);

    let barrier = enqueue!(clEnqueueBarrierWithWaitList(cl.queue.get())).unwrap();
    let behind = fill(&cl, slow.raw.get(), 3, &[]);
    assert_eq!([barrier.status(), behind.status()], [CL_QUEUED; 2]);
    gate.set(CL_COMPLETE);
    assert_eq!(behind.wait(), CL_SUCCESS);
    assert_eq!([held.status(), barrier.status()], [CL_COMPLETE; 2]);
    assert_eq!([slow.read(), fast.read()], [[3], [2]]);
}

#[test]
fn one_queue_waits_for_another_without_a_flush() {
    let first = Session::new();
    let (second, gate) = (with_queue(&first, 0), Event::user(&first));
    let buffer = second.buffer(&[0]);
    let earlier = fill(&first, buffer.raw.get(), 1, &[&gate]);
    fill(&second, buffer.raw.get(), 2, &[&earlier]);
    std::thread::spawn(move || gate.set(CL_COMPLETE));
    assert_eq!(buffer.read(), [2]);
}

#[test]
fn a_failure_cancels_later_commands_until_it_is_seen() {
    let cl = Session::new();
    let (gate, buffer) = (Event::user(&cl), cl.buffer(&[0]));
    let direct = fill(&cl, buffer.raw.get(), 1, &[&gate]);
    let next = fill(&cl, buffer.raw.get(), 2, &[]);
    gate.set(-7);
    let late = fill(&cl, buffer.raw.get(), 3, &[]);
    assert_eq!(late.wait(), FAILED);
    assert_eq!(
        [gate.status(), direct.status(), next.status()],
        [-7, FAILED, FAILED]
    );
    assert_eq!(buffer.read(), [0]);

    let mut value = 0;
    let read = enqueue!(
        clEnqueueReadBuffer(
            cl.queue.get(),
            buffer.raw.get(),
            CL_TRUE,
            0,
            4,
            &raw mut value
        ),
        [&gate]
    );
    assert_eq!(read, Err(FAILED));
}

#[test]
fn a_long_chain_behind_a_user_event_runs_in_order() {
    let cl = Session::new();
    let (gate, buffer) = (Event::user(&cl), cl.buffer(&[0_u32]));
    let program = cl.build("kernel void step(global uint *a) { *a = *a * 3 + 1; }");
    enqueue!(clEnqueueMarkerWithWaitList(cl.queue.get()), [&gate]).unwrap();
    let step = program.kernel("step").arg(&buffer);
    (0..2000).for_each(|_| drop(step.run([1])));
    gate.set(CL_COMPLETE);
    let expected = (0..2000).fold(0_u32, |it, _| it.wrapping_mul(3).wrapping_add(1));
    assert_eq!(buffer.read(), [expected]);
}

extern "C" fn store_status(_: cl_event, status: cl_int, data: *mut c_void) {
    // SAFETY: the data is an atomic that outlives the callback.
    unsafe { &*data.cast::<AtomicI32>() }.store(status, Ordering::SeqCst);
}

#[test]
fn callbacks_get_their_status_with_nobody_waiting() {
    let cl = Session::new();
    let (gate, buffer) = (Event::user(&cl), cl.buffer(&[0]));
    let event = fill(&cl, buffer.raw.get(), 1, &[&gate]);
    let triggers = [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE];
    let seen = triggers.map(|_| AtomicI32::new(99));
    for (trigger, seen) in triggers.into_iter().zip(&seen) {
        must!(clSetEventCallback(
            event.0,
            trigger,
            Some::<unsafe extern "C" fn(_, _, _)>(store_status),
            seen.as_ptr()
        ));
    }
    drop(event);
    assert_eq!(seen[0].load(Ordering::SeqCst), 99);
    gate.set(CL_COMPLETE);
    while seen[2].load(Ordering::SeqCst) == 99 {
        std::thread::yield_now();
    }
    assert_eq!(seen.map(AtomicI32::into_inner), triggers);
}

#[test]
fn profiles_are_ordered_and_on_the_hosts_clock() {
    let cl = with_queue(&Session::new(), CL_QUEUE_PROFILING_ENABLE);
    let now = || {
        let mut time = 0_u64;
        must!(clGetHostTimer(cl.device.id(), &raw mut time));
        time
    };
    let (buffer, program) = (
        cl.zeroed::<u32>(4096),
        cl.build("kernel void k(global uint *a) { a[get_global_id(0)]++; }"),
    );
    let before = now();
    let launch = program.kernel("k").arg(&buffer).run([4096]);
    let filled = fill(&cl, buffer.raw.get(), 1, &[]);
    let marker = enqueue!(clEnqueueMarkerWithWaitList(cl.queue.get())).unwrap();
    cl.finish();
    let (after, mut last_end) = (now(), 0);
    for event in [launch.get(), filled.0, marker.0] {
        let [queued, submitted, started, ended] = [0, 1, 2, 3].map(|it| {
            query!(
                u64,
                clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + it)
            )
        });
        assert!([before, queued, submitted, started, ended - 1, after].is_sorted());
        assert!(last_end <= started);
        last_end = ended;
    }
}

#[test]
fn threads_share_a_queue_and_a_program() {
    let cl = Session::new();
    let program = cl.build("kernel void count(global int *a) { atomic_inc(a); }");
    let total = cl.buffer(&[0]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let count = program.kernel("count").arg(&total);
            scope.spawn(move || {
                for round in 0..200 {
                    let event = count.run([8]);
                    if round % 16 == 0 {
                        event.wait().unwrap();
                    }
                }
            });
        }
    });
    assert_eq!(total.read(), [4 * 200 * 8]);
}
