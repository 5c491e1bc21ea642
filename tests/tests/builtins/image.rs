//! Reading, sampling and writing images.

use std::ptr::null_mut;

use clinker_tests::Session;
use opencl3::memory::*;
use opencl3::types::{CL_BLOCKING, cl_channel_order, cl_channel_type, cl_mem_flags};

fn image<T>(
    cl: &Session,
    access: cl_mem_flags,
    format: (cl_channel_order, cl_channel_type),
    size: [usize; 2],
    texels: &[T],
) -> Image {
    let format = cl_image_format {
        image_channel_order: format.0,
        image_channel_data_type: format.1,
    };
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: size[0],
        image_height: size[1],
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let host = texels.as_ptr().cast_mut().cast();
    // SAFETY: every caller gives the whole image's texels, which the call only reads.
    unsafe {
        Image::create(
            &cl.context,
            access | CL_MEM_COPY_HOST_PTR,
            &format,
            &description,
            host,
        )
    }
    .expect("clCreateImage")
}

fn sample(cl: &Session, image: &Image, sampler: &str, at: [f32; 2]) -> [f32; 4] {
    let program = cl.build(&format!(
        "constant sampler_t sampler = {sampler};
        kernel void sample(global float4 *out, read_only image2d_t image, float2 at) {{
            *out = read_imagef(image, sampler, at);
        }}"
    ));
    let out = cl.zeroed::<[f32; 4]>(1);
    program
        .kernel("sample")
        .arg(&out)
        .memory(image)
        .value(at)
        .run([1]);
    out.read()[0]
}

#[test]
fn every_address_mode_filters_across_the_edge() {
    let cl = Session::new();
    let image = image(
        &cl,
        CL_MEM_READ_ONLY,
        (CL_R, CL_FLOAT),
        [2, 2],
        &[4_f32, 8.0, 16.0, 32.0],
    );
    for (mode, filter, at, red) in [
        ("NONE", "LINEAR", [0.5, 0.5], 15.0),
        ("CLAMP_TO_EDGE", "LINEAR", [1.0, 0.25], 8.0),
        ("CLAMP", "LINEAR", [1.0, 0.25], 4.0),
        ("REPEAT", "LINEAR", [1.0, 0.25], 6.0),
        ("MIRRORED_REPEAT", "LINEAR", [1.5, 0.75], 24.0),
        ("CLAMP", "NEAREST", [-0.1, 0.0], 0.0),
        ("REPEAT", "NEAREST", [-0.1, 2.6], 32.0),
        ("MIRRORED_REPEAT", "NEAREST", [-0.1, 1.6], 4.0),
    ] {
        let sampler =
            format!("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_{mode} | CLK_FILTER_{filter}");
        assert_eq!(
            sample(&cl, &image, &sampler, at),
            [red, 0.0, 0.0, 1.0],
            "{sampler}"
        );
    }
}

#[test]
fn channel_orders_map_memory_to_colour() {
    let cl = Session::new();
    let byte = |value: u8| f32::from(value) / 255.0;
    let [a, b, c, d] = [51, 102, 153, 204].map(byte);
    for (order, colour) in [
        (CL_RGBA, [a, b, c, d]),
        (CL_BGRA, [c, b, a, d]),
        (CL_ARGB, [b, c, d, a]),
        (CL_A, [0.0, 0.0, 0.0, a]),
        (CL_RA, [a, 0.0, 0.0, b]),
        (CL_LUMINANCE, [a, a, a, 1.0]),
        (CL_sRGBA, [0.033_104_77, 0.132_868_3, 0.318_546_8, d]),
    ] {
        let image = image(
            &cl,
            CL_MEM_READ_ONLY,
            (order, CL_UNORM_INT8),
            [1, 1],
            &[51_u8, 102, 153, 204],
        );
        let actual = sample(
            &cl,
            &image,
            "CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST",
            [0.0; 2],
        );
        let close = actual.iter().zip(colour).all(|(x, y)| (x - y).abs() < 1e-5);
        assert!(close, "order {order:#x} gives {actual:?}");
    }
}

#[test]
fn packed_channels_are_exact_fractions() {
    let cl = Session::new();
    let format = (CL_RGB, CL_UNORM_SHORT_565);
    let image = image(
        &cl,
        CL_MEM_READ_ONLY,
        format,
        [1, 1],
        &[21_u16 << 11 | 63 << 5 | 31],
    );
    let [red, rest @ ..] = sample(&cl, &image, "CLK_FILTER_NEAREST", [0.0; 2]);
    assert!((red - 21.0 / 31.0).abs() < 1e-7, "{red}");
    assert_eq!(rest, [1.0; 3]);
}

#[test]
fn writes_saturate_and_stay_inside() {
    let cl = Session::new();
    let image = image(
        &cl,
        CL_MEM_WRITE_ONLY,
        (CL_RGBA, CL_SIGNED_INT8),
        [2, 1],
        &[0_i8; 8],
    );
    let program = cl.build(
        "kernel void fill(write_only image2d_t image) {
            int x = get_global_id(0) - 1;
            write_imagei(image, (int2)(x, 0), (int4)(x, 1000, -1000, get_image_width(image)));
        }",
    );
    program.kernel("fill").memory(&image).run([8]);
    let mut texels = [0_i8; 8];
    let (origin, region, host) = ([0; 3], [2, 1, 1], texels.as_mut_ptr().cast());
    // SAFETY: the read blocks, and `texels` has room for the region.
    unsafe {
        cl.queue.enqueue_read_image(
            &image,
            CL_BLOCKING,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            host,
            &[],
        )
    }
    .expect("clEnqueueReadImage");
    assert_eq!(texels, [0, 127, -128, 2, 1, 127, -128, 2]);
}
