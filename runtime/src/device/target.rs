//! Describes a device to the compiler, from what Vulkan reports.

use clinker_compiler::{FloatSupport, Target};

use super::{Limits, quirks};
use crate::Format;
use crate::settings::{Doubles, SETTINGS};
use crate::vulkan::{Adapter, vk};

fn all(flags: &[vk::Bool32]) -> bool {
    flags.iter().all(|&flag| flag == vk::TRUE)
}

/// The facts that need a probe are left at their cautious values.
pub(super) fn describe(adapter: &Adapter, limits: &Limits) -> Target {
    let features = &adapter.features;
    let (atomics, layout) = (&features.atomics64, &features.explicit_layout);
    let [float16, mut float32, mut float64] = floats(adapter);
    float32.denormals |= quirks::keeps_denormals(adapter);
    let spirv_minor_version = match adapter.version >= vk::API_VERSION_1_2 {
        true => 5,
        false => 3 + u8::from(adapter.has_spirv_1_4()),
    };
    let explicit_local_layout = spirv_minor_version >= 4
        && all(&[
            layout.workgroup_memory_explicit_layout,
            layout.workgroup_memory_explicit_layout8_bit_access,
            layout.workgroup_memory_explicit_layout16_bit_access,
        ]);
    // Vulkan promises less than these GPUs do.
    let nvidia = adapter.driver == vk::DriverId::NVIDIA_PROPRIETARY;
    float64.exact_divide |= nvidia;
    // They round to even unasked, and asking makes every division a slow, exact one.
    float32.round_to_even &= !nvidia;
    // The compiler needs these for atomics on local memory that are not of 32-bit integers.
    let has_other_atomics = explicit_local_layout
        && all(&[
            features.narrow_arithmetic.shader_int8,
            features.core.shader_int16,
            features.core.shader_int64,
        ]);
    float32.atomic_add &= has_other_atomics;
    float64.atomic_add &= has_other_atomics;
    Target {
        spirv_minor_version,
        // An imitation gets the code of a GPU.
        software: adapter.is_software() && SETTINGS.imitation.is_none(),
        int8: all(&[features.narrow_arithmetic.shader_int8]),
        int16: all(&[features.core.shader_int16]),
        int64: all(&[features.core.shader_int64]),
        storage8: all(&[features.storage8.storage_buffer8_bit_access]),
        storage16: all(&[features.storage16.storage_buffer16_bit_access]),
        float16,
        float32,
        float64,
        emulate_float64: SETTINGS.doubles == Some(Doubles::Emulate) && !float64.native,
        accurate_exp2: nvidia,
        atomics64: has_other_atomics
            && all(&[
                atomics.shader_buffer_int64_atomics,
                atomics.shader_shared_int64_atomics,
            ]),
        integer_dot_product: all(&[features.dot_product.shader_integer_dot_product]),
        memory_model: all(&[
            features.memory_model.vulkan_memory_model,
            features.memory_model.vulkan_memory_model_device_scope,
        ]),
        explicit_local_layout,
        sub_group_size: sub_group_size(adapter),
        max_work_group_size: limits.work_group_size as u32,
        push_constant_bytes: adapter.properties.limits.max_push_constants_size.min(256),
        private_bytes: if adapter.is_software() {
            4 << 10
        } else {
            16 << 10
        },
        images: true,
        prefers_storage_images: prefers_storage_images(adapter, limits),
        quirks: quirks::of(adapter),
    }
}

/// lavapipe works out a level of detail for each texel of a sampled image.
fn prefers_storage_images(adapter: &Adapter, limits: &Limits) -> bool {
    let most = adapter
        .properties
        .limits
        .max_per_stage_descriptor_storage_images;
    adapter.driver == vk::DriverId::MESA_LLVMPIPE
        && most >= limits.read_images + limits.write_images
        && Format::are_all_plain_ones_storable(adapter)
}

fn sub_group_size(adapter: &Adapter) -> u32 {
    use vk::SubgroupFeatureFlags as Operations;
    let subgroups = &adapter.subgroups;
    let needed = Operations::BASIC | Operations::BALLOT | Operations::SHUFFLE;
    let usable = subgroups.supported_operations.contains(needed)
        && (subgroups.supported_stages).contains(vk::ShaderStageFlags::COMPUTE);
    if usable { subgroups.subgroup_size } else { 1 }
}

fn floats(adapter: &Adapter) -> [FloatSupport; 3] {
    use vk::ShaderFloatControlsIndependence as Independence;
    let (features, controls) = (&adapter.features, &adapter.float_controls);
    let atomics = &features.float_atomics;
    let independence = controls.denorm_behavior_independence;
    let support = |native: &[vk::Bool32], modes: [vk::Bool32; 3], independent, atomic_add| {
        let [preserve_specials, round_to_even, denormals] = modes.map(|mode| mode == vk::TRUE);
        let support = FloatSupport {
            native: true,
            preserve_specials,
            round_to_even,
            preserve_denormals: denormals && independent,
            denormals: denormals && independent,
            fused: false,
            exact_divide: adapter.is_software(),
            atomic_add,
        };
        if all(native) {
            support
        } else {
            FloatSupport::default()
        }
    };
    [
        support(
            &[
                features.narrow_arithmetic.shader_float16,
                features.core.shader_int16,
                features.storage16.storage_buffer16_bit_access,
            ],
            [
                controls.shader_signed_zero_inf_nan_preserve_float16,
                controls.shader_rounding_mode_rte_float16,
                controls.shader_denorm_preserve_float16,
            ],
            independence == Independence::ALL,
            false,
        ),
        support(
            &[],
            [
                controls.shader_signed_zero_inf_nan_preserve_float32,
                controls.shader_rounding_mode_rte_float32,
                controls.shader_denorm_preserve_float32,
            ],
            independence != Independence::NONE,
            all(&[
                atomics.shader_buffer_float32_atomic_add,
                atomics.shader_shared_float32_atomic_add,
            ]),
        ),
        support(
            &[features.core.shader_float64],
            [
                controls.shader_signed_zero_inf_nan_preserve_float64,
                controls.shader_rounding_mode_rte_float64,
                controls.shader_denorm_preserve_float64,
            ],
            independence == Independence::ALL,
            all(&[
                atomics.shader_buffer_float64_atomic_add,
                atomics.shader_shared_float64_atomic_add,
            ]),
        ),
    ]
}
