//! Link options for a library that lives in other people's processes.

use std::env::{self, VarError};
use std::process::{Command, Stdio};

fn main() -> Result<(), VarError> {
    println!("cargo::rerun-if-changed=loader.map");
    let system = env::var("CARGO_CFG_TARGET_OS")?;
    if !["linux", "android", "freebsd"].contains(&system.as_str()) {
        return Ok(());
    }
    // The loader exports the same names, and the dispatch table must not resolve to those.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Our threads and exit handler outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");

    // Without these versions, glibc prints a warning when the library stands in for a loader.
    // LLD takes them beside rustc's own version script, and GNU ld does not.
    let folder = env::var("CARGO_MANIFEST_DIR")?;
    let versions = format!("-Wl,--version-script={folder}/loader.map");
    if links_with(&versions)? {
        println!("cargo::rustc-cdylib-link-arg={versions}");
    }
    Ok(())
}

/// Whether an empty library links with this argument.
fn links_with(argument: &str) -> Result<bool, VarError> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["-", "--crate-type=cdylib", "--target", &env::var("TARGET")?]);
    rustc.args(["--out-dir", &env::var("OUT_DIR")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    let output = rustc.stdin(Stdio::null()).output();
    Ok(output.is_ok_and(|output| output.status.success()))
}
