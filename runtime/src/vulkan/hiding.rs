//! Makes an adapter look like a lesser one, as `CLINKER_HIDE` and `CLINKER_IMITATE` ask.

use super::{Adapter, vk};
use crate::log;
use crate::settings::{Imitation, SETTINGS};

type Hider = fn(&mut Adapter);

/// The names that `CLINKER_HIDE` takes.
const HIDEABLE: &[(&str, Hider)] = &[
    ("int8", |it| it.features.narrow_arithmetic.shader_int8 = 0),
    ("int16", |it| it.features.core.shader_int16 = 0),
    ("int64", |it| {
        it.features.core.shader_int64 = 0;
        it.features.atomics64 = Default::default();
    }),
    ("fp16", |it| {
        it.features.narrow_arithmetic.shader_float16 = 0
    }),
    ("fp64", |it| it.features.core.shader_float64 = 0),
    ("storage8", |it| it.features.storage8 = Default::default()),
    ("storage16", |it| it.features.storage16 = Default::default()),
    ("atomics64", |it| it.features.atomics64 = Default::default()),
    ("float-atomics", |it| {
        it.features.float_atomics = Default::default();
    }),
    ("memory-model", |it| {
        it.features.memory_model = Default::default();
    }),
    ("explicit-layout", |it| {
        it.features.explicit_layout = Default::default();
    }),
    ("dot-product", |it| {
        it.features.dot_product = Default::default();
    }),
    ("subgroup-operations", |it| {
        it.subgroups.supported_operations &= vk::SubgroupFeatureFlags::BASIC;
    }),
    ("unified-memory", |it| it.unified_memory = false),
    ("host-import", |it| it.import_alignment = None),
    ("placed-maps", |it| {
        it.features.placed_maps = Default::default();
    }),
];

/// Makes an adapter look as if it lacked the named feature.
fn hide(adapter: &mut Adapter, name: &str) {
    match HIDEABLE.iter().find(|(known, _)| *known == name) {
        Some((_, hider)) => hider(adapter),
        None => log::error(format_args!("CLINKER_HIDE knows no feature \"{name}\"")),
    }
}

/// What an imitated device lacks, and its limits.
struct Preset {
    hidden: &'static str,
    local_memory: u32,
    group_size: u32,
    push_constants: u32,
    storage_images: u32,
}

fn preset(imitation: Imitation) -> Preset {
    match imitation {
        Imitation::RaspberryPi => Preset {
            hidden: "int8 int16 int64 fp16 fp64 float-atomics memory-model explicit-layout \
                     dot-product subgroup-operations host-import",
            local_memory: 16 << 10,
            group_size: 256,
            push_constants: 128,
            storage_images: 4,
        },
        Imitation::Mobile => Preset {
            hidden: "int64 fp64 float-atomics explicit-layout host-import",
            local_memory: 32 << 10,
            group_size: 512,
            push_constants: 128,
            storage_images: 8,
        },
        Imitation::Discrete => Preset {
            hidden: "unified-memory",
            local_memory: u32::MAX,
            group_size: u32::MAX,
            push_constants: u32::MAX,
            storage_images: u32::MAX,
        },
    }
}

pub(super) fn apply_settings(adapter: &mut Adapter) {
    for name in SETTINGS.hidden_features.iter().flat_map(|list| &list.0) {
        hide(adapter, name);
    }
    let Some(preset) = SETTINGS.imitation.map(preset) else {
        return;
    };
    for name in preset.hidden.split(' ') {
        hide(adapter, name);
    }
    let limits = &mut adapter.properties.limits;
    let lower = |limit: &mut u32, to: u32| *limit = to.min(*limit);
    lower(
        &mut limits.max_compute_shared_memory_size,
        preset.local_memory,
    );
    lower(
        &mut limits.max_compute_work_group_invocations,
        preset.group_size,
    );
    lower(&mut limits.max_push_constants_size, preset.push_constants);
    lower(
        &mut limits.max_per_stage_descriptor_storage_images,
        preset.storage_images,
    );
    for axis in &mut limits.max_compute_work_group_size {
        lower(axis, preset.group_size);
    }
}
