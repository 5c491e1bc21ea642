//! What the fuzz targets share. Each target may refuse its input, but must not panic or hang.

use clinker_compiler::{Error, Program};

/// Fails on an error that blames the compiler, and not the input.
pub fn judge(outcome: Result<Program, Error>) {
    if let Err(error @ Error::Internal(_)) = outcome {
        panic!("{error}");
    }
}
