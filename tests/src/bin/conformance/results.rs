//! Files of results: on each line a test's name, its outcome, and any remark.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use crate::suite::Test;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Pass,
    /// The test is for a feature that the device does not claim.
    Skip,
    Fail,
    Crash,
    Timeout,
    NotRun,
}

const WORDS: [(Outcome, &str); 6] = [
    (Outcome::Pass, "pass"),
    (Outcome::Skip, "skip"),
    (Outcome::Fail, "fail"),
    (Outcome::Crash, "crash"),
    (Outcome::Timeout, "timeout"),
    (Outcome::NotRun, "not-run"),
];

impl Outcome {
    pub fn is_good(self) -> bool {
        matches!(self, Self::Pass | Self::Skip)
    }

    fn word(self) -> &'static str {
        WORDS[self as usize].1
    }
}

/// Adds a line in one write, so that neither another worker nor a kill can tear it.
pub fn append(mut file: &File, name: &str, outcome: Outcome, time: Duration) -> io::Result<()> {
    let line = format!("{name} {} {:.1}s\n", outcome.word(), time.as_secs_f32());
    eprint!("{line}");
    file.write_all(line.as_bytes())
}

pub struct Results(HashMap<String, Outcome>);

impl Results {
    /// The last line for a test counts. Lines that start with `#` are comments.
    pub fn read(path: &Path) -> io::Result<Self> {
        let complain = |problem: String| io::Error::other(format!("{}: {problem}", path.display()));
        let text = fs::read_to_string(path).map_err(|error| complain(error.to_string()))?;
        let lines = text
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
        let entries = lines.map(|line| {
            let mut words = line.split_whitespace();
            let (name, word) = (words.next().unwrap_or_default(), words.next());
            match WORDS.iter().find(|(_, known)| Some(*known) == word) {
                Some((outcome, _)) => Ok((name.to_owned(), *outcome)),
                None => Err(complain(format!("no outcome in `{line}`"))),
            }
        });
        entries.collect::<io::Result<_>>().map(Self)
    }

    pub fn outcome(&self, name: &str) -> Outcome {
        self.0.get(name).copied().unwrap_or(Outcome::NotRun)
    }

    /// Prints the counts for each suite and the surprises, and returns whether there were none.
    /// A test in parts counts once, with the worst of their outcomes.
    pub fn report(&self, tests: &[Test], expected: Option<&Self>) -> bool {
        let mut counts: BTreeMap<&str, [usize; WORDS.len()]> = BTreeMap::new();
        let mut total = [0; WORDS.len()];
        let mut success = true;
        let mut outcomes = BTreeMap::new();
        for test in tests {
            let worst = outcomes.entry((&test.suite, &test.name));
            let worst = worst.or_insert(Outcome::Pass);
            *worst = self.outcome(&test.label()).max(*worst);
        }
        for ((suite, name), outcome) in outcomes {
            counts.entry(suite).or_default()[outcome as usize] += 1;
            total[outcome as usize] += 1;
            let wanted = expected.map_or(Outcome::NotRun, |results| results.outcome(name));
            let acceptable = match wanted {
                Outcome::NotRun => outcome.is_good(),
                _ => outcome == wanted || outcome == Outcome::Pass,
            };
            success &= acceptable;
            if !acceptable && outcome != Outcome::NotRun {
                println!("unexpected: {name} {}", outcome.word());
            }
        }
        println!(
            "{:32}{}",
            "",
            WORDS.map(|(_, word)| format!("{word:>9}")).concat()
        );
        for (suite, row) in counts.into_iter().chain([("total", total)]) {
            println!(
                "{suite:32}{}",
                row.map(|count| format!("{count:9}")).concat()
            );
        }
        success
    }
}
