//! The short run of `random-kernels`: the device agrees with the checksums that PoCL gave.
//! The seeds are those of the first few that lavapipe compiles within a second.

use std::process::Command;

#[test]
fn random_kernels_agree_with_the_oracle() {
    let checksums = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/language/random_checksums.txt"
    );
    let mut check = Command::new(env!("CARGO_BIN_EXE_random-kernels"));
    let status = check
        .args(["check", "--jobs", "2", checksums])
        .status()
        .unwrap();
    assert!(
        status.success(),
        "`random-kernels reduce SEED` shrinks a seed that failed"
    );
}
