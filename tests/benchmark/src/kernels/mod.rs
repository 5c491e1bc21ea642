//! Kernels of many kinds, written plainly, each checked against a computation on the host.

mod algebra;
mod held_out;
mod integers;
mod pictures;
mod simulation;

use clinker_tests::Launch;

use crate::bench::{Bench, time};

/// Gives the seconds for one run of a kernel.
type Workload = (&'static str, fn(&Bench) -> f64);

pub fn run(bench: &Bench) {
    let tuned = [
        algebra::WORKLOADS,
        integers::WORKLOADS,
        pictures::WORKLOADS,
        simulation::WORKLOADS,
    ];
    for (name, workload) in tuned.concat() {
        bench.row("Kernels", name, || workload(bench));
    }
    for (name, workload) in held_out::WORKLOADS {
        bench.row("Kernels not tuned on", name, || workload(bench));
    }
}

/// The time of a launch, in a row of several so that the fixed cost of waiting is small.
fn time_launch<const DIMENSIONS: usize>(
    bench: &Bench,
    launch: &Launch,
    size: [usize; DIMENSIONS],
) -> f64 {
    let launches = bench.size(10, 1);
    let seconds = time(|| {
        (0..launches).for_each(|_| drop(launch.run(size)));
        bench.cl.finish();
    });
    seconds / launches as f64
}
