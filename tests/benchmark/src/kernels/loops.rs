//! Kernels that spend their time in one tight loop.

use bytemuck::cast_slice;

use super::{Source, Workload};
use crate::bench::{Bench, check_close, check_equal, floats};

const SOURCE: Source = Source(include_str!("loops.cl"));

pub const WORKLOADS: &[Workload] = &[
    ("Point in polygon", in_polygon),
    ("Dynamic time warping", warp_distance),
    ("Trial division", least_factor),
    ("Runge-Kutta in fp64", oscillate),
    ("Dense layer", dense_layer),
    ("Autocorrelation", autocorrelate),
];

fn in_polygon(bench: &Bench) -> f64 {
    let count = bench.size(1 << 22, 1 << 14);
    let (points, corners) = (floats(2 * count, 1), floats(2 * 50, 2));
    let (seconds, inside) = SOURCE.run(
        bench,
        "in_polygon",
        &[&points, &corners],
        (count, [count]),
        |it| it.value(50),
    );
    let corners: &[[f32; 2]] = cast_slice(&corners);
    check_equal(&inside, |i| {
        let (x, y) = (points[2 * i], points[2 * i + 1]);
        let crosses = |&edge: &usize| {
            let (a, b) = (corners[edge], corners[(edge + 49) % 50]);
            (a[1] > y) != (b[1] > y) && x < (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]) + a[0]
        };
        (0..50).filter(crosses).count() as u32 % 2
    });
    seconds
}

fn warp_distance(bench: &Bench) -> f64 {
    let count = bench.size(1 << 21, 1 << 13);
    let (signal, pattern) = (floats(count + 32, 1), floats(16, 2));
    let (seconds, distances) = SOURCE.run(
        bench,
        "warp_distance",
        &[&signal, &pattern],
        (count, [count]),
        |it| it,
    );
    check_close::<f32>(&distances, 1e-5, |first| {
        let mut costs = [[f32::INFINITY; 17]; 33];
        costs[0][0] = 0.0;
        for (i, j) in (0..32 * 16).map(|cell| (cell / 16, cell % 16)) {
            let least = costs[i][j].min(costs[i][j + 1]).min(costs[i + 1][j]);
            costs[i + 1][j + 1] = (signal[first + i] - pattern[j]).abs() + least;
        }
        costs[32][16].into()
    });
    seconds
}

fn least_factor(bench: &Bench) -> f64 {
    let (count, first) = (bench.size(1 << 20, 1 << 12), 1_000_001u32);
    let (seconds, factors) =
        SOURCE.run::<u8, _, 1>(bench, "least_factor", &[], (count, [count]), |it| {
            it.value(first)
        });
    check_equal(&factors, |i| {
        let number = first + 2 * i as u32;
        (3..=number.isqrt())
            .find(|&it| number.is_multiple_of(it))
            .unwrap_or(number)
    });
    seconds
}

fn oscillate(bench: &Bench) -> f64 {
    let count = bench.size(1 << 20, 1 << 12);
    let starts = floats(count, 1);
    let (seconds, ends) = SOURCE.run(bench, "oscillate", &[&starts], (count, [count]), |it| {
        it.value(200)
    });
    let slope = |[x, y]: [f64; 2]| [y, (1.0 - x * x) * y - x];
    let along =
        |state: [f64; 2], time: f64, slope: [f64; 2]| [0, 1].map(|k| state[k] + time * slope[k]);
    let step = |state, _| {
        let a = slope(state);
        let b = slope(along(state, 0.005, a));
        let c = slope(along(state, 0.005, b));
        let d = slope(along(state, 0.01, c));
        along(
            state,
            0.01 / 6.0,
            [0, 1].map(|k| a[k] + 2.0 * (b[k] + c[k]) + d[k]),
        )
    };
    check_close::<f64>(&ends, 1e-10, |i| {
        (0..200).fold([starts[i].into(), 1.0], step)[0]
    });
    seconds
}

fn dense_layer(bench: &Bench) -> f64 {
    let (samples, neurons, inputs) = (bench.size(8192, 64), 320, 200);
    let (input, weights) = (floats(samples * inputs, 1), floats(inputs * neurons, 2));
    let size = (samples * neurons, [neurons, samples]);
    let (seconds, out) = SOURCE.run(bench, "dense_layer", &[&input, &weights], size, |it| {
        it.value(inputs as i32)
    });
    check_close::<f32>(&out, 1e-4, |i| {
        let term = |k| {
            f64::from((input[i / neurons * inputs + k] - 0.5) * weights[k * neurons + i % neurons])
        };
        (0..inputs).map(term).sum::<f64>().tanh()
    });
    seconds
}

fn autocorrelate(bench: &Bench) -> f64 {
    let (channels, lags, length) = (bench.size(2048, 32), 192, 500);
    let samples = floats(channels * length, 1);
    let size = (channels * lags, [lags, channels]);
    let (seconds, out) = SOURCE.run(bench, "autocorrelate", &[&samples], size, |it| {
        it.value(length as i32)
    });
    check_close::<f32>(&out, 1e-4, |i| {
        let (channel, lag) = (&samples[i / lags * length..][..length], i % lags);
        let products = channel.iter().zip(&channel[lag..]).map(|(a, b)| a * b);
        products.map(f64::from).sum::<f64>() / (length - lag) as f64
    });
    seconds
}
