//! The disk cache. Each test runs a program in child processes, and watches through the trace
//! whether code was generated.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::raw::*;

/// Runs a kernel that takes its result from a header, in a child. Tells if it was in the cache.
fn hits(folder: &Path, value: i32) -> bool {
    let [cache, trace] = ["cache", "trace"].map(|name| folder.join(name));
    let settings = [
        ("CLINKER_CACHE_DIR", cache.to_str().unwrap()),
        ("CLINKER_CACHE_SIZE", "1"),
        ("CLINKER_TRACE", trace.to_str().unwrap()),
        ("HEADER_FOLDER", folder.to_str().unwrap()),
    ];
    fs::write(folder.join("value.h"), format!("#define VALUE {value}")).unwrap();
    let Some(output) = in_child(&settings) else {
        let cl = Session::new();
        let options = format!("-I {}", std::env::var("HEADER_FOLDER").unwrap());
        let source = "#include \"value.h\"\nkernel void k(global int *out) { *out = VALUE; }";
        let out = cl.buffer(&[0]);
        cl.build_with(source, &options)
            .kernel("k")
            .arg(&out)
            .run([1]);
        println!("result {}", out.read()[0]);
        fs::remove_dir_all(folder).unwrap();
        std::process::exit(0);
    };
    assert!(String::from_utf8_lossy(&output.stdout).contains(&format!("result {value}\n")));
    !fs::read_to_string(trace).unwrap().contains("\"generate\"")
}

fn files(folder: &TempDir) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder.path().join("cache")).unwrap();
    let paths = listing.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some()).collect()
}

#[test]
fn code_is_reused_until_a_header_changes_or_a_file_is_damaged() {
    let folder = TempDir::new().unwrap();
    assert_eq!(
        [1, 1, 2].map(|value| hits(folder.path(), value)),
        [false, true, false]
    );
    for file in files(&folder) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        let bytes = fs::read(&file).unwrap();
        fs::write(file, &bytes[..bytes.len() - 1]).unwrap();
    }
    assert_eq!(
        [1, 1].map(|value| hits(folder.path(), value)),
        [false, true]
    );
}

#[test]
fn old_entries_are_removed_and_other_files_are_not() {
    let folder = TempDir::new().unwrap();
    hits(folder.path(), 1);
    let [old, foreign, tally] = ["old.clinker", "notes", "tally-1048576"]
        .map(|name| folder.path().join("cache").join(name));
    for file in [&old, &foreign] {
        fs::write(file, vec![0; 1 << 20]).unwrap();
    }
    hits(folder.path(), 2);
    assert!(old.exists(), "the folder was listed after a small addition");
    // As the process that wrote the entry would have left it.
    fs::write(tally, [0; 1 << 10]).unwrap();
    hits(folder.path(), 3);
    assert!(!old.exists() && foreign.exists());
}

#[test]
fn a_folder_that_others_can_write_is_not_used() {
    let folder = TempDir::new().unwrap();
    hits(folder.path(), 1);
    fs::set_permissions(
        folder.path().join("cache"),
        fs::Permissions::from_mode(0o777),
    )
    .unwrap();
    assert!(!hits(folder.path(), 1));
}
