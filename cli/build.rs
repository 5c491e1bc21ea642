//! With the feature `library`, builds `libclinker.so` for the command to carry, since
//! `cargo install` keeps nothing but programs.

use std::env;
use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_LIBRARY").is_none() {
        return Ok(());
    }
    for sources in ["compiler", "icd", "runtime", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../{sources}");
    }
    let (target, folder) = (env::var("TARGET")?, env::var("OUT_DIR")?);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--release", "--locked", "--package", "clinker-icd"]);
    cargo.args(["--target", &target, "--target-dir", &folder]);
    if !cargo.status()?.success() {
        return Err("the library did not build".into());
    }
    println!("cargo::rustc-env=LIBRARY_FILE={folder}/{target}/release/libclinker.so");
    Ok(())
}
