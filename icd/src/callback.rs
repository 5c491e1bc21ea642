//! The application's callbacks that are given an object: destructors, and the ends of builds.

use clinker_runtime::Program;

use crate::prelude::*;

/// A callback that takes an object, and the user's data.
pub type Notify<T> = Option<extern "system" fn(Handle<T>, Address)>;

/// Binds a callback that may not be NULL to its arguments.
pub fn bind<T: 'static>(
    notify: Notify<T>,
    handle: Handle<T>,
    user_data: Address,
) -> Result<Box<dyn FnOnce() + Send + Sync>> {
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is NULL"))?;
    Ok(Box::new(move || notify(handle, user_data)))
}

/// The callback of a build.
pub struct Completion(Notify<Program>, Address);

impl Completion {
    pub fn new(notify: Notify<Program>, user_data: Address) -> Result<Self> {
        let orphaned = notify.is_none() && user_data.0 != 0;
        ensure!(
            !orphaned,
            CL_INVALID_VALUE,
            "there is user data, but no callback"
        );
        Ok(Self(notify, user_data))
    }

    /// Calls back if the compiler has run, whatever it said.
    pub fn announce(self, program: Handle<Program>, outcome: Result<()>) -> Result<()> {
        let refused = |code| [CL_INVALID_OPERATION, CL_INVALID_DEVICE].contains(&code);
        if let Some(notify) = self.0
            && !outcome.as_ref().is_err_and(|failure| refused(failure.code))
        {
            notify(program, self.1);
        }
        outcome
    }
}
