//! The one platform.

use std::ffi::c_char;
use std::sync::LazyLock;

use clinker_runtime::compiler::OPENCL_VERSION;
use clinker_runtime::{Extension, Header, Platform};

use crate::answer::unknown;
use crate::prelude::*;
use crate::{boundary, dispatch};

/// The release of Clinker.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The version of OpenCL that is implemented.
pub const VERSION: [u32; 3] = [OPENCL_VERSION / 100, OPENCL_VERSION / 10 % 10, 0];

pub fn version_text() -> String {
    format!("OpenCL {}.{} Clinker {RELEASE}", VERSION[0], VERSION[1])
}

pub fn profile_text(full: bool) -> &'static str {
    if full {
        "FULL_PROFILE"
    } else {
        "EMBEDDED_PROFILE"
    }
}

static HEADER: LazyLock<Header> = LazyLock::new(|| {
    boundary::silence_panics();
    let header = Header::default();
    dispatch::install(&header);
    header
});

/// The platform's handle.
pub fn handle() -> Address {
    Address(std::ptr::from_ref::<Header>(&HEADER).expose_provenance())
}

/// Accepts our platform, and NULL, which leaves the choice to us.
pub fn check(platform: Address) -> Result<()> {
    let ours = platform.0 == 0 || platform.0 == handle().0;
    ensure!(
        ours,
        CL_INVALID_PLATFORM,
        "{:#x} is no platform",
        platform.0
    );
    Ok(())
}

pub fn devices() -> &'static [Device] {
    LazyLock::force(&HEADER);
    &Platform::get().devices
}

#[entry_point(clGetPlatformIDs)]
fn get_platform_ids(platforms: ListOut<Address>) -> Result<()> {
    platforms.check_asks_something()?;
    platforms.fill([handle()]);
    Ok(())
}

#[entry_point(clIcdGetPlatformIDsKHR)]
fn get_platform_ids_for_loader(platforms: ListOut<Address>) -> Result<()> {
    get_platform_ids(platforms)
}

#[entry_point(clIcdSetPlatformDispatchDataKHR)]
fn set_dispatch_data(platform: Address, data: Address) -> Result<()> {
    check(platform)?;
    dispatch::set_loader_data(data);
    dispatch::install(&HEADER);
    Ok(())
}

#[entry_point(clGetPlatformInfo)]
fn get_platform_info(platform: Address, query: cl_platform_info, answer: Answer) -> Result<()> {
    check(platform)?;
    match query {
        CL_PLATFORM_PROFILE => answer.text(profile_text(
            devices().iter().all(|it| it.limits.are_full_profile()),
        )),
        CL_PLATFORM_VERSION => answer.text(version_text()),
        CL_PLATFORM_NUMERIC_VERSION => answer.uint(Extension::new("", VERSION).version),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => answer.text("Clinker"),
        CL_PLATFORM_ICD_SUFFIX_KHR => answer.text("CLINKER"),
        CL_PLATFORM_EXTENSIONS => answer.names(&Extension::universal()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => answer.names_and_versions(&Extension::universal()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => answer.ulong(1),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => answer.uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clUnloadCompiler)]
fn unload_compiler() -> Result<()> {
    Ok(())
}

#[entry_point(clUnloadPlatformCompiler)]
fn unload_platform_compiler(platform: Address) -> Result<()> {
    ensure!(platform.0 != 0, CL_INVALID_PLATFORM, "the platform is NULL");
    check(platform)
}

#[entry_point(clGetExtensionFunctionAddress, without_code)]
fn get_extension_function(name: In<c_char>) -> Result<Address> {
    Ok(dispatch::find_extension(&name.text()))
}

#[entry_point(clGetExtensionFunctionAddressForPlatform, without_code)]
fn get_platform_extension_function(platform: Address, name: In<c_char>) -> Result<Address> {
    ensure!(platform.0 != 0, CL_INVALID_PLATFORM, "the platform is NULL");
    check(platform).and(get_extension_function(name))
}

#[entry_point(clIcdGetFunctionAddressForPlatformKHR, without_code)]
fn get_function(platform: Address, name: In<c_char>) -> Result<Address> {
    check(platform)?;
    Ok(dispatch::find(&name.text()))
}
