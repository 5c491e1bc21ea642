//! `cl_khr_semaphore`.

use clinker_runtime::Semaphore;

use crate::answer::unknown;
use crate::prelude::*;

/// The properties of a semaphore. They are not pairs, since one value is a list of devices.
#[derive(Default)]
struct Properties {
    list: Vec<cl_properties>,
    kind: Option<cl_properties>,
    devices: Option<Vec<Handle<Device>>>,
}

impl Properties {
    fn read(given: In<cl_properties>) -> Result<Self> {
        ensure!(
            !given.is_null(),
            CL_INVALID_VALUE,
            "the properties are NULL"
        );
        let (mut properties, mut list) = (Self::default(), Vec::new());
        // SAFETY: the list goes on until a name is zero.
        let mut words = unsafe { given.words() };
        let mut next = || {
            let word = words.next().unwrap_or(0);
            list.push(word);
            word
        };
        loop {
            let name = next();
            let repeated = match name.try_into() {
                Ok(0) => return Ok(Self { list, ..properties }),
                Ok(CL_SEMAPHORE_TYPE_KHR) => properties.kind.replace(next()).is_some(),
                Ok(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR) => {
                    let words = std::iter::repeat_with(&mut next).take_while(|&word| word != 0);
                    // SAFETY: the application gave these as handles.
                    let handles = words.map(|word| unsafe { Handle::from_address(word as usize) });
                    properties.devices.replace(handles.collect()).is_some()
                }
                _ => bail!(CL_INVALID_PROPERTY, "property {name:#x} is unknown"),
            };
            ensure!(
                !repeated,
                CL_INVALID_PROPERTY,
                "property {name:#x} is given twice"
            );
        }
    }
}

#[entry_point(clCreateSemaphoreWithPropertiesKHR)]
fn create_semaphore(
    context: Handle<Context>,
    properties: In<cl_properties>,
) -> Result<Handle<Semaphore>> {
    let (context, properties) = (context.cloned()?, Properties::read(properties)?);
    let kind = (properties.kind).ok_or_else(|| error!(CL_INVALID_VALUE, "the type is missing"))?;
    let binary = kind == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR);
    ensure!(
        binary,
        CL_INVALID_PROPERTY,
        "{kind} is no type of semaphore"
    );
    let device = match (properties.devices.as_deref(), &context.devices[..]) {
        (Some([named]), _) => named.device()?,
        (Some(_), _) => bail!(CL_INVALID_DEVICE, "a semaphore has exactly one device"),
        (None, [only]) => only,
        (None, _) => bail!(
            CL_INVALID_PROPERTY,
            "one of the context's devices must be named"
        ),
    };
    Semaphore::new(context, device, properties.list).map(Handle::publish)
}

#[entry_point(clRetainSemaphoreKHR)]
fn retain_semaphore(semaphore: Handle<Semaphore>) -> Result<()> {
    semaphore.retain()
}

#[entry_point(clReleaseSemaphoreKHR)]
fn release_semaphore(semaphore: Handle<Semaphore>) -> Result<()> {
    semaphore.release().map(drop)
}

fn listed(semaphores: &List<Handle<Semaphore>>) -> Result<Vec<Arc<Semaphore>>> {
    semaphores
        .required("semaphores")?
        .iter()
        .map(|it| it.cloned())
        .collect()
}

#[entry_point(clEnqueueSignalSemaphoresKHR)]
fn enqueue_signal(
    queue: Handle<Queue>,
    semaphores: List<Handle<Semaphore>>,
    _payloads: Address,
    events: Events,
) -> Result<()> {
    let (queue, semaphores) = (queue.get()?, listed(&semaphores)?);
    events.request(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, |request| {
        Semaphore::enqueue_signal(&semaphores, &queue, request)
    })
}

#[entry_point(clEnqueueWaitSemaphoresKHR)]
fn enqueue_wait(
    queue: Handle<Queue>,
    semaphores: List<Handle<Semaphore>>,
    _payloads: Address,
    events: Events,
) -> Result<()> {
    let (queue, semaphores) = (queue.get()?, listed(&semaphores)?);
    events.request(CL_COMMAND_SEMAPHORE_WAIT_KHR, |request| {
        Semaphore::enqueue_wait(&semaphores, &queue, request)
    })
}

#[entry_point(clGetSemaphoreInfoKHR)]
fn get_semaphore_info(handle: Handle<Semaphore>, query: cl_uint, answer: Answer) -> Result<()> {
    let semaphore = handle.get()?;
    match query {
        CL_SEMAPHORE_CONTEXT_KHR => answer.value(Handle::<Context>::of(&semaphore.context)),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => answer.uint(handle.reference_count()?),
        CL_SEMAPHORE_PROPERTIES_KHR => answer.list(&semaphore.property_list),
        CL_SEMAPHORE_PAYLOAD_KHR => answer.ulong(semaphore.is_signaled().into()),
        CL_SEMAPHORE_TYPE_KHR => answer.uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => answer.value(Handle::of(semaphore.device)),
        _ => Err(unknown(query)),
    }
}
