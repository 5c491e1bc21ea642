//! Decides where barriers go: only between commands that touch the same memory, one writing.

use std::ops::Range;

use crate::vulkan::Barrier;

/// Past this many distinct accesses, a barrier is cheaper than searching them.
const MOST_ACCESSES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Kernel,
    Transfer,
}

/// A range of device addresses that is read or written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Access {
    start: u64,
    end: u64,
    writes: bool,
}

impl Access {
    pub fn addresses(Range { start, end }: Range<u64>, writes: bool) -> Self {
        Self { start, end, writes }
    }

    /// An image stands at an address that no buffer has. A chance meeting costs only a barrier.
    pub fn image(identity: u64, writes: bool) -> Self {
        let start = (identity | 1 << 63).min(u64::MAX - 1);
        Self::addresses(start..start + 1, writes)
    }

    pub fn anything(writes: bool) -> Self {
        Self::addresses(0..u64::MAX, writes)
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes | other.writes) & (self.start < other.end) & (other.start < self.end)
    }
}

/// The accesses since the last barrier.
#[derive(Default)]
pub(crate) struct Hazards {
    accesses: Vec<Access>,
    /// Covers them all, so that most independent commands need no search.
    hull: Option<Access>,
    has_transfers: bool,
    /// Some accesses were forgotten at a barrier that orders only kernels.
    transfers_must_wait: bool,
}

impl Hazards {
    /// Notes a command, and gives the barrier that must come before it.
    pub fn admit(&mut self, stage: Stage, accesses: &[Access]) -> Option<Barrier> {
        let conflicts = |new: &Access| {
            self.hull.is_some_and(|hull| hull.conflicts_with(new))
                && self.accesses.iter().any(|old| old.conflicts_with(new))
        };
        let needed = (stage == Stage::Transfer && self.transfers_must_wait)
            || self.accesses.len() > MOST_ACCESSES
            || accesses.iter().any(conflicts);
        let barrier = needed.then(|| {
            let full = stage == Stage::Transfer || self.has_transfers;
            self.clear();
            self.transfers_must_wait = !full;
            if full {
                Barrier::Full
            } else {
                Barrier::Kernels
            }
        });
        self.has_transfers |= stage == Stage::Transfer;
        accesses.iter().for_each(|access| self.insert(*access));
        barrier
    }

    fn insert(&mut self, access: Access) {
        // A write that was there already has just caused a barrier.
        if !access.writes && self.accesses.contains(&access) {
            return;
        }
        self.accesses.push(access);
        let hull = self.hull.get_or_insert(access);
        hull.start = hull.start.min(access.start);
        hull.end = hull.end.max(access.end);
        hull.writes |= access.writes;
    }

    /// Whether there are accesses, and all are by kernels.
    pub fn are_all_kernels(&self) -> bool {
        self.hull.is_some() && !self.has_transfers
    }

    /// Notes a full barrier, or that the device has been idle.
    pub fn clear(&mut self) {
        self.accesses.clear();
        self.hull = None;
        self.has_transfers = false;
        self.transfers_must_wait = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(hazards: &mut Hazards, stage: Stage, range: Range<u64>, writes: bool) -> bool {
        let barrier = hazards.admit(stage, &[Access::addresses(range, writes)]);
        barrier.is_some()
    }

    #[test]
    fn only_conflicts_get_barriers() {
        let hazards = &mut Hazards::default();
        assert!(!admit(hazards, Stage::Kernel, 0..8, false));
        assert!(!admit(hazards, Stage::Kernel, 0..8, false));
        assert!(!admit(hazards, Stage::Kernel, 16..24, true));
        assert!(!admit(hazards, Stage::Kernel, 8..16, true));
        assert!(admit(hazards, Stage::Kernel, 4..8, true));
    }

    #[test]
    fn a_transfer_waits_for_kernels_behind_a_narrow_barrier() {
        let hazards = &mut Hazards::default();
        admit(hazards, Stage::Kernel, 0..16, true);
        assert!(admit(hazards, Stage::Kernel, 0..4, false));
        assert!(admit(hazards, Stage::Transfer, 8..16, false));
    }
}
