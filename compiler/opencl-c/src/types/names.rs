//! The names of the predeclared types, and the spelling of any type in diagnostics.

use std::fmt::{self, Display};

use super::{Access, ImageKind, Qualified, Qualifiers, Record, Scalar, Type};

const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [
        Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double,
    ]
};

const IMAGES: [(&str, ImageKind); 8] = [
    ("image1d_t", ImageKind::Image1d),
    ("image1d_array_t", ImageKind::Image1dArray),
    ("image1d_buffer_t", ImageKind::Image1dBuffer),
    ("image2d_t", ImageKind::Image2d),
    ("image2d_array_t", ImageKind::Image2dArray),
    ("image2d_depth_t", ImageKind::Image2dDepth),
    ("image2d_array_depth_t", ImageKind::Image2dArrayDepth),
    ("image3d_t", ImageKind::Image3d),
];

/// The type with a name such as `uint4`, `size_t` or `image2d_t`. `has_atomics` admits the names
/// that OpenCL C 2.0 added.
pub(crate) fn predeclared<'a>(name: &str, has_atomics: bool) -> Option<Type<'a>> {
    if let Some(atomic) = name.strip_prefix("atomic_").filter(|_| has_atomics) {
        return match predeclared(if atomic == "flag" { "int" } else { atomic }, false)? {
            Type::Value(scalar, 1) if scalar.bits() >= 32 => Some(Type::Atomic(scalar)),
            _ => None,
        };
    }
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if let Some(&scalar) = SCALARS.iter().find(|scalar| scalar.name() == stem) {
        return match &name[stem.len()..] {
            "" => Some(Type::Value(scalar, 1)),
            lanes @ ("2" | "3" | "4" | "8" | "16") => {
                Some(Type::Value(scalar, lanes.parse().ok()?))
            }
            _ => None,
        };
    }
    Some(match name {
        "size_t" | "uintptr_t" => Type::ULONG,
        "ptrdiff_t" | "intptr_t" => Type::LONG,
        "cl_mem_fence_flags" => Type::UINT,
        "memory_order" | "memory_scope" => Type::INT,
        "event_t" => Type::Event,
        "sampler_t" => Type::Sampler,
        _ => Type::Image(IMAGES.iter().find(|row| row.0 == name)?.1, Access::ReadOnly),
    })
}

pub(crate) fn image_name(kind: ImageKind) -> &'static str {
    IMAGES
        .iter()
        .find(|row| row.1 == kind)
        .map_or("", |row| row.0)
}

impl Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Qualified::from(*self).fmt(formatter)
    }
}

impl Display for Qualified<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(spell(*self, String::new()).trim_end())
    }
}

/// Spells a type around `declarator`, which has the parts that enclose it.
fn spell(qualified: Qualified, declarator: String) -> String {
    let Qualifiers {
        is_const,
        is_volatile,
        space,
        ..
    } = qualified.qualifiers;
    let mut words = String::new();
    words.extend(is_const.then_some("const "));
    words.extend(is_volatile.then_some("volatile "));
    words.extend(space.map(|space| format!("__{space} ")));
    let name = match qualified.ty {
        Type::Pointer(pointee) if matches!(pointee.ty, Type::Array(_)) => {
            return spell(*pointee, format!("(*{words}{declarator})"));
        }
        Type::Pointer(pointee) => return spell(*pointee, format!("*{words}{declarator}")),
        Type::Array(array) => {
            let length = array
                .length
                .map(|length| length.to_string())
                .unwrap_or_default();
            let element = Qualified {
                ty: array.element,
                ..qualified
            };
            return spell(element, format!("{declarator}[{length}]"));
        }
        Type::Function(signature) => {
            let list = list(signature.parameters.iter().copied());
            return spell(signature.result.into(), format!("{declarator}({list})"));
        }
        Type::Void => "void".into(),
        Type::Value(scalar, 1) => scalar.name().into(),
        Type::Value(scalar, lanes) => format!("{}{lanes}", scalar.name()),
        Type::Record(Record {
            name: "", alias, ..
        }) if alias.get().is_some() => alias.get().unwrap_or_default().into(),
        Type::Record(record) => {
            let keyword = if record.is_union { "union" } else { "struct" };
            format!(
                "{keyword} {}",
                if record.name.is_empty() {
                    "(unnamed)"
                } else {
                    record.name
                }
            )
        }
        Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
        Type::Event => "event_t".into(),
        Type::Sampler => "sampler_t".into(),
        Type::Image(kind, Access::ReadOnly) => format!("__read_only {}", image_name(kind)),
        Type::Image(kind, Access::WriteOnly) => format!("__write_only {}", image_name(kind)),
        Type::Image(kind, Access::ReadWrite) => format!("__read_write {}", image_name(kind)),
    };
    let gap = if declarator.starts_with('[') { "" } else { " " };
    format!("{words}{name}{gap}{declarator}")
}

/// The types, separated by commas.
pub(crate) fn list<'a>(types: impl Iterator<Item = Type<'a>>) -> String {
    types
        .map(|ty| ty.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}
