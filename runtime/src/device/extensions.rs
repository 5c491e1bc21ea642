//! The table of extensions. Those of the language come from the compiler.

use opencl_sys::cl_version;

use super::Device;

#[derive(Clone, Copy)]
pub struct Extension {
    pub name: &'static str,
    pub version: cl_version,
}

impl Extension {
    /// A name with a version, packed as by `CL_MAKE_VERSION`.
    pub const fn new(name: &'static str, [major, minor, patch]: [u32; 3]) -> Self {
        let version = major << 22 | minor << 12 | patch;
        Self { name, version }
    }

    /// The extensions of the host API that every device has. Listing them does not load Vulkan.
    pub fn universal() -> Vec<Self> {
        let rows = UNIVERSAL.iter();
        rows.map(|&(name, version)| Self::new(name, version))
            .collect()
    }
}

const FIRST: [u32; 3] = [1, 0, 0];

const UNIVERSAL: &[(&str, [u32; 3])] = &[
    ("cl_khr_icd", [2, 0, 0]),
    ("cl_khr_command_buffer", [0, 9, 8]),
    ("cl_khr_command_buffer_mutable_dispatch", [0, 9, 5]),
    ("cl_khr_create_command_queue", FIRST),
    ("cl_khr_device_uuid", FIRST),
    ("cl_khr_extended_versioning", FIRST),
    ("cl_khr_expect_assume", FIRST),
    ("cl_khr_il_program", FIRST),
    ("cl_khr_image2d_from_buffer", FIRST),
    ("cl_khr_semaphore", FIRST),
    ("cl_khr_spirv_linkonce_odr", FIRST),
    ("cl_khr_spirv_no_integer_wrap_decoration", FIRST),
    ("cl_khr_spirv_queries", FIRST),
    ("cl_khr_suggested_local_work_size", FIRST),
    ("cl_ext_buffer_device_address", [1, 0, 2]),
    ("cl_arm_printf", FIRST),
    ("cl_intel_create_buffer_with_properties", FIRST),
];

type Condition = fn(&Device) -> bool;

/// The extensions of the host API that only some devices have.
const CONDITIONAL: &[(&str, [u32; 3], Condition)] = &[
    ("cl_khr_pci_bus_info", FIRST, |it| {
        it.adapter.pci_address.is_some()
    }),
    (
        "cl_intel_unified_shared_memory",
        [1, 1, 0],
        Device::has_coherent_addresses,
    ),
];

/// The extensions of the language that are past their first version.
const REVISED: &[(&str, [u32; 3])] = &[("cl_khr_integer_dot_product", [2, 0, 0])];

pub(super) fn list(device: &Device) -> Vec<Extension> {
    let language = clinker_compiler::builtins::extensions(&device.target);
    let language = language.into_iter().map(|name| {
        let revision = REVISED.iter().find(|(revised, _)| *revised == name);
        Extension::new(name, revision.map_or(FIRST, |(_, version)| *version))
    });
    let host = CONDITIONAL
        .iter()
        .filter(|(_, _, condition)| condition(device));
    let host = host.map(|&(name, version, _)| Extension::new(name, version));
    language.chain(Extension::universal()).chain(host).collect()
}
