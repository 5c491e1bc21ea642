//! Keeps the compiler from harming its caller.

use clinker_opencl_c::STACK_BYTES;

use crate::Error;

/// Runs `work` on a stack of our own, however small the caller's is, and makes a panic an error.
pub(crate) fn isolated<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new()
            .name("clinker-compile".into())
            .stack_size(STACK_BYTES);
        let thread = builder
            .spawn_scoped(scope, work)
            .map_err(|error| Error::Internal(error.to_string()))?;
        thread.join().unwrap_or_else(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(panic.downcast_ref::<&str>().copied());
            Err(Error::Internal(message.unwrap_or_default().to_owned()))
        })
    })
}
