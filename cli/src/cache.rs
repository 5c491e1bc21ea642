//! `clinker cache`: shows or clears the disk cache.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use clinker_runtime::cache;

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove every entry.
    #[arg(long)]
    clear: bool,
}

fn folder() -> Result<PathBuf> {
    cache::folder().context("there is no home folder; set CLINKER_CACHE_DIR")
}

/// A folder in the cache for what belongs to one copy of this program. Its contents get loaded into
/// programs, so nobody else may be able to write there.
pub fn folder_for(program: &Path) -> Result<PathBuf> {
    let cache = path::absolute(folder()?)?;
    let folder = cache.join("programs").join(program.strip_prefix("/")?);
    for folder in [&cache, &folder] {
        clinker_runtime::create_private_folder(folder)
            .with_context(|| format!("cannot use {}; set CLINKER_CACHE_DIR", folder.display()))?;
    }
    Ok(folder)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let folder = folder()?;
    let entries = cache::files(&folder);
    let mebibytes = entries.iter().map(|entry| entry.size).sum::<u64>() as f64 / f64::from(1 << 20);
    println!(
        "{}\nentries: {}, size: {mebibytes:.1} MiB",
        folder.display(),
        entries.len()
    );
    if arguments.clear {
        for cache::Stored { path, .. } in &entries {
            std::fs::remove_file(path)
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        println!("Cleared.");
    }
    Ok(())
}
