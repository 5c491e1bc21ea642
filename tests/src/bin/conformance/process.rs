//! Running tests of one suite in one process.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::results::Outcome;
use crate::suite::Test;

/// It takes its first argument for the program's name, and given one test would run them all.
const DROPS_FIRST_ARGUMENT: &str = "non_uniform_work_group";

/// The outcome of each test. The log stays in `output` if the one test of a batch was not good.
pub fn run(
    batch: &[&Test],
    extra: &[String],
    output: &Path,
    limit: Duration,
) -> io::Result<Vec<Outcome>> {
    let first = batch[0];
    let stem = path::absolute(output)?.join(first.label().replace('/', "."));
    let [log_path, verdict_path] = ["log", "json"].map(|ending| stem.with_added_extension(ending));
    let log = File::create(&log_path)?;
    File::create(&verdict_path)?;
    let child = Command::new(&first.program)
        .current_dir(first.program.parent().unwrap_or(output))
        .env("CL_CONFORMANCE_RESULTS_FILENAME", &verdict_path)
        .args((first.suite == DROPS_FIRST_ARGUMENT).then_some(&first.program))
        .args(batch.iter().flat_map(|test| &test.selectors))
        .args(&first.options)
        .args(extra)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let status = wait(child, limit)?;

    let verdicts = fs::read_to_string(&verdict_path)?;
    let outcomes: Vec<_> = batch
        .iter()
        .map(|test| judge(test, status, &verdicts))
        .collect();
    fs::remove_file(verdict_path)?;
    if batch.len() > 1 || outcomes[0].is_good() {
        fs::remove_file(log_path)?;
    }
    Ok(outcomes)
}

/// The status, unless the process had to be ended.
fn wait(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        sleep(Duration::from_millis(10));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// A test passes only if the program's JSON file says so, and the program then ends in order.
fn judge(test: &Test, status: Option<ExitStatus>, verdicts: &str) -> Outcome {
    let key = match test.selectors.as_slice() {
        [name] => name,
        _ => &test.suite,
    };
    let says = |word| verdicts.contains(&format!("\"{key}\": \"{word}\""));
    let Some(status) = status else {
        return Outcome::Timeout;
    };
    match status.code() {
        None => Outcome::Crash,
        Some(code) if code != 0 && !verdicts.contains(": \"fail\"") => Outcome::Fail,
        _ if says("pass") => Outcome::Pass,
        _ if says("skip") => Outcome::Skip,
        _ => Outcome::Fail,
    }
}
