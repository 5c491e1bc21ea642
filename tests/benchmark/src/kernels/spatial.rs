//! Kernels on places, distances and neighbourhoods.

use bytemuck::pod_collect_to_vec;

use super::{Source, Workload};
use crate::bench::{Bench, bytes, check_close, check_equal, floats, words};

const SOURCE: Source = Source(include_str!("spatial.cl"));

pub const WORKLOADS: &[Workload] = &[
    ("Great-circle distances", haversine),
    ("Back projection", back_project),
    ("Hamming neighbours", nearest_code),
    ("Morton codes", morton),
    ("Erosion", erode),
    ("Local contrast", contrast),
    ("Block matching", match_blocks),
];

fn haversine(bench: &Bench) -> f64 {
    let count = bench.size(1 << 24, 1 << 17);
    let (from, to) = (floats(2 * count, 1), floats(2 * count, 2));
    let (seconds, angles) =
        SOURCE.run(bench, "haversine", &[&from, &to], (count, [count]), |it| it);
    check_close::<f32>(&angles, 1e-5, |i| {
        let [a, b] = [&from, &to].map(|it| [it[2 * i], it[2 * i + 1]].map(f64::from));
        let square = |axis: usize| ((b[axis] - a[axis]) / 2.0).sin().powi(2);
        2.0 * (square(0) + a[0].cos() * b[0].cos() * square(1))
            .sqrt()
            .asin()
    });
    seconds
}

fn back_project(bench: &Bench) -> f64 {
    let (side, view_count) = (bench.size(1024, 128), 180);
    let (views, directions) = (floats(view_count * 2 * side, 1), floats(2 * view_count, 2));
    let size = (side * side, [side; 2]);
    let (seconds, image) = SOURCE.run(bench, "back_project", &[&views, &directions], size, |it| {
        it.value(view_count as i32).value(side as i32)
    });
    check_close::<f32>(&image, 1e-3, |i| {
        let sample = |(view, direction): (&[f32], &[f32])| {
            let place = (i % side) as f32 * direction[0] + (i / side) as f32 * direction[1];
            let near = &view[place as usize..];
            f64::from(near[0] + (near[1] - near[0]) * place.fract())
        };
        views
            .chunks(2 * side)
            .zip(directions.chunks(2))
            .map(sample)
            .sum()
    });
    seconds
}

fn nearest_code(bench: &Bench) -> f64 {
    let count = bench.size(1 << 19, 1 << 12);
    let (queries, codes) = (words(4 * count, 1), words(4 * 500, 2));
    let (seconds, nearest) = SOURCE.run(
        bench,
        "nearest_code",
        &[&queries, &codes],
        (count, [count]),
        |it| it.value(500u32),
    );
    check_equal(&nearest, |i| {
        let differing = |code: &[u32]| {
            (0..4)
                .map(|k| (code[k] ^ queries[4 * i + k]).count_ones())
                .sum::<u32>()
        };
        let ranks = (0..).zip(codes.chunks(4));
        ranks.fold(u32::MAX, |best, (index, code)| {
            best.min(differing(code) << 16 | index)
        })
    });
    seconds
}

fn morton(bench: &Bench) -> f64 {
    let count = bench.size(1 << 23, 1 << 16);
    let coordinates = words(3 * count, 1);
    let (seconds, codes) = SOURCE.run(bench, "morton", &[&coordinates], (count, [count]), |it| it);
    check_equal(&codes, |i| {
        let bit =
            |place: usize| u64::from(coordinates[3 * i + place % 3] >> (place / 3) & 1) << place;
        (0..63).map(bit).sum::<u64>()
    });
    seconds
}

fn erode(bench: &Bench) -> f64 {
    let side = bench.size(4000, 400);
    let pixels: Vec<u8> = pod_collect_to_vec(&words(side * side / 4, 1));
    let size = (pixels.len(), [side; 2]);
    let (seconds, out) = SOURCE.run(bench, "erode", &[&pixels], size, |it| {
        it.value(side as i32).value(2)
    });
    let near = |place: usize| place.saturating_sub(2)..side.min(place + 3);
    check_equal(&out, |i| {
        let window = near(i / side).flat_map(|row| &pixels[row * side..][near(i % side)]);
        window.fold(u8::MAX, |least, &pixel| least.min(pixel))
    });
    seconds
}

fn contrast(bench: &Bench) -> f64 {
    let (width, height) = (bench.size(4096, 256), bench.size(3072, 256));
    let pixels = floats((width + 4) * (height + 4), 1);
    let size = (width * height, [width, height]);
    let (seconds, out) = SOURCE.run(bench, "contrast", &[&pixels], size, |it| it.value(2i32));
    check_close::<f32>(&out, 1e-3, |i| {
        let at =
            |k: usize| f64::from(pixels[(i / width + k / 5) * (width + 4) + i % width + k % 5]);
        let mean = (0..25).map(at).sum::<f64>() / 25.0;
        let variance = (0..25).map(|k| (at(k) - mean).powi(2)).sum::<f64>() / 25.0;
        (at(12) - mean) / (variance + 0.01).sqrt()
    });
    seconds
}

fn match_blocks(bench: &Bench) -> f64 {
    let side = bench.size(1024, 64);
    let pitch = 4 * side + 4;
    let [before, after] = [1, 2].map(|seed| bytes(pitch * pitch, seed));
    let size = (side * side, [side; 2]);
    let (seconds, best) = SOURCE.run(bench, "match_blocks", &[&before, &after], size, |it| {
        it.value(pitch as i32)
    });
    check_equal(&best, |i| {
        let places = || (0..16).map(|k| (i / side * 4 + k / 4) * pitch + i % side * 4 + k % 4);
        let rank = |step: usize| {
            let apart = |at: usize| {
                before[at + 2 * pitch + 2].abs_diff(after[at + step / 5 * pitch + step % 5])
            };
            places().map(apart).map(u32::from).sum::<u32>() << 8 | step as u32
        };
        (0..25).map(rank).fold(u32::MAX, u32::min)
    });
    seconds
}
