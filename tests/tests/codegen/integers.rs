//! Integer operators at every width, which are lowered to 32 bits where the device needs it.

use clinker_tests::Session;

/// Each operator, and its exact result for operands that are extended already.
type Operator = (&'static str, fn(i128, i128, u32) -> i128);

const OPERATORS: [Operator; 20] = [
    ("a + b", |a, b, _| a + b),
    ("a - b", |a, b, _| a - b),
    ("a * b", |a, b, _| a.wrapping_mul(b)),
    ("a / (b | (T)2)", |a, b, _| a / (b | 2)),
    ("a % (b | (T)2)", |a, b, _| a % (b | 2)),
    ("a / (T)8", |a, _, _| a / 8),
    ("a / (T)7", |a, _, _| a / 7),
    ("a / (T)100", |a, _, _| a / 100),
    ("a % (T)8", |a, _, _| a % 8),
    ("a % (T)121", |a, _, _| a % 121),
    ("a << b", |a, b, bits| a << (b as u32 % bits)),
    ("a >> b", |a, b, bits| a >> (b as u32 % bits)),
    ("a >> (T)3", |a, _, _| a >> 3),
    ("rotate(a, (T)1)", |a, _, bits| rotate(a, 1, bits)),
    ("rotate(a, (T)32)", |a, _, bits| rotate(a, 32, bits)),
    ("rotate(a, (T)45)", |a, _, bits| rotate(a, 45, bits)),
    ("a < b", |a, b, _| -i128::from(a < b)),
    ("a >= b", |a, b, _| -i128::from(a >= b)),
    ("a == b", |a, b, _| -i128::from(a == b)),
    ("max(a, b) ^ ~min(a, b)", |a, b, _| a.max(b) ^ !a.min(b)),
];

fn rotate(value: i128, count: u32, bits: u32) -> i128 {
    let (value, count) = (value & ((1 << bits) - 1), count % bits);
    value << count | value >> (bits - count)
}

/// On vectors, since C would promote narrow scalars to `int`.
fn check_operators(name: &str, bits: u32, signed: bool) {
    let extend = |value: i128| {
        if signed {
            value << (128 - bits) >> (128 - bits)
        } else {
            value & ((1 << bits) - 1)
        }
    };
    let mut random = fastrand::Rng::with_seed(bits.into());
    let edges = [
        0,
        1,
        -1,
        7,
        31,
        32,
        33,
        (1 << (bits - 1)) - 1,
        (1 << (bits - 1)) + 1,
        0xffff_ffff,
        1 << 32,
    ];
    let mut values = edges.to_vec();
    values.extend((0..21).map(|_| i128::from(random.i64(..) >> random.u32(..64))));
    let pairs: Vec<[i128; 2]> = values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| [a, b].map(extend)))
        .collect();

    let statements = OPERATORS
        .iter()
        .map(|(text, _)| format!("*out++ = ({name})({text}).x;\n"));
    let source = format!(
        "typedef {name}2 T;
        kernel void test(global long *out, global const long2 *in) {{
            T a = ({name})in[get_global_id(0)].x, b = ({name})in[get_global_id(0)].y;
            out += get_global_id(0) * {};
            {}
        }}",
        OPERATORS.len(),
        statements.collect::<String>()
    );
    let cl = Session::new();
    let input = cl.buffer(&Vec::from_iter(
        pairs.iter().flatten().map(|&value| value as i64),
    ));
    let out = cl.zeroed::<i64>(pairs.len() * OPERATORS.len());
    cl.build(&source)
        .kernel("test")
        .arg(&out)
        .arg(&input)
        .run([pairs.len()]);
    for (&[a, b], results) in pairs.iter().zip(out.read().chunks(OPERATORS.len())) {
        for ((text, exact), &result) in OPERATORS.iter().zip(results) {
            assert_eq!(
                result,
                extend(exact(a, b, bits)) as i64,
                "{text} for the {name}s {a} and {b}"
            );
        }
    }
}

#[test]
fn operators_are_exact_at_every_width() {
    for (name, bits) in [("char", 8), ("short", 16), ("int", 32), ("long", 64)] {
        check_operators(name, bits, true);
        check_operators(&format!("u{name}"), bits, false);
    }
}

#[test]
fn a_chain_of_like_arms_gives_each_arm_its_own_constants() {
    let body = "uint a = in[id], b = ~a * 7, result = 5;
        if (id % 6 == 0) result = b;
        else if (id % 6 == 1) result = a >> 24 | b << 8;
        else if (id % 6 == 2) result = b << 16 | a >> 16;
        else if (id % 6 == 3) result = a >> 8 | b << 24;
        out[id] = result ^ (a & 1 ? (a & 0xff00) >> 3 : (a & 0xf0f) >> 1);";
    crate::check("", body, |input, id| {
        let (a, b) = (input[id], (!input[id]).wrapping_mul(7));
        let arms = [
            b,
            a >> 24 | b << 8,
            b << 16 | a >> 16,
            a >> 8 | b << 24,
            5,
            5,
        ];
        arms[id % 6] ^ [(a & 0xf0f) >> 1, (a & 0xff00) >> 3][a as usize & 1]
    });
}

#[test]
fn words_are_packed_at_every_place_of_a_long() {
    let body = "ulong a = in[id], b = in[id + 1], sum = 0;
        #pragma unroll
        for (int place = 0; place < 64; place++)
            sum = sum * 31 + ((a << place | b << (63 - place)) ^ b);
        out[id] = sum ^ sum >> 32;";
    crate::check("", body, |input, id| {
        let [a, b] = [id, id + 1].map(|index| u64::from(input[index]));
        let packed = (0..64).map(|place| (a << place | b << (63 - place)) ^ b);
        let sum = packed.fold(0u64, |sum, it| sum.wrapping_mul(31).wrapping_add(it));
        (sum ^ sum >> 32) as u32
    });
}
