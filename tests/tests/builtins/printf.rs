//! `printf`, seen through the callback of `cl_arm_printf`.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use clinker_tests::Session;
use opencl3::context::Context;

const CL_PRINTF_CALLBACK_ARM: isize = 0x40B0;
const CL_PRINTF_BUFFERSIZE_ARM: isize = 0x40B1;

extern "C" fn collect(text: *const c_char, length: usize, _complete: usize, sink: *mut c_void) {
    // SAFETY: the text has `length` bytes, and `sink` is the leaked mutex of `printed`.
    let (text, sink) = unsafe {
        (
            std::slice::from_raw_parts(text.cast(), length),
            &*sink.cast::<Mutex<Vec<u8>>>(),
        )
    };
    sink.lock().unwrap().extend(text);
}

/// What `items` work-items print, and the sum of what they add to `*out`.
fn printed(statements: &str, items: usize, buffer_size: isize) -> (String, i32) {
    let sink: &Mutex<Vec<u8>> = Box::leak(Box::default());
    let callback = collect as *const () as isize;
    let properties = [
        CL_PRINTF_CALLBACK_ARM,
        callback,
        CL_PRINTF_BUFFERSIZE_ARM,
        buffer_size,
        0,
    ];
    let user_data = std::ptr::from_ref(sink).cast_mut().cast();
    let context =
        Context::from_devices(&[Session::new().device.id()], &properties, None, user_data);
    let cl = Session::in_context(context.expect("clCreateContext"));

    let out = cl.zeroed::<i32>(1);
    let program = cl.build(&format!(
        "kernel void print(global int *out) {{ {statements} }}"
    ));
    program
        .kernel("print")
        .arg(&out)
        .run([items])
        .wait()
        .unwrap();
    let text = String::from_utf8(sink.lock().unwrap().clone()).unwrap();
    (text, out.read()[0])
}

#[test]
fn scalars_vectors_and_strings_are_printed_when_the_event_completes() {
    let statements = r#"
        printf("%5d|%-4u|%#lx|%c|%hhd|%%\n", -42, 7u, 1ul << 40, 'x', (char)-3);
        printf("%.2f %e %g %a\n", 1.5f, 1e10f, 0.25f, 3.0f);
        printf("%v3hld %2.1v2hlf %#v2hhx\n", (int3)(1, -2, 3), (float2)(0.5f, 2), (uchar2)(10, 255));
        printf("%s, %.3s\n", "héllo", *out ? "never" : "world");"#;
    let expected = "  -42|7   |0x10000000000|x|-3|%\n1.50 1.000000e+10 0.25 0x1.8p+1\n\
                    1,-2,3 0.5,2.0 0xa,0xff\nhéllo, wor\n";
    assert_eq!(printed(statements, 1, 4096).0, expected);
}

#[test]
fn a_full_buffer_keeps_whole_lines_and_reports_the_rest() {
    let statement = r#"atomic_add(out, printf("item %03d\n", (int)get_global_id(0)));"#;
    let (text, sum) = printed(statement, 500, 1024);
    assert!(sum < 0 && !text.is_empty());
    assert_eq!(text.lines().count() as i32, 500 + sum);
    assert!(
        text.lines()
            .all(|line| line.len() == 8 && line.starts_with("item "))
    );
}
