//! Finding the conformance tests, and running one.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::results::Outcome;

/// What shortens a suite beyond `--wimpy`.
const REDUCTIONS: &[(&str, &[&str])] = &[
    ("allocations", &["single", "5%"]),
    ("bruteforce", &["-[1024]"]),
    ("conversions", &["-[4096]"]),
    ("half", &["-[4096]"]),
];

const CONVERTED_TYPES: [&str; 11] = [
    "uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "half", "float", "double",
];

pub struct Test {
    pub suite: String,
    /// The suite and the test, with a slash between them.
    pub name: String,
    program: PathBuf,
    arguments: Vec<String>,
}

/// The selected tests, suite by suite in the order of the selection.
pub fn find(folder: &Path, selection: &[String]) -> io::Result<Vec<Test>> {
    let entries = fs::read_dir(path::absolute(folder)?)
        .map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))?;
    let mut programs: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    programs.sort();

    let everything = [String::from("*")];
    let mut tests: Vec<Test> = Vec::new();
    for pattern in if selection.is_empty() {
        &everything
    } else {
        selection
    } {
        let (suite_pattern, test_pattern) = pattern.split_once('/').unwrap_or((pattern, "*"));
        for program in programs.iter().filter(|program| program.is_file()) {
            let suite = program
                .file_name()
                .and_then(|name| name.to_str()?.strip_prefix("test_"));
            let Some(suite) = suite.filter(|suite| matches(suite_pattern, suite)) else {
                continue;
            };
            for (test, arguments) in list(suite, program)? {
                let name = format!("{suite}/{test}");
                if matches(test_pattern, &test) && tests.iter().all(|known| known.name != name) {
                    let (suite, program) = (suite.into(), program.clone());
                    tests.push(Test {
                        suite,
                        name,
                        program,
                        arguments,
                    });
                }
            }
        }
    }
    Ok(tests)
}

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    }
}

/// Each test of a suite, with the arguments that select it.
fn list(suite: &str, program: &Path) -> io::Result<Vec<(String, Vec<String>)>> {
    if suite == "conversions" {
        // It calls itself one test, which is too long for a time limit to mean anything.
        let pairs = CONVERTED_TYPES.map(|to| CONVERTED_TYPES.map(|from| conversions(to, from)));
        return Ok(pairs.concat());
    }
    let output = Command::new(program).arg("--list").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let names = text.lines().filter_map(|line| line.strip_prefix('\t'));
    let tests: Vec<_> = names.map(|name| (name.into(), vec![name.into()])).collect();
    match tests.is_empty() {
        true => Err(io::Error::other(format!(
            "{} lists no tests",
            program.display()
        ))),
        false => Ok(tests),
    }
}

fn conversions(to: &str, from: &str) -> (String, Vec<String>) {
    let saturations: &[&str] = match to {
        "half" | "float" | "double" => &[""],
        _ => &["", "_sat"],
    };
    let forms = saturations.iter().flat_map(|saturation| {
        let roundings = ["", "_rte", "_rtp", "_rtn", "_rtz"];
        roundings.map(|rounding| format!("{to}{saturation}{rounding}_{from}"))
    });
    (format!("{to}_{from}"), forms.collect())
}

impl Test {
    pub fn run(&self, extra: &[String], output: &Path, limit: Duration) -> io::Result<Outcome> {
        let stem = path::absolute(output)?.join(self.name.replace('/', "."));
        let (log_path, verdict_path) = (
            stem.with_added_extension("log"),
            stem.with_added_extension("json"),
        );
        let log = File::create(&log_path)?;
        let reduction = REDUCTIONS.iter().find(|(suite, _)| *suite == self.suite);
        let mut child = Command::new(&self.program)
            .current_dir(self.program.parent().unwrap_or(output))
            .env("CL_CONFORMANCE_RESULTS_FILENAME", &verdict_path)
            .arg("--wimpy")
            .args(reduction.map_or(&[][..], |(_, arguments)| arguments))
            .args(extra)
            .args(&self.arguments)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;

        let start = Instant::now();
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if start.elapsed() < limit => sleep(Duration::from_millis(10)),
                None => {
                    child.kill()?;
                    child.wait()?;
                    return Ok(Outcome::Timeout);
                }
            }
        };

        // A program that ends without its verdict has not passed, whatever its status.
        let verdict = fs::read_to_string(&verdict_path).unwrap_or_default();
        let says = |word| verdict.contains(&format!(": \"{word}\""));
        let outcome = match status.code() {
            None => Outcome::Crash,
            Some(0) if says("pass") && !says("fail") => Outcome::Pass,
            Some(0) if says("skip") && !says("fail") => Outcome::Skip,
            Some(_) => Outcome::Fail,
        };
        if !verdict.is_empty() {
            fs::remove_file(verdict_path)?;
        }
        if outcome.is_good() {
            fs::remove_file(log_path)?;
        }
        Ok(outcome)
    }
}
