//! What a target and the build options make of the language: the flags that templates test, and
//! the extensions and features that programs test.

use clinker_ir::{FloatSupport, Target};

use crate::Library;
use crate::expand::Scope;
use crate::types::{Access, Pointee, Scalar, Space, Type};

/// The build options that change built-ins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// The language version, as `__OPENCL_C_VERSION__` gives it.
    pub version: u32,
    /// `-cl-unsafe-math-optimizations`, which `-cl-fast-relaxed-math` implies.
    pub relaxed_math: bool,
    /// `-cl-finite-math-only`, which `-cl-fast-relaxed-math` implies.
    pub finite_math: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub correctly_rounded_divide_sqrt: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            version: 120,
            relaxed_math: false,
            finite_math: false,
            correctly_rounded_divide_sqrt: false,
        }
    }
}

/// Each extension of the language, with the condition under which a target has it.
const EXTENSIONS: &[(&str, &str)] = &[
    ("cl_khr_byte_addressable_store", ""),
    ("cl_khr_global_int32_base_atomics", ""),
    ("cl_khr_global_int32_extended_atomics", ""),
    ("cl_khr_local_int32_base_atomics", ""),
    ("cl_khr_local_int32_extended_atomics", ""),
    ("cl_khr_int64_base_atomics", "ATOMICS64"),
    ("cl_khr_int64_extended_atomics", "ATOMICS64"),
    ("cl_khr_fp16", "FP16"),
    ("cl_khr_fp64", "FP64"),
    ("cl_khr_3d_image_writes", "IMAGES"),
    ("cl_khr_depth_images", "IMAGES"),
    ("cl_khr_extended_async_copies", ""),
    ("cl_khr_extended_bit_ops", ""),
    ("cl_khr_integer_dot_product", ""),
    ("cl_khr_subgroup_ballot", ""),
    ("cl_khr_subgroup_clustered_reduce", ""),
    ("cl_khr_subgroup_extended_types", ""),
    ("cl_khr_subgroup_non_uniform_arithmetic", ""),
    ("cl_khr_subgroup_non_uniform_vote", ""),
    ("cl_khr_subgroup_rotate", ""),
    ("cl_khr_subgroup_shuffle", ""),
    ("cl_khr_subgroup_shuffle_relative", ""),
    ("cl_ext_float_atomics", ""),
];

/// The same for the optional features of OpenCL C 3.0.
const FEATURES: &[(&str, &str)] = &[
    ("__opencl_c_int64", ""),
    ("__opencl_c_fp64", "FP64"),
    ("__opencl_c_images", "IMAGES"),
    ("__opencl_c_3d_image_writes", "IMAGES"),
    ("__opencl_c_read_write_images", "IMAGES"),
    ("__opencl_c_atomic_order_acq_rel", ""),
    ("__opencl_c_atomic_order_seq_cst", ""),
    ("__opencl_c_atomic_scope_device", ""),
    ("__opencl_c_generic_address_space", ""),
    ("__opencl_c_program_scope_global_variables", ""),
    ("__opencl_c_subgroups", ""),
    ("__opencl_c_work_group_collective_functions", ""),
    ("__opencl_c_integer_dot_product_input_4x8bit", ""),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", ""),
    ("__opencl_c_ext_fp32_global_atomic_add", ""),
    ("__opencl_c_ext_fp32_local_atomic_add", ""),
    ("__opencl_c_ext_fp32_global_atomic_min_max", ""),
    ("__opencl_c_ext_fp32_local_atomic_min_max", ""),
    ("__opencl_c_ext_fp64_global_atomic_add", "FP64 && ATOMICS64"),
    ("__opencl_c_ext_fp64_local_atomic_add", "FP64 && ATOMICS64"),
    (
        "__opencl_c_ext_fp64_global_atomic_min_max",
        "FP64 && ATOMICS64",
    ),
    (
        "__opencl_c_ext_fp64_local_atomic_min_max",
        "FP64 && ATOMICS64",
    ),
];

/// The language extensions that a target has.
pub fn extensions(target: &Target) -> Vec<&'static str> {
    supported(EXTENSIONS, target)
}

/// The optional language features that a target has.
pub fn features(target: &Target) -> Vec<&'static str> {
    supported(FEATURES, target)
}

fn supported(table: &[(&'static str, &str)], target: &Target) -> Vec<&'static str> {
    let library = Library::new(target, Options::default());
    let scope = Scope::global(&library);
    let rows = table.iter().filter(|(_, condition)| scope.holds(condition));
    rows.map(|(name, _)| *name).collect()
}

impl Library {
    /// The value of a word that stands for a fact about the target or the options.
    pub(crate) fn flag(&self, name: &str) -> Option<u32> {
        let Self { target, options } = self;
        let flag = match name {
            "VERSION" => return Some(options.version),
            "SUB_GROUP_SIZE" => return Some(target.sub_group_size),
            "MAX_WORK_GROUP_SIZE" => return Some(target.max_work_group_size),
            "SOFTWARE" => target.software,
            "INT64" => target.int64,
            "FP16" => target.float16.native,
            "FP64" => target.has_double(),
            "IMAGES" => target.images,
            "ATOMICS64" => target.atomics64,
            "DOT_PRODUCT" => target.integer_dot_product,
            "ACCURATE_EXP2" => target.accurate_exp2,
            "RELAXED" => options.relaxed_math,
            "FINITE" => options.finite_math,
            "ROUNDED_DIVIDE" => options.correctly_rounded_divide_sqrt,
            _ => self.float_flag(name)?,
        };
        Some(flag.into())
    }

    /// A flag such as `__FLT_FUSED`, which templates spell `T_FUSED`.
    fn float_flag(&self, name: &str) -> Option<bool> {
        let software = FloatSupport {
            round_to_even: true,
            denormals: true,
            fused: true,
            exact_divide: true,
            ..FloatSupport::default()
        };
        let (format, fact) = name.strip_prefix("__")?.split_once('_')?;
        let support = match format {
            "HALF" => self.target.float16,
            "FLT" => self.target.float32,
            "DBL" if self.target.emulate_float64 => software,
            "DBL" => self.target.float64,
            _ => return None,
        };
        Some(match fact {
            "NATIVE" => support.native,
            "ROUNDS_TO_EVEN" => support.round_to_even,
            "KEEPS_SPECIALS" => support.preserve_specials,
            "DENORMALS" => support.denormals,
            "FUSED" => support.fused,
            "EXACT_DIVIDE" => support.exact_divide,
            "ATOMIC_ADD" => support.atomic_add,
            _ => return None,
        })
    }

    /// Whether a signature may mention a type.
    pub(crate) fn has_type(&self, candidate: Type) -> bool {
        let Self { target, options } = self;
        let has_scalar = |scalar| match scalar {
            Scalar::Half => target.float16.native,
            Scalar::Double => target.has_double(),
            _ => true,
        };
        match candidate {
            Type::Void | Type::Event | Type::Sampler => true,
            Type::Value { scalar, .. } => has_scalar(scalar),
            Type::Atomic(scalar) => has_scalar(scalar) && (scalar.bits() < 64 || target.atomics64),
            Type::Image { access, .. } => {
                target.images && (access != Access::ReadWrite || options.version >= 200)
            }
            Type::Pointer { space, .. } if space == Space::Generic && options.version < 200 => {
                false
            }
            // `half` is always there as a storage format.
            Type::Pointer { pointee, .. } => {
                let half = Pointee::Value {
                    scalar: Scalar::Half,
                    lanes: 1,
                };
                pointee == half || self.has_type(pointee.into())
            }
        }
    }
}
