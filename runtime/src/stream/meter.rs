//! Tells roughly how long a software device spends on each pipeline, from how long its batches take.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a launch takes such a device even if its kernel is empty, in nanoseconds.
const LAUNCH_TIME: u64 = 200_000;

/// The nanoseconds of one pipeline.
#[derive(Default)]
pub(crate) struct Meter {
    /// Its first run, in which the driver compiles it. Zero until then.
    first: AtomicU64,
    /// Later runs, less what has been withdrawn.
    balance: AtomicU64,
}

impl Meter {
    /// Shares a batch's time among its launches: among those that were the first of their
    /// pipelines, if there are any.
    pub(super) fn charge<'a>(launches: impl Iterator<Item = &'a Self> + Clone, time: u64) {
        let firsts = launches.clone().filter(|meter| meter.first_run() == 0);
        if let Some(share) = time.checked_div(firsts.clone().count() as u64) {
            firsts.for_each(|meter| meter.first.store(share.max(1), Relaxed));
        } else if let Some(share) = time.checked_div(launches.clone().count() as u64) {
            for meter in launches {
                (meter.balance).fetch_add(share.saturating_sub(LAUNCH_TIME), Relaxed);
            }
        }
    }

    pub fn first_run(&self) -> u64 {
        self.first.load(Relaxed)
    }

    /// Takes whole units of time from the balance, up to some number, and gives how many.
    pub fn withdraw(&self, unit: u64, most: u32) -> u32 {
        let units = (self.balance.load(Relaxed) / unit).min(most.into());
        self.balance.fetch_sub(units * unit, Relaxed);
        units as u32
    }
}
