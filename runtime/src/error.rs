//! Errors. Each knows its OpenCL code and says in one sentence what was wrong.

use opencl_sys::cl_int;

/// A refused call or a failed command.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The code that the OpenCL specification gives for this failure.
    pub code: cl_int,
    /// The cause, with the offending values.
    pub message: Box<str>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(code: cl_int, message: impl std::fmt::Display) -> Self {
        Self {
            code,
            message: message.to_string().into(),
        }
    }

    /// The same cause, for a call whose specification lists another code.
    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }
}

/// Makes an [`Error`] from a code and a format string.
#[macro_export]
macro_rules! error {
    ($code:expr, $($sentence:tt)+) => {
        $crate::Error::new($code, format_args!($($sentence)+))
    };
}

/// Returns an [`Error`] from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Returns an [`Error`] from the enclosing function unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::bail!($($error)+);
        }
    };
}

/// The message of a panic that was caught.
pub fn panic_text(payload: &(dyn std::any::Any + Send)) -> String {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let text = formatted.or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("unknown cause").to_owned()
}
