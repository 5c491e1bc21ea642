//! The floor under every round trip: recording one empty dispatch, submitting it to Vulkan, and
//! spinning until it has ended.

use ash::vk;

use crate::bench::{median, seconds};

/// `void main() {}` as a compute shader of one invocation, an instruction to a line.
#[rustfmt::skip]
const EMPTY_KERNEL: &[u32] = &[
    0x0723_0203, 0x1_0000, 0, 5, 0,
    0x2_0011, 1, // OpCapability Shader
    0x3_000e, 0, 1, // OpMemoryModel Logical GLSL450
    0x5_000f, 5, 1, u32::from_le_bytes(*b"main"), 0, // OpEntryPoint GLCompute %1
    0x6_0010, 1, 17, 1, 1, 1, // OpExecutionMode %1 LocalSize
    0x2_0013, 2, // %2 = OpTypeVoid
    0x3_0021, 3, 2, // %3 = OpTypeFunction %2
    0x5_0036, 2, 1, 0, 3, // %1 = OpFunction
    0x2_00f8, 4, // %4 = OpLabel
    0x1_00fd, // OpReturn
    0x1_0038, // OpFunctionEnd
];

/// The time of a round trip on the first GPU, or else on the first device. Nothing is destroyed.
pub fn round_trip() -> Result<f64, Box<dyn std::error::Error>> {
    // SAFETY: the system's Vulkan loader is trusted.
    let entry = Box::leak(Box::new(unsafe { ash::Entry::load() }?));
    let (device, family, spins) = open(entry)?;
    let mut kind =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let semaphore = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    let (pipeline, pool, buffer) = prepare(&device, family)?;
    let commands = [buffer];
    // SAFETY: the device has timeline semaphores, and a queue of this family.
    let (semaphores, queue) = unsafe {
        (
            [device.create_semaphore(&semaphore, None)?],
            device.get_device_queue(family, 0),
        )
    };
    let mut values = [0];
    let mut round_trip = || {
        values[0] += 1;
        let mut timeline =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let submission = vk::SubmitInfo::default()
            .command_buffers(&commands)
            .signal_semaphores(&semaphores)
            .push_next(&mut timeline);
        let wait = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        // SAFETY: the buffer is recording, and its last submission has ended.
        unsafe {
            device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_dispatch(buffer, 1, 1, 1);
            device.end_command_buffer(buffer).unwrap();
            device
                .queue_submit(queue, &[submission], vk::Fence::null())
                .unwrap();
            if !spins {
                device.wait_semaphores(&wait, u64::MAX).unwrap();
            }
            while device.get_semaphore_counter_value(semaphores[0]).unwrap() < values[0] {}
        }
    };
    Ok(median(|| {
        // SAFETY: nothing of the pool is pending. An implementation does this ahead of time too.
        unsafe {
            device.reset_command_pool(pool, Default::default()).unwrap();
            device
                .begin_command_buffer(buffer, &Default::default())
                .unwrap();
        }
        seconds(&mut round_trip)
    }))
}

/// Gives a device, its queue family, and whether spinning suits it.
fn open(entry: &ash::Entry) -> Result<(ash::Device, u32, bool), vk::Result> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let instance = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: each description outlives its call, and each handle is of this instance.
    unsafe {
        let instance = entry.create_instance(&instance, None)?;
        let is_software = |&device: &vk::PhysicalDevice| {
            instance.get_physical_device_properties(device).device_type
                == vk::PhysicalDeviceType::CPU
        };
        let physical = instance
            .enumerate_physical_devices()?
            .into_iter()
            .min_by_key(is_software);
        let physical = physical.ok_or(vk::Result::ERROR_INITIALIZATION_FAILED)?;
        let families = instance.get_physical_device_queue_family_properties(physical);
        let has = |index: &usize, flag| families[*index].queue_flags.contains(flag);
        let usable = (0..families.len()).filter(|it| has(it, vk::QueueFlags::COMPUTE));
        let family = usable.min_by_key(|it| has(it, vk::QueueFlags::GRAPHICS));
        let family = family.ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
        let description = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .push_next(&mut features);
        let device = instance.create_device(physical, &description, None)?;
        Ok((device, family, !is_software(&physical)))
    }
}

fn prepare(
    device: &ash::Device,
    family: u32,
) -> Result<(vk::Pipeline, vk::CommandPool, vk::CommandBuffer), vk::Result> {
    // SAFETY: each description outlives its call, and each handle is of this device.
    unsafe {
        let module = vk::ShaderModuleCreateInfo::default().code(EMPTY_KERNEL);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(device.create_shader_module(&module, None)?)
            .name(c"main");
        let pipeline = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(device.create_pipeline_layout(&Default::default(), None)?);
        let pipelines =
            device.create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None);
        let pipeline = pipelines.map_err(|(_, error)| error)?[0];

        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool = device.create_command_pool(&pool, None)?;
        let allocation = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        Ok((
            pipeline,
            pool,
            device.allocate_command_buffers(&allocation)?[0],
        ))
    }
}
