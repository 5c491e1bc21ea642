//! `clinker doctor`: follows the path from an OpenCL program to each device, and says what is in
//! the way.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use clinker_runtime::settings::SETTINGS;
use clinker_runtime::{Device, Platform};

use crate::install::SYSTEM_VENDORS;
use crate::{library, run, self_test};

/// What was found, or what is wrong and what to do about it.
type Finding = std::result::Result<String, String>;

pub fn run() -> Result<()> {
    let mut problems = 0;
    let mut report = |topic: &str, finding: Finding| {
        problems += usize::from(finding.is_err());
        match finding {
            Ok(text) => println!("ok       {topic}: {text}"),
            Err(text) => println!("PROBLEM  {topic}: {text}"),
        }
    };

    let library = library::find().map(|path| path.display().to_string());
    report("Library", library.map_err(|error| error.to_string()));
    report("Registration", registration());
    report("OpenCL loader", loader());
    for complaint in &SETTINGS.complaints {
        report("Setting", Err(complaint.clone()));
    }

    let platform = Platform::get();
    for rejection in &platform.rejections {
        let finding = match platform.devices.is_empty() {
            true => Err(rejection.clone()),
            false => Ok(rejection.clone()),
        };
        report("Vulkan", finding);
    }
    if platform.devices.is_empty() {
        report("Devices", Err(advice_without_devices()));
    }
    for device in &platform.devices {
        let topic = format!("Device {}", device.index);
        let (name, driver) = (&device.adapter.name, &device.adapter.driver_description);
        report(&topic, Ok(format!("{name} {driver}").trim_end().into()));
        report(&topic, test(device));
    }
    ensure!(problems == 0, "Problems found: {problems}.");
    Ok(())
}

fn advice_without_devices() -> String {
    let software = match run::swiftshader_manifest() {
        Some(_) => "start programs with `clinker run --device swiftshader`",
        None => "get SwiftShader (on Debian, chromium-common)",
    };
    format!("there are none; install the GPU's Vulkan driver, or with no GPU {software}")
}

/// Looks for the `.icd` file where the loader will.
fn registration() -> Finding {
    let vendors = env::var_os("OCL_ICD_VENDORS").map_or(SYSTEM_VENDORS.into(), PathBuf::from);
    let files: Vec<PathBuf> = match fs::read_dir(&vendors) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) if vendors.ends_with(library::file_name()) => {
            return Ok("OCL_ICD_VENDORS names the library itself".into());
        }
        Err(_) => vec![vendors.clone()],
    };
    let ours = files.iter().find_map(|file| {
        let text = fs::read_to_string(file).ok()?;
        let named = Path::new(text.trim()).to_owned();
        (file.extension()? == "icd" && named.ends_with(library::file_name()))
            .then_some((file, named))
    });
    match ours {
        Some((file, named)) if named.is_absolute() && !named.exists() => Err(format!(
            "{} names {}, which does not exist",
            file.display(),
            named.display()
        )),
        Some((file, named)) => Ok(format!("{} names {}", file.display(), named.display())),
        None => Err(format!(
            "nothing in {} names Clinker; run `clinker install`, or start programs with `clinker run`",
            vendors.display()
        )),
    }
}

fn loader() -> Finding {
    match self_test::platform_names() {
        Ok(names) if names.is_empty() => Ok("it lists no platforms".into()),
        Ok(names) => Ok(format!("it lists {}", names.join(", "))),
        Err(error) => Err(format!(
            "{error}; on Debian, install ocl-icd-libopencl1, and elsewhere see `clinker install --as-loader`"
        )),
    }
}

/// Runs the self-test in a process of its own, which a faulty driver may end.
fn test(device: &Device) -> Finding {
    let output = || -> Result<_> {
        let mut command = run::command(env::current_exe()?.as_os_str())?;
        command.args(["self-test", &device.index.to_string()]);
        Ok(command.env("CLINKER_LOG", "error").output()?)
    };
    let output = output().map_err(|error| format!("the self-test did not start: {error}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(format!(
            "the self-test ended with {}\n{}",
            output.status,
            text(&output.stderr)
        )),
    }
}
