//! The `clinker` command. Each subcommand has a module.

mod cache;
mod compile;
mod doctor;
mod files;
mod install;
mod library;
mod run;
mod self_test;

use std::process::ExitCode;

use clap::Parser;

/// OpenCL for every Vulkan device.
#[derive(Parser)]
#[command(name = "clinker", version)]
enum Command {
    /// Check an OpenCL C program, or print what it compiles to. Needs no GPU.
    Compile(compile::Arguments),
    /// Run an OpenCL program on Clinker, without installing it.
    Run(run::Arguments),
    /// Check the installation and each device, and say what is wrong.
    Doctor,
    /// Install Clinker and register it with the ICD loader.
    Install(install::Arguments),
    /// Undo `clinker install`.
    Uninstall(install::Place),
    /// Show or clear the cache of compiled programs.
    Cache(cache::Arguments),
    #[command(hide = true)]
    SelfTest { device: usize },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => compile::run(arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Doctor => doctor::run(),
        Command::Install(arguments) => install::install(&arguments),
        Command::Uninstall(arguments) => install::uninstall(&arguments),
        Command::Cache(arguments) => cache::run(&arguments),
        Command::SelfTest { device } => self_test::run(device),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}", format!("{error:#}").trim_end());
            ExitCode::FAILURE
        }
    }
}
