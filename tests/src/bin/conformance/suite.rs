//! Finding the conformance tests.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{fs, io};

const CONVERTED_TYPES: [&str; 11] = [
    "uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "half", "float", "double",
];

/// With `--wimpy`, half of its tests would pass without doing anything.
const NEVER_WIMPY: &str = "thread_dimensions";

/// What shortens a suite besides `--wimpy`.
const REDUCTIONS: &[(&str, &[&str])] = &[
    ("allocations", &["single", "1%"]),
    ("bruteforce", &["-[1024]"]),
    (
        "c11_atomics",
        &["-internalIterations", "20", "-maxDeviceThreads", "256"],
    ),
    ("conversions", &["-[4096]"]),
    ("thread_dimensions", &["-n", "256", "-b", "16777216"]),
];

/// A test, or a part of one.
#[derive(Clone)]
pub struct Test {
    pub suite: String,
    /// The suite and the test, with a slash between them.
    pub name: String,
    /// Empty for a whole test; otherwise a slash and the part's name.
    pub part: String,
    pub program: PathBuf,
    /// What selects the test on the program's command line.
    pub selectors: Vec<String>,
    /// The arguments that hold for all tests of a process.
    pub options: Vec<String>,
}

impl Test {
    /// What files of results call it.
    pub fn label(&self) -> String {
        format!("{}{}", self.name, self.part)
    }

    pub fn can_run_with(&self, other: &Self) -> bool {
        self.suite == other.suite && self.options == other.options
    }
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
            let reductions = REDUCTIONS.iter().filter(|(name, _)| *name == suite);
            let wimpy = (suite != NEVER_WIMPY).then_some(&"--wimpy");
            // One suite looks for its own options only at the end.
            let options = wimpy
                .into_iter()
                .chain(reductions.flat_map(|(_, options)| *options));
            for (test, selectors) in list(suite, program)? {
                let name = format!("{suite}/{test}");
                if matches(test_pattern, &test) && tests.iter().all(|known| known.name != name) {
                    tests.push(Test {
                        suite: suite.into(),
                        name,
                        part: String::new(),
                        program: program.clone(),
                        selectors,
                        options: options.clone().map(ToString::to_string).collect(),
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
    // With `--wimpy`, a test that has a quick twin passes without doing anything.
    let names = names.filter(|name| !text.contains(&format!("\tquick_{name}\n")));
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
