//! Black-box tests and benchmarks, through the ICD loader.
