//! Makes each Vulkan invocation do the work of several work-items of its group, side by side.
//!
//! What they have in common is then loaded and computed once, their neighbouring accesses can be
//! joined, and the rest gives the processor independent work. Going in step is one of the orders
//! that work-items may run in, so no result changes.

mod forks;
mod patterns;
mod spread;
mod weave;

use clinker_ir::{
    Block, Builder, BuiltIn, Def, Flags, Flow, Function, Op, Terminator, Type, Values,
};

use super::{Job, Parameters};
use crate::Coarsening;
use crate::blocks::avoid_branches;
use crate::loops::unroll;
use crate::optimize::{compact, optimize};
use crate::promote::promote;
use crate::rewrite::{one, rewrite};
use patterns::{Pattern, is_modest, patterns, work};
use spread::Spreads;
use weave::{Model, Purpose, weave};

/// The largest kernel that is tried. The analysis takes more than linear time.
const MOST_INSTRUCTIONS: usize = 1000;
const MOST_BLOCKS: usize = 96;
/// The most instructions that loops are unrolled to for that.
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
    let blocks = function
        .blocks
        .iter()
        .filter(|(_, it)| !it.insts.is_empty());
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
    let is_forced = job.variant.coarsening == Coarsening::Forced;
    let mut choices = Vec::new();
    for kernel in [kernel].into_iter().chain(&unrolled) {
        let alone = work(&mut kernel.clone(), job, parameters);
        for pattern in patterns(kernel, size, job) {
            let Some(mut sketch) = woven(kernel, size, pattern, Purpose::Sketch) else {
                continue;
            };
            let each = work(&mut sketch, job, parameters) / f64::from(pattern.count);
            if is_forced || pattern.gains(each / alone, job.target) && is_modest(&sketch, job) {
                choices.push((each, kernel, pattern));
            }
        }
    }
    let (_, kernel, pattern) = choices
        .into_iter()
        .min_by(|it, other| it.0.total_cmp(&other.0))?;
    let mut invocations = size;
    invocations[pattern.axis] /= pattern.count;
    Some((woven(kernel, size, pattern, Purpose::Code)?, invocations))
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

fn woven(
    kernel: &Function,
    size: [u32; 3],
    pattern: Pattern,
    purpose: Purpose,
) -> Option<Function> {
    let input = Op::Input(BuiltIn::LocalInvocationId, pattern.axis as u32);
    let (count, invocations) = (pattern.count, size[pattern.axis] / pattern.count);
    let [scale, step] = match pattern.is_dense {
        true => [count, 1],
        false => [1, invocations],
    };
    let (function, exit) = work_item(kernel, input, size[pattern.axis]);
    let model = Model {
        function: &function,
        spreads: &Spreads::new(&function, exit, step as i32)?,
        count: count as usize,
        purpose,
    };
    let mut woven = Function::new(kernel.name.clone(), kernel.linkage, vec![], vec![]);
    let (mut builder, _) = Builder::define(&mut woven);
    let id = builder.op(input, &[]);
    // The mask changes nothing, but tells the simplifier the range.
    let id = builder.with_constant(Op::And, id, (invocations.next_power_of_two() - 1).into());
    let scale = builder.constant(Type::I32, scale.into());
    let id = builder.flagged(Op::Mul, &[id, scale], Flags::NoSignedWrap);
    weave(builder, model, id);
    promote(&mut woven);
    Some(woven)
}

/// A copy of a kernel that has a local id below `size` for its parameter, and its one exit.
fn work_item(kernel: &Function, input: Op, size: u32) -> (Function, Block) {
    let mut function = compact(kernel);
    avoid_branches(&mut function);
    let id = function.add_parameter(Function::ENTRY, Type::I32);
    let range = u64::from(size.next_power_of_two() - 1);
    rewrite(&mut function, |builder, _, inst| match inst.operands[..] {
        [value, mask] if inst.op == Op::And && value == id => {
            one(id).filter(|_| builder.as_constant(mask).is_some_and(|it| range & !it == 0))
        }
        _ => one(id).filter(|_| inst.op == input),
    });
    let exit = function.add_block();
    for block in Flow::new(&function).order {
        if function.blocks[block].terminator.edges().is_empty() {
            Builder::at(&mut function, block).jump(exit, &[]);
        }
    }
    function.blocks[exit].terminator = Terminator::Return(Values::new());
    (function, exit)
}
