//! Work-items that share an invocation, and part and meet again in it.

use std::fmt::Write;

use clinker_tests::{Session, child, in_child};

use crate::{GROUP, ITEMS, input};

const FORCED: &[(&str, &str)] = &[("CLINKER_INTERLEAVE", "1")];
const LABELS: usize = 6;

/// At first, all work-items agree on `u` and `v`, have `s` and `t` in steps, and differ in `h`.
const STATEMENTS: &[&str] = &[
    "u += 3",
    "v = v * 2 % 7 + u",
    "v = in[u & 63] % 5",
    "s += 2",
    "s += u & 3",
    "t = 2 * s + 1",
    "t = 900 - s",
    "t -= u",
    "u = s % 4",
    "s = x + 7",
    "h = h * 5 + in[s] + in[s + 1]",
    "h ^= in[h % 512] >> 3",
    "h += u * 3 + v * 5 + t",
    "f = g, g = h & 8",
    "g = f",
    "own[1] += h",
    "own[2] = u + own[0]",
    "own[0] += s",
];
const CONDITIONS: &[&str] = &[
    "u < 7",
    "v > u",
    "trips < 4",
    "s < 21",
    "s + u > 33 && y < 3",
    "t != 11",
    "y + trips < 5",
    "h & 4",
    "f",
    "h % 16 == 3",
];

/// A kernel of random jumps. `OWN` is `volatile` or nothing.
fn tangle(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut body = String::new();
    for label in 0..LABELS {
        let [first, second] = [(); 2].map(|()| random.choice(STATEMENTS).unwrap());
        let (condition, target) = (random.choice(CONDITIONS).unwrap(), random.usize(..=LABELS));
        let limit = if target > label { "" } else { "&& ++trips < 9" };
        let jump = format!("if (({condition}) {limit}) goto at{target}");
        writeln!(body, "at{label}: {first}; {second}; {jump};").unwrap();
    }
    format!(
        "kernel void tangle(global uint *out, global const uint *in, int u) {{
            int x = get_global_id(0), y = get_global_id(1), id = y * get_global_size(0) + x;
            int v = 1, s = x + y, t = 3 * x, trips = 0;
            uint h = in[id];
            bool f = h & 1, g = u > 1;
            OWN global uint *own = out + 4 * id;
            {body}
            at{LABELS}: own[3] = h + u + 3 * v + 5 * s + 7 * t + trips + 11 * f + 13 * g;
        }}"
    )
}

#[test]
fn random_jumps_lead_each_work_item_its_own_way() {
    if in_child(FORCED).is_some() {
        return;
    }
    let cl = Session::new();
    let input = cl.buffer(&input());
    let seeds = std::env::var("TANGLE_SEEDS").map_or(24, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let (source, width) = (tangle(seed), [GROUP, 16, 1][seed as usize % 3]);
        // Volatile accesses keep work-items apart.
        let [apart, together] = ["-D OWN=volatile", "-D OWN="].map(|options| {
            let out = cl.zeroed::<u32>(4 * ITEMS);
            let kernel = cl.build_with(&source, options).kernel("tangle");
            let kernel = kernel.arg(&out).arg(&input).value(2);
            (kernel.local_size([width, GROUP / width])).run([width * 4, GROUP / width]);
            out.read()
        });
        assert!(apart == together, "seed {seed}: {source}");
    }
}

#[test]
fn barriers_loops_and_memory_mean_the_same() {
    child("control_flow:: loops:: memory::", FORCED);
}
