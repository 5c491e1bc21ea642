//! The devices on offer. Listing and describing them opens none.

mod extensions;
mod limits;
mod partition;
mod probe;
pub(crate) mod quirks;
mod target;

use std::sync::{LazyLock, OnceLock};

use clinker_compiler::Target;
pub use extensions::Extension;
pub use limits::Limits;
use opencl_sys::{CL_DEVICE_NOT_AVAILABLE, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, cl_device_type};
use parking_lot::Mutex;
pub use partition::{Partition, Scheme};
pub(crate) use probe::complete_target;

use crate::engine::{Engine, Opening};
use crate::settings::{DeviceType, SETTINGS};
use crate::system::Pages;
use crate::vulkan::{self, Adapter, vk};
use crate::{Header, Result, log};

/// Every device, and why any that Vulkan has are missing.
pub struct Platform {
    /// Real GPUs first, unless the settings give another order.
    pub devices: Vec<Device>,
    /// A sentence for each Vulkan device, or missing part of Vulkan, that yielded no device.
    pub rejections: Vec<String>,
}

impl Platform {
    pub fn get() -> &'static Self {
        static PLATFORM: LazyLock<Platform> = LazyLock::new(Platform::discover);
        &PLATFORM
    }

    fn discover() -> Self {
        let mut rejections = Vec::new();
        let mut adapters = vulkan::adapters().unwrap_or_else(|cause| {
            rejections.push(cause.to_string());
            Vec::new()
        });
        adapters.retain(|adapter| {
            let sentence = |cause| format!("{} is not used: {cause}", adapter.name);
            rejections.extend(adapter.shortcoming().map(sentence));
            adapter.shortcoming().is_none()
        });
        adapters.sort_by_key(rank);
        if let Some(wishes) = &SETTINGS.devices {
            adapters = select(&adapters, &wishes.0, &mut rejections);
        }
        if adapters.is_empty() && rejections.is_empty() {
            rejections.push("Vulkan has no devices".to_owned());
        }
        for sentence in SETTINGS.complaints.iter().chain(&rejections) {
            log::error(format_args!("{sentence}"));
        }
        let devices = adapters.into_iter().enumerate().map(Device::new).collect();
        Self {
            devices,
            rejections,
        }
    }
}

fn rank(adapter: &Adapter) -> u8 {
    match adapter.properties.device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => 0,
        vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
        vk::PhysicalDeviceType::CPU => 3,
        _ => 2,
    }
}

/// The adapters that `CLINKER_DEVICE` names, in its order. One that is named twice is offered
/// as two devices that share nothing.
fn select(adapters: &[Adapter], wishes: &[String], rejections: &mut Vec<String>) -> Vec<Adapter> {
    let mut selected = Vec::new();
    for wish in wishes {
        let is_wished = |index: &usize| match wish.parse::<u8>() {
            Ok(number) => usize::from(number) == *index,
            Err(_) if wish == "*" => !selected.contains(index),
            Err(_) if wish == "lavapipe" => adapters[*index].driver == vk::DriverId::MESA_LLVMPIPE,
            Err(_) => adapters[*index].name.to_lowercase().contains(wish),
        };
        let wished: Vec<_> = (0..adapters.len()).filter(is_wished).collect();
        if wished.is_empty() && wish != "*" {
            rejections.push(format!(
                "CLINKER_DEVICE: no usable device matches \"{wish}\""
            ));
        }
        selected.extend(wished);
    }
    selected
        .iter()
        .map(|&index| adapters[index].clone())
        .collect()
}

pub struct Device {
    pub header: Header,
    /// The position in the platform's list. Sub-devices have the numbers after those.
    pub index: usize,
    pub adapter: Adapter,
    pub device_type: cl_device_type,
    pub limits: Limits,
    /// What the compiler may assume, as far as is known without running anything.
    pub target: Target,
    /// Absent for a whole device.
    pub partition: Option<Partition>,
    children: Mutex<Vec<&'static Device>>,
    extensions: OnceLock<Vec<Extension>>,
    opening: Mutex<Opening>,
}

impl Device {
    fn new((index, adapter): (usize, Adapter)) -> Self {
        let device_type = match SETTINGS.device_type {
            Some(DeviceType::Cpu) => CL_DEVICE_TYPE_CPU,
            None if adapter.is_software() => CL_DEVICE_TYPE_CPU,
            _ => CL_DEVICE_TYPE_GPU,
        };
        let limits = Limits::new(&adapter);
        let target = target::describe(&adapter, &limits);
        let (name, driver) = (&adapter.name, &adapter.driver_description);
        log::info(format_args!(
            "device {index} is {name} ({driver}), {:?}",
            target.quirks
        ));
        Self {
            header: Header::default(),
            index,
            adapter,
            device_type,
            limits,
            target,
            partition: None,
            children: Mutex::default(),
            extensions: OnceLock::new(),
            opening: Mutex::default(),
        }
    }

    pub fn extensions(&self) -> &[Extension] {
        self.extensions.get_or_init(|| extensions::list(self))
    }

    /// Whether the host can see a block's own memory at its device address.
    pub fn has_coherent_addresses(&self) -> bool {
        let places_maps = self.adapter.features.placed_maps.memory_map_placed != 0;
        self.adapter.is_software() || places_maps && Pages::CAN_BE_PLACED
    }

    /// Whether a device address can be made a host address too.
    pub fn has_shared_addresses(&self) -> bool {
        // An integrated GPU's addresses may be small, where the host maps nothing.
        let discrete = self.adapter.properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU;
        usize::BITS == 64 && (discrete && Pages::CAN_BE_PLACED || self.has_coherent_addresses())
    }

    /// Opens the device, if that has not been done.
    pub(crate) fn engine(&'static self) -> Result<&'static Engine> {
        let opened = self.opening.lock().complete(self);
        opened.map_err(|cause| cause.with_code(CL_DEVICE_NOT_AVAILABLE))
    }
}
