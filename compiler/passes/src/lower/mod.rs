//! Turns a flattened kernel into a function that maps directly to Vulkan SPIR-V.
//!
//! What comes out has no calls, queries or arguments; no integer types but `i32` and, where the
//! target has it, `i64`; no pointer but one made for a single access; and structured control flow.

mod accesses;
mod alignment;
mod anchors;
mod arenas;
mod barriers;
mod bounds;
mod coarsen;
mod divisions;
mod frame;
mod halves;
mod images;
mod in_place;
mod interleave;
mod launch;
mod merge;
mod narrow;
mod origins;
mod parameters;
mod pipeline;
mod pointers;
mod quirks;
mod spaces;
mod support;
mod wide;

use clinker_ir::{Function, ImageKind, Kernel, Module, Target};

use crate::structure::Constructs;
use crate::subroutines::flatten_sparingly;
use crate::{Flattened, ImageFormat, Layout, ProgramData, Variant};
use parameters::Parameters;
pub use support::Support;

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

impl Lowered {
    /// The number of instructions and block parameters, weighed by what they cost the driver.
    fn size(&self, target: &Target) -> usize {
        let weight = if target.quirks.limits_stack_frame {
            3
        } else {
            1
        };
        let blocks = self.function.blocks.values();
        blocks
            .map(|it| weight * it.parameters.len() + it.insts.len())
            .sum()
    }
}

/// From this many instructions on, a driver takes so long over a kernel that it gets subroutines.
const LARGE_ON_GPU: usize = 100_000;
const LARGE_ON_SOFTWARE: usize = 12_000;

pub fn lower(flattened: &Flattened, job: Job) -> Result<Lowered, TooManyAccesses> {
    let (module, entry, target) = (job.module, job.kernel.entry, job.target);
    let attempt = |function: &Function| {
        let attempts = [false, true].into_iter();
        let mut attempts =
            attempts.map(|rolls_accesses| pipeline::run(function, job, rolls_accesses));
        attempts.find(|lowered| frame::fits(&lowered.function, target))
    };
    let large = if target.software {
        LARGE_ON_SOFTWARE
    } else {
        LARGE_ON_GPU
    };
    let inlined = match attempt(flattened.get(module, entry)) {
        Some(lowered) if lowered.size(target) < large => return Ok(lowered),
        inlined => inlined,
    };
    let shared = flatten_sparingly(flattened, module, entry);
    let shared = shared.and_then(|function| attempt(&function));
    // Constants from the calls may have shrunk the copies to little more than one.
    let is_smaller = |it: &Lowered| {
        inlined
            .as_ref()
            .is_none_or(|other| 3 * it.size(target) < 2 * other.size(target))
    };
    shared.filter(is_smaller).or(inlined).ok_or(TooManyAccesses)
}
