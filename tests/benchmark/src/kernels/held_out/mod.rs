//! Kernels that the compiler was not tuned on. Once it is tuned on one, that belongs elsewhere.

pub mod records;
pub mod signals;
