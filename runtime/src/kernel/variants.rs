//! The code of one kernel on one device, for each variant that has been launched.
//!
//! A launch waits for the variant that it needs. When a kernel keeps being launched with the same
//! integers and sizes, or on large ranges, code that counts on that is made in the background, and is used from
//! when it is ready. Its results are the same, bit for bit.

use std::sync::{Arc, OnceLock};

use clinker_compiler::{Known, Layout, ParameterKind, Source, Variant};
use parking_lot::Mutex;

use super::code::Code;
use super::plan::Plan;
use super::{Arguments, Entry};
use crate::settings::SETTINGS;
use crate::stream::Weight;
use crate::{Result, worker};

/// How many variants of a kernel are kept.
const MOST_VARIANTS: usize = 64;

/// How many specialisations of one variant are ever made.
const MOST_SPECIALIZATIONS: usize = 8;

/// How many heavy launches make a kernel hot. A software device compiles on the processors that
/// would run the kernel, and so waits for more.
const HOT_ON_GPU: u32 = 3;
const HOT_ON_SOFTWARE: u32 = 32;

/// How much longer an argument must stay the same after it has spoilt a specialisation.
const DISTRUST: u32 = 16;

const INTEGER_TYPES: [&str; 8] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
];

/// Code that one thread makes while any others that need it wait.
type Promise = Arc<OnceLock<Result<Arc<Code>>>>;

#[derive(Default)]
pub(crate) struct Variants {
    /// The most recently used comes first.
    launched: Mutex<Vec<Launched>>,
    is_indifferent_to_groups: OnceLock<bool>,
}

struct Launched {
    variant: Variant,
    general: Promise,
    streaks: Vec<Streak>,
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
            Self::ManyGroups => value != 0,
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
            Self::ManyGroups => variant.many_groups = true,
        }
    }
}

/// A subject's latest value, and how many heavy launches in a row have had it.
struct Streak {
    subject: Subject,
    value: u64,
    length: u32,
    /// The length at which the argument counts as stable. It grows each time that proves wrong.
    needed: u32,
}

impl Streak {
    fn is_stable(&self) -> bool {
        self.length >= self.needed
    }

    /// Counts a launch, and tells whether the argument became stable or ceased to be.
    fn extend(&mut self, value: u64) -> bool {
        if value == self.value {
            self.length = self.length.saturating_add(1);
            return self.length == self.needed;
        }
        let was_stable = self.is_stable();
        if was_stable {
            self.needed = self.needed.saturating_mul(DISTRUST);
        }
        (self.value, self.length) = (value, 1);
        was_stable || self.is_stable()
    }
}

struct Specialization {
    constants: Vec<(Subject, u64)>,
    code: Promise,
}

impl Launched {
    fn new(entry: &Entry, variant: Variant) -> Self {
        let software = entry.device().adapter.is_software();
        let usual = if software {
            HOT_ON_SOFTWARE
        } else {
            HOT_ON_GPU
        };
        let needed = SETTINGS.specialize_after.unwrap_or(usual);
        let parameters = entry.signature().parameters.iter().enumerate();
        let integers = parameters.filter(|(_, parameter)| {
            matches!(parameter.kind, ParameterKind::Value { size: ..=8 })
                && INTEGER_TYPES.contains(&parameter.type_name.as_str())
        });
        let integers = integers.map(|(argument, _)| Subject::Integer { argument });
        let subjects = (integers.chain([0, 1, 2].map(|axis| Subject::GlobalSize { axis })))
            .chain([Subject::GroupWidth, Subject::ManyGroups]);
        let streaks = subjects.filter(|_| needed > 0).map(|subject| Streak {
            subject,
            value: 0,
            length: 0,
            needed,
        });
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

    /// The newest finished specialisation that suits the arguments.
    fn specialized(&self, occasion: Occasion<'_>) -> Option<&Arc<Code>> {
        let holds = |&(subject, value): &(Subject, u64)| subject.value(occasion) == value;
        let suitable = self
            .specializations
            .iter()
            .filter(|it| it.constants.iter().all(holds));
        suitable.rev().find_map(|it| it.code.get()?.as_ref().ok())
    }

    /// Counts a heavy launch, and starts a specialisation if the stable arguments have changed.
    fn observe(&mut self, entry: &Entry, occasion: Occasion<'_>) {
        let mut changed = false;
        for streak in &mut self.streaks {
            changed |= streak.extend(streak.subject.value(occasion));
        }
        if !changed || self.specializations.len() >= MOST_SPECIALIZATIONS {
            return;
        }
        let general = self.general();
        let matters = |&(subject, value): &(Subject, u64)| {
            subject.matters(value, &self.variant, general.map(|code| &code.layout))
        };
        let stable = self.streaks.iter().filter(|streak| streak.is_stable());
        let constants: Vec<_> = stable
            .map(|it| (it.subject, it.value))
            .filter(matters)
            .collect();
        // Other constants may make a kernel light, by ending its loops.
        if constants == [(Subject::ManyGroups, 1)] && general.is_some_and(|it| !it.layout.is_light)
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
    pub(super) fn code(
        &self,
        arguments: &Arguments,
        plan: &Plan,
        weight: Weight,
    ) -> Result<Arc<Code>> {
        let (variant, occasion) = (&arguments.variant, Occasion { arguments, plan });
        let ready = self.with_launched(variant, |launched| {
            if weight == Weight::Heavy {
                launched.observe(self, occasion);
            }
            let code = launched.specialized(occasion).or(launched.general());
            code.cloned().ok_or_else(|| launched.general.clone())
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
