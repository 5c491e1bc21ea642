//! The timeline that `CLINKER_TRACE` asks for, in the JSON array format that Perfetto reads.
//!
//! The format needs no closing bracket, so the file is valid wherever the process ends.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use crate::settings::SETTINGS;
use crate::{clock, log};

static FILE: LazyLock<Option<Mutex<File>>> = LazyLock::new(|| {
    let path = SETTINGS.trace_file.as_ref()?;
    let opened = File::create(path).and_then(|mut file| file.write_all(b"[").map(|()| file));
    opened
        .map_err(|cause| log::error(format_args!("cannot write {}: {cause}", path.display())))
        .map(Mutex::new)
        .ok()
});

/// Host threads are the tracks of this process number. Device `n` is process `n + 2`.
const HOST: usize = 1;

pub fn is_on() -> bool {
    FILE.is_some()
}

/// A stretch of work on the calling thread, which ends when this is dropped.
pub struct Span<'a> {
    category: &'static str,
    name: &'a str,
    start: u64,
}

#[inline]
pub fn span<'a>(category: &'static str, name: &'a str) -> Option<Span<'a>> {
    is_on().then(|| Span {
        category,
        name,
        start: clock::now(),
    })
}

impl Drop for Span<'_> {
    fn drop(&mut self) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed));
        let track = (HOST, THREAD.with(|&thread| thread));
        write_slice(track, self.category, self.name, self.start, clock::now());
    }
}

/// Records the time that a command spent on a device.
pub(crate) fn device_slice(device: usize, name: &str, start: u64, end: u64) {
    write_slice((HOST + 1 + device, 1), "device", name, start, end);
}

/// Gives a device's track its name.
pub(crate) fn name_device(device: usize, name: &str) {
    write(serde_json::json!({
        "ph": "M", "pid": HOST + 1 + device, "name": "process_name", "args": { "name": name },
    }));
}

fn write_slice(track: (usize, u32), category: &str, name: &str, start: u64, end: u64) {
    write(serde_json::json!({
        "ph": "X", "pid": track.0, "tid": track.1, "cat": category, "name": name,
        "ts": start as f64 / 1e3, "dur": (end - start) as f64 / 1e3,
    }));
}

fn write(entry: serde_json::Value) {
    if let Some(file) = &*FILE {
        // A full disk cuts the trace short, and must not disturb the application.
        let _ = file.lock().write_all(format!("\n{entry},").as_bytes());
    }
}
