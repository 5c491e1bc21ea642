//! The thin layer over Vulkan. Every `ash` call is in here.
//!
//! Instances and devices are made once and never destroyed, so that calls from exit handlers find
//! them. Every other object is destroyed when it is dropped, but only after the device has finished
//! all the work recorded until then: see [`garbage`].

mod adapter;
mod block;
mod commands;
mod device;
mod features;
mod garbage;
mod hiding;
mod image;
mod instance;
mod pipeline;
mod timeline;

pub use adapter::Adapter;
pub use ash::vk;
pub(crate) use block::{Block, Placement, Usage};
pub(crate) use commands::{Barrier, CommandBuffer, Level};
pub(crate) use device::Device;
pub(crate) use image::{Image, TexelView};
pub(crate) use instance::adapters;
pub(crate) use pipeline::{Descriptor, Pipeline, PipelineSource};
pub(crate) use timeline::Timeline;

use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};

use crate::{Error, error};

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        let code = match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => CL_OUT_OF_HOST_MEMORY,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            _ => CL_OUT_OF_RESOURCES,
        };
        error!(code, "the Vulkan driver reported {result:?}")
    }
}
