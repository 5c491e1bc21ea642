//! Copies and fills by a kernel of our own.
//!
//! A GPU's copy engine takes over a microsecond for each row of a rectangle, and has a fraction of
//! the bandwidth of its kernels. Vulkan also fills only with single words.

use std::sync::OnceLock;

use super::Recorder;
use super::hazards::Stage;
use crate::Result;
use crate::geometry::{Extent, Layout};
use crate::vulkan::{Block, Descriptor, Device, Pipeline, PipelineSource, vk};

const SPIRV: &[u32] = &include!(concat!(env!("OUT_DIR"), "/mover.rs"));

/// The size of `Job` in the kernel, in words.
const JOB_WORDS: usize = 16;
const GROUP_SIZE: usize = 256;
const MOST_GROUPS: usize = 65_535;
const VECTOR: usize = 16;

/// The most that one side may span. Every device can bind twice as much.
pub(super) const REACH: usize = 64 << 20;

/// The kernel's pipeline, which is made when it is first needed.
#[derive(Default)]
pub(crate) struct Mover(OnceLock<Pipeline>);

/// What is moved.
pub(super) enum Cargo<'a> {
    Bytes(&'a Block, Layout),
    /// For a region of whole words.
    Pattern([u8; VECTOR]),
}

impl Mover {
    /// Whether the kernel is of use: nothing beats transfers that are the host's `memcpy`.
    pub fn suits(device: &Device) -> bool {
        !(device.adapter.is_software() && device.adapter.unified_memory)
    }

    pub fn has_pipeline(&self) -> bool {
        self.0.get().is_some()
    }

    fn pipeline(&self, device: &'static Device) -> Result<&Pipeline> {
        if let Some(pipeline) = self.0.get() {
            return Ok(pipeline);
        }
        let source = PipelineSource {
            spirv: SPIRV,
            push_bytes: 4 * JOB_WORDS as u32,
            bindings: &[vk::DescriptorType::STORAGE_BUFFER; 4],
            driver_cache: &[],
        };
        let (pipeline, _) = Pipeline::new(device, &source)?;
        Ok(self.0.get_or_init(|| pipeline))
    }

    /// Records the move of a region whose sides are within [`REACH`].
    pub(super) fn record(
        &self,
        recorder: &mut Recorder,
        cargo: &Cargo<'_>,
        target: (&Block, Layout),
        extent: Extent,
    ) -> Result<()> {
        let pipeline = self.pipeline(recorder.device)?;
        let limits = &recorder.device.adapter.properties.limits;
        let alignment = limits
            .min_storage_buffer_offset_alignment
            .max(VECTOR as u64);
        // All that is bound is declared, since the validation layer takes it all to be used.
        let mut declare = |(block, layout): (&Block, Layout), writes| {
            let span = layout.span(extent);
            let skipped = Descriptor::around(block, span.clone(), alignment).1;
            recorder.declare_block(block, span.start.saturating_sub(skipped)..span.end, writes);
        };
        declare(target, true);
        let (source, pattern) = match *cargo {
            Cargo::Bytes(block, layout) => {
                declare((block, layout), false);
                ((block, layout), None)
            }
            Cargo::Pattern(pattern) => (target, Some(pattern)),
        };
        recorder.order(Stage::Kernel);

        let [(source, from), (target, to)] = [source, target].map(|(block, layout)| {
            let (binding, start) = Descriptor::around(block, layout.span(extent), alignment);
            // A pitch that is never stepped over may be of any size.
            let row_pitch = if extent.height > 1 {
                layout.row_pitch
            } else {
                0
            };
            let slice_pitch = if extent.depth > 1 {
                layout.slice_pitch
            } else {
                0
            };
            (binding, [start, row_pitch, slice_pitch])
        });
        let divides = |unit| [from, to].as_flattened().iter().all(|it| it % unit == 0);
        let moves_vectors = divides(VECTOR) && extent.width.is_multiple_of(VECTOR);
        let units_per_row = match moves_vectors {
            true => extent.width / VECTOR,
            false => extent.width.div_ceil(4) + usize::from(!divides(4)),
        };
        let units = units_per_row * extent.height * extent.depth;

        let mut job = [[0; 4]; JOB_WORDS];
        job.as_flattened_mut()[..VECTOR].copy_from_slice(&pattern.unwrap_or_default());
        let numbers = [
            [from[0], from[1], from[2], extent.width],
            [to[0], to[1], to[2], extent.height],
            [
                units_per_row,
                units,
                moves_vectors.into(),
                pattern.is_some().into(),
            ],
        ];
        for (word, &number) in job[VECTOR / 4..].iter_mut().zip(numbers.as_flattened()) {
            *word = (number as u32).to_le_bytes();
        }
        let groups = [units.div_ceil(GROUP_SIZE).min(MOST_GROUPS) as u32, 1, 1];
        let bindings = [source, target, source, target];
        (recorder.commands).dispatch(pipeline, &bindings, job.as_flattened(), groups)
    }
}
