//! Kernels on pictures, sounds and other samples.

use std::array;

use crate::bench::{Bench, bytes, check_close, check_equal, floats, words};
use crate::kernels::{Source, Workload};

const SOURCE: Source = Source(include_str!("signals.cl"));

pub const WORKLOADS: &[Workload] = &[
    ("Value noise", value_noise),
    ("Wave equation", wave_step),
    ("YUV to RGB", yuv_to_rgb),
    ("Kepler's equation", solve_kepler),
    ("Cross entropy", cross_entropy),
    ("Triangle areas", triangle_areas),
    ("Embedding sums", sum_embeddings),
    ("Recursive filter", biquad),
    ("Error diffusion", dither),
    ("Beam forming", form_beams),
];

fn value_noise(bench: &Bench) -> f64 {
    let (side, lattice) = (bench.size(4096, 256), floats(64 * 64, 1));
    let size = (side * side, [side; 2]);
    let (seconds, out) = SOURCE.run(bench, "value_noise", &[&lattice], size, |it| it.value(6));
    check_close::<f32>(&out, 1e-5, |i| {
        let taps = |place: usize| {
            let part = (place % 256) as f64 / 256.0;
            let share = part * part * (3.0 - 2.0 * part);
            [
                (place / 256 % 64, 1.0 - share),
                ((place / 256 + 1) % 64, share),
            ]
        };
        let octave = |octave: usize| {
            let row = |(y, down): (usize, f64)| {
                taps((i % side) << octave)
                    .map(|(x, across)| down * across * f64::from(lattice[y * 64 + x]))
            };
            let corners = taps((i / side) << octave).into_iter().flat_map(row);
            corners.sum::<f64>() / f64::from(2 << octave)
        };
        (0..6).map(octave).sum()
    });
    seconds
}

fn wave_step(bench: &Bench) -> f64 {
    let side = bench.size(4000, 400);
    let [now, before] = [1, 2].map(|seed| floats(side * side, seed));
    let size = (side * side, [side; 2]);
    let (seconds, next) = SOURCE.run(bench, "wave_step", &[&now, &before], size, |it| {
        it.value(side as i32)
    });
    check_close::<f32>(&next, 1e-5, |i| {
        if ![i % side, i / side]
            .iter()
            .all(|it| (2..side - 2).contains(it))
        {
            return 0.0;
        }
        let ring = |by: usize| now[i - by] + now[i + by] + now[i - by * side] + now[i + by * side];
        (2.0 * now[i] - before[i] + 0.01 * (16.0 * ring(1) - ring(2) - 60.0 * now[i])).into()
    });
    seconds
}

fn yuv_to_rgb(bench: &Bench) -> f64 {
    let (width, height) = (bench.size(7680, 640), bench.size(4320, 360));
    let (luma, chroma) = (bytes(width * height, 1), bytes(width * height / 2, 2));
    let size = (luma.len(), [width, height]);
    let (seconds, out) = SOURCE.run(bench, "yuv_to_rgb", &[&luma, &chroma], size, |it| {
        it.value(width as i32)
    });
    check_equal(&out, |i| {
        let pair = i / width / 2 * width + i % width / 2 * 2;
        let [u, v] = [pair, pair + 1].map(|it| i32::from(chroma[it]) - 128);
        let bright = 298 * (i32::from(luma[i]) - 16) + 128;
        let colour = [
            bright + 409 * v,
            bright - 100 * u - 208 * v,
            bright + 516 * u,
            0xff00,
        ];
        colour.map(|channel| (channel >> 8).clamp(0, 255) as u8)
    });
    seconds
}

fn solve_kepler(bench: &Bench) -> f64 {
    let count = bench.size(1 << 23, 1 << 16);
    let [means, shapes] = [1, 2].map(|seed| floats(count, seed));
    let size = (count, [count]);
    let (seconds, anomalies): (_, Vec<f32>) =
        SOURCE.run(bench, "solve_kepler", &[&means, &shapes], size, |it| it);
    check_close(&means, 1e-5, |i| {
        f64::from(anomalies[i] - 0.8 * shapes[i] * anomalies[i].sin()) / 6.0
    });
    seconds
}

fn cross_entropy(bench: &Bench) -> f64 {
    let (samples, classes) = (bench.size(1 << 20, 1 << 13), 30);
    let (scores, size) = (floats(samples * classes, 1), (samples, [samples]));
    let (seconds, losses) = SOURCE.run(bench, "cross_entropy", &[&scores], size, |it| {
        it.value(classes as i32)
    });
    check_close::<f32>(&losses, 1e-5, |i| {
        let score = |class| f64::from(scores[class * samples + i]);
        (0..classes).map(|it| score(it).exp()).sum::<f64>().ln() - score(i % classes)
    });
    seconds
}

fn triangle_areas(bench: &Bench) -> f64 {
    let count = bench.size(1 << 23, 1 << 16);
    let (corners, size) = (floats(9 * count, 1), (count, [count]));
    let (seconds, areas) = SOURCE.run(bench, "triangle_areas", &[&corners], size, |it| it);
    check_close::<f32>(&areas, 1e-5, |i| {
        let edge = |to: usize| -> [f64; 3] {
            array::from_fn(|axis| (corners[9 * i + to + axis] - corners[9 * i + axis]).into())
        };
        let (a, b) = (edge(3), edge(6));
        let normal = [(1, 2), (2, 0), (0, 1)].map(|(j, k)| a[j] * b[k] - a[k] * b[j]);
        normal.iter().map(|it| it * it).sum::<f64>().sqrt() / 2.0
    });
    seconds
}

fn sum_embeddings(bench: &Bench) -> f64 {
    let (texts, features, length) = (bench.size(1 << 15, 1 << 8), 128, 40);
    let (table, tokens) = (words(4096 * features, 1), words(texts * length, 2));
    let size = (texts * features, [features, texts]);
    let (seconds, out) = SOURCE.run(bench, "sum_embeddings", &[&table, &tokens], size, |it| {
        it.value(length as i32)
    });
    check_equal(&out, |i| {
        let text = tokens[i / features * length..][..length].iter();
        let rows = text.map(|&token| table[token as usize % 4096 * features + i % features]);
        rows.fold(0, u32::wrapping_add)
    });
    seconds
}

fn biquad(bench: &Bench) -> f64 {
    let (channels, length) = (bench.size(1 << 17, 1 << 11), 250);
    let samples = floats(channels * length, 1);
    let size = (samples.len(), [channels]);
    let (seconds, out): (_, Vec<f32>) = SOURCE.run(bench, "biquad", &[&samples], size, |it| {
        it.value(length as i32)
    });
    check_close(&out, 1e-5, |i| {
        let past = |all: &[f32], by: usize| i.checked_sub(by * channels).map_or(0.0, |it| all[it]);
        let input = 0.2 * (samples[i] + 2.0 * past(&samples, 1) + past(&samples, 2));
        (input + 0.37 * past(&out, 1) - 0.2 * past(&out, 2)).into()
    });
    seconds
}

fn dither(bench: &Bench) -> f64 {
    let (width, height) = (bench.size(1 << 18, 1 << 11), 200);
    let pixels = bytes(width * height, 1);
    let size = (pixels.len(), [width]);
    let (seconds, out) = SOURCE.run(bench, "dither", &[&pixels], size, |it| {
        it.value(height as i32)
    });
    check_equal(&out, |i| {
        let column = pixels[i % width..=i].iter().step_by(width);
        let step = |(_, error), &pixel: &u8| {
            let wanted = i32::from(pixel) + error;
            let shown = if wanted < 128 { 0 } else { u8::MAX };
            (shown, wanted - i32::from(shown))
        };
        column.fold((0, 0), step).0
    });
    seconds
}

fn form_beams(bench: &Bench) -> f64 {
    let (times, beams, antennas) = (bench.size(1 << 16, 1 << 9), 40, 60);
    let (samples, weights) = (
        floats(2 * antennas * times, 1),
        floats(2 * beams * antennas, 2),
    );
    let size = (times * beams, [times, beams]);
    let (seconds, powers) = SOURCE.run(bench, "form_beams", &[&samples, &weights], size, |it| {
        it.value(antennas as i32)
    });
    check_close::<f32>(&powers, 1e-4, |i| {
        let add = |[real, imaginary]: [f32; 2], antenna: usize| {
            let a = &samples[2 * (antenna * times + i % times)..];
            let b = &weights[2 * (i / times * antennas + antenna)..];
            [
                real + a[0] * b[0] - a[1] * b[1],
                imaginary + a[0] * b[1] + a[1] * b[0],
            ]
        };
        let sum = (0..antennas).fold([0.0; 2], add);
        sum.iter().map(|&part| f64::from(part).powi(2)).sum()
    });
    seconds
}
