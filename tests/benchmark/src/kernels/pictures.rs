//! Two-dimensional work on buffers and images.

use clinker_tests::Launch;

use super::{Workload, time_launch};
use crate::bench::{Bench, check_close, check_equal, floats};
use crate::raw::Raw;
use crate::transfers::{image, read_image, write_image};

const SOURCE: &str = include_str!("pictures.cl");

pub const WORKLOADS: &[Workload] = &[
    ("Stencil", stencil),
    ("Transposition", transpose),
    ("Convolution on a buffer", convolve),
    ("Convolution on an image", blur_image),
    ("Ray marching", march),
];

/// Runs a kernel from one square of floats to another, and gives its time and that output.
fn filter(
    bench: &Bench,
    name: &str,
    input: &[f32],
    rest: impl FnOnce(Launch) -> Launch,
) -> (f64, Vec<f32>) {
    let (cl, side) = (&bench.cl, input.len().isqrt());
    let (out, input) = (cl.zeroed(input.len()), cl.buffer(input));
    let kernel = rest(
        cl.build(SOURCE)
            .kernel(name)
            .arg(&out)
            .arg(&input)
            .value(side as i32),
    );
    (time_launch(bench, &kernel, [side; 2]), out.read())
}

/// The indices of the pixels around one, row by row, with those past an edge moved onto it.
fn window(index: usize, side: usize, radius: usize) -> impl Iterator<Item = usize> {
    let around = move |centre: usize| {
        (0..=2 * radius).map(move |step| (centre + step).saturating_sub(radius).min(side - 1))
    };
    around(index / side)
        .flat_map(move |row| around(index % side).map(move |column| row * side + column))
}

fn stencil(bench: &Bench) -> f64 {
    let side = bench.size(6144, 768);
    let input = floats(side * side, 1);
    let (seconds, out) = filter(bench, "stencil", &input, |kernel| kernel);
    check_close(&out, 1e-6, |i| {
        if [i % side, i / side]
            .iter()
            .any(|&place| place == 0 || place == side - 1)
        {
            return 0.0;
        }
        [i, i - 1, i + 1, i - side, i + side]
            .map(|i| 0.2 * f64::from(input[i]))
            .iter()
            .sum()
    });
    seconds
}

fn transpose(bench: &Bench) -> f64 {
    let side = bench.size(6144, 512);
    let input = floats(side * side, 1);
    let (seconds, out) = filter(bench, "transpose", &input, |kernel| {
        kernel.local_size([16, 16])
    });
    check_equal(&out, |i| input[i % side * side + i / side]);
    seconds
}

fn convolve(bench: &Bench) -> f64 {
    let side = bench.size(4096, 256);
    let (input, weights) = (floats(side * side, 1), floats(49, 2));
    let weight_buffer = bench.cl.buffer(&weights);
    let (seconds, out) = filter(bench, "convolve", &input, |kernel| {
        kernel.arg(&weight_buffer).value(3)
    });
    check_close(&out, 1e-5, |i| {
        window(i, side, 3)
            .zip(&weights)
            .map(|(i, weight)| f64::from(weight * input[i]))
            .sum()
    });
    seconds
}

fn blur_image(bench: &Bench) -> f64 {
    let (cl, raw, side) = (&bench.cl, Raw::new(&bench.cl), bench.size(2048, 256));
    let (pixels, mut blurred) = (floats(4 * side * side, 1), vec![0.0; 4 * side * side]);
    let (out, input) = (image(cl, side), image(cl, side));
    write_image(&raw, &input, &pixels);
    let kernel = cl
        .build(SOURCE)
        .kernel("blur_image")
        .memory(&out)
        .memory(&input);
    let seconds = time_launch(bench, &kernel, [side; 2]);
    read_image(&raw, &out, &mut blurred);
    check_close(&blurred, 1e-5, |i| {
        window(i / 4, side, 2)
            .map(|pixel| f64::from(pixels[4 * pixel + i % 4]) / 25.0)
            .sum()
    });
    seconds
}

fn march(bench: &Bench) -> f64 {
    const STEPS: i32 = 64;
    let (cl, side) = (&bench.cl, bench.size(3072, 192));
    let out = cl.zeroed::<f32>(side * side);
    let kernel = cl
        .build(SOURCE)
        .kernel("march")
        .arg(&out)
        .value(side as i32)
        .value(STEPS);
    let seconds = time_launch(bench, &kernel, [side; 2]);
    let length = |vector: [f64; 3]| vector.iter().map(|part| part * part).sum::<f64>().sqrt();
    check_close(&out.read(), 1e-2, |i| {
        let ray = [
            (i % side) as f64 / side as f64 - 0.5,
            (i / side) as f64 / side as f64 - 0.5,
            1.0,
        ];
        (0..STEPS).fold(0.0, |covered, _| {
            let gap =
                length(ray.map(|part| (part / length(ray) * covered).rem_euclid(1.0) - 0.5)) - 0.3;
            if gap < 1e-3 {
                covered
            } else {
                covered + 0.1 * gap
            }
        })
    });
    seconds
}
