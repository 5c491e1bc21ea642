//! Makes each Vulkan invocation do the work of several work-items of its group, side by side.
//!
//! What they have in common is then loaded and computed once, their neighbouring accesses can be
//! joined, and the rest gives the processor independent work. Going in step is one of the orders
//! that work-items may run in, so no result changes.

mod forks;
mod model;
mod patterns;
mod spread;
mod weave;

use clinker_ir::{BuiltIn, Def, Flow, Function, Op};

use super::{Job, Parameters};
use crate::Coarsening;
use crate::loops::unroll;
use crate::optimize::optimize;
use model::Model;
use patterns::{gains, is_modest, patterns, work};
use weave::{Purpose, weave};

/// The largest kernel that is tried. The analysis takes more than linear time.
const MOST_INSTRUCTIONS: usize = 1000;
const MOST_BLOCKS: usize = 96;

/// The most instructions that it is unrolled to, to find more that work-items share.
const MOST_UNROLLED: usize = 500;

/// Whether the work-items of a kernel may share invocations, and the kernel is small enough.
/// Every access must name the one space that it touches.
pub fn may_interleave(function: &Function) -> bool {
    // With the others, work-items could wait for each other or tell which sub-group they are in.
    let is_plain = |op| match op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        Op::Input(BuiltIn::SubgroupId | BuiltIn::SubgroupLocalInvocationId, _) => false,
        op => op.is_pure() || op.touches_image() || op == Op::Barrier,
    };
    let blocks = function.blocks.values().filter(|it| !it.insts.is_empty());
    let mut uses = function.blocks.keys().flat_map(|it| function.uses_in(it));
    function.instructions().nth(MOST_INSTRUCTIONS).is_none()
        && blocks.count() <= MOST_BLOCKS
        && function.instructions().all(|inst| is_plain(inst.op))
        && !uses.any(|value| matches!(function.def(value), Def::Slot(_)))
}

/// Gives the kernel and its Vulkan work-group size for the best pattern, if that gains enough.
pub fn interleave(
    kernel: &Function,
    size: [u32; 3],
    job: Job,
    parameters: &Parameters,
) -> Option<(Function, [u32; 3])> {
    let unrolled = unrolled(kernel, job);
    let kernels = || [kernel].into_iter().chain(&unrolled);
    // The driver may unroll what we have not, and need not share a loop's counting then.
    let works = kernels().map(|it| work(&mut it.clone(), job, parameters));
    let alone = works.fold(f64::INFINITY, f64::min);
    let mut choices = Vec::new();
    for kernel in kernels() {
        let models = patterns(kernel, size, job).filter_map(|it| Model::new(kernel, size, it));
        choices.extend(models.filter_map(|it| Some((appraise(&it, alone, job, parameters)?, it))));
    }
    choices.sort_by(|(work, _), (other, _)| work.total_cmp(other));
    let (_, best) = choices.first()?;
    Some((weave(best, Purpose::Code), best.invocations))
}

/// The work that each work-item is left with, if that is enough of a gain over its work `alone`.
fn appraise(model: &Model, alone: f64, job: Job, parameters: &Parameters) -> Option<f64> {
    let (target, count) = (job.target, f64::from(model.pattern.count));
    let mut sketch = weave(model, Purpose::Sketch);
    let mut all = work(&mut sketch, job, parameters);
    if target.quirks.runs_untaken_branches {
        // Each loop that takes the work-items in turn then makes one trip in vain.
        all += (work(&mut weave(model, Purpose::Code), job, parameters) - all) / count;
    }
    let pays = gains(model, all / count / alone, target) && is_modest(model, &sketch, target);
    (pays || job.variant.coarsening == Coarsening::Forced).then_some(all / count)
}

/// The kernel with more loops unrolled, which shows where the windows of neighbours overlap.
fn unrolled(kernel: &Function, job: Job) -> Option<Function> {
    let (mut function, mut unrolled) = (kernel.clone(), None);
    while unroll(&mut function, job.target, true) {
        optimize(&mut function, &job.module.globals);
        let has_more_forks = Flow::new(&function).order.len() > Flow::new(kernel).order.len();
        if has_more_forks || function.instructions().nth(MOST_UNROLLED).is_some() {
            break;
        }
        unrolled = Some(function.clone());
    }
    unrolled
}
