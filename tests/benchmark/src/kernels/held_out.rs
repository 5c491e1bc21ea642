//! Kernels that the compiler was not tuned on. Once it is tuned on one, that belongs elsewhere.

use std::array;

use bytemuck::{cast_slice, pod_collect_to_vec};

use super::{Source, Workload};
use crate::bench::{Bench, check_close, check_equal, floats, words};

const SOURCE: Source = Source(include_str!("held_out.cl"));

pub const WORKLOADS: &[Workload] = &[
    ("Max pooling", max_pool),
    ("Layer normalisation", normalise_rows),
    ("Haar wavelet", haar_step),
    ("Point in polygon", in_polygon),
    ("Great-circle distances", haversine),
    ("Back projection", back_project),
    ("Vertex skinning", skin),
    ("Dynamic time warping", warp_distance),
    ("Hash table lookups", probe),
    ("Hamming neighbours", nearest_code),
    ("ChaCha20", chacha),
    ("Morton codes", morton),
    ("Trial division", least_factor),
    ("Word counts", count_words),
    ("Demosaicing", demosaic),
    ("Label propagation", propagate),
    ("Runge-Kutta in fp64", oscillate),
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

fn in_polygon(bench: &Bench) -> f64 {
    let count = bench.size(1 << 22, 1 << 14);
    let (points, corners) = (floats(2 * count, 1), floats(2 * 50, 2));
    let (seconds, inside) = SOURCE.run(
        bench,
        "in_polygon",
        &[&points, &corners],
        (count, [count]),
        |it| it.value(50),
    );
    let corners: &[[f32; 2]] = cast_slice(&corners);
    check_equal(&inside, |i| {
        let (x, y) = (points[2 * i], points[2 * i + 1]);
        let crosses = |&edge: &usize| {
            let (a, b) = (corners[edge], corners[(edge + 49) % 50]);
            (a[1] > y) != (b[1] > y) && x < (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]) + a[0]
        };
        (0..50).filter(crosses).count() as u32 % 2
    });
    seconds
}

fn haversine(bench: &Bench) -> f64 {
    let count = bench.size(1 << 24, 1 << 17);
    let (from, to) = (floats(2 * count, 1), floats(2 * count, 2));
    let (seconds, angles) =
        SOURCE.run(bench, "haversine", &[&from, &to], (count, [count]), |it| it);
    check_close::<f32>(&angles, 1e-5, |i| {
        let [a, b] = [&from, &to].map(|it| [it[2 * i], it[2 * i + 1]].map(f64::from));
        let square = |axis: usize| ((b[axis] - a[axis]) / 2.0).sin().powi(2);
        2.0 * (square(0) + a[0].cos() * b[0].cos() * square(1))
            .sqrt()
            .asin()
    });
    seconds
}

fn back_project(bench: &Bench) -> f64 {
    let (side, view_count) = (bench.size(1024, 128), 180);
    let (views, directions) = (floats(view_count * 2 * side, 1), floats(2 * view_count, 2));
    let size = (side * side, [side; 2]);
    let (seconds, image) = SOURCE.run(bench, "back_project", &[&views, &directions], size, |it| {
        it.value(view_count as i32).value(side as i32)
    });
    check_close::<f32>(&image, 1e-3, |i| {
        let sample = |(view, direction): (&[f32], &[f32])| {
            let place = (i % side) as f32 * direction[0] + (i / side) as f32 * direction[1];
            let near = &view[place as usize..];
            f64::from(near[0] + (near[1] - near[0]) * place.fract())
        };
        views
            .chunks(2 * side)
            .zip(directions.chunks(2))
            .map(sample)
            .sum()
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

fn warp_distance(bench: &Bench) -> f64 {
    let count = bench.size(1 << 21, 1 << 13);
    let (signal, pattern) = (floats(count + 32, 1), floats(16, 2));
    let (seconds, distances) = SOURCE.run(
        bench,
        "warp_distance",
        &[&signal, &pattern],
        (count, [count]),
        |it| it,
    );
    check_close::<f32>(&distances, 1e-5, |first| {
        let mut costs = [[f32::INFINITY; 17]; 33];
        costs[0][0] = 0.0;
        for (i, j) in (0..32 * 16).map(|cell| (cell / 16, cell % 16)) {
            let least = costs[i][j].min(costs[i][j + 1]).min(costs[i + 1][j]);
            costs[i + 1][j + 1] = (signal[first + i] - pattern[j]).abs() + least;
        }
        costs[32][16].into()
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

fn nearest_code(bench: &Bench) -> f64 {
    let count = bench.size(1 << 19, 1 << 12);
    let (queries, codes) = (words(4 * count, 1), words(4 * 500, 2));
    let (seconds, nearest) = SOURCE.run(
        bench,
        "nearest_code",
        &[&queries, &codes],
        (count, [count]),
        |it| it.value(500u32),
    );
    check_equal(&nearest, |i| {
        let differing = |code: &[u32]| {
            (0..4)
                .map(|k| (code[k] ^ queries[4 * i + k]).count_ones())
                .sum::<u32>()
        };
        let ranks = (0..).zip(codes.chunks(4));
        ranks.fold(u32::MAX, |best, (index, code)| {
            best.min(differing(code) << 16 | index)
        })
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

fn morton(bench: &Bench) -> f64 {
    let count = bench.size(1 << 23, 1 << 16);
    let coordinates = words(3 * count, 1);
    let (seconds, codes) = SOURCE.run(bench, "morton", &[&coordinates], (count, [count]), |it| it);
    check_equal(&codes, |i| {
        let bit =
            |place: usize| u64::from(coordinates[3 * i + place % 3] >> (place / 3) & 1) << place;
        (0..63).map(bit).sum::<u64>()
    });
    seconds
}

fn least_factor(bench: &Bench) -> f64 {
    let (count, first) = (bench.size(1 << 20, 1 << 12), 1_000_001u32);
    let (seconds, factors) =
        SOURCE.run::<u8, _, 1>(bench, "least_factor", &[], (count, [count]), |it| {
            it.value(first)
        });
    check_equal(&factors, |i| {
        let number = first + 2 * i as u32;
        (3..=number.isqrt())
            .find(|&it| number.is_multiple_of(it))
            .unwrap_or(number)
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

fn oscillate(bench: &Bench) -> f64 {
    let count = bench.size(1 << 20, 1 << 12);
    let starts = floats(count, 1);
    let (seconds, ends) = SOURCE.run(bench, "oscillate", &[&starts], (count, [count]), |it| {
        it.value(200)
    });
    let slope = |[x, y]: [f64; 2]| [y, (1.0 - x * x) * y - x];
    let along =
        |state: [f64; 2], time: f64, slope: [f64; 2]| [0, 1].map(|k| state[k] + time * slope[k]);
    let step = |state, _| {
        let a = slope(state);
        let b = slope(along(state, 0.005, a));
        let c = slope(along(state, 0.005, b));
        let d = slope(along(state, 0.01, c));
        along(
            state,
            0.01 / 6.0,
            [0, 1].map(|k| a[k] + 2.0 * (b[k] + c[k]) + d[k]),
        )
    };
    check_close::<f64>(&ends, 1e-10, |i| {
        (0..200).fold([starts[i].into(), 1.0], step)[0]
    });
    seconds
}
