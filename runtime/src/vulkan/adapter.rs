//! A physical device: what can be known without opening it.

use std::ffi::{CStr, CString};

use ash::{ext, khr, vk};

use super::features::{Features, NEVER};
use super::hiding;
use super::instance::{NEWEST_VERSION, text};
use crate::Result;

/// A physical device, less whatever the settings hide.
#[derive(Clone)]
pub struct Adapter {
    pub(super) instance: &'static ash::Instance,
    pub(super) handle: vk::PhysicalDevice,
    extensions: Vec<CString>,
    pub name: String,
    /// The driver's own words for itself, such as "Mesa 25.0.7 (LLVM 15.0.6)".
    pub driver_description: String,
    /// The Vulkan version that is used: the device's, or the newest that we know.
    pub version: u32,
    pub properties: vk::PhysicalDeviceProperties,
    pub features: Features,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub driver: vk::DriverId,
    pub identity: vk::PhysicalDeviceIDProperties<'static>,
    pub subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    /// Whether pipelines must ask for the sub-group size, since the device has several.
    pub(super) pins_subgroup_size: bool,
    /// Whether descriptor sets are of the update-after-bind kind, for its higher limits.
    pub(super) updates_after_bind: bool,
    pub float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
    pub dot_products: vk::PhysicalDeviceShaderIntegerDotProductProperties<'static>,
    /// Domain, bus, device and function.
    pub pci_address: Option<[u32; 4]>,
    /// The number of multiprocessors, where a vendor's extension gives it.
    pub compute_units: Option<u32>,
    pub largest_allocation: u64,
    /// Whether the memory that kernels use best is also fast for the host.
    pub unified_memory: bool,
    /// The granularity at which host memory can be imported, if it can.
    pub import_alignment: Option<usize>,
    /// The queue family that all work goes to.
    pub queue_family: Option<(u32, vk::QueueFamilyProperties)>,
}

/// A family without graphics has shorter round trips, and does not hold up the desktop.
fn choose_queue_family(
    families: Vec<vk::QueueFamilyProperties>,
) -> Option<(u32, vk::QueueFamilyProperties)> {
    let has = |family: &vk::QueueFamilyProperties, flag| family.queue_flags.contains(flag);
    let usable = (0..)
        .zip(families)
        .filter(|(_, family)| has(family, vk::QueueFlags::COMPUTE));
    usable.min_by_key(|(_, it)| {
        (
            it.timestamp_valid_bits == 0,
            has(it, vk::QueueFlags::GRAPHICS),
        )
    })
}

/// Reads one structure of properties, or leaves it zero if the device does not know it.
macro_rules! properties {
    ($adapter:expr, $type:ident, $extension:expr, $core:expr) => {{
        let mut properties = vk::$type::default();
        if $adapter.supports($extension, $core) {
            $adapter.read_properties(&mut properties);
        }
        properties
    }};
}

impl Adapter {
    pub(super) fn new(
        instance: &'static ash::Instance,
        handle: vk::PhysicalDevice,
    ) -> Result<Self> {
        // SAFETY: the handle came from this instance.
        let (properties, memory, families, extensions) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.get_physical_device_memory_properties(handle),
                instance.get_physical_device_queue_family_properties(handle),
                instance.enumerate_device_extension_properties(handle)?,
            )
        };
        let names = extensions
            .iter()
            .flat_map(|it| it.extension_name_as_c_str());
        let mut adapter = Self {
            instance,
            handle,
            extensions: names.map(CStr::to_owned).collect(),
            name: text(properties.device_name_as_c_str()),
            driver_description: String::new(),
            version: properties.api_version.min(NEWEST_VERSION),
            properties,
            features: Features::default(),
            memory,
            driver: vk::DriverId::default(),
            identity: Default::default(),
            subgroups: Default::default(),
            pins_subgroup_size: false,
            updates_after_bind: false,
            float_controls: Default::default(),
            dot_products: Default::default(),
            pci_address: None,
            compute_units: None,
            largest_allocation: 0,
            unified_memory: false,
            import_alignment: None,
            queue_family: choose_queue_family(families),
        };
        if adapter.version >= vk::API_VERSION_1_1 {
            adapter.read_features();
            adapter.read_extended_properties();
            adapter.read_vendor_properties();
            adapter.raise_descriptor_limits();
            hiding::apply_settings(&mut adapter);
        }
        Ok(adapter)
    }

    /// Whether the device has an extension, or the core version that absorbed it.
    pub(super) fn supports(&self, extension: &CStr, core: u32) -> bool {
        let placing = [ext::map_memory_placed::NAME, khr::map_memory2::NAME];
        if self.is_software() && placing.contains(&extension) {
            // Its memory is at its device address already.
            return false;
        }
        self.version >= core || self.extensions.iter().any(|it| **it == *extension)
    }

    fn read_features(&mut self) {
        let mut features = Features::default();
        let mut chain = features.chain(|name, core| self.supports(name, core));
        // SAFETY: the chain holds only structures that the device knows.
        unsafe {
            self.instance
                .get_physical_device_features2(self.handle, &mut chain);
        }
        features.core = chain.features;
        features.unlink();
        // These slow a device down, and are of no use here.
        features.core.robust_buffer_access = vk::FALSE;
        features.addresses.buffer_device_address_capture_replay = vk::FALSE;
        features.addresses.buffer_device_address_multi_device = vk::FALSE;
        self.features = features;
    }

    fn read_properties(&self, properties: &mut impl vk::ExtendsPhysicalDeviceProperties2) {
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(properties);
        // SAFETY: callers pass only structures that the device knows.
        unsafe {
            self.instance
                .get_physical_device_properties2(self.handle, &mut chain);
        }
    }

    fn read_extended_properties(&mut self) {
        use vk::{API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2, API_VERSION_1_3 as V1_3};

        self.identity = properties!(self, PhysicalDeviceIDProperties, c"", V1_1);
        self.subgroups = properties!(self, PhysicalDeviceSubgroupProperties, c"", V1_1);
        let limits = properties!(self, PhysicalDeviceMaintenance3Properties, c"", V1_1);
        self.largest_allocation = limits.max_memory_allocation_size;

        let name = khr::driver_properties::NAME;
        let driver = properties!(self, PhysicalDeviceDriverProperties, name, V1_2);
        self.driver = driver.driver_id;
        self.driver_description = text(driver.driver_info_as_c_str());

        let name = khr::shader_float_controls::NAME;
        self.float_controls = properties!(self, PhysicalDeviceFloatControlsProperties, name, V1_2);

        let name = khr::shader_integer_dot_product::NAME;
        self.dot_products = properties!(
            self,
            PhysicalDeviceShaderIntegerDotProductProperties,
            name,
            V1_3
        );

        let name = ext::subgroup_size_control::NAME;
        let sizes = properties!(
            self,
            PhysicalDeviceSubgroupSizeControlProperties,
            name,
            V1_3
        );
        self.pins_subgroup_size = sizes.min_subgroup_size < sizes.max_subgroup_size
            && (sizes.required_subgroup_size_stages).contains(vk::ShaderStageFlags::COMPUTE);
        if self.pins_subgroup_size {
            let largest = sizes.max_compute_workgroup_subgroups;
            let limit = &mut self.properties.limits.max_compute_work_group_invocations;
            *limit = (*limit).min(largest.saturating_mul(self.subgroups.subgroup_size));
        }

        let name = khr::maintenance4::NAME;
        let buffers = properties!(self, PhysicalDeviceMaintenance4Properties, name, V1_3);
        if buffers.max_buffer_size > 0 {
            self.largest_allocation = self.largest_allocation.min(buffers.max_buffer_size);
        }

        let name = ext::external_memory_host::NAME;
        let import = properties!(
            self,
            PhysicalDeviceExternalMemoryHostPropertiesEXT,
            name,
            NEVER
        );
        self.import_alignment =
            Some(import.min_imported_host_pointer_alignment as usize).filter(|&bytes| bytes > 0);

        self.unified_memory = self.properties.device_type != vk::PhysicalDeviceType::DISCRETE_GPU
            && self.memory_types(UNIFIED) != 0;
    }

    fn read_vendor_properties(&mut self) {
        let name = ext::pci_bus_info::NAME;
        let pci = properties!(self, PhysicalDevicePCIBusInfoPropertiesEXT, name, NEVER);
        let address = [
            pci.pci_domain,
            pci.pci_bus,
            pci.pci_device,
            pci.pci_function,
        ];
        self.pci_address = self.supports(name, NEVER).then_some(address);

        let name = ash::nv::shader_sm_builtins::NAME;
        let nvidia = properties!(
            self,
            PhysicalDeviceShaderSMBuiltinsPropertiesNV,
            name,
            NEVER
        );
        let name = ash::amd::shader_core_properties2::NAME;
        let amd = properties!(self, PhysicalDeviceShaderCoreProperties2AMD, name, NEVER);
        let name = ash::arm::shader_core_builtins::NAME;
        let arm = properties!(
            self,
            PhysicalDeviceShaderCoreBuiltinsPropertiesARM,
            name,
            NEVER
        );
        let counts = [
            nvidia.shader_sm_count,
            amd.active_compute_unit_count,
            arm.shader_core_count,
        ];
        self.compute_units = counts.into_iter().find(|&count| count > 0);
    }

    /// OpenCL's full profile needs 128 read-only and 64 writable images in one kernel.
    fn raise_descriptor_limits(&mut self) {
        if self.version < vk::API_VERSION_1_2 {
            return;
        }
        let mut raised = vk::PhysicalDeviceDescriptorIndexingProperties::default();
        self.read_properties(&mut raised);
        let sampled = raised.max_per_stage_descriptor_update_after_bind_sampled_images;
        let storage = raised.max_per_stage_descriptor_update_after_bind_storage_images;
        let limits = &mut self.properties.limits;
        let usual_sampled = &mut limits.max_per_stage_descriptor_sampled_images;
        let usual_storage = &mut limits.max_per_stage_descriptor_storage_images;
        let suffice = |sampled, storage| sampled >= 128 && storage >= 64;
        if !suffice(*usual_sampled, *usual_storage) && suffice(sampled, storage) {
            (*usual_sampled, *usual_storage) = (sampled, storage);
            self.updates_after_bind = true;
        }
    }

    /// Says why the device cannot be used, if it cannot.
    pub fn shortcoming(&self) -> Option<&'static str> {
        let features = &self.features;
        let needs = [
            (self.version >= vk::API_VERSION_1_1, "it lacks Vulkan 1.1"),
            (self.queue_family.is_some(), "it has no compute queue"),
            (
                features.addresses.buffer_device_address == vk::TRUE,
                "it lacks bufferDeviceAddress",
            ),
            (
                features.timelines.timeline_semaphore == vk::TRUE,
                "it lacks timelineSemaphore",
            ),
        ];
        let unmet = needs.into_iter().find(|(met, _)| !met);
        unmet.map(|(_, sentence)| sentence)
    }

    /// Whether the device is a program that runs on the host's processors.
    pub fn is_software(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    /// Tells one build of a driver for one model of device from every other.
    pub fn driver_identity(&self) -> ([u8; 16], [u32; 3], &str) {
        let it = &self.properties;
        let numbers = [it.vendor_id, it.device_id, it.driver_version];
        (it.pipeline_cache_uuid, numbers, &self.driver_description)
    }

    /// Whether modules may be written in SPIR-V 1.4.
    pub fn has_spirv_1_4(&self) -> bool {
        self.supports(khr::spirv_1_4::NAME, vk::API_VERSION_1_2)
    }

    /// The size of the largest heap of device memory.
    pub fn memory_size(&self) -> u64 {
        let heaps = self.memory.memory_heaps_as_slice().iter();
        let local = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        local.map(|heap| heap.size).max().unwrap_or(0)
    }

    /// The mask of the memory types that have all the given properties.
    pub(super) fn memory_types(&self, wanted: vk::MemoryPropertyFlags) -> u32 {
        let types = self.memory.memory_types_as_slice().iter().enumerate();
        types
            .filter(|(_, it)| it.property_flags.contains(wanted))
            .fold(0, |mask, (index, _)| mask | 1 << index)
    }

    pub(crate) fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the handle came from this instance, and every format may be asked about.
        unsafe {
            self.instance
                .get_physical_device_format_properties(self.handle, format)
        }
    }
}

pub(super) const COHERENT: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    vk::MemoryPropertyFlags::HOST_VISIBLE.as_raw()
        | vk::MemoryPropertyFlags::HOST_COHERENT.as_raw(),
);

pub(super) const UNIFIED: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    COHERENT.as_raw() | vk::MemoryPropertyFlags::DEVICE_LOCAL.as_raw(),
);
