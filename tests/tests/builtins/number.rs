//! OpenCL C's scalar types, modelled on the host. Values travel as their bits, in a `u64`.

use clinker_tests::Session;
use fastrand::Rng;
use opencl3::device::CL_FP_DENORM;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Nearest,
    TowardZero,
    Up,
    Down,
}

pub const ROUNDINGS: [(&str, Rounding); 4] = [
    ("_rte", Rounding::Nearest),
    ("_rtz", Rounding::TowardZero),
    ("_rtp", Rounding::Up),
    ("_rtn", Rounding::Down),
];

impl Rounding {
    pub fn whole(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::TowardZero => value.trunc(),
            Self::Up => value.ceil(),
            Self::Down => value.floor(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
}

pub const INTEGERS: [Integer; 8] = [
    Integer::new("char", 8),
    Integer::new("uchar", 8),
    Integer::new("short", 16),
    Integer::new("ushort", 16),
    Integer::new("int", 32),
    Integer::new("uint", 32),
    Integer::new("long", 64),
    Integer::new("ulong", 64),
];

impl Integer {
    const fn new(name: &'static str, bits: u32) -> Self {
        Self { name, bits }
    }

    pub fn min(self) -> i128 {
        if self.name.starts_with('u') {
            0
        } else {
            -(1 << (self.bits - 1))
        }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    pub fn value(self, bits: u64) -> i128 {
        (i128::from(bits) - self.min()).rem_euclid(1 << self.bits) + self.min()
    }

    pub fn wrap(self, value: i128) -> u64 {
        value.rem_euclid(1 << self.bits) as u64
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }

    /// Any bits, a number of any length, or a neighbour of a power of two; maybe negated.
    pub fn sample(self, random: &mut Rng) -> u64 {
        let shift = random.u32(..self.bits);
        let magnitude = match random.u8(..3) {
            0 => random.u64(..).into(),
            1 => i128::from(random.u64(..) >> (63 - shift)),
            _ => (1 << shift) + random.i128(-2..=2),
        };
        self.wrap(if random.bool() { magnitude } else { -magnitude })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    pub name: &'static str,
    pub bits: u32,
    pub precision: i32,
}

pub const HALF: Float = Float::new("half", 16, 11);
pub const FLOAT: Float = Float::new("float", 32, 24);
pub const DOUBLE: Float = Float::new("double", 64, 53);

/// `value * 2^exponent`, rounded once.
pub fn scale(value: f64, exponent: i32) -> f64 {
    libm::scalbn(value, exponent)
}

impl Float {
    const fn new(name: &'static str, bits: u32, precision: i32) -> Self {
        Self {
            name,
            bits,
            precision,
        }
    }

    /// The types that the device computes with.
    pub fn supported(cl: &Session) -> Vec<Self> {
        if std::env::var("CLINKER_FP64").is_ok_and(|setting| setting == "emulate") {
            assert!(cl.has_extension("cl_khr_fp64"));
        }
        let optional = [(HALF, "cl_khr_fp16"), (DOUBLE, "cl_khr_fp64")].into_iter();
        let present = optional.filter(|(_, extension)| cl.has_extension(extension));
        present.map(|(float, _)| float).chain([FLOAT]).collect()
    }

    pub fn is_flushed(self, cl: &Session) -> bool {
        let config = match self {
            HALF => cl.device.half_fp_config(),
            FLOAT => cl.device.single_fp_config(),
            _ => cl.device.double_fp_config(),
        };
        config.expect("the type is supported") & CL_FP_DENORM == 0
    }

    pub fn bias(self) -> i32 {
        (1 << (self.bits as i32 - self.precision - 1)) - 1
    }

    pub fn smallest_normal(self) -> f64 {
        scale(1.0, 1 - self.bias())
    }

    pub fn largest(self) -> f64 {
        self.value(self.infinity() - 1)
    }

    fn infinity(self) -> u64 {
        (2 * self.bias() as u64 + 1) << (self.precision - 1)
    }

    /// The exponent of the last place of a number of this size.
    pub fn last_place(self, value: f64) -> i32 {
        libm::ilogb(value).clamp(1 - self.bias(), self.bias()) - (self.precision - 1)
    }

    pub fn value(self, bits: u64) -> f64 {
        let sign = 1 << (self.bits - 1);
        let magnitude = bits & (sign - 1);
        let steps = (magnitude >> (self.precision - 1)).saturating_sub(1);
        let significand = magnitude - (steps << (self.precision - 1));
        let value = match magnitude.cmp(&self.infinity()) {
            std::cmp::Ordering::Greater => f64::NAN,
            std::cmp::Ordering::Equal => f64::INFINITY,
            _ => scale(significand as f64, steps as i32 + self.last_place(0.0)),
        };
        if bits & sign == 0 { value } else { -value }
    }

    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        let sign = u64::from(value.is_sign_negative()) << (self.bits - 1);
        if !value.is_finite() {
            return sign | self.infinity() | u64::from(value.is_nan()) << (self.precision - 2);
        }
        let place = self.last_place(value);
        let significand = rounding.whole(scale(value, -place)).abs() as u64;
        let steps = ((place - self.last_place(0.0)) as u64) << (self.precision - 1);
        let overflows = rounding.whole(0.75_f64.copysign(value)) != 0.0;
        sign | steps
            .saturating_add(significand)
            .min(self.infinity() - u64::from(!overflows))
    }

    pub fn round(self, value: f64) -> f64 {
        self.value(self.encode(value, Rounding::Nearest))
    }

    pub fn specials(self) -> Vec<u64> {
        let ordinary = [
            0.0,
            0.25,
            0.5,
            1.0,
            1.5,
            2.0,
            2.5,
            3.0,
            f64::INFINITY,
            f64::NAN,
        ];
        let extreme = [self.value(1), self.smallest_normal(), self.largest()];
        let whole = [scale(1.0, self.precision) - 1.0, scale(1.0, self.precision)];
        let values = ordinary.into_iter().chain(extreme).chain(whole);
        let signed = values.flat_map(|value| [value, -value]);
        signed
            .map(|value| self.encode(value, Rounding::Nearest))
            .collect()
    }

    /// Any bits, a number of moderate size, or a neighbour of a multiple of 1/2 or of pi/2.
    pub fn sample(self, random: &mut Rng) -> u64 {
        let mask = u64::MAX >> (64 - self.bits);
        let moderate = scale(random.f64() * 2.0 - 1.0, random.i32(-3..=11));
        let (value, nudge) = match random.u8(..8) {
            0 | 1 => return random.u64(..) & mask,
            2 => (moderate.round() / 2.0, random.i64(-2..=2)),
            3 => (moderate.round() * std::f64::consts::FRAC_PI_2, 0),
            4 => (random.f64() * 2.0, 0),
            _ => (moderate, random.i64(0..=1)),
        };
        self.encode(value, Rounding::Nearest)
            .wrapping_add_signed(nudge)
            & mask
    }
}
