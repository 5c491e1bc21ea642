//! The one clock behind profiling, the device and host timers, and the trace.

use std::sync::LazyLock;
use std::time::Instant;

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Monotonic nanoseconds. Never zero, which applications take for a missing reading.
pub fn now() -> u64 {
    ORIGIN.elapsed().as_nanos() as u64 + 1
}

/// Places a device's timestamps on the host's clock.
///
/// A batch cannot start before it was submitted, nor end after it was seen to be done. The offset
/// between the clocks moves just enough to keep both true, which follows drift without any
/// Vulkan extension and leaves durations exact.
#[derive(Default)]
pub(crate) struct Calibration {
    offset: Option<i128>,
    latest: u64,
}

impl Calibration {
    /// Converts one batch's device timestamps, in nanoseconds and in order, to host time.
    pub fn convert(&mut self, timestamps: &mut [u64], submitted: u64, seen_done: u64) {
        let (Some(&first), Some(&last)) = (timestamps.first(), timestamps.last()) else {
            return;
        };
        let least = i128::from(submitted.max(self.latest)) - i128::from(first);
        let most = i128::from(seen_done) - i128::from(last);
        let offset = self.offset.unwrap_or(least).min(most).max(least);
        self.offset = Some(offset);
        for timestamp in timestamps {
            let converted = (i128::from(*timestamp) + offset).max(0) as u64;
            self.latest = converted.max(self.latest + 1);
            *timestamp = self.latest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Calibration;

    #[test]
    fn durations_survive_and_stay_between_submission_and_completion() {
        let mut calibration = Calibration::default();
        let mut first = [9_000_000, 9_000_400];
        calibration.convert(&mut first, 1000, 2000);
        assert_eq!(first, [1000, 1400]);

        let mut drifted = [9_005_000, 9_005_300];
        calibration.convert(&mut drifted, 3000, 4000);
        assert_eq!(drifted, [3700, 4000]);
    }
}
