//! Programs just inside the limits compile, and those past them are refused with the reason.

use crate::compile;

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

fn in_function(body: String) -> String {
    format!("int f(int x, int *p) {{ {body}; return x; }}")
}

#[test]
fn long_and_deep_programs_compile() {
    let bodies = [
        nest("(", "x", ")", 1000),
        nest("{", "x++;", "}", 1000),
        nest("if (x) ", "x++", "", 1000),
        nest("x ? 1 : ", "x", "", 1000),
        nest("p[", "x", "]", 500),
        nest("", "x", " + x", 49_000),
        nest("", "x", " && *p", 49_000),
        nest("", "x", ", x++", 49_000),
        nest("if (x) x++; else ", "x--", "", 50_000),
        nest("x += ({ x; });", "", "", 50_000),
    ];
    for body in bodies {
        let start = body[..20].to_owned();
        assert_eq!(compile(in_function(body), "").err(), None, "{start}");
    }
}

#[test]
fn programs_past_a_limit_are_refused() {
    let doubling = |first: &str, body: &str| {
        let steps = (1..60).map(|n| {
            format!(
                "#define m{n} {}\n",
                body.replace('@', &format!("m{}", n - 1))
            )
        });
        format!("#define m0 {first}\n{}m59", steps.collect::<String>())
    };
    let typedefs = (1..2000).map(|n| format!("typedef t{} t{n}[1];", n - 1));
    let labels: String = (0..16_001).map(|value| format!("case {value}:")).collect();
    let cases = [
        (
            in_function(format!("switch (x) {{ {labels}; }}")),
            "more than 16000 cases",
        ),
        (
            in_function(nest("(", "x", ")", 100_000)),
            "nested more than 1024 deep",
        ),
        (
            in_function(nest("{", "", "}", 100_000)),
            "nested more than 1024 deep",
        ),
        (
            in_function(nest("-", "x", "", 100_001).replace("--", "- -")),
            "nested more than 1024",
        ),
        (
            in_function(nest("", "x", " + x", 100_000)),
            "more than 50000 deep",
        ),
        (
            nest("struct {", "int x;", "} s;", 100_000),
            "nested more than 1024 deep",
        ),
        (
            format!("typedef int t0; {}", typedefs.collect::<String>()),
            "nested more than 1024 deep",
        ),
        (
            format!("#if {}\n#endif", nest("(", "1", ")", 100_000)),
            "nested more than 1024 deep",
        ),
        (
            format!("#define f(x) x\n{}", nest("f(", "1", ")", 2000)),
            "nested more than 1024 deep",
        ),
        (doubling("", "@ @"), "macro expansion exceeds the limit"),
        (
            doubling(&"x ".repeat(99), "@ @"),
            "more than 12000000 tokens",
        ),
        (
            format!(
                "#define c(x) x ## x\n#define d(x) c(x)\n{}",
                doubling("x", "d(@)")
            ),
            "macro expansion exceeds",
        ),
        (
            "constant int a[1L << 40] = { 0 };".into(),
            "larger than the limit of 2 GiB",
        ),
        (
            "constant char a[1 << 30] = { [1 << 29] = 1 };".into(),
            "exceeds the limit of 256 MiB",
        ),
        (
            "constant char a[] = { [0 ... 99999999] = 1 };".into(),
            "ranges initialize more than",
        ),
    ];
    for (text, reason) in cases {
        let log = compile(&text, "").unwrap_err();
        assert!(log.contains(reason), "{text:.60}: {log}");
    }
}

#[test]
fn a_header_that_includes_itself_is_refused() {
    let text = b"#include \"a.h\"\n#include \"a.h\"";
    let log = crate::compile_with(text, &[("a.h", text)], "").unwrap_err();
    assert!(
        log.contains("#include is nested more than 200 deep"),
        "{log}"
    );
}
