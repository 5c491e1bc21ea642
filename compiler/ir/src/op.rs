//! The operations that instructions perform.

use serde::{Deserialize, Serialize};

use crate::types::named_enum;
use crate::{FunctionId, Space, Type};

/// The values of a memory order operand, which are those of OpenCL C's `memory_order`.
/// An operand that is not constant in the end counts as the strongest.
pub mod order {
    pub const RELAXED: u64 = 0;
    pub const ACQUIRE: u64 = 2;
    pub const RELEASE: u64 = 3;
    pub const ACQUIRE_RELEASE: u64 = 4;
    pub const SEQUENTIAL: u64 = 5;
}

/// The values of a scope operand, which are those of OpenCL C's `memory_scope`.
pub mod scope {
    pub const WORK_ITEM: u64 = 0;
    pub const WORK_GROUP: u64 = 1;
    pub const DEVICE: u64 = 2;
    pub const ALL_DEVICES: u64 = 3;
    pub const SUB_GROUP: u64 = 4;
}

/// The bits of a fence's flags operand, which are those of OpenCL C's `cl_mem_fence_flags`.
pub mod fence {
    pub const LOCAL: u64 = 1;
    pub const GLOBAL: u64 = 2;
    pub const IMAGE: u64 = 4;
}

/// How a load or store touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub space: Space,
    /// The alignment of the first lane in bytes: a power of two, maybe below the lane's size.
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    /// An access that is not volatile.
    pub fn new(space: Space, align: u32) -> Self {
        Self {
            space,
            align,
            volatile: false,
        }
    }

    /// The access that starts `offset` bytes after this one.
    pub fn at(self, offset: u64) -> Self {
        let align = 1 << (offset | u64::from(self.align)).trailing_zeros();
        Self { align, ..self }
    }
}

named_enum! {
    /// An atomic operation on 32 or 64 bits. The operands are the pointer, the values named here,
    /// the [`order`] and the [`scope`]. All but `Store` give the old value.
    AtomicOp {
        /// Takes a value that is ignored but for its type.
        Load = "atomic_load",
        Store = "atomic_store",
        Exchange = "atomic_exchange",
        /// Takes the expected value, then the new one.
        CompareExchange = "atomic_compare_exchange",
        Add = "atomic_add",
        And = "atomic_and",
        Or = "atomic_or",
        Xor = "atomic_xor",
        UMin = "atomic_umin",
        UMax = "atomic_umax",
        SMin = "atomic_smin",
        SMax = "atomic_smax",
        /// The only one on floats, where [`crate::FloatSupport::atomic_add`] allows it.
        FAdd = "atomic_fadd",
    }
}

named_enum! {
    /// A fact about the launch. Those that give an `i64` take a dimension of any value, as an
    /// `i32`, and mean what OpenCL C's function of the same name does.
    Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        GroupCount = "group_count",
        GlobalOffset = "global_offset",
        /// Gives an `i32`.
        WorkDimensions = "work_dimensions",
        /// Gives an `i32`. Sub-groups are full, but for the last of a work-group.
        SubGroupId = "sub_group_id",
        /// Gives an `i32`.
        SubGroupLocalId = "sub_group_local_id",
        /// Gives a pointer to global memory.
        PrintfBuffer = "printf_buffer",
        /// Gives an `i32` that is zero, which neither we nor the driver can know.
        OpaqueZero = "opaque_zero",
    }
}

impl Query {
    pub fn result_type(self) -> Type {
        match self {
            Self::WorkDimensions | Self::SubGroupId | Self::SubGroupLocalId | Self::OpaqueZero => {
                Type::I32
            }
            Self::PrintfBuffer => Type::Ptr,
            _ => Type::I64,
        }
    }
}

named_enum! {
    /// A Vulkan input variable.
    BuiltIn {
        LocalInvocationId = "local_invocation_id",
        WorkgroupId = "workgroup_id",
        SubgroupId = "subgroup_id",
        SubgroupLocalInvocationId = "subgroup_local_invocation_id",
    }
}

macro_rules! operations {
    (plain { $($(#[$doc:meta])* $variant:ident = $text:literal,)* } $($rest:tt)*) => {
        /// What an instruction does. Unless noted, operands and result have one type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Op {
            $($(#[$doc])* $variant,)*
            $($rest)*
        }

        impl Op {
            /// The name in the text form, if the operation has no fields.
            pub(crate) fn plain_name(self) -> Option<&'static str> {
                match self {
                    $(Self::$variant => Some($text),)*
                    _ => None,
                }
            }

            fn from_plain_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

operations! {
    plain {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// Division by zero gives an unspecified value, here and in the next three.
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        /// On integers or `bool`, as are `Or` and `Xor`. Negation is `Xor` with all ones.
        And = "and",
        Or = "or",
        Xor = "xor",
        /// The count has the type of the value, and must be below its width, in all shifts.
        Shl = "shl",
        UShr = "ushr",
        SShr = "sshr",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        /// The high half of the product, on `i32` or `i64`; the latter is signed only where the
        /// target has 64-bit integers.
        UMulHigh = "umul_high",
        SMulHigh = "smul_high",
        /// On `i32` alone, as are the next three.
        CountOnes = "count_ones",
        /// The index of the highest bit that is set, or -1.
        HighestBit = "highest_bit",
        /// The index of the lowest bit that is set, or -1.
        LowestBit = "lowest_bit",
        ReverseBits = "reverse_bits",
        /// Dot products of four bytes packed in an `i32`, where the target has them.
        UDot = "udot",
        SDot = "sdot",
        /// The first operand is signed, the second unsigned.
        SUDot = "sudot",

        /// Gives a `bool`. It and `Ne` also take `bool`s; they, `ULt` and `ULe` also pointers.
        Eq = "eq",
        Ne = "ne",
        ULt = "ult",
        ULe = "ule",
        SLt = "slt",
        SLe = "sle",
        FEq = "feq",
        /// True for NaNs, unlike the other comparisons.
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        /// Takes a `bool`, then the values for true and for false.
        Select = "select",

        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        /// The device's division, with only Vulkan's precision and range. The operator of OpenCL C
        /// is the library's `__divide`.
        FDiv = "fdiv",
        /// `a * b + c`, rounded once if [`crate::FloatSupport::fused`], else once or twice.
        MulAdd = "mul_add",
        FNeg = "fneg",
        FAbs = "fabs",
        /// Ignores an operand that is a NaN, as does `FMax`.
        FMin = "fmin",
        FMax = "fmax",
        Floor = "floor",
        Ceil = "ceil",
        RoundToZero = "round_to_zero",
        RoundToEven = "round_to_even",
        /// With only Vulkan's precision, as are the next five. The last four lack `f64`.
        Sqrt = "sqrt",
        InverseSqrt = "inverse_sqrt",
        Sin = "sin",
        Cos = "cos",
        Exp2 = "exp2",
        Log2 = "log2",
        /// The `f32` for the half in the low bits of an `i32`; a denormal may become zero.
        UnpackHalf = "unpack_half",

        /// To a narrower integer.
        Truncate = "truncate",
        /// To a wider integer, as is `SExtend`. The operand may be a `bool`.
        UExtend = "uextend",
        SExtend = "sextend",
        /// Between float types, rounding to nearest even.
        FConvert = "fconvert",
        UToFloat = "u_to_float",
        SToFloat = "s_to_float",
        /// Rounds towards zero; the result is unspecified out of range.
        FloatToU = "float_to_u",
        FloatToS = "float_to_s",
        /// Between types of one width: an integer on one side, a float or pointer on the other.
        Bitcast = "bitcast",

        /// Adds an `i64` of bytes to a pointer.
        Offset = "offset",
        /// Where a pointer points, as an `i32`: 0 for global (and null), 1 local, 2 private.
        SpaceOf = "space_of",
        /// Takes [`fence`] flags, an [`order`] and a [`scope`].
        Fence = "fence",
        /// Takes [`fence`] flags and a [`scope`], and waits for the work-group.
        Barrier = "barrier",
        /// Takes [`fence`] flags and a [`scope`], and waits for the sub-group.
        SubGroupBarrier = "sub_group_barrier",
        /// Takes an `i32` or `f32`, and the `i32` lane to read it from.
        SubGroupShuffle = "sub_group_shuffle",
        /// Takes an `i32` and gives four: the mask of the active lanes where it is not zero.
        SubGroupBallot = "sub_group_ballot",

        /// Takes an image and a [`crate::support::image_property`], and gives an `i32`. An image
        /// is an `i32` that must come from `Argument`. Order and type fold to constants.
        ImageProperty = "image_property",
        /// Takes an image and three `i32` coordinates in range: those that the image has, the
        /// layer after them, and anything for the rest. Gives four `i32`: the bits of the floats
        /// (for normalised and float types) or integers of the channels *in memory order*, with 0
        /// for a missing channel and 1 for a missing fourth. sRGB is not decoded. The packed types
        /// give red, green and blue.
        ImageRead = "image_read",
        /// Takes an image, three coordinates and four channels, all as for `ImageRead`.
        ImageWrite = "image_write",

        /// During lowering: `ImageRead` of an image that the kernel cannot write.
        ConstantImageRead = "constant_image_read",
        /// During lowering: a pointer to three words of local memory that no program uses.
        BarrierCounts = "barrier_counts",
        /// After lowering: a 64-bit value of any type from two `i32`, the low one first.
        Join = "join",
        /// After lowering: half of the bits of an `f64`, as is `HighWord`.
        LowWord = "low_word",
        HighWord = "high_word",
        /// After lowering: the `f16` in the low bits of an `i32`.
        HalfFromBits = "half_from_bits",
        /// After lowering: the bits of an `f16` in an `i32` whose others are zero.
        HalfToBits = "half_to_bits",
        /// After lowering: takes a slot and an `i32` index, and gives a pointer to that element,
        /// for one access. The access gives the type of the elements, and the slot's space.
        Element = "element",
    }

    /// Takes a pointer and gives 1 to 16 lanes of one type.
    Load(Access),
    /// Takes a pointer and 1 to 16 lanes of one type.
    Store(Access),
    Atomic(AtomicOp, Space),
    Query(Query),
    Call(FunctionId),
    /// In a kernel's entry function: the value at a naturally aligned offset in an argument.
    /// That is a `ptr` for a buffer or local argument, and an `i32` for an image or a sampler (the
    /// latter with the bits of OpenCL C's `CLK_` constants). Bytes past the end are unspecified.
    Argument { index: u32, offset: u32 },
    /// During lowering: the address of a value argument in constant memory.
    ArgumentAddress(u32),
    /// After lowering: an `i32` component of a Vulkan input.
    Input(BuiltIn, u32),
    /// After lowering: the `i32` at an offset in the push constants.
    PushConstant(u32),
    /// After lowering: loads an `i8` or `i16`, and extends it with zeros to an `i32`.
    LoadNarrow(Access, Type),
    /// After lowering: stores the low bits of an `i32` as an `i8` or `i16`.
    StoreNarrow(Access, Type),
}

impl Op {
    /// The operation behind the library's intrinsic `__ir_<name>`. An atomic one acts on `space`.
    pub fn intrinsic(name: &str, space: Space) -> Option<Self> {
        Self::from_plain_name(name)
            .or_else(|| Query::from_name(name).map(Self::Query))
            .or_else(|| AtomicOp::from_name(name).map(|atomic| Self::Atomic(atomic, space)))
    }

    /// The type and number of the results, where they follow from the operands' types. They do
    /// not for conversions, loads, calls and arguments.
    pub fn results(self, operand: impl Fn(usize) -> Type) -> Option<(Type, usize)> {
        use Op::*;
        Some(match self {
            Load(_) | Call(_) | Argument { .. } | ArgumentAddress(_) | BarrierCounts | Join => {
                return None;
            }
            _ if self.is_conversion() => return None,
            _ if self.is_comparison() => (Type::Bool, 1),
            Store(_) | StoreNarrow(..) | Atomic(AtomicOp::Store, _) | ImageWrite => (Type::I32, 0),
            Fence | Barrier | SubGroupBarrier => (Type::I32, 0),
            SubGroupBallot | ImageRead | ConstantImageRead => (Type::I32, 4),
            SpaceOf | Input(..) | PushConstant(_) => (Type::I32, 1),
            LowWord | HighWord | HalfToBits | LoadNarrow(..) => (Type::I32, 1),
            HalfFromBits => (Type::F16, 1),
            UnpackHalf => (Type::F32, 1),
            Query(query) => (query.result_type(), 1),
            Select | Atomic(..) => (operand(1), 1),
            _ => (operand(0), 1),
        })
    }

    pub fn is_comparison(self) -> bool {
        use Op::*;
        matches!(
            self,
            Eq | Ne | ULt | ULe | SLt | SLe | FEq | FNe | FLt | FLe
        )
    }

    pub fn is_conversion(self) -> bool {
        use Op::*;
        matches!(self, Truncate | UExtend | SExtend | FConvert | Bitcast)
            || matches!(self, UToFloat | SToFloat | FloatToU | FloatToS)
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | Eq | Ne
        ) || matches!(self, UMulHigh | SMulHigh | FAdd | FMul | FEq | FNe)
    }

    /// Whether an instruction must stay even if nothing uses its results.
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Load(access) | LoadNarrow(access, _) => access.volatile,
            Store(_) | StoreNarrow(..) | Atomic(..) | Call(_) | ImageWrite => true,
            Fence | Barrier | SubGroupBarrier => true,
            _ => false,
        }
    }

    /// Whether several work-items must perform it together.
    pub fn synchronizes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Barrier | SubGroupBarrier | SubGroupShuffle | SubGroupBallot
        )
    }

    /// Whether the results depend on the operands alone, so that an instruction may be moved,
    /// merged with its like, or run where the program would not have run it.
    pub fn is_pure(self) -> bool {
        use Op::*;
        !self.has_effect()
            && !self.touches_image()
            && !matches!(
                self,
                Load(_) | LoadNarrow(..) | SubGroupShuffle | SubGroupBallot
            )
    }

    pub fn touches_image(self) -> bool {
        use Op::*;
        matches!(self, ImageRead | ConstantImageRead | ImageWrite)
    }

    /// The space of the memory that the first operand points to, if the operation touches it.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Load(access) | Self::Store(access) => Some(access.space),
            Self::LoadNarrow(access, _) | Self::StoreNarrow(access, _) => Some(access.space),
            Self::Atomic(_, space) => Some(space),
            _ => None,
        }
    }

    /// The same operation on another address space.
    pub fn in_space(self, space: Space) -> Self {
        match self {
            Self::Load(access) => Self::Load(Access { space, ..access }),
            Self::Store(access) => Self::Store(Access { space, ..access }),
            Self::Atomic(atomic, _) => Self::Atomic(atomic, space),
            other => other,
        }
    }
}
