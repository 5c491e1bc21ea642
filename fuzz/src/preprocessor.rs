//! Any bytes as the source of a program, through the preprocessor alone.

#![no_main]

use clinker_compiler::Target;
use clinker_opencl_c::{Options, STACK_BYTES, Source, Stage, preprocess};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let options = Options::parse("", Stage::Build).expect("no options are valid options");
    let source = Source {
        name: "input.cl",
        text,
        headers: &[("self.h", text)],
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let work = || drop(preprocess(source, &options, &Target::full()));
        thread.spawn_scoped(scope, work).expect("a thread starts");
    });
});
