//! Numbers, as C99's `printf` writes them.

use super::specifier::Specifier;

/// A double has no more decimal places than this, and Rust's formatter has a limit of its own.
const MOST_PLACES: usize = 1100;

/// Writes the low `bits` of `value`, for the conversions `d i o u x X p`.
pub(super) fn write_integer(specifier: &Specifier, value: u64, bits: u32, output: &mut Vec<u8>) {
    let unused = 64 - bits.min(specifier.bits.unwrap_or(64));
    let (signed, unsigned) = (
        (value << unused) as i64 >> unused,
        value << unused >> unused,
    );
    let marked = specifier.alternative && unsigned != 0;
    let (prefix, digits) = match specifier.conversion {
        b'd' | b'i' => (
            specifier.sign(signed < 0),
            signed.unsigned_abs().to_string(),
        ),
        b'o' => ("", format!("{unsigned:o}")),
        b'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
        b'X' => (if marked { "0X" } else { "" }, format!("{unsigned:X}")),
        b'p' => ("0x", format!("{unsigned:x}")),
        _ => ("", unsigned.to_string()),
    };
    let digits = digits.trim_start_matches('0');
    let octal_mark = specifier.alternative && specifier.conversion == b'o';
    let zeros = specifier
        .precision
        .unwrap_or(1)
        .saturating_sub(digits.len());
    let body = "0".repeat(zeros.max(octal_mark.into())) + digits;
    specifier.pad(
        prefix,
        body.as_bytes(),
        specifier.precision.is_none(),
        output,
    );
}

/// Writes `value`, for the conversions `a e f g` and their capitals.
pub(super) fn write_float(specifier: &Specifier, value: f64, output: &mut Vec<u8>) {
    let magnitude = value.abs();
    let places = specifier.precision.unwrap_or(6);
    let mut prefix = String::from(specifier.sign(value.is_sign_negative()));
    let (mut body, exponent) = match specifier.conversion.to_ascii_lowercase() {
        _ if value.is_nan() => ("nan".into(), String::new()),
        _ if value.is_infinite() => ("inf".into(), String::new()),
        b'f' => (fixed(magnitude, places), String::new()),
        b'e' => scientific(magnitude, places),
        b'g' => general(magnitude, places.max(1), specifier.alternative),
        _ => {
            prefix += "0x";
            hexadecimal(magnitude, specifier.precision)
        }
    };
    if specifier.alternative && value.is_finite() && !body.contains('.') {
        body.push('.');
    }
    body += &exponent;
    if specifier.conversion.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        body.make_ascii_uppercase();
    }
    specifier.pad(&prefix, body.as_bytes(), value.is_finite(), output);
}

fn fixed(magnitude: f64, places: usize) -> String {
    let exact = places.min(MOST_PLACES);
    format!("{magnitude:.exact$}") + &"0".repeat(places - exact)
}

/// The digits and the exponent's text.
fn scientific(magnitude: f64, places: usize) -> (String, String) {
    let (digits, exponent) = decimal_digits(magnitude, places);
    (digits, format!("e{exponent:+03}"))
}

fn decimal_digits(magnitude: f64, places: usize) -> (String, i32) {
    let exact = places.min(MOST_PLACES);
    let text = format!("{magnitude:.exact$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let digits = format!("{digits}{}", "0".repeat(places - exact));
    (digits, exponent.parse().unwrap_or_default())
}

fn general(magnitude: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let power = decimal_digits(magnitude, significant - 1).1;
    let (digits, exponent) = match usize::try_from(significant as i32 - 1 - power) {
        Ok(places) if power >= -4 => (fixed(magnitude, places), String::new()),
        _ => scientific(magnitude, significant - 1),
    };
    match keep_zeros {
        true => (digits, exponent),
        false => (without_trailing_zeros(&digits), exponent),
    }
}

fn hexadecimal(magnitude: f64, places: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let bits = magnitude.to_bits();
    let (field, fraction) = ((bits >> 52) as i32, bits & ((1 << 52) - 1));
    let (mut significand, exponent) = match field {
        0 => (fraction, if fraction == 0 { 0 } else { -1022 }),
        _ => (fraction | 1 << 52, field - 1023),
    };
    let kept = places.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    let dropped = 4 * (FRACTION_DIGITS - kept);
    if dropped > 0 {
        let odd = significand >> dropped & 1;
        significand = (significand + (1 << (dropped - 1)) - 1 + odd) >> dropped;
    }
    let mut digits = format!("{significand:0length$x}", length = kept + 1);
    if kept > 0 {
        digits.insert(1, '.');
    }
    let digits = match places {
        Some(places) => digits + &"0".repeat(places - kept),
        None => without_trailing_zeros(&digits),
    };
    (digits, format!("p{exponent:+}"))
}

fn without_trailing_zeros(digits: &str) -> String {
    match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').into(),
        false => digits.into(),
    }
}
