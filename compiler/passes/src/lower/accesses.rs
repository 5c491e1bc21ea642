//! Splits a load or store into the widest accesses that its memory and alignment allow.

use clinker_ir::{
    Access, AtomicOp, Builder, InstData, Op, Space, Target, Type, Value, Values, order, scope,
};

use super::arenas::storable;

/// The most bytes that one access moves.
const WIDEST_ACCESS: u32 = 16;

/// What an address leads to.
#[derive(Clone, Copy)]
pub enum Memory {
    /// Global or constant memory.
    Device(Space),
    Array {
        space: Space,
        slot: Value,
        element: Type,
    },
    /// Local memory that takes accesses of any type.
    Views { slot: Value },
}

/// Builds a load, store or atomic operation at an `i64` address, and gives its results.
pub fn lower_access(
    builder: &mut Builder,
    inst: &InstData,
    address: Value,
    memory: Memory,
    target: &Target,
) -> Values {
    let (access, lanes) = match inst.op {
        Op::Load(access) => (access, &inst.results[..]),
        Op::Store(access) => (access, &inst.operands[1..]),
        _ => {
            let mut operands = inst.operands.clone();
            operands[0] = memory.pointer(builder, address, builder.type_of(operands[1]).bytes());
            return builder.apply(inst.op.in_space(memory.space()), &operands);
        }
    };
    let ty = builder.type_of(lanes[0]);
    let size = ty.bytes() * lanes.len() as u32;
    let unit = memory.unit(ty, size, access.align, target);
    let stored = inst
        .results
        .is_empty()
        .then(|| builder.reinterpret(lanes, unit));
    let mut loaded = Values::new();
    let mut offset = 0;
    while offset < size {
        let access = Access {
            space: memory.space(),
            ..access.at(offset.into())
        };
        let count = memory.lanes(unit, size - offset, access.align) as usize;
        let address = builder.with_constant(Op::Add, address, offset.into());
        let piece = Piece {
            memory,
            address,
            access,
            unit,
            is_native: memory.has_type(unit, target),
        };
        match &stored {
            Some(units) => {
                piece.store(builder, &units[(offset / unit.bytes()) as usize..][..count])
            }
            None => loaded.extend(piece.load(builder, count)),
        }
        offset += count as u32 * unit.bytes();
    }
    if loaded.is_empty() {
        loaded
    } else {
        builder.reinterpret(&loaded, ty)
    }
}

impl Memory {
    fn space(self) -> Space {
        match self {
            Self::Device(space) | Self::Array { space, .. } => space,
            Self::Views { .. } => Space::Local,
        }
    }

    /// The type in which to move `size` bytes of lanes.
    fn unit(self, lane: Type, size: u32, align: u32, target: &Target) -> Type {
        let lane = storable(lane, target);
        // A software device gathers and scatters each unit apart, so pairs of words cost half.
        let in_pairs = target.software && target.int64 && matches!(self, Self::Device(_));
        let word = if in_pairs { 8 } else { 4 };
        let widest = 1 << (size | align | lane.bytes().max(word)).trailing_zeros();
        match self {
            Self::Array { element, .. } if element.bytes() <= widest => element,
            _ if widest == lane.bytes() => lane,
            _ => Type::integer(widest),
        }
    }

    /// How many units to move at once.
    fn lanes(self, unit: Type, remaining: u32, align: u32) -> u32 {
        let most = (remaining.min(WIDEST_ACCESS) / unit.bytes()).min(4);
        match self {
            _ if unit.bytes() < 4 => 1,
            Self::Device(_) => most,
            Self::Views { .. } => 1 << most.min(align / unit.bytes()).ilog2(),
            Self::Array { .. } => 1,
        }
    }

    /// Whether a unit can be accessed as such, rather than as a part of a word.
    fn has_type(self, unit: Type, target: &Target) -> bool {
        match (self, unit) {
            (Self::Device(_), Type::I8) => target.storage8,
            (Self::Device(_), Type::I16) => target.storage16,
            (Self::Array { element, .. }, _) => element == unit,
            _ => true,
        }
    }

    /// Builds the pointer for one access of `bytes`.
    fn pointer(self, builder: &mut Builder, address: Value, bytes: u32) -> Value {
        let (Self::Array { slot, .. } | Self::Views { slot }) = self else {
            return builder.bitcast(address, Type::Ptr);
        };
        let index = builder.with_constant(Op::UShr, address, bytes.ilog2().into());
        let index = builder.resize(index, Type::I32, false);
        builder.op(Op::Element, &[slot, index])
    }
}

/// One access of those that a load or store becomes.
struct Piece {
    memory: Memory,
    address: Value,
    access: Access,
    unit: Type,
    is_native: bool,
}

impl Piece {
    fn load(&self, builder: &mut Builder, count: usize) -> Values {
        let word = if !self.is_native {
            let pointer = self.word_pointer(builder);
            let word = builder.load(
                pointer,
                Type::I32,
                1,
                Access {
                    align: 4,
                    ..self.access
                },
            )[0];
            let shift = self.shift(builder);
            builder.op(Op::UShr, &[word, shift])
        } else {
            let pointer =
                self.memory
                    .pointer(builder, self.address, self.unit.bytes() * count as u32);
            if self.unit.bytes() >= 4 {
                return builder.load(pointer, self.unit, count, self.access);
            }
            builder.op(Op::LoadNarrow(self.access, self.unit), &[pointer])
        };
        Values::from_slice(&[builder.resize(word, self.unit, false)])
    }

    fn store(&self, builder: &mut Builder, units: &[Value]) {
        if !self.is_native {
            return self.store_in_word(builder, units[0]);
        }
        let word = (self.unit.bytes() < 4).then(|| builder.resize(units[0], Type::I32, false));
        let pointer = self.memory.pointer(
            builder,
            self.address,
            self.unit.bytes() * units.len() as u32,
        );
        match word {
            Some(word) => {
                drop(builder.apply(Op::StoreNarrow(self.access, self.unit), &[pointer, word]))
            }
            None => builder.store(pointer, units, self.access),
        }
    }

    fn store_in_word(&self, builder: &mut Builder, part: Value) {
        let shift = self.shift(builder);
        let part = builder.resize(part, Type::I32, false);
        let bits = builder.op(Op::Shl, &[part, shift]);
        let mask = builder.constant(Type::I32, self.unit.mask());
        let mask = builder.op(Op::Shl, &[mask, shift]);
        let others = builder.not(mask);
        let access = Access {
            align: 4,
            ..self.access
        };
        if access.space == Space::Private {
            let pointer = self.word_pointer(builder);
            let old = builder.load(pointer, Type::I32, 1, access)[0];
            let kept = builder.op(Op::And, &[old, others]);
            let new = builder.op(Op::Or, &[kept, bits]);
            return builder.store(pointer, &[new], access);
        }
        // A neighbour may own the next byte. Bits that stay set are never cleared, so that
        // work-items which all store one value do not disturb each other.
        let kept = builder.op(Op::Or, &[others, bits]);
        let [order, scope] =
            [order::RELAXED, scope::DEVICE].map(|bits| builder.constant(Type::I32, bits));
        let pointer = self.word_pointer(builder);
        for (atomic, operand) in [(AtomicOp::And, kept), (AtomicOp::Or, bits)] {
            builder.apply(
                Op::Atomic(atomic, access.space),
                &[pointer, operand, order, scope],
            );
        }
    }

    fn word_pointer(&self, builder: &mut Builder) -> Value {
        let address = match self.memory {
            Memory::Device(_) => builder.with_constant(Op::And, self.address, !3),
            _ => self.address,
        };
        self.memory.pointer(builder, address, 4)
    }

    /// Builds the position of the unit's lowest bit in its word.
    fn shift(&self, builder: &mut Builder) -> Value {
        let low = builder.resize(self.address, Type::I32, false);
        let byte = builder.with_constant(Op::And, low, if self.access.align >= 4 { 0 } else { 3 });
        builder.with_constant(Op::Shl, byte, 3)
    }
}
