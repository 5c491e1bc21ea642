//! The host's side of `printf`, on buffers made by hand. Expected texts follow C99.

use clinker_builtins::printf::{ProgramData, render};

const ADDRESS: u64 = 0x7000_0000_0000;

fn int(value: i32) -> Vec<u32> {
    vec![0x0401, value as u32]
}

fn double(value: f64) -> Vec<u32> {
    vec![
        0x01_0801,
        value.to_bits() as u32,
        (value.to_bits() >> 32) as u32,
    ]
}

fn buffer(arguments: &[Vec<u32>]) -> Vec<u8> {
    let size = 12 + 4 * arguments.concat().len() as u32;
    let head = [size, size, size, ADDRESS as u32, (ADDRESS >> 32) as u32];
    let words = head.into_iter().chain(arguments.concat());
    words.flat_map(u32::to_le_bytes).collect()
}

fn print(format: &str, arguments: &[Vec<u32>]) -> String {
    let data = ProgramData {
        bytes: format.as_bytes(),
        address: ADDRESS,
    };
    String::from_utf8(render(&buffer(arguments), data)).unwrap()
}

#[test]
fn integers_follow_their_flags() {
    for (format, value, expected) in [
        ("%+05d", 42, "+0042"),
        ("% -6.3d|", 7, " 007  |"),
        ("%05.2d", -7, "  -07"),
        ("%.0d", 0, ""),
        ("%#.0o %%", 0, "0 %"),
        ("%#08X", 255, "0X0000FF"),
        ("%#x", 0, "0"),
        ("%hhu", -1, "255"),
        ("%u", -1, "4294967295"),
    ] {
        assert_eq!(print(format, &[int(value)]), expected, "{format}");
    }
    assert_eq!(print("%*.*d|", &[int(-5), int(2), int(3)]), "03   |");
}

#[test]
fn floats_follow_their_flags() {
    for (format, value, expected) in [
        ("%08.2f", -1.005, "-0001.00"),
        ("%#.0f", 2.5, "2."),
        ("%.1E", 9.96e-7, "1.0E-06"),
        ("%g", 100_000.0, "100000"),
        ("%g", 999_999.5, "1e+06"),
        ("%g", 0.000_1, "0.0001"),
        ("%#.3g", 1.0, "1.00"),
        ("%g", -0.0, "-0"),
        ("%.1a", 1.97, "0x2.0p+0"),
        ("%A", 0.75, "0X1.8P-1"),
        ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ("%06F", f64::NEG_INFINITY, "  -INF"),
    ] {
        assert_eq!(print(format, &[double(value)]), expected, "{format}");
    }
}

#[test]
fn a_conversion_that_cannot_be_made_stays_as_written() {
    assert_eq!(print("%y %d %d 100%", &[int(1)]), "%y 1 %d 100%");
    assert_eq!(print("%s", &[int(1)]), "(null)");
}

#[test]
fn a_huge_field_is_cut_to_the_limit() {
    assert_eq!(print("%99999999999d", &[int(1)]).len(), 1 << 16);
    assert_eq!(print("%.99999999999f", &[double(1.0)]).len(), 2 + (1 << 16));
}

#[test]
fn a_damaged_buffer_gives_at_most_some_text() {
    let data = ProgramData {
        bytes: b"%d %f",
        address: ADDRESS,
    };
    let intact = buffer(&[int(1), double(2.0)]);
    for place in 0..intact.len() {
        assert_eq!(render(&intact[..place], data), b"");
        for byte in [0, 1, 3, 255] {
            let mut damaged = intact.clone();
            damaged[place] = byte;
            assert!(render(&damaged, data).len() < 400);
        }
    }
}
