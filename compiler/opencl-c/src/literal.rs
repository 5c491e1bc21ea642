//! The values of number, character and string literals (C99 6.4.4 and 6.4.5). An error is the
//! message to report.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

pub(crate) enum Number<'a> {
    Integer(Integer),
    /// Digits that `float_value` takes, and the width that a suffix asks for.
    Float {
        digits: &'a str,
        bits: Option<u32>,
    },
}

pub(crate) struct Integer {
    pub value: u64,
    pub is_decimal: bool,
    pub is_unsigned: bool,
    pub is_long: bool,
}

pub(crate) fn number(text: &str) -> Result<Number<'_>, String> {
    let (radix, start) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    let scan_radix = radix.max(10);
    let end = digits_end(text, start, scan_radix);
    let exponent_marks = if radix == 16 { ['p', 'P'] } else { ['e', 'E'] };
    let suffix = &text[end..];
    if radix != 2 && (suffix.starts_with('.') || suffix.starts_with(exponent_marks)) {
        return float(text, end, scan_radix, exponent_marks);
    }
    if end == start {
        return Err(format!(
            "invalid suffix '{}' on integer constant",
            &text[1..]
        ));
    }
    let length = suffix
        .strip_prefix(['u', 'U'])
        .or(suffix.strip_suffix(['u', 'U']));
    let is_long = match length.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return Err(format!("invalid suffix '{suffix}' on integer constant")),
    };
    let digits = &text[start..end];
    let value = u64::from_str_radix(digits, radix).map_err(|_| {
        match digits.chars().find(|digit| !digit.is_digit(radix)) {
            Some(digit) => format!("invalid digit '{digit}' in a base {radix} constant"),
            None => "integer literal is too large to be represented in any integer type".into(),
        }
    })?;
    let (is_decimal, is_unsigned) = (radix == 10, length.is_some());
    Ok(Number::Integer(Integer {
        value,
        is_decimal,
        is_unsigned,
        is_long,
    }))
}

fn digits_end(text: &str, start: usize, radix: u32) -> usize {
    let digits = text[start..]
        .bytes()
        .take_while(|&byte| char::from(byte).is_digit(radix));
    start + digits.count()
}

fn float(text: &str, mut end: usize, radix: u32, marks: [char; 2]) -> Result<Number<'_>, String> {
    if text[end..].starts_with('.') {
        end = digits_end(text, end + 1, radix);
    }
    if text[end..].starts_with(marks) {
        let start = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        end = digits_end(text, start, 10);
        if end == start {
            return Err("exponent has no digits".into());
        }
    } else if radix == 16 {
        return Err("hexadecimal floating constant requires an exponent".into());
    }
    let bits = match &text[end..] {
        "" => None,
        "h" | "H" => Some(16),
        "f" | "F" => Some(32),
        "l" | "L" => Some(64),
        suffix => return Err(format!("invalid suffix '{suffix}' on floating constant")),
    };
    Ok(Number::Float {
        digits: &text[..end],
        bits,
    })
}

/// The nearest value of a floating-point type with that many bits.
pub(crate) fn float_value(digits: &str, bits: u32) -> Result<f64, String> {
    let is_hexadecimal = digits.contains(['x', 'X']);
    let value = match (bits, is_hexadecimal) {
        (16, _) => exact_parse::<Half>(digits),
        (32, true) => exact_parse::<Single>(digits),
        (32, false) => digits.parse::<f32>().ok().map(f64::from),
        (_, true) => exact_parse::<Double>(digits),
        (_, false) => digits.parse().ok(),
    };
    value.ok_or_else(|| "invalid floating constant".into())
}

fn exact_parse<F: Float + FloatConvert<Double>>(digits: &str) -> Option<f64> {
    let widened: Double = digits.parse::<F>().ok()?.convert(&mut false).value;
    Some(f64::from_bits(widened.to_bits() as u64))
}

/// The value of a character constant, which has type `int`.
pub(crate) fn character(spelling: &str) -> Result<i32, String> {
    let mut bytes = Vec::new();
    append_string(spelling, &mut bytes)?;
    match bytes[..] {
        [] => Err("empty character constant".into()),
        [byte] => Ok(i32::from(byte as i8)),
        _ => Ok(bytes
            .iter()
            .fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// Appends the bytes that a quoted literal stands for, without a terminator.
pub(crate) fn append_string(spelling: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
    if spelling.starts_with('L') {
        return Err("OpenCL C has no wide characters".into());
    }
    let mut rest = &spelling[1..spelling.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        rest = &escape[append_escape(escape, bytes)?..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(())
}

/// Appends the escape that follows a backslash, and returns its length.
fn append_escape(text: &str, bytes: &mut Vec<u8>) -> Result<usize, String> {
    let Some(first) = text.chars().next() else {
        return Err("the literal ends in a backslash".into());
    };
    let (radix, digits) = match first {
        'x' => (16, 1..digits_end(text, 1, 16)),
        '0'..='7' => (8, 0..digits_end(text, 0, 8).min(3)),
        'u' | 'U' => {
            let end = if first == 'u' { 5 } else { 9 };
            let code = text
                .get(1..end)
                .and_then(|code| u32::from_str_radix(code, 16).ok());
            let character = code
                .and_then(char::from_u32)
                .ok_or("invalid universal character")?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Ok(end);
        }
        _ => {
            match "abefnrtv".find(first) {
                Some(index) => bytes.push(b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]),
                None => bytes.extend_from_slice(&text.as_bytes()[..first.len_utf8()]),
            }
            return Ok(first.len_utf8());
        }
    };
    let value = u8::from_str_radix(&text[digits.clone()], radix);
    bytes.push(value.map_err(|_| format!("escape '\\{}' is not a byte", &text[..digits.end]))?);
    Ok(digits.end)
}

/// The string literal that stands for `text`.
pub(crate) fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            _ if character.is_ascii_control() => {
                literal.push_str(&format!("\\{:03o}", u32::from(character)));
            }
            _ => literal.push(character),
        }
    }
    literal + "\""
}
