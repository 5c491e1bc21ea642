//! The OpenCL C language and SPIR-V, run on a device.

mod programs;
mod random;
mod spirv;
