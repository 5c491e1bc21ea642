//! Kernels of many kinds, written plainly, each checked against a computation on the host.

mod algebra;
mod assorted;
mod held_out;
mod integers;
mod loops;
mod pictures;
mod simulation;
mod spatial;

use bytemuck::Pod;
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
        assorted::WORKLOADS,
        loops::WORKLOADS,
        spatial::WORKLOADS,
    ];
    for (name, workload) in tuned.concat() {
        bench.row("Kernels", name, || workload(bench));
    }
    for (name, workload) in [held_out::records::WORKLOADS, held_out::signals::WORKLOADS].concat() {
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
    // A software device needs more than the usual warming up before it compiles for a hot kernel.
    (0..bench.size(0, 100)).for_each(|_| launch.run(size).wait().expect("the kernel runs"));
    let seconds = time(|| {
        (0..launches).for_each(|_| drop(launch.run(size)));
        bench.cl.finish();
    });
    seconds / launches as f64
}

/// A program whose kernels take their output first, and then their inputs.
struct Source(&'static str);

impl Source {
    /// Runs a kernel, and gives its time and its output. `rest` passes the other arguments.
    fn run<In: Pod, Out: Pod, const DIMENSIONS: usize>(
        &self,
        bench: &Bench,
        name: &str,
        inputs: &[&[In]],
        (outputs, size): (usize, [usize; DIMENSIONS]),
        rest: impl FnOnce(Launch) -> Launch,
    ) -> (f64, Vec<Out>) {
        let out = bench.cl.zeroed(outputs);
        let inputs: Vec<_> = inputs.iter().map(|input| bench.cl.buffer(input)).collect();
        let kernel = bench.cl.build(self.0).kernel(name).arg(&out);
        let kernel = inputs.iter().fold(kernel, Launch::arg);
        (time_launch(bench, &rest(kernel), size), out.read())
    }
}
