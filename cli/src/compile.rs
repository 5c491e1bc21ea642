//! `clinker compile`: runs the compiler on a file, for a made-up device.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use clinker_compiler::{
    ImageFormat, Input, Known, Parameter, ParameterKind, Program, Target, Variant, spirv,
};
use clinker_opencl_c::{Options, Source, Stage};
use rspirv::binary::Disassemble;

#[derive(clap::Args)]
pub struct Arguments {
    /// The OpenCL C source, or OpenCL SPIR-V if its name ends in ".spv".
    file: PathBuf,
    /// The build options, as one string, such as "-cl-std=CL3.0 -D N=4".
    #[arg(long, allow_hyphen_values = true, default_value = "")]
    options: String,
    /// What to print. Without it, the program is only checked.
    #[arg(long)]
    emit: Option<Emit>,
    /// The device to compile for.
    #[arg(long, default_value = "full")]
    target: Preset,
    /// The kernel to print the lowered IR or SPIR-V of. Without it, all of them.
    #[arg(long)]
    kernel: Option<String>,
    /// The work-group size, for kernels that require none.
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', default_value = "64",
          value_parser = clap::value_parser!(u32).range(1..=1024))]
    local_size: Vec<u32>,
    /// Guard every access, as `clinker run --check` does.
    #[arg(long)]
    check: bool,
    /// Compile one unit of a larger program, as clCompileProgram does.
    #[arg(long)]
    unit: bool,
    /// The file to write in place of the standard output.
    #[arg(long, short)]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// The source after preprocessing.
    Preprocessed,
    /// The IR, before any pass.
    Ir,
    /// The IR of each kernel, after all passes.
    Lowered,
    /// The SPIR-V of each kernel, as text.
    Assembly,
    /// The SPIR-V of one kernel, as a binary module.
    Spirv,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Like SwiftShader: 32-bit arithmetic only.
    Minimal,
    /// Like a current desktop GPU.
    Full,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let compiler = std::thread::Builder::new().stack_size(clinker_opencl_c::STACK_BYTES);
    let compiler = compiler.spawn(move || {
        let mut output = Vec::new();
        compile(&arguments, &mut output)?;
        match &arguments.output {
            Some(path) => std::fs::write(path, output)
                .with_context(|| format!("cannot write {}", path.display()))?,
            None => std::io::stdout().write_all(&output)?,
        }
        Ok(())
    })?;
    compiler
        .join()
        .map_err(|_| anyhow!("internal compiler error"))?
}

fn compile(arguments: &Arguments, output: &mut Vec<u8>) -> Result<()> {
    let name = &arguments.file.to_string_lossy();
    let text = std::fs::read(&arguments.file).with_context(|| format!("cannot read {name}"))?;
    let stage = if arguments.unit {
        Stage::Compile
    } else {
        Stage::Build
    };
    let options = Options::parse(&arguments.options, stage)?;
    let target = match arguments.target {
        Preset::Minimal => Target::minimal(),
        Preset::Full => Target::full(),
    };
    let is_spirv = arguments
        .file
        .extension()
        .is_some_and(|extension| extension == "spv");
    let source = Source {
        name,
        text: &text,
        headers: &[],
    };
    let (module, text) = match (is_spirv, arguments.emit) {
        (true, Some(Emit::Preprocessed)) => bail!("SPIR-V is not preprocessed"),
        (true, _) => (spirv::read(&text, &[], &options, stage, &target)?, text),
        (false, Some(Emit::Preprocessed)) => {
            let (text, log) = clinker_opencl_c::preprocess(source, &options, &target)?;
            eprint!("{log}");
            return Ok(output.write_all(text.as_bytes())?);
        }
        (false, _) => {
            let translation = clinker_opencl_c::compile(source, &options, stage, &target)?;
            eprint!("{}", translation.log);
            (translation.module, translation.preprocessed.into_bytes())
        }
    };
    module.verify()?;
    match (arguments.emit, arguments.unit) {
        (Some(Emit::Ir), _) => return Ok(write!(output, "{module}")?),
        (Some(_), true) => bail!("a unit has no code until it is linked"),
        (None, true) => return Ok(()),
        (_, false) => {}
    }
    // Preprocessed text keeps the file's name, for the errors of linking.
    let input = match is_spirv {
        true => Input::Spirv {
            il: &text,
            specializations: &[],
        },
        false => Input::Source {
            text: &text,
            headers: &[],
        },
    };
    let program = Program::build(input, &arguments.options, &target)?;
    arguments.emit.map_or(Ok(()), |emit| {
        print_kernels(&program, emit, arguments, output)
    })
}

fn print_kernels(
    program: &Program,
    emit: Emit,
    arguments: &Arguments,
    output: &mut Vec<u8>,
) -> Result<()> {
    let is_wanted = |name: &String| {
        arguments
            .kernel
            .as_ref()
            .is_none_or(|wanted| wanted == name)
    };
    let kernels = program.kernels().iter().enumerate();
    let kernels: Vec<_> = kernels
        .filter(|(_, kernel)| is_wanted(&kernel.name))
        .collect();
    if kernels.is_empty() || (emit == Emit::Spirv && kernels.len() > 1) {
        let names: Vec<_> = program
            .kernels()
            .iter()
            .map(|kernel| kernel.name.as_str())
            .collect();
        bail!("name one of the program's kernels with --kernel: {names:?}");
    }
    let given_size = [0, 1, 2].map(|axis| arguments.local_size.get(axis).copied().unwrap_or(1));
    for (index, kernel) in kernels {
        let local_size = kernel.required_work_group_size.unwrap_or(given_size);
        let known = kernel.parameters.iter().map(typical_argument).collect();
        let variant = Variant {
            checked: arguments.check,
            ..Variant::new(local_size, known)
        };
        if emit == Emit::Lowered {
            write!(output, "{}", program.lowered_text(index, &variant)?)?;
            continue;
        }
        let words = program.generate(index, &variant)?.spirv;
        if emit == Emit::Spirv {
            output.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        } else {
            let module = rspirv::dr::load_words(words).map_err(|error| anyhow!("{error}"))?;
            writeln!(
                output,
                "; Kernel: {}\n{}",
                kernel.name,
                module.disassemble()
            )?;
        }
    }
    Ok(())
}

/// Stands in for what a launch would tell the compiler about an argument.
fn typical_argument(parameter: &Parameter) -> Known {
    const CL_RGBA: u32 = 0x10b5;
    const CL_FLOAT: u32 = 0x10de;
    const CLK_FILTER_NEAREST: u64 = 0x10;
    match parameter.kind {
        ParameterKind::Buffer(_) => Known::OwnBuffer,
        ParameterKind::Local { .. } => Known::LocalBytes(1024),
        ParameterKind::Image(..) => Known::Image(ImageFormat {
            channel_order: CL_RGBA,
            channel_type: CL_FLOAT,
        }),
        ParameterKind::Sampler => Known::Value(CLK_FILTER_NEAREST),
        _ => Known::Nothing,
    }
}
