//! The commands that change files, on a copy of the tarball's layout with a stand-in library.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

fn unpacked() -> TempDir {
    let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for folder in ["bin", "lib", "prefix/etc/OpenCL/vendors"] {
        fs::create_dir_all(home.path().join(folder)).unwrap();
    }
    fs::hard_link(
        env!("CARGO_BIN_EXE_clinker"),
        home.path().join("bin/clinker"),
    )
    .unwrap();
    fs::write(home.path().join("lib/libclinker.so"), "library").unwrap();
    home
}

/// The standard output, or on failure the standard error.
fn clinker(home: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(home.join("bin/clinker"));
    command
        .current_dir(home)
        .env("CLINKER_CACHE_DIR", home.join("cache"));
    let output = command.args(arguments).output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

#[test]
fn installing_and_uninstalling_leave_other_drivers_alone() {
    let home = unpacked();
    let (home, vendors) = (home.path(), home.path().join("prefix/etc/OpenCL/vendors"));
    fs::write(vendors.join("other.icd"), "libother.so").unwrap();
    for _ in 0..2 {
        clinker(home, &["install", "--prefix", "prefix"]).unwrap();
    }
    let library = fs::read_to_string(vendors.join("clinker.icd")).unwrap();
    assert_eq!(fs::read(library.trim()).unwrap(), b"library");

    clinker(home, &["uninstall", "--prefix", "prefix"]).unwrap();
    assert!(!Path::new(library.trim()).exists() && !home.join("prefix/bin/clinker").exists());
    assert_eq!(fs::read_dir(&vendors).unwrap().count(), 1);
    let again = clinker(home, &["uninstall", "--prefix", "prefix"]);
    assert!(again.unwrap_err().starts_with("nothing is installed"));
}

#[test]
fn a_packages_registration_is_not_touched() {
    let home = unpacked();
    let registration = home.path().join("prefix/etc/OpenCL/vendors/clinker.icd");
    fs::write(&registration, "libclinker.so\n").unwrap();
    for action in ["install", "uninstall"] {
        let refusal = clinker(home.path(), &[action, "--prefix", "prefix"]).unwrap_err();
        assert!(refusal.contains("another installation"), "{refusal}");
    }
    assert_eq!(fs::read(registration).unwrap(), b"libclinker.so\n");
}

#[test]
fn the_library_is_installed_as_a_loader_unless_there_is_one() {
    let home = unpacked();
    let (home, loader) = (home.path(), home.path().join("prefix/lib/libOpenCL.so.1"));
    let install = || clinker(home, &["install", "--as-loader", "--prefix", "prefix"]);
    install().and_then(|_| install()).unwrap();
    assert_eq!(fs::read(&loader).unwrap(), b"library");
    clinker(home, &["uninstall", "--prefix", "prefix"]).unwrap();
    assert_eq!(fs::read_dir(home.join("prefix/lib")).unwrap().count(), 0);

    fs::write(&loader, "a real loader").unwrap();
    assert!(install().unwrap_err().contains("another loader"));
    assert_eq!(fs::read(&loader).unwrap(), b"a real loader");
}

#[test]
fn run_gives_the_program_its_arguments_and_settings() {
    let home = unpacked();
    let script =
        r#"echo "$1 $CLINKER_DEVICE $CLINKER_CHECK $(xargs cat <"$OCL_ICD_VENDORS"clinker.icd)""#;
    let arguments = [
        "run", "--device", "1", "--check", "--", "sh", "-c", script, "sh", "--help",
    ];
    assert_eq!(
        clinker(home.path(), &arguments).unwrap(),
        "--help 1 1 library\n"
    );
    let missing = clinker(home.path(), &["run", "./missing"]).unwrap_err();
    assert!(missing.starts_with("cannot run ./missing"), "{missing}");
}

#[test]
fn clearing_the_cache_removes_only_its_entries() {
    let home = unpacked();
    fs::create_dir(home.path().join("cache")).unwrap();
    let [entry, stranger] = ["cache/0.clinker", "cache/notes"].map(|name| home.path().join(name));
    for path in [&entry, &stranger] {
        fs::write(path, "contents").unwrap();
    }
    assert!(
        clinker(home.path(), &["cache"])
            .unwrap()
            .contains("entries: 1,")
            && entry.exists()
    );
    clinker(home.path(), &["cache", "--clear"]).unwrap();
    assert!(!entry.exists() && stranger.exists());
}
