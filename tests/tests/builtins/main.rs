//! The built-in functions of OpenCL C, against references computed on the host.
//!
//! `CLINKER_TEST_DENSITY=N` tries N times as many random inputs.

mod atomic;
mod convert;
mod evaluate;
mod group;
mod image;
mod integer;
mod math;
mod number;
mod printf;
mod vector;
