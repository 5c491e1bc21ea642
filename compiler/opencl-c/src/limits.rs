//! The limits past which a build is refused. Each is far above what real programs need, and
//! together they bound the front end's time, memory and stack. docs/language.md lists them.

/// Bytes of source read, counting a file each time that it is included.
pub(crate) const SOURCE_BYTES: usize = 128 << 20;
/// Files open at once.
pub(crate) const INCLUDE_DEPTH: usize = 200;
/// `#include` directives obeyed.
pub(crate) const INCLUDES: usize = 100_000;
/// Tokens copied while expanding macros.
pub(crate) const EXPANSION_WORK: usize = 20_000_000;
/// Macro invocations inside the arguments of one another.
pub(crate) const MACRO_NESTING: usize = 1024;
/// Tokens that reach the parser.
pub(crate) const TOKENS: usize = 12_000_000;
/// Brackets, statements, declarators and types inside one another.
pub(crate) const NESTING: u32 = 1024;
/// Operators in one chain, such as `a + b + c`.
pub(crate) const EXPRESSION_DEPTH: u32 = 50_000;
/// Bytes in one object.
pub(crate) const OBJECT_BYTES: u64 = 1 << 31;
/// Bytes of initialised program-scope data.
pub(crate) const INITIALISED_BYTES: u64 = 256 << 20;
/// Errors reported before the build stops.
pub(crate) const ERRORS: usize = 20;
/// Warnings reported; later ones are only counted.
pub(crate) const WARNINGS: usize = 100;
/// Elements that designators such as `[0 ... 99]` add.
pub(crate) const REPEATED_INITIALIZERS: u64 = 4_000_000;
/// Cases in one switch. An instruction of SPIR-V cannot hold many more.
pub const SWITCH_CASES: usize = 16_000;
