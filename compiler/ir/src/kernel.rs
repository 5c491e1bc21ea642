//! What a kernel looks like from the host.

use serde::{Deserialize, Serialize};

use crate::types::named_enum;
use crate::{FunctionId, Space};

named_enum! {
    /// The shape of an image.
    ImageKind {
        D1 = "image1d",
        D1Buffer = "image1d_buffer",
        D1Array = "image1d_array",
        D2 = "image2d",
        D2Array = "image2d_array",
        D3 = "image3d",
    }
}

named_enum! {
    /// An image parameter's access qualifier.
    ImageAccess {
        ReadOnly = "read_only",
        WriteOnly = "write_only",
        ReadWrite = "read_write",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A scalar, vector or struct of this many bytes.
    Value {
        size: u32,
    },
    /// A pointer to global or constant memory.
    Buffer(Space),
    /// A pointer to local memory, whose pointee has this alignment.
    Local {
        align: u32,
    },
    Image(ImageKind, ImageAccess),
    Sampler,
}

/// The qualifiers of a pointer parameter: `restrict` of the pointer, the others of its pointee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` spells it.
    pub type_name: String,
    pub kind: ParameterKind,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// An internal function without parameters or results. It reads the arguments with
    /// [`crate::Op::Argument`], and calls the function that other kernels may call too.
    pub entry: FunctionId,
    pub parameters: Vec<Parameter>,
    pub required_work_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// As `CL_KERNEL_ATTRIBUTES` spells them.
    pub attributes: String,
    /// Whether the global size must be a multiple of the local size.
    pub uniform_work_groups: bool,
}

impl Kernel {
    /// A kernel without attributes.
    pub fn new(name: String, entry: FunctionId, parameters: Vec<Parameter>) -> Self {
        Self {
            name,
            entry,
            parameters,
            required_work_group_size: None,
            required_sub_group_size: None,
            attributes: String::new(),
            uniform_work_groups: true,
        }
    }
}
