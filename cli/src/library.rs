//! The `libclinker.so` that belongs with this program, and the names by which others find it.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{cache, files};

/// What programs ask for when they want an ICD loader. The library can stand in for one.
pub const LOADER_NAMES: [&str; 2] = ["libOpenCL.so.1", "libOpenCL.so"];

#[cfg(feature = "library")]
const CARRIED: Option<&[u8]> = Some(include_bytes!(env!("LIBRARY_FILE")));
#[cfg(not(feature = "library"))]
const CARRIED: Option<&[u8]> = None;

pub fn file_name() -> String {
    format!("{DLL_PREFIX}clinker{DLL_SUFFIX}")
}

/// The text of an `.icd` file.
pub fn registration(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// Unpacks the library if this program carries it. Otherwise looks where a build, the tarball and
/// the Debian package put it, in that order.
pub fn find() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    if let Some(contents) = CARRIED {
        let path = cache::folder_for(&program)?.join(file_name());
        if !std::fs::read(&path).is_ok_and(|found| found == contents) {
            files::write(&path, contents, 0o644)?;
        }
        return Ok(path);
    }
    let folder = program.parent().unwrap_or(&program);
    let debian = format!("../lib/{ARCH}-linux-gnu");
    let mut places = [".", "../lib", &debian].into_iter();
    let found = places.find_map(|place| folder.join(place).join(file_name()).canonicalize().ok());
    found.with_context(|| {
        format!(
            "{} is neither in {} nor in ../lib; `cargo install` needs `--features library`",
            file_name(),
            folder.display()
        )
    })
}
