//! Hashing, byte processing, counting and sorting.

use bytemuck::{Pod, pod_collect_to_vec};
use clinker_tests::Launch;

use super::{Workload, time_launch};
use crate::bench::{Bench, check_equal, words};

const SOURCE: &str = include_str!("integers.cl");

pub const WORKLOADS: &[Workload] = &[
    ("Hashing, 32 bits", mix_hash),
    ("Hashing, 64 bits", wide_hash),
    ("SHA-1 with a private array", sha1_block),
    ("Base64", base64),
    ("Histogram", histogram),
    ("Scan", scan),
    ("Bitonic sort", bitonic_sort),
];

/// Runs a kernel from an input to an output, and gives its time and that output.
fn transform<In: Pod, Out: Pod>(
    bench: &Bench,
    name: &str,
    input: &[In],
    [outputs, items]: [usize; 2],
    rest: impl FnOnce(Launch) -> Launch,
) -> (f64, Vec<Out>) {
    let (out, input) = (bench.cl.zeroed(outputs), bench.cl.buffer(input));
    let kernel = rest(bench.cl.build(SOURCE).kernel(name).arg(&out).arg(&input));
    (time_launch(bench, &kernel, [items]), out.read())
}

fn mix_hash(bench: &Bench) -> f64 {
    let input = words(bench.size(1 << 24, 1 << 17), 1);
    let (seconds, out) = transform(bench, "mix_hash", &input, [input.len(); 2], |kernel| {
        kernel.value(100)
    });
    check_equal(&out, |i| {
        (0..100).fold(input[i], |hash, round| {
            let hash = hash
                .wrapping_mul(0xcc9e2d51)
                .rotate_left(15)
                .wrapping_mul(0x1b873593)
                .wrapping_add(round);
            hash ^ hash >> 16
        })
    });
    seconds
}

fn wide_hash(bench: &Bench) -> f64 {
    let input: Vec<u64> = pod_collect_to_vec(&words(bench.size(1 << 24, 1 << 17), 1));
    let (seconds, out) = transform(bench, "wide_hash", &input, [input.len(); 2], |kernel| {
        kernel
    });
    check_equal(&out, |i| {
        (0..32).fold(input[i], |hash, _| {
            let hash = hash.wrapping_add(0x9e3779b97f4a7c15);
            let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
            hash ^ ((u128::from(hash) * 0x94d049bb133111eb) >> 64) as u64
        })
    });
    seconds
}

fn sha1_block(bench: &Bench) -> f64 {
    let input = words(bench.size(1 << 23, 1 << 15), 1);
    let (seconds, out) = transform(bench, "sha1_block", &input, [input.len(); 2], |kernel| {
        kernel
    });
    check_equal(&out, |id| {
        let mut w: Vec<u32> = (0..16).map(|i| input[id].wrapping_add(i)).collect();
        (16..80).for_each(|i| w.push((w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16]).rotate_left(1)));
        let start = [
            0x67452301u32,
            0xefcdab89,
            0x98badcfe,
            0x10325476,
            0xc3d2e1f0,
        ];
        let state = (0..80).fold(start, |[a, b, c, d, e], i| {
            let mixed = [b & c | !b & d, b ^ c ^ d, b & c | b & d | c & d, b ^ c ^ d][i / 20];
            let constant = [0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6][i / 20];
            let next = [mixed, constant, e, w[i]]
                .into_iter()
                .fold(a.rotate_left(5), u32::wrapping_add);
            [next, a, b.rotate_left(30), c, d]
        });
        state.into_iter().fold(0, |all, word| all ^ word)
    });
    seconds
}

fn base64(bench: &Bench) -> f64 {
    let groups = bench.size(1 << 24, 1 << 18);
    let input: Vec<u8> = pod_collect_to_vec(&words(groups / 4 * 3, 1));
    let (seconds, out) = transform(bench, "base64", &input, [4 * groups, groups], |kernel| {
        kernel
    });
    let alphabet: Vec<u8> = (b'A'..=b'Z')
        .chain(b'a'..=b'z')
        .chain(b'0'..=b'9')
        .chain(*b"+/")
        .collect();
    check_equal(&out, |i| {
        let bits = input[i / 4 * 3..][..3]
            .iter()
            .fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        alphabet[bits >> (18 - 6 * (i % 4)) & 63]
    });
    seconds
}

fn histogram(bench: &Bench) -> f64 {
    const PER_GROUP: usize = 1 << 14;
    let input: Vec<u8> = pod_collect_to_vec(&words(bench.size(1 << 25, 1 << 18), 1));
    let bins = input.len() / PER_GROUP * 256;
    let (seconds, out) = transform(bench, "histogram", &input, [bins; 2], |kernel| {
        kernel.value(PER_GROUP as u32).local_size([256])
    });
    check_equal(&out, |bin| {
        input[bin / 256 * PER_GROUP..][..PER_GROUP]
            .iter()
            .filter(|&&byte| byte == bin as u8)
            .count() as u32
    });
    seconds
}

fn scan(bench: &Bench) -> f64 {
    let input = words(bench.size(1 << 24, 1 << 17), 1);
    let (seconds, out) = transform(bench, "scan", &input, [input.len(); 2], |kernel| {
        kernel.local_memory(1024).local_size([256])
    });
    check_equal(&out, |i| {
        input[i & !255..=i]
            .iter()
            .copied()
            .fold(0, u32::wrapping_add)
    });
    seconds
}

fn bitonic_sort(bench: &Bench) -> f64 {
    let input = words(bench.size(1 << 23, 1 << 16), 1);
    let sizes = [input.len(), input.len() / 2];
    let (seconds, out) = transform(bench, "bitonic_sort", &input, sizes, |kernel| {
        kernel.local_memory(2048).local_size([256])
    });
    check_equal(&out, |i| {
        *input[i & !511..][..512]
            .to_vec()
            .select_nth_unstable(i & 511)
            .1
    });
    seconds
}
