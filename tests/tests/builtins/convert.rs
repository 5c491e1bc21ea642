//! Conversions in every rounding mode, and the half format as storage.

use clinker_tests::Session;
use fastrand::Rng;

use crate::evaluate::{Evaluator, Input, report, sample_count};
use crate::number::{Float, HALF, INTEGERS, ROUNDINGS, Rounding, scale};

/// An expression, the width of its type, and whether a result is right for an operand.
type Case = (String, u32, Box<dyn Fn(u64, u64) -> bool>);

fn complaints(cl: &Session, operand: (&str, u32), cases: &[Case], values: &[u64]) -> Vec<String> {
    let inputs: Vec<Input> = values.iter().map(|bits| [*bits; 4]).collect();
    let expressions: Vec<_> = cases.iter().map(|case| (case.0.clone(), case.1)).collect();
    let results = Evaluator {
        cl,
        operand,
        options: "",
    }
    .run(&expressions, &inputs);
    let complaints =
        cases
            .iter()
            .zip(results)
            .filter_map(|((expression, _, is_right), results)| {
                let (input, actual) = values
                    .iter()
                    .zip(results)
                    .find(|(x, y)| !is_right(**x, *y))?;
                Some(format!(
                    "{expression} of {} {input:#x} is {actual:#x}",
                    operand.0
                ))
            });
    complaints.collect()
}

/// Rounds an integer that a double may not hold.
fn encode_integer(format: Float, value: i128, rounding: Rounding) -> u64 {
    let excess = (128 - value.abs().leading_zeros() as i32 - format.precision).max(0);
    let unit = 2 << excess;
    let (pairs, rest) = (value / unit, value % unit);
    let whole = 2.0 * pairs as f64 + rounding.whole(scale(rest as f64, -excess));
    format.encode(scale(whole, excess), rounding)
}

#[test]
fn integers_saturate_and_round() {
    let cl = Session::new();
    let mut random = Rng::with_seed(3);
    report(INTEGERS.into_iter().flat_map(|from| {
        let mut cases: Vec<Case> = Vec::new();
        for to in INTEGERS {
            let is_right = move |x, y| to.value(y) == to.saturate(from.value(x));
            cases.push((
                format!("convert_{}_sat(x)", to.name),
                to.bits,
                Box::new(is_right),
            ));
        }
        for to in Float::supported(&cl) {
            for (suffix, rounding) in ROUNDINGS {
                let is_right = move |x, y| y == encode_integer(to, from.value(x), rounding);
                cases.push((
                    format!("convert_{}{suffix}(x)", to.name),
                    to.bits,
                    Box::new(is_right),
                ));
            }
        }
        let values: Vec<_> = (0..sample_count())
            .map(|_| from.sample(&mut random))
            .collect();
        complaints(&cl, (from.name, from.bits), &cases, &values)
    }));
}

fn float_cases(cl: &Session, from: Float) -> Vec<Case> {
    let is_denormal = |format: Float, x: f64| x != 0.0 && x.abs() < format.smallest_normal();
    let flushes_input = from.is_flushed(cl);
    let mut cases: Vec<Case> = Vec::new();
    for (suffix, rounding) in ROUNDINGS {
        for to in INTEGERS {
            let is_right = move |x, y| {
                let x = from.value(x);
                to.value(y) == to.saturate(rounding.whole(x) as i128)
                    || y == 0 && flushes_input && is_denormal(from, x)
            };
            cases.push((
                format!("convert_{}_sat{suffix}(x)", to.name),
                to.bits,
                Box::new(is_right),
            ));
        }
        let mut narrow = |expression: String, to: Float, flushes_output: bool| {
            let is_right = move |x, y| {
                let (x, value) = (from.value(x), to.value(y));
                let flushed =
                    flushes_input && is_denormal(from, x) || flushes_output && is_denormal(to, x);
                y == to.encode(x, rounding)
                    || x.is_nan() && value.is_nan()
                    || flushed && value.abs() <= to.smallest_normal()
            };
            cases.push((expression, to.bits, Box::new(is_right)));
        };
        for to in Float::supported(cl) {
            narrow(
                format!("convert_{}{suffix}(x)", to.name),
                to,
                to.is_flushed(cl),
            );
        }
        if from != HALF {
            narrow(
                format!("vstore_half{suffix}(x, 0, (private half *)&h), h"),
                HALF,
                false,
            );
        }
    }
    cases
}

#[test]
fn floats_saturate_and_round() {
    let cl = Session::new();
    let mut random = Rng::with_seed(4);
    report(Float::supported(&cl).into_iter().flat_map(|from| {
        let mut values = from.specials();
        for _ in 0..sample_count() / 3 {
            let whole = INTEGERS[6].value(INTEGERS[6].sample(&mut random)) as f64;
            let half = random.u64(..0xfbff);
            let between_halves = (HALF.value(half) + HALF.value(half + 1)) / 2.0;
            let encode = |value| from.encode(value, Rounding::Nearest);
            values.extend([
                from.sample(&mut random),
                encode(whole),
                encode(between_halves) ^ random.u64(..2),
            ]);
        }
        complaints(
            &cl,
            (from.name, from.bits),
            &float_cases(&cl, from),
            &values,
        )
    }));
}

#[test]
fn every_half_loads_exactly() {
    let is_right = |x, y| {
        let (expected, actual) = (HALF.value(x) as f32, f32::from_bits(y as u32));
        expected.to_bits() == actual.to_bits() || expected.is_nan() && actual.is_nan()
    };
    let case: Case = (
        "vload_half(0, (private half *)&x)".into(),
        32,
        Box::new(is_right),
    );
    let values: Vec<u64> = (0..1 << 16).collect();
    report(complaints(
        &Session::new(),
        ("ushort", 16),
        &[case],
        &values,
    ));
}
