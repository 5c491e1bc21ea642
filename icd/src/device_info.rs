//! `clGetDeviceInfo`. Answers that are the same for every device are in tables, by type.

use std::ffi::CString;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use clinker_runtime::compiler::{FloatSupport, builtins, spirv};
use clinker_runtime::{Extension, Limits, QUEUE_PROPERTIES};

use crate::answer::unknown;
use crate::command_buffer::mutable;
use crate::platform::{self, RELEASE, VERSION};
use crate::prelude::*;
use crate::sub_device;

// The constants of `cl_ext_float_atomics` that `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
const ADD_AND_MIN_MAX_ON_GLOBAL_AND_LOCAL: cl_bitfield = 0x6_0006;

const UINTS: &[(cl_device_info, cl_uint)] = &[
    (CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3),
    // Vulkan does not tell. Applications multiply by it, so it is not zero.
    (CL_DEVICE_MAX_CLOCK_FREQUENCY, 1000),
    (CL_DEVICE_ADDRESS_BITS, 64),
    (CL_DEVICE_IMAGE_SUPPORT, CL_TRUE),
    (CL_DEVICE_MAX_SAMPLERS, 32),
    (CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 1),
    (CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 1),
    (
        CL_DEVICE_MEM_BASE_ADDR_ALIGN,
        8 * Limits::BUFFER_ALIGNMENT as u32,
    ),
    (
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE,
        Limits::BUFFER_ALIGNMENT as u32,
    ),
    (CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE),
    (CL_DEVICE_MAX_CONSTANT_ARGS, 64),
    (CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_FALSE),
    (CL_DEVICE_ENDIAN_LITTLE, CL_TRUE),
    (CL_DEVICE_AVAILABLE, CL_TRUE),
    (CL_DEVICE_COMPILER_AVAILABLE, CL_TRUE),
    (CL_DEVICE_LINKER_AVAILABLE, CL_TRUE),
    (CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, CL_TRUE),
    (CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 0),
    (CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 0),
    (CL_DEVICE_MAX_ON_DEVICE_QUEUES, 0),
    (CL_DEVICE_MAX_ON_DEVICE_EVENTS, 0),
    (CL_DEVICE_PIPE_SUPPORT, CL_FALSE),
    (CL_DEVICE_MAX_PIPE_ARGS, 0),
    (CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 0),
    (CL_DEVICE_PIPE_MAX_PACKET_SIZE, 0),
    (CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 0),
    (CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 0),
    (CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0),
    (CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_FALSE),
    (CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE),
    (CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE),
    (CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE),
    (CL_DEVICE_SEMAPHORE_TYPES_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR),
    // Vectors are split into scalars, and work-items are what runs in parallel.
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 4),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 2),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 1),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 1),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 1),
    (CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 1),
    (CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 1),
    (CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 1),
    (CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 1),
    (CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 1),
];

const ATOMICS: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE;

const ULONGS: &[(cl_device_info, cl_ulong)] = &[
    (CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL),
    (CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, QUEUE_PROPERTIES),
    (CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 0),
    (CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 0),
    (CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 0),
    (CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, ATOMICS),
    (
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
        ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
    ),
    (
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES,
        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
            | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
    ),
    (CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, 0),
    (
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR,
        CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
            | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
    ),
    (
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR,
        QUEUE_PROPERTIES,
    ),
    (CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, 0),
    (CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR, mutable::FIELDS),
    (CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0),
    (CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0),
];

const SIZES: &[(cl_device_info, usize)] = &[
    (CL_DEVICE_MAX_PARAMETER_SIZE, Limits::PARAMETER_BYTES),
    (CL_DEVICE_PRINTF_BUFFER_SIZE, Limits::PRINTF_BUFFER_BYTES),
    (CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 1 << 20),
    (CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 16 << 20),
];

/// Applications choose their tuning by these names, and some their assembly or private queries. So a
/// name is the one that the vendor's own driver gives only where that has been tried.
const VENDORS: &[(u32, &str)] = &[
    (0x1002, "AMD (Clinker)"),
    (0x1010, "Imagination (Clinker)"),
    (0x106b, "Apple (Clinker)"),
    (0x10de, "NVIDIA Corporation"),
    (0x13b5, "Arm (Clinker)"),
    (0x14e4, "Broadcom (Clinker)"),
    (0x1ae0, "Google (Clinker)"),
    (0x5143, "Qualcomm (Clinker)"),
    (0x8086, "Intel (Clinker)"),
];

/// The language versions. 2.0 is accepted too, but would promise pipes and device-side enqueue.
const LANGUAGES: [[u32; 3]; 5] = [[1, 0, 0], [1, 1, 0], [1, 2, 0], [3, 0, 0], [3, 1, 0]];

const SPIRV_MINORS: RangeInclusive<u32> = 0..=spirv::NEWEST_MINOR_VERSION;

/// The instruction sets and the extensions of SPIR-V, as strings that outlive any query.
static SPIRV_NAMES: LazyLock<[Vec<CString>; 2]> = LazyLock::new(|| {
    let lists = [spirv::INSTRUCTION_SETS, spirv::EXTENSIONS];
    lists.map(|names| names.iter().flat_map(|name| CString::new(*name)).collect())
});

fn look_up<T: Copy>(table: &[(cl_uint, T)], key: cl_uint) -> Option<T> {
    table
        .iter()
        .find(|entry| entry.0 == key)
        .map(|entry| entry.1)
}

#[entry_point(clGetDeviceInfo)]
fn get_device_info(device: Handle<Device>, query: cl_device_info, answer: Answer) -> Result<()> {
    let device = device.device()?;
    if let Some(value) = look_up(UINTS, query).or_else(|| uint(device, query)) {
        answer.uint(value)
    } else if let Some(value) = look_up(ULONGS, query).or_else(|| ulong(device, query)) {
        answer.ulong(value)
    } else if let Some(value) = look_up(SIZES, query).or_else(|| size(device, query)) {
        answer.size(value)
    } else {
        describe(device, query, answer)
    }
}

fn uint(device: &Device, query: cl_device_info) -> Option<cl_uint> {
    let (adapter, limits, target) = (&device.adapter, &device.limits, &device.target);
    Some(match query {
        CL_DEVICE_VENDOR_ID => adapter.properties.vendor_id,
        CL_DEVICE_NUMERIC_VERSION => Extension::new("", VERSION).version,
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Extension::new("", [1, 2, 0]).version,
        CL_DEVICE_MAX_COMPUTE_UNITS => limits.compute_units,
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => device.most_sub_devices(),
        CL_DEVICE_REFERENCE_COUNT => sub_device::reference_count(device),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => target.max_work_group_size.div_ceil(target.sub_group_size),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => limits.read_images,
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => limits.write_images,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            target.has_double().into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            target.float16.native.into()
        }
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE if adapter.is_software() => 64,
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => 128,
        CL_DEVICE_LOCAL_MEM_TYPE if device.device_type == CL_DEVICE_TYPE_CPU => CL_GLOBAL,
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL,
        CL_DEVICE_HOST_UNIFIED_MEMORY => adapter.unified_memory.into(),
        CL_DEVICE_LUID_VALID => adapter.identity.device_luid_valid,
        CL_DEVICE_NODE_MASK => adapter.identity.device_node_mask,
        _ => return None,
    })
}

fn ulong(device: &Device, query: cl_device_info) -> Option<cl_ulong> {
    let (limits, target) = (&device.limits, &device.target);
    let when = |condition: bool, bits: cl_ulong| if condition { bits } else { 0 };
    let basic = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    let float = |support: &FloatSupport| basic | when(support.denormals, CL_FP_DENORM);
    let float_atomics = ADD_AND_MIN_MAX_ON_GLOBAL_AND_LOCAL;
    let coherent = device.has_coherent_addresses();
    let access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
    Some(match query {
        CL_DEVICE_TYPE => device.device_type,
        CL_DEVICE_GLOBAL_MEM_SIZE => limits.global_memory,
        // Vulkan does not tell, so this is a small cache for each compute unit.
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => u64::from(limits.compute_units) * (32 << 10),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => limits.allocation,
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => limits.allocation.min(64 << 20),
        CL_DEVICE_LOCAL_MEM_SIZE => limits.local_memory,
        CL_DEVICE_HALF_FP_CONFIG => when(target.float16.native, float(&target.float16)),
        CL_DEVICE_SINGLE_FP_CONFIG => float(&target.float32) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        // Only conversions can ask for directed rounding, and they have it.
        CL_DEVICE_DOUBLE_FP_CONFIG => when(
            target.has_double(),
            basic | CL_FP_DENORM | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF,
        ),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics,
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            when(target.has_double() && target.atomics64, float_atomics)
        }
        CL_DEVICE_SVM_CAPABILITIES => {
            when(
                device.has_shared_addresses(),
                CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
            ) | when(coherent, CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL => when(coherent, access),
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => when(
            coherent,
            access | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL,
        ),
        _ => return None,
    })
}

fn size(device: &Device, query: cl_device_info) -> Option<usize> {
    let limits = &device.limits;
    Some(match query {
        CL_DEVICE_PLATFORM => platform::handle().0,
        CL_DEVICE_MAX_WORK_GROUP_SIZE => limits.work_group_size,
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => preferred_multiple(device),
        CL_DEVICE_IMAGE2D_MAX_WIDTH => limits.image_width,
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => limits.image_height,
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => limits.image_3d_side,
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => limits.image_buffer_pixels,
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => limits.image_layers,
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            (device.adapter.properties.limits.timestamp_period.ceil() as usize).max(1)
        }
        _ => return None,
    })
}

pub fn preferred_multiple(device: &Device) -> usize {
    device.adapter.subgroups.subgroup_size.max(1) as usize
}

/// The queries whose answers are texts, lists and structures.
fn describe(device: &Device, query: cl_device_info, answer: Answer) -> Result<()> {
    let adapter = &device.adapter;
    match query {
        CL_DEVICE_NAME => answer.text(&adapter.name),
        CL_DEVICE_VENDOR => {
            answer.text(look_up(VENDORS, adapter.properties.vendor_id).unwrap_or("Clinker"))
        }
        CL_DRIVER_VERSION => answer.text(RELEASE),
        CL_DEVICE_VERSION => answer.text(platform::version_text()),
        CL_DEVICE_PROFILE => answer.text(platform::profile_text(device.limits.are_full_profile())),
        CL_DEVICE_OPENCL_C_VERSION => answer.text("OpenCL C 1.2 Clinker"),
        // The specification's value for a device that has not been certified.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => answer.text("v0000-01-01-00"),
        CL_DEVICE_BUILT_IN_KERNELS => answer.text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => answer.nothing(),
        CL_DEVICE_IL_VERSION => {
            let versions: Vec<_> = SPIRV_MINORS
                .map(|minor| format!("SPIR-V_1.{minor}"))
                .collect();
            answer.text(versions.join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            let versions = SPIRV_MINORS.map(|minor| Extension::new("SPIR-V", [1, minor, 0]));
            answer.names_and_versions(&versions.collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => answer.pointers(&SPIRV_NAMES[0]),
        CL_DEVICE_SPIRV_EXTENSIONS => answer.pointers(&SPIRV_NAMES[1]),
        CL_DEVICE_SPIRV_CAPABILITIES => answer.list(&spirv::capabilities(&device.target)),
        CL_DEVICE_EXTENSIONS => answer.names(device.extensions()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => answer.names_and_versions(device.extensions()),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            answer.names_and_versions(&LANGUAGES.map(|it| Extension::new("OpenCL C", it)))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            let features = builtins::features(&device.target).into_iter();
            let features: Vec<_> = features.map(|it| Extension::new(it, [3, 0, 0])).collect();
            answer.names_and_versions(&features)
        }
        CL_DEVICE_MAX_WORK_ITEM_SIZES => answer.list(&device.limits.work_item_sizes),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => answer.size(device.target.sub_group_size as usize),
        CL_DEVICE_PARENT_DEVICE => {
            let parent = device.partition.as_ref().map(|partition| partition.parent);
            answer.value(parent.map_or(Handle::NULL, Handle::of))
        }
        CL_DEVICE_PARTITION_PROPERTIES => answer.list(sub_device::schemes(device)),
        CL_DEVICE_PARTITION_TYPE => answer.list(&sub_device::properties(device)),
        CL_DEVICE_UUID => answer.value(adapter.identity.device_uuid),
        CL_DRIVER_UUID => answer.value(adapter.identity.driver_uuid),
        CL_DEVICE_LUID => answer.value(adapter.identity.device_luid),
        CL_DEVICE_PCI_BUS_INFO_KHR => answer.value(adapter.pci_address.ok_or(unknown(query))?),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            let (it, used) = (&adapter.dot_products, device.target.integer_dot_product);
            let accelerated = [
                it.integer_dot_product4x8_bit_packed_signed_accelerated,
                it.integer_dot_product4x8_bit_packed_unsigned_accelerated,
                it.integer_dot_product4x8_bit_packed_mixed_signedness_accelerated,
                CL_FALSE,
                CL_FALSE,
                CL_FALSE,
            ];
            answer.value(accelerated.map(|flag| flag & cl_bool::from(used)))
        }
        _ => Err(unknown(query)),
    }
}
