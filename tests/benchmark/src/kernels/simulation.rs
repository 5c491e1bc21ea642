//! Work that is bound by floating-point arithmetic.

use super::{Workload, time_launch};
use crate::bench::{Bench, check_close, floats};

const SOURCE: &str = include_str!("simulation.cl");

pub const WORKLOADS: &[Workload] = &[
    ("N-body", gravity),
    ("sin, exp, log and pow", transcendental),
    ("Integration in fp64", pendulum),
];

fn gravity(bench: &Bench) -> f64 {
    let (cl, count) = (&bench.cl, bench.size(1 << 16, 1 << 11));
    let bodies = floats(4 * count, 1);
    let (pulls, input) = (cl.zeroed::<f32>(4 * count), cl.buffer(&bodies));
    let kernel = cl
        .build(SOURCE)
        .kernel("gravity")
        .arg(&pulls)
        .arg(&input)
        .value(count as i32);
    let seconds = time_launch(bench, &kernel, [count]);
    check_close(&pulls.read(), 1e-3, |i| {
        let pulls = bodies.chunks(4).map(|other| {
            let apart = [0, 1, 2].map(|axis| f64::from(other[axis] - bodies[i / 4 * 4 + axis]));
            let square = apart.iter().map(|part| part * part).sum::<f64>() + 0.01;
            apart.get(i % 4).unwrap_or(&0.0) * f64::from(other[3]) / (square * square.sqrt())
        });
        pulls.sum::<f64>() / count as f64
    });
    seconds
}

fn transcendental(bench: &Bench) -> f64 {
    let (cl, numbers) = (&bench.cl, floats(bench.size(1 << 23, 1 << 16), 1));
    let (out, input) = (cl.zeroed::<f32>(numbers.len()), cl.buffer(&numbers));
    let kernel = cl
        .build(SOURCE)
        .kernel("transcendental")
        .arg(&out)
        .arg(&input);
    let seconds = time_launch(bench, &kernel, [numbers.len()]);
    check_close(&out.read(), 1e-5, |i| {
        let terms = (1..=8).map(|term| f64::from(numbers[i] + term as f32));
        terms
            .map(|x| x.sin() * (-0.25 * x).exp() + (x + 1.0).ln().powf(1.5))
            .sum()
    });
    seconds
}

fn pendulum(bench: &Bench) -> f64 {
    const STEPS: i32 = 200;
    let (cl, angles) = (&bench.cl, floats(bench.size(1 << 22, 1 << 15), 1));
    let (out, input) = (cl.zeroed::<f64>(angles.len()), cl.buffer(&angles));
    let kernel = cl
        .build(SOURCE)
        .kernel("pendulum")
        .arg(&out)
        .arg(&input)
        .value(STEPS);
    let seconds = time_launch(bench, &kernel, [angles.len()]);
    check_close(&out.read(), 1e-12, |i| {
        let end = (0..STEPS).fold((f64::from(angles[i]), 0.0), |(angle, speed), _| {
            let speed = speed - 0.01 * (angle - angle.powi(3) / 6.0);
            (angle + 0.01 * speed, speed)
        });
        end.0
    });
    seconds
}
