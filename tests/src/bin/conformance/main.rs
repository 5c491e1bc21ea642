//! Runs already-built binaries of the Khronos conformance suite, one process for each test
//! or batch of tests.
//!
//! Outcomes are appended to `OUTPUT/results.txt` as they come, and a later run with the same
//! folder goes on from there. The log of each test that did not pass stays beside it.

mod images;
mod process;
mod results;
mod suite;

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use clap::Parser;

use results::{Outcome, Results};
use suite::Test;

/// Runs the Khronos OpenCL conformance tests, in their reduced modes, on the default device.
#[derive(Parser)]
struct Arguments {
    /// The folder that holds the test_* programs
    binaries: PathBuf,
    /// The folder for results and logs
    output: PathBuf,
    /// Suites or tests, such as `basic` or `basic/hiloeo`; a trailing * matches anything
    selection: Vec<String>,
    /// Fail only on differences from this file, which is in the format of results.txt
    #[arg(long)]
    expect: Option<PathBuf>,
    /// How many tests run at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// How many tests of a suite share a process; those that do not pass there run again alone
    #[arg(long, default_value_t = NonZero::<usize>::MIN)]
    batch: NonZero<usize>,
    /// The seconds that one process may take
    #[arg(long, default_value_t = 300)]
    limit: u64,
    /// Start no more tests after this many seconds
    #[arg(long)]
    budget: Option<u64>,
    /// Run again the tests that failed, crashed or ran out of time
    #[arg(long)]
    retry: bool,
    /// Run the image suites on a sample of formats, and on small images where that is quicker
    #[arg(long)]
    sample_images: bool,
    /// More arguments for each test program
    #[arg(last = true)]
    extra: Vec<String>,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(success) => ExitCode::from(u8::from(!success)),
        Err(error) => {
            eprintln!("conformance: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments) -> io::Result<bool> {
    let expected = arguments.expect.as_deref().map(Results::read).transpose()?;
    let mut tests = suite::find(&arguments.binaries, &arguments.selection)?;
    if tests.is_empty() {
        return Err(io::Error::other("no test matches"));
    }
    if arguments.sample_images {
        let suites = tests.chunk_by(|one, other| one.suite == other.suite);
        tests = suites.flat_map(images::sample).collect();
    }
    fs::create_dir_all(&arguments.output)?;
    let journal = arguments.output.join("results.txt");
    let file = fs::File::options()
        .create(true)
        .append(true)
        .open(&journal)?;

    let earlier = Results::read(&journal)?;
    let is_due = |test: &&Test| match earlier.outcome(&test.label()) {
        Outcome::NotRun => true,
        outcome => arguments.retry && !outcome.is_good(),
    };
    let due: Vec<&Test> = tests.iter().filter(is_due).collect();
    let groups = due.chunk_by(|one, other| one.can_run_with(other));
    let queue: VecDeque<_> = groups
        .flat_map(|group| group.chunks(arguments.batch.get()))
        .collect();
    let queue = Mutex::new(queue);
    let start = Instant::now();
    let next = || {
        let in_time = arguments
            .budget
            .is_none_or(|budget| start.elapsed().as_secs() < budget);
        queue.lock().ok()?.pop_front().filter(|_| in_time)
    };
    let work = || -> io::Result<()> {
        while let Some(batch) = next() {
            let start = Instant::now();
            let limit = Duration::from_secs(arguments.limit);
            let outcomes = process::run(batch, &arguments.extra, &arguments.output, limit)?;
            for (alone, outcome) in batch.chunks(1).zip(outcomes) {
                if outcome.is_good() || batch.len() == 1 {
                    let time = start.elapsed() / batch.len() as u32;
                    results::append(&file, &alone[0].label(), outcome, time)?;
                } else {
                    queue.lock().expect("a worker panicked").push_back(alone);
                }
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..arguments.jobs).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;

    Ok(Results::read(&journal)?.report(&tests, expected.as_ref()))
}
