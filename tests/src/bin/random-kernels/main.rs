//! Compares OpenCL implementations on random kernels whose results the language defines.
//!
//! Record an oracle's checksums, check another implementation against them anywhere, and reduce a
//! seed on which they disagree. `OCL_ICD_VENDORS` chooses the implementation.

mod generator;
mod reduce;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::{Parser, Subcommand};

use generator::generate;
use worker::{Outcome, Worker};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Build options, for the implementation that is recorded or checked.
    #[arg(long, global = true, allow_hyphen_values = true, default_value = "")]
    options: String,
    /// Processes to run at once.
    #[arg(long, global = true, default_value_t = 1)]
    jobs: usize,
}

#[derive(Subcommand)]
enum Command {
    /// Print the program of a seed.
    Print { seed: u64 },
    /// Print a line with the seed and its checksum for each of COUNT seeds.
    Record { first: u64, count: u64 },
    /// Check the checksums in a file that `record` wrote.
    Check { file: PathBuf },
    /// Print a small program that fails as the seed's does.
    Reduce {
        seed: u64,
        /// The ICD file of the implementation to trust.
        #[arg(long, default_value = "/etc/OpenCL/vendors/pocl.icd")]
        oracle: PathBuf,
    },
    #[command(hide = true)]
    Serve,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments.command {
        Command::Print { seed } => {
            println!("{}", generate(seed).join("\n"));
            Ok(())
        }
        Command::Record { first, count } => {
            let seeds: Vec<_> = (first..first + count).collect();
            run_all(&arguments, &seeds, |index, outcome| {
                outcome.map(|checksum| println!("{} {checksum:016x}", seeds[index]))
            })
        }
        Command::Check { ref file } => check(&arguments, file),
        Command::Reduce { seed, ref oracle } => shrink(&arguments, seed, oracle),
        Command::Serve => {
            worker::serve(&arguments.options);
            Ok(())
        }
    };
    result
        .map_err(|message| eprintln!("{message}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Runs every seed, and reports those whose outcome `judge` refuses. It is given their index.
fn run_all(
    arguments: &Arguments,
    seeds: &[u64],
    judge: impl Fn(usize, Outcome) -> Result<(), String> + Sync,
) -> Result<(), String> {
    let (next, passed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut worker = Worker::new(None, &arguments.options);
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some(&seed) = seeds.get(index)
        {
            match judge(index, worker.run(&generate(seed))) {
                Ok(()) => _ = passed.fetch_add(1, Ordering::Relaxed),
                Err(problem) => eprintln!("seed {seed}: {problem}"),
            }
        }
    };
    std::thread::scope(|scope| (0..arguments.jobs).for_each(|_| _ = scope.spawn(work)));
    let passed = passed.into_inner();
    let summary = format!("{passed} of {} kernels passed", seeds.len());
    if passed < seeds.len() || seeds.is_empty() {
        return Err(summary);
    }
    eprintln!("{summary}");
    Ok(())
}

fn check(arguments: &Arguments, file: &Path) -> Result<(), String> {
    let name = file.display();
    let text =
        std::fs::read_to_string(file).map_err(|error| format!("cannot read {name}: {error}"))?;
    let parse = |line: &str| {
        let (seed, checksum) = line.split_once(' ')?;
        Some((
            seed.parse::<u64>().ok()?,
            u64::from_str_radix(checksum, 16).ok()?,
        ))
    };
    let rows = text
        .lines()
        .map(|line| parse(line).ok_or(format!("{name}: '{line}' is not a seed and a checksum")));
    let (seeds, checksums): (Vec<_>, Vec<_>) = rows.collect::<Result<_, _>>()?;
    run_all(arguments, &seeds, |index, outcome| match outcome? {
        found if found == checksums[index] => Ok(()),
        found => Err(format!(
            "the checksum is {found:016x}, not {:016x}",
            checksums[index]
        )),
    })
}

fn shrink(arguments: &Arguments, seed: u64, oracle: &Path) -> Result<(), String> {
    let (mut tested, mut oracle) = (
        Worker::new(None, &arguments.options),
        Worker::new(Some(oracle), ""),
    );
    let lines = generate(seed);
    let first = tested.run(&lines);
    if first == oracle.run(&lines) {
        return Err(format!("the implementations agree on seed {seed}"));
    }
    // The start of a message tells one failure from another; its details change with the program.
    let kind = |problem: &str| {
        problem
            .chars()
            .filter(|c| !c.is_ascii_digit())
            .take(40)
            .collect::<String>()
    };
    let reduced = reduce::reduce(lines, |lines| match (&first, tested.run(lines)) {
        (Err(first), Err(problem)) => kind(first) == kind(&problem),
        (Ok(_), Ok(found)) => oracle.run(lines).is_ok_and(|expected| expected != found),
        _ => false,
    });
    println!("{}", reduced.join("\n"));
    Ok(())
}
