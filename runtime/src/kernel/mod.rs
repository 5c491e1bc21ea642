//! Kernel objects: a kernel of a program, and the arguments that are set.

mod arguments;
mod code;
mod heat;
mod launch;
mod operands;
mod plan;
mod range;
mod report;
mod variants;

use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use arguments::{Argument, Arguments};
use clinker_compiler::{self as compiler, Footprint, Known, ParameterKind};
pub use launch::Launch;
use opencl_sys::*;
use parking_lot::Mutex;
pub use range::NdRange;
pub(crate) use report::Report;
pub(crate) use variants::Variants;

use crate::program::Executable;
use crate::worker::PROCESSORS;
use crate::{Device, Header, Program, Queue, Result, bail, ensure, error};

pub struct Kernel {
    pub header: Header,
    pub program: Arc<Program>,
    pub arguments: Mutex<Arguments>,
    /// One for each device that the program is built for.
    entries: Vec<Entry>,
}

/// A kernel on one device.
#[derive(Clone)]
pub(crate) struct Entry {
    executable: Arc<Executable>,
    index: usize,
}

impl Entry {
    fn signature(&self) -> &compiler::Kernel {
        &self.executable.compiled.kernels()[self.index]
    }

    fn device(&self) -> &'static Device {
        self.executable.engine.device
    }

    fn footprint(&self) -> Footprint {
        self.executable.compiled.footprint(self.index)
    }

    /// Starts on the code for a first launch, if the kernel leaves little doubt about it, and
    /// otherwise on the part that all its variants share.
    fn anticipate(&self) {
        let signature = self.signature();
        let usual = |parameter: &compiler::Parameter| match parameter.kind {
            ParameterKind::Value { .. } => Some(Known::Nothing),
            ParameterKind::Buffer(_) => Some(Known::OwnBuffer),
            _ => None,
        };
        if let Some(local_size) = signature.required_work_group_size
            && let Some(arguments) = signature.parameters.iter().map(usual).collect()
            && range::check_local_size(local_size.map(|size| size as usize), self.device()).is_ok()
        {
            self.prepare(variants::variant_by_settings(local_size, arguments));
        } else if self.executable.variants.len() > 1 && *PROCESSORS > 2 {
            // A lone kernel is about to be launched, and few processors have none to spare.
            self.in_background(|entry| _ = entry.executable.compiled.prepare(entry.index));
        }
    }
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let executables = program.executables()?;
        let entry = |executable: &Arc<Executable>| {
            let index = executable
                .compiled
                .kernels()
                .iter()
                .position(|it| it.name == name)?;
            let executable = executable.clone();
            Some(Entry { executable, index })
        };
        let entries: Vec<_> = executables.iter().filter_map(entry).collect();
        ensure!(
            !entries.is_empty(),
            CL_INVALID_KERNEL_NAME,
            "there is no kernel \"{name}\""
        );
        let kinds = |entry: &Entry| -> Vec<_> {
            entry
                .signature()
                .parameters
                .iter()
                .map(|it| it.kind)
                .collect()
        };
        ensure!(
            entries.len() == executables.len()
                && entries.iter().all(|it| kinds(it) == kinds(&entries[0])),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel {name} differs between the program's devices"
        );
        entries.iter().for_each(Entry::anticipate);
        let arguments = Arguments::new(entries[0].signature().parameters.len());
        Ok(Self::attach(program, entries, arguments))
    }

    fn attach(program: &Arc<Program>, entries: Vec<Entry>, arguments: Arguments) -> Arc<Self> {
        program.kernels.fetch_add(1, Ordering::AcqRel);
        Arc::new(Self {
            header: Header::default(),
            program: program.clone(),
            arguments: Mutex::new(arguments),
            entries,
        })
    }

    /// `clCloneKernel`.
    pub fn duplicate(&self) -> Arc<Self> {
        let arguments = self.arguments.lock().clone();
        Self::attach(&self.program, self.entries.clone(), arguments)
    }

    pub fn signature(&self) -> &compiler::Kernel {
        self.entries[0].signature()
    }

    pub fn parameter(&self, index: u32) -> Result<&compiler::Parameter> {
        let compiler::Kernel {
            name, parameters, ..
        } = self.signature();
        parameters.get(index as usize).ok_or_else(|| {
            let count = parameters.len();
            error!(
                CL_INVALID_ARG_INDEX,
                "kernel {name} has {count} arguments, so none is {index}"
            )
        })
    }

    fn entry(&self, device: &Device) -> Result<&Entry> {
        let entry = self
            .entries
            .iter()
            .find(|it| it.device().index == device.index);
        let name = &device.adapter.name;
        entry.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "nothing is built for {name}"))
    }

    /// The device that a query is about, which may be left out if there is only one.
    pub fn queried_device(&self, device: Option<&'static Device>) -> Result<&'static Device> {
        match (device, &self.entries[..]) {
            (None, [only]) => Ok(only.device()),
            (None, _) => Err(error!(CL_INVALID_DEVICE, "the kernel has several devices")),
            (Some(device), _) => match self.entry(device) {
                Ok(_) => Ok(device),
                Err(cause) => Err(cause.with_code(CL_INVALID_DEVICE)),
            },
        }
    }

    /// The memory that a launch needs, with the local arguments that are set.
    pub fn footprint(&self, device: &Device) -> Result<Footprint> {
        let mut footprint = self.entry(device)?.footprint();
        let arguments = self.arguments.lock().local_bytes();
        footprint.local_bytes = footprint.local_bytes.saturating_add(arguments);
        Ok(footprint)
    }

    /// The largest work-group that a launch may have.
    pub fn work_group_size(&self, device: &Device) -> usize {
        let required = self.signature().required_work_group_size;
        let required = required.map(|sizes| {
            sizes
                .iter()
                .fold(1, |all, &it| usize::saturating_mul(all, it as usize))
        });
        required
            .unwrap_or(usize::MAX)
            .min(device.limits.work_group_size)
    }

    /// The local size that a launch without one gets.
    pub fn suggested_local_size(&self, queue: &Queue, range: &NdRange) -> Result<[u32; 3]> {
        let entry = self.launchable(queue, &self.arguments.lock())?;
        let (local, padded) = range.grouping(entry)?;
        match padded {
            // The application could not pass that size itself.
            Some(_) if entry.signature().uniform_work_groups => {
                Ok(range.dividing_local_size(entry))
            }
            _ => Ok(local),
        }
    }

    /// The kernel on a queue's device, if it can be launched there with these arguments.
    fn launchable(&self, queue: &Queue, arguments: &Arguments) -> Result<&Entry> {
        let entry = self.entry_for(queue)?;
        if let Some(index) = arguments.first_unset() {
            let name = &entry.signature().name;
            bail!(
                CL_INVALID_KERNEL_ARGS,
                "argument {index} of kernel {name} is not set"
            );
        }
        Ok(entry)
    }

    fn entry_for(&self, queue: &Queue) -> Result<&Entry> {
        let shared = Arc::ptr_eq(&self.program.context, &queue.context);
        ensure!(
            shared,
            CL_INVALID_CONTEXT,
            "the kernel and the queue are of different contexts"
        );
        self.entry(queue.device)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, Ordering::AcqRel);
    }
}
