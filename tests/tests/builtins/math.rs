//! The math functions, against the full profile's bounds and special cases.
//!
//! References are correctly rounded doubles, so the errors of double functions are known to half a
//! unit. `--nocapture` shows the worst error of each function.

use clinker_tests::Session;
use fastrand::Rng;
use pxfm::*;

use crate::evaluate::{Evaluator, Input, report, sample_count};
use crate::number::{DOUBLE, FLOAT, Float, HALF, Rounding, scale};

#[derive(Clone, Copy, Debug)]
struct Operands {
    x: f64,
    y: f64,
    z: f64,
    n: i32,
    format: Float,
}

/// An expression, its bound in ULP for `float` and `double` (0 for correct rounding), and its value.
type Case = (&'static str, f64, fn(Operands) -> f64);

const EXACT: &[Case] = &[
    ("x + y", 0.0, |v| v.x + v.y),
    ("x - y", 0.0, |v| v.x - v.y),
    ("x * y", 0.0, |v| v.x * v.y),
    ("fabs(x)", 0.0, |v| v.x.abs()),
    ("floor(x)", 0.0, |v| v.x.floor()),
    ("ceil(x)", 0.0, |v| v.x.ceil()),
    ("trunc(x)", 0.0, |v| v.x.trunc()),
    ("rint(x)", 0.0, |v| v.x.round_ties_even()),
    ("round(x)", 0.0, |v| v.x.round()),
    ("copysign(x, y)", 0.0, |v| v.x.copysign(v.y)),
    ("fdim(x, y)", 0.0, |v| libm::fdim(v.x, v.y)),
    ("fabs(fmax(x, y))", 0.0, |v| v.x.max(v.y).abs()),
    ("fabs(fmin(x, y))", 0.0, |v| v.x.min(v.y).abs()),
    ("fabs(maxmag(x, y))", 0.0, |v| v.x.abs().max(v.y.abs())),
    ("fabs(minmag(x, y))", 0.0, |v| v.x.abs().min(v.y.abs())),
    ("fma(x, y, z)", 0.0, fma),
    ("fma(x, y, -(x * y))", 0.0, |v| {
        fma(Operands {
            z: -v.format.round(v.x * v.y),
            ..v
        })
    }),
    ("ldexp(x, n)", 0.0, |v| scale(v.x, v.n)),
    ("frexp(x, &k)", 0.0, |v| libm::frexp(v.x).0),
    ("frexp(x, &k), (T)k", 0.0, |v| libm::frexp(v.x).1.into()),
    ("logb(x)", 0.0, logb),
    ("modf(x, &t)", 0.0, |v| libm::modf(v.x).0),
    ("modf(x, &t), t", 0.0, |v| v.x.trunc()),
    ("fract(x, &t)", 0.0, fract),
    ("nextafter(x, y)", 0.0, nextafter),
    ("fmod(x, y)", 0.0, |v| v.x % v.y),
    ("remainder(x, y)", 0.0, |v| libm::remainder(v.x, v.y)),
    ("remquo(x, y, &k), (T)(k % 128)", 0.0, |v| {
        (libm::remquo(v.x, v.y).1 % 128).into()
    }),
];

const ROOTS: &[Case] = &[
    ("x / y", 2.5, |v| v.x / v.y),
    ("sqrt(x)", 3.0, |v| v.x.sqrt()),
    ("rsqrt(x)", 2.0, |v| {
        if v.x == 0.0 { 1.0 / v.x } else { f_rsqrt(v.x) }
    }),
    ("cbrt(x)", 2.0, |v| f_cbrt(v.x)),
    ("hypot(x, y)", 4.0, |v| v.x.hypot(v.y)),
];

const ROUNDED: &[Case] = &[
    ("x / y", 0.0, |v| v.x / v.y),
    ("sqrt(x)", 0.0, |v| v.x.sqrt()),
];

const EXPONENTIAL: &[Case] = &[
    ("exp(x)", 3.0, |v| f_exp(v.x)),
    ("exp2(x)", 3.0, |v| f_exp2(v.x)),
    ("exp10(x)", 3.0, |v| f_exp10(v.x)),
    ("expm1(x)", 3.0, |v| f_expm1(v.x)),
    ("log(x)", 3.0, |v| f_log(v.x)),
    ("log2(x)", 3.0, |v| f_log2(v.x)),
    ("log10(x)", 3.0, |v| f_log10(v.x)),
    ("log1p(x)", 2.0, |v| f_log1p(v.x)),
    ("sinh(x)", 4.0, |v| f_sinh(v.x)),
    ("cosh(x)", 4.0, |v| f_cosh(v.x)),
    ("tanh(x)", 5.0, |v| f_tanh(v.x)),
    ("asinh(x)", 4.0, |v| f_asinh(v.x)),
    ("acosh(x)", 4.0, |v| f_acosh(v.x)),
    ("atanh(x)", 5.0, |v| f_atanh(v.x)),
    ("pow(x, y)", 16.0, |v| f_pow(v.x, v.y)),
    ("powr(x, y)", 16.0, powr),
    ("pown(x, n)", 16.0, |v| f_pow(v.x, v.n.into())),
    ("rootn(x, n)", 16.0, rootn),
];

const TRIGONOMETRIC: &[Case] = &[
    ("sin(x)", 4.0, |v| f_sin(v.x)),
    ("cos(x)", 4.0, |v| f_cos(v.x)),
    ("tan(x)", 5.0, |v| f_tan(v.x)),
    ("sincos(x, &t), t", 4.0, |v| f_cos(v.x)),
    ("sinpi(x)", 4.0, sinpi),
    ("cospi(x)", 4.0, cospi),
    ("tanpi(x)", 6.0, tanpi),
    ("asin(x)", 4.0, |v| f_asin(v.x)),
    ("acos(x)", 4.0, |v| f_acos(v.x)),
    ("atan(x)", 5.0, |v| f_atan(v.x)),
    ("atan2(x, y)", 6.0, |v| v.x.atan2(v.y)),
    ("asinpi(x)", 5.0, |v| f_asinpi(v.x)),
    ("acospi(x)", 5.0, |v| f_acospi(v.x)),
    ("atanpi(x)", 5.0, |v| f_atanpi(v.x)),
    ("atan2pi(x, y)", 6.0, |v| {
        v.x.atan2(v.y) / std::f64::consts::PI
    }),
    ("degrees(x)", 2.0, |v| v.x.to_degrees()),
    ("radians(x)", 2.0, |v| v.x.to_radians()),
];

/// The specification sets no bound for `lgamma`, so it is held to one where it has no cancellation.
const SPECIAL: &[Case] = &[
    ("erf(x)", 16.0, |v| libm::erf(v.x)),
    ("erfc(x)", 16.0, |v| libm::erfc(v.x)),
    ("tgamma(x)", 16.0, |v| libm::tgamma(v.x)),
    ("lgamma(fabs(x))", 16.0, |v| libm::lgamma(v.x.abs())),
];

fn fma(
    Operands {
        x, y, z, format, ..
    }: Operands,
) -> f64 {
    let sum = x.mul_add(y, z);
    if format == DOUBLE || !sum.is_finite() {
        return sum;
    }
    // The product is exact, so an inexact sum can be rounded to odd before it is narrowed.
    let share = sum - x * y;
    let error = (x * y - (sum - share)) + (z - share);
    match error != 0.0 && sum.to_bits() & 1 == 0 {
        true => libm::nextafter(sum, error * f64::INFINITY),
        false => sum,
    }
}

fn logb(Operands { x, .. }: Operands) -> f64 {
    if x == 0.0 || !x.is_finite() {
        x.abs().log2()
    } else {
        libm::ilogb(x).into()
    }
}

fn fract(Operands { x, format, .. }: Operands) -> f64 {
    match x == 0.0 || x.is_infinite() {
        true => 0.0_f64.copysign(x),
        false => (x - x.floor()).clamp(0.0, 1.0 - scale(1.0, -format.precision)),
    }
}

fn nextafter(Operands { x, y, format, .. }: Operands) -> f64 {
    let rounding = if y > x { Rounding::Up } else { Rounding::Down };
    format.value(format.encode(libm::nextafter(x, y), rounding))
}

fn powr(Operands { x, y, .. }: Operands) -> f64 {
    if (y * x.ln()).is_nan() {
        f64::NAN
    } else {
        f_pow(x.abs(), y)
    }
}

fn rootn(Operands { x, n, .. }: Operands) -> f64 {
    if n == 0 || x < 0.0 && n % 2 == 0 {
        return f64::NAN;
    }
    let inverse = 1.0 / f64::from(n);
    let mut root = f_pow(x.abs(), inverse);
    if root.is_normal() {
        let inverse_error = inverse.mul_add(-f64::from(n), 1.0) * inverse;
        root = root.mul_add(inverse_error * x.abs().ln(), root);
    }
    if n % 2 == 0 { root } else { root.copysign(x) }
}

fn sinpi(Operands { x, .. }: Operands) -> f64 {
    if x % 1.0 == 0.0 {
        0.0_f64.copysign(x)
    } else {
        f_sinpi(x)
    }
}

fn cospi(Operands { x, .. }: Operands) -> f64 {
    if x.abs() % 1.0 == 0.5 {
        0.0
    } else {
        f_cospi(x % 2.0)
    }
}

fn tanpi(operands: Operands) -> f64 {
    match operands.x % 0.5 == 0.0 {
        true => sinpi(operands) / cospi(operands),
        false => f_tanpi(operands.x),
    }
}

/// Doubles whose square roots are nearly halfway between two others: the squares of the 54-bit
/// numbers that end, modulo 2^54, in a small rest.
fn hardest_squares() -> impl Iterator<Item = f64> {
    (-32..32_i128).flat_map(|eighth| {
        let lift = |root: i128, bit: u32| match (root * root - (8 * eighth + 1)) >> bit & 1 {
            0 => root,
            _ => root + (1 << (bit - 1)),
        };
        let root = (3..54).fold(1, lift);
        [(1 << 53) + root, (1 << 54) - root].map(|halfway| (halfway * halfway) as f64)
    })
}

fn inputs(format: Float) -> Vec<Input> {
    let mut random = Rng::with_seed(1);
    let specials = format.specials();
    let mut inputs = Vec::new();
    for &x in &specials {
        for &y in &specials {
            let z = specials[random.usize(..specials.len())];
            inputs.push([x, y, z, random.i64(-4..=4) as u64]);
        }
    }
    if format == DOUBLE {
        inputs.extend(hardest_squares().map(|x| [x.to_bits(); 4]));
    }
    for index in 0..sample_count() {
        let [x, mut y, z] = [(); 3].map(|()| format.sample(&mut random));
        // Powers are hardest just before they overflow or underflow.
        if index % 4 == 0 {
            let exponent = f64::from(format.bias()) * (2.0 * random.f64() - 1.0);
            y = format.encode(exponent / format.value(x).abs().log2(), Rounding::Nearest);
        }
        inputs.push([x, y, z, (random.i32(..) >> random.u32(..32)) as u64]);
    }
    inputs
}

/// The distance in ULP, which is infinite for the wrong special value or sign of zero.
fn error(format: Float, actual: f64, exact: f64, bound: f64) -> f64 {
    let exact = if bound == 0.0 {
        format.round(exact)
    } else {
        exact
    };
    let same = actual.to_bits() == exact.to_bits() || actual.is_nan() && exact.is_nan();
    if same || actual.is_infinite() && actual == format.round(exact) {
        return 0.0;
    }
    let place = format.last_place(exact);
    // An infinity counts as the number after the largest.
    let limit = scale(1.0, format.bias() + 1 - place);
    let distance =
        scale(actual, -place).clamp(-limit, limit) - scale(exact, -place).clamp(-limit, limit);
    match distance.is_nan() || actual == 0.0 && exact == 0.0 {
        true => f64::INFINITY,
        false => distance.abs(),
    }
}

/// The least error, given that the device may flush any denormal operand or result.
fn error_with_flushing(operands: Operands, actual: f64, (_, bound, reference): Case) -> f64 {
    let smallest = operands.format.smallest_normal();
    let errors = (0..27).map(|choice: u32| {
        let flush = |value: f64, place: u32| match (value.abs() < smallest, choice / place % 3) {
            (true, 1) => 0.0,
            (true, 2) => -0.0,
            _ => value,
        };
        let (x, y, z) = (
            flush(operands.x, 1),
            flush(operands.y, 3),
            flush(operands.z, 9),
        );
        let exact = reference(Operands {
            x,
            y,
            z,
            ..operands
        });
        match actual == 0.0 && exact.abs() <= smallest * 1.00001 {
            true => 0.0,
            false => error(operands.format, actual, exact, bound),
        }
    });
    errors.fold(f64::INFINITY, f64::min)
}

fn check(cases: &[Case], options: &str) {
    let cl = Session::new();
    let formats = Float::supported(&cl).into_iter();
    let formats = formats.filter(|format| options.is_empty() || *format == FLOAT);
    report(formats.flat_map(|format| complaints(&cl, format, cases, options)));
}

fn complaints(cl: &Session, format: Float, cases: &[Case], options: &str) -> Vec<String> {
    let (inputs, flushed) = (inputs(format), format.is_flushed(cl));
    let evaluator = Evaluator {
        cl,
        operand: (format.name, format.bits),
        options,
    };
    let expressions: Vec<_> = cases
        .iter()
        .map(|case| (case.0.into(), format.bits))
        .collect();
    let results = expressions
        .chunks(if format == DOUBLE { 1 } else { 6 })
        .flat_map(|chunk| evaluator.run(chunk, &inputs));

    let mut complaints = Vec::new();
    for (&(expression, bound, reference), results) in cases.iter().zip(results) {
        // Its addend is flushed on the way, which the reference cannot know.
        if flushed && expression.contains("-(x * y)") {
            continue;
        }
        let bound = match format {
            DOUBLE if ROUNDED.iter().any(|case| case.0 == expression) => 0.0,
            HALF => bound.min(1.0),
            _ => bound,
        };
        let measured = inputs.iter().zip(results).map(|(input, bits)| {
            let [x, y, z] = [0, 1, 2].map(|index| format.value(input[index]));
            let operands = Operands {
                x,
                y,
                z,
                n: input[3] as i32,
                format,
            };
            let actual = format.value(bits);
            let mut distance = error(format, actual, reference(operands), bound);
            if flushed && distance > bound {
                distance = error_with_flushing(operands, actual, (expression, bound, reference));
            }
            (distance, operands, actual)
        });
        let (worst, at, actual) = measured.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{} {expression}: {worst:.2} of {bound} ULP", format.name);
        if worst > bound {
            complaints.push(format!(
                "{} {expression} is {actual:e}, {worst:.3e} ULP from {:e}, at x={:e} y={:e} z={:e} n={}",
                format.name, reference(at), at.x, at.y, at.z, at.n
            ));
        }
    }
    complaints
}

#[test]
fn exact_functions_round_correctly() {
    check(EXACT, "");
}

#[test]
fn division_and_roots_meet_their_bounds() {
    check(ROOTS, "");
}

#[test]
fn division_and_square_root_round_correctly_on_request() {
    check(ROUNDED, "-cl-fp32-correctly-rounded-divide-sqrt");
}

#[test]
fn exponential_functions_meet_their_bounds() {
    check(EXPONENTIAL, "");
}

#[test]
fn trigonometric_functions_meet_their_bounds() {
    check(TRIGONOMETRIC, "");
}

#[test]
fn error_and_gamma_functions_meet_their_bounds() {
    check(SPECIAL, "");
}
