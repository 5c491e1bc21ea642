//! What stands between every entry point and its C caller: the panic barrier, the trace, and the
//! report of a failure.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use clinker_runtime::{Error, devices_are_idle, driver_has_ended, log, panic_text, trace};

use crate::prelude::*;

/// Runs an entry point, and gives the code of its failure.
#[inline]
pub fn guard<T>(
    name: &'static str,
    context: impl FnOnce() -> Option<Arc<Context>>,
    body: impl FnOnce() -> Result<T>,
) -> Result<T, cl_int> {
    if driver_has_ended()
        && let Some(code) = after_driver_ended(name)
    {
        return Err(code);
    }
    let _span = trace::span("api", name);
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(failure)) => Err(report(name, context(), &failure)),
        Err(panic) => {
            let failure = error!(
                CL_OUT_OF_HOST_MEMORY,
                "internal error: {}",
                panic_text(&*panic)
            );
            Err(report(name, context(), &failure))
        }
    }
}

/// What a late exit handler gets for a call that might need the driver. Releasing succeeds, since
/// the end of the process does that anyway.
#[cold]
fn after_driver_ended(name: &str) -> Option<cl_int> {
    if name.starts_with("clRelease") || name.contains("Free") && !name.contains("Enqueue") {
        return Some(CL_SUCCESS);
    }
    let is_query = name.ends_with("Info");
    let looks_at_commands = ["clFinish", "clFlush", "clWaitForEvents"].contains(&name)
        || is_query && (name.contains("Event") || name.contains("Semaphore"));
    let is_harmless = match looks_at_commands {
        true => devices_are_idle(),
        false => is_query || name.starts_with("clRetain"),
    };
    let failure = error!(
        CL_OUT_OF_RESOURCES,
        "the process is exiting, and the Vulkan driver has shut down"
    );
    (!is_harmless).then(|| report(name, None, &failure))
}

/// Tells the log and the context's callback why a call failed, and gives the code.
#[cold]
pub fn report(name: &str, context: Option<Arc<Context>>, failure: &Error) -> cl_int {
    let sentence = format!("{name} failed with {}: {failure}", failure.code);
    log::error(format_args!("{sentence}"));
    if let Some(context) = context {
        context.report(&sentence);
    }
    failure.code
}

/// Sends panics to the log instead of standard error. This library has its own copy of the
/// standard library, so an application's hook is not touched.
pub fn silence_panics() {
    static DONE: Once = Once::new();
    DONE.call_once(|| std::panic::set_hook(Box::new(|panic| log::error(format_args!("{panic}")))));
}

/// What an entry point that returns a pointer may give.
pub trait Returned {
    /// The pointer and the error code.
    fn split(self) -> (usize, cl_int);
}

impl Returned for Address {
    fn split(self) -> (usize, cl_int) {
        (self.0, CL_SUCCESS)
    }
}

impl<T> Returned for Handle<T> {
    fn split(self) -> (usize, cl_int) {
        (self.address(), CL_SUCCESS)
    }
}

/// An object that exists although the call failed.
impl<T> Returned for (Handle<T>, cl_int) {
    fn split(self) -> (usize, cl_int) {
        (self.0.address(), self.1)
    }
}

pub fn pointer(outcome: Result<impl Returned, cl_int>) -> (usize, cl_int) {
    outcome.map_or_else(|code| (0, code), Returned::split)
}
