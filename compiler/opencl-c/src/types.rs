//! The types of OpenCL C, with their layout and spelling.
//!
//! A type is a small value whose parts live in the build's arena. An enumeration is its underlying
//! integer type, and the qualifiers of an array's elements are kept on the array.

use std::cell::Cell;
use std::fmt::{self, Display};

pub(crate) use clinker_builtins::{Access, ImageKind, Scalar};
pub(crate) use clinker_ir::Space;

use crate::source::Span;
use crate::symbol::Symbol;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type<'a> {
    Void,
    /// A scalar, if it has one lane, or a vector.
    Value(Scalar, u8),
    /// The pointee always has an address space.
    Pointer(&'a Qualified<'a>),
    Array(&'a Array<'a>),
    Record(&'a Record<'a>),
    Function(&'a Signature<'a>),
    Atomic(Scalar),
    Event,
    Sampler,
    Image(ImageKind, Access),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<Space>,
}

#[derive(Clone, Copy)]
pub(crate) struct Qualified<'a> {
    pub ty: Type<'a>,
    pub qualifiers: Qualifiers,
    /// What an attribute of a `typedef` has put in place of the type's own alignment.
    pub align: Option<u32>,
}

#[derive(PartialEq)]
pub(crate) struct Array<'a> {
    pub element: Type<'a>,
    pub length: Option<u64>,
}

#[derive(PartialEq)]
pub(crate) struct Signature<'a> {
    pub result: Type<'a>,
    pub parameters: &'a [Type<'a>],
}

pub(crate) struct Record<'a> {
    pub id: u32,
    pub is_union: bool,
    /// Its tag, or empty.
    pub name: &'a str,
    /// The first `typedef` of it, by which it is known if it has no tag.
    pub alias: Cell<Option<&'a str>>,
    pub layout: Cell<Option<&'a Layout<'a>>>,
}

pub(crate) struct Layout<'a> {
    pub fields: &'a [Field<'a>],
    pub size: u64,
    pub align: u32,
    pub depth: u32,
    pub has_const_member: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    /// Empty for an anonymous struct or union.
    pub name: Symbol,
    pub ty: Qualified<'a>,
    pub offset: u64,
    pub span: Span,
}

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl PartialEq for Qualified<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.qualifiers == other.qualifiers
    }
}

impl<'a> Record<'a> {
    pub fn fields(&self) -> &'a [Field<'a>] {
        self.layout.get().map_or(&[], |layout| layout.fields)
    }
}

impl<'a> From<Type<'a>> for Qualified<'a> {
    fn from(ty: Type<'a>) -> Self {
        Self {
            ty,
            qualifiers: Qualifiers::default(),
            align: None,
        }
    }
}

impl Qualified<'_> {
    pub fn align(&self) -> u32 {
        self.align.unwrap_or_else(|| self.ty.align())
    }

    pub fn space(&self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    pub fn in_space(mut self, space: Space) -> Self {
        self.qualifiers.space = Some(space);
        self
    }

    pub fn is_read_only(&self) -> bool {
        self.qualifiers.is_const || self.space() == Space::Constant
    }
}

impl<'a> Type<'a> {
    pub const BOOL: Self = Self::Value(Scalar::Bool, 1);
    pub const CHAR: Self = Self::Value(Scalar::Char, 1);
    pub const INT: Self = Self::Value(Scalar::Int, 1);
    pub const UINT: Self = Self::Value(Scalar::UInt, 1);
    pub const LONG: Self = Self::Value(Scalar::Long, 1);
    pub const ULONG: Self = Self::Value(Scalar::ULong, 1);
    pub const FLOAT: Self = Self::Value(Scalar::Float, 1);

    /// The type of each lane of a scalar or vector.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Value(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    pub fn lanes(self) -> u8 {
        match self {
            Self::Value(_, lanes) => lanes,
            _ => 1,
        }
    }

    pub fn pointee(self) -> Option<&'a Qualified<'a>> {
        match self {
            Self::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Value(scalar, 1) if !scalar.is_float())
    }

    pub fn has_float_lanes(self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    pub fn has_signed_lanes(self) -> bool {
        use Scalar::{Char, Int, Long, Short};
        matches!(self, Self::Value(Char | Short | Int | Long, _))
    }

    /// Whether it is a number or a pointer, and so can be a condition.
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Value(_, 1) | Self::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    /// The type that is left when all array dimensions are removed.
    pub fn innermost(self) -> Self {
        match self {
            Self::Array(array) => array.element.innermost(),
            other => other,
        }
    }

    /// The size in bytes, or `None` if the type is incomplete.
    pub fn size(self) -> Option<u64> {
        Some(match self {
            Self::Void | Self::Function(_) => return None,
            Self::Value(scalar, lanes) => bytes(scalar) * u64::from(lanes.next_power_of_two()),
            Self::Pointer(_) => 8,
            Self::Array(array) => array.element.size()? * array.length?,
            Self::Record(record) => record.layout.get()?.size,
            Self::Atomic(scalar) => bytes(scalar),
            Self::Event | Self::Sampler | Self::Image(..) => 4,
        })
    }

    pub fn align(self) -> u32 {
        match self {
            Self::Array(array) => array.element.align(),
            Self::Record(record) => record.layout.get().map_or(1, |layout| layout.align),
            _ => self.size().unwrap_or(1) as u32,
        }
    }

    /// How many types are nested in it.
    pub fn depth(self) -> u32 {
        match self {
            Self::Pointer(Qualified {
                ty: Self::Record(_),
                ..
            }) => 1,
            Self::Pointer(pointee) => pointee.ty.depth() + 1,
            Self::Array(array) => array.element.depth() + 1,
            Self::Record(record) => record.layout.get().map_or(0, |layout| layout.depth),
            _ => 0,
        }
    }

    /// Whether two declarations of one thing may have these types (C99 6.2.7).
    pub fn is_compatible(self, other: Self) -> bool {
        match (self, other) {
            (Self::Array(left), Self::Array(right)) => {
                let lengths = left.length.zip(right.length);
                left.element.is_compatible(right.element) && lengths.is_none_or(|(a, b)| a == b)
            }
            _ => self == other,
        }
    }

    /// The IR type of each lane of a type that is not void, a function or an aggregate.
    pub fn lane_type(self) -> clinker_ir::Type {
        match self {
            Self::Value(scalar, _) | Self::Atomic(scalar) => lane_type(scalar),
            Self::Pointer(_) => clinker_ir::Type::Ptr,
            _ => clinker_ir::Type::I32,
        }
    }

    /// What comparing two values of this type gives (OpenCL C 6.5.4).
    pub fn comparison_result(self) -> Self {
        match self {
            Self::Value(scalar, lanes @ 2..) => Self::Value(signed_integer(bytes(scalar)), lanes),
            _ => Self::INT,
        }
    }
}

/// The IR type that holds a scalar of OpenCL C.
pub fn lane_type(scalar: Scalar) -> clinker_ir::Type {
    match scalar {
        Scalar::Half => clinker_ir::Type::F16,
        Scalar::Float => clinker_ir::Type::F32,
        Scalar::Double => clinker_ir::Type::F64,
        _ => clinker_ir::Type::integer(bytes(scalar) as u32),
    }
}

pub(crate) const SPACES: [(Space, clinker_builtins::Space); 5] = [
    (Space::Private, clinker_builtins::Space::Private),
    (Space::Local, clinker_builtins::Space::Local),
    (Space::Global, clinker_builtins::Space::Global),
    (Space::Constant, clinker_builtins::Space::Constant),
    (Space::Generic, clinker_builtins::Space::Generic),
];

/// The library's name for an address space.
pub fn library_space(space: Space) -> clinker_builtins::Space {
    SPACES
        .iter()
        .find(|row| row.0 == space)
        .map_or(SPACES[0].1, |row| row.1)
}

pub(crate) fn bytes(scalar: Scalar) -> u64 {
    scalar.bits().div_ceil(8).into()
}

pub(crate) fn signed_integer(bytes: u64) -> Scalar {
    match bytes {
        1 => Scalar::Char,
        2 => Scalar::Short,
        4 => Scalar::Int,
        _ => Scalar::Long,
    }
}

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
