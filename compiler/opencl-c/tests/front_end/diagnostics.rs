//! Each `diagnostics/NAME.cl` gives the log in `NAME.log`. A first line `// options: ...` sets the
//! options, and `UPDATE_EXPECT=1` rewrites the logs.

use crate::compile;

#[test]
fn logs_are_as_recorded() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/front_end/diagnostics");
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let sources: Vec<_> = paths
        .filter(|path| path.extension().unwrap() == "cl")
        .collect();
    assert!(!sources.is_empty());
    for path in sources {
        let text = std::fs::read_to_string(&path).unwrap();
        let options = text
            .lines()
            .next()
            .unwrap()
            .strip_prefix("// options:")
            .unwrap_or("");
        let log = compile(&text, options).map_or_else(|log| log, |translation| translation.log);
        expect_test::expect_file![path.with_extension("log")].assert_eq(&log);
    }
}

#[test]
fn warnings_can_be_hidden_or_made_errors() {
    let text = "#warning mind the gap\n";
    assert!(
        compile(text, "")
            .unwrap()
            .log
            .contains("warning: mind the gap")
    );
    assert_eq!(compile(text, "-w").unwrap().log, "");
    assert!(
        compile(text, "-Werror")
            .unwrap_err()
            .contains("error: mind the gap [-Werror]")
    );
}

#[test]
fn a_log_stays_short_however_bad_the_source() {
    let log = compile("int f() { return @; }".repeat(100_000), "").unwrap_err();
    assert!(
        log.ends_with("too many errors, stopping now\n20 errors generated.\n"),
        "{log}"
    );
    assert!(log.len() < 20_000);
}
