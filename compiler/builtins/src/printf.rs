//! `printf`: the function that records a call on the device, and the renderer for the host.
//!
//! The buffer is made of little-endian 32-bit words. It starts with the number of bytes of records
//! so far and the room for them. Each record is its size in bytes (zero ends the list), the
//! format string's address, and the arguments. An argument is a word that describes it (lanes,
//! then bytes per lane, then whether they are floats, a byte each), followed by one word for each
//! lane, or two for a 64-bit lane. `library/printf.cl` writes them.

mod number;
mod render;
mod specifier;

use std::fmt::Write;

pub use render::{ProgramData, render};

use crate::{Instance, Library, Scalar, Type};

/// The size of what [`header`] gives.
pub const HEADER_BYTES: usize = 8;

const RECORD_HEAD_BYTES: u32 = 12;

/// What a buffer of `size` bytes must start with before a launch.
pub fn header(size: u32) -> [u8; HEADER_BYTES] {
    let room = size.saturating_sub(HEADER_BYTES as u32);
    (u64::from(room) << 32).to_le_bytes()
}

impl Library {
    /// The `printf` that takes a format and then arguments of these types, unpromoted.
    pub fn printf(&self, arguments: &[Type]) -> Instance {
        let mut name = String::from("__printf");
        let (mut parameters, mut statements) = (String::new(), String::new());
        let mut size = RECORD_HEAD_BYTES;
        for (index, argument) in arguments.iter().enumerate() {
            let (declared, stored, words) = match *argument {
                Type::Value { scalar, lanes } if lanes > 1 => {
                    let vector = format!("{}{lanes}", scalar.name());
                    let words = u32::from(lanes) * scalar.bits().div_ceil(32);
                    (vector.clone(), vector, words)
                }
                Type::Value { scalar, .. } | Type::Atomic(scalar) => {
                    let promoted = scalar.is_float() || scalar.bits() >= 32;
                    let stored = if promoted { scalar } else { Scalar::Int };
                    let words = stored.bits().div_ceil(32);
                    (scalar.name().into(), stored.name().into(), words)
                }
                Type::Pointer { space, .. } => {
                    (format!("{} void *", space.name()), "ulong".into(), 2)
                }
                _ => ("int".into(), "int".into(), 1),
            };
            size += 4 * (1 + words);
            let _ = write!(name, "_{}", declared.replace(" void *", ""));
            let _ = write!(parameters, ", {declared} a{index}");
            let _ = writeln!(
                statements,
                "next = __print_argument(next, ({stored})a{index});"
            );
        }
        let source = format!(
            "int {name}(constant char *format{parameters}) {{\n\
             global uint *next = __print_begin(format, {size}u);\n\
             if (!next) return -1;\n{statements}return 0;\n}}\n"
        );
        Instance { name, source }
    }
}
