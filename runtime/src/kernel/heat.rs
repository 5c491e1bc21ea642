//! Decides when a kernel has run enough, with something staying the same, to be specialised on that.

use super::code::Code;
use super::plan::Plan;
use crate::settings::SETTINGS;

/// How many large launches make a kernel hot.
const HOT_LAUNCHES: u32 = 3;

/// What a large launch counts for.
const FULL_HEAT: u32 = 256;

/// The work-items of a large launch. Each counts as often as it repeats its instructions, up to a limit.
const LARGE_LAUNCH: u64 = 1 << 16;
const MOST_REPETITIONS: u32 = 128;

/// A software device compiles on the processors that would run the kernel, and so waits until
/// running has taken as long: twice the first run, within these nanoseconds.
const PATIENCE: [u64; 2] = [40_000_000, 2_000_000_000];

/// How much longer a value must stay the same after it has spoilt a specialisation.
const DISTRUST: u32 = 16;

/// How much a launch of some code counts. Only one thread at a time may ask of one code.
pub(super) fn heat(code: Option<&Code>, plan: &Plan) -> u32 {
    if let Some(meter) = code.and_then(|code| code.meter.as_ref()) {
        let patience = (2 * meter.first_run()).clamp(PATIENCE[0], PATIENCE[1]);
        return meter.withdraw(patience / u64::from(HOT_LAUNCHES * FULL_HEAT), FULL_HEAT);
    }
    let repetitions = code.map_or(1, |code| code.layout.repetitions.clamp(1, MOST_REPETITIONS));
    let work = plan.range.work_items().saturating_mul(repetitions.into());
    if work >= LARGE_LAUNCH { FULL_HEAT } else { 0 }
}

/// A latest value, and the heat of the launches in a row that have had it.
pub(super) struct Streak {
    pub value: u64,
    heat: u32,
    /// The heat at which the value counts as stable. It grows each time that proves wrong.
    needed: u32,
}

impl Streak {
    /// Gives `None` if the settings forbid specialising.
    pub fn new() -> Option<Self> {
        let launches = SETTINGS.specialize_after.unwrap_or(HOT_LAUNCHES);
        (launches > 0).then_some(Self {
            value: 0,
            heat: 0,
            needed: launches.saturating_mul(FULL_HEAT),
        })
    }

    pub fn is_stable(&self) -> bool {
        self.heat >= self.needed
    }

    /// Counts a launch, and tells whether the value became stable or ceased to be.
    pub fn extend(&mut self, value: u64, heat: u32) -> bool {
        let was_stable = self.is_stable();
        if value == self.value {
            self.heat = self.heat.saturating_add(heat);
            return self.is_stable() != was_stable;
        }
        if was_stable {
            self.needed = self.needed.saturating_mul(DISTRUST);
        }
        (self.value, self.heat) = (value, heat);
        was_stable || self.is_stable()
    }
}
