//! Lays out a program's global and constant variables in one buffer.

use clinker_ir::{GlobalId, Module, Space};
use cranelift_entity::SecondaryMap;

/// The buffer behind [`crate::Source::ProgramData`]: one for each program and device.
#[derive(Clone, Debug, Default)]
pub struct ProgramData {
    /// The first bytes of the initial contents, whose rest is zero.
    bytes: Vec<u8>,
    /// The offsets of pointers, which hold offsets into the buffer until it has an address.
    pointers: Vec<u64>,
    offsets: SecondaryMap<GlobalId, u64>,
    pub size: u64,
    /// The alignment that the buffer's address needs.
    pub align: u64,
    /// `CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE`.
    pub variable_bytes: u64,
}

impl ProgramData {
    pub fn new(module: &Module) -> Self {
        let mut data = Self {
            align: 16,
            ..Self::default()
        };
        let mut globals: Vec<_> = module
            .globals
            .iter()
            .filter(|(_, global)| global.space != Space::Local)
            .collect();
        // Variables of zeros go last, where they take no room on the host.
        globals.sort_by_key(|(_, global)| {
            global.relocations.is_empty() && global.bytes.as_ref().is_none_or(Vec::is_empty)
        });
        for &(id, global) in &globals {
            // Whole words, since a device may emulate narrow accesses with them.
            let align = u64::from(global.align).max(4);
            data.align = data.align.max(align);
            data.offsets[id] = data.size.next_multiple_of(align);
            data.size = data.offsets[id] + global.size.max(1).next_multiple_of(4);
            if global.space == Space::Global {
                data.variable_bytes += global.size;
            }
        }
        for (id, global) in globals {
            let start = data.offsets[id];
            data.write(start, global.bytes.as_deref().unwrap_or_default());
            for pointer in &global.relocations {
                let target = data.offsets[pointer.target].wrapping_add_signed(pointer.addend);
                data.write(start + pointer.offset, &target.to_le_bytes());
                data.pointers.push(start + pointer.offset);
            }
        }
        data
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            let range = offset as usize..offset as usize + bytes.len();
            self.bytes.resize(self.bytes.len().max(range.end), 0);
            self.bytes[range].copy_from_slice(bytes);
        }
    }

    /// The first bytes of the buffer when it is at a device address. The rest is zero.
    pub fn contents_at(&self, address: u64) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &offset in &self.pointers {
            if let Some(pointer) = bytes[offset as usize..].first_chunk_mut() {
                *pointer = u64::from_le_bytes(*pointer)
                    .wrapping_add(address)
                    .to_le_bytes();
            }
        }
        bytes
    }

    /// Where in the buffer a variable is.
    pub fn offset(&self, global: GlobalId) -> u64 {
        self.offsets[global]
    }
}
