//! `clinker install` and `clinker uninstall`. They touch three files, and no other driver's.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::library;

/// Where ICD loaders look unless they are told otherwise.
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

#[derive(clap::Args)]
pub struct Arguments {
    /// Use this folder's bin, lib and etc/OpenCL/vendors, rather than the system's.
    #[arg(long)]
    prefix: Option<PathBuf>,
}

struct Installation {
    program: PathBuf,
    library: PathBuf,
    registration: PathBuf,
}

impl Installation {
    fn new(arguments: &Arguments) -> Result<Self> {
        let (prefix, vendors) = match &arguments.prefix {
            Some(prefix) => {
                let prefix = path::absolute(prefix)?;
                (prefix.clone(), prefix.join("etc/OpenCL/vendors"))
            }
            None => ("/usr/local".into(), PathBuf::from(SYSTEM_VENDORS)),
        };
        let installation = Self {
            program: prefix.join("bin/clinker"),
            library: prefix.join("lib").join(library::file_name()),
            registration: vendors.join("clinker.icd"),
        };
        match fs::read(&installation.registration) {
            Ok(found) if found != registration(&installation.library) => bail!(
                "{} belongs to another installation, of {}; remove that one first",
                installation.registration.display(),
                String::from_utf8_lossy(&found).trim()
            ),
            _ => Ok(installation),
        }
    }
}

/// The text of an `.icd` file.
pub fn registration(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_bytes(), b"\n"].concat()
}

pub fn install(arguments: &Arguments) -> Result<()> {
    let target = Installation::new(arguments)?;
    // The registration comes last, so that it never names a missing library.
    let files = [
        (&target.library, fs::read(library::find()?)?, 0o644),
        (&target.program, fs::read(std::env::current_exe()?)?, 0o755),
        (&target.registration, registration(&target.library), 0o644),
    ];
    for (path, contents, mode) in files {
        replace(path, &contents, mode)
            .with_context(|| format!("cannot write {}", path.display()))?;
        println!("Installed {}", path.display());
    }
    if let (Some(_), Some(vendors)) = (&arguments.prefix, target.registration.parent()) {
        println!(
            "Programs find it with OCL_ICD_VENDORS={}/",
            vendors.display()
        );
    }
    Ok(())
}

pub fn uninstall(arguments: &Arguments) -> Result<()> {
    let target = Installation::new(arguments)?;
    if !target.registration.exists() {
        bail!(
            "nothing is installed: there is no {}",
            target.registration.display()
        );
    }
    // The registration goes last, so that a failed attempt can be repeated.
    for path in [&target.library, &target.program, &target.registration] {
        match fs::remove_file(path) {
            Ok(()) => println!("Removed {}", path.display()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => bail!("cannot remove {}: {error}", path.display()),
        }
    }
    Ok(())
}

/// Renames a new file into place, which leaves programs that run on the old one unharmed.
pub fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file()
        .set_permissions(Permissions::from_mode(mode))?;
    file.persist(path)?;
    Ok(())
}
