//! A launch: the dispatches of one kernel over one range, with its arguments as they were when it
//! was enqueued. Making and recording a usual one allocates nothing.

use std::sync::Arc;

use clinker_compiler::{ImageKind, Source, Usage};
use opencl_sys::*;
use smallvec::SmallVec;

use super::arguments::Slot;
use super::code::Code;
use super::operands::{self, Operand, Operands, Referent};
use super::range::Segment;
use super::report::{Report, Subject};
use super::{Arguments, Entry, Kernel, NdRange};
use crate::command::MemoryVisitor;
use crate::printf::Output;
use crate::program::Data;
use crate::stream::{Recorder, Stage, Weight};
use crate::vulkan::{Block, Descriptor};
use crate::{Command, Memory, Queue, Result, ensure};

/// A launch of this many work-items is likely to outlast a submission.
const HEAVY_WORK_ITEMS: u64 = 1 << 16;

/// Software devices count the groups of a dispatch in 32 bits.
const MOST_GROUPS: u64 = 1 << 31;

/// The scratch memory that one dispatch may take.
const SCRATCH_BYTES: u64 = 256 << 20;
const SCRATCH_ALIGNMENT: u64 = 256;

/// The fields that point at what the host reads afterwards.
const REPORTS: [Source; 3] = [
    Source::PrintfBuffer,
    Source::LoopStatus,
    Source::FaultReport,
];

type Parameters = SmallVec<[u8; 128]>;

#[derive(Clone)]
pub struct Launch {
    entry: Entry,
    dispatches: SmallVec<[Dispatch; 1]>,
    operands: Operands,
    data: Option<(Arc<Data>, Usage)>,
    scratch: Option<Arc<Block>>,
    /// What happens to memory that is none of the above.
    indirect: Usage,
    weight: Weight,
}

#[derive(Clone)]
struct Dispatch {
    code: Arc<Code>,
    groups: [u32; 3],
    parameters: Parameters,
}

fn merge(all: &mut Usage, more: Usage) {
    all.reads |= more.reads;
    all.writes |= more.writes;
}

fn is_used(usage: Usage) -> bool {
    usage.reads || usage.writes
}

impl Kernel {
    /// The command that runs the kernel over a range, with the given arguments.
    pub fn launch(
        &self,
        queue: &Queue,
        arguments: &mut Arguments,
        range: &NdRange,
    ) -> Result<Command> {
        let entry = self.launchable(queue, arguments)?;
        let local = range.local_size(entry)?;
        arguments.size_local_arguments(entry)?;
        if range.is_empty() {
            return Ok(Command::Nothing);
        }
        let mut launch = Launch {
            entry: entry.clone(),
            dispatches: SmallVec::new(),
            operands: operands::resolve(queue, entry, arguments)?,
            data: None,
            scratch: None,
            indirect: Usage::default(),
            weight: match range.work_items() >= HEAVY_WORK_ITEMS {
                true => Weight::Heavy,
                false => Weight::Light,
            },
        };
        let padded = range.padded(local, entry);
        arguments.variant.guarded = padded.is_some();
        let segments = launch.plan(entry, arguments, padded.as_ref().unwrap_or(range), local)?;
        launch.note_usage(queue, entry)?;
        for (index, segments) in segments.iter().enumerate() {
            let place = (range, local, segments);
            launch.dispatches[index].parameters = launch.parameters(index, arguments, place)?;
        }
        Ok(Command::Launch(launch))
    }
}

/// The segments of each dispatch.
type Plan = SmallVec<[[Segment; 3]; 1]>;

impl Launch {
    /// Divides the range into dispatches, and finds their code and scratch memory.
    fn plan(
        &mut self,
        entry: &Entry,
        arguments: &mut Arguments,
        range: &NdRange,
        local: [u32; 3],
    ) -> Result<Plan> {
        let mut most_groups = MOST_GROUPS;
        loop {
            let axes = range.segments(local, entry.device(), most_groups)?;
            arguments.variant.simple_range = range.is_simple(local, &axes);
            let (mut plan, mut group_scratch, mut largest) = (Plan::new(), 0, 0);
            self.dispatches.clear();
            for &z in &axes[2] {
                for &y in &axes[1] {
                    for &x in &axes[0] {
                        arguments.variant.local_size = [x, y, z].map(|it| it.local_size);
                        let code = entry.code(arguments, self.weight)?;
                        let groups = [x, y, z].map(|it| it.groups);
                        let volume = |sizes: [u32; 3]| sizes.map(u64::from).iter().product::<u64>();
                        let scratch = code.layout.scratch_bytes.saturating_mul(volume(local));
                        group_scratch = scratch.max(group_scratch);
                        largest = volume(groups).max(largest);
                        plan.push([x, y, z]);
                        self.dispatches.push(Dispatch {
                            code,
                            groups,
                            parameters: Parameters::new(),
                        });
                    }
                }
            }
            if group_scratch == 0 {
                return Ok(plan);
            }
            most_groups = (SCRATCH_BYTES / group_scratch).max(1);
            if largest <= most_groups {
                self.allocate_scratch(entry, largest * group_scratch)?;
                return Ok(plan);
            }
        }
    }

    fn allocate_scratch(&mut self, entry: &Entry, bytes: u64) -> Result<()> {
        ensure!(
            bytes <= entry.device().limits.allocation,
            CL_OUT_OF_RESOURCES,
            "a work-group of kernel {} needs {bytes} bytes of private memory",
            entry.signature().name
        );
        let engine = entry.executable.engine;
        self.scratch = Some(engine.block((bytes + SCRATCH_ALIGNMENT) as usize)?);
        Ok(())
    }

    /// Notes what the dispatches do to memory.
    fn note_usage(&mut self, queue: &Queue, entry: &Entry) -> Result<()> {
        let (mut data_usage, mut uses_data) = (Usage::default(), false);
        for Dispatch { code, .. } in &self.dispatches {
            merge(&mut self.indirect, code.layout.indirect);
            merge(&mut data_usage, code.layout.program_data);
            uses_data |= code.uses_program_data;
            for operand in &mut self.operands {
                merge(
                    &mut operand.usage,
                    code.layout.arguments[operand.argument as usize],
                );
                if matches!(operand.referent, Referent::Unknown) {
                    merge(&mut self.indirect, operand.usage);
                }
            }
        }
        if uses_data {
            self.data = Some((entry.executable.data()?, data_usage));
        }
        if is_used(self.indirect) && queue.context.engines.len() > 1 {
            // Any buffer whose address is known may be reached, so all come to this device.
            let addressed = queue.context.addressed.lock().clone();
            let reachable = addressed.iter().filter_map(std::sync::Weak::upgrade);
            self.operands.extend(reachable.map(|memory| Operand {
                referent: Referent::Object(memory),
                addresses: 0..0,
                argument: u32::MAX,
                usage: self.indirect,
            }));
        }
        Ok(())
    }

    fn operand(&self, argument: u32) -> &Operand {
        let operand = self.operands.iter().find(|it| it.argument == argument);
        operand.expect("the argument is memory")
    }

    /// How far a buffer argument points into its buffer or allocation, and the size of that.
    fn bounds(&self, argument: u32, arguments: &Arguments) -> (u64, u64) {
        let Some(operand) = self.operands.iter().find(|it| it.argument == argument) else {
            return (0, 0);
        };
        let std::ops::Range { start, end } = operand.addresses;
        match (&operand.referent, &arguments.slots[argument as usize]) {
            (Referent::Unknown, _) => (1 << 62, 1 << 63),
            (_, Slot::Pointer(address)) => (address - start, end - start),
            _ => (0, end - start),
        }
    }

    fn image(&self, argument: u32) -> &Memory {
        let image = self.operand(argument).object();
        image.expect("the argument is an image")
    }

    /// The memory objects, each with what happens to it.
    fn objects(&self) -> impl Iterator<Item = (&Arc<Memory>, Usage)> {
        let operands = self.operands.iter();
        operands.filter_map(|it| Some((it.object()?, it.usage)))
    }

    /// Fills the parameter block of a dispatch, but for what [`Self::record`] adds.
    fn parameters(
        &self,
        dispatch: usize,
        arguments: &Arguments,
        (range, local, segments): (&NdRange, [u32; 3], &[Segment; 3]),
    ) -> Result<Parameters> {
        let layout = &self.dispatches[dispatch].code.layout;
        let mut block = Parameters::from_elem(0, layout.block_bytes as usize);
        for field in &layout.fields {
            let target = &mut block[field.offset as usize..];
            let mut put = |bytes: &[u8]| target[..bytes.len()].copy_from_slice(bytes);
            let long = |value: usize| (value as u64).to_le_bytes();
            match field.source {
                Source::Argument(index) => match &arguments.slots[index as usize] {
                    Slot::Value(bytes) => put(bytes),
                    Slot::Pointer(address) => put(&address.to_le_bytes()),
                    Slot::Sampler(bits) => put(&bits.to_le_bytes()),
                    _ => put(&self.operand(index).addresses.start.to_le_bytes()),
                },
                Source::ImageExtent { argument, axis } => {
                    let shape = self.image(argument).image_shape()?;
                    let [width, second, third] = shape.size.map(|size| size as u32);
                    let sizes = match shape.kind {
                        ImageKind::D1Array => [width, 1, 1, second],
                        ImageKind::D2Array => [width, second, 1, third],
                        _ => [width, second, third, 1],
                    };
                    put(&sizes[usize::from(axis)].to_le_bytes());
                }
                Source::WorkDimensions => put(&range.dimensions.to_le_bytes()),
                Source::DispatchGroups(axis) => put(&segments[axis as usize].groups.to_le_bytes()),
                Source::FirstGroup(axis) => put(&segments[axis as usize].first_group.to_le_bytes()),
                Source::GlobalOffset(axis) => put(&long(range.offset[axis as usize])),
                Source::GlobalSize(axis) => put(&long(range.global[axis as usize])),
                Source::GroupCount(axis) => {
                    let axis = usize::from(axis);
                    put(&long(range.global[axis].div_ceil(local[axis] as usize)));
                }
                Source::EnqueuedLocalSize(axis) => put(&local[axis as usize].to_le_bytes()),
                Source::ProgramData => {
                    put(&self
                        .data
                        .as_ref()
                        .map_or(0, |it| it.0.address)
                        .to_le_bytes());
                }
                Source::Scratch => {
                    let address = self.scratch.as_ref().map_or(0, |block| block.address);
                    put(&address.next_multiple_of(SCRATCH_ALIGNMENT).to_le_bytes());
                }
                Source::BufferOffset(index) => put(&self.bounds(index, arguments).0.to_le_bytes()),
                Source::BufferSize(index) => put(&self.bounds(index, arguments).1.to_le_bytes()),
                Source::PrintfBuffer | Source::LoopStatus | Source::FaultReport => {}
                Source::Overflow | Source::Zero => {}
            }
        }
        Ok(block)
    }

    pub(crate) fn name(&self) -> &Arc<str> {
        &self.dispatches[0].code.name
    }

    pub(crate) fn weight(&self) -> Weight {
        self.weight
    }

    pub(crate) fn for_each_memory(&self, visit: &mut MemoryVisitor<'_>) -> Result<()> {
        let mut objects = self.objects();
        objects.try_for_each(|(memory, usage)| visit(memory, usage.writes || self.indirect.writes))
    }

    fn has_late_field(&self, source: Source) -> bool {
        let mut fields = self.dispatches.iter().flat_map(|it| &it.code.late_fields);
        fields.any(|field| field.source == source)
    }

    /// Whether the host has something to do after each run, so that one recording cannot serve twice.
    pub(crate) fn has_epilogue(&self) -> bool {
        REPORTS
            .into_iter()
            .any(|source| self.has_late_field(source))
    }

    pub(crate) fn record(&self, queue: &Arc<Queue>, recorder: &mut Recorder) -> Result<()> {
        let engine = queue.engine;
        // A kernel may leave pixels unwritten, so even a write-only stand-in is filled.
        for (memory, _) in self.objects() {
            if let Some((pixels, stand_in, extent)) = memory.stand_in(engine)? {
                recorder.copy(&pixels, &stand_in, extent)?;
            }
        }
        let reports = self.stage_reports(queue, recorder)?;
        for (index, dispatch) in self.dispatches.iter().enumerate() {
            // Only scratch memory makes one dispatch wait for another.
            if index == 0 || self.scratch.is_some() {
                self.declare(queue, recorder)?;
                recorder.order(Stage::Kernel);
            }
            self.dispatch(dispatch, reports, queue, recorder)?;
        }
        for (memory, _) in self.objects().filter(|(_, usage)| usage.writes) {
            if let Some((pixels, stand_in, extent)) = memory.stand_in(engine)? {
                recorder.copy(&stand_in, &pixels, extent)?;
            }
        }
        Ok(())
    }

    /// Stages those of [`REPORTS`] that the code has, and gives their addresses.
    fn stage_reports(&self, queue: &Arc<Queue>, recorder: &mut Recorder) -> Result<[u64; 3]> {
        let mut addresses = [0; 3];
        for (source, address) in REPORTS.into_iter().zip(&mut addresses) {
            *address = match source {
                _ if !self.has_late_field(source) => continue,
                Source::PrintfBuffer => {
                    let data = self.data.as_ref().map(|(data, _)| data.clone());
                    Output::stage(recorder, &queue.context, data)?
                }
                Source::LoopStatus => Report::stage(Subject::Loops, &self.entry, queue, recorder)?,
                _ => Report::stage(Subject::Accesses, &self.entry, queue, recorder)?,
            };
        }
        Ok(addresses)
    }

    fn declare(&self, queue: &Queue, recorder: &mut Recorder) -> Result<()> {
        for operand in self.operands.iter().filter(|it| is_used(it.usage)) {
            let writes = operand.usage.writes;
            match &operand.referent {
                Referent::Object(memory) => memory.declare(queue.engine, recorder, writes)?,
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
        Dispatch {
            code,
            groups,
            parameters,
        }: &Dispatch,
        reports: [u64; 3],
        queue: &Queue,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let mut parameters = Parameters::from_slice(parameters);
        let pushed = code.layout.push_bytes as usize;
        for field in &code.late_fields {
            let address = match REPORTS.iter().position(|source| *source == field.source) {
                Some(report) => reports[report],
                None => {
                    let (block, offset) = recorder.stage_bytes(&parameters[pushed..])?;
                    block.address + offset as u64
                }
            };
            parameters[field.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        let mut descriptors = SmallVec::<[Descriptor<'_>; 4]>::new();
        for binding in &code.layout.bindings {
            descriptors.push(self.image(binding.argument).descriptor(queue.engine)?);
        }
        (recorder.commands).dispatch(&code.pipeline, &descriptors, &parameters[..pushed], *groups)
    }
}
