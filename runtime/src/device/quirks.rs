//! The table of driver faults.

use clinker_compiler::Quirks;

use crate::vulkan::{Adapter, vk};

struct Fault {
    driver: vk::DriverId,
    /// The first major version without the fault.
    fixed_in: Option<u32>,
    quirk: fn(&mut Quirks) -> &mut bool,
}

const FAULTS: &[Fault] = &[
    Fault {
        driver: vk::DriverId::NVIDIA_PROPRIETARY,
        fixed_in: None,
        quirk: |quirks| &mut quirks.misfolds_integers,
    },
    Fault {
        driver: vk::DriverId::NVIDIA_PROPRIETARY,
        fixed_in: None,
        quirk: |quirks| &mut quirks.crashes_on_early_truths,
    },
    Fault {
        driver: vk::DriverId::GOOGLE_SWIFTSHADER,
        fixed_in: None,
        quirk: |quirks| &mut quirks.corrupts_values_at_break,
    },
    Fault {
        driver: vk::DriverId::GOOGLE_SWIFTSHADER,
        fixed_in: None,
        quirk: |quirks| &mut quirks.counts_skipped_barriers,
    },
    Fault {
        driver: vk::DriverId::GOOGLE_SWIFTSHADER,
        fixed_in: None,
        quirk: |quirks| &mut quirks.rounds_unsigned_twice,
    },
    Fault {
        driver: vk::DriverId::GOOGLE_SWIFTSHADER,
        fixed_in: None,
        quirk: |quirks| &mut quirks.searches_every_path,
    },
    Fault {
        driver: vk::DriverId::GOOGLE_SWIFTSHADER,
        fixed_in: None,
        quirk: |quirks| &mut quirks.limits_stack_frame,
    },
    Fault {
        driver: vk::DriverId::GOOGLE_SWIFTSHADER,
        fixed_in: None,
        quirk: |quirks| &mut quirks.runs_untaken_branches,
    },
    Fault {
        driver: vk::DriverId::MESA_LLVMPIPE,
        fixed_in: None,
        quirk: |quirks| &mut quirks.limits_nesting,
    },
    Fault {
        driver: vk::DriverId::MESA_LLVMPIPE,
        fixed_in: None,
        quirk: |quirks| &mut quirks.counts_skipped_barriers,
    },
    Fault {
        driver: vk::DriverId::MESA_LLVMPIPE,
        fixed_in: None,
        quirk: |quirks| &mut quirks.misorders_masked_logic,
    },
    Fault {
        driver: vk::DriverId::MESA_LLVMPIPE,
        fixed_in: None,
        quirk: |quirks| &mut quirks.misrounds_doubles,
    },
    Fault {
        driver: vk::DriverId::MESA_LLVMPIPE,
        fixed_in: Some(25),
        quirk: |quirks| &mut quirks.limits_loop_iterations,
    },
    Fault {
        driver: vk::DriverId::MESA_LLVMPIPE,
        fixed_in: Some(26),
        quirk: |quirks| &mut quirks.drops_added_zero,
    },
];

pub(super) fn of(adapter: &Adapter) -> Quirks {
    let version = major_version(adapter);
    let mut quirks = Quirks::default();
    for fault in FAULTS.iter().filter(|fault| fault.driver == adapter.driver) {
        *(fault.quirk)(&mut quirks) |= fault.fixed_in.is_none_or(|fixed| version < fixed);
    }
    quirks
}

/// Whether `float` arithmetic keeps denormals though the driver offers no mode for that.
/// Applications ask before any probe can run.
pub(super) fn keeps_denormals(adapter: &Adapter) -> bool {
    adapter.driver == vk::DriverId::MESA_LLVMPIPE && major_version(adapter) < 26
}

/// Whether the driver shuts itself down in an exit handler, and crashes if it is called afterwards.
pub(crate) fn shuts_down_at_exit(adapter: &Adapter) -> bool {
    adapter.driver == vk::DriverId::NVIDIA_PROPRIETARY
}

/// lavapipe long gave its version as 0.0.1, so the description comes first.
fn major_version(adapter: &Adapter) -> u32 {
    let described = adapter.driver_description.strip_prefix("Mesa ");
    let described = described.and_then(|text| text.split('.').next()?.parse().ok());
    described.unwrap_or(adapter.properties.driver_version >> 22)
}
