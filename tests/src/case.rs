//! Runs a kernel of `tests/cases`, however its program was built.

use crate::{Program, Session};

const WORDS: usize = 1024;

/// Checks that the kernel `test` writes the hexadecimal words of `expected`.
pub fn check_case(cl: &Session, program: &Program, expected: &str) {
    let input: Vec<u32> = (0..WORDS as u32)
        .map(|index| index.wrapping_mul(2_654_435_761).wrapping_add(12_345))
        .collect();
    let (output, input) = (cl.zeroed::<u32>(WORDS), cl.buffer(&input));
    let kernel = program.kernel("test").arg(&output).arg(&input);
    kernel.local_size([16]).run([64]);

    let expected: Vec<&str> = expected.split_whitespace().collect();
    assert_eq!(expected.len(), WORDS);
    for (index, (actual, expected)) in output.read().iter().zip(expected).enumerate() {
        assert_eq!(format!("{actual:08x}"), expected, "out[{index}]");
    }
}
