//! Writes files so that a program which has the old one open is unharmed.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};

fn place(path: &Path, create: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let outcome = fs::create_dir_all(folder).and_then(|()| create(folder));
    outcome.with_context(|| format!("cannot write {}", path.display()))
}

pub fn write(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    place(path, |folder| {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        (file.as_file()).set_permissions(Permissions::from_mode(mode))?;
        file.persist(path)?;
        Ok(())
    })
}

pub fn link(path: &Path, target: &Path) -> Result<()> {
    place(path, |folder| {
        let link = tempfile::Builder::new().make_in(folder, |name| symlink(target, name))?;
        Ok(link.persist(path)?)
    })
}
