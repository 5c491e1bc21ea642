//! Tests of the passes and the back end, by what the code computes.

mod control_flow;
mod driver_faults;
mod integers;
mod interleaving;
mod loops;
mod memory;
mod subroutines;

use clinker_tests::Session;

const ITEMS: usize = 256;
const GROUP: usize = 64;

fn input() -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..4 * ITEMS).map(|_| random.u32(..)).collect()
}

/// Runs a kernel body that has `in`, `id` and `lane`, and checks what it leaves in `out[id]`.
#[track_caller]
fn check(definitions: &str, body: &str, expected: impl Fn(&[u32], usize) -> u32) {
    let source = format!(
        "{definitions}
        kernel void test(global uint *out, global const uint *in, uint zero) {{
            uint id = get_global_id(0), lane = get_local_id(0);
            {body}
        }}"
    );
    let (cl, input) = (Session::new(), input());
    let (out, buffer) = (cl.zeroed::<u32>(ITEMS), cl.buffer(&input));
    let kernel = cl
        .build_with(&source, "-cl-std=CL3.0")
        .kernel("test")
        .arg(&out)
        .arg(&buffer);
    kernel.value(0u32).local_size([GROUP]).run([ITEMS]);
    let expected: Vec<u32> = (0..ITEMS).map(|id| expected(&input, id)).collect();
    assert_eq!(out.read(), expected);
}

/// The work-item at the other end of the same group.
fn mirror(id: usize) -> usize {
    id ^ (GROUP - 1)
}
