//! Which work-items may go together on a target, and whether that pays.

use std::collections::BTreeSet;

use clinker_ir::{Def, Function, InstData, Op, Space, Target};

use super::model::Model;
use crate::loops::estimate_work;
use crate::lower::anchors::anchor_addresses;
use crate::lower::merge::merge_accesses;
use crate::lower::origins::Origins;
use crate::lower::{Job, Parameters};
use crate::optimize::optimize;
use crate::{Coarsening, Known};

/// For each number of work-items, the largest kernel on a software device, by [`bulk`]. Its driver
/// then compiles for a few tenths of a second.
const BULKS: [(u32, u32); 3] = [(8, 160), (4, 900), (2, 1600)];

/// What a compute unit of a GPU needs in order to stay full: this many invocations in a group, and
/// for each no more than these bytes of local memory, values round a loop and instructions.
const FEWEST_INVOCATIONS: u32 = 64;
const MOST_LOCAL_BYTES: u64 = 128;
const MOST_CARRIED: usize = 40;
const MOST_INSTRUCTIONS: usize = 1000;

/// How many times over the code for parted work-items may repeat the kernel.
const MOST_COPIES: usize = 4;

/// The part of their work that work-items must have in common.
const MUCH_SHARED: f64 = 0.3;
const SOME_SHARED: f64 = 0.06;

/// What lavapipe spends on starting an invocation.
const START_COST: f64 = 64.0;

/// Which of a group's work-items go together.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub axis: usize,
    pub count: u32,
    /// They are neighbours, rather than as far apart as the group allows.
    pub is_dense: bool,
}

/// Whether interleaving pays, if it leaves each work-item with a share of its own work. lavapipe
/// also gains from having independent work, which a GPU finds by itself.
pub fn gains(model: &Model, share: f64, target: &Target) -> bool {
    let shared = (1.0 - share) / (1.0 - 1.0 / f64::from(model.pattern.count));
    shared >= MUCH_SHARED
        || is_like_lavapipe(target)
            && (shared >= SOME_SHARED || shared > 0.0 && model.stays_together())
}

/// SwiftShader's compiler is too simple to make use of independent work, or to keep it in registers.
fn is_like_lavapipe(target: &Target) -> bool {
    target.software && !target.quirks.runs_untaken_branches
}

/// The patterns that fit along the first two axes.
pub fn patterns(kernel: &Function, size: [u32; 3], job: Job) -> impl Iterator<Item = Pattern> {
    (0..2).flat_map(move |axis| {
        // A GPU joins the accesses of neighbouring invocations, and a processor those of one.
        let is_dense = job.target.software || axis > 0;
        let patterns = [8, 4, 2].map(|count| Pattern {
            axis,
            count,
            is_dense,
        });
        let patterns = patterns.into_iter();
        patterns
            .filter(move |&it| size[axis].is_multiple_of(it.count) && fits(kernel, size, it, job))
    })
}

fn fits(kernel: &Function, size: [u32; 3], pattern: Pattern, job: Job) -> bool {
    let Pattern { axis, count, .. } = pattern;
    let invocations = size.iter().product::<u32>() / count;
    let lanes = job.target.sub_group_size;
    if job.variant.coarsening == Coarsening::Forced {
        count <= 4
    } else if job.target.software {
        let allows = |&(most, largest): &(u32, u32)| most == count && bulk(kernel) <= largest;
        invocations >= lanes && BULKS.iter().any(allows)
    } else {
        count <= 4
            && invocations >= FEWEST_INVOCATIONS
            && (axis > 0 || size[0] / count >= lanes)
            && local_bytes(kernel, job) <= MOST_LOCAL_BYTES * u64::from(invocations)
    }
}

/// Whether interleaved code stays in proportion, and is likely to leave a GPU enough registers.
pub fn is_modest(model: &Model, sketch: &Function, target: &Target) -> bool {
    let mut blocks = sketch.blocks.values();
    let suits_gpu = blocks.all(|block| block.parameters.len() <= MOST_CARRIED)
        && sketch.instructions().nth(MOST_INSTRUCTIONS).is_none();
    model.parted_instructions() <= MOST_COPIES * model.function.instructions().count()
        && (target.software || suits_gpu)
}

/// The instructions of a kernel, weighed by how long a software driver takes to compile them.
fn bulk(kernel: &Function) -> u32 {
    let weights = kernel.instructions().map(|inst| match inst.op.space() {
        Some(Space::Local) => 20,
        None if !inst.op.touches_image() => 1,
        _ => 4,
    });
    weights.sum()
}

fn local_bytes(kernel: &Function, job: Job) -> u64 {
    let uses = kernel.blocks.keys().flat_map(|block| kernel.uses_in(block));
    let values = BTreeSet::from_iter(uses).into_iter();
    let variables = values.map(|value| match kernel.def(value) {
        Def::Global(id) if job.module.globals[id].space == Space::Local => {
            job.module.globals[id].size
        }
        _ => 0,
    });
    let arguments = job.variant.arguments.iter().map(|known| match *known {
        Known::LocalBytes(size) => size.into(),
        _ => 0,
    });
    variables.chain(arguments).sum()
}

/// Roughly the time that an invocation takes, once the later passes have joined what they can.
pub fn work(function: &mut Function, job: Job, parameters: &Parameters) -> f64 {
    let globals = &job.module.globals;
    optimize(function, globals);
    anchor_addresses(function);
    optimize(function, globals);
    merge_accesses(function, &Origins::new(function, job, parameters), job);
    optimize(function, globals);
    let start = if is_like_lavapipe(job.target) {
        START_COST
    } else {
        1.0
    };
    start + estimate_work(function, |_, inst| cost(function, inst, job.target))
}

fn cost(function: &Function, inst: &InstData, target: &Target) -> u32 {
    use Op::*;
    let moved = inst.operands.iter().skip(1).chain(&inst.results);
    let bytes: u32 = moved.map(|&it| function.type_of(it).bytes()).sum();
    match inst.op {
        Bitcast | Truncate | UExtend | SExtend | Argument { .. } | Input(..) => 0,
        Load(_) | Store(_) if target.software => {
            16 * bytes.div_ceil(if target.int64 { 8 } else { 4 })
        }
        op if op.touches_image() && target.software => 64,
        Barrier if target.software => 64,
        Barrier => 16,
        UDiv | SDiv | URem | SRem | FDiv | Sqrt | InverseSqrt | Sin | Cos | Exp2 | Log2 => 8,
        CountOnes | HighestBit | LowestBit | ReverseBits | FloatToS | FloatToU => 4,
        op if op.is_pure() => 1,
        _ => 4,
    }
}
