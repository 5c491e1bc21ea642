//! Divides a range into dispatches: for the limits on group counts, for remainder groups, and to
//! bound scratch memory.

use opencl_sys::CL_OUT_OF_RESOURCES;
use smallvec::SmallVec;

use super::{Entry, NdRange};
use crate::{Result, ensure};

/// Software devices count the groups of a dispatch in 32 bits.
pub(super) const MOST_GROUPS: u64 = 1 << 31;

/// A launch that needs more dispatches than this would run for days.
const MOST_DISPATCHES: u128 = 1 << 20;

/// A compute unit of a large GPU is kept busy by a quarter of these, if each has the work of four.
const MANY_WORK_ITEMS: u64 = 1536;

/// A run of work-groups of one size along one axis.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub first_group: u64,
    pub groups: u32,
    pub local_size: u32,
}

type Segments = SmallVec<[Segment; 2]>;

/// How a range runs on a device. A kernel keeps its last, since the next is often the same.
#[derive(Clone)]
pub(super) struct Plan {
    pub range: NdRange,
    device: usize,
    pub local: [u32; 3],
    /// The groups reach past the range, and the surplus work-items return at once.
    pub guarded: bool,
    /// The code may assume a single plain dispatch.
    pub simple: bool,
    /// The range would suit [`clinker_compiler::Coarsening::Gainful`], which none needs.
    pub has_many_groups: bool,
    /// The width of Vulkan's groups, if they may have more work-items than the launch's.
    pub shared_width: Option<u32>,
    /// The segments of each dispatch. An empty range has none.
    pub dispatches: SmallVec<[[Segment; 3]; 1]>,
}

impl Plan {
    /// Checks a range, and divides it so that no dispatch has more than `most_groups`.
    pub fn new(range: &NdRange, entry: &Entry, most_groups: u64) -> Result<Self> {
        let mut most_groups = most_groups.min(entry.device().most_concurrent_groups());
        let (local, padded) = range.grouping(entry)?;
        let global = padded.unwrap_or(range.global);

        let mut axes: [Segments; 3] = Default::default();
        let mut count = 1;
        for axis in (0..3).filter(|_| !range.is_empty()) {
            let (size, local_size) = (global[axis] as u64, u64::from(local[axis]));
            let limit = most_groups.min(entry.device().limits.group_counts[axis].into());
            let step = (size / local_size).clamp(1, limit);
            most_groups /= step;
            count *= u128::from((size / local_size).div_ceil(step).max(1));
            ensure!(
                count <= MOST_DISPATCHES,
                CL_OUT_OF_RESOURCES,
                "global size {global:?} needs more than {MOST_DISPATCHES} dispatches"
            );
            axes[axis] = cut(size, local[axis], step);
        }
        let mut dispatches = SmallVec::new();
        for &z in &axes[2] {
            for &y in &axes[1] {
                dispatches.extend(axes[0].iter().map(|&x| [x, y, z]));
            }
        }
        let is_whole = |only: &[Segment; 3]| only.map(|it| it.local_size) == local;
        let simple = matches!(&dispatches[..], [only] if is_whole(only))
            && range.offset == [0; 3]
            && global.iter().all(|&size| size < 1 << 31);
        // Code for a software device keeps its groups, each of which runs on one processor anyway.
        let many = match entry.executable.engine.target.software {
            true => 0,
            false => MANY_WORK_ITEMS * u64::from(entry.device().limits.compute_units),
        };
        Ok(Self {
            range: *range,
            device: entry.device().index,
            local,
            guarded: padded.is_some(),
            simple,
            has_many_groups: simple && range.work_items() >= many,
            shared_width: (range.shared_width(entry, local)).filter(|_| simple && padded.is_none()),
            dispatches,
        })
    }

    /// The size of the Vulkan work-groups that run groups of a size.
    pub fn vulkan_size(&self, size: [u32; 3]) -> [u32; 3] {
        self.shared_width.map_or(size, |width| [width, 1, 1])
    }

    pub fn is_for(&self, range: &NdRange, entry: &Entry) -> bool {
        self.range == *range && self.device == entry.device().index
    }
}

/// Cuts an axis into runs of at most `step` whole groups, and the remainder.
fn cut(size: u64, local_size: u32, step: u64) -> Segments {
    let (whole, rest) = (size / u64::from(local_size), size % u64::from(local_size));
    let run = |first_group| Segment {
        first_group,
        groups: step.min(whole - first_group) as u32,
        local_size,
    };
    let remainder = (rest > 0).then_some(Segment {
        first_group: whole,
        groups: 1,
        local_size: rest as u32,
    });
    (0..whole)
        .step_by(step as usize)
        .map(run)
        .chain(remainder)
        .collect()
}
