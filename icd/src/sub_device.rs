//! Partitioning devices, and the reference counts of sub-devices.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use clinker_runtime::Scheme;

use crate::prelude::*;

type Property = cl_device_partition_property;

fn read_scheme(properties: In<Property>) -> Result<Scheme> {
    let name = properties.require("the list of properties")?;
    // SAFETY: a name has a value, or a list that ends with a zero, and then comes another name.
    let mut words = unsafe { properties.words() }.skip(1);
    // A negative number becomes one that is too large.
    let scheme = match name {
        CL_DEVICE_PARTITION_EQUALLY => Scheme::Equally(words.next().unwrap_or(0) as usize),
        CL_DEVICE_PARTITION_BY_COUNTS => {
            let counts = words.by_ref().take_while(|&count| count != 0);
            Scheme::ByCounts(counts.map(|count| count as usize).collect())
        }
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is no supported way to partition"
        ),
    };
    // Applications that end a list of counts often leave out the second zero.
    let is_alone = name == CL_DEVICE_PARTITION_BY_COUNTS || words.next() == Some(0);
    ensure!(
        is_alone,
        CL_INVALID_VALUE,
        "only one way to partition may be given"
    );
    Ok(scheme)
}

/// `CL_DEVICE_PARTITION_PROPERTIES`.
pub fn schemes(device: &Device) -> &'static [Property] {
    match device.most_sub_devices() {
        0 => &[0],
        _ => &[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS],
    }
}

/// `CL_DEVICE_PARTITION_TYPE`.
pub fn properties(device: &Device) -> Vec<Property> {
    match device.partition.as_ref().map(|it| &it.scheme) {
        None => vec![0],
        Some(&Scheme::Equally(each)) => vec![CL_DEVICE_PARTITION_EQUALLY, each as Property, 0],
        Some(Scheme::ByCounts(counts)) => {
            let counts = counts.iter().map(|&count| count as Property);
            let name = std::iter::once(CL_DEVICE_PARTITION_BY_COUNTS);
            name.chain(counts).chain([0, 0]).collect()
        }
    }
}

pub fn reference_count(device: &Device) -> cl_uint {
    match device.partition {
        Some(_) => device.header.references.load(Acquire),
        None => 1,
    }
}

#[entry_point(clCreateSubDevices)]
fn create_sub_devices(
    device: Handle<Device>,
    properties: In<Property>,
    results: ListOut<Handle<Device>>,
) -> Result<()> {
    let (device, scheme) = (device.device()?, read_scheme(properties)?);
    let sizes = device.divide(&scheme)?;
    let claim = |device: &Device| {
        let references = &device.header.references;
        references.compare_exchange(0, 1, AcqRel, Acquire).is_ok()
    };
    let create = |units| Handle::of(device.sub_device(&scheme, units, claim));
    results.fill_whole("sub-devices", sizes.into_iter().map(create))
}

#[entry_point(clRetainDevice)]
fn retain_device(device: Handle<Device>) -> Result<()> {
    let device = device.device()?;
    if device.partition.is_some() {
        device.header.references.fetch_add(1, AcqRel);
    }
    Ok(())
}

#[entry_point(clReleaseDevice)]
fn release_device(device: Handle<Device>) -> Result<()> {
    let device = device.device()?;
    let (references, fewer) = (&device.header.references, |count: u32| count.checked_sub(1));
    ensure!(
        device.partition.is_none() || references.fetch_update(AcqRel, Acquire, fewer).is_ok(),
        CL_INVALID_DEVICE,
        "the sub-device has been released already"
    );
    Ok(())
}

// Some loaders export these two, and the library may stand in for one.

#[entry_point(clRetainDeviceEXT)]
fn retain_device_by_extension(device: Handle<Device>) -> Result<()> {
    retain_device(device)
}

#[entry_point(clReleaseDeviceEXT)]
fn release_device_by_extension(device: Handle<Device>) -> Result<()> {
    release_device(device)
}
