//! Any bytes as the source of a program, through all that `clBuildProgram` does.

#![no_main]

use clinker_compiler::{Input, Program, Target};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let input = Input::Source { text, headers: &[] };
    clinker_fuzz::judge(Program::build(input, "-cl-std=CL3.0", &Target::full()));
});
