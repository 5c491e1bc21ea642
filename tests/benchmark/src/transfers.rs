//! Moving data: between pageable host memory and the device, and on the device.

use std::ptr::{null, null_mut};

use cl3::memory::{
    CL_FLOAT, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_READ_WRITE, CL_RGBA,
};
use cl3::types::{cl_image_desc, cl_image_format};
use clinker_tests::Session;
use clinker_tests::opencl3::command_queue::CommandQueue;
use clinker_tests::opencl3::memory::{ClMem, Image};

use crate::bench::{Bench, check_equal, time, words};
use crate::raw::{Raw, succeeded};

const GROUP: &str = "Transfers";

fn label(bytes: usize) -> String {
    match bytes.ilog2() {
        30.. => format!("{} GiB", bytes >> 30),
        20.. => format!("{} MiB", bytes >> 20),
        _ => format!("{} KiB", bytes >> 10),
    }
}

/// A square image of four floats in each pixel.
pub fn image(cl: &Session, side: usize) -> Image {
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_FLOAT,
    };
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: side,
        image_height: side,
        image_depth: 1,
        image_array_size: 1,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    // SAFETY: both descriptions outlive the call, and no host memory is passed.
    unsafe {
        Image::create(
            &cl.context,
            CL_MEM_READ_WRITE,
            &format,
            &description,
            null_mut(),
        )
    }
    .expect("clCreateImage")
}

/// Writes all of a square image.
pub fn write_image(raw: &Raw, image: &Image, pixels: &[f32]) {
    let side = (pixels.len() / 4).isqrt();
    let (origin, region, host) = ([0; 3], [side, side, 1], pixels.as_ptr().cast_mut().cast());
    succeeded(raw.api.clEnqueueWriteImage(
        raw.queue,
        image.get(),
        1,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        0,
        host,
        0,
        null(),
        null_mut(),
    ));
}

pub fn read_image(raw: &Raw, image: &Image, pixels: &mut [f32]) {
    let side = (pixels.len() / 4).isqrt();
    let (origin, region, host) = ([0; 3], [side, side, 1], pixels.as_mut_ptr().cast());
    succeeded(raw.api.clEnqueueReadImage(
        raw.queue,
        image.get(),
        1,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        0,
        host,
        0,
        null(),
        null_mut(),
    ));
}

pub fn run(bench: &Bench) {
    let (cl, raw) = (&bench.cl, Raw::new(&bench.cl));
    let sizes = [4 << 10, 64 << 10, 1 << 20, 16 << 20, 256 << 20, 1 << 30];
    for bytes in sizes
        .into_iter()
        .filter(|&bytes| bytes <= bench.size(1 << 30, 256 << 20))
    {
        for (verb, writes) in [("Write", true), ("Read", false)] {
            bench.row(GROUP, &format!("{verb} {}", label(bytes)), || {
                let (source, mut copy) = (words(bytes / 4, 1), vec![0; bytes / 4]);
                let buffer = cl.uninitialised(bytes / 4);
                raw.write(&buffer, &source, true);
                // A blocking write may return before the data has arrived.
                let seconds = time(|| {
                    if writes {
                        raw.write(&buffer, &source, true);
                        cl.finish();
                    } else {
                        raw.read(&buffer, &mut copy);
                    }
                });
                raw.read(&buffer, &mut copy);
                assert!(source == copy, "the data changed on its way");
                seconds
            });
        }
    }
    other_commands(bench, &raw);
    bench.row(GROUP, "Write 64 MiB pinned, beside a kernel", || {
        overlapped(bench)
    });
}

/// A kernel on one queue and a write from mapped memory on another, which take about as long.
fn overlapped(bench: &Bench) -> f64 {
    const LENGTH: usize = 16 << 20;
    let (cl, mut other) = (&bench.cl, bench.cl.clone());
    other.queue = CommandQueue::create_default_with_properties(&cl.context, 0, 0)
        .expect("a queue")
        .into();
    let (raw, mut status) = (Raw::new(&other), 0);
    let (host, target) = (cl.context.get(), other.uninitialised::<u32>(LENGTH));
    let pinned = raw
        .api
        .clCreateBuffer(
            host,
            CL_MEM_ALLOC_HOST_PTR,
            4 * LENGTH,
            null_mut(),
            &mut status,
        )
        .expect("clCreateBuffer");
    let mapped = raw.api.clEnqueueMapBuffer(
        raw.queue,
        pinned,
        1,
        CL_MAP_WRITE,
        0,
        4 * LENGTH,
        0,
        null(),
        null_mut(),
        &mut status,
    );
    let mapped = mapped.filter(|_| status == 0).expect("clEnqueueMapBuffer");
    // SAFETY: the mapping holds `LENGTH` words until it is unmapped.
    let source = unsafe { std::slice::from_raw_parts_mut(mapped.cast::<u32>(), LENGTH) };
    source.copy_from_slice(&words(LENGTH, 4));

    let program = cl.build(
        "kernel void spin(global uint *a, uint n) {
        uint x = a[get_global_id(0)];
        for (uint i = 0; i < n; i++) x = x * x + i;
        a[get_global_id(0)] = x;
    }",
    );
    let state = cl.zeroed::<u32>(64);
    let spin = program.kernel("spin").arg(&state).value(400_000);
    let seconds = time(|| {
        Raw::new(cl).launch(&spin, 64);
        cl.queue.flush().expect("clFlush");
        raw.write(&target, source, false);
        other.finish();
        cl.finish();
    });
    assert!(target.read() == source, "the data changed on its way");
    succeeded(
        raw.api
            .clEnqueueUnmapMemObject(raw.queue, pinned, mapped, 0, null(), null_mut()),
    );
    succeeded(raw.api.clReleaseMemObject(pinned));
    seconds
}

fn other_commands(bench: &Bench, raw: &Raw) {
    const SIDE: usize = 2048;
    const LENGTH: usize = SIDE * SIDE;
    const BYTES: usize = 4 * LENGTH;
    let (cl, Raw { api, queue }) = (&bench.cl, *raw);

    bench.row(GROUP, "Map 16 MiB, change a word, unmap", || {
        let buffer = cl.zeroed::<u32>(LENGTH);
        let mut maps = 0;
        let seconds = time(|| {
            let (flags, mut status) = (CL_MAP_READ | CL_MAP_WRITE, 0);
            let mapped = api.clEnqueueMapBuffer(
                queue,
                buffer.raw.get(),
                1,
                flags,
                0,
                BYTES,
                0,
                null(),
                null_mut(),
                &mut status,
            );
            let mapped = mapped.filter(|_| status == 0).expect("clEnqueueMapBuffer");
            // SAFETY: the mapping holds `LENGTH` words until it is unmapped.
            unsafe { *mapped.cast::<u32>().add(LENGTH - 1) += 1 };
            succeeded(api.clEnqueueUnmapMemObject(
                queue,
                buffer.raw.get(),
                mapped,
                0,
                null(),
                null_mut(),
            ));
            cl.finish();
            maps += 1;
        });
        check_equal(
            &buffer.read(),
            |index| if index == LENGTH - 1 { maps } else { 0 },
        );
        seconds
    });

    bench.row(GROUP, "Fill 16 MiB with a 16-byte pattern", || {
        let (buffer, pattern) = (cl.zeroed::<u32>(LENGTH), [1, 2, 3, 4]);
        let seconds = time(|| {
            succeeded(api.clEnqueueFillBuffer(
                queue,
                buffer.raw.get(),
                pattern.as_ptr().cast(),
                16,
                0,
                BYTES,
                0,
                null(),
                null_mut(),
            ));
            cl.finish();
        });
        check_equal(&buffer.read(), |index| pattern[index % 4]);
        seconds
    });

    bench.row(GROUP, "Copy 16 MiB on the device", || {
        let data = words(LENGTH, 2);
        let (from, to) = (cl.buffer(&data), cl.zeroed::<u32>(LENGTH));
        let seconds = time(|| {
            let (from, to) = (from.raw.get(), to.raw.get());
            succeeded(api.clEnqueueCopyBuffer(queue, from, to, 0, 0, BYTES, 0, null(), null_mut()));
            cl.finish();
        });
        check_equal(&to.read(), |index| data[index]);
        seconds
    });

    bench.row(GROUP, "Copy a rectangle of 2,048 rows of 4 KiB", || {
        let data = words(LENGTH, 2);
        let (from, to) = (cl.buffer(&data), cl.zeroed::<u32>(LENGTH / 2));
        let (origin, region) = ([0; 3], [2 * SIDE, SIDE, 1]);
        let seconds = time(|| {
            let (origin, region) = (origin.as_ptr(), region.as_ptr());
            succeeded(api.clEnqueueCopyBufferRect(
                queue,
                from.raw.get(),
                to.raw.get(),
                origin,
                origin,
                region,
                4 * SIDE,
                0,
                0,
                0,
                0,
                null(),
                null_mut(),
            ));
            cl.finish();
        });
        check_equal(&to.read(), |index| {
            data[index / (SIDE / 2) * SIDE + index % (SIDE / 2)]
        });
        seconds
    });

    bench.row(GROUP, "Write and read a 16 MiB image", || {
        let (image, pixels) = (image(cl, SIDE / 2), crate::bench::floats(LENGTH, 3));
        let mut copy = vec![0.0; LENGTH];
        let seconds = time(|| {
            write_image(raw, &image, &pixels);
            read_image(raw, &image, &mut copy);
        });
        assert!(pixels == copy, "the pixels changed on their way");
        seconds
    });
}
