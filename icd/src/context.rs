//! Contexts.

use std::ffi::{CString, c_char};

use clinker_runtime::ContextOptions;

use crate::answer::unknown;
use crate::callback::{Notify, bind};
use crate::prelude::*;
use crate::{device, platform};

/// Takes the sentence, private data and its size, and the user's data.
type ErrorCallback = Option<extern "system" fn(*const c_char, usize, usize, Address)>;

/// Takes the text, its length, whether it is complete, and the user's data.
type PrintfCallback = Option<extern "system" fn(*const u8, usize, usize, Address)>;

fn options(
    properties: In<cl_context_properties>,
    notify: ErrorCallback,
    user_data: Address,
) -> Result<ContextOptions> {
    let known = [
        CL_CONTEXT_PLATFORM,
        CL_CONTEXT_INTEROP_USER_SYNC,
        CL_PRINTF_CALLBACK_ARM as _,
        CL_PRINTF_BUFFERSIZE_ARM as _,
    ];
    let properties = properties.properties(&known, CL_INVALID_PROPERTY)?;
    let [platform, user_sync, printf, printf_bytes] = known.map(|name| properties.get(name));
    if let Some(platform) = platform {
        ensure!(platform != 0, CL_INVALID_PLATFORM, "the platform is NULL");
        platform::check(Address(platform as usize))?;
    }
    let is_boolean = matches!(user_sync, None | Some(0 | 1));
    ensure!(
        is_boolean,
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC is no boolean"
    );
    let printf_buffer_bytes = printf_bytes.map(u32::try_from).transpose();
    let printf_buffer_bytes = printf_buffer_bytes
        .map_err(|_| error!(CL_INVALID_PROPERTY, "the printf buffer must be under 4 GiB"))?;
    // SAFETY: the value of this property is such a function, or NULL.
    let printf = unsafe { std::mem::transmute::<isize, PrintfCallback>(printf.unwrap_or(0)) };
    ensure!(
        notify.is_some() || printf.is_some() || user_data.0 == 0,
        CL_INVALID_VALUE,
        "there is user data, but no callback"
    );

    let mut options = ContextOptions {
        property_list: properties.list,
        printf_buffer_bytes,
        ..ContextOptions::default()
    };
    if let Some(notify) = notify {
        options.error_callback = Some(Box::new(move |sentence| {
            let sentence = CString::new(sentence.replace('\0', " ")).unwrap_or_default();
            notify(sentence.as_ptr(), 0, 0, user_data);
        }));
    }
    if let Some(printf) = printf {
        options.printf_callback = Some(Arc::new(move |text, complete| {
            let terminated = [text, b"\0"].concat();
            printf(terminated.as_ptr(), text.len(), complete.into(), user_data);
        }));
    }
    Ok(options)
}

#[entry_point(clCreateContext)]
fn create_context(
    properties: In<cl_context_properties>,
    devices: List<Handle<Device>>,
    notify: ErrorCallback,
    user_data: Address,
) -> Result<Handle<Context>> {
    let options = options(properties, notify, user_data)?;
    let devices = device::listed(devices.required("devices")?)?;
    Context::new(&devices, options).map(Handle::publish)
}

#[entry_point(clCreateContextFromType)]
fn create_context_from_type(
    properties: In<cl_context_properties>,
    device_type: cl_device_type,
    notify: ErrorCallback,
    user_data: Address,
) -> Result<Handle<Context>> {
    let options = options(properties, notify, user_data)?;
    Context::new(&device::of_type(device_type)?, options).map(Handle::publish)
}

#[entry_point(clRetainContext)]
fn retain_context(context: Handle<Context>) -> Result<()> {
    context.retain()
}

#[entry_point(clReleaseContext)]
fn release_context(context: Handle<Context>) -> Result<()> {
    if let Some(context) = context.release()? {
        context.free_abandoned();
    }
    Ok(())
}

#[entry_point(clGetContextInfo)]
fn get_context_info(handle: Handle<Context>, query: cl_context_info, answer: Answer) -> Result<()> {
    let context = handle.get()?;
    match query {
        CL_CONTEXT_REFERENCE_COUNT => answer.uint(handle.reference_count()?),
        CL_CONTEXT_NUM_DEVICES => answer.uint(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => answer.list(&device::handles(&context.devices)),
        CL_CONTEXT_PROPERTIES => answer.list(&context.options.property_list),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clSetContextDestructorCallback)]
fn set_destructor(handle: Handle<Context>, notify: Notify<Context>, data: Address) -> Result<()> {
    handle.get()?.add_destructor(bind(notify, handle, data)?);
    Ok(())
}
