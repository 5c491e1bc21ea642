//! Images and samplers, as the host sees them.

use crate::raw::*;

const RGBA8: [u32; 2] = [CL_RGBA, CL_UNSIGNED_INT8];
const ZERO: &[usize; 3] = &[0; 3];

/// `size` is in the coordinates of a region.
pub fn image(
    cl: &Session,
    kind: u32,
    format: [u32; 2],
    size: [usize; 3],
    parent: (cl_mem, usize),
) -> Result<Memory, cl_int> {
    let description = cl_image_desc {
        image_type: kind,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: size[if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            1
        } else {
            2
        }],
        image_row_pitch: parent.1,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: parent.0,
    };
    create!(clCreateImage(
        cl.context.get(),
        0,
        format.as_ptr(),
        &raw const description,
        NULL
    ))
    .map(Memory)
}

fn plain(cl: &Session, kind: u32, format: [u32; 2], size: [usize; 3]) -> Memory {
    image(cl, kind, format, size, (null_mut(), 0)).unwrap()
}

fn write(cl: &Session, image: &Memory, size: [usize; 3], pixels: &[u8]) {
    enqueue!(clEnqueueWriteImage(
        cl.queue.get(),
        image.0,
        CL_TRUE,
        ZERO.as_ptr(),
        size.as_ptr(),
        0,
        0,
        pixels.as_ptr()
    ))
    .unwrap();
}

fn read(cl: &Session, image: &Memory, origin: [usize; 3], size: [usize; 3]) -> Vec<u8> {
    let pixel_size = query!(usize, clGetImageInfo(image.0, CL_IMAGE_ELEMENT_SIZE));
    let mut pixels = vec![0_u8; pixel_size * size.iter().product::<usize>()];
    enqueue!(clEnqueueReadImage(
        cl.queue.get(),
        image.0,
        CL_TRUE,
        origin.as_ptr(),
        size.as_ptr(),
        0,
        0,
        pixels.as_mut_ptr()
    ))
    .unwrap();
    pixels
}

#[test]
fn every_kind_keeps_its_pixels_and_copies_to_every_other() {
    let cl = Session::new();
    let shapes = [
        (CL_MEM_OBJECT_IMAGE1D, [9, 1, 1]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [9, 4, 1]),
        (CL_MEM_OBJECT_IMAGE2D, [1100, 700, 1]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [9, 4, 3]),
        (CL_MEM_OBJECT_IMAGE3D, [70, 50, 30]),
    ];
    let images = shapes.map(|(kind, size)| (plain(&cl, kind, RGBA8, size), size));
    for (seed, (source, size)) in (0..).zip(&images) {
        let pixels = noise(4 * size.iter().product::<usize>(), seed);
        write(&cl, source, *size, &pixels);
        assert!(read(&cl, source, *ZERO, *size) == pixels);
        for (target, other) in images.iter().filter(|it| it.0 != *source) {
            let (region, origin) = (
                [7, size[1].min(other[1]), size[2].min(other[2])],
                [2_usize, 0, 0],
            );
            enqueue!(clEnqueueCopyImage(
                cl.queue.get(),
                source.0,
                target.0,
                ZERO.as_ptr(),
                origin.as_ptr(),
                region.as_ptr()
            ))
            .unwrap();
            assert!(read(&cl, target, origin, region) == read(&cl, source, *ZERO, region));
        }
    }
}

#[test]
fn copies_with_buffers_take_any_offset() {
    let cl = Session::new();
    let (size, queue, bytes) = ([5, 3, 1], cl.queue.get(), noise(61, 3));
    let image = plain(&cl, CL_MEM_OBJECT_IMAGE2D, RGBA8, size);
    let (source, target) = (cl.buffer(&bytes), cl.zeroed::<u8>(63));
    enqueue!(clEnqueueCopyBufferToImage(
        queue,
        source.raw.get(),
        image.0,
        1,
        ZERO.as_ptr(),
        size.as_ptr()
    ))
    .unwrap();
    enqueue!(clEnqueueCopyImageToBuffer(
        queue,
        image.0,
        target.raw.get(),
        ZERO.as_ptr(),
        size.as_ptr(),
        3
    ))
    .unwrap();
    assert_eq!(target.read()[3..], bytes[1..]);
}

#[test]
fn a_fill_converts_and_reorders_its_colour() {
    let cl = Session::new();
    let color = [1.0_f32, 0.5, -3.0, 0.25];
    let cases: [([u32; 2], &[u8]); 3] = [
        ([CL_BGRA, CL_UNORM_INT8], &[0, 128, 255, 64]),
        (
            [CL_RGBA, CL_HALF_FLOAT],
            &[0, 0x3c, 0, 0x38, 0, 0xc2, 0, 0x34],
        ),
        ([CL_A, CL_FLOAT], &0.25_f32.to_le_bytes()),
    ];
    for (format, pixel) in cases {
        let size = [3, 2, 1];
        let image = plain(&cl, CL_MEM_OBJECT_IMAGE2D, format, size);
        enqueue!(clEnqueueFillImage(
            cl.queue.get(),
            image.0,
            color.as_ptr(),
            ZERO.as_ptr(),
            size.as_ptr()
        ))
        .unwrap();
        assert_eq!(read(&cl, &image, *ZERO, size), pixel.repeat(6));
    }
}

#[test]
fn a_mapped_region_is_written_back() {
    let cl = Session::new();
    let (size, origin, region) = ([4, 4, 1], [1_usize, 2, 0], [2_usize, 2, 1]);
    let (image, queue) = (
        plain(&cl, CL_MEM_OBJECT_IMAGE2D, RGBA8, size),
        cl.queue.get(),
    );
    write(&cl, &image, size, &[1; 64]);
    let (mut pitch, flags) = (0_usize, CL_MAP_READ | CL_MAP_WRITE);
    let pointer = create!(clEnqueueMapImage(
        queue,
        image.0,
        CL_TRUE,
        flags,
        origin.as_ptr(),
        region.as_ptr(),
        &raw mut pitch,
        NULL,
        0,
        NULL,
        NULL
    ));
    let pointer = pointer.unwrap().cast::<u8>();
    // SAFETY: the region's second row is mapped there.
    unsafe { *pointer.add(pitch + 4) += 8 };
    enqueue!(clEnqueueUnmapMemObject(queue, image.0, pointer)).unwrap();
    let mut expected = [1; 64];
    expected[4 * (3 * 4 + 2)] = 9;
    assert_eq!(read(&cl, &image, *ZERO, size), expected);
}

#[test]
fn images_made_from_buffers_share_their_bytes() {
    let cl = Session::new();
    let program = cl.build(
        "kernel void spread(read_only image1d_buffer_t row, write_only image2d_t rows) {
             int2 at = (int2)(get_global_id(0), get_global_id(1));
             write_imageui(rows, at, read_imageui(row, at.x) + (uint)at.y);
         }",
    );
    let (first, second) = (
        cl.buffer(&[[9_u8; 128], [5; 128]].concat()),
        cl.buffer(&[7_u8; 24]),
    );
    let part = Memory::sub_buffer(first.raw.get(), 0, 128, 8).unwrap();
    let row = image(
        &cl,
        CL_MEM_OBJECT_IMAGE1D_BUFFER,
        RGBA8,
        [2, 1, 1],
        (part.0, 0),
    )
    .unwrap();
    let rows = image(
        &cl,
        CL_MEM_OBJECT_IMAGE2D,
        RGBA8,
        [2, 2, 1],
        (second.raw.get(), 12),
    )
    .unwrap();
    program
        .kernel("spread")
        .value(row.argument())
        .value(rows.argument())
        .run([1, 2]);
    assert_eq!(
        second.read(),
        [[5; 4], [7; 4], [7; 4], [6; 4], [7; 4], [7; 4]].concat()
    );
}

#[test]
fn one_kernel_follows_each_sampler_that_it_is_given() {
    let cl = Session::new();
    let program = cl.build(
        "kernel void k(read_only image2d_t image, sampler_t sampler, global uint *out) {
             *out = read_imageui(image, sampler, (float2)(1.25f, 0.5f)).x;
         }",
    );
    let (image, out) = (
        plain(&cl, CL_MEM_OBJECT_IMAGE2D, RGBA8, [2, 1, 1]),
        cl.buffer(&[0_u32]),
    );
    write(&cl, &image, [2, 1, 1], &[1, 0, 0, 0, 2, 0, 0, 0]);
    for (addressing, expected) in [
        (CL_ADDRESS_CLAMP, 0),
        (CL_ADDRESS_REPEAT, 1),
        (CL_ADDRESS_CLAMP_TO_EDGE, 2),
    ] {
        let sampler = create!(clCreateSampler(
            cl.context.get(),
            CL_TRUE,
            addressing,
            CL_FILTER_NEAREST
        ))
        .unwrap();
        program
            .kernel("k")
            .value(image.argument())
            .value(sampler as usize)
            .arg(&out)
            .run([1]);
        must!(clReleaseSampler(sampler));
        assert_eq!(out.read(), [expected]);
    }
}
