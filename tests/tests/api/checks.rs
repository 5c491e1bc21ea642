//! `CLINKER_CHECK`: bad accesses are skipped, and the first is named.

use crate::raw::*;

/// A kernel body with `numbers`, which has four `int`s, and `at`, which is 4. Beside it, what the
/// report says and what the numbers are afterwards.
const CASES: [(&str, &str, [i32; 4]); 7] = [
    (
        "for (int i = 0; i <= at; i++) numbers[i] = 1;",
        "writes 4 bytes at offset 16 of argument 0 'numbers', which has 16 bytes",
        [1; 4],
    ),
    (
        "numbers[0] = numbers[1] + numbers[3 - at] + numbers[at + 1] + 2;",
        "reads 4 bytes at offset -4 of argument 0",
        [2, 0, 0, 0],
    ),
    (
        "((global int8 *)numbers)[at - 4] = 5; numbers[1] = 3;",
        "writes 32 bytes at offset 0 of argument 0",
        [0, 3, 0, 0],
    ),
    (
        "*(global int *)((global char *)numbers + at - 2) = -1;",
        "offset 2 of argument 0 'numbers', where the address is not aligned to 4 bytes",
        [0; 4],
    ),
    (
        "local int tile[3]; tile[0] = 6; tile[at - 1] = 7; numbers[2] = tile[at - 4];",
        "at offset 12 of the local variable 'tile', which has 12 bytes",
        [0, 0, 6, 0],
    ),
    (
        "int own[4] = {1, 2, 3, 4}; numbers[3] = own[at] + own[at - 1];",
        "reads 4 bytes at offset 16 of a private variable",
        [0, 0, 0, 4],
    ),
    (
        "numbers[0] = 8 + *(global int *)(size_t)at;",
        "through a pointer that is null",
        [8, 0, 0, 0],
    ),
];

#[test]
fn a_bad_access_is_skipped_and_named_and_fails_its_launch() {
    if let Some(output) = in_child(&[("CLINKER_CHECK", "1")]) {
        let errors = String::from_utf8_lossy(&output.stderr);
        let reports = errors.lines().filter(|it| it.contains("kernel 'bad'"));
        assert_eq!(reports.clone().count(), CASES.len(), "{errors}");
        for (report, (_, expected, _)) in reports.zip(CASES) {
            assert!(report.contains(":2: work-item [0, 0, 0]"), "{report}");
            assert!(report.contains(expected), "{report}");
        }
        return;
    }
    let cl = Session::new();
    for (body, _, expected) in CASES {
        let program = cl.build(&format!(
            "kernel void bad(global int *numbers, int at) {{
                {body}
            }}
            kernel void good(global int *numbers) {{ numbers[get_global_id(0)] *= 2; }}"
        ));
        let numbers = cl.zeroed::<i32>(4);
        let bad = program.kernel("bad").arg(&numbers).value(4);
        assert!(bad.run([1]).wait().is_err(), "{body}");
        program
            .kernel("good")
            .arg(&numbers)
            .run([4])
            .wait()
            .unwrap();
        assert_eq!(numbers.read(), expected.map(|it| 2 * it), "{body}");
    }
}
