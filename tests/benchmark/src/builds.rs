//! The time from new source text to a program, and to its first result.

use std::process::Command;
use std::time::SystemTime;

use clinker_tests::Session;

use crate::bench::{Bench, CLOCK, median, seconds, time};

const GROUP: &str = "Building";

/// A one-line kernel that no cache has seen, and the number that it writes.
fn new_source() -> (String, u32) {
    let number = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as u32;
    (
        format!("kernel void put(global uint *out) {{ out[get_global_id(0)] = {number}u; }}"),
        number,
    )
}

pub fn run(bench: &Bench) {
    let cl = &bench.cl;
    bench.row(GROUP, "clBuildProgram, new one-line kernel", || {
        median(|| {
            let (source, _) = new_source();
            let mut program = None;
            seconds(|| program = Some(cl.build(&source)))
        })
    });
    bench.row(GROUP, "The same, through to its first result", || {
        time(|| first_result(cl))
    });
    // This process's clock does not count another's work.
    if CLOCK.get().is_some() {
        return;
    }
    bench.row(GROUP, "The same, in a new process", || {
        let mut command = Command::new(std::env::current_exe().expect("the program has a path"));
        command.arg("--first-result");
        time(|| assert!(command.status().is_ok_and(|status| status.success())))
    });
}

pub fn first_result(cl: &Session) {
    let ((source, number), out) = (new_source(), cl.zeroed::<u32>(64));
    cl.build(&source).kernel("put").arg(&out).run([64]);
    assert_eq!(out.read(), [number; 64]);
}
