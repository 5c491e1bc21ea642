//! Programs, and the state of their build on each device.

mod executable;
mod intermediate;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use clinker_compiler::{self as compiler, Input, ProgramKind, Target};
pub(crate) use executable::{Data, Executable};
pub use intermediate::Intermediate;
use opencl_sys::*;
use parking_lot::Mutex;

use crate::engine::Engine;
use crate::{Context, Device, Header, Result, bail, ensure, error, trace};

/// What a program was created from.
pub enum ProgramOrigin {
    Source(Vec<u8>),
    Intermediate(Intermediate),
    Binary,
    Link,
}

/// The outcome of the last build, compilation or link for one device.
#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub(crate) product: Option<Arc<Executable>>,
}

impl Build {
    /// What there is a binary of.
    pub fn compiled(&self) -> Option<&Arc<compiler::Program>> {
        self.product.as_ref().map(|product| &product.compiled)
    }

    pub(crate) fn executable(&self) -> Option<&Arc<Executable>> {
        let is_executable = |it: &&Arc<Executable>| it.compiled.kind() == ProgramKind::Executable;
        let product = self.product.as_ref().filter(is_executable);
        product.filter(|_| self.status == CL_BUILD_SUCCESS)
    }
}

pub struct Program {
    pub header: Header,
    pub context: Arc<Context>,
    pub devices: Vec<&'static Device>,
    pub origin: ProgramOrigin,
    /// One for each of the devices.
    builds: Mutex<Vec<Build>>,
    /// How many kernel objects there are, which forbid another build.
    pub(crate) kernels: AtomicUsize,
}

/// The error codes of one of the three ways to build.
#[derive(Clone, Copy)]
struct Codes {
    options: cl_int,
    program: cl_int,
}

const BUILDING: Codes = Codes {
    options: CL_INVALID_BUILD_OPTIONS,
    program: CL_BUILD_PROGRAM_FAILURE,
};
const COMPILING: Codes = Codes {
    options: CL_INVALID_COMPILER_OPTIONS,
    program: CL_COMPILE_PROGRAM_FAILURE,
};
const LINKING: Codes = Codes {
    options: CL_INVALID_LINKER_OPTIONS,
    program: CL_LINK_PROGRAM_FAILURE,
};

type Compiled = std::result::Result<Arc<compiler::Program>, compiler::Error>;

impl Program {
    fn new(context: Arc<Context>, devices: Vec<&'static Device>, origin: ProgramOrigin) -> Self {
        let unbuilt = Build {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            product: None,
        };
        Self {
            header: Header::default(),
            context,
            builds: Mutex::new(vec![unbuilt; devices.len()]),
            devices,
            origin,
            kernels: AtomicUsize::new(0),
        }
    }

    pub fn with_source(context: Arc<Context>, text: Vec<u8>) -> Arc<Self> {
        let devices = context.devices.clone();
        Arc::new(Self::new(context, devices, ProgramOrigin::Source(text)))
    }

    pub fn with_intermediate(context: Arc<Context>, il: &[u8]) -> Result<Arc<Self>> {
        let (devices, origin) = (
            context.devices.clone(),
            ProgramOrigin::Intermediate(Intermediate::new(il)?),
        );
        Ok(Arc::new(Self::new(context, devices, origin)))
    }

    /// Opens a binary for one of a context's devices.
    pub fn open_binary(context: &Context, device: &Device, binary: &[u8]) -> Result<Build> {
        let engine = context.engines[context.index_of(device)?];
        let compiled = compiler::Program::from_binary(binary, &engine.target)
            .map_err(|cause| error!(CL_INVALID_BINARY, "{cause}"))?;
        Ok(Build {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            product: Some(Executable::new(Arc::new(compiled), engine)),
        })
    }

    /// A program of binaries from [`Self::open_binary`], one for each device.
    pub fn with_binaries(
        context: Arc<Context>,
        devices: Vec<&'static Device>,
        binaries: Vec<Build>,
    ) -> Arc<Self> {
        let mut program = Self::new(context, devices, ProgramOrigin::Binary);
        *program.builds.get_mut() = binaries;
        Arc::new(program)
    }

    fn position(&self, device: &Device) -> Option<usize> {
        self.devices.iter().position(|it| it.index == device.index)
    }

    fn index_of(&self, device: &Device) -> Result<usize> {
        let absent = || {
            error!(
                CL_INVALID_DEVICE,
                "the program is not for {}", device.adapter.name
            )
        };
        self.position(device).ok_or_else(absent)
    }

    /// The device's own build, or if a sub-device has none, that of its nearest ancestor.
    pub fn build_for(&self, device: &Device) -> Result<Build> {
        let builds = self.builds.lock();
        let own = |device| Some(&builds[self.position(device)?]);
        let exists = |build: &&Build| build.status != CL_BUILD_NONE || build.product.is_some();
        match device.lineage().filter_map(own).find(exists) {
            Some(build) => Ok(build.clone()),
            None => Ok(builds[self.index_of(device)?].clone()),
        }
    }

    /// The builds, in the order of the devices.
    pub fn builds(&self) -> Vec<Build> {
        self.builds.lock().clone()
    }

    /// The executables that were built. There is at least one.
    pub(crate) fn executables(&self) -> Result<Vec<Arc<Executable>>> {
        let executable = |&engine: &&'static Engine| {
            Some(self.build_for(engine.device).ok()?.executable()?.on(engine))
        };
        let executables: Vec<_> = self.context.engines.iter().filter_map(executable).collect();
        ensure!(
            !executables.is_empty(),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program has not been built into an executable"
        );
        Ok(executables)
    }

    /// Whether `clGetKernelArgInfo` answers. Source must have asked for that when it was built.
    pub fn describes_arguments(&self) -> bool {
        let asked = |build: &Build| build.options.contains("-cl-kernel-arg-info");
        !matches!(self.origin, ProgramOrigin::Source(_)) || self.builds.lock().iter().any(asked)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let executables = self.executables()?;
        let kernels = executables[0].compiled.kernels().iter();
        Ok(kernels.map(|kernel| kernel.name.clone()).collect())
    }

    /// `clBuildProgram`.
    pub fn build(&self, devices: &[&'static Device], options: &str) -> Result<()> {
        match &self.origin {
            ProgramOrigin::Source(_) | ProgramOrigin::Intermediate(_) => {
                self.with_input(&[], |input| {
                    self.run(devices, options, BUILDING, |_, target| {
                        compiler::Program::build(input, options, target).map(Arc::new)
                    })
                })
            }
            ProgramOrigin::Binary => self.run(devices, options, BUILDING, |before, target| {
                let binary = before.compiled().expect("a binary is never lost");
                compiler::Program::check_build_options(options)?;
                match binary.kind() {
                    ProgramKind::Executable => Ok(binary.clone()),
                    _ => compiler::Program::link(&[binary], "", target).map(Arc::new),
                }
            }),
            ProgramOrigin::Link => bail!(CL_INVALID_OPERATION, "a linked program cannot be built"),
        }
    }

    /// `clCompileProgram`. Each header is a name and a program of source.
    pub fn compile(
        &self,
        devices: &[&'static Device],
        options: &str,
        headers: &[(String, Arc<Self>)],
    ) -> Result<()> {
        let mut named = Vec::new();
        for (name, program) in headers {
            let text = program.source()?;
            named.push(compiler::Header { name, text });
        }
        self.with_input(&named, |input| {
            self.run(devices, options, COMPILING, |_, target| {
                compiler::Program::compile(input, options, target).map(Arc::new)
            })
        })
    }

    /// Hands `action` what the compiler reads for this program.
    fn with_input(
        &self,
        headers: &[compiler::Header<'_>],
        action: impl FnOnce(Input<'_>) -> Result<()>,
    ) -> Result<()> {
        match &self.origin {
            ProgramOrigin::Intermediate(module) => action(Input::Spirv {
                il: &module.bytes,
                specializations: &module.specializations(),
            }),
            _ => action(Input::Source {
                text: self.source()?,
                headers,
            }),
        }
    }

    fn source(&self) -> Result<&[u8]> {
        match &self.origin {
            ProgramOrigin::Source(text) => Ok(text),
            _ => bail!(CL_INVALID_OPERATION, "the program has no source"),
        }
    }

    /// `clLinkProgram`. Once the link has begun there is a program, which has the log of a failure.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<&'static Device>,
        options: &str,
        inputs: &[Arc<Self>],
    ) -> Result<(Arc<Self>, Result<()>)> {
        let mut linkable = Vec::new();
        for &device in &devices {
            context.index_of(device)?;
            let parts: Vec<_> = inputs.iter().filter_map(|it| it.linkable(device)).collect();
            ensure!(
                parts.is_empty() || parts.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "only some inputs are objects or libraries for {}",
                device.adapter.name
            );
            linkable.extend((!parts.is_empty()).then_some((device, parts)));
        }
        ensure!(
            !linkable.is_empty(),
            CL_INVALID_OPERATION,
            "no input is an object or a library"
        );

        let program = Arc::new(Self::new(context, devices, ProgramOrigin::Link));
        let mut outcome = Ok(());
        for (device, parts) in linkable {
            let parts: Vec<_> = parts.iter().map(|part| &**part).collect();
            let link = |_: &Build, target: &Target| {
                compiler::Program::link(&parts, options, target).map(Arc::new)
            };
            outcome = outcome.and(program.run(&[device], options, LINKING, link));
        }
        Ok((program, outcome))
    }

    fn linkable(&self, device: &Device) -> Option<Arc<compiler::Program>> {
        let compiled = self.build_for(device).ok()?.compiled()?.clone();
        (compiled.kind() != ProgramKind::Executable).then_some(compiled)
    }

    /// Runs the compiler for some devices, and keeps what it says. `step` gets the former build.
    fn run(
        &self,
        devices: &[&'static Device],
        options: &str,
        codes: Codes,
        step: impl Fn(&Build, &Target) -> Compiled,
    ) -> Result<()> {
        let _span = trace::span("build", "build");
        let mut outcome = Ok(());
        for (index, engine, before) in self.begin(devices)? {
            let attempt = std::panic::AssertUnwindSafe(|| step(&before, &engine.target));
            let compiled = std::panic::catch_unwind(attempt)
                .unwrap_or_else(|panic| Err(compiler::Error::Internal(crate::panic_text(&*panic))));
            let (status, log, product) = match compiled {
                Ok(compiled) => {
                    let log = compiled.log().to_owned();
                    (
                        CL_BUILD_SUCCESS,
                        log,
                        Some(Executable::new(compiled, engine)),
                    )
                }
                Err(cause) => {
                    let bad_options = matches!(cause, compiler::Error::Options(_));
                    let code = if bad_options {
                        codes.options
                    } else {
                        codes.program
                    };
                    outcome = outcome.and(Err(error!(code, "{}", cause.to_string().trim_end())));
                    let kept = matches!(self.origin, ProgramOrigin::Binary);
                    (
                        CL_BUILD_ERROR,
                        cause.to_string(),
                        before.product.filter(|_| kept),
                    )
                }
            };
            self.builds.lock()[index] = Build {
                status,
                options: options.to_owned(),
                log,
                product,
            };
        }
        outcome
    }

    /// Marks the builds as in progress. Gives the index, engine and former state of each.
    fn begin(&self, devices: &[&'static Device]) -> Result<Vec<(usize, &'static Engine, Build)>> {
        let indices = devices.iter().map(|device| self.index_of(device));
        let mut indices = indices.collect::<Result<Vec<_>>>()?;
        indices.sort_unstable();
        indices.dedup();
        let mut builds = self.builds.lock();
        let kernels = self.kernels.load(Ordering::Acquire);
        ensure!(
            kernels == 0,
            CL_INVALID_OPERATION,
            "the program still has {kernels} kernels"
        );
        let idle = indices
            .iter()
            .all(|&it| builds[it].status != CL_BUILD_IN_PROGRESS);
        ensure!(
            idle,
            CL_INVALID_OPERATION,
            "the program is being built already"
        );
        let begin = |index: usize| {
            let before = builds[index].clone();
            builds[index].status = CL_BUILD_IN_PROGRESS;
            Ok((index, self.devices[index].engine()?, before))
        };
        indices.into_iter().map(begin).collect()
    }
}
