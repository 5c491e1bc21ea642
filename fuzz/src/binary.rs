//! Any bytes as a program binary: as they are, and behind a header whose checksum is right.

#![no_main]

use clinker_compiler::{Program, Target};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sealed = [
        b"CLINKER\0\x01\0\0\0",
        &blake3::hash(bytes).as_bytes()[..],
        bytes,
    ]
    .concat();
    for binary in [bytes, &sealed] {
        clinker_fuzz::judge(Program::from_binary(binary, &Target::full()));
    }
});
