//! Dense and sparse linear algebra.

use super::{Workload, time_launch};
use crate::bench::{Bench, check_close, floats, words};

const SOURCE: &str = include_str!("algebra.cl");

pub const WORKLOADS: &[Workload] = &[
    ("Streaming SAXPY", saxpy),
    ("GEMM, plain", |bench| gemm(bench, "plain_gemm", 1)),
    ("GEMM, tiled", |bench| gemm(bench, "tiled_gemm", 1)),
    ("GEMM, blocked in registers", |bench| {
        gemm(bench, "blocked_gemm", 4)
    }),
    ("Reduction", reduction),
    ("Sparse matrix times vector", sparse_product),
    ("FFT pass", fft_pass),
];

fn saxpy(bench: &Bench) -> f64 {
    let (cl, n) = (&bench.cl, bench.size(1 << 25, 1 << 20));
    let (x, y) = (floats(n, 1), floats(n, 2));
    let (out, x_buffer, y_buffer) = (cl.zeroed::<f32>(n), cl.buffer(&x), cl.buffer(&y));
    let kernel = cl
        .build(SOURCE)
        .kernel("saxpy")
        .arg(&out)
        .arg(&x_buffer)
        .arg(&y_buffer);
    let seconds = time_launch(bench, &kernel.value(3.0f32).value(n as i32), [n]);
    check_close(&out.read(), 1e-6, |i| (3.0 * x[i] + y[i]).into());
    seconds
}

fn gemm(bench: &Bench, name: &str, work: usize) -> f64 {
    let (cl, n) = (&bench.cl, bench.size(2048, 192));
    let (a, b) = (floats(n * n, 1), floats(n * n, 2));
    let (c, a_buffer, b_buffer) = (cl.zeroed::<f32>(n * n), cl.buffer(&a), cl.buffer(&b));
    let kernel = cl
        .build(SOURCE)
        .kernel(name)
        .arg(&c)
        .arg(&a_buffer)
        .arg(&b_buffer);
    let seconds = time_launch(
        bench,
        &kernel.value(n as i32).local_size([16, 16]),
        [n / work; 2],
    );
    check_close(&c.read(), 1e-4, |i| {
        (0..n)
            .map(|k| f64::from(a[i / n * n + k] * b[k * n + i % n]))
            .sum()
    });
    seconds
}

fn reduction(bench: &Bench) -> f64 {
    let (cl, n) = (&bench.cl, bench.size(1 << 25, 1 << 18));
    let numbers = floats(n, 1);
    let (sums, input) = (cl.zeroed::<f32>(n / 512), cl.buffer(&numbers));
    let kernel = cl
        .build(SOURCE)
        .kernel("reduce")
        .arg(&sums)
        .arg(&input)
        .local_memory(1024);
    let seconds = time_launch(bench, &kernel.local_size([256]), [n / 2]);
    check_close(&sums.read(), 1e-5, |group| {
        numbers[group * 512..][..512]
            .iter()
            .copied()
            .map(f64::from)
            .sum()
    });
    seconds
}

fn sparse_product(bench: &Bench) -> f64 {
    let (cl, rows) = (&bench.cl, bench.size(1 << 20, 1 << 15));
    let mut starts = vec![0];
    for word in words(rows, 1) {
        starts.push(starts[starts.len() - 1] + 4 + word % 24);
    }
    let count = starts[rows] as usize;
    // Near the diagonal, as in a mesh.
    let columns: Vec<u32> = (0..)
        .zip(words(count, 2))
        .map(|(i, word): (u32, _)| (i / 16 + word % 4096) % rows as u32)
        .collect();
    let (values, x) = (floats(count, 3), floats(rows, 4));
    let (y, indices, numbers) = (
        cl.zeroed::<f32>(rows),
        [&starts, &columns].map(|data| cl.buffer(data)),
        [&values, &x].map(|data| cl.buffer(data)),
    );
    let kernel = cl
        .build(SOURCE)
        .kernel("sparse_product")
        .arg(&y)
        .arg(&indices[0])
        .arg(&indices[1]);
    let seconds = time_launch(bench, &kernel.arg(&numbers[0]).arg(&numbers[1]), [rows]);
    check_close(&y.read(), 1e-5, |row| {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        entries
            .map(|i| f64::from(values[i] * x[columns[i] as usize]))
            .sum()
    });
    seconds
}

fn fft_pass(bench: &Bench) -> f64 {
    const SPAN: usize = 1024;
    let (cl, n) = (&bench.cl, bench.size(1 << 24, 1 << 18));
    let signal = floats(2 * n, 1);
    let (out, input) = (cl.zeroed::<f32>(2 * n), cl.buffer(&signal));
    let kernel = cl
        .build(SOURCE)
        .kernel("fft_pass")
        .arg(&out)
        .arg(&input)
        .value(SPAN as i32);
    let seconds = time_launch(bench, &kernel, [n / 2]);
    check_close(&out.read(), 1e-5, |index| {
        let (position, part) = (index / 2, index % 2);
        let (k, i) = (
            position % SPAN,
            position / (2 * SPAN) * SPAN + position % SPAN,
        );
        let (sine, cosine) = (-std::f64::consts::PI * k as f64 / SPAN as f64).sin_cos();
        let [x, y] = [0, 1].map(|part| f64::from(signal[2 * i + n + part]));
        let turned = [x * cosine - y * sine, x * sine + y * cosine][part];
        f64::from(signal[2 * i + part])
            + if position & SPAN == 0 {
                turned
            } else {
                -turned
            }
    });
    seconds
}
