//! The optional Vulkan features that are used.

use std::ffi::CStr;

use ash::{ext, khr, vk};

/// A version that no Vulkan core reaches, for extensions that were not promoted.
pub(super) const NEVER: u32 = u32::MAX;

macro_rules! features {
    ($($field:ident: $type:ident, $extension:expr, $core:expr;)+) => {
        /// What a device supports. The same values are enabled when it is opened.
        #[derive(Clone, Copy, Default)]
        pub struct Features {
            pub core: vk::PhysicalDeviceFeatures,
            $(pub $field: vk::$type<'static>,)+
        }

        impl Features {
            /// Each extension with features, and the core version that absorbed it.
            pub(super) const EXTENSIONS: &[(&CStr, u32)] = &[$(($extension, $core),)+];

            /// Links the structures that the device knows. Call it on a scratch copy.
            pub(super) fn chain(
                &mut self,
                supports: impl Fn(&CStr, u32) -> bool,
            ) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if supports($extension, $core) {
                    chain = chain.push_next(&mut self.$field);
                })+
                chain
            }

            pub(super) fn unlink(&mut self) {
                $(self.$field.p_next = std::ptr::null_mut();)+
            }
        }
    };
}

features! {
    addresses: PhysicalDeviceBufferDeviceAddressFeatures,
        khr::buffer_device_address::NAME, vk::API_VERSION_1_2;
    timelines: PhysicalDeviceTimelineSemaphoreFeatures,
        khr::timeline_semaphore::NAME, vk::API_VERSION_1_2;
    narrow_arithmetic: PhysicalDeviceShaderFloat16Int8Features,
        khr::shader_float16_int8::NAME, vk::API_VERSION_1_2;
    storage8: PhysicalDevice8BitStorageFeatures,
        khr::_8bit_storage::NAME, vk::API_VERSION_1_2;
    storage16: PhysicalDevice16BitStorageFeatures,
        khr::_16bit_storage::NAME, vk::API_VERSION_1_1;
    atomics64: PhysicalDeviceShaderAtomicInt64Features,
        khr::shader_atomic_int64::NAME, vk::API_VERSION_1_2;
    memory_model: PhysicalDeviceVulkanMemoryModelFeatures,
        khr::vulkan_memory_model::NAME, vk::API_VERSION_1_2;
    scalar_layout: PhysicalDeviceScalarBlockLayoutFeatures,
        ext::scalar_block_layout::NAME, vk::API_VERSION_1_2;
    subgroup_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures,
        khr::shader_subgroup_extended_types::NAME, vk::API_VERSION_1_2;
    subgroup_size: PhysicalDeviceSubgroupSizeControlFeatures,
        ext::subgroup_size_control::NAME, vk::API_VERSION_1_3;
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures,
        khr::shader_integer_dot_product::NAME, vk::API_VERSION_1_3;
    maintenance4: PhysicalDeviceMaintenance4Features,
        khr::maintenance4::NAME, vk::API_VERSION_1_3;
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT,
        ext::shader_atomic_float::NAME, NEVER;
    explicit_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
        khr::workgroup_memory_explicit_layout::NAME, NEVER;
    placed_maps: PhysicalDeviceMapMemoryPlacedFeaturesEXT,
        ext::map_memory_placed::NAME, NEVER;
}

/// Extensions that are used and have no features, with the core version that absorbed each.
pub(super) const PLAIN_EXTENSIONS: &[(&CStr, u32)] = &[
    (khr::shader_float_controls::NAME, vk::API_VERSION_1_2),
    (khr::spirv_1_4::NAME, vk::API_VERSION_1_2),
    (ext::external_memory_host::NAME, NEVER),
    (khr::map_memory2::NAME, NEVER),
    (khr::portability_subset::NAME, NEVER),
];
