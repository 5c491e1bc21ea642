//! The order of the passes that make a variant.

use clinker_ir::Function;

use super::interleave::{interleave, may_interleave};
use super::origins::Origins;
use super::spaces::Aliasing;
use super::{
    Job, Lowered, Parameters, anchors, barriers, bounds, coarsen, divisions, frame, halves, images,
    in_place, launch, narrow, pointers, quirks, spaces, support, wide,
};
use crate::loops::{
    count_windows, estimate_work, hoist_invariants, keep_accumulators, peel_first_trips,
    skips_barriers_unevenly, unroll, unroll_partly,
};
use crate::optimize::{compact, optimize};
use crate::promote::select_elements;
use crate::structure::structure;
use crate::threading::thread_jumps;
use crate::truths::narrow_truths;
use crate::{Coarsening, Layout};

/// Each round goes one level further out in a nest of loops.
const MOST_LOOP_ROUNDS: usize = 8;

pub fn run(flattened: &Function, job: Job, rolls_accesses: bool) -> Lowered {
    let mut work = Work {
        job,
        function: flattened.clone(),
        parameters: Parameters::new(job.kernel),
        layout: Layout {
            arguments: vec![Default::default(); job.kernel.parameters.len()],
            ..Layout::default()
        },
    };
    let mut local_size = work.specialize();
    work.promote_arrays();
    if !job.target.software && thread_jumps(&mut work.function) {
        work.clean("threading jumps");
    }
    while support::substitute(&mut work.function, job) {
        work.clean("substituting support functions");
    }
    let images = images::bind(&mut work.function, job, &mut work.layout);
    work.resolve_spaces();
    work.tighten_loops();
    if job.variant.checked {
        work.check_accesses(local_size);
    } else {
        work.coarsen(&mut local_size);
    }
    if unroll_partly(&mut work.function, job.target) {
        work.clean("unrolling loops partly");
    }
    if job.target.quirks.counts_skipped_barriers && skips_barriers_unevenly(&work.function) {
        barriers::count_arrivals(&mut work.function, job);
        work.clean("counting arrivals at barriers");
    }
    quirks::avoid(&mut work.function, job.target, &mut work.parameters);
    let local_views = work.lower_memory(local_size, rolls_accesses);
    work.lower_integers();

    let mut function = compact(&work.function);
    let constructs = structure(&mut function, job.target);
    if job.target.quirks.crashes_on_early_truths {
        quirks::renew_truths(&mut function);
    }
    verify(&function, "structuring");
    Lowered {
        function,
        constructs,
        layout: work.layout,
        local_size,
        images,
        local_views,
    }
}

struct Work<'a> {
    job: Job<'a>,
    function: Function,
    parameters: Parameters,
    layout: Layout,
}

impl Work<'_> {
    fn clean(&mut self, after: &str) {
        verify(&self.function, after);
        optimize(&mut self.function, &self.job.module.globals);
        verify(&self.function, "optimisation");
    }

    /// Gives [`Lowered::local_size`].
    fn specialize(&mut self) -> [u32; 3] {
        let local_size = launch::specialize(&mut self.function, self.job, &mut self.parameters);
        self.clean("specialisation");
        if images::resolve(&mut self.function, self.job, &mut self.parameters) {
            self.clean("resolving images");
        }
        local_size
    }

    /// Unrolls loops, and does what else may turn private arrays into values.
    fn promote_arrays(&mut self) {
        let (target, checked) = (self.job.target, self.job.variant.checked);
        count_windows(&mut self.function);
        for _ in 0..MOST_LOOP_ROUNDS {
            if !unroll(&mut self.function, target, checked) {
                break;
            }
            self.clean("unrolling loops");
        }
        if !checked && select_elements(&mut self.function) {
            self.clean("selecting elements");
        }
    }

    fn resolve_spaces(&mut self) {
        if !self.job.variant.checked {
            in_place::read_arguments_in_place(&mut self.function, self.job, &self.parameters);
        }
        spaces::resolve(&mut self.function, self.job, &self.parameters);
    }

    fn tighten_loops(&mut self) {
        if !self.job.variant.checked && self.keep_accumulators() {
            self.clean("keeping accumulators");
        }
        if !self.job.target.software {
            if narrow_truths(&mut self.function) {
                self.clean("narrowing truths");
            }
            if peel_first_trips(&mut self.function) {
                self.clean("peeling loops");
            }
        }
        if hoist_invariants(&mut self.function) {
            self.clean("hoisting invariants");
        }
    }

    fn keep_accumulators(&mut self) -> bool {
        let (job, origins) = (
            self.job,
            &Origins::new(&self.function, self.job, &self.parameters),
        );
        keep_accumulators(&mut self.function, &|space, first, second| {
            Aliasing { origins, job }.may_alias(space, origins.class(first), origins.class(second))
        })
    }

    fn check_accesses(&mut self, local_size: [u32; 3]) {
        let (function, parameters) = (&mut self.function, &mut self.parameters);
        bounds::check_accesses(function, self.job, parameters);
        launch::lower_queries(function, self.job, parameters, local_size);
        self.clean("checking accesses");
        hoist_invariants(&mut self.function);
    }

    /// Gives the invocations more to do where the variant allows, and updates the size of a group.
    fn coarsen(&mut self, local_size: &mut [u32; 3]) {
        let (job, function) = (self.job, &self.function);
        let size = function.instructions().count().max(1) as f64;
        self.layout.repetitions = (estimate_work(function, |_, _| 1) / size) as u32;
        let is_light = !job.target.software && coarsen::is_light(function);
        let is_plain = may_interleave(function);
        self.layout.may_coarsen = is_light || is_plain;
        if job.variant.coarsening != Coarsening::None
            && is_plain
            && let Some(woven) = interleave(function, *local_size, job, &self.parameters)
        {
            (self.function, *local_size) = woven;
            self.clean("interleaving");
            if unroll(&mut self.function, job.target, false) {
                self.clean("unrolling the turns of work-items");
            }
        } else if job.variant.coarsening == Coarsening::Gainful && is_light {
            self.layout.groups_in_one = Some(coarsen::FACTOR);
            coarsen::coarsen(&mut self.function, &mut self.parameters);
            self.clean("coarsening");
        }
    }

    /// Gives [`Lowered::local_views`].
    fn lower_memory(&mut self, local_size: [u32; 3], rolls_accesses: bool) -> bool {
        let job = self.job;
        anchors::anchor_addresses(&mut self.function);
        self.clean("anchoring addresses");
        let (function, parameters) = (&mut self.function, &mut self.parameters);
        if rolls_accesses {
            frame::roll_wide_accesses(function, job, parameters);
        }
        if job.target.quirks.limits_stack_frame {
            frame::break_long_runs(function, parameters);
        }
        let local_views = pointers::lower(function, job, local_size, parameters, &mut self.layout);
        self.clean("lowering pointers");
        if job.target.quirks.misfolds_integers {
            quirks::hide_tested_words(&mut self.function, &mut self.parameters);
        }
        (self.parameters).lay_out(&mut self.function, job, &mut self.layout);
        local_views
    }

    fn lower_integers(&mut self) {
        let target = self.job.target;
        if narrow::widen(&mut self.function) {
            self.clean("widening narrow integers");
        }
        if target.software && target.float64.exact_divide {
            divisions::divide_as_doubles(&mut self.function);
        }
        if !target.int64 {
            wide::split(&mut self.function);
        }
        self.clean("lowering integers");
        if target.int64 {
            halves::use_halves(&mut self.function, target);
        }
    }
}

/// Builds with debug assertions verify the function after each pass.
fn verify(function: &Function, after: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = function.verify()
    {
        panic!("after {after}, {error}");
    }
}
