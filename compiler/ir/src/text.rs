//! The text form, which `Display` writes and `FromStr` reads back.
//!
//! ```text
//! global0 = internal constant "table" size 8 align 4 bytes "01000000"
//!
//! function0 = internal "double_it"() -> () {
//!     slot0 size 4 align 4
//! block0():
//!     v0: ptr = argument 0 0 ()
//!     v1: i32 = load global 4 (v0)
//!     v2: i32 = mul (v1, i32 2) no_signed_wrap
//!     store global 4 (v0, v2)
//!     return ()
//! }
//!
//! kernel "double_it" function0 ("data" buffer global)
//! ```
//!
//! A constant is its type and its bits. A comment runs from `;` to the end of the line. Source
//! locations and what a kernel has for the host's queries alone are left out.

mod parse;
mod print;

pub use parse::ParseError;
