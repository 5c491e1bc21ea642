//! The types of OpenCL C, with their layout.
//!
//! A type is a small value whose parts live in the build's arena. An enumeration is its underlying
//! integer type, and the qualifiers of an array's elements are kept on the array.

mod names;

use std::cell::Cell;

pub(crate) use clinker_builtins::{Access, ImageKind, Scalar};
pub(crate) use clinker_ir::Space;

pub(crate) use self::names::{image_name, list, predeclared};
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

    /// What `sizeof` gives and a pointer to it moves by: one for `void`, as in GNU C.
    pub fn stride(self) -> Option<u64> {
        self.size().or((self == Self::Void).then_some(1))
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
