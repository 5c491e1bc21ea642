//! `clinker cache`: shows or clears the disk cache.

use std::path::PathBuf;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove every entry.
    #[arg(long)]
    clear: bool,
}

pub fn folder() -> Result<PathBuf> {
    clinker_runtime::cache_folder().context("there is no home folder; set CLINKER_CACHE_DIR")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let folder = folder()?;
    let entries = clinker_runtime::cache_entries(&folder);
    let mebibytes =
        entries.iter().map(|(_, size, _)| size).sum::<u64>() as f64 / f64::from(1 << 20);
    println!(
        "{}\nentries: {}, size: {mebibytes:.1} MiB",
        folder.display(),
        entries.len()
    );
    if arguments.clear {
        for (_, _, path) in &entries {
            std::fs::remove_file(path)
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        println!("Cleared.");
    }
    Ok(())
}
