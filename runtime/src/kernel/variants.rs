//! The code of one kernel on one device, for each variant that has been launched.
//!
//! A launch waits for the variant that it needs. When a kernel keeps being launched with the same
//! integers and sizes, or on large ranges, code that counts on that is made in the background, and is used from
//! when it is ready. Its results are the same, bit for bit.

use std::sync::{Arc, OnceLock};

use clinker_compiler::{Coarsening, Known, Layout, ParameterKind, Source, Variant};
use parking_lot::Mutex;

use super::code::Code;
use super::heat::{Streak, heat};
use super::plan::Plan;
use super::{Arguments, Entry};
use crate::settings::{SETTINGS, Switch};
use crate::{Result, worker};

/// How many variants of a kernel are kept.
const MOST_VARIANTS: usize = 64;

/// How many specialisations of one variant are ever made.
const MOST_SPECIALIZATIONS: usize = 8;

const INTEGER_TYPES: [&str; 8] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
];

/// Code that one thread makes while any others that need it wait.
type Promise = Arc<OnceLock<Result<Arc<Code>>>>;

/// The variant for a simple range, as the settings want it.
pub(super) fn variant_by_settings(local_size: [u32; 3], arguments: Vec<Known>) -> Variant {
    Variant {
        checked: SETTINGS.checks_accesses(),
        coarsening: match SETTINGS.interleave {
            Some(Switch::On) => Coarsening::Forced,
            _ => Coarsening::None,
        },
        ..Variant::new(local_size, arguments)
    }
}

#[derive(Default)]
pub(crate) struct Variants {
    /// The most recently used comes first.
    launched: Mutex<Vec<Launched>>,
    is_indifferent_to_groups: OnceLock<bool>,
}

struct Launched {
    variant: Variant,
    general: Promise,
    streaks: Vec<(Subject, Streak)>,
    specializations: Vec<Specialization>,
}

/// What code can be specialised on without having to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Integer {
        argument: usize,
    },
    GlobalSize {
        axis: u8,
    },
    /// The width of groups that run in wider ones.
    GroupWidth,
    ManyGroups,
}

/// What decides the subjects' values.
#[derive(Clone, Copy)]
struct Occasion<'a> {
    arguments: &'a Arguments,
    plan: &'a Plan,
}

impl Subject {
    fn value(self, Occasion { arguments, plan }: Occasion<'_>) -> u64 {
        match self {
            Self::Integer { argument } => arguments.integer(argument),
            Self::GlobalSize { axis } => plan.range.global[usize::from(axis)] as u64,
            Self::GroupWidth => plan.local[0].into(),
            Self::ManyGroups => plan.has_many_groups.into(),
        }
    }

    /// Whether knowing a value would change a variant's code.
    fn matters(self, value: u64, variant: &Variant, layout: Option<&Layout>) -> bool {
        match self {
            Self::Integer { .. } => true,
            Self::GlobalSize { axis } => {
                let mut fields = layout.iter().flat_map(|layout| &layout.fields);
                variant.simple_range
                    && !variant.guarded
                    && fields.any(|field| field.source == Source::GlobalSize(axis))
            }
            Self::GroupWidth => variant.narrower_groups && value < variant.local_size[0].into(),
            Self::ManyGroups => value != 0 && variant.coarsening == Coarsening::None,
        }
    }

    fn fix(self, value: u64, variant: &mut Variant) {
        match self {
            Self::Integer { argument } => variant.arguments[argument] = Known::Value(value),
            Self::GlobalSize { axis } => {
                variant.global_size[usize::from(axis)] = Some(value as u32)
            }
            Self::GroupWidth => {
                (variant.local_size[0], variant.narrower_groups) = (value as u32, false)
            }
            Self::ManyGroups => variant.coarsening = Coarsening::Gainful,
        }
    }
}

struct Specialization {
    constants: Vec<(Subject, u64)>,
    code: Promise,
}

impl Launched {
    fn new(entry: &Entry, variant: Variant) -> Self {
        let parameters = entry.signature().parameters.iter().enumerate();
        let integers = parameters.filter(|(_, parameter)| {
            matches!(parameter.kind, ParameterKind::Value { size: ..=8 })
                && INTEGER_TYPES.contains(&parameter.type_name.as_str())
        });
        let integers = integers.map(|(argument, _)| Subject::Integer { argument });
        let subjects = (integers.chain([0, 1, 2].map(|axis| Subject::GlobalSize { axis })))
            .chain([Subject::GroupWidth, Subject::ManyGroups]);
        let streaks = subjects.filter_map(|subject| Some((subject, Streak::new()?)));
        Self {
            variant,
            general: Promise::default(),
            streaks: streaks.collect(),
            specializations: Vec::new(),
        }
    }

    fn general(&self) -> Option<&Arc<Code>> {
        self.general.get()?.as_ref().ok()
    }

    /// The newest finished specialisation that suits the arguments, or else the general code.
    fn best(&self, occasion: Occasion<'_>) -> Option<&Arc<Code>> {
        let holds = |&(subject, value): &(Subject, u64)| subject.value(occasion) == value;
        let suitable = self
            .specializations
            .iter()
            .filter(|it| it.constants.iter().all(holds));
        let special = suitable.rev().find_map(|it| it.code.get()?.as_ref().ok());
        special.or(self.general())
    }

    /// Counts a launch, and starts a specialisation if the stable arguments have changed.
    fn observe(&mut self, entry: &Entry, occasion: Occasion<'_>, heat: u32) {
        let mut changed = false;
        for (subject, streak) in &mut self.streaks {
            changed |= streak.extend(subject.value(occasion), heat);
        }
        if !changed || self.specializations.len() >= MOST_SPECIALIZATIONS {
            return;
        }
        let general = self.general();
        let matters = |&(subject, value): &(Subject, u64)| {
            subject.matters(value, &self.variant, general.map(|code| &code.layout))
        };
        let stable = self.streaks.iter().filter(|(_, it)| it.is_stable());
        let constants: Vec<_> = stable
            .map(|(subject, streak)| (*subject, streak.value))
            .filter(matters)
            .collect();
        // Other constants may make a kernel fit for coarsening, by ending its loops.
        if constants == [(Subject::ManyGroups, 1)]
            && general.is_some_and(|it| !it.layout.may_coarsen)
        {
            return;
        }
        let known = |it: &Specialization| it.constants == constants;
        if constants.is_empty() || self.specializations.iter().any(known) {
            return;
        }
        let mut variant = self.variant.clone();
        for &(subject, value) in &constants {
            subject.fix(value, &mut variant);
        }
        let code = Promise::default();
        entry.make_in_background(variant, code.clone());
        self.specializations
            .push(Specialization { constants, code });
    }
}

impl Entry {
    pub(super) fn is_indifferent_to_groups(&self) -> bool {
        let known = &self.executable.variants[self.index].is_indifferent_to_groups;
        // A failure shows again when the code is made.
        let find = || {
            self.executable
                .compiled
                .is_indifferent_to_groups(self.index)
        };
        *known.get_or_init(|| find().unwrap_or(false))
    }

    fn with_launched<T>(&self, variant: &Variant, action: impl FnOnce(&mut Launched) -> T) -> T {
        let mut list = self.executable.variants[self.index].launched.lock();
        let position = list.iter().position(|it| it.variant == *variant);
        let position = position.unwrap_or_else(|| {
            list.truncate(MOST_VARIANTS - 1);
            list.push(Launched::new(self, variant.clone()));
            list.len() - 1
        });
        list[..=position].rotate_right(1);
        action(&mut list[0])
    }

    /// The code for the variant of the arguments, which is made now if there is none.
    pub(super) fn code(&self, arguments: &Arguments, plan: &Plan) -> Result<Arc<Code>> {
        let (variant, occasion) = (&arguments.variant, Occasion { arguments, plan });
        let ready = self.with_launched(variant, |launched| {
            let code = launched.best(occasion).cloned();
            if let heat @ 1.. = heat(code.as_deref(), plan) {
                launched.observe(self, occasion, heat);
            }
            code.ok_or_else(|| launched.general.clone())
        });
        ready.or_else(|promise| {
            let made = promise.get_or_init(|| Code::new(self, variant).map(Arc::new));
            if made.is_err() {
                // The cause may pass, so the next launch tries again.
                self.with_launched(variant, |launched| launched.general = Promise::default());
            }
            made.clone()
        })
    }

    /// Starts on a variant that a launch is likely to need.
    pub(super) fn prepare(&self, variant: Variant) {
        let promise = self.with_launched(&variant, |launched| launched.general.clone());
        if promise.get().is_none() {
            self.make_in_background(variant, promise);
        }
    }

    fn make_in_background(&self, variant: Variant, promise: Promise) {
        self.in_background(move |entry| {
            promise.get_or_init(|| Code::new(entry, &variant).map(Arc::new));
        });
    }

    /// Runs a job on another thread, unless the program is released or the process exits first.
    pub(super) fn in_background(&self, job: impl FnOnce(&Self) + Send + 'static) {
        let (executable, index) = (Arc::downgrade(&self.executable), self.index);
        worker::in_background(move || {
            if let Some(executable) = executable.upgrade().filter(|_| !worker::is_exiting()) {
                job(&Self { executable, index });
            }
        });
    }
}
