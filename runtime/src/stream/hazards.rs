//! Decides where barriers go: only between commands that touch the same memory, one writing.

use std::ops::Range;

use crate::geometry::overlap;
use crate::vulkan::Barrier;

/// Past this many distinct accesses, a barrier is cheaper than searching them.
const MOST_ACCESSES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Kernel,
    Transfer,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Resource {
    /// A range of device addresses.
    Addresses(Range<u64>),
    Image(u64),
    Anything,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Access {
    pub resource: Resource,
    pub writes: bool,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && match (&self.resource, &other.resource) {
                (Resource::Addresses(first), Resource::Addresses(second)) => overlap(first, second),
                (Resource::Anything, _) | (_, Resource::Anything) => true,
                (first, second) => first == second,
            }
    }
}

/// The accesses since the last barrier.
#[derive(Default)]
pub(crate) struct Hazards {
    accesses: Vec<Access>,
    has_transfers: bool,
    /// Some accesses were forgotten at a barrier that orders only kernels.
    transfers_must_wait: bool,
}

impl Hazards {
    /// Notes a command, and gives the barrier that must come before it.
    pub fn admit(&mut self, stage: Stage, accesses: &[Access]) -> Option<Barrier> {
        let conflicts = |new: &Access| self.accesses.iter().any(|old| old.conflicts_with(new));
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
        for access in accesses {
            if !self.accesses.contains(access) {
                self.accesses.push(access.clone());
            }
        }
        barrier
    }

    /// Notes a full barrier, or that the device has been idle.
    pub fn clear(&mut self) {
        self.accesses.clear();
        self.has_transfers = false;
        self.transfers_must_wait = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(hazards: &mut Hazards, stage: Stage, range: Range<u64>, writes: bool) -> bool {
        let resource = Resource::Addresses(range);
        let barrier = hazards.admit(stage, &[Access { resource, writes }]);
        barrier.is_some()
    }

    #[test]
    fn only_conflicts_get_barriers() {
        let hazards = &mut Hazards::default();
        assert!(!admit(hazards, Stage::Kernel, 0..8, false));
        assert!(!admit(hazards, Stage::Kernel, 0..8, false));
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
