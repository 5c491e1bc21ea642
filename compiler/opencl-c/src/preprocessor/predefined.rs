//! The macros that every program starts with, whatever its device and options. Those that belong
//! to built-in functions are the library's.

/// Object-like macros and their bodies. A body is split into tokens only if a program uses it.
pub(crate) const CONSTANTS: &[(&str, &str)] = &[
    ("__STDC__", "1"),
    ("__STDC_VERSION__", "199901L"),
    ("__STDC_HOSTED__", "0"),
    ("__CLINKER__", "1"),
    ("__ENDIAN_LITTLE__", "1"),
    ("__LITTLE_ENDIAN__", "1"),
    ("__ORDER_LITTLE_ENDIAN__", "1234"),
    ("__ORDER_BIG_ENDIAN__", "4321"),
    ("__BYTE_ORDER__", "1234"),
    ("__SIZEOF_POINTER__", "8"),
    ("__SIZEOF_SIZE_T__", "8"),
    ("__SIZE_TYPE__", "unsigned long"),
    ("__PTRDIFF_TYPE__", "long"),
    ("__INTPTR_TYPE__", "long"),
    ("__UINTPTR_TYPE__", "unsigned long"),
    ("CL_VERSION_1_0", "100"),
    ("CL_VERSION_1_1", "110"),
    ("CL_VERSION_1_2", "120"),
    ("CL_VERSION_2_0", "200"),
    ("CL_VERSION_3_0", "300"),
    ("CL_VERSION_3_1", "310"),
    ("NULL", "((void*)0)"),
];

/// The function-like macros.
pub(crate) const FUNCTIONS: &str = "\
#define ATOMIC_VAR_INIT(value) (value)
#define __kernel_exec(size, type) \
__kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))
#define kernel_exec(size, type) __kernel_exec(size, type)
";

/// A macro whose replacement the preprocessor works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Computed {
    Line,
    File,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Pragma,
    HasInclude,
    HasFeature,
    HasAttribute,
    HasBuiltin,
}

pub(crate) const COMPUTED: &[(&str, Computed)] = &[
    ("__LINE__", Computed::Line),
    ("__FILE__", Computed::File),
    ("__COUNTER__", Computed::Counter),
    ("__INCLUDE_LEVEL__", Computed::IncludeLevel),
    ("__DATE__", Computed::Date),
    ("__TIME__", Computed::Time),
    ("_Pragma", Computed::Pragma),
    ("__has_include", Computed::HasInclude),
    ("__has_feature", Computed::HasFeature),
    ("__has_extension", Computed::HasFeature),
    ("__has_attribute", Computed::HasAttribute),
    ("__has_builtin", Computed::HasBuiltin),
];

/// The names, as clang has them, for which `__has_feature` is true.
pub(crate) const FEATURES: &[&str] = &[
    "attribute_ext_vector_type",
    "attribute_overloadable",
    "c_alignas",
    "c_alignof",
    "c_generic_selections",
    "c_static_assert",
];
