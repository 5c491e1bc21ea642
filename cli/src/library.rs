//! Finds the `libclinker.so` that belongs with this program.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use anyhow::{Context, Result};

pub fn file_name() -> String {
    format!("{DLL_PREFIX}clinker{DLL_SUFFIX}")
}

/// Looks where a build, the tarball and the Debian package put it, in that order.
pub fn find() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let folder = program.parent().unwrap_or(&program);
    let debian = format!("../lib/{ARCH}-linux-gnu");
    let mut places = [".", "../lib", &debian].into_iter();
    places
        .find_map(|place| folder.join(place).join(file_name()).canonicalize().ok())
        .with_context(|| {
            format!(
                "{} is neither in {} nor in ../lib",
                file_name(),
                folder.display()
            )
        })
}
