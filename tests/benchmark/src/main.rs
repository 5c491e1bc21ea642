//! Times the same workloads on several OpenCL implementations, through the ICD loader.
//!
//! Each implementation runs in a process of its own, which checks every result and reports one
//! line for each row.

mod bench;
mod builds;
mod chart;
mod dispatch;
mod extensions;
mod kernels;
mod memory;
mod raw;
mod table;
mod transfers;
mod vulkan;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;

use bench::Bench;
use table::Column;

/// Times the same workloads on several OpenCL implementations.
#[derive(Parser)]
struct Arguments {
    /// The .icd file of each implementation. Speed-ups are relative to the first.
    #[arg(required_unless_present_any = ["worker", "first_result", "own_peak"])]
    icds: Vec<PathBuf>,
    /// Runs only the rows whose group or name contains one of these.
    #[arg(long)]
    only: Vec<String>,
    /// Uses sizes that suit a software device.
    #[arg(long)]
    small: bool,
    /// Runs the implementations in turn this many times, and keeps each row's best time.
    #[arg(long, default_value = "1")]
    rounds: NonZeroUsize,
    /// Also draws the second implementation's main speed-ups, as an SVG file.
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Counts the processor time of all threads, which other work disturbs less on a software device.
    #[arg(long)]
    processor_time: bool,
    /// Compares resident memory instead of times.
    #[arg(long)]
    memory: bool,
    /// Runs one new kernel, and prints the peak of resident memory.
    #[arg(long, hide = true)]
    own_peak: Option<memory::Interface>,
    /// Runs one new kernel, and ends.
    #[arg(long, hide = true)]
    first_result: bool,
    /// Measures the first device that the loader finds, in this process.
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(interface) = arguments.own_peak {
        return memory::print_own_peak(interface).map(|()| ExitCode::SUCCESS);
    }
    if arguments.memory {
        return memory::compare(&arguments.icds).map(|()| ExitCode::SUCCESS);
    }
    if arguments.first_result {
        builds::first_result(&clinker_tests::Session::new());
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.worker {
        if arguments.processor_time {
            bench::CLOCK.get_or_init(|| rustix::time::ClockId::ProcessCPUTime);
        }
        let bench = Bench::new(arguments.only, arguments.small);
        builds::run(&bench);
        dispatch::run(&bench);
        extensions::run(&bench);
        transfers::run(&bench);
        kernels::run(&bench);
        return Ok(ExitCode::SUCCESS);
    }
    let round = || arguments.icds.iter().map(|icd| measure(icd, &arguments));
    let mut columns = round().collect::<Result<Vec<_>, _>>()?;
    for _ in 1..arguments.rounds.get() {
        for (column, again) in columns.iter_mut().zip(round()) {
            column.keep_best(&again?);
        }
    }
    table::print(&columns);
    if let (Some(path), [baseline, column, ..]) = (&arguments.chart, &columns[..]) {
        let title = format!(
            "Speed of {} relative to {}: {}",
            column.name, baseline.name, baseline.device
        );
        std::fs::write(path, chart::draw(&title, &table::summary(baseline, column)))?;
    }
    Ok(if columns.iter().all(|column| column.is_complete) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Runs a worker on one implementation.
fn measure(icd: &Path, arguments: &Arguments) -> std::io::Result<Column> {
    let output = Command::new(std::env::current_exe()?)
        .arg("--worker")
        .args(arguments.only.iter().map(|only| format!("--only={only}")))
        .args(arguments.small.then_some("--small"))
        .args(arguments.processor_time.then_some("--processor-time"))
        .env("OCL_ICD_VENDORS", std::path::absolute(icd)?)
        .stderr(Stdio::inherit())
        .output()?;
    let name = icd.file_stem().unwrap_or_default().to_string_lossy();
    let report = String::from_utf8_lossy(&output.stdout);
    Ok(Column::new(&name, &report, output.status.success()))
}
