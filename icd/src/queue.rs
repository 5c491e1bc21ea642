//! Command queues, markers and barriers.

use clinker_runtime::{Event, QUEUE_PROPERTIES};

use crate::answer::unknown;
use crate::prelude::*;

fn check_properties(properties: cl_command_queue_properties) -> Result<()> {
    let defined = QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let implies = |flag, other| properties & flag == 0 || properties & other != 0;
    ensure!(
        properties & !defined == 0
            && implies(CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            && implies(CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE),
        CL_INVALID_VALUE,
        "{properties:#x} are no valid queue properties"
    );
    let supported = properties & !QUEUE_PROPERTIES == 0;
    ensure!(
        supported,
        CL_INVALID_QUEUE_PROPERTIES,
        "there are no queues on the device"
    );
    Ok(())
}

#[entry_point(clCreateCommandQueue)]
fn create_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
) -> Result<Handle<Queue>> {
    let (context, device) = (context.cloned()?, device.device()?);
    check_properties(properties)?;
    Queue::new(context, device, properties, Vec::new()).map(Handle::publish)
}

#[entry_point(clCreateCommandQueueWithProperties)]
fn create_queue_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let (context, device) = (context.cloned()?, device.device()?);
    let known = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()];
    let properties = properties.properties(&known, CL_INVALID_VALUE)?;
    let flags = properties.get(CL_QUEUE_PROPERTIES).unwrap_or(0);
    check_properties(flags)?;
    let sized = properties.get(CL_QUEUE_SIZE).is_some();
    ensure!(
        !sized,
        CL_INVALID_VALUE,
        "only a queue on the device has a size"
    );
    Queue::new(context, device, flags, properties.list).map(Handle::publish)
}

#[entry_point(clRetainCommandQueue)]
fn retain_queue(queue: Handle<Queue>) -> Result<()> {
    queue.retain()
}

#[entry_point(clReleaseCommandQueue)]
fn release_queue(queue: Handle<Queue>) -> Result<()> {
    queue.get()?.flush();
    if let Some(queue) = queue.release()? {
        queue.abandon();
    }
    Ok(())
}

#[entry_point(clGetCommandQueueInfo)]
fn get_queue_info(
    handle: Handle<Queue>,
    query: cl_command_queue_info,
    answer: Answer,
) -> Result<()> {
    let queue = handle.get()?;
    match query {
        CL_QUEUE_CONTEXT => answer.value(Handle::<Context>::of(&queue.context)),
        CL_QUEUE_DEVICE => answer.value(Handle::of(queue.device)),
        CL_QUEUE_REFERENCE_COUNT => answer.uint(handle.reference_count()?),
        CL_QUEUE_PROPERTIES => answer.ulong(queue.properties()),
        CL_QUEUE_PROPERTIES_ARRAY => answer.list(&queue.property_list),
        CL_QUEUE_DEVICE_DEFAULT => answer.value(Handle::<Queue>::NULL),
        CL_QUEUE_SIZE => bail!(
            CL_INVALID_COMMAND_QUEUE,
            "only a queue on the device has a size"
        ),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clSetCommandQueueProperty)]
fn set_queue_property(
    queue: Handle<Queue>,
    changed: cl_command_queue_properties,
    enable: cl_bool,
    former: Out<cl_command_queue_properties>,
) -> Result<()> {
    let queue = queue.get()?;
    check_properties(changed)?;
    let properties = queue.properties();
    former.set(properties);
    queue.set_properties(if enable != 0 {
        properties | changed
    } else {
        properties & !changed
    })
}

#[entry_point(clFlush)]
fn flush(queue: Handle<Queue>) -> Result<()> {
    queue.get().map(|queue| queue.flush())
}

#[entry_point(clFinish)]
fn finish(queue: Handle<Queue>) -> Result<()> {
    let queue = queue.get()?;
    queue.context.free_abandoned();
    queue.finish()
}

#[entry_point(clEnqueueMarkerWithWaitList)]
fn enqueue_marker(queue: Handle<Queue>, events: Events) -> Result<()> {
    events.enqueue(&*queue.get()?, CL_COMMAND_MARKER, Command::Marker)
}

#[entry_point(clEnqueueBarrierWithWaitList)]
fn enqueue_barrier(queue: Handle<Queue>, events: Events) -> Result<()> {
    events.enqueue(&*queue.get()?, CL_COMMAND_BARRIER, Command::Barrier)
}

#[entry_point(clEnqueueMarker)]
fn enqueue_plain_marker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result<()> {
    queue.get()?;
    ensure!(
        !event.is_null(),
        CL_INVALID_VALUE,
        "a marker's event is NULL"
    );
    enqueue_marker(queue, Events::new(List::EMPTY, event))
}

#[entry_point(clEnqueueBarrier)]
fn enqueue_plain_barrier(queue: Handle<Queue>) -> Result<()> {
    enqueue_barrier(queue, Events::new(List::EMPTY, Out::NULL))
}

#[entry_point(clEnqueueWaitForEvents)]
fn enqueue_wait_for_events(queue: Handle<Queue>, events: List<Handle<Event>>) -> Result<()> {
    queue.get()?;
    for event in events.required("events")? {
        event.get()?;
    }
    enqueue_barrier(queue, Events::new(events, Out::NULL))
}
