//! Programs: compiled for one target, and immutable.

use std::sync::{Arc, OnceLock};

use clinker_ir::{Kernel, Module, Target};
use clinker_opencl_c::Stage;
use clinker_passes::{Footprint, ProgramData};
use serde::{Deserialize, Serialize};

use crate::generate::Generator;
use crate::unit::{self, Unit};
use crate::{BUILD, Error, Input};

/// A `cl_program_binary_type`. This is part of the binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgramKind {
    Object,
    Library,
    Executable,
}

pub struct Program {
    pub(crate) kind: ProgramKind,
    pub(crate) target: Target,
    pub(crate) units: Vec<Arc<Unit>>,
    pub(crate) module: Module,
    log: String,
    pub(crate) data: ProgramData,
    pub(crate) generator: Generator,
    footprints: Vec<Footprint>,
    digest: OnceLock<[u8; 32]>,
}

impl Program {
    /// `clBuildProgram`.
    pub fn build(input: Input, options: &str, target: &Target) -> Result<Self, Error> {
        Self::translate(ProgramKind::Executable, input, options, target)
    }

    /// `clCompileProgram`.
    pub fn compile(input: Input, options: &str, target: &Target) -> Result<Self, Error> {
        Self::translate(ProgramKind::Object, input, options, target)
    }

    /// `clLinkProgram`, and `clBuildProgram` on a binary that is not an executable.
    pub fn link(programs: &[&Self], options: &str, target: &Target) -> Result<Self, Error> {
        let library = unit::parse_options(options, Stage::Link)?.create_library;
        let kind = if library {
            ProgramKind::Library
        } else {
            ProgramKind::Executable
        };
        let units = programs
            .iter()
            .flat_map(|program| program.units.clone())
            .collect();
        let module = clinker_passes::link(programs.iter().map(|program| program.module.clone()))?;
        Self::new(kind, units, module, target)
    }

    /// Checks the options of `clBuildProgram` for a binary that is an executable already.
    pub fn check_build_options(options: &str) -> Result<(), Error> {
        unit::parse_options(options, Stage::Build).map(drop)
    }

    fn translate(
        kind: ProgramKind,
        input: Input,
        options: &str,
        target: &Target,
    ) -> Result<Self, Error> {
        let stage = if kind == ProgramKind::Executable {
            Stage::Build
        } else {
            Stage::Compile
        };
        let translation = unit::translate(input, options, stage, target)?;
        let program = Self::new(
            kind,
            vec![Arc::new(translation.unit)],
            translation.module,
            target,
        )?;
        Ok(Self {
            log: translation.log,
            ..program
        })
    }

    pub(crate) fn new(
        kind: ProgramKind,
        units: Vec<Arc<Unit>>,
        module: Module,
        target: &Target,
    ) -> Result<Self, Error> {
        let (footprints, data) = match kind {
            ProgramKind::Executable => (
                clinker_passes::check_executable(&module)?,
                ProgramData::new(&module),
            ),
            _ => Default::default(),
        };
        let (log, digest) = Default::default();
        Ok(Self {
            kind,
            target: target.clone(),
            units,
            generator: Generator::new(&module),
            module,
            log,
            data,
            footprints,
            digest,
        })
    }

    pub fn kind(&self) -> ProgramKind {
        self.kind
    }

    /// The warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.module.kernels
    }

    /// The memory that a kernel of an executable needs, by its index in [`Self::kernels`].
    pub fn footprint(&self, kernel: usize) -> Footprint {
        self.footprints[kernel]
    }

    /// The variables and constants of an executable.
    pub fn data(&self) -> &ProgramData {
        &self.data
    }

    /// The IR, which displays as text.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// A hash of all that the code depends on, but for the kernel and the variant.
    pub fn digest(&self) -> &[u8; 32] {
        self.digest.get_or_init(|| {
            let units: Vec<&Unit> = self.units.iter().map(|unit| &**unit).collect();
            blake3::hash(&crate::binary::encode(&(BUILD, &self.target, units))).into()
        })
    }
}
