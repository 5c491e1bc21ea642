//! Calling the functions of extensions, which the loader does not export.

use std::ffi::{CStr, c_void};

use crate::Session;

impl Session {
    /// The address of an extension's function, which must exist.
    pub fn extension_function(&self, name: &CStr) -> *mut c_void {
        let platform = self.device.platform().expect("CL_DEVICE_PLATFORM");
        let loader = cl3::load_library().as_ref().expect("the ICD loader");
        let address = loader.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr());
        address
            .filter(|it| !it.is_null())
            .unwrap_or_else(|| panic!("{name:?} is missing"))
    }
}

/// Calls an extension's function, all of whose parameters are integers or pointers. Gives its
/// result as a `usize`, of which an error code is the low half.
#[macro_export]
macro_rules! extension {
    ($cl:expr, $name:literal($($argument:expr),*)) => {{
        let address = $cl.extension_function($name);
        // SAFETY: the function takes these arguments, each in a register or word of its own.
        let function: extern "C" fn($($crate::extension!(@word $argument)),*) -> usize =
            unsafe { std::mem::transmute(address) };
        function($($argument as usize),*)
    }};
    (@word $argument:expr) => { usize };
}
