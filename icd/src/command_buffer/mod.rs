//! `cl_khr_command_buffer`: the buffers themselves.

pub mod mutable;
pub mod record;

use clinker_runtime::CommandBuffer;

use crate::answer::unknown;
use crate::prelude::*;

#[entry_point(clCreateCommandBufferKHR)]
fn create(
    queues: List<Handle<Queue>>,
    properties: In<cl_properties>,
) -> Result<Handle<CommandBuffer>> {
    let [queue] = queues.required("queues")? else {
        bail!(CL_INVALID_VALUE, "a command buffer has exactly one queue");
    };
    let queue = queue.cloned()?;
    let known = [CL_COMMAND_BUFFER_FLAGS_KHR as _, mutable::BUFFER_ASSERTS];
    let properties = properties.properties(&known, CL_INVALID_VALUE)?;
    let [flags, asserts] = known.map(|name| properties.get(name).unwrap_or(0));
    ensure!(
        flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR) == 0,
        CL_INVALID_VALUE,
        "{flags:#x} are no flags of a command buffer"
    );
    mutable::check_asserts(asserts)?;
    Ok(Handle::publish(CommandBuffer::new(
        queue,
        flags,
        properties.list,
    )))
}

#[entry_point(clRetainCommandBufferKHR)]
fn retain(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.retain()
}

#[entry_point(clReleaseCommandBufferKHR)]
fn release(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.release().map(drop)
}

#[entry_point(clFinalizeCommandBufferKHR)]
fn finalize(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.get()?.finalize()
}

#[entry_point(clEnqueueCommandBufferKHR)]
fn enqueue(
    queues: List<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    events: Events,
) -> Result<()> {
    let buffer = buffer.get()?;
    let queue = match queues.optional("queues")? {
        [] => buffer.queue.clone(),
        [queue] => queue.cloned()?,
        _ => bail!(CL_INVALID_VALUE, "a command buffer has exactly one queue"),
    };
    events.request(CL_COMMAND_COMMAND_BUFFER_KHR, |request| {
        buffer.enqueue(&queue, request)
    })
}

#[entry_point(clGetCommandBufferInfoKHR)]
fn get_info(handle: Handle<CommandBuffer>, query: cl_uint, answer: Answer) -> Result<()> {
    let buffer = handle.get()?;
    match query {
        CL_COMMAND_BUFFER_QUEUES_KHR => answer.value(Handle::<Queue>::of(&buffer.queue)),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => answer.uint(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => answer.uint(handle.reference_count()?),
        CL_COMMAND_BUFFER_STATE_KHR => answer.uint(buffer.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => answer.list(&buffer.property_list),
        CL_COMMAND_BUFFER_CONTEXT_KHR => answer.value(Handle::<Context>::of(&buffer.queue.context)),
        _ => Err(unknown(query)),
    }
}
