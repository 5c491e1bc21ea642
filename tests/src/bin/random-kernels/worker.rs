//! Runs programs in a child process, so that a crash or a hang costs one kernel and not the run.
//!
//! The child reads programs from its input, each ended by a NUL, and answers each with one line.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clinker_tests::Session;

use crate::generator::{GROUP_SIZE, INPUT_WORDS, SCRATCH_BYTES, WORK_ITEMS};

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Tells answers from whatever else a driver prints.
const ANSWER: &str = "answer: ";

/// A checksum, or why there is none.
pub type Outcome = Result<u64, String>;

pub struct Worker {
    command: Command,
    child: Option<(Child, BufReader<ChildStdout>)>,
}

impl Worker {
    /// A worker on the OpenCL implementation of an ICD file, or else on the default one.
    pub fn new(icd: Option<&Path>, options: &str) -> Self {
        let mut command = Command::new(std::env::current_exe().expect("the program has a path"));
        command.args(["serve", &format!("--options={options}")]);
        command.envs(icd.map(|icd| ("OCL_ICD_VENDORS", icd)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Self {
            command,
            child: None,
        }
    }

    pub fn run(&mut self, lines: &[String]) -> Outcome {
        let (child, output) = self.child.get_or_insert_with(|| {
            let mut child = self.command.spawn().expect("the program can start itself");
            let output = BufReader::new(child.stdout.take().expect("it is piped"));
            (child, output)
        });
        let sent = write!(
            child.stdin.as_mut().expect("it is piped"),
            "{}\n\0",
            lines.join("\n")
        );
        let mut answers = output.lines().map_while(Result::ok);
        match answers.find_map(|line| Some(line.strip_prefix(ANSWER)?.to_owned())) {
            Some(answer) if sent.is_ok() => u64::from_str_radix(&answer, 16).map_err(|_| answer),
            _ => {
                let status = child.wait().expect("the child was started");
                self.child = None;
                Err(format!("the process ended with {status}"))
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.child.take().map(|(mut child, _)| child.wait());
    }
}

/// The child's side.
pub fn serve(options: &str) {
    let session = Session::new();
    for source in std::io::stdin().lock().split(0).map_while(Result::ok) {
        let (finished, watchdog) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            if watchdog.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout) {
                eprintln!("no result after {TIME_LIMIT:?}");
                std::process::abort();
            }
        });
        match checksum(&session, &String::from_utf8_lossy(&source), options) {
            Ok(checksum) => println!("{ANSWER}{checksum:016x}"),
            Err(log) => println!("{ANSWER}no build: {:.300}", log.replace('\n', " ")),
        }
        drop(finished);
    }
}

fn checksum(session: &Session, source: &str, options: &str) -> Outcome {
    let program = session.try_build(source, &format!("-w -cl-std=CL3.0 {options}"))?;
    let mut random = fastrand::Rng::with_seed(0);
    let input: Vec<u32> = (0..INPUT_WORDS).map(|_| random.u32(..)).collect();
    let (input, output) = (session.buffer(&input), session.zeroed::<u64>(WORK_ITEMS));
    let scratch = session.uninitialised::<u8>(SCRATCH_BYTES);
    let launch = program
        .kernel("test")
        .arg(&output)
        .arg(&input)
        .arg(&scratch);
    launch.local_size([GROUP_SIZE as usize]).run([WORK_ITEMS]);
    Ok(output
        .read()
        .iter()
        .fold(0, |sum: u64, hash| sum.wrapping_mul(0x100_0000_01b3) ^ hash))
}
