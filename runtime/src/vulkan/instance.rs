//! Loads Vulkan and lists its physical devices.

use std::ffi::CStr;

use ash::vk;
use opencl_sys::CL_DEVICE_NOT_FOUND;

use super::Adapter;
use crate::{Result, error};

/// The newest Vulkan whose core features are used.
pub(super) const NEWEST_VERSION: u32 = vk::API_VERSION_1_3;

/// Describes every Vulkan device, usable or not. Each call makes an instance that is never freed.
pub(crate) fn adapters() -> Result<Vec<Adapter>> {
    // SAFETY: the system's Vulkan loader is trusted, and is never unloaded.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|cause| error!(CL_DEVICE_NOT_FOUND, "there is no Vulkan loader: {cause}"))?;
    let entry = Box::leak(Box::new(entry));

    // Drivers such as MoltenVK are listed only for those who ask.
    let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
    let application = vk::ApplicationInfo::default()
        .engine_name(c"Clinker")
        .api_version(NEWEST_VERSION);
    let mut description = vk::InstanceCreateInfo::default().application_info(&application);
    if cfg!(target_vendor = "apple") {
        description = description
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
            .enabled_extension_names(&portability);
    }
    // SAFETY: the description and all it points at outlive the call.
    let instance = unsafe { entry.create_instance(&description, None) }
        .map_err(|cause| error!(CL_DEVICE_NOT_FOUND, "no Vulkan driver works: {cause:?}"))?;
    let instance: &'static ash::Instance = Box::leak(Box::new(instance));

    // SAFETY: the instance is valid for ever.
    let handles = unsafe { instance.enumerate_physical_devices() }?;
    let adapters = handles.into_iter();
    adapters
        .map(|handle| Adapter::new(instance, handle))
        .collect()
}

/// The text of one of Vulkan's fixed-size strings.
pub(super) fn text<E>(name: Result<&CStr, E>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
