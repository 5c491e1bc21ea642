//! The integer functions, on every type.

use clinker_tests::Session;
use fastrand::Rng;

use crate::evaluate::{Evaluator, MODERN, report, sample_count};
use crate::number::{INTEGERS, Integer};

/// An expression, and its value before it wraps.
type Case = (&'static str, fn(Integer, [i128; 3]) -> i128);

/// The bit field that the cases use starts at bit 2 and has `z & 3` bits.
const CASES: &[Case] = &[
    ("abs(x)", |_, [x, _, _]| x.abs()),
    ("abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
    ("add_sat(x, y)", |t, [x, y, _]| t.saturate(x + y)),
    ("sub_sat(x, y)", |t, [x, y, _]| t.saturate(x - y)),
    ("hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| {
        x.clamp(y.min(z), y.max(z))
    }),
    ("mul_hi(x, y)", |t, [x, y, _]| x.wrapping_mul(y) >> t.bits),
    ("mad_hi(x, y, z)", |t, [x, y, z]| {
        (x.wrapping_mul(y) >> t.bits) + z
    }),
    ("mad_sat(x, y, z)", |t, [x, y, z]| {
        t.saturate(x.saturating_mul(y).saturating_add(z))
    }),
    ("(T)(x / (y | 2))", |_, [x, y, _]| x / (y | 2)),
    ("(T)(x % (y | 2))", |_, [x, y, _]| x % (y | 2)),
    ("popcount(x)", |t, [x, _, _]| t.wrap(x).count_ones().into()),
    ("clz(x)", |t, [x, _, _]| {
        (t.wrap(x).leading_zeros() + t.bits - 64).into()
    }),
    ("ctz(x)", |t, [x, _, _]| {
        x.trailing_zeros().min(t.bits).into()
    }),
    ("bit_reverse(x)", |t, [x, _, _]| {
        x.reverse_bits() >> (128 - t.bits)
    }),
    ("bitselect(x, y, z)", |_, [x, y, z]| x & !z | y & z),
    ("rotate(x, y)", |t, [x, y, _]| {
        let shifted = i128::from(t.wrap(x)) << y.rem_euclid(t.bits.into());
        shifted | shifted >> t.bits
    }),
    (
        "bitfield_extract_unsigned(x, 2u, (uint)z & 3)",
        |_, [x, _, z]| x >> 2 & ((1 << (z & 3)) - 1),
    ),
    (
        "bitfield_extract_signed(x, 2u, (uint)z & 3)",
        |_, [x, _, z]| match z & 3 {
            0 => 0,
            count => x << (126 - count) >> (128 - count),
        },
    ),
    ("bitfield_insert(x, y, 2u, (uint)z & 3)", |_, [x, y, z]| {
        let mask = ((1 << (z & 3)) - 1) << 2;
        x & !mask | y << 2 & mask
    }),
];

const WORD_CASES: &[Case] = &[
    ("dot(as_uchar4(x), as_uchar4(y))", |_, [x, y, _]| {
        dot(x, INTEGERS[1], y, INTEGERS[1])
    }),
    ("dot(as_char4(x), as_char4(y))", |_, [x, y, _]| {
        dot(x, INTEGERS[0], y, INTEGERS[0])
    }),
    ("dot(as_uchar4(x), as_char4(y))", |_, [x, y, _]| {
        dot(x, INTEGERS[1], y, INTEGERS[0])
    }),
    (
        "dot_acc_sat(as_char4(x), as_uchar4(y), z)",
        |t, [x, y, z]| t.saturate(dot(x, INTEGERS[0], y, INTEGERS[1]) + z),
    ),
    ("mad24(x >> 8, y >> 8, z)", |_, [x, y, z]| {
        (x >> 8) * (y >> 8) + z
    }),
    ("upsample((short)x, (ushort)y)", |_, [x, y, _]| {
        x << 16 | y & 0xffff
    }),
];

fn dot(x: i128, x_lane: Integer, y: i128, y_lane: Integer) -> i128 {
    let product =
        |shift: u32| x_lane.value((x >> shift) as u64) * y_lane.value((y >> shift) as u64);
    [0, 8, 16, 24].map(product).iter().sum()
}

fn complaints(cl: &Session, integer: Integer, cases: &[Case]) -> Vec<String> {
    let mut random = Rng::with_seed(2);
    let sample = |_| [(); 4].map(|()| integer.sample(&mut random));
    let inputs: Vec<_> = (0..sample_count()).map(sample).collect();
    let evaluator = Evaluator {
        cl,
        operand: (integer.name, integer.bits),
        options: MODERN,
    };
    let expressions: Vec<_> = cases
        .iter()
        .map(|case| (case.0.into(), integer.bits))
        .collect();

    let results = cases.iter().zip(evaluator.run(&expressions, &inputs));
    let complaints = results.filter_map(|((expression, reference), results)| {
        inputs.iter().zip(results).find_map(|(input, actual)| {
            let operands = [0, 1, 2].map(|index| integer.value(input[index]));
            let expected = integer.wrap(reference(integer, operands));
            let overflows = expression.contains("| 2") && operands[1] | 2 == -1;
            (actual != expected && !overflows).then(|| {
                format!(
                    "{} {expression} is {actual:#x}, not {expected:#x}, at {operands:?}",
                    integer.name
                )
            })
        })
    });
    complaints.collect()
}

#[test]
fn every_type_agrees_with_wide_arithmetic() {
    let cl = Session::new();
    report(
        INTEGERS
            .iter()
            .flat_map(|integer| complaints(&cl, *integer, CASES)),
    );
}

#[test]
fn functions_on_packed_words_agree_with_wide_arithmetic() {
    report(complaints(&Session::new(), INTEGERS[4], WORD_CASES));
}
