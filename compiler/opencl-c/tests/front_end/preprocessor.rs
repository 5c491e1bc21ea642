//! Macro replacement, includes, and the forms in which source is saved.

use clinker_ir::Target;
use clinker_opencl_c::{Options, Source, Stage};

use crate::{compile, compile_with};

/// The preprocessed text, without directives or white space outside of literals.
fn expand(text: &str, options: &str) -> String {
    let source = Source {
        name: "test.cl",
        text: text.as_bytes(),
        headers: &[],
    };
    let options = Options::parse(options, Stage::Build).unwrap();
    let (text, _) = clinker_opencl_c::preprocess(source, &options, &Target::minimal()).unwrap();
    squeeze(
        &text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .collect::<String>(),
    )
}

fn squeeze(text: &str) -> String {
    let pieces = text.split('"').enumerate();
    let pieces = pieces.map(|(index, piece)| {
        if index % 2 == 0 {
            piece.replace(' ', "")
        } else {
            piece.into()
        }
    });
    pieces.collect::<Vec<_>>().join("\"")
}

#[test]
fn macros_expand_as_the_standard_says() {
    let cases = [
        ("#define a a + b\n#define b a\na b", "a + a a + b"),
        (
            "#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)",
            "2 * 9 * g",
        ),
        (
            "#define id(x) x\n#define open id(\nopen 1) id id(id)(3)",
            "1 id id(3)",
        ),
        (
            "#define s(x) #x\ns( a  +\n b ) s() s('\"')",
            r#""a + b" "" "'\"'""#,
        ),
        (
            "#define s(x) #x\n#define t(x) s(x)\n#define n 4\ns(n) t(dir/n.h)",
            r#""n" "dir/4.h""#,
        ),
        (
            "#define j(a, b, c) a ## b ## c\nj(1,2,3) j(,4,5) j(6,,7) j(,,) j(<,<,=)",
            "123 45 67 <<=",
        ),
        (
            "#define j(a, b) x a ## b\nj(, y) j(p q, r s)",
            "x y x p qr s",
        ),
        (
            "#define p(f, ...) q(f, ## __VA_ARGS__)\np(1) p(1, 2, 3)",
            "q(1) q(1, 2, 3)",
        ),
        (
            "#define p(f, ...) f __VA_OPT__(: __VA_ARGS__ ;)\np(1) p(2, 3)",
            "1 2 : 3 ;",
        ),
        ("#define p(rest...) [rest]\np((a, b), c)", "[(a, b), c]"),
        ("#define f(x) x\nf(1\n#if 0\n2\n#else\n3\n#endif\n)", "1 3"),
        (
            "\n__LINE__\n#line 7 \"x.cl\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__",
            "2 7 \"x.cl\" 0 1",
        ),
        (
            "#define a 1\n#pragma push_macro(\"a\")\n#undef a\na\n#pragma pop_macro(\"a\")\na",
            "a 1",
        ),
        (
            "#undef INT_MAX\nINT_MAX CHAR_BIT __OPENCL_C_VERSION__",
            "INT_MAX 8 120",
        ),
        ("#def\\\nine a 1\\\n2\na ??( <: ", "12 [ ["),
    ];
    for (text, expected) in cases {
        assert_eq!(expand(text, ""), squeeze(expected), "{text}");
    }
}

#[test]
fn conditions_are_computed_in_64_bits() {
    let truths = [
        "-1 < 0 && -1 > 0u",
        "(1 << 40) / 1024 == 1073741824",
        "1 || 1 / 0",
        "(0 ? 1 / 0 : 2) == 2",
        "defined N && defined(N) && !defined M && N == 3 && UNKNOWN == 0",
        "'a' == 97 && 0x10 == 020 && true",
        "__has_attribute(packed) && __has_builtin(__builtin_expect) && !__has_feature(modules)",
        "!__has_include(<missing.h>) && defined(cl_khr_byte_addressable_store)",
        "__OPENCL_C_VERSION__ == CL_VERSION_3_0 && __opencl_c_generic_address_space",
    ];
    for truth in truths {
        let text = format!("#if {truth}\nyes\n#elif 1 / 0\n#else\ndon't\n#endif");
        assert_eq!(
            expand(&text, "-D N=3 -DM -UM -cl-std=CL3.0"),
            "yes",
            "{truth}"
        );
    }
}

#[test]
fn headers_are_found_beside_their_includer_and_on_the_path() {
    let folder = tempfile::Builder::new()
        .prefix("with space")
        .tempdir()
        .unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    std::fs::write(
        folder.path().join("inner/a.h"),
        "#include \"b.h\"\n#include \"../inner/b.h\"",
    )
    .unwrap();
    std::fs::write(folder.path().join("inner/b.h"), "#pragma once\nfound").unwrap();
    let options = format!("-I\"{}\" -D S(x)=#x", folder.path().display());
    assert_eq!(
        expand("#include S(inner/a.h)\n#include <inner/b.h>", &options),
        "found"
    );
}

#[test]
fn embedded_headers_include_one_another() {
    let headers: [(&str, &[u8]); 2] = [
        ("lib/a.h", b"#include \"b.h\""),
        ("lib/b.h", b"int b() { return 1; }"),
    ];
    let translation = compile_with(b"#include \"./lib/a.h\"", &headers, "").unwrap();
    assert_eq!(translation.module.files, ["lib/b.h"]);
}

const PROGRAM: &str = "\
#define SUM(a, b) \\
    ((a) + (b)) // adds
#define NEGATE -
#define grow grow + 1
#undef NULL
#pragma pack(push, 1)
typedef struct { char c; int i; } pair;
#pragma pack(pop)
/* text */
kernel void k(global pair *out, int grow_by, int NULL) {
    int x = SUM(grow_by,
                NULL) - NEGATE 1;
    _Pragma(\"unroll 2\") for (int i = 0; i < x; i++)
        out[i].i = \"a?\\
?/b\"[i] + N;
}
";

#[test]
fn preprocessed_text_compiles_to_the_same_program() {
    let first = compile(PROGRAM.replace("?/b", "?!b"), "-D N=2").unwrap();
    let second = compile(&first.preprocessed, "-D N=2 -D x=oops").unwrap();
    assert_eq!(first.module.to_string(), second.module.to_string());
    assert_eq!(first.preprocessed, second.preprocessed);
}

#[test]
fn preprocessed_text_draws_no_new_warnings() {
    let first = compile("int f(int x) { return N ? x / N : 0; }", "-D N=0 -Werror").unwrap();
    assert_eq!(
        compile(&first.preprocessed, "-D N=0 -Werror").unwrap().log,
        ""
    );
}

#[test]
fn source_builds_alike_however_it_was_saved() {
    let program = PROGRAM.replace("?/b", "b");
    let with_comment = |comment: &[u8]| {
        let (before, after) = program.split_once("text").unwrap();
        [before.as_bytes(), comment, after.as_bytes()].concat()
    };
    let variants = [
        program.replace('\n', "\r\n").into_bytes(),
        program.replace('\n', "\r").into_bytes(),
        program.replace('\n', " \t\n").into_bytes(),
        program.replace("    ", "\u{a0}").into_bytes(),
        format!("\u{feff}{}", program.trim_end()).into_bytes(),
        format!("{program}\x1a\0").into_bytes(),
        with_comment(b"caf\xe9 \x00 \xff"),
    ];
    let clean = compile(&program, "-D N=2").unwrap().module.to_string();
    for variant in variants {
        assert_eq!(
            compile(variant, "-D N=2").unwrap().module.to_string(),
            clean
        );
    }
}

#[test]
fn a_string_keeps_bytes_that_are_not_utf8() {
    let translation = compile(b"constant char text[] = \"\xe9\x31\";", "").unwrap();
    let again = compile(&translation.preprocessed, "").unwrap();
    let bytes = again
        .module
        .globals
        .values()
        .next()
        .unwrap()
        .bytes
        .as_deref();
    assert_eq!(bytes, Some(&b"\xe9\x31\0"[..]));
}
