//! The contract between a kernel's code and the runtime that launches it.

use serde::{Deserialize, Serialize};

/// A `cl_image_format`. The Vulkan format must hold the channels in memory order as R, G, B and A,
/// with the channel type's numeric format, no sRGB and no swizzle: the code does the rest. Packed
/// types must give red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageFormat {
    pub channel_order: u32,
    pub channel_type: u32,
}

impl ImageFormat {
    /// Whether the order is `CL_RGB`, whose types have all channels in one word.
    pub(crate) fn is_packed(self) -> bool {
        self.channel_order == 0x10B4
    }
}

/// What a variant knows of one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Known {
    #[default]
    Nothing,
    /// A buffer at a multiple of 16 that overlaps no other argument, and that no other kernel or
    /// thread writes meanwhile.
    OwnBuffer,
    /// At least the size of a local argument. Required for those.
    LocalBytes(u32),
    /// Required for an image.
    Image(ImageFormat),
    /// The bytes of a value of up to eight bytes, or, for a sampler, the bits of OpenCL C's
    /// `CLK_` constants. Required for a sampler.
    Value(u64),
}

/// Whether an invocation may do the work of several work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coarsening {
    None,
    /// Where that is faster. The range is simple, and has enough work-items to spare.
    Gainful,
    /// Wherever work-items can be interleaved, which is for tests.
    Forced,
}

/// What one piece of code for a kernel is specialised on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// The size of the dispatch's work-groups, which is less than the enqueued size in a remainder.
    pub local_size: [u32; 3],
    /// The launch is one dispatch of uniform work-groups, with no offset and no global size of
    /// 2³¹ or more.
    pub simple_range: bool,
    /// The groups reach past the global size, and the work-items out there return at once. The
    /// launch counts as uniform.
    pub guarded: bool,
    /// The range is simple and has one row, whose groups may be narrower than `local_size`. The
    /// work-items past [`Source::EnqueuedLocalSize`] return at once.
    pub narrower_groups: bool,
    pub coarsening: Coarsening,
    /// The global size of a simple range, along the axes where it is known.
    pub global_size: [Option<u32>; 3],
    /// Bad accesses are skipped, and reported in [`Source::FaultReport`]. The sizes of local
    /// arguments must be exact, and a [`Known::OwnBuffer`] must point to its buffer's start.
    pub checked: bool,
    /// One for each parameter.
    pub arguments: Vec<Known>,
}

impl Variant {
    /// The variant for a simple range of any size, without checks.
    pub fn new(local_size: [u32; 3], arguments: Vec<Known>) -> Self {
        Self {
            local_size,
            simple_range: true,
            guarded: false,
            narrower_groups: false,
            coarsening: Coarsening::None,
            global_size: [None; 3],
            checked: false,
            arguments,
        }
    }
}

/// What the runtime puts in a field. Numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The bytes of a value argument, or the `u64` device address of a buffer argument.
    Argument(u32),
    /// A `u32` of an image argument: 0 width, 1 height, 2 depth, 3 array size; 1 if it has none.
    ImageExtent {
        argument: u32,
        axis: u8,
    },
    /// A `u32`.
    WorkDimensions,
    /// A `u32`: the groups of this dispatch along an axis.
    DispatchGroups(u8),
    /// A `u64`: the launch's, as are the next two.
    GlobalOffset(u8),
    GlobalSize(u8),
    GroupCount(u8),
    /// A `u64`: the launch's id of this dispatch's first group.
    FirstGroup(u8),
    /// A `u32`.
    EnqueuedLocalSize(u8),
    /// The `u64` address of the program's data.
    ProgramData,
    /// The `u64` address of the launch's printf buffer.
    PrintfBuffer,
    /// The `u64` address of [`Layout::scratch_bytes`] for each work-item of this dispatch, aligned
    /// to 256 bytes.
    Scratch,
    /// The `u64` address of a `u32`, which the kernel sets to 1 if the driver cut a loop short.
    LoopStatus,
    /// The `u64` address of the block's bytes from [`Layout::push_bytes`] on, aligned to 16.
    Overflow,
    /// A `u64`: how far a buffer argument points into its buffer or allocation.
    BufferOffset(u32),
    /// A `u64`: the size of that buffer or allocation. Zero for null, and 2⁶³ if it is unknown.
    BufferSize(u32),
    /// The `u64` address of [`crate::FAULT_REPORT_BYTES`] zeros, aligned to 8.
    FaultReport,
    /// A `u32` that is zero.
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub source: Source,
    pub offset: u32,
}

/// An image in descriptor set 0. A 1D buffer image is a texel buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub argument: u32,
    /// A storage image rather than a sampled one. A texel buffer is always for storage.
    pub storage: bool,
}

/// What a kernel may do to some memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub reads: bool,
    pub writes: bool,
}

/// How to launch a piece of code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The fields of the parameter block that the code uses.
    pub fields: Vec<Field>,
    /// The size of the block, a multiple of four.
    pub block_bytes: u32,
    /// How much of the block's start goes in push constants. See [`Source::Overflow`].
    pub push_bytes: u32,
    /// The index of each is its binding number.
    pub bindings: Vec<Binding>,
    /// What happens to each argument's buffer or image.
    pub arguments: Vec<Usage>,
    /// What happens to the program's data.
    pub program_data: Usage,
    /// What happens through pointers of unknown origin, which may lead to any memory.
    pub indirect: Usage,
    /// The kernel may gain from [`Coarsening::Gainful`].
    pub may_coarsen: bool,
    /// A guess at how often a work-item runs the average instruction.
    pub repetitions: u32,
    /// How many of the launch's groups along the first axis make one of Vulkan's, if several do.
    /// The fields count the launch's.
    pub groups_in_one: Option<u32>,
    /// The local memory of a work-group, local arguments included.
    pub local_bytes: u64,
    /// The private memory of a work-item that is not in registers or scratch.
    pub private_bytes: u64,
    pub scratch_bytes: u64,
}
