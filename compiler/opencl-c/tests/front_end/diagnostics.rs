//! Each `diagnostics/NAME.cl` gives the log in `NAME.log`. A first line `// options: ...` sets the
//! options, and `UPDATE_EXPECT=1` rewrites the logs.

use crate::{compile, compile_with};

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
fn an_error_in_a_header_shows_how_it_was_included() {
    let headers: [(&str, &[u8]); 2] = [("a.h", b"\n#include \"b.h\""), ("b.h", b"nonsense x;")];
    let expected = "\
In file included from test.cl:1:
In file included from a.h:2:
b.h:1:1: error: unknown type name 'nonsense'
nonsense x;
^~~~~~~~
1 error generated.
";
    assert_eq!(
        compile_with(b"#include \"a.h\"", &headers, "").unwrap_err(),
        expected
    );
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
