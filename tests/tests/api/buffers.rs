//! Buffers, and the commands on them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use crate::raw::*;

const INCREMENT: &str = "kernel void increment(global uchar *a) { a[get_global_id(0)]++; }";

#[test]
fn transfers_of_every_size_and_alignment_arrive() {
    let cl = Session::new();
    let queue = cl.queue.get();
    for (seed, size) in (0..).zip([1, 6, 4096, 4100, 70_001, 300_000, (9 << 20) + 3]) {
        for blocking in [CL_TRUE, CL_FALSE] {
            let (buffer, data) = (cl.zeroed::<u8>(size + 8), noise(size, seed));
            let (handle, offset, mut back) =
                (buffer.raw.get(), seed as usize % 5, vec![0_u8; size]);
            enqueue!(clEnqueueWriteBuffer(
                queue,
                handle,
                blocking,
                offset,
                size,
                data.as_ptr()
            ))
            .unwrap();
            enqueue!(clEnqueueReadBuffer(
                queue,
                handle,
                blocking,
                offset,
                size,
                back.as_mut_ptr()
            ))
            .unwrap();
            cl.finish();
            assert!(back == data, "{size} bytes");
            let whole = [&vec![0; offset][..], &data, &vec![0; 8 - offset]].concat();
            assert!(buffer.read() == whole, "{size} bytes");
        }
    }
}

#[test]
fn a_write_takes_what_an_earlier_read_produces() {
    let cl = Session::new();
    let (queue, program) = (cl.queue.get(), cl.build(INCREMENT));
    for size in [64, 1 << 20] {
        let (first, second) = (cl.buffer(&vec![7_u8; size]), cl.zeroed::<u8>(size));
        let mut middle = vec![0_u8; size];
        program.kernel("increment").arg(&first).run([size]);
        enqueue!(clEnqueueReadBuffer(
            queue,
            first.raw.get(),
            CL_FALSE,
            0,
            size,
            middle.as_mut_ptr()
        ))
        .unwrap();
        enqueue!(clEnqueueWriteBuffer(
            queue,
            second.raw.get(),
            CL_FALSE,
            0,
            size,
            middle.as_ptr()
        ))
        .unwrap();
        assert!(second.read() == vec![8; size]);
    }
}

#[test]
fn fills_take_every_pattern_and_leave_the_rest() {
    let cl = Session::new();
    for pattern_size in (0..8).map(|power| 1 << power) {
        for count in [1, 3, 1001, 70_001] {
            let (pattern, size) = (noise(pattern_size, 1), pattern_size * count);
            let buffer = cl.zeroed::<u8>(size + 2 * pattern_size);
            let (queue, handle) = (cl.queue.get(), buffer.raw.get());
            enqueue!(clEnqueueFillBuffer(
                queue,
                handle,
                pattern.as_ptr(),
                pattern_size,
                pattern_size,
                size
            ))
            .unwrap();
            let border = vec![0; pattern_size];
            let expected = [&border[..], &pattern.repeat(count), &border].concat();
            assert!(
                buffer.read() == expected,
                "{count} patterns of {pattern_size}"
            );
        }
    }
}

#[test]
fn rectangles_keep_their_pitches() {
    let cl = Session::new();
    for [width, height] in [[1_usize, 7], [5, 3], [701, 400]] {
        let (region, zero, origin) = ([width, height, 2], [0_usize; 3], [3_usize, 1, 1]);
        let (row, slice) = (width + 9, (width + 9) * (height + 2));
        let (data, queue) = (noise(width * height * 2, 2), cl.queue.get());
        let (first, second) = (cl.zeroed::<u8>(3 * slice), cl.zeroed::<u8>(3 * slice));
        let [region, zero, origin] = [&region, &zero, &origin].map(|it| it.as_ptr());
        let (from, to, mut back) = (first.raw.get(), second.raw.get(), vec![0_u8; data.len()]);
        enqueue!(clEnqueueWriteBufferRect(
            queue,
            from,
            CL_FALSE,
            origin,
            zero,
            region,
            row,
            slice,
            0,
            0,
            data.as_ptr()
        ))
        .unwrap();
        enqueue!(clEnqueueCopyBufferRect(
            queue, from, to, origin, zero, region, row, slice, row, slice
        ))
        .unwrap();
        enqueue!(clEnqueueReadBufferRect(
            queue,
            to,
            CL_TRUE,
            zero,
            zero,
            region,
            row,
            slice,
            0,
            0,
            back.as_mut_ptr()
        ))
        .unwrap();
        assert!(back == data);

        let mut expected = vec![0; 3 * slice];
        for (index, line) in data.chunks(width).enumerate() {
            let start = 3 + (1 + index % height) * row + (1 + index / height) * slice;
            expected[start..start + width].copy_from_slice(line);
        }
        assert!(first.read() == expected);
    }
}

#[test]
fn a_sub_buffer_aliases_its_parent() {
    let cl = Session::new();
    let parent = cl.zeroed::<u8>(512);
    let part = Memory::sub_buffer(parent.raw.get(), 0, 128, 5).unwrap();
    let program = cl.build(INCREMENT);
    program.kernel("increment").arg(&parent).run([512]);
    program.kernel("increment").value(part.argument()).run([5]);
    let expected: Vec<_> = (0..512)
        .map(|index| 1 + u8::from((128..133).contains(&index)))
        .collect();
    assert_eq!(parent.read(), expected);
    assert_eq!(
        query!(usize, clGetMemObjectInfo(part.0, CL_MEM_OFFSET)),
        128
    );
    assert_eq!(
        query!(u64, clGetMemObjectInfo(part.0, CL_MEM_FLAGS)),
        CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR
    );
}

fn map(cl: &Session, buffer: cl_mem, flags: cl_map_flags, offset: usize, size: usize) -> *mut u8 {
    let queue = cl.queue.get();
    let pointer = create!(clEnqueueMapBuffer(
        queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL
    ));
    pointer.unwrap().cast()
}

#[test]
fn a_host_pointer_is_used_at_any_alignment() {
    let cl = Session::new();
    let program = cl.build(INCREMENT);
    for misalignment in [0, 1, 16, 100] {
        let mut host = vec![5_u8; 1300];
        let start = host.as_ptr().align_offset(128) + misalignment;
        let pointer = host[start..].as_mut_ptr();
        let buffer = create!(clCreateBuffer(
            cl.context.get(),
            CL_MEM_USE_HOST_PTR,
            1001,
            pointer
        ));
        let buffer = Memory(buffer.unwrap());
        program
            .kernel("increment")
            .value(buffer.argument())
            .run([1001]);
        assert_eq!(map(&cl, buffer.0, CL_MAP_READ, 0, 1001), pointer);
        let inside = |index| (start..start + 1001).contains(&index);
        assert!((0..1300).all(|index| host[index] == 5 + u8::from(inside(index))));
        enqueue!(clEnqueueUnmapMemObject(cl.queue.get(), buffer.0, pointer))
            .unwrap()
            .wait();
    }
}

#[test]
fn nested_mappings_are_counted_and_all_written_back() {
    let cl = Session::new();
    let buffer = cl.buffer(&[1_u8; 64]);
    let handle = buffer.raw.get();
    let mappings = [0, 32].map(|offset| map(&cl, handle, CL_MAP_READ | CL_MAP_WRITE, offset, 32));
    assert_eq!(query!(u32, clGetMemObjectInfo(handle, CL_MEM_MAP_COUNT)), 2);
    for (pointer, added) in mappings.into_iter().zip([1, 2]) {
        // SAFETY: 32 bytes are mapped there.
        unsafe { pointer.write_bytes(pointer.read() + added, 32) };
        enqueue!(clEnqueueUnmapMemObject(cl.queue.get(), handle, pointer)).unwrap();
    }
    assert_eq!(buffer.read(), [[2; 32], [3; 32]].concat());
    assert_eq!(
        enqueue!(clEnqueueUnmapMemObject(cl.queue.get(), handle, mappings[0])),
        Err(CL_INVALID_VALUE)
    );
}

#[test]
fn a_buffer_that_is_released_while_mapped_is_freed() {
    let abandon = |cl: &Session| {
        let buffer = cl.buffer(&[1_u8; 64]);
        map(cl, buffer.raw.get(), CL_MAP_WRITE, 0, 64);
        Destruction::of_memory(buffer.raw.get())
    };
    let cl = Session::new();
    let first = abandon(&cl);
    let second = abandon(&cl);
    first.wait();
    cl.finish();
    second.wait();
    let third = abandon(&cl);
    drop(cl);
    third.wait();
}

#[test]
fn a_read_into_a_mapping_is_seen_by_a_kernel_after_the_unmap() {
    let cl = Session::new();
    let (source, target, queue) = (cl.buffer(&[4_u8; 64]), cl.zeroed::<u8>(64), cl.queue.get());
    let program = cl.build(INCREMENT);
    let pointer = map(&cl, target.raw.get(), CL_MAP_WRITE_INVALIDATE_REGION, 0, 64);
    program.kernel("increment").arg(&source).run([64]);
    enqueue!(clEnqueueReadBuffer(
        queue,
        source.raw.get(),
        CL_FALSE,
        0,
        64,
        pointer
    ))
    .unwrap();
    enqueue!(clEnqueueUnmapMemObject(queue, target.raw.get(), pointer)).unwrap();
    program.kernel("increment").arg(&target).run([64]);
    assert_eq!(target.read(), [6; 64]);
}

#[test]
fn a_reused_block_keeps_its_new_contents() {
    let cl = Session::new();
    let program = cl.build(INCREMENT);
    for round in 0..50_u8 {
        let old = cl.uninitialised::<u8>(1 << 16);
        program.kernel("increment").arg(&old).run([1 << 16]);
        drop(old);
        let mut new = cl.uninitialised::<u8>(1 << 16);
        new.write(&[round; 1 << 16]);
        assert!(new.read() == [round; 1 << 16]);
    }
}

#[test]
fn destructors_run_in_reverse_once_the_commands_have_ended() {
    extern "C" fn note(_: cl_mem, data: *mut c_void) {
        // SAFETY: the data is the box below, which is given up for this.
        let (sender, number) = *unsafe { Box::from_raw(data.cast::<(mpsc::Sender<u8>, u8)>()) };
        sender.send(number).unwrap();
    }
    let (cl, (sender, calls)) = (Session::new(), mpsc::channel());
    let (buffer, gate) = (cl.zeroed::<u8>(64), Event::user(&cl));
    for number in [1_u8, 2] {
        let data = Box::into_raw(Box::new((sender.clone(), number)));
        must!(clSetMemObjectDestructorCallback(
            buffer.raw.get(),
            Some::<unsafe extern "C" fn(_, _)>(note),
            data
        ));
    }
    let pattern = 1_u8;
    enqueue!(
        clEnqueueFillBuffer(
            cl.queue.get(),
            buffer.raw.get(),
            &raw const pattern,
            1,
            0,
            64
        ),
        [&gate]
    )
    .unwrap();
    drop((buffer, sender));
    assert!(calls.try_recv().is_err());
    gate.set(CL_COMPLETE);
    assert_eq!(calls.iter().collect::<Vec<u8>>(), [2, 1]);
}

#[test]
fn a_rectangle_may_span_far_more_than_it_holds() {
    let cl = Session::new();
    let (region, zero, pitch) = ([32_usize, 5, 1], [0_usize; 3], 20 << 20);
    let (data, queue) = (noise(160, 4), cl.queue.get());
    let (sparse, dense) = (cl.uninitialised::<u8>(5 * pitch), cl.zeroed::<u8>(160));
    let (from, to, zero, region) = (
        sparse.raw.get(),
        dense.raw.get(),
        zero.as_ptr(),
        region.as_ptr(),
    );
    enqueue!(clEnqueueWriteBufferRect(
        queue,
        from,
        CL_FALSE,
        zero,
        zero,
        region,
        pitch,
        0,
        0,
        0,
        data.as_ptr()
    ))
    .unwrap();
    enqueue!(clEnqueueCopyBufferRect(
        queue, from, to, zero, zero, region, pitch, 0, 0, 0
    ))
    .unwrap();
    assert_eq!(dense.read(), data);
}

#[test]
fn a_mapping_keeps_its_buffer_until_the_unmap_has_run() {
    extern "C" fn note(_: cl_mem, data: *mut c_void) {
        // SAFETY: the data is the flag below.
        unsafe { &*data.cast::<AtomicBool>() }.store(true, Ordering::SeqCst);
    }
    let (cl, destroyed) = (Session::new(), AtomicBool::new(false));
    let (buffer, gate) = (cl.zeroed::<u8>(64), Event::user(&cl));
    let handle = buffer.raw.get();
    let note = Some::<unsafe extern "C" fn(_, _)>(note);
    must!(clSetMemObjectDestructorCallback(
        handle,
        note,
        destroyed.as_ptr()
    ));
    let pointer = map(&cl, handle, CL_MAP_WRITE, 0, 64);
    drop(buffer);
    enqueue!(
        clEnqueueUnmapMemObject(cl.queue.get(), handle, pointer),
        [&gate]
    )
    .unwrap();
    assert!(!destroyed.load(Ordering::SeqCst));
    gate.set(CL_COMPLETE);
    cl.finish();
    assert!(destroyed.load(Ordering::SeqCst));
}

#[test]
fn a_large_mapping_is_a_source_for_another_queue() {
    let (first, size) = (Session::new(), 5 << 20);
    let (second, data) = (with_queue(&first, 0), noise(size, 5));
    let (source, target) = (first.buffer(&data), second.uninitialised::<u8>(size));
    let pointer = map(&first, source.raw.get(), CL_MAP_READ, 0, size);
    enqueue!(clEnqueueWriteBuffer(
        second.queue.get(),
        target.raw.get(),
        CL_FALSE,
        0,
        size,
        pointer
    ))
    .unwrap();
    assert!(target.read() == data);
    enqueue!(clEnqueueUnmapMemObject(
        first.queue.get(),
        source.raw.get(),
        pointer
    ))
    .unwrap();
}

#[test]
fn small_reads_of_a_discrete_device_see_the_latest_kernel() {
    if in_child(&[("CLINKER_IMITATE", "discrete")]).is_some() {
        return;
    }
    let cl = Session::new();
    let program = cl.build("kernel void count(global uchar *a) { a[get_global_id(0)]++; }");
    let start: Vec<u8> = (0..10_000).map(|index| (index % 251) as u8).collect();
    let buffer = cl.buffer(&start);
    let count = program.kernel("count").arg(&buffer);
    let ranges = [0..1, 3..20, 16..48, 1000..3048, 15..8207, 9999..10_000];
    for (launches, range) in (1u8..).zip(ranges) {
        count.run([start.len()]);
        let expected = start[range.clone()]
            .iter()
            .map(|it| it.wrapping_add(launches));
        // Once behind the kernel, and once from idle memory.
        for _ in 0..2 {
            let mut bytes = vec![0; range.len()];
            // SAFETY: the read blocks.
            unsafe { (cl.queue).enqueue_read_buffer(&buffer.raw, 1, range.start, &mut bytes, &[]) }
                .unwrap();
            assert!(bytes.into_iter().eq(expected.clone()), "{range:?}");
        }
    }
}
