//! Tests of the front end that need no device.

mod diagnostics;
mod kernels;
mod library;
mod limits;
mod mutations;
mod preprocessor;

use clinker_ir::Target;
use clinker_opencl_c::{Options, STACK_BYTES, Source, Stage, Translation};

/// Compiles a unit for a device without optional types, and verifies its IR. An error is the log.
fn compile(text: impl AsRef<[u8]>, options: &str) -> Result<Translation, String> {
    compile_with(text.as_ref(), &[], options)
}

fn compile_with(
    text: &[u8],
    headers: &[(&str, &[u8])],
    options: &str,
) -> Result<Translation, String> {
    let options = Options::parse(options, Stage::Compile).unwrap();
    let source = Source {
        name: "test.cl",
        text,
        headers,
    };
    let run = || clinker_opencl_c::compile(source, &options, Stage::Compile, &Target::minimal());
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, run).unwrap().join().unwrap()
    });
    result
        .inspect(|translation| translation.module.verify().unwrap())
        .map_err(|failure| failure.log)
}
