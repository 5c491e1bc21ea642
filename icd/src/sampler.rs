//! Samplers.

use clinker_runtime::Sampler;

use crate::answer::unknown;
use crate::prelude::*;

fn create(context: Handle<Context>, modes: [u64; 3], list: Vec<u64>) -> Result<Handle<Sampler>> {
    let context = context.cloned()?;
    let [normalized, addressing, filter] = modes.map(|it| it.try_into().unwrap_or(u32::MAX));
    ensure!(
        normalized <= CL_TRUE,
        CL_INVALID_VALUE,
        "{normalized} is no boolean"
    );
    Sampler::new(context, normalized == CL_TRUE, addressing, filter, list).map(Handle::publish)
}

#[entry_point(clCreateSampler)]
fn create_sampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Handle<Sampler>> {
    create(
        context,
        [normalized, addressing, filter].map(u64::from),
        Vec::new(),
    )
}

#[entry_point(clCreateSamplerWithProperties)]
fn create_sampler_with_properties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Handle<Sampler>> {
    let defaults = [
        (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
        (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
        (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
    ];
    context.get()?;
    let properties = properties.properties(&defaults.map(|it| it.0.into()), CL_INVALID_VALUE)?;
    let modes = defaults.map(|(name, default)| properties.get(name).unwrap_or(default.into()));
    create(context, modes, properties.list)
}

#[entry_point(clRetainSampler)]
fn retain_sampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.retain()
}

#[entry_point(clReleaseSampler)]
fn release_sampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.release().map(drop)
}

#[entry_point(clGetSamplerInfo)]
fn get_sampler_info(handle: Handle<Sampler>, query: cl_sampler_info, answer: Answer) -> Result<()> {
    let sampler = handle.get()?;
    match query {
        CL_SAMPLER_REFERENCE_COUNT => answer.uint(handle.reference_count()?),
        CL_SAMPLER_CONTEXT => answer.value(Handle::<Context>::of(&sampler.context)),
        CL_SAMPLER_NORMALIZED_COORDS => answer.boolean(sampler.normalized),
        CL_SAMPLER_ADDRESSING_MODE => answer.uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => answer.uint(sampler.filter),
        CL_SAMPLER_PROPERTIES => answer.list(&sampler.property_list),
        _ => Err(unknown(query)),
    }
}
