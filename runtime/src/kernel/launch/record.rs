//! Records a launch.

use std::sync::Arc;

use clinker_compiler::Source;
use smallvec::SmallVec;

use super::{Dispatch, Launch, Parameters, is_used};
use crate::engine::Engine;
use crate::kernel::operands::Referent;
use crate::kernel::report::{Report, Subject};
use crate::printf::Output;
use crate::stream::{Recorder, Stage};
use crate::vulkan::Descriptor;
use crate::{Queue, Result};

/// The fields that point at what the host reads afterwards.
pub(super) const REPORTS: [Source; 3] = [
    Source::PrintfBuffer,
    Source::LoopStatus,
    Source::FaultReport,
];

impl Launch {
    pub(crate) fn record(&self, queue: &Arc<Queue>, recorder: &mut Recorder) -> Result<()> {
        let engine = queue.engine;
        let images = || self.objects().filter(|(memory, _)| memory.shape.is_some());
        // A kernel may leave pixels unwritten, so even a write-only stand-in is filled.
        for (image, _) in images() {
            if let Some((pixels, stand_in, extent)) = image.stand_in(engine)? {
                recorder.copy(&pixels, &stand_in, extent)?;
            }
        }
        let reports = self.stage_reports(queue, recorder)?;
        for (index, dispatch) in self.dispatches.iter().enumerate() {
            // Only scratch memory makes one dispatch wait for another.
            if index == 0 || self.scratch.is_some() {
                self.declare(engine, recorder)?;
                recorder.order(Stage::Kernel);
            }
            self.dispatch(dispatch, reports, engine, recorder)?;
        }
        for (image, _) in images().filter(|(_, usage)| usage.writes) {
            if let Some((pixels, stand_in, extent)) = image.stand_in(engine)? {
                recorder.copy(&stand_in, &pixels, extent)?;
            }
        }
        Ok(())
    }

    /// Stages those of [`REPORTS`] that the code has, and gives their addresses.
    fn stage_reports(&self, queue: &Arc<Queue>, recorder: &mut Recorder) -> Result<[u64; 3]> {
        let mut addresses = [0; 3];
        let Some(entry) = &self.reporter else {
            return Ok(addresses);
        };
        let fields = || self.dispatches.iter().flat_map(|it| &it.code.late_fields);
        for (source, address) in REPORTS.into_iter().zip(&mut addresses) {
            *address = match source {
                _ if fields().all(|field| field.source != source) => continue,
                Source::PrintfBuffer => {
                    let data = self.data.as_ref().map(|(data, _)| data.clone());
                    Output::stage(recorder, &queue.context, data)?
                }
                Source::LoopStatus => Report::stage(Subject::Loops, entry, queue, recorder)?,
                _ => Report::stage(Subject::Accesses, entry, queue, recorder)?,
            };
        }
        Ok(addresses)
    }

    fn declare(&self, engine: &Engine, recorder: &mut Recorder) -> Result<()> {
        for operand in self.operands.iter().filter(|it| is_used(it.usage)) {
            let writes = operand.usage.writes;
            match &operand.referent {
                Referent::Object(memory) => memory.declare(engine, recorder, writes)?,
                Referent::Allocation(it) => recorder.declare_block(&it.block, it.bytes(), writes),
                Referent::Unknown => {}
            }
        }
        if let Some((data, usage)) = &self.data {
            recorder.declare_block(&data.block, 0..data.block.size, usage.writes);
        }
        if let Some(block) = &self.scratch {
            recorder.declare_block(block, 0..block.size, true);
        }
        if is_used(self.indirect) {
            recorder.declare_anything(self.indirect.writes);
        }
        Ok(())
    }

    fn dispatch(
        &self,
        dispatch: &Dispatch,
        reports: [u64; 3],
        engine: &Engine,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let code = &dispatch.code;
        let completed;
        let mut parameters = &dispatch.parameters;
        if !code.late_fields.is_empty() {
            completed = dispatch.completed_parameters(reports, recorder)?;
            parameters = &completed;
        }
        let mut descriptors = SmallVec::<[Descriptor<'_>; 4]>::new();
        for binding in &code.layout.bindings {
            descriptors.push(self.image(binding.argument).descriptor(engine)?);
        }
        if let Some(meter) = &code.meter {
            recorder.charge(meter);
        }
        let pushed = &parameters[..code.layout.push_bytes as usize];
        let mut groups = dispatch.groups;
        groups[0] = groups[0].div_ceil(code.layout.groups_in_one.unwrap_or(1));
        (recorder.commands).dispatch(&code.pipeline, &descriptors, pushed, groups)
    }
}

impl Dispatch {
    /// The parameter block with its late fields. What the push constants cannot hold is staged.
    fn completed_parameters(
        &self,
        reports: [u64; 3],
        recorder: &mut Recorder,
    ) -> Result<Parameters> {
        let mut parameters = Parameters::from_slice(&self.parameters);
        for field in &self.code.late_fields {
            let address = match REPORTS.iter().position(|source| *source == field.source) {
                Some(report) => reports[report],
                None => {
                    let overflow = &parameters[self.code.layout.push_bytes as usize..];
                    let (block, offset) = recorder.stage_bytes(overflow)?;
                    block.address + offset as u64
                }
            };
            parameters[field.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        Ok(parameters)
    }
}
