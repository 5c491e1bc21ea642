//! Partitioning software devices.

use clinker_tests::opencl3::context::Context;
use clinker_tests::opencl3::device::Device;
use clinker_tests::opencl3::kernel::Kernel;
use clinker_tests::opencl3::program::Program;

use crate::raw::*;

const EQUALLY: isize = CL_DEVICE_PARTITION_EQUALLY;
const BY_COUNTS: isize = CL_DEVICE_PARTITION_BY_COUNTS;

fn partition(device: &Device, properties: &[isize]) -> Result<Vec<Device>, cl_int> {
    let (mut handles, mut count): (Vec<cl_device_id>, _) = (vec![null_mut(); 4096], 0_u32);
    let (room, first) = (handles.len(), handles.as_mut_ptr());
    let list = properties.as_ptr();
    match call!(clCreateSubDevices(
        device.id(),
        list,
        room,
        first,
        &raw mut count
    )) {
        CL_SUCCESS => Ok(handles.drain(..count as usize).map(Device::new).collect()),
        code => Err(code),
    }
}

/// The device under test, unless it says that it cannot be partitioned, and then refuses.
fn divisible_device() -> Option<Device> {
    let device = Session::new().device;
    if device.partition_max_sub_devices().unwrap() > 0 {
        return Some(device);
    }
    let refusal = partition(&device, &[EQUALLY, 1, 0]).err();
    assert_eq!(refusal, Some(CL_INVALID_VALUE));
    None
}

#[test]
fn sub_devices_know_their_origin_and_are_used_again_once_released() {
    let Some(device) = divisible_device() else {
        return;
    };
    let rest = device.max_compute_units().unwrap() - 1;
    let properties = [BY_COUNTS, 1, rest as isize, 0, 0];
    let parts = partition(&device, &properties).unwrap();
    assert_eq!(parts.len(), 2);
    for (part, units) in parts.iter().zip([1, rest]) {
        assert_eq!(part.max_compute_units().unwrap(), units);
        assert_eq!(part.parent_device().unwrap(), device.id());
        assert_eq!(part.partition_type().unwrap(), properties);
        assert_eq!(part.reference_count().unwrap(), 1);
    }
    must!(clReleaseDevice(parts[0].id()));
    assert_eq!(call!(clReleaseDevice(parts[0].id())), CL_INVALID_DEVICE);
    let again = partition(&device, &properties).unwrap();
    assert!(again[0].id() == parts[0].id() && again[1].id() != parts[1].id());
}

#[test]
fn impossible_partitions_are_refused() {
    let Some(device) = divisible_device() else {
        return;
    };
    let units = device.max_compute_units().unwrap() as isize;
    let by_cache = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
    let cases: [(&[isize], cl_int); 6] = [
        (&[0], CL_INVALID_VALUE),
        (&[EQUALLY, 0, 0], CL_INVALID_VALUE),
        (&[by_cache, 1, 0], CL_INVALID_VALUE),
        (&[EQUALLY, units, 0], CL_DEVICE_PARTITION_FAILED),
        (
            &[BY_COUNTS, units, 1, 0, 0],
            CL_INVALID_DEVICE_PARTITION_COUNT,
        ),
        (&[BY_COUNTS, 2, -1, 0, 0], CL_INVALID_DEVICE_PARTITION_COUNT),
    ];
    for (properties, code) in cases {
        assert_eq!(partition(&device, properties).err(), Some(code));
    }
}

#[test]
fn a_sub_device_runs_what_was_built_for_its_parent() {
    let Some(device) = divisible_device() else {
        return;
    };
    let devices = [
        partition(&device, &[EQUALLY, 1, 0]).unwrap()[0].id(),
        device.id(),
    ];
    let cl = Session::in_context(Context::from_devices(&devices, &[], None, null_mut()).unwrap());
    let source = "kernel void k(global int *a) { *a = 7; }";
    let mut program = Program::create_from_source(&cl.context, source).unwrap();
    program.build(&[device.id()], "").unwrap();
    let (kernel, result) = (Kernel::create(&program, "k").unwrap(), cl.buffer(&[0]));
    let handle = result.raw.get();
    must!(clSetKernelArg(kernel.get(), 0, 8, &raw const handle));
    enqueue!(clEnqueueTask(cl.queue.get(), kernel.get())).unwrap();
    assert_eq!(result.read(), [7]);
}

#[test]
fn one_compute_unit_runs_one_work_group_at_a_time() {
    let Some(device) = divisible_device() else {
        return;
    };
    let cl = Session::on(partition(&device, &[EQUALLY, 1, 0]).unwrap()[0]);
    // Each group counts itself in, works a while, and notes how many it has met.
    let program = cl.build(
        "kernel void k(volatile global int *running, global int *met) {
            if (get_local_id(0) != 0) return;
            int most = atomic_inc(running) + 1;
            for (int i = 0; i < 2000; i++) most = max(most, atomic_add(running, 0));
            atomic_dec(running);
            met[get_group_id(0)] = most;
        }",
    );
    let (running, met) = (cl.buffer(&[0]), cl.buffer(&[0; 64]));
    let kernel = program.kernel("k").arg(&running).arg(&met).kernel;
    let (global, local) = (&256_usize as *const _, &4_usize as *const _);
    enqueue!(clEnqueueNDRangeKernel(
        cl.queue.get(),
        kernel.get(),
        1,
        NULL,
        global,
        local
    ))
    .unwrap();
    assert_eq!(met.read(), [1; 64]);
}
