//! Programs that check themselves. Each has a kernel `test`, whose `CHECK`s record their line when
//! they fail. Its argument `zero` keeps values from being known at compile time.

use clinker_tests::{Program, Session};

const PRELUDE: &str = "\
#define CHECK(...) (report[0]++, (__VA_ARGS__) ? 0 : (report[1 + report[1]++ % 30 + 1] = __LINE__))
#define TEST kernel void test(global int *report, int zero)
#line 1
";

pub fn source(text: &str) -> String {
    [PRELUDE, text].concat()
}

pub fn run(cl: &Session, program: &Program, text: &str) {
    let report = cl.zeroed::<i32>(32);
    program.kernel("test").arg(&report).value(0).run([1]);
    let report = report.read();
    let lines: Vec<_> = report[2..].iter().filter(|&&line| line > 0).collect();
    assert!(lines.is_empty(), "the checks on lines {lines:?} failed");
    assert!(
        report[0] as usize >= text.matches("CHECK(").count(),
        "only {} checks ran",
        report[0]
    );
}

macro_rules! programs {
    ($($name:ident: $options:literal,)*) => {$(
        #[test]
        fn $name() {
            let (cl, text) = (Session::new(), include_str!(concat!("programs/", stringify!($name), ".cl")));
            run(&cl, &cl.build_with(&source(text), $options), text);
        }
    )*};
}

programs! {
    arithmetic: "",
    built_ins: "",
    control_flow: "",
    extensions: "",
    generic_space: "-cl-std=CL2.0",
    initializers: "",
    layouts: "",
    pointers: "",
    structs: "",
    vectors: "",
}
