//! `clinker run`: starts a program with Clinker as its only OpenCL platform.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::library;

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

/// A command whose ICD loader finds this build's library and no other.
pub fn command(program: &OsStr) -> Result<Command> {
    let library = library::find()?;
    let mut command = Command::new(program);
    // ocl-icd reads the first, and the Khronos loader the second.
    command.env("OCL_ICD_VENDORS", &library);
    command.env("OCL_ICD_FILENAMES", &library);
    Ok(command)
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
        let mut manifests = SWIFTSHADER_MANIFESTS.into_iter();
        if device.to_lowercase().contains("swiftshader")
            && let Some(manifest) = manifests.find(|manifest| Path::new(manifest).exists())
        {
            command.env("VK_ADD_DRIVER_FILES", manifest);
        }
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", program.display()))
}
