//! What every workload uses: the device, a clock, data and checks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use clinker_tests::Session;
use rustix::time::{ClockId, clock_gettime};

/// How long a workload runs before it is timed, so that clocks and caches settle.
const WARM_UP: Duration = Duration::from_millis(150);
/// How long it is timed for, unless it has too few samples by then.
const MEASUREMENT: Duration = Duration::from_millis(150);
const FEWEST_SAMPLES: usize = 5;

pub struct Bench {
    pub cl: Session,
    only: Vec<String>,
    small: bool,
}

impl Bench {
    /// Opens the device, and starts the report with its name.
    pub fn new(only: Vec<String>, small: bool) -> Self {
        let cl = Session::new();
        let describe = |text: Result<String, _>| text.unwrap_or_default();
        println!(
            "{}, driver {}",
            describe(cl.device.name()),
            describe(cl.device.driver_version())
        );
        Self { cl, only, small }
    }

    /// Reports the seconds that `measure` gives, or a failure if it panics.
    pub fn row(&self, group: &str, name: &str, measure: impl FnOnce() -> f64) {
        if self.only.is_empty()
            || self
                .only
                .iter()
                .any(|only| group.contains(only) || name.contains(only))
        {
            let outcome = catch_unwind(AssertUnwindSafe(measure));
            println!(
                "{group}\t{name}\t{}",
                outcome.map_or("failed".to_owned(), |seconds| seconds.to_string())
            );
        }
    }

    /// The size for a GPU or for a software device.
    pub fn size(&self, large: usize, small: usize) -> usize {
        if self.small { small } else { large }
    }
}

/// The clock of [`seconds`], where that is not the monotonic one.
pub static CLOCK: OnceLock<ClockId> = OnceLock::new();

pub fn seconds(work: impl FnOnce()) -> f64 {
    let clock = *CLOCK.get().unwrap_or(&ClockId::Monotonic);
    let start = clock_gettime(clock);
    work();
    let elapsed = Duration::try_from(clock_gettime(clock) - start);
    elapsed.unwrap_or_default().as_secs_f64()
}

/// The median of the samples that `sample` gives once it is warm.
pub fn median(mut sample: impl FnMut() -> f64) -> f64 {
    sample();
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        sample();
    }
    let (start, mut samples) = (Instant::now(), Vec::new());
    while start.elapsed() < MEASUREMENT || samples.len() < FEWEST_SAMPLES {
        samples.push(sample());
    }
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median time that `work` takes.
pub fn time(mut work: impl FnMut()) -> f64 {
    median(|| seconds(&mut work))
}

/// Random words, which are the same for a seed in every run.
pub fn words(length: usize, seed: u64) -> Vec<u32> {
    let mut words = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut words));
    words
}

/// The bytes of such words.
pub fn bytes(length: usize, seed: u64) -> Vec<u8> {
    bytemuck::pod_collect_to_vec(&words(length / 4, seed))
}

/// Random numbers from 0 up to 1.
pub fn floats(length: usize, seed: u64) -> Vec<f32> {
    words(length, seed)
        .into_iter()
        .map(|word| (word >> 8) as f32 / (1 << 24) as f32)
        .collect()
}

/// Both ends of a range, and places all over it. The host is too slow to compute every result.
fn sampled(length: usize) -> impl Iterator<Item = usize> {
    let mut random = fastrand::Rng::with_seed(1);
    [0, length - 1]
        .into_iter()
        .chain((0..256).map(move |_| random.usize(..length)))
}

pub fn check_equal<T: PartialEq + std::fmt::Debug>(results: &[T], expected: impl Fn(usize) -> T) {
    for index in sampled(results.len()) {
        assert_eq!(results[index], expected(index), "at index {index}");
    }
}

/// Allows for the rounding of long sums: a relative error, or an absolute one below 1.
pub fn check_close<T: Copy + Into<f64>>(
    results: &[T],
    tolerance: f64,
    expected: impl Fn(usize) -> f64,
) {
    for index in sampled(results.len()) {
        let (result, expected) = (results[index].into(), expected(index));
        assert!(
            (result - expected).abs() <= tolerance * expected.abs().max(1.0),
            "{result} at index {index} should be {expected}"
        );
    }
}
