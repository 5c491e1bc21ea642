//! What a device can do, as far as it changes the code for it.
//!
//! The runtime must enable every Vulkan feature that it sets here.

use serde::{Deserialize, Serialize};

use crate::Type;

/// A device's support for one float type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatSupport {
    /// The device has the type. For `f16` that needs 16-bit integers and storage too.
    pub native: bool,
    /// A module may ask for `SignedZeroInfNanPreserve`.
    pub preserve_specials: bool,
    /// A module may ask for `RoundingModeRTE`.
    pub round_to_even: bool,
    /// A module may ask for `DenormPreserve`, whatever it asks for other widths.
    pub preserve_denormals: bool,
    /// Arithmetic keeps denormals, given the modes above.
    pub denormals: bool,
    /// `Fma` rounds once.
    pub fused: bool,
    /// `FDiv` and `Sqrt` are correctly rounded over the whole range.
    pub exact_divide: bool,
    /// Atomic addition works on buffers and on local memory. Needs the explicit local layout.
    pub atomic_add: bool,
}

/// The driver faults that generated code must avoid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Quirks {
    /// Values computed in a divergent loop are corrupt after a `break`.
    pub corrupts_values_at_break: bool,
    /// A barrier counts even where no invocation reaches it.
    pub counts_skipped_barriers: bool,
    /// Loops end silently once an invocation has made a fixed number of iterations.
    pub limits_loop_iterations: bool,
    /// Branches and loops that nest 80 deep end the process.
    pub limits_nesting: bool,
    /// Some thousands of loads and stores, or tens of thousands of instructions in a row, end the
    /// process.
    pub limits_stack_frame: bool,
    /// Addition of a constant zero is dropped, which is wrong for -0.
    pub drops_added_zero: bool,
    /// A choice between the result of several bitwise operations and another value may get the
    /// wrong operations, on a processor with AVX-512.
    pub misorders_masked_logic: bool,
    /// Doubles are rounded to whole numbers as if they were floats, on an x86 without AVX-512.
    pub misrounds_doubles: bool,
    /// An unsigned word of 2³¹ or more is rounded twice on its way to a `float`.
    pub rounds_unsigned_twice: bool,
    /// Both arms of a branch run, even one that no lane takes.
    pub runs_untaken_branches: bool,
    /// Compiling a loop takes time exponential in the branches that follow each other in it.
    pub searches_every_path: bool,
    /// The optimiser goes wrong on masked truncations, bit counts of bytes, 64-bit products with
    /// 2³¹, and loop variables that alternate between the least and the greatest `int`.
    pub misfolds_integers: bool,
    /// A loop that passes its next trip a `bool` from before its body ends the process.
    pub crashes_on_early_truths: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// The minor version of the newest SPIR-V 1.x that the device takes: at least 3.
    pub spirv_minor_version: u8,
    /// The device runs on the host's processor, where an untaken branch is not free.
    pub software: bool,
    /// `shaderInt8`, `shaderInt16` and `shaderInt64`.
    pub int8: bool,
    pub int16: bool,
    pub int64: bool,
    /// `storageBuffer8BitAccess` and `storageBuffer16BitAccess`.
    pub storage8: bool,
    pub storage16: bool,
    pub float16: FloatSupport,
    pub float32: FloatSupport,
    pub float64: FloatSupport,
    /// Doubles are computed with integers. `float64.native` is then false.
    pub emulate_float64: bool,
    /// 64-bit integer atomics on buffers and on local memory. Needs the explicit local layout.
    pub atomics64: bool,
    /// `Exp2` is within 2 ULP everywhere, and right for infinities and NaNs.
    pub accurate_exp2: bool,
    /// `shaderIntegerDotProduct`.
    pub integer_dot_product: bool,
    /// `vulkanMemoryModel`.
    pub memory_model: bool,
    /// `VK_KHR_workgroup_memory_explicit_layout`, with its 8- and 16-bit access.
    pub explicit_local_layout: bool,
    /// The sub-group size of every pipeline; 1 if the device lacks ballots or shuffles.
    pub sub_group_size: u32,
    pub max_work_group_size: u32,
    pub push_constant_bytes: u32,
    /// The most private memory that a work-item keeps out of the scratch buffer.
    pub private_bytes: u32,
    pub images: bool,
    /// Read-only images are read faster as storage images, and all but the packed formats allow that.
    pub prefers_storage_images: bool,
    pub quirks: Quirks,
}

impl Target {
    /// A device like SwiftShader: nothing optional, and its faults.
    pub fn minimal() -> Self {
        Self {
            spirv_minor_version: 5,
            software: true,
            int8: false,
            int16: false,
            int64: false,
            storage8: false,
            storage16: false,
            float16: FloatSupport::default(),
            float32: FloatSupport {
                native: true,
                ..FloatSupport::default()
            },
            float64: FloatSupport::default(),
            emulate_float64: false,
            atomics64: false,
            accurate_exp2: false,
            integer_dot_product: false,
            memory_model: false,
            explicit_local_layout: false,
            sub_group_size: 4,
            max_work_group_size: 256,
            push_constant_bytes: 128,
            private_bytes: 4096,
            images: true,
            prefers_storage_images: false,
            quirks: Quirks {
                corrupts_values_at_break: true,
                counts_skipped_barriers: true,
                limits_stack_frame: true,
                rounds_unsigned_twice: true,
                runs_untaken_branches: true,
                searches_every_path: true,
                ..Quirks::default()
            },
        }
    }

    /// A device like a current desktop GPU.
    pub fn full() -> Self {
        let float = FloatSupport {
            native: true,
            preserve_specials: true,
            round_to_even: true,
            preserve_denormals: false,
            denormals: true,
            fused: true,
            exact_divide: false,
            atomic_add: true,
        };
        Self {
            spirv_minor_version: 5,
            software: false,
            int8: true,
            int16: true,
            int64: true,
            storage8: true,
            storage16: true,
            float16: FloatSupport {
                atomic_add: false,
                ..float
            },
            float32: FloatSupport {
                denormals: false,
                ..float
            },
            float64: FloatSupport {
                exact_divide: true,
                ..float
            },
            emulate_float64: false,
            atomics64: true,
            accurate_exp2: true,
            integer_dot_product: true,
            memory_model: true,
            explicit_local_layout: true,
            sub_group_size: 32,
            max_work_group_size: 1024,
            push_constant_bytes: 256,
            private_bytes: 16384,
            images: true,
            prefers_storage_images: false,
            quirks: Quirks::default(),
        }
    }

    /// Whether programs may use `double`.
    pub fn has_double(&self) -> bool {
        self.float64.native || self.emulate_float64
    }

    /// The support for a float type.
    pub fn float(&self, ty: Type) -> &FloatSupport {
        match ty {
            Type::F16 => &self.float16,
            Type::F64 => &self.float64,
            _ => &self.float32,
        }
    }
}
