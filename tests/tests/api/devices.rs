//! Listing and choosing devices, and contexts with several.

use clinker_tests::opencl3::command_queue::CommandQueue;
use clinker_tests::opencl3::context::Context;
use clinker_tests::opencl3::device::{Device, get_all_devices};
use clinker_tests::opencl3::platform::get_platforms;

use crate::raw::*;

#[test]
fn without_a_driver_there_is_a_platform_and_the_log_says_why() {
    let settings = [
        ("VK_DRIVER_FILES", "/nonexistent"),
        ("VK_ICD_FILENAMES", "/nonexistent"),
        ("VK_INSTANCE_LAYERS", ""),
        ("CLINKER_LOG", "error"),
    ];
    if let Some(output) = in_child(&settings) {
        return assert!(String::from_utf8_lossy(&output.stderr).contains("no Vulkan driver works"));
    }
    let (platform, mut count) = (get_platforms().unwrap()[0].id(), 1_u32);
    let code = call!(clGetDeviceIDs(
        platform,
        CL_DEVICE_TYPE_ALL,
        0,
        NULL,
        &raw mut count
    ));
    assert_eq!((code, count), (CL_DEVICE_NOT_FOUND, 0));
}

#[test]
fn the_first_device_is_the_default_and_can_pose_as_a_gpu() {
    if let Some(output) = in_child(&[("CLINKER_DEVICE_TYPE", "gpu"), ("CLINKER_DEVICE", "0")]) {
        return assert!(output.stderr.is_empty(), "nothing is printed unasked");
    }
    let lists = [
        CL_DEVICE_TYPE_ALL,
        CL_DEVICE_TYPE_DEFAULT,
        CL_DEVICE_TYPE_GPU | 1 << 20,
    ];
    let lists = lists.map(|wanted| get_all_devices(wanted).unwrap());
    assert!(
        lists
            .iter()
            .all(|list| list.len() == 1 && *list == lists[0])
    );
    assert_eq!(
        Device::new(lists[0][0]).dev_type().unwrap(),
        CL_DEVICE_TYPE_GPU
    );
}

#[test]
fn transfers_work_with_a_discrete_gpus_memory() {
    let tests = "buffers:: images:: events:: model:: shared_memory::";
    child(tests, &[("CLINKER_IMITATE", "discrete")]);
}

#[test]
fn launches_work_within_a_raspberry_pis_limits() {
    if in_child(&[("CLINKER_IMITATE", "raspberry-pi")]).is_some() {
        child(
            "launches::groups images::",
            &[("CLINKER_IMITATE", "raspberry-pi")],
        );
        return;
    }
    let device = Session::new().device;
    assert_eq!(device.profile().unwrap(), "EMBEDDED_PROFILE");
    assert_eq!(device.local_mem_size().unwrap(), 16 << 10);
}

#[test]
fn memory_follows_the_work_between_devices() {
    if in_child(&[("CLINKER_DEVICE", "0,0")]).is_some() {
        return;
    }
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap();
    assert_eq!(devices.len(), 2);
    let first =
        Session::in_context(Context::from_devices(&devices, &[], None, null_mut()).unwrap());
    // SAFETY: the device is in the context.
    let queue = unsafe { CommandQueue::create_with_properties(&first.context, devices[1], 0, 0) };
    let second = Session {
        device: Device::new(devices[1]),
        queue: queue.unwrap().into(),
        ..first.clone()
    };
    let source =
        "kernel void step(global int *a) { a[get_global_id(0)] = a[get_global_id(0)] * 2 + 1; }";
    let (numbers, mut last) = (first.buffer(&[0; 256]), Event::user(&first));
    last.set(CL_COMPLETE);
    let steps = [&first, &second].map(|cl| (cl, cl.build(source).kernel("step").arg(&numbers)));
    for (cl, step) in steps.iter().cycle().take(6) {
        let size = 256_usize;
        last = enqueue!(
            clEnqueueNDRangeKernel(
                cl.queue.get(),
                step.kernel.get(),
                1,
                NULL,
                &raw const size,
                NULL
            ),
            [&last]
        )
        .unwrap();
    }
    assert_eq!(last.wait(), CL_SUCCESS);
    assert_eq!(numbers.read(), [63; 256]);
}
