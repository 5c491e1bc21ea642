//! Makes the pipeline for one variant of a kernel, through the disk cache.

use std::sync::Arc;

use clinker_compiler::{
    self as compiler, Binding, Field, ImageAccess, ImageKind, Layout, ParameterKind, Source,
    Variant,
};
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::Entry;
use crate::engine::Engine;
use crate::settings::SETTINGS;
use crate::stream::Meter;
use crate::vulkan::{Pipeline, PipelineSource, vk};
use crate::{Result, cache, ensure, error, log, trace};

/// A pipeline, and how to launch it.
pub(crate) struct Code {
    pub name: Arc<str>,
    pub pipeline: Pipeline,
    pub layout: Layout,
    /// The fields of the parameter block whose values are known only when a launch is recorded.
    pub late_fields: Vec<Field>,
    pub uses_program_data: bool,
    /// On a software device, unless the settings say how many launches make a kernel hot.
    pub meter: Option<Arc<Meter>>,
}

/// What the cache keeps: our code, and the driver's.
type Cached = (compiler::Code, Vec<u8>);

impl Code {
    pub fn new(entry: &Entry, variant: &Variant) -> Result<Self> {
        let (name, engine) = (&entry.signature().name, entry.executable.engine);
        let place = cache::Entry::new(|| {
            let (program, driver) = (&entry.executable.compiled, &entry.device().adapter);
            (program.digest(), name, variant, driver.driver_identity())
        });
        let cached: Option<Cached> = place.as_ref().and_then(cache::Entry::load);
        let missed = cached.is_none();
        let (code, driver_cache) = match cached {
            Some(cached) => cached,
            None => (generate(entry, variant)?, Vec::new()),
        };
        dump(name, &code.spirv);
        let bindings = binding_types(entry, &code.layout)?;

        let _span = trace::span("pipeline", name);
        let source = PipelineSource {
            spirv: &code.spirv,
            push_bytes: code.layout.push_bytes,
            bindings: &bindings,
            driver_cache: &driver_cache,
        };
        let (pipeline, driver_cache) = Pipeline::new(engine.vulkan, &source).map_err(|cause| {
            error!(
                CL_OUT_OF_RESOURCES,
                "kernel {name} has no pipeline: {cause}"
            )
        })?;
        Engine::note_compilation();
        let layout = code.layout.clone();
        if let Some(place) = place.filter(|_| missed) {
            place.store::<Cached>((code, driver_cache));
        }
        let is_late = |field: &&Field| {
            use Source::{FaultReport, LoopStatus, Overflow, PrintfBuffer};
            matches!(
                field.source,
                FaultReport | LoopStatus | Overflow | PrintfBuffer
            )
        };
        let mut late_fields: Vec<_> = layout.fields.iter().filter(is_late).copied().collect();
        // The overflow is staged last, since it may hold the others.
        late_fields.sort_by_key(|field| field.source == Source::Overflow);
        let is_metered =
            entry.device().adapter.is_software() && SETTINGS.specialize_after.is_none();
        Ok(Self {
            meter: is_metered.then(Arc::default),
            name: name.as_str().into(),
            pipeline,
            late_fields,
            uses_program_data: layout
                .fields
                .iter()
                .any(|it| it.source == Source::ProgramData),
            layout,
        })
    }
}

fn generate(entry: &Entry, variant: &Variant) -> Result<compiler::Code> {
    let name = &entry.signature().name;
    let _span = trace::span("generate", name);
    let code = (entry.executable.compiled.generate(entry.index, variant))
        .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "kernel {name} has no code: {cause}"))?;
    let (needed, limit) = (code.layout.local_bytes, entry.device().limits.local_memory);
    ensure!(
        needed <= limit,
        CL_OUT_OF_RESOURCES,
        "kernel {name} needs {needed} bytes of local memory, and the device has {limit}"
    );
    Ok(code)
}

fn binding_types(entry: &Entry, layout: &Layout) -> Result<Vec<vk::DescriptorType>> {
    let (signature, limits) = (entry.signature(), &entry.device().limits);
    let kind = |binding: &Binding| signature.parameters[binding.argument as usize].kind;
    let counts_as_written = |binding: &&Binding| {
        use {ImageAccess::ReadOnly, ImageKind::D1Buffer};
        !matches!(kind(binding), ParameterKind::Image(kind, ReadOnly) if kind != D1Buffer)
    };
    let written = layout.bindings.iter().filter(counts_as_written).count();
    let read = layout.bindings.len() - written;
    ensure!(
        read <= limits.read_images as usize && written <= limits.write_images as usize,
        CL_OUT_OF_RESOURCES,
        "kernel {} reads {read} images and writes {written}, more than the device can",
        signature.name
    );
    let types = layout.bindings.iter().map(|binding| {
        let is_buffer = matches!(kind(binding), ParameterKind::Image(ImageKind::D1Buffer, _));
        match (is_buffer, binding.storage) {
            (false, false) => vk::DescriptorType::SAMPLED_IMAGE,
            (false, true) => vk::DescriptorType::STORAGE_IMAGE,
            (true, _) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        }
    });
    Ok(types.collect())
}

/// Writes a module to the folder that `CLINKER_DUMP` names.
fn dump(name: &str, spirv: &[u32]) {
    let Some(folder) = &SETTINGS.dump_folder else {
        return;
    };
    let bytes: Vec<u8> = spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    // A name from SPIR-V may be any text, of any length.
    let plain = |letter: &char| letter.is_ascii_alphanumeric() || *letter == '_';
    let name: String = name.chars().filter(plain).take(64).collect();
    let path = folder.join(format!("{name}-{:.12}.spv", blake3::hash(&bytes).to_hex()));
    if let Err(cause) = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, bytes))
    {
        log::error(format_args!("cannot write {}: {cause}", path.display()));
    }
}
