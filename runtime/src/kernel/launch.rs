//! Makes a launch: the dispatches of one kernel over one range, with its arguments as they were
//! when it was enqueued. A usual one allocates nothing.

mod parameters;
mod record;

use std::sync::Arc;

use clinker_compiler::Usage;
use opencl_sys::CL_OUT_OF_RESOURCES;
use smallvec::SmallVec;

use super::code::Code;
use super::operands::{self, Operand, Operands, Referent};
use super::plan::{MOST_GROUPS, Plan};
use super::{Arguments, Entry, Kernel, NdRange};
use crate::command::MemoryVisitor;
use crate::program::Data;
use crate::stream::Weight;
use crate::vulkan::Block;
use crate::{Command, Memory, Queue, Result, ensure};

/// A launch of this many work-items is likely to outlast a submission.
const HEAVY_WORK_ITEMS: u64 = 1 << 16;

/// The scratch memory that one dispatch may take.
const SCRATCH_BYTES: u64 = 256 << 20;
const SCRATCH_ALIGNMENT: u64 = 256;

type Parameters = SmallVec<[u8; 128]>;

#[derive(Clone)]
pub struct Launch {
    dispatches: SmallVec<[Dispatch; 1]>,
    operands: Operands,
    data: Option<(Arc<Data>, Usage)>,
    scratch: Option<Arc<Block>>,
    /// What happens to memory that is none of the above.
    indirect: Usage,
    weight: Weight,
    /// The kernel, if the code reports anything to the host.
    reporter: Option<Entry>,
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

fn volume(sizes: [u32; 3]) -> u64 {
    sizes.into_iter().map(u64::from).product()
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
        let mut plan = match arguments.plan.take() {
            Some(plan) if plan.is_for(range, entry) => plan,
            _ => Plan::new(range, entry, MOST_GROUPS)?,
        };
        arguments.size_local_arguments(entry)?;
        if range.is_empty() {
            return Ok(Command::Nothing);
        }
        let heavy = range.work_items() >= HEAVY_WORK_ITEMS;
        let mut launch = Launch {
            dispatches: SmallVec::new(),
            operands: Operands::new(),
            data: None,
            scratch: None,
            indirect: Usage::default(),
            weight: if heavy { Weight::Heavy } else { Weight::Light },
            reporter: None,
        };
        operands::resolve(queue, entry, arguments, &mut launch.operands)?;
        while let Some(most_groups) = launch.find_code(entry, arguments, &plan)? {
            plan = Plan::new(range, entry, most_groups)?;
        }
        launch.note_usage(queue, entry)?;
        launch.fill_parameters(arguments, &plan)?;
        arguments.plan = Some(plan);
        Ok(Command::Launch(launch))
    }
}

impl Launch {
    /// Finds the code and the scratch memory of a plan's dispatches. If they would need too much
    /// scratch memory, gives the most groups that one may have instead.
    fn find_code(
        &mut self,
        entry: &Entry,
        arguments: &mut Arguments,
        plan: &Plan,
    ) -> Result<Option<u64>> {
        arguments.variant.guarded = plan.guarded;
        arguments.variant.simple_range = plan.simple;
        arguments.variant.narrower_groups = plan.shared_width.is_some();
        let (mut item_scratch, mut groups) = (0, 0);
        self.dispatches.clear();
        for segments in &plan.dispatches {
            arguments.variant.local_size = plan.vulkan_size(segments.map(|it| it.local_size));
            let dispatch = Dispatch {
                code: entry.code(arguments, plan)?,
                groups: segments.map(|it| it.groups),
                parameters: Parameters::new(),
            };
            item_scratch = dispatch.code.layout.scratch_bytes.max(item_scratch);
            groups = volume(dispatch.groups).max(groups);
            self.dispatches.push(dispatch);
        }
        if item_scratch == 0 {
            return Ok(None);
        }
        let group_scratch = item_scratch.saturating_mul(volume(plan.vulkan_size(plan.local)));
        ensure!(
            group_scratch <= entry.device().limits.allocation,
            CL_OUT_OF_RESOURCES,
            "a work-group of kernel {} needs {group_scratch} bytes of private memory",
            entry.signature().name
        );
        let most_groups = (SCRATCH_BYTES / group_scratch).max(1);
        if groups > most_groups {
            return Ok(Some(most_groups));
        }
        let bytes = groups * group_scratch + SCRATCH_ALIGNMENT;
        self.scratch = Some(entry.executable.engine.block(bytes as usize)?);
        Ok(None)
    }

    /// Notes what the dispatches do to memory.
    fn note_usage(&mut self, queue: &Queue, entry: &Entry) -> Result<()> {
        let (mut data_usage, mut uses_data, mut reports) = (Usage::default(), false, false);
        for Dispatch { code, .. } in &self.dispatches {
            merge(&mut self.indirect, code.layout.indirect);
            merge(&mut data_usage, code.layout.program_data);
            uses_data |= code.uses_program_data;
            reports |= code
                .late_fields
                .iter()
                .any(|it| record::REPORTS.contains(&it.source));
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
        self.reporter = reports.then(|| entry.clone());
        if uses_data {
            self.data = Some((entry.executable.data()?, data_usage));
        }
        if is_used(self.indirect) && queue.context.engines.len() > 1 {
            // Any buffer whose address is known may be reached, so all come to this device.
            let addressed = queue.context.addressed.lock().clone();
            let reachable = addressed.iter().filter_map(std::sync::Weak::upgrade);
            self.operands.extend(reachable.map(|memory| Operand {
                argument: u32::MAX,
                referent: Referent::Object(memory),
                addresses: 0..0,
                usage: self.indirect,
            }));
        }
        Ok(())
    }

    fn operand(&self, argument: u32) -> Option<&Operand> {
        self.operands.iter().find(|it| it.argument == argument)
    }

    fn image(&self, argument: u32) -> &Memory {
        let image = self.operand(argument).and_then(Operand::object);
        image.expect("the argument is an image")
    }

    /// The memory objects, each with what happens to it.
    fn objects(&self) -> impl Iterator<Item = (&Arc<Memory>, Usage)> {
        let operands = self.operands.iter();
        operands.filter_map(|it| Some((it.object()?, it.usage)))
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

    /// Whether the host has something to do after each run, so that no recording serves twice.
    pub(crate) fn has_epilogue(&self) -> bool {
        self.reporter.is_some()
    }
}
