//! Why the compiler refused.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A sentence about the options.
    #[error("{0}")]
    Options(String),
    /// The log of a program that does not compile or link.
    #[error("{0}")]
    Program(String),
    #[error("the binary {0}")]
    Binary(&'static str),
    #[error(transparent)]
    Size(#[from] clinker_passes::TooManyAccesses),
    /// A fault of ours.
    #[error("internal compiler error: {0}")]
    Internal(String),
}

impl From<clinker_passes::LinkError> for Error {
    fn from(error: clinker_passes::LinkError) -> Self {
        Self::Program(format!("{error}\n"))
    }
}
