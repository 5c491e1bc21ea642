//! Measures what Vulkan cannot report, once for each driver: whether `Fma` is fused, and whether
//! arithmetic keeps denormals.

use clinker_compiler::Target;

use crate::stream::{Stage, Stream, Weight};
use crate::vulkan::{Block, Descriptor, Device, Pipeline, PipelineSource, Placement, vk};
use crate::{Result, cache};

const SINGLE: &[u32] = &include!(concat!(env!("OUT_DIR"), "/probe_f32.rs"));
const DOUBLE: &[u32] = &include!(concat!(env!("OUT_DIR"), "/probe_f64.rs"));

/// Whether `Fma` is fused, and whether denormals are kept.
type Findings = (bool, bool);

/// Probes one type. (1 + ε)(1 − ε) − 1 is −ε² if it is rounded once, and otherwise zero.
macro_rules! probe {
    ($float:ident, $spirv:expr, $device:expr, $stream:expr) => {{
        let (epsilon, tiny) = ($float::EPSILON, $float::MIN_POSITIVE / 4.0);
        let operands = [1.0 + epsilon, 1.0 - epsilon, -1.0, tiny, 0.5, tiny];
        let results = run($device, $stream, $spirv, operands)?;
        (results[0] == -epsilon * epsilon, results[3] == tiny * 1.5)
    }};
}

/// Adds the probes' findings to what Vulkan reported.
pub(crate) fn complete_target(
    reported: &Target,
    device: &'static Device,
    stream: &Stream,
) -> Result<Target> {
    let [single, double] = match device.adapter.driver {
        // All of these GPUs agree, and the probes would take 7 MiB of a first start.
        vk::DriverId::NVIDIA_PROPRIETARY => {
            let native = reported.float64.native;
            [(true, false), (native, native)]
        }
        _ => measure(reported, device, stream)?,
    };
    let mut target = reported.clone();
    for (support, (fused, denormals)) in
        [(&mut target.float32, single), (&mut target.float64, double)]
    {
        support.fused = fused;
        support.denormals |= denormals;
    }
    // Hardware that fuses single precision fuses half too; software computes it in single.
    target.float16.fused =
        target.float16.native && target.float32.fused && !device.adapter.is_software();
    Ok(target)
}

fn measure(reported: &Target, device: &'static Device, stream: &Stream) -> Result<[Findings; 2]> {
    let entry = cache::Entry::new(|| ("probe", device.adapter.driver_identity(), reported));
    if let Some(findings) = entry.as_ref().and_then(cache::Entry::load) {
        return Ok(findings);
    }
    let mut findings = [probe!(f32, SINGLE, device, stream), (false, false)];
    if reported.float64.native {
        findings[1] = probe!(f64, DOUBLE, device, stream);
    }
    if let Some(entry) = entry {
        entry.store(findings);
    }
    Ok(findings)
}

fn run<T: Copy>(device: &'static Device, stream: &Stream, spirv: &[u32], values: T) -> Result<T> {
    let source = PipelineSource {
        spirv,
        push_bytes: 0,
        bindings: &[vk::DescriptorType::STORAGE_BUFFER],
        driver_cache: &[],
    };
    let (pipeline, _) = Pipeline::new(device, &source)?;
    let block = Block::idle(device, Placement::Host, 1024)?;
    let limits = &device.adapter.properties.limits;
    let alignment = limits.min_storage_buffer_offset_alignment;
    let offset = block.first_offset_aligned_to(alignment);
    let place = (block.host_address() + offset) as *mut T;
    // SAFETY: the block is mapped, idle and large enough.
    unsafe { place.write_unaligned(values) };
    stream.wait(stream.record(Weight::Light, |recorder, _| {
        recorder.declare_block(&block, 0..block.size, true);
        recorder.order(Stage::Kernel);
        let descriptors =
            [Descriptor::around(&block, offset..offset + size_of::<T>(), alignment).0];
        (recorder.commands).dispatch(&pipeline, &descriptors, &[], [1; 3])
    })?)?;
    // SAFETY: the device has finished, and any bits are a float.
    Ok(unsafe { place.read_unaligned() })
}
