//! The front end for OpenCL SPIR-V 1.0 to 1.6: a module in, IR out.
//!
//! It calls the same built-ins as OpenCL C does and passes arguments in the same way, so the two
//! kinds of unit link. Only what the kernels and exports reach is translated. Any input gives
//! either verified IR or an error that names the cause.

#![forbid(unsafe_code)]

mod binary;
mod body;
mod data;
mod declarations;
mod kernels;
mod library;
mod types;
mod unit;

use clinker_ir::{Module, Target};
use clinker_opencl_c::{Options, Stage};
use spirv::{Capability, Decoration, Op};

use declarations::Declarations;
use unit::Unit;

/// The newest SPIR-V 1.x that is read.
pub const NEWEST_MINOR_VERSION: u32 = 6;

/// The extended instruction sets that have a meaning. Debug and non-semantic ones are skipped.
pub const INSTRUCTION_SETS: &[&str] = &["OpenCL.std"];

/// The extensions that are supported.
pub const EXTENSIONS: &[&str] = &[
    "SPV_EXT_optnone",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
];

/// Extensions that DPC++ declares, of which we skip the hints and have the common instructions.
const TOLERATED_EXTENSIONS: &[&str] = &[
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_kernel_attributes",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
];

/// Why a module was refused.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

/// Makes an [`Error`] from a format string.
macro_rules! error {
    ($($format:tt)*) => { $crate::Error(format!($($format)*)) };
}
use error;

/// The capabilities that a module for this device may use, as `CL_DEVICE_SPIRV_CAPABILITIES_KHR`
/// lists them.
pub fn capabilities(target: &Target) -> Vec<u32> {
    use Capability::*;
    #[rustfmt::skip]
    let groups: [(bool, &[Capability]); 6] = [
        (true, &[
            Addresses, Linkage, Kernel, Vector16, Float16Buffer, Int8, Int16, Int64, GenericPointer,
            Groups, SubgroupDispatch, ExpectAssumeKHR, BitInstructions, DotProduct,
            DotProductInput4x8Bit, DotProductInput4x8BitPacked, GroupUniformArithmeticKHR,
            GroupNonUniform, GroupNonUniformVote, GroupNonUniformBallot, GroupNonUniformArithmetic,
            GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered,
            GroupNonUniformRotateKHR, AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT,
            UniformDecoration,
        ]),
        (target.images, &[
            ImageBasic, ImageReadWrite, LiteralSampler, Sampled1D, Image1D, SampledBuffer,
            ImageBuffer,
        ]),
        (target.float16.native, &[Float16]),
        (target.has_double(), &[Float64]),
        (target.atomics64, &[Int64Atomics]),
        (target.atomics64 && target.has_double(), &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT]),
    ];
    let present = groups
        .iter()
        .filter(|group| group.0)
        .flat_map(|group| group.1);
    present.map(|&capability| capability as u32).collect()
}

/// Checks that bytes are a SPIR-V module, and gives the id and the size in bytes of each of its
/// specialisation constants.
pub fn specialization_constants(il: &[u8]) -> Result<Vec<(u32, usize)>> {
    let words = binary::words(il)?;
    let instructions = binary::instructions(&words)?;
    let (mut ids, mut sizes) = (
        rustc_hash::FxHashMap::default(),
        rustc_hash::FxHashMap::default(),
    );
    let mut constants = Vec::new();
    for instruction in instructions {
        match (instruction.op, instruction.operands.0) {
            (Op::Decorate, &[target, kind, id]) if kind == Decoration::SpecId as u32 => {
                ids.insert(target, id);
            }
            (Op::TypeBool, &[ty]) => _ = sizes.insert(ty, 1),
            (Op::TypeInt | Op::TypeFloat, &[ty, bits, ..]) => {
                _ = sizes.insert(ty, bits as usize / 8)
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, [ty, result, ..]) => {
                constants.extend(ids.get(result).copied().zip(sizes.get(ty).copied()));
            }
            _ => {}
        }
    }
    Ok(constants)
}

/// Translates a module. `specializations` has the id and the bits of each constant that was set;
/// the last for an id counts. For [`Stage::Build`], the result has only what its kernels use.
pub fn read(
    il: &[u8],
    specializations: &[(u32, u64)],
    options: &Options,
    stage: Stage,
    target: &Target,
) -> Result<Module> {
    let words = binary::words(il)?;
    let instructions = binary::instructions(&words)?;
    let mut unit = Unit::new(Declarations::new(specializations), options, target);
    unit.declare_all(&instructions)?;
    unit.add_roots(stage == Stage::Build)?;
    unit.finish()
}
