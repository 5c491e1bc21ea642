//! Runs each `NAME.ir` in this folder through the passes, and compares with `NAME.expected`.
//!
//! A file's first line says what to show: `; optimize` for its last function once it is flattened,
//! `; lower minimal`, `; lower full` or `; lower with cut loops` for its kernel on that target, or
//! `; lower interleaved`. Whatever it shows, the text must read back, and the SPIR-V for both targets
//! must satisfy `spirv-val`.
//! `UPDATE_EXPECT=1` rewrites the expectations.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use clinker_ir::{Module, Parameter, ParameterKind, Target};
use clinker_passes::{Coarsening, Flattened, Job, Known, Lowered, ProgramData, Variant};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> std::io::Result<()> {
    let mut trials = Vec::new();
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "ir") {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            trials.push(Trial::test(name, move || check(&path)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(path: &Path) -> Result<(), Failed> {
    let text = std::fs::read_to_string(path)?;
    let module: Module = text.parse()?;
    module.verify()?;
    let printed = module.to_string();
    assert_eq!(printed.parse::<Module>()?.to_string(), printed);
    clinker_passes::check_executable(&module)?;

    let last = module
        .functions
        .keys()
        .next_back()
        .ok_or("there is no function")?;
    let shown = match text.lines().next() {
        Some("; optimize") => Flattened::new(&module).get(&module, last).to_string(),
        Some("; lower minimal") => lower(&module, &Target::minimal()).function.to_string(),
        Some("; lower with cut loops") => {
            let mut target = Target::full();
            target.quirks.limits_loop_iterations = true;
            lower(&module, &target).function.to_string()
        }
        Some("; lower full") => lower(&module, &Target::full()).function.to_string(),
        Some("; lower interleaved") => {
            let lowered = lower_with(&module, &Target::minimal(), Coarsening::Forced);
            lowered.function.to_string()
        }
        _ => return Err("the first line must say what to show".into()),
    };
    expect_test::expect_file![path.with_extension("expected")].assert_eq(&(shown + "\n"));
    if !module.kernels.is_empty() {
        for target in [Target::minimal(), Target::full()] {
            validate(&clinker_backend::emit(&lower(&module, &target), &target))?;
        }
    }
    Ok(())
}

fn lower(module: &Module, target: &Target) -> Lowered {
    lower_with(module, target, Coarsening::None)
}

fn lower_with(module: &Module, target: &Target, coarsening: Coarsening) -> Lowered {
    let kernel = &module.kernels[0];
    let known = |parameter: &Parameter| match parameter.kind {
        ParameterKind::Buffer(_) if parameter.qualifiers.is_restrict => Known::OwnBuffer,
        _ => Known::Nothing,
    };
    let variant = Variant {
        coarsening,
        ..Variant::new([64, 1, 1], kernel.parameters.iter().map(known).collect())
    };
    let job = Job {
        module,
        data: &ProgramData::new(module),
        kernel,
        variant: &variant,
        target,
        support: &|name| panic!("file tests have no library for {name}"),
    };
    clinker_passes::lower(&Flattened::new(module), job).expect("the kernel is small")
}

fn validate(words: &[u32]) -> Result<(), Failed> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(
        &words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<u8>>(),
    )?;
    let output = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2"])
        .arg(file.path())
        .output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
