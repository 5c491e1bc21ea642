//! The physical layout of a module (SPIR-V 2.3): words, instructions and operands.

use spirv::Op;

use crate::{NEWEST_MINOR_VERSION, Result, error};

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'w> {
    pub op: Op,
    pub operands: Operands<'w>,
}

#[derive(Clone, Copy)]
pub(crate) struct Operands<'w>(pub &'w [u32]);

impl<'w> Operands<'w> {
    pub fn get(self, index: usize) -> Result<u32> {
        self.optional(index)
            .ok_or_else(|| error!("an operand is missing"))
    }

    pub fn optional(self, index: usize) -> Option<u32> {
        self.0.get(index).copied()
    }

    /// The operands from `index` on.
    pub fn from(self, index: usize) -> Self {
        Self(self.0.get(index..).unwrap_or_default())
    }

    /// The string that starts here, and the operands after it.
    pub fn string(self) -> (String, Self) {
        let bytes = self.0.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        (
            String::from_utf8_lossy(&bytes).into_owned(),
            self.from(bytes.len() / 4 + 1),
        )
    }

    /// The number of one or two words that is all that is left.
    pub fn number(self) -> Result<u64> {
        Ok(u64::from(self.get(0)?) | u64::from(self.optional(1).unwrap_or(0)) << 32)
    }
}

/// The words of a module of either byte order, after its header.
pub(crate) fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (chunks, rest) = bytes.as_chunks();
    let decode = match chunks.first() {
        Some(&magic) if u32::from_le_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
        Some(&magic) if u32::from_be_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err(error!("the IL does not start with SPIR-V's magic number")),
    };
    if !rest.is_empty() || chunks.len() <= HEADER_WORDS {
        return Err(error!(
            "the SPIR-V module is cut short, at {} bytes",
            bytes.len()
        ));
    }
    match decode(chunks[1]).to_be_bytes() {
        [0, 1, minor, 0] if u32::from(minor) <= NEWEST_MINOR_VERSION => Ok(chunks[HEADER_WORDS..]
            .iter()
            .map(|&chunk| decode(chunk))
            .collect()),
        [_, major, minor, _] => Err(error!("SPIR-V {major}.{minor} is not supported")),
    }
}

pub(crate) fn instructions(all: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut words, mut instructions) = (all, Vec::new());
    while let Some(&first) = words.first() {
        let (length, opcode) = (first as usize >> 16, first & 0xffff);
        let position = HEADER_WORDS + all.len() - words.len();
        let Some([_, operands @ ..]) = words.split_off(..length) else {
            return Err(error!(
                "the SPIR-V instruction at word {position} has a wrong length"
            ));
        };
        let Some(op) = Op::from_u32(opcode) else {
            return Err(error!(
                "the SPIR-V instruction at word {position} has unknown opcode {opcode}"
            ));
        };
        instructions.push(Instruction {
            op,
            operands: Operands(operands),
        });
    }
    Ok(instructions)
}
