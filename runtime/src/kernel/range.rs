//! The index space of a launch, and its work-group size.

use opencl_sys::*;

use super::Entry;
use crate::{Device, Result, ensure};

/// The work-group size that is aimed at when the application gives none.
const USUAL_GROUP: u64 = 256;

/// Smaller groups than this waste most of a GPU.
const SMALL_GROUP: u64 = 32;

/// A software device runs this many work-items in far less time than it needs for a pipeline.
const SMALL_LAUNCH: u64 = 4096;

/// The one work-group size of such launches: a few of the processor's vectors.
const SMALL_LAUNCH_ROW: u32 = 16;

/// From this many instructions on, a pipeline for each work-group size costs more than the best
/// size could gain.
const LARGE_KERNEL: u64 = 5000;

/// The work-group size that such a kernel gets on a GPU, whatever its registers.
const LARGE_KERNEL_GROUP: u32 = 128;

/// From this many on, one that can tell how it is grouped has one piece of code for all narrow groups.
const VERY_LARGE_KERNEL: u64 = 20_000;

/// With more private memory than this, a larger group might not fit.
const MODEST_PRIVATE_BYTES: u64 = 16 << 10;

/// More groups than a compute unit of a GPU runs at once.
const RESIDENT_GROUPS: u64 = 64;

/// An index space. Axes past its dimensions have size 1 and offset 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

pub(super) fn check_local_size(local: [usize; 3], device: &Device) -> Result<()> {
    let (sizes, most) = (device.limits.work_item_sizes, device.limits.work_group_size);
    let items = local.iter().fold(1, |all, &size| size.saturating_mul(all));
    ensure!(
        (0..3).all(|axis| local[axis] <= sizes[axis]),
        CL_INVALID_WORK_ITEM_SIZE,
        "local size {local:?} exceeds the device's {sizes:?}"
    );
    ensure!(
        (1..=most).contains(&items),
        CL_INVALID_WORK_GROUP_SIZE,
        "local size {local:?} does not have 1 to {most} work-items"
    );
    Ok(())
}

impl NdRange {
    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    pub(super) fn work_items(&self) -> u64 {
        let sizes = self.global.iter();
        sizes.fold(1, |all, &size| (size as u64).saturating_mul(all))
    }

    fn is_divided_by(&self, local: [usize; 3]) -> bool {
        (0..3).all(|axis| self.global[axis].is_multiple_of(local[axis]))
    }

    /// Checks the range for a kernel, and gives its local size.
    fn local_size(&self, entry: &Entry) -> Result<[u32; 3]> {
        let Self { offset, global, .. } = *self;
        ensure!(
            (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "offset {offset:?} plus size {global:?} overflows"
        );
        let signature = entry.signature();
        let required = signature.required_work_group_size;
        let required = required.map(|sizes| sizes.map(|size| size as usize));
        let Some(local) = self.local.or(required) else {
            return Ok(self.choose_local_size(entry, !entry.footprint().observes_work_groups));
        };
        ensure!(
            required.is_none_or(|required| required == local),
            CL_INVALID_WORK_GROUP_SIZE,
            "kernel {} requires local size {:?}, not {local:?}",
            signature.name,
            required.unwrap_or_default()
        );
        check_local_size(local, entry.device())?;
        ensure!(
            !signature.uniform_work_groups || self.is_divided_by(local),
            CL_INVALID_WORK_GROUP_SIZE,
            "local size {local:?} does not divide global size {global:?}"
        );
        Ok(local.map(|size| size as u32))
    }

    /// A good local size that divides the global size, unless groups need not be uniform.
    pub(super) fn dividing_local_size(&self, entry: &Entry) -> [u32; 3] {
        self.choose_local_size(entry, false)
    }

    /// Whether the launch is small, and would not leave most of many rows idle.
    fn suits_small_rows(&self) -> bool {
        let (width, all) = (self.global[0] as u64, self.work_items());
        all <= SMALL_LAUNCH && (width == all || 2 * width >= SMALL_LAUNCH_ROW.into())
    }

    fn choose_local_size(&self, entry: &Entry, may_pad: bool) -> [u32; 3] {
        if may_pad && entry.device().adapter.is_software() && self.suits_small_rows() {
            return [SMALL_LAUNCH_ROW, 1, 1];
        }
        let limits = &entry.device().limits;
        // Smaller groups let a small launch use more of the device.
        let spread = self.work_items() / u64::from(limits.compute_units);
        let room = spread
            .next_power_of_two()
            .clamp(2 * SMALL_GROUP, USUAL_GROUP);
        let room = room.min(limits.work_group_size as u64);
        // On a GPU, a few groups to a row could give each compute unit the same part of every row.
        let row = self.global[0] as u64;
        let keeps_rows = !entry.device().adapter.is_software()
            && (SMALL_GROUP..=room.min(limits.work_item_sizes[0] as u64)).contains(&row)
            && row.is_multiple_of(SMALL_GROUP);
        let fill = |choose: fn(u64, u64) -> u64| {
            let mut local = [1; 3];
            // The first axis leaves room for the others, and then takes what they did not use.
            for (axis, cap) in [(0, SMALL_GROUP), (1, room), (2, room), (0, room)] {
                local[axis] = 1;
                let left = room / local.iter().product::<u64>();
                let most = left.min(cap).min(limits.work_item_sizes[axis] as u64);
                local[axis] = match axis {
                    0 if keeps_rows => row,
                    _ => choose((self.global[axis] as u64).max(1), most),
                };
            }
            local.map(|size| size as u32)
        };
        let is_good = |local: &[u32; 3]| {
            u64::from(local.iter().product::<u32>()) >= SMALL_GROUP.min(self.work_items())
        };

        // Powers of two come first, since every size that is used costs a pipeline.
        let power_of_two = fill(|size, most| 1 << size.trailing_zeros().min(most.ilog2()));
        if is_good(&power_of_two) {
            return power_of_two;
        }
        let beyond = || fill(|size, most| 1 << most.min(size).ilog2());
        if may_pad {
            return beyond();
        }
        let divisors =
            fill(|size, most| (1..=most.min(size)).rfind(|it| size % it == 0).unwrap_or(1));
        if is_good(&divisors) || entry.signature().uniform_work_groups {
            return divisors;
        }
        beyond()
    }

    /// The local size to use in place of the application's, if that leaves lanes idle or would be
    /// one of many for a large kernel, and the kernel cannot tell.
    fn regrouped(&self, entry: &Entry) -> Option<[u32; 3]> {
        let (footprint, device) = (entry.footprint(), entry.device());
        let (given, items) = (self.local?[0] as u64, self.work_items());
        let is_large = footprint.instructions >= LARGE_KERNEL;
        let (size, pays) = if entry.executable.engine.target.software {
            let is_narrow = given < SMALL_LAUNCH_ROW.into() && items > SMALL_LAUNCH_ROW.into();
            (SMALL_LAUNCH_ROW, is_large || is_narrow)
        } else if given < SMALL_GROUP {
            // A few work-items that each go their own way are faster apart.
            let many = RESIDENT_GROUPS * u64::from(device.limits.compute_units);
            let groups = items / given;
            (
                LARGE_KERNEL_GROUP,
                groups >= many || is_large && groups == 1,
            )
        } else {
            (LARGE_KERNEL_GROUP, is_large)
        };
        let suits = pays
            && items == self.global[0] as u64
            && entry.signature().required_work_group_size.is_none()
            && footprint.private_bytes <= MODEST_PRIVATE_BYTES
            && entry.is_indifferent_to_groups();
        suits.then(|| [size.min(device.limits.work_group_size as u32), 1, 1])
    }

    /// Checks the range for a kernel, and gives the local size that it runs with. If the groups may
    /// reach past the range, also gives the global size grown to whole groups.
    pub(super) fn grouping(&self, entry: &Entry) -> Result<([u32; 3], Option<[usize; 3]>)> {
        let local = self.local_size(entry)?;
        if let Some(local) = self.regrouped(entry)
            && let Some(padded) = self.padded(local)
        {
            return Ok((local, Some(padded)));
        }
        let is_whole = self.is_divided_by(local.map(|size| size as usize));
        let pads = !is_whole && !entry.footprint().observes_work_groups;
        Ok((local, self.padded(local).filter(|_| pads)))
    }

    /// The width of the Vulkan work-groups that a simple range runs in, if they have lanes to spare
    /// so that their code serves for other local sizes too.
    pub(super) fn shared_width(&self, entry: &Entry, local: [u32; 3]) -> Option<u32> {
        let width = match entry.executable.engine.target.software {
            true => SMALL_LAUNCH_ROW,
            false => 2 * SMALL_GROUP as u32,
        };
        let (footprint, items) = (entry.footprint(), self.work_items());
        let suits = footprint.instructions >= VERY_LARGE_KERNEL
            && !footprint.synchronizes
            && footprint.private_bytes <= MODEST_PRIVATE_BYTES
            && items == self.global[0] as u64
            && local[0] <= width
            && entry.signature().required_work_group_size.is_none();
        suits.then_some(width)
    }

    fn padded(&self, local: [u32; 3]) -> Option<[usize; 3]> {
        let mut global = self.global;
        for axis in 0..3 {
            global[axis] = global[axis].checked_next_multiple_of(local[axis] as usize)?;
        }
        Some(global)
    }
}
