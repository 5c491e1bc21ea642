//! The OpenCL C language, run on a device.

mod random;
