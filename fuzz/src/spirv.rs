//! Any bytes as a SPIR-V module, through all that `clBuildProgram` does.

#![no_main]

use clinker_compiler::{Input, Program, Target};

libfuzzer_sys::fuzz_target!(|il: &[u8]| {
    let input = Input::Spirv {
        il,
        specializations: &[],
    };
    clinker_fuzz::judge(Program::build(input, "", &Target::full()));
});
