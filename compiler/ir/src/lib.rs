//! The compiler's intermediate representation, which every front end produces.
//!
//! The IR is in SSA form with block parameters, and it is scalar: a vector is just its lanes, so
//! calls have many results and a load or store moves up to sixteen lanes. There is one pointer
//! type for all address spaces. It is 64 bits wide, null is zero, offsets count bytes, and each
//! access names the space that it touches, so a cast between spaces needs no instruction.
//!
//! A front end may keep every variable in a [`Slot`]; the passes promote what they can.

#![forbid(unsafe_code)]

mod builder;
mod flow;
mod function;
mod kernel;
mod module;
mod op;
pub mod support;
mod target;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use flow::{Dominators, Flow};
pub use function::{
    Block, BlockData, Def, Edge, Flags, Function, Inst, InstData, Location, Slot, SlotData,
    Terminator, Unroll, Value, Values,
};
pub use kernel::{ImageAccess, ImageKind, Kernel, Parameter, ParameterKind, Qualifiers};
pub use module::{FunctionId, Global, GlobalId, Linkage, Module, Relocation};
pub use op::{Access, AtomicOp, BuiltIn, Op, Query, fence, order, scope};
pub use target::{FloatSupport, Quirks, Target};
pub use text::ParseError;
pub use types::{Space, Type};
pub use verify::VerifyError;
