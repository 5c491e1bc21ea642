//! Turns a flattened kernel into a function that maps directly to Vulkan SPIR-V.
//!
//! What comes out has no calls, queries or arguments; no integer types but `i32` and, where the
//! target has it, `i64`; no pointer but one made for a single access; and structured control flow.

mod accesses;
mod alignment;
mod anchors;
mod arenas;
mod bounds;
mod coarsen;
mod frame;
mod halves;
mod images;
mod in_place;
mod launch;
mod merge;
mod narrow;
mod origins;
mod parameters;
mod pointers;
mod quirks;
mod spaces;
mod support;
mod wide;

use clinker_ir::{Function, ImageKind, Kernel, Module, Target};

use crate::loops::{hoist_invariants, unroll, unroll_partly, unswitch_barriers};
use crate::optimize::{compact, optimize};
use crate::promote::select_elements;
use crate::structure::{Constructs, structure};
use crate::threading::thread_jumps;
use crate::{ImageFormat, Layout, ProgramData, Variant};
use parameters::Parameters;
pub use support::Support;

const MOST_LOOP_ROUNDS: usize = 8;

/// All that decides a piece of code.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub module: &'a Module,
    pub data: &'a ProgramData,
    pub kernel: &'a Kernel,
    pub variant: &'a Variant,
    pub target: &'a Target,
    pub support: Support<'a>,
}

pub struct Lowered {
    pub function: Function,
    pub constructs: Constructs,
    pub layout: Layout,
    /// Vulkan's work-group size, which may have the variant's in one row.
    pub local_size: [u32; 3],
    /// The image behind each of the layout's bindings, which image operations name by index.
    pub images: Vec<(ImageKind, ImageFormat)>,
    /// All local memory is one slot, and its element types are views of the same bytes.
    pub local_views: bool,
}

/// A kernel that would end the process if the driver saw it.
#[derive(Debug, thiserror::Error)]
#[error(
    "once it is inlined and unrolled, it has more loads and stores than the driver can compile"
)]
pub struct TooManyAccesses;

pub fn lower(flattened: &Function, job: Job) -> Result<Lowered, TooManyAccesses> {
    let attempts = [false, true].into_iter();
    let mut attempts = attempts.map(|roll_accesses| attempt(flattened, job, roll_accesses));
    (attempts.find(|lowered| frame::fits(&lowered.function, job.target))).ok_or(TooManyAccesses)
}

fn attempt(flattened: &Function, job: Job, roll_accesses: bool) -> Lowered {
    let mut function = flattened.clone();
    let mut parameters = Parameters::new(job.kernel);
    let mut layout = Layout {
        arguments: vec![Default::default(); job.kernel.parameters.len()],
        ..Layout::default()
    };
    let clean = |function: &mut Function, after: &str| {
        check(function, after);
        optimize(function, &job.module.globals);
        check(function, "optimisation");
    };

    let local_size = launch::specialize(&mut function, job, &mut parameters);
    clean(&mut function, "specialisation");
    if images::resolve(&mut function, job, &mut parameters) {
        clean(&mut function, "resolving images");
    }
    // Innermost loops first, so each round can go one level further out.
    for _ in 0..MOST_LOOP_ROUNDS {
        let unswitched =
            job.target.quirks.counts_skipped_barriers && unswitch_barriers(&mut function);
        if !unswitched && !unroll(&mut function, job.target, job.variant.checked) {
            break;
        }
        clean(&mut function, "copying loops");
    }
    if !job.variant.checked && select_elements(&mut function) {
        clean(&mut function, "selecting elements");
    }
    if !job.target.software && thread_jumps(&mut function) {
        clean(&mut function, "threading jumps");
    }
    while support::substitute(&mut function, job) {
        clean(&mut function, "substituting support functions");
    }
    let images = images::bind(&mut function, job, &mut layout);
    if !job.variant.checked {
        in_place::read_arguments_in_place(&mut function, job, &parameters);
    }
    spaces::resolve(&mut function, job, &parameters);
    if hoist_invariants(&mut function) {
        clean(&mut function, "hoisting invariants");
    }
    if unroll_partly(&mut function, job.target) {
        clean(&mut function, "unrolling loops partly");
    }
    layout.is_light = coarsen::is_light(&function) && !job.variant.checked;
    let coarsens = layout.is_light && job.variant.many_groups;
    layout.groups_in_one = if coarsens { coarsen::FACTOR } else { 1 };
    if coarsens {
        coarsen::coarsen(&mut function, &mut parameters);
        clean(&mut function, "coarsening");
    }
    if job.variant.checked {
        bounds::check_accesses(&mut function, job, &mut parameters);
        launch::lower_queries(&mut function, job, &mut parameters, local_size);
        clean(&mut function, "checking accesses");
        hoist_invariants(&mut function);
    }
    quirks::avoid(&mut function, job.target, &mut parameters);
    anchors::anchor_addresses(&mut function);
    clean(&mut function, "anchoring addresses");
    if roll_accesses {
        frame::roll_wide_accesses(&mut function, job, &parameters);
    }
    let local_views = pointers::lower(&mut function, job, local_size, &mut parameters, &mut layout);
    clean(&mut function, "lowering pointers");
    if job.target.quirks.misfolds_integers {
        quirks::hide_tested_words(&mut function, &mut parameters);
    }
    parameters.lay_out(&mut function, job, &mut layout);
    if narrow::widen(&mut function) {
        clean(&mut function, "widening narrow integers");
    }
    if !job.target.int64 {
        wide::split(&mut function);
    }
    clean(&mut function, "lowering integers");

    if job.target.int64 && !job.target.software {
        halves::use_halves(&mut function);
    }

    let mut function = compact(&function);
    let constructs = structure(&mut function, job.target);
    check(&function, "structuring");
    Lowered {
        function,
        constructs,
        layout,
        local_size,
        images,
        local_views,
    }
}

/// Builds with debug assertions verify the function after each pass.
fn check(function: &Function, after: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = function.verify()
    {
        panic!("after {after}, {error}");
    }
}
