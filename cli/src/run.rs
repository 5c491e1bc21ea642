//! `clinker run`: starts a program with Clinker as its only OpenCL platform.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::library::{self, LOADER_NAMES};
use crate::{cache, files};

/// SwiftShader comes with browsers, which do not register it as a Vulkan driver.
const SWIFTSHADER_MANIFESTS: [&str; 2] = [
    "/usr/lib/chromium/vk_swiftshader_icd.json",
    "/opt/google/chrome/vk_swiftshader_icd.json",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The devices to offer, by index or part of the name, as for CLINKER_DEVICE.
    #[arg(long)]
    device: Option<String>,
    /// Use only the Vulkan driver that this JSON manifest describes.
    #[arg(long, value_name = "MANIFEST")]
    driver: Option<PathBuf>,
    /// Catch out-of-bounds and misaligned accesses in kernels, as CLINKER_CHECK does.
    #[arg(long)]
    check: bool,
    /// The program and its arguments.
    #[arg(required = true, trailing_var_arg = true)]
    program: Vec<OsString>,
}

/// A command whose ICD loader finds this build's library and no other. If the system has no
/// loader, the library stands in for it.
pub fn command(program: &OsStr) -> Result<Command> {
    let library = library::find()?;
    // A folder of `.icd` files is the one thing that every loader understands.
    let vendors = cache::folder_for(&env::current_exe()?)?.join("vendors/");
    files::write(
        &vendors.join("clinker.icd"),
        &library::registration(&library),
        0o644,
    )?;

    let mut command = Command::new(program);
    command.env("OCL_ICD_VENDORS", &vendors);
    command.env_remove("OCL_ICD_FILENAMES");
    if !has_loader() {
        for name in LOADER_NAMES {
            files::link(&vendors.join(name), &library)?;
        }
        let given = env::var_os("LD_LIBRARY_PATH").filter(|paths| !paths.is_empty());
        let paths = given.iter().flat_map(env::split_paths).chain([vendors]);
        command.env("LD_LIBRARY_PATH", env::join_paths(paths)?);
    }
    Ok(command)
}

pub fn swiftshader_manifest() -> Option<&'static Path> {
    let mut manifests = SWIFTSHADER_MANIFESTS.into_iter().map(Path::new);
    manifests.find(|manifest| manifest.exists())
}

fn has_loader() -> bool {
    // SAFETY: the system's ICD loader is trusted.
    let loads = |name| unsafe { libloading::Library::new(name) }.is_ok();
    LOADER_NAMES.into_iter().any(loads)
}

/// Returns only if the program cannot be started.
pub fn run(arguments: &Arguments) -> Result<()> {
    let program = &arguments.program[0];
    let mut command = command(program)?;
    command.args(&arguments.program[1..]);
    if arguments.check {
        command.env("CLINKER_CHECK", "1");
    }
    if let Some(manifest) = &arguments.driver {
        let found = manifest.canonicalize();
        let found = found.with_context(|| format!("cannot find {}", manifest.display()))?;
        command.env("VK_DRIVER_FILES", found);
    }
    if let Some(device) = &arguments.device {
        command.env("CLINKER_DEVICE", device);
        if device.to_lowercase().contains("swiftshader")
            && let Some(manifest) = swiftshader_manifest()
        {
            command.env("VK_ADD_DRIVER_FILES", manifest);
        }
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", program.display()))
}
