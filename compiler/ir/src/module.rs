//! Modules: the functions, variables and kernels of a translation unit or a linked program.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::types::named_enum;
use crate::{Function, Kernel, Location, Space};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

named_enum! {
    /// Who else can see a name.
    Linkage {
        /// This module alone. The name need not be unique.
        Internal = "internal",
        /// Every module. Two definitions are an error.
        External = "external",
        /// Every module, and any one definition serves: inline functions and built-ins.
        Weak = "weak",
    }
}

/// A pointer in a variable's initial value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relocation {
    /// Where in the variable the pointer's eight bytes are.
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

/// A variable in global, constant or local memory. String literals are among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes of the initial value, whose rest is zero, or `None` for a declaration.
    /// It is empty for a variable in local memory.
    pub bytes: Option<Vec<u8>>,
    pub relocations: Vec<Relocation>,
    pub location: Location,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernels: Vec<Kernel>,
    /// The names of the source files that locations refer to.
    pub files: Vec<String>,
}
