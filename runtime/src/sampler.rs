//! Samplers. They are only values: the compiler specialises a kernel on each that it is given.

use std::sync::Arc;

use opencl_sys::*;

use crate::{Context, Header, Result, ensure};

pub struct Sampler {
    pub header: Header,
    pub context: Arc<Context>,
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    /// The list that the sampler was created with.
    pub property_list: Vec<cl_sampler_properties>,
}

impl Sampler {
    pub fn new(
        context: Arc<Context>,
        normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
        property_list: Vec<cl_sampler_properties>,
    ) -> Result<Arc<Self>> {
        let known = (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing);
        ensure!(
            known,
            CL_INVALID_VALUE,
            "{addressing:#x} is no addressing mode"
        );
        let known = (CL_FILTER_NEAREST..=CL_FILTER_LINEAR).contains(&filter);
        ensure!(known, CL_INVALID_VALUE, "{filter:#x} is no filter mode");
        Ok(Arc::new(Self {
            header: Header::default(),
            context,
            normalized,
            addressing,
            filter,
            property_list,
        }))
    }

    /// The sampler as OpenCL C's `CLK_` constants spell it. They are in the order of the API's.
    pub fn bits(&self) -> u32 {
        let addressing = (self.addressing - CL_ADDRESS_NONE) << 1;
        let filter = 0x10 << (self.filter - CL_FILTER_NEAREST);
        u32::from(self.normalized) | addressing | filter
    }
}
