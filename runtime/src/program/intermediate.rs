//! A SPIR-V module that a program was created from, and the values of its specialisation constants.

use std::collections::BTreeMap;

use clinker_compiler::spirv;
use opencl_sys::{CL_INVALID_SPEC_ID, CL_INVALID_VALUE};
use parking_lot::Mutex;

use crate::{Result, ensure, error};

pub struct Intermediate {
    pub bytes: Vec<u8>,
    /// The size of each constant, by its id.
    sizes: BTreeMap<u32, usize>,
    values: Mutex<BTreeMap<u32, u64>>,
}

impl Intermediate {
    pub(super) fn new(bytes: &[u8]) -> Result<Self> {
        let constants = spirv::specialization_constants(bytes)
            .map_err(|cause| error!(CL_INVALID_VALUE, "{cause}"))?;
        Ok(Self {
            bytes: bytes.to_vec(),
            sizes: constants.into_iter().collect(),
            values: Mutex::default(),
        })
    }

    /// Sets a constant for the builds that follow.
    pub fn specialize(&self, id: u32, value: Option<&[u8]>) -> Result<()> {
        let unknown = || {
            error!(
                CL_INVALID_SPEC_ID,
                "there is no specialisation constant {id}"
            )
        };
        let (size, value) = (
            *self.sizes.get(&id).ok_or_else(unknown)?,
            value.unwrap_or_default(),
        );
        ensure!(
            value.len() == size,
            CL_INVALID_VALUE,
            "specialisation constant {id} needs a value of {size} bytes"
        );
        let bits = value
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.values.lock().insert(id, bits);
        Ok(())
    }

    pub(super) fn specializations(&self) -> Vec<(u32, u64)> {
        self.values.lock().clone().into_iter().collect()
    }
}
