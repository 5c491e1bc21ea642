//! Compiles the runtime's own kernels, which must not depend on the compiler that it serves.

use std::error::Error;
use std::path::PathBuf;

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// Each module's name, its source, and the text that goes before that.
const MODULES: [(&str, &str, &str); 3] = [
    ("probe_f32", "src/device/probe.wgsl", "alias Float = f32;"),
    (
        "probe_f64",
        "src/device/probe.wgsl",
        "enable wgpu_f64; alias Float = f64;",
    ),
    ("mover", "src/stream/mover.wgsl", ""),
];

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    let capabilities = Capabilities::FLOAT64 | Capabilities::IMMEDIATES;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        fake_missing_bindings: true,
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    for (name, path, prelude) in MODULES {
        println!("cargo::rerun-if-changed={path}");
        let text = format!("{prelude}{}", std::fs::read_to_string(path)?);
        let module = naga::front::wgsl::parse_str(&text)?;
        let facts = Validator::new(ValidationFlags::all(), capabilities).validate(&module)?;
        let words = spv::write_vec(&module, &facts, &options, None)?;
        std::fs::write(folder.join(format!("{name}.rs")), format!("{words:?}"))?;
    }
    Ok(())
}
