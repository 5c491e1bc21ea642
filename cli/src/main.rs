//! The `clinker` command. Each subcommand has a module.

mod compile;

use std::process::ExitCode;

use clap::Parser;

/// What a subcommand ends with. An error is printed as it stands.
type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// OpenCL for every Vulkan device.
#[derive(Parser)]
#[command(name = "clinker", version)]
enum Command {
    /// Check an OpenCL C program, or print what it compiles to. Needs no GPU.
    Compile(compile::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => compile::run(arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}", error.to_string().trim_end());
            ExitCode::FAILURE
        }
    }
}
