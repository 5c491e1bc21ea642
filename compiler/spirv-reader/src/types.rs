//! SPIR-V's types, laid out as OpenCL C's are. A value of any type is a flat list of IR values.

use std::rc::Rc;

use clinker_builtins::{Access, ImageKind};
use clinker_ir::{self as ir, Space};
use spirv::StorageClass;

use crate::{Result, error};

/// The most scalars in one value, bytes in one object, and types inside one another.
const MOST_LANES: u64 = 1 << 16;
const MOST_BYTES: u64 = 1 << 31;
const DEEPEST: u32 = 255;

pub(crate) struct Type {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    /// The scalars in it, or `u64::MAX` if there are more.
    lanes: u64,
    depth: u32,
}

pub(crate) enum Kind {
    /// Also function types and opaque structs, which no value has.
    Void,
    Scalar(ir::Type),
    Vector(Rc<Type>, u64),
    Array(Rc<Type>, u64),
    /// Each member with its offset.
    Struct(Vec<(Rc<Type>, u64)>),
    /// The pointee is an id, since it may be declared later.
    Pointer(Space, u32),
    Image(ImageKind, Access),
    /// An image and then a sampler.
    SampledImage(Rc<Type>),
    Sampler,
    Event,
}

/// A run of scalars in memory: its offset, their type and their number.
pub(crate) type Leaf = (u64, ir::Type, usize);

impl Type {
    pub fn new(kind: Kind) -> Result<Rc<Self>> {
        let (size, align, lanes, depth) = match &kind {
            Kind::Void => (0, 1, 0, 0),
            Kind::Scalar(lane) => (lane.bytes().into(), lane.bytes(), 1, 0),
            Kind::Vector(lane, count) => {
                let size = lane.size * count.next_power_of_two();
                (size, size as u32, *count, 1)
            }
            Kind::Array(element, count) => {
                let lanes = element.lanes.saturating_mul(*count);
                (
                    element.size.saturating_mul(*count),
                    element.align,
                    lanes,
                    element.depth + 1,
                )
            }
            Kind::Struct(members) => {
                let types = || members.iter().map(|(ty, _)| ty);
                (
                    members.last().map_or(0, |(ty, offset)| offset + ty.size),
                    types().map(|ty| ty.align).max().unwrap_or(1),
                    types().map(|ty| ty.lanes).fold(0, u64::saturating_add),
                    types().map(|ty| ty.depth + 1).max().unwrap_or(0),
                )
            }
            Kind::SampledImage(_) => (8, 8, 2, 1),
            Kind::Pointer(..) | Kind::Image(..) | Kind::Sampler | Kind::Event => (8, 8, 1, 0),
        };
        if size > MOST_BYTES || depth > DEEPEST {
            return Err(error!(
                "a type is larger than 2 GiB or nested more than {DEEPEST} deep"
            ));
        }
        Ok(Rc::new(Self {
            kind,
            size: size.next_multiple_of(align.into()),
            align,
            lanes,
            depth,
        }))
    }

    pub fn structure(members: Vec<Rc<Self>>, is_packed: bool) -> Result<Rc<Self>> {
        let mut end = 0u64;
        let place = |member: Rc<Self>| {
            let offset = if is_packed {
                end
            } else {
                end.next_multiple_of(member.align.into())
            };
            end = offset + member.size;
            (member, offset)
        };
        let mut ty = Self::new(Kind::Struct(members.into_iter().map(place).collect()))?;
        if let Some(packed) = Rc::get_mut(&mut ty).filter(|_| is_packed) {
            (packed.size, packed.align) = (end, 1);
        }
        Ok(ty)
    }

    /// A scalar, if `count` is one, or a vector.
    pub fn number(lane: ir::Type, count: usize) -> Result<Rc<Self>> {
        let scalar = Self::new(Kind::Scalar(lane))?;
        match count {
            1 => Ok(scalar),
            2 | 3 | 4 | 8 | 16 => Self::new(Kind::Vector(scalar, count as u64)),
            _ => Err(error!("a vector cannot have {count} components")),
        }
    }

    /// The type of each lane of a scalar, vector, pointer or handle.
    pub fn lane(&self) -> Result<ir::Type> {
        match &self.kind {
            Kind::Scalar(lane) => Ok(*lane),
            Kind::Vector(lane, _) => lane.lane(),
            Kind::Pointer(..) => Ok(ir::Type::Ptr),
            Kind::Image(..) | Kind::SampledImage(_) | Kind::Sampler | Kind::Event => {
                Ok(ir::Type::I32)
            }
            _ => Err(error!("a scalar or a vector is needed")),
        }
    }

    /// Whether two types take the same room and nest as deep.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.size, self.lanes, self.depth) == (other.size, other.lanes, other.depth)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    pub fn lane_count(&self) -> Result<usize> {
        if self.lanes > MOST_LANES {
            return Err(error!(
                "a value has more than the limit of {MOST_LANES} scalars"
            ));
        }
        Ok(self.lanes as usize)
    }

    pub fn leaves(&self) -> Result<Vec<Leaf>> {
        let mut leaves = Vec::new();
        self.lane_count()?;
        self.collect_leaves(0, &mut leaves)?;
        Ok(leaves)
    }

    fn collect_leaves(&self, offset: u64, leaves: &mut Vec<Leaf>) -> Result<()> {
        match &self.kind {
            _ if self.lanes == 0 => Ok(()),
            Kind::Array(element, count) => (0..*count).try_for_each(|index| {
                element.collect_leaves(offset + index * element.size, leaves)
            }),
            Kind::Struct(members) => members
                .iter()
                .try_for_each(|(ty, at)| ty.collect_leaves(offset + at, leaves)),
            _ => self
                .lane()
                .map(|lane| leaves.push((offset, lane, self.lanes as usize))),
        }
    }

    pub fn lane_types(&self) -> Result<Vec<ir::Type>> {
        let runs = self.leaves()?.into_iter();
        Ok(runs
            .flat_map(|(_, lane, count)| std::iter::repeat_n(lane, count))
            .collect())
    }

    /// The type and offset of a member, element or component.
    pub fn part(&self, index: u64) -> Result<(&Rc<Self>, u64)> {
        let part = match &self.kind {
            Kind::Vector(element, count) | Kind::Array(element, count) if index < *count => {
                Some((element, index * element.size))
            }
            Kind::Struct(members) => members
                .get(index as usize)
                .map(|(ty, offset)| (ty, *offset)),
            _ => None,
        };
        part.ok_or_else(|| error!("index {index} is outside its composite"))
    }

    /// Which of a value's lanes the part at the end of a path of indices has.
    pub fn lanes_at(&self, path: &[u32]) -> Result<std::ops::Range<usize>> {
        let (mut ty, mut start) = (self, 0);
        self.lane_count()?;
        for &index in path {
            let (part, _) = ty.part(index.into())?;
            start += match &ty.kind {
                Kind::Struct(members) => members[..index as usize]
                    .iter()
                    .map(|member| member.0.lanes)
                    .sum(),
                _ => u64::from(index) * part.lanes,
            };
            ty = part;
        }
        Ok(start as usize..(start + ty.lanes) as usize)
    }
}

pub(crate) fn space(storage_class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(storage_class) {
        // Each use of a built-in variable gets a private copy.
        Some(StorageClass::Function | StorageClass::Input) => Space::Private,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Generic) => Space::Generic,
        _ => return Err(error!("storage class {storage_class} is not OpenCL's")),
    })
}

/// The image type for the operands of `OpTypeImage` from its dimension on.
pub(crate) fn image(operands: &[u32]) -> Result<Kind> {
    use ImageKind::*;
    let kind = match *operands {
        [0, 0, 0, 0, ..] => Image1d,
        [0, 0, 1, 0, ..] => Image1dArray,
        [1, 0, 0, 0, ..] => Image2d,
        [1, 0, 1, 0, ..] => Image2dArray,
        [1, 1, 0, 0, ..] => Image2dDepth,
        [1, 1, 1, 0, ..] => Image2dArrayDepth,
        [2, 0, 0, 0, ..] => Image3d,
        [5, 0, 0, 0, ..] => Image1dBuffer,
        _ => return Err(error!("this kind of image is not supported")),
    };
    let access = match operands.get(6) {
        Some(1) => Access::WriteOnly,
        Some(2) => Access::ReadWrite,
        _ => Access::ReadOnly,
    };
    Ok(Kind::Image(kind, access))
}

/// The type that a lane has in memory and as an argument, where a `bool` is a byte.
pub(crate) fn stored(lane: ir::Type) -> ir::Type {
    if lane == ir::Type::Bool {
        ir::Type::I8
    } else {
        lane
    }
}
