//! Any text as the options of a build, a compilation and a link.

#![no_main]

use clinker_compiler::{Input, Program, Target};

libfuzzer_sys::fuzz_target!(|options: &str| {
    let input = Input::Source {
        text: b"kernel void k(global int *a) { *a = A; }",
        headers: &[],
    };
    let target = Target::minimal();
    clinker_fuzz::judge(Program::build(input, options, &target));
    if let Ok(unit) = Program::compile(input, "-D A=1", &target) {
        clinker_fuzz::judge(Program::link(&[&unit], options, &target));
    }
});
