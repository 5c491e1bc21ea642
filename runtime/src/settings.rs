//! The table of settings. Each is an environment variable, read once, on first use.
//!
//! A value that cannot be parsed is logged and leaves the default in force.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

/// A comma-separated list.
#[derive(Debug, Default)]
pub struct List(pub Vec<String>);

impl FromStr for List {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let items = text.split(',').map(str::trim);
        let items = items.filter(|item| !item.is_empty());
        Ok(Self(items.map(str::to_lowercase).collect()))
    }
}

/// Declares an enum that parses from the given words, in any case.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $($word:literal)|+,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($variant,)+ }

        impl FromStr for $name {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text.to_lowercase().as_str() {
                    $($($word)|+ => Ok(Self::$variant),)+
                    _ => Err(concat!("expected one of", $($(" ", $word,)+)+)),
                }
            }
        }
    };
}

choice! {
    /// How much is written to the log.
    LogLevel {
        Off = "off" | "0",
        Error = "error",
        Info = "info" | "debug" | "1",
    }
}

choice! {
    /// The type that a device reports.
    DeviceType {
        Cpu = "cpu",
        Gpu = "gpu",
    }
}

choice! {
    /// A kind of device whose missing features and limits are imitated.
    Imitation {
        RaspberryPi = "raspberry-pi",
        Mobile = "mobile",
        Discrete = "discrete",
    }
}

choice! {
    /// A setting that is on or off.
    Switch {
        Off = "0" | "off",
        On = "1" | "on",
    }
}

choice! {
    /// What a device without doubles does about them.
    Doubles {
        Native = "native",
        Emulate = "emulate",
    }
}

macro_rules! settings {
    ($($(#[$doc:meta])* $variable:literal $field:ident: $type:ty,)+) => {
        /// Every setting, or `None` where the user gave none.
        #[derive(Debug)]
        pub struct Settings {
            $($(#[$doc])* pub $field: Option<$type>,)+
            /// One sentence for each variable whose value was ignored.
            pub complaints: Vec<String>,
        }

        impl Settings {
            fn from_environment() -> Self {
                let mut complaints = Vec::new();
                Self { $($field: read($variable, &mut complaints),)+ complaints }
            }
        }
    };
}

settings! {
    /// What to write to standard error.
    "CLINKER_LOG" log: LogLevel,
    /// The devices to offer, in order, each as an index or a part of its name.
    "CLINKER_DEVICE" devices: List,
    /// The type that every device reports.
    "CLINKER_DEVICE_TYPE" device_type: DeviceType,
    /// Whether a device without doubles computes them with integers.
    "CLINKER_FP64" doubles: Doubles,
    /// Vulkan features to do without.
    "CLINKER_HIDE" hidden_features: List,
    /// A preset of hidden features and lowered limits.
    "CLINKER_IMITATE" imitation: Imitation,
    /// Whether kernels check their memory accesses.
    "CLINKER_CHECK" check: Switch,
    /// A folder that receives every generated SPIR-V module.
    "CLINKER_DUMP" dump_folder: PathBuf,
    /// Where the disk cache lives.
    "CLINKER_CACHE_DIR" cache_folder: PathBuf,
    /// The disk cache's bound in MiB. Zero turns it off.
    "CLINKER_CACHE_SIZE" cache_mebibytes: u32,
    /// A file that receives a timeline.
    "CLINKER_TRACE" trace_file: PathBuf,
    /// How many microseconds a waiter spins before it blocks.
    "CLINKER_SPIN" spin_microseconds: u32,
    /// How many launches with the same integer arguments make a kernel hot. Zero means never.
    "CLINKER_SPECIALIZE_AFTER" specialize_after: u32,
    /// Whether work-items share invocations wherever they can, from the first launch on.
    "CLINKER_INTERLEAVE" interleave: Switch,
    /// Fails every Vulkan allocation from this one on, counting from 1.
    "CLINKER_FAIL_ALLOCATION" failing_allocation: u64,
    /// Loses the device at this submission or wait, counting from 1.
    "CLINKER_LOSE_DEVICE" losing_call: u64,
}

impl Settings {
    pub fn checks_accesses(&self) -> bool {
        self.check == Some(Switch::On)
    }
}

fn read<T>(variable: &str, complaints: &mut Vec<String>) -> Option<T>
where
    T: FromStr<Err: std::fmt::Display>,
{
    let value = std::env::var_os(variable).filter(|value| !value.is_empty())?;
    let parsed = match value.to_str() {
        Some(text) => text.parse().map_err(|error: T::Err| error.to_string()),
        None => Err("it is not UTF-8".to_owned()),
    };
    parsed
        .map_err(|cause| complaints.push(format!("{variable}={value:?} is ignored: {cause}")))
        .ok()
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::from_environment);
