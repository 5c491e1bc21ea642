//! Searching, statistics, cellular automata and other small kernels.

use bytemuck::pod_collect_to_vec;

use super::{Source, Workload, time_launch};
use crate::bench::{Bench, check_close, check_equal, floats, words};
use crate::raw::Raw;
use crate::transfers::{image, read_image, write_image};

const SOURCE: Source = Source(include_str!("assorted.cl"));

pub const WORKLOADS: &[Workload] = &[
    ("Matrix times vector", gemv),
    ("Nearest centre", nearest_centre),
    ("Option prices", call_price),
    ("Game of Life", life),
    ("CRC-32", crc32),
    ("Binary search", binary_search),
    ("Alpha blending", blend),
    ("Collatz sequences", collatz),
    ("Running median", median),
    ("Bilinear enlargement", enlarge),
    ("3D relaxation in fp64", relax),
];

fn gemv(bench: &Bench) -> f64 {
    let n = bench.size(8192, 1024);
    let (matrix, x) = (floats(n * n, 1), floats(n, 2));
    let (seconds, y): (_, Vec<f32>) =
        SOURCE.run(bench, "gemv", &[&matrix, &x], (n, [64 * n]), |kernel| {
            kernel.value(n as i32).local_size([64])
        });
    check_close(&y, 1e-4, |row| {
        (0..n).map(|k| f64::from(matrix[row * n + k] * x[k])).sum()
    });
    seconds
}

fn nearest_centre(bench: &Bench) -> f64 {
    let count = bench.size(1 << 20, 1 << 13);
    let (points, centres) = (floats(20 * count, 1), floats(20 * 32, 2));
    let (seconds, distances): (_, Vec<f32>) = SOURCE.run(
        bench,
        "nearest_centre",
        &[&points, &centres],
        (count, [count]),
        |kernel| kernel.value(32).value(20),
    );
    check_close(&distances, 1e-5, |point| {
        let square = |centre: &[f32]| {
            (0..20)
                .map(|k| f64::from(points[k * count + point] - centre[k]).powi(2))
                .sum()
        };
        centres
            .chunks(20)
            .map(square)
            .fold(f64::MAX, f64::min)
            .sqrt()
    });
    seconds
}

fn call_price(bench: &Bench) -> f64 {
    let count = bench.size(1 << 24, 1 << 18);
    let (spots, years) = (floats(count, 1), floats(count, 2));
    let (seconds, prices): (_, Vec<f32>) = SOURCE.run(
        bench,
        "call_price",
        &[&spots, &years],
        (count, [count]),
        |kernel| kernel,
    );
    let normal = |x: f64| {
        let k = 1.0 / (1.0 + 0.33267 * x.abs());
        let tail =
            0.39894228 * (-0.5 * x * x).exp() * k * (0.4361836 + k * (-0.1201676 + k * 0.937298));
        if x > 0.0 { 1.0 - tail } else { tail }
    };
    check_close(&prices, 1e-4, |i| {
        let (spot, time) = (0.5 + f64::from(spots[i]), 0.25 + f64::from(years[i]));
        let (spread, drift) = (0.3 * time.sqrt(), spot.ln() + 0.065 * time);
        spot * normal(drift / spread) - (-0.02 * time).exp() * normal(drift / spread - spread)
    });
    seconds
}

fn life(bench: &Bench) -> f64 {
    let side = bench.size(6400, 640);
    let cells: Vec<u8> = words(side * side, 1)
        .iter()
        .map(|word| (word % 3 == 0).into())
        .collect();
    let (seconds, next) = SOURCE.run(
        bench,
        "life",
        &[&cells],
        (cells.len(), [side; 2]),
        |kernel| kernel.value(side as u32),
    );
    check_equal(&next, |i| {
        let near = |place: usize, step: usize| (place + side - 1 + step) % side;
        let alive: u8 = (0..9)
            .map(|k| cells[near(i / side, k / 3) * side + near(i % side, k % 3)])
            .sum();
        u8::from(alive == 3 || alive == 4 && cells[i] == 1)
    });
    seconds
}

fn crc32(bench: &Bench) -> f64 {
    let count = bench.size(1 << 19, 1 << 12);
    let shift =
        |crc: u32, bits| (0..bits).fold(crc, |crc, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320));
    let (data, table) = (
        words(64 * count, 1),
        Vec::from_iter((0..256).map(|byte| shift(byte, 8))),
    );
    let (seconds, sums) = SOURCE.run(
        bench,
        "crc32",
        &[&data, &table],
        (count, [count]),
        |kernel| kernel.value(64u32),
    );
    check_equal(&sums, |id| {
        !data[id..]
            .iter()
            .step_by(count)
            .fold(!0, |crc, word| shift(crc ^ word, 32))
    });
    seconds
}

fn binary_search(bench: &Bench) -> f64 {
    let count = bench.size(1 << 22, 1 << 16);
    let (mut sorted, keys) = (words(count, 1), words(count, 2));
    sorted.sort_unstable();
    let (seconds, places) = SOURCE.run(
        bench,
        "binary_search",
        &[&sorted, &keys],
        (count, [count]),
        |kernel| kernel.value(count as u32),
    );
    check_equal(&places, |i| {
        sorted.partition_point(|&word| word < keys[i]) as u32
    });
    seconds
}

fn blend(bench: &Bench) -> f64 {
    let count = bench.size(1 << 24, 1 << 19);
    let [front, back]: [Vec<u8>; 2] = [1, 2].map(|seed| pod_collect_to_vec(&words(count, seed)));
    let (seconds, out): (_, Vec<u8>) = SOURCE.run(
        bench,
        "blend",
        &[&front, &back],
        (4 * count, [count]),
        |kernel| kernel,
    );
    check_equal(&out, |i| {
        let [over, under, alpha] = [front[i], back[i], front[i | 3]].map(f64::from);
        (under + (over - under) * alpha / 255.0).round() as u8
    });
    seconds
}

fn collatz(bench: &Bench) -> f64 {
    let count = bench.size(1 << 22, 1 << 15);
    let (seconds, lengths) =
        SOURCE.run::<u8, u32, 1>(bench, "collatz", &[], (count, [count]), |kernel| kernel);
    let next = |&number: &usize| {
        Some(if number % 2 == 1 {
            3 * number + 1
        } else {
            number / 2
        })
    };
    check_equal(&lengths, |i| {
        std::iter::successors(Some(i + 1), next)
            .take_while(|&number| number != 1)
            .count() as u32
    });
    seconds
}

fn median(bench: &Bench) -> f64 {
    let count = bench.size(1 << 23, 1 << 16);
    let signal = floats(count + 8, 1);
    let (seconds, out) = SOURCE.run(bench, "median", &[&signal], (count, [count]), |kernel| {
        kernel
    });
    check_equal(&out, |i| {
        *signal[i..i + 9]
            .to_vec()
            .select_nth_unstable_by(4, f32::total_cmp)
            .1
    });
    seconds
}

fn enlarge(bench: &Bench) -> f64 {
    let (cl, raw, side) = (&bench.cl, Raw::new(&bench.cl), bench.size(2048, 256));
    let (pixels, mut large) = (floats(4 * side * side, 1), vec![0.0; 16 * side * side]);
    let (out, input) = (image(cl, 2 * side), image(cl, side));
    write_image(&raw, &input, &pixels);
    let kernel = cl
        .build(SOURCE.0)
        .kernel("enlarge")
        .memory(&out)
        .memory(&input);
    let seconds = time_launch(bench, &kernel, [2 * side; 2]);
    read_image(&raw, &out, &mut large);
    let taps = |place: usize| {
        let other = if place % 2 == 1 {
            (place / 2 + 1).min(side - 1)
        } else {
            (place / 2).saturating_sub(1)
        };
        [(place / 2, 0.75), (other, 0.25)]
    };
    check_close(&large, 1e-3, |i| {
        let row = |y: usize| {
            taps(i / 4 % (2 * side))
                .map(|(x, weight)| weight * f64::from(pixels[4 * (y * side + x) + i % 4]))
        };
        taps(i / (8 * side))
            .map(|(y, weight)| weight * row(y).iter().sum::<f64>())
            .iter()
            .sum()
    });
    seconds
}

fn relax(bench: &Bench) -> f64 {
    let side = bench.size(256, 64);
    let (plane, count) = (side * side, side * side * side);
    let field: Vec<f64> = floats(count + 2 * plane, 1)
        .into_iter()
        .map(f64::from)
        .collect();
    let (seconds, out): (_, Vec<f64>) =
        SOURCE.run(bench, "relax", &[&field], (count, [side; 3]), |kernel| {
            kernel.value(side as i32)
        });
    check_close(&out, 1e-14, |i| {
        [1, side, plane]
            .map(|step| field[i + plane - step] + field[i + plane + step])
            .iter()
            .sum::<f64>()
            / 6.0
    });
    seconds
}
