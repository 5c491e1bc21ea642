//! Conversion specifications, such as `%-8.3v4hlf`.

/// Widths and precisions stop here, so that a format cannot ask for any amount of memory.
const LONGEST_FIELD: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Specifier {
    pub left_justify: bool,
    pub always_sign: bool,
    pub space_sign: bool,
    pub alternative: bool,
    pub zero_pad: bool,
    pub width: usize,
    pub precision: Option<usize>,
    /// The width of an integer, where a length modifier narrows it.
    pub bits: Option<u32>,
    pub conversion: u8,
}

impl Specifier {
    /// Reads what follows a `%`. `star` supplies the value of each `*`.
    pub fn parse(text: &mut &[u8], mut star: impl FnMut() -> Option<i32>) -> Option<Self> {
        let flags = take_while(text, |byte| b"-+ #0".contains(byte));
        let mut count = |text: &mut &[u8]| match take(text, b"*") {
            true => star(),
            false => Some(number(text)),
        };
        let width = count(text)?;
        let precision = if take(text, b".") { count(text)? } else { -1 };
        // Arguments describe themselves, so the vector specifier tells nothing new.
        if take(text, b"v") {
            number(text);
        }
        let bits = match take_while(text, |byte| b"hlzjt".contains(byte)) {
            b"hh" => Some(8),
            b"h" => Some(16),
            b"hl" => Some(32),
            _ => None,
        };
        let limit = |count: u32| LONGEST_FIELD.min(count as usize);
        Some(Self {
            left_justify: flags.contains(&b'-') || width < 0,
            always_sign: flags.contains(&b'+'),
            space_sign: flags.contains(&b' '),
            alternative: flags.contains(&b'#'),
            zero_pad: flags.contains(&b'0'),
            width: limit(width.unsigned_abs()),
            precision: u32::try_from(precision).ok().map(limit),
            bits,
            conversion: *text.split_off_first()?,
        })
    }

    pub fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.always_sign, self.space_sign) {
            (true, _, _) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        }
    }

    /// Writes a field of the specified width. Zeros go between `prefix` and `body`.
    pub fn pad(&self, prefix: &str, body: &[u8], allow_zeros: bool, output: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.left_justify, self.zero_pad && allow_zeros) {
            (true, _) => (0, 0, missing),
            (_, true) => (0, missing, 0),
            _ => (missing, 0, 0),
        };
        output.extend(std::iter::repeat_n(b' ', before));
        output.extend(prefix.bytes());
        output.extend(std::iter::repeat_n(b'0', zeros));
        output.extend(body);
        output.extend(std::iter::repeat_n(b' ', after));
    }
}

fn take(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take_while<'a>(text: &mut &'a [u8], accept: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| accept(byte)).count());
    *text = rest;
    taken
}

fn number(text: &mut &[u8]) -> i32 {
    let digits = take_while(text, u8::is_ascii_digit).iter();
    digits.fold(0, |value: i32, digit| {
        value
            .saturating_mul(10)
            .saturating_add(i32::from(digit - b'0'))
    })
}
