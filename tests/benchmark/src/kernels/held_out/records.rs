//! Kernels on rows, tables and other records.

use std::array;

use bytemuck::pod_collect_to_vec;

use crate::bench::{Bench, check_close, check_equal, floats, words};
use crate::kernels::{Source, Workload};

const SOURCE: Source = Source(include_str!("records.cl"));

pub const WORKLOADS: &[Workload] = &[
    ("Max pooling", max_pool),
    ("Layer normalisation", normalise_rows),
    ("Haar wavelet", haar_step),
    ("Vertex skinning", skin),
    ("Hash table lookups", probe),
    ("ChaCha20", chacha),
    ("Word counts", count_words),
    ("Demosaicing", demosaic),
    ("Label propagation", propagate),
    ("Tridiagonal systems", tridiagonal),
    ("Unpacking 4-bit weights", dequantise),
    ("Decision trees", decide),
    ("Gamma correction", gamma),
    ("Longest runs", longest_run),
];

fn max_pool(bench: &Bench) -> f64 {
    let side = bench.size(4096, 512);
    let pixels = floats(4 * side * side, 1);
    let size = (side * side, [side; 2]);
    let (seconds, out) = SOURCE.run(bench, "max_pool", &[&pixels], size, |it| {
        it.value(side as i32)
    });
    check_equal(&out, |i| {
        let corner = i / side * 4 * side + i % side * 2;
        let four = [0, 1, 2 * side, 2 * side + 1].map(|step| pixels[corner + step]);
        four.into_iter().fold(0.0, f32::max)
    });
    seconds
}

fn normalise_rows(bench: &Bench) -> f64 {
    let (rows, width) = (bench.size(1 << 15, 1 << 9), 768);
    let numbers = floats(rows * width, 1);
    let size = (numbers.len(), [128 * rows]);
    let (seconds, out) = SOURCE.run(bench, "normalise_rows", &[&numbers], size, |it| {
        it.value(width as i32).local_size([128])
    });
    check_close::<f32>(&out, 1e-4, |i| {
        let row = numbers[i - i % width..][..width].iter();
        let mean = |power| {
            row.clone()
                .map(|&it| f64::from(it).powi(power))
                .sum::<f64>()
                / width as f64
        };
        (f64::from(numbers[i]) - mean(1)) / (mean(2) - mean(1).powi(2)).sqrt()
    });
    seconds
}

fn haar_step(bench: &Bench) -> f64 {
    let pairs = bench.size(1 << 24, 1 << 19);
    let signal = floats(2 * pairs, 1);
    let (seconds, out) = SOURCE.run(bench, "haar_step", &[&signal], (2 * pairs, [pairs]), |it| {
        it
    });
    check_close::<f32>(&out, 1e-6, |i| {
        let (pair, sign) = (&signal[i % pairs * 2..], if i < pairs { 1.0 } else { -1.0 });
        f64::from(pair[0] + sign * pair[1]) / 2f64.sqrt()
    });
    seconds
}

fn skin(bench: &Bench) -> f64 {
    let count = bench.size(1 << 22, 1 << 15);
    let (vertices, weights, bones) = (floats(4 * count, 1), floats(4 * count, 2), floats(1024, 3));
    let (seconds, out) = SOURCE.run(
        bench,
        "skin",
        &[&vertices, &weights, &bones],
        (4 * count, [count]),
        |it| it,
    );
    check_close::<f32>(&out, 1e-5, |i| {
        let (vertex, row) = (i / 4, i % 4);
        let term = |index: usize| {
            let (k, column) = (index / 4, index % 4);
            let bone = &bones[(vertex / 100 + 7 * k) % 64 * 16..];
            f64::from(
                weights[4 * vertex + k] * bone[4 * row + column] * vertices[4 * vertex + column],
            )
        };
        (0..16).map(term).sum()
    });
    seconds
}

fn probe(bench: &Bench) -> f64 {
    let count = bench.size(1 << 23, 1 << 16);
    let (keys, mut table) = (words(count, 1), vec![0; count - 15]);
    let find = |table: &[u32], key: u32| {
        let start = key.wrapping_mul(2_654_435_761) as usize;
        let mut places = (start..).map(|place| place % table.len());
        places
            .find(|&it| [0, key].contains(&table[it]))
            .unwrap_or(0)
    };
    for &key in keys.iter().step_by(2) {
        let place = find(&table, key);
        table[place] = key;
    }
    let (seconds, places) = SOURCE.run(bench, "probe", &[&table, &keys], (count, [count]), |it| {
        it.value(table.len() as u32)
    });
    check_equal(&places, |i| match find(&table, keys[i]) {
        place if table[place] == 0 => u32::MAX,
        place => place as u32,
    });
    seconds
}

fn chacha(bench: &Bench) -> f64 {
    let (blocks, key) = (bench.size(1 << 22, 1 << 14), words(16, 1));
    let (seconds, stream) = SOURCE.run(bench, "chacha", &[&key], (16 * blocks, [blocks]), |it| it);
    check_equal(&stream, |i| {
        let mut x: [u32; 16] = array::from_fn(|word| key[word]);
        x[12] = (i % blocks) as u32;
        for (skew, column) in (0..80).map(|quarter| (quarter / 4 % 2, quarter % 4)) {
            let [a, b, c, d] = array::from_fn(|row| 4 * row + (column + row * skew) % 4);
            for (sum, term, mixed, count) in
                [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]
            {
                x[sum] = x[sum].wrapping_add(x[term]);
                x[mixed] = (x[mixed] ^ x[sum]).rotate_left(count);
            }
        }
        x[i / blocks].wrapping_add(key[i / blocks])
    });
    seconds
}

fn count_words(bench: &Bench) -> f64 {
    let (lines, length) = (bench.size(1 << 20, 1 << 13), 80);
    let text: Vec<u8> = pod_collect_to_vec(&words(lines * length / 4, 1));
    let (seconds, counts) = SOURCE.run(bench, "count_words", &[&text], (lines, [lines]), |it| {
        it.value(length as i32)
    });
    check_equal(&counts, |line| {
        let pieces =
            text[line * length..][..length].split(|it| it.is_ascii() && !it.is_ascii_lowercase());
        pieces.filter(|word| !word.is_empty()).count() as u32
    });
    seconds
}

fn demosaic(bench: &Bench) -> f64 {
    let side = bench.size(6000, 600);
    let mosaic: Vec<u8> = pod_collect_to_vec(&words(side * side / 4, 1));
    let size = (mosaic.len(), [side; 2]);
    let (seconds, out) = SOURCE.run(bench, "demosaic", &[&mosaic], size, |it| {
        it.value(side as i32)
    });
    check_equal(&out, |i| {
        let (x, y) = (i % side, i / side);
        let cell = &mosaic[(y & !1) * side + (x & !1)..];
        let mean = (u16::from(cell[1]) + u16::from(cell[side])).div_ceil(2) as u8;
        let green = if (x ^ y) % 2 == 1 { mosaic[i] } else { mean };
        [cell[0], green, cell[side + 1], 255]
    });
    seconds
}

fn propagate(bench: &Bench) -> f64 {
    let (count, degree) = (bench.size(3_000_000, 30_000), 8);
    let (labels, edges) = (words(count, 1), words(degree * count, 2));
    let (seconds, next) = SOURCE.run(
        bench,
        "propagate",
        &[&labels, &edges],
        (count, [count]),
        |it| it.value(degree as u32),
    );
    check_equal(&next, |node| {
        let neighbours = edges[node..].iter().step_by(count);
        neighbours.fold(labels[node], |least, &edge| {
            least.min(labels[edge as usize % count])
        })
    });
    seconds
}

fn tridiagonal(bench: &Bench) -> f64 {
    let (count, length) = (bench.size(1 << 19, 1 << 12), 48);
    let right = floats(count * length, 1);
    let (seconds, x): (_, Vec<f32>) = SOURCE.run(
        bench,
        "tridiagonal",
        &[&right],
        (right.len(), [count]),
        |it| it.value(length as i32),
    );
    check_close(&right, 1e-5, |i| {
        let neighbour = |index| x.get(index).unwrap_or(&0.0);
        (neighbour(i.wrapping_sub(count)) + 4.0 * x[i] + neighbour(i + count)).into()
    });
    seconds
}

fn dequantise(bench: &Bench) -> f64 {
    let count = bench.size(1 << 25, 1 << 19);
    let (packed, scales) = (words(count / 8, 1), words(count / 32, 2));
    let (seconds, out) = SOURCE.run(
        bench,
        "dequantise",
        &[&packed, &scales],
        (count, [count]),
        |it| it,
    );
    check_equal(&out, |i| {
        let nibble = packed[i / 8] >> (4 * (i % 8)) & 15;
        (nibble as f32 - 8.0) * (scales[i / 32] & 1023) as f32
    });
    seconds
}

fn decide(bench: &Bench) -> f64 {
    let (count, trees, depth) = (bench.size(1 << 20, 1 << 12), 20, 8);
    let (features, nodes) = (words(8 * count, 1), words(trees << depth, 2));
    let (seconds, votes) = SOURCE.run(
        bench,
        "decide",
        &[&features, &nodes],
        (count, [count]),
        |it| it.value(trees as i32).value(depth),
    );
    check_equal(&votes, |sample| {
        let goes_right = |test: u32| features[test as usize % 8 * count + sample] > test;
        let leaf = |root: &[u32]| {
            (0..depth).fold(1, |node, _| {
                2 * node + u32::from(goes_right(root[node as usize]))
            })
        };
        nodes.chunks(1 << depth).map(leaf).sum::<u32>()
    });
    seconds
}

fn gamma(bench: &Bench) -> f64 {
    let count = bench.size(1 << 25, 1 << 18);
    let pixels: Vec<u8> = pod_collect_to_vec(&words(count / 4, 1));
    let (seconds, out) = SOURCE.run(bench, "gamma", &[&pixels], (count, [count]), |it| {
        it.value(2.2f32)
    });
    check_equal(&out, |i| {
        (255.0 * (f64::from(pixels[i]) / 255.0).powf(2.2)).round() as u8
    });
    seconds
}

fn longest_run(bench: &Bench) -> f64 {
    let (count, days) = (bench.size(1 << 19, 1 << 12), 90);
    let prices = floats(count * days, 1);
    let (seconds, runs) = SOURCE.run(bench, "longest_run", &[&prices], (count, [count]), |it| {
        it.value(days as i32)
    });
    check_equal(&runs, |i| {
        let series = Vec::from_iter(prices.iter().skip(i).step_by(count));
        let rises = series.chunk_by(|before, after| before < after);
        rises.map(|rise| rise.len() as i32 - 1).max().unwrap_or(0)
    });
    seconds
}
