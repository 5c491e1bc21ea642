//! Listing devices, and their timers.

use clinker_runtime::clock;

use crate::platform;
use crate::prelude::*;

/// The devices of some types. Unknown bits beside a known one are ignored.
pub fn of_type(wanted: cl_device_type) -> Result<Vec<&'static Device>> {
    let known = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    ensure!(
        wanted & known != 0,
        CL_INVALID_DEVICE_TYPE,
        "{wanted:#x} is no device type"
    );
    let is_wanted = |device: &&Device| {
        wanted & device.device_type != 0
            || (wanted & CL_DEVICE_TYPE_DEFAULT != 0 && device.index == 0)
    };
    let devices: Vec<_> = platform::devices().iter().filter(is_wanted).collect();
    ensure!(
        !devices.is_empty(),
        CL_DEVICE_NOT_FOUND,
        "no device has type {wanted:#x}"
    );
    Ok(devices)
}

pub fn listed(handles: &[Handle<Device>]) -> Result<Vec<&'static Device>> {
    handles.iter().map(|handle| handle.device()).collect()
}

pub fn handles(devices: &[&'static Device]) -> Vec<Handle<Device>> {
    devices.iter().map(|device| Handle::of(*device)).collect()
}

#[entry_point(clGetDeviceIDs)]
fn get_device_ids(
    platform: Address,
    wanted: cl_device_type,
    devices: ListOut<Handle<Device>>,
) -> Result<()> {
    platform::check(platform)?;
    devices.check_asks_something()?;
    let found = of_type(wanted).inspect_err(|_| devices.set_count(0))?;
    devices.fill(handles(&found));
    Ok(())
}

#[entry_point(clGetDeviceAndHostTimer)]
fn get_both_timers(
    device: Handle<Device>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> Result<()> {
    device.device()?;
    let wanted = !device_time.is_null() && !host_time.is_null();
    ensure!(wanted, CL_INVALID_VALUE, "a timestamp's pointer is NULL");
    let now = clock::now();
    device_time.set(now);
    host_time.set(now);
    Ok(())
}

#[entry_point(clGetHostTimer)]
fn get_host_timer(device: Handle<Device>, time: Out<cl_ulong>) -> Result<()> {
    get_both_timers(device, time, time)
}
