//! `clinker install` and `clinker uninstall`. They touch no other driver's files.

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, bail};

use crate::files;
use crate::library::{self, LOADER_NAMES, registration};

/// Where ICD loaders look unless they are told otherwise.
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    place: Place,
    /// Also install the library as libOpenCL.so.1, for a system that has no ICD loader.
    #[arg(long)]
    as_loader: bool,
}

#[derive(clap::Args)]
pub struct Place {
    /// Use this folder's bin, lib and etc/OpenCL/vendors, rather than the system's.
    #[arg(long)]
    prefix: Option<PathBuf>,
}

struct Installation {
    program: PathBuf,
    library: PathBuf,
    registration: PathBuf,
    loader_links: [PathBuf; 2],
}

impl Installation {
    fn new(place: &Place) -> Result<Self> {
        let (prefix, vendors) = match &place.prefix {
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
            loader_links: LOADER_NAMES.map(|name| prefix.join("lib").join(name)),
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

fn is_our_link(path: &Path) -> bool {
    fs::read_link(path).is_ok_and(|target| target == Path::new(&library::file_name()))
}

pub fn install(arguments: &Arguments) -> Result<()> {
    let target = Installation::new(&arguments.place)?;
    let links = target.loader_links.iter().filter(|_| arguments.as_loader);
    let is_foreign = |path: &&PathBuf| path.symlink_metadata().is_ok() && !is_our_link(path);
    if let Some(path) = links.clone().find(is_foreign) {
        bail!("{} is another loader; remove it first", path.display());
    }
    // The registration comes last, so that it never names a missing library.
    let contents = [
        (&target.library, fs::read(library::find()?)?, 0o644),
        (&target.program, fs::read(std::env::current_exe()?)?, 0o755),
        (&target.registration, registration(&target.library), 0o644),
    ];
    for (path, contents, mode) in contents {
        files::write(path, &contents, mode)?;
        println!("Installed {}", path.display());
    }
    for path in links {
        files::link(path, library::file_name().as_ref())?;
        println!("Installed {}", path.display());
    }
    if arguments.as_loader && arguments.place.prefix.is_none() {
        println!("Run ldconfig, so that programs find the links.");
    }
    if let (Some(_), Some(vendors)) = (&arguments.place.prefix, target.registration.parent()) {
        println!(
            "Programs find it with OCL_ICD_VENDORS={}/",
            vendors.display()
        );
    }
    Ok(())
}

pub fn uninstall(place: &Place) -> Result<()> {
    let target = Installation::new(place)?;
    if !target.registration.exists() {
        bail!(
            "nothing is installed: there is no {}",
            target.registration.display()
        );
    }
    // The registration goes last, so that a failed attempt can be repeated.
    let links = target.loader_links.iter().filter(|path| is_our_link(path));
    for path in links.chain([&target.library, &target.program, &target.registration]) {
        match fs::remove_file(path) {
            Ok(()) => println!("Removed {}", path.display()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => bail!("cannot remove {}: {error}", path.display()),
        }
    }
    Ok(())
}
