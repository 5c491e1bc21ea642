//! Turns the records of a `printf` buffer into text.
//!
//! A kernel can write anything into the buffer, so nothing here trusts it. A conversion that is
//! malformed or has no argument is copied out as it stands.

use super::number::{write_float, write_integer};
use super::specifier::Specifier;

/// A program's constant data, where its string literals are, and its address on the device.
#[derive(Clone, Copy, Debug)]
pub struct ProgramData<'a> {
    pub bytes: &'a [u8],
    pub address: u64,
}

impl ProgramData<'_> {
    fn string(&self, address: u64) -> Option<&[u8]> {
        let offset = usize::try_from(address.checked_sub(self.address)?).ok()?;
        self.bytes.get(offset..)?.split(|byte| *byte == 0).next()
    }
}

struct Argument {
    lanes: Vec<u64>,
    bits: u32,
    is_float: bool,
}

/// What is left to read of a buffer or a record.
struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    fn word(&mut self) -> Option<u32> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u32::from_le_bytes(*word))
    }

    fn long(&mut self) -> Option<u64> {
        Some(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    fn record(&mut self) -> Option<Words<'a>> {
        let rest = (self.word()? as usize).checked_sub(4)?;
        self.0.split_off(..rest).map(Words)
    }

    fn argument(&mut self) -> Option<Argument> {
        let [count, bytes, is_float, _] = self.word()?.to_le_bytes();
        let lanes = (0..count).map(|_| match bytes {
            1 | 2 | 4 => self.word().map(u64::from),
            8 => self.long(),
            _ => None,
        });
        Some(Argument {
            lanes: lanes.collect::<Option<_>>()?,
            bits: 8 * u32::from(bytes),
            is_float: is_float != 0,
        })
    }
}

/// The text of all the calls in `buffer`, which starts with its header.
pub fn render(buffer: &[u8], data: ProgramData) -> Vec<u8> {
    let mut output = Vec::new();
    let mut words = Words(buffer);
    let (used, _room) = (words.word().unwrap_or_default() as usize, words.word());
    let mut records = Words(words.0.get(..used).unwrap_or(words.0));
    while let Some(mut record) = records.record() {
        if let Some(format) = record.long().and_then(|address| data.string(address)) {
            render_call(format, record, data, &mut output);
        }
    }
    output
}

fn render_call(mut format: &[u8], mut arguments: Words, data: ProgramData, output: &mut Vec<u8>) {
    while let Some(percent) = format.iter().position(|byte| *byte == b'%') {
        output.extend(&format[..percent]);
        let mut rest = &format[percent + 1..];
        if convert(&mut rest, &mut arguments, data, output).is_none() {
            output.extend(&format[percent..format.len() - rest.len()]);
        }
        format = rest;
    }
    output.extend(format);
}

fn convert(
    format: &mut &[u8],
    arguments: &mut Words,
    data: ProgramData,
    output: &mut Vec<u8>,
) -> Option<()> {
    let star = || Some(*arguments.argument()?.lanes.first()? as i32);
    let specifier = Specifier::parse(format, star)?;
    if specifier.conversion == b'%' {
        output.push(b'%');
        return Some(());
    }
    if !b"diouxXpcsaAeEfFgG".contains(&specifier.conversion) {
        return None;
    }
    let argument = arguments.argument()?;
    for (index, &lane) in argument.lanes.iter().enumerate() {
        if index > 0 {
            output.push(b',');
        }
        match specifier.conversion {
            b'c' => specifier.pad("", &[lane as u8], false, output),
            b's' => {
                let text = data.string(lane).unwrap_or(b"(null)");
                let shown = text.get(..specifier.precision.unwrap_or(text.len()));
                specifier.pad("", shown.unwrap_or(text), false, output);
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' => {
                write_integer(&specifier, lane, argument.bits, output);
            }
            _ => {
                let value = match (argument.is_float, argument.bits) {
                    (true, 16) => half::f16::from_bits(lane as u16).to_f64(),
                    (true, 32) => f32::from_bits(lane as u32).into(),
                    _ => f64::from_bits(lane),
                };
                write_float(&specifier, value, output);
            }
        }
    }
    Some(())
}
