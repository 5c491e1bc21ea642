//! Valid programs with a few tokens changed give valid IR or a log, and never a panic.

use crate::compile;

const PRELUDE: &str = "#define CHECK(...) report[0] += (__VA_ARGS__)
#define TEST kernel void test(global int *report, int zero)\n";

/// Words, single other characters, and the white space after each.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let pieces = text
        .as_bytes()
        .chunk_by(|a, b| (is_word(a) && is_word(b)) || b.is_ascii_whitespace());
    pieces.map(|piece| str::from_utf8(piece).unwrap()).collect()
}

#[test]
fn mutated_programs_compile_or_are_refused() {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/tests/language/programs"
    );
    let mut paths: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let texts: Vec<_> = paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let programs: Vec<_> = texts.iter().map(|text| pieces(text)).collect();
    let vocabulary = programs.concat();
    let rounds = std::env::var("MUTATIONS").map_or(2000, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut program = random.choice(&programs).unwrap().clone();
        for _ in 0..random.u32(1..3) {
            let (at, other) = (random.usize(..program.len()), random.usize(..program.len()));
            match random.u32(..5) {
                0 => _ = program.remove(at),
                1 => program.insert(at, vocabulary[random.usize(..vocabulary.len())]),
                2 => program[at] = vocabulary[random.usize(..vocabulary.len())],
                _ => program[at] = program[other],
            }
        }
        let text = PRELUDE.to_owned() + &program.concat();
        let outcome = std::panic::catch_unwind(|| compile(&text, "-cl-std=CL2.0"));
        match outcome.unwrap_or_else(|_| panic!("seed {seed} panicked:\n{text}")) {
            Ok(_) => accepted += 1,
            Err(log) => assert!(
                log.contains("error: ") && !log.contains("<built-in>"),
                "{log}"
            ),
        }
    }
    assert!(
        accepted > rounds / 50,
        "only {accepted} programs were valid"
    );
}
