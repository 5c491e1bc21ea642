//! The resident memory that each implementation adds to a bare Vulkan program.
//!
//! Each figure is the peak of a process of its own, with empty caches, that runs one new kernel.

use std::io::{self, Error};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::ValueEnum;

use crate::{builds, vulkan};

#[derive(Clone, Copy, ValueEnum)]
pub enum Interface {
    Vulkan,
    Opencl,
}

/// Runs a kernel, and prints this process's peak in KiB.
pub fn print_own_peak(interface: Interface) -> io::Result<()> {
    match interface {
        Interface::Vulkan => {
            vulkan::round_trip().map_err(|cause| Error::other(cause.to_string()))?;
        }
        Interface::Opencl => builds::first_result(&clinker_tests::Session::new()),
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    let mut words = status.split_whitespace().skip_while(|&it| it != "VmHWM:");
    println!("{}", words.nth(1).unwrap_or_default());
    Ok(())
}

pub fn compare(icds: &[PathBuf]) -> io::Result<()> {
    let bare = peak("vulkan", Path::new("."))?;
    println!("| Peak resident memory | MiB | Added |\n| --- | ---: | ---: |");
    println!("| A bare Vulkan program | {bare:.1} | |");
    for icd in icds {
        let name = icd.file_stem().unwrap_or_default().to_string_lossy();
        let peak = peak("opencl", icd)?;
        println!("| {name} | {peak:.1} | {:.1} |", peak - bare);
    }
    Ok(())
}

/// The peak of a new process, in MiB.
fn peak(interface: &str, icd: &Path) -> io::Result<f64> {
    let caches = tempfile::tempdir()?;
    let output = Command::new(std::env::current_exe()?)
        .args(["--own-peak", interface])
        .env("OCL_ICD_VENDORS", std::path::absolute(icd)?)
        .env("XDG_CACHE_HOME", caches.path())
        .stderr(Stdio::inherit())
        .output()?;
    let kibibytes = String::from_utf8_lossy(&output.stdout).trim().parse();
    let kibibytes: f64 = kibibytes.map_err(|_| Error::other("the kernel did not run"))?;
    Ok(kibibytes / 1024.0)
}
