//! Compiles the device probe, which must not depend on the compiler that it informs.

use std::error::Error;
use std::path::PathBuf;

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

const SOURCE: &str = "src/device/probe.wgsl";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    let source = std::fs::read_to_string(SOURCE)?;
    for (float, directive) in [("f32", ""), ("f64", "enable wgpu_f64;")] {
        let text = format!("{directive} alias Float = {float};\n{source}");
        let module = naga::front::wgsl::parse_str(&text)?;
        let facts =
            Validator::new(ValidationFlags::all(), Capabilities::FLOAT64).validate(&module)?;
        let options = spv::Options {
            lang_version: (1, 3),
            flags: spv::WriterFlags::empty(),
            fake_missing_bindings: true,
            ..spv::Options::default()
        };
        let words = spv::write_vec(&module, &facts, &options, None)?;
        std::fs::write(
            folder.join(format!("probe_{float}.rs")),
            format!("{words:?}"),
        )?;
    }
    Ok(())
}
