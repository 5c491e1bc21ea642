//! Names this build of the compiler by the hash of its sources, to tag what it compiles.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new(".").sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            hasher.update(&std::fs::read(entry.path())?);
        }
    }
    println!(
        "cargo::rustc-env=COMPILER_BUILD={}",
        hasher.finalize().to_hex()
    );
    Ok(())
}
