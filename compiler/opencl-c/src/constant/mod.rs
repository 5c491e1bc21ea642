//! Evaluates expressions at compile time. Like clang, it takes more than C's constant expressions:
//! vectors, reinterpretations, and reads of `const` objects.

mod lane;

use smallvec::{SmallVec, smallvec};

pub(crate) use self::lane::{
    binary, convert, float_bits, float_value, is_comparison, negate, widen,
};
use crate::ast::{Address, Kind, Node};
use crate::token::Punctuator;
use crate::types::Type;

pub(crate) type Lanes = SmallVec<[u64; 4]>;

pub(crate) enum Constant<'a> {
    Lanes(Lanes),
    Address(Address<'a>),
}

/// The value of an expression of integer type.
pub(crate) fn integer(node: Node) -> Option<i128> {
    let bits = lanes(node).filter(|_| node.ty.is_integer())?[0];
    Some(widen(node.ty, bits))
}

fn lanes(node: Node) -> Option<Lanes> {
    match evaluate(node)? {
        Constant::Lanes(lanes) => Some(lanes),
        Constant::Address(_) => None,
    }
}

fn truth(node: Node) -> Option<bool> {
    match evaluate(node)? {
        Constant::Lanes(lanes) => Some(convert(node.ty, Type::BOOL, lanes[0]) != 0),
        Constant::Address(_) => Some(true),
    }
}

pub(crate) fn evaluate(node: Node<'_>) -> Option<Constant<'_>> {
    let ty = node.ty;
    if ty.is_aggregate() || ty == Type::Void {
        return None;
    }
    Some(Constant::Lanes(match node.kind {
        Kind::Constant(bits) => smallvec![bits],
        Kind::Swizzle(base, picks) => {
            let all = lanes(base)?;
            picks
                .iter()
                .map(|&pick| all.get(usize::from(pick)).copied().unwrap_or(0))
                .collect()
        }
        Kind::Element(base, index) if base.ty.is_vector() => {
            smallvec![*lanes(base)?.get(usize::try_from(integer(index)?).ok()?)?]
        }
        Kind::Variable(_) | Kind::Dereference(_) | Kind::Member(..) | Kind::Element(..) => {
            return read(node);
        }
        Kind::AddressOf(object) => {
            let is_fixed = |found: &Constant| match found {
                Constant::Address(address) => address.variable.linkage.is_some(),
                Constant::Lanes(_) => true,
            };
            return locate(object).filter(is_fixed);
        }
        Kind::Convert(operand) => match evaluate(operand)? {
            Constant::Lanes(all) => all
                .iter()
                .map(|&bits| convert(operand.ty, ty, bits))
                .collect(),
            _ if ty == Type::BOOL => smallvec![1],
            address => return (ty.size() == Some(8) && !ty.has_float_lanes()).then_some(address),
        },
        Kind::Reinterpret(operand) => {
            let mut bytes = Vec::new();
            write_lanes(&lanes(operand)?, operand.ty, &mut bytes, 0);
            read_lanes(&bytes, 0, ty)
        }
        Kind::Splat(operand) => smallvec![lanes(operand)?[0]; ty.lanes().into()],
        Kind::Vector(parts) => {
            let parts: Option<Vec<Lanes>> = parts.iter().map(|part| lanes(part)).collect();
            parts?.into_iter().flatten().collect()
        }
        Kind::Negate(operand) => lanes(operand)?
            .iter()
            .map(|&bits| negate(ty, bits))
            .collect(),
        Kind::Binary {
            operator,
            left,
            right,
            ..
        } => return evaluate_binary(operator, left, right),
        Kind::Logical {
            is_and,
            left,
            right,
        } => {
            let first = truth(left)?;
            smallvec![u64::from(if first == is_and {
                truth(right)?
            } else {
                first
            })]
        }
        Kind::Offset(pointer, index) => {
            let stride = ty.pointee()?.ty.stride()?;
            return Some(moved(
                evaluate(pointer)?,
                stride.wrapping_mul(integer(index)? as u64),
            ));
        }
        Kind::Conditional(condition, yes, no) if condition.ty.is_vector() => {
            let choices = lanes(yes)?.into_iter().zip(lanes(no)?);
            let is_set = |bits| condition.ty.lane_type().signed(bits) < 0;
            let picks = lanes(condition)?.into_iter().zip(choices);
            picks
                .map(|(bits, (yes, no))| if is_set(bits) { yes } else { no })
                .collect()
        }
        Kind::Conditional(condition, yes, no) => {
            return evaluate(if truth(condition)? { yes } else { no });
        }
        _ => return None,
    }))
}

fn evaluate_binary<'a>(
    operator: Punctuator,
    left: Node<'a>,
    right: Node<'a>,
) -> Option<Constant<'a>> {
    let ty = left.ty;
    match (evaluate(left)?, operator, evaluate(right)?) {
        (Constant::Lanes(left), _, Constant::Lanes(right)) => {
            let lanes = left
                .iter()
                .zip(right)
                .map(|(&a, b)| binary(operator, ty, a, b));
            lanes.collect::<Option<_>>().map(Constant::Lanes)
        }
        (address, Punctuator::Plus, Constant::Lanes(bytes))
        | (Constant::Lanes(bytes), Punctuator::Plus, address) => Some(moved(address, bytes[0])),
        (address, Punctuator::Minus, Constant::Lanes(bytes)) => {
            Some(moved(address, bytes[0].wrapping_neg()))
        }
        (Constant::Address(a), _, Constant::Address(b))
            if a.variable.id == b.variable.id
                && (operator == Punctuator::Minus || is_comparison(operator)) =>
        {
            let bits = binary(operator, Type::LONG, a.offset as u64, b.offset as u64)?;
            Some(Constant::Lanes(smallvec![bits]))
        }
        _ => None,
    }
}

fn moved(pointer: Constant, bytes: u64) -> Constant {
    match pointer {
        Constant::Lanes(lanes) => Constant::Lanes(smallvec![lanes[0].wrapping_add(bytes)]),
        Constant::Address(Address { variable, offset }) => Constant::Address(Address {
            variable,
            offset: offset.wrapping_add(bytes as i64),
        }),
    }
}

/// Where an lvalue is.
fn locate(node: Node<'_>) -> Option<Constant<'_>> {
    match node.kind {
        Kind::Variable(variable) => Some(Constant::Address(Address {
            variable,
            offset: 0,
        })),
        Kind::Dereference(pointer) => evaluate(pointer),
        Kind::Member(base, field) => Some(moved(locate(base)?, field.offset)),
        Kind::Element(base, index) => Some(moved(
            locate(base)?,
            node.ty.size()?.wrapping_mul(integer(index)? as u64),
        )),
        _ => None,
    }
}

fn read(node: Node<'_>) -> Option<Constant<'_>> {
    let Constant::Address(Address { variable, offset }) = locate(node)? else {
        return None;
    };
    let whole = variable.ty.get();
    let data = variable
        .data
        .get()
        .filter(|_| whole.is_read_only() && !whole.qualifiers.is_volatile)?;
    let start = u64::try_from(offset).ok()?;
    let end = Some(start + node.ty.size()?).filter(|&end| Some(end) <= whole.ty.size())?;
    let first_after = data.pointers.partition_point(|(at, _)| at + 8 <= start);
    match data.pointers.get(first_after).filter(|(at, _)| *at < end) {
        Some(&(at, address)) => {
            (at == start && node.ty.pointee().is_some()).then_some(Constant::Address(address))
        }
        None => Some(Constant::Lanes(read_lanes(
            data.bytes,
            start as usize,
            node.ty,
        ))),
    }
}

/// Reads a value from bytes whose missing end is zero.
fn read_lanes(bytes: &[u8], offset: usize, ty: Type) -> Lanes {
    let width = ty.lane_type().bytes() as usize;
    let lane = |start: usize| {
        let bytes = (start..start + width)
            .rev()
            .map(|at| bytes.get(at).copied().unwrap_or(0));
        bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte))
    };
    (0..usize::from(ty.lanes()))
        .map(|index| lane(offset + index * width))
        .collect()
}

/// Writes a value into bytes, which grow as needed.
pub(crate) fn write_lanes(lanes: &[u64], ty: Type, bytes: &mut Vec<u8>, offset: usize) {
    let width = ty.lane_type().bytes() as usize;
    bytes.resize(bytes.len().max(offset + width * lanes.len()), 0);
    for (place, lane) in bytes[offset..].chunks_mut(width).zip(lanes) {
        place.copy_from_slice(&lane.to_le_bytes()[..width]);
    }
}
