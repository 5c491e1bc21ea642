//! Makes the code for one variant of a kernel.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use clinker_ir::{Function, Module};
use clinker_passes::{FAULT_REPORT_BYTES, Flattened, Job, Layout, Lowered, Variant};
use serde::{Deserialize, Serialize};

use crate::isolation::isolated;
use crate::{Error, Program};

/// The code for one variant of a kernel. Its entry point is `main`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    pub spirv: Vec<u32>,
    pub layout: Layout,
}

/// The work that a program's kernels and variants share.
pub(crate) struct Generator {
    flattened: Flattened,
    support: Mutex<HashMap<&'static str, Arc<Function>>>,
}

impl Generator {
    pub fn new(module: &Module) -> Self {
        Self {
            flattened: Flattened::new(module),
            support: Mutex::default(),
        }
    }
}

impl Program {
    /// Makes the code for a kernel of an executable. Any number of threads may do so at once.
    pub fn generate(&self, kernel: usize, variant: &Variant) -> Result<Code, Error> {
        isolated(|| {
            let lowered = self.lower(kernel, variant)?;
            let spirv = clinker_backend::emit(&lowered, &self.target);
            Ok(Code {
                spirv,
                layout: lowered.layout,
            })
        })
    }

    /// Does the work that all variants of a kernel share, which [`Self::generate`] otherwise does
    /// the first time.
    pub fn prepare(&self, kernel: usize) -> Result<(), Error> {
        isolated(|| {
            let entry = self.module.kernels[kernel].entry;
            self.generator.flattened.get(&self.module, entry);
            Ok(())
        })
    }

    /// Whether a launch may ignore its work-group size. This also does the work of [`Self::prepare`].
    pub fn is_indifferent_to_groups(&self, kernel: usize) -> Result<bool, Error> {
        isolated(|| {
            let (module, kernel) = (&self.module, &self.module.kernels[kernel]);
            let flattened = self.generator.flattened.get(module, kernel.entry);
            Ok(clinker_passes::is_indifferent_to_groups(
                module, kernel, flattened,
            ))
        })
    }

    /// The text of the IR that [`Self::generate`] makes its code from.
    pub fn lowered_text(&self, kernel: usize, variant: &Variant) -> Result<String, Error> {
        isolated(|| Ok(format!("{}\n", self.lower(kernel, variant)?.function)))
    }

    /// A sentence about the bad access that a checked kernel reported, if it made one.
    pub fn describe_fault(
        &self,
        kernel: usize,
        report: &[u8; FAULT_REPORT_BYTES],
    ) -> Option<String> {
        clinker_passes::describe_fault(&self.module, &self.module.kernels[kernel], report)
    }

    fn lower(&self, kernel: usize, variant: &Variant) -> Result<Lowered, Error> {
        let Self {
            module,
            data,
            target,
            ..
        } = self;
        let kernel = &module.kernels[kernel];
        let support = &|name| self.support_function(name);
        let job = Job {
            module,
            data,
            kernel,
            variant,
            target,
            support,
        };
        Ok(clinker_passes::lower(&self.generator.flattened, job)?)
    }

    fn support_function(&self, name: &'static str) -> Arc<Function> {
        let mut known = self
            .generator
            .support
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let function = known.entry(name).or_insert_with(|| {
            let compiled = clinker_opencl_c::support_function(name, &self.target);
            let (module, id) = compiled.expect("the library compiles");
            Arc::new(Flattened::new(&module).get(&module, id).clone())
        });
        Arc::clone(function)
    }
}
