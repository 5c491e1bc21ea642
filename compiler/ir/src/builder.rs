//! Appends instructions to a function. It folds nothing: that is the passes' job.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::{
    Access, Block, Edge, Flags, Function, InstData, Location, Op, Terminator, Type, Value, Values,
};

/// The most accesses that a copy or fill is made of before it becomes a loop.
const LONGEST_STRAIGHT_COPY: u64 = 128;

/// A position at the end of a block. It dereferences to the function.
pub struct Builder<'a> {
    function: &'a mut Function,
    pub block: Block,
    /// Given to every instruction that is made.
    pub location: Location,
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'a> Builder<'a> {
    /// Appends to a block.
    pub fn at(function: &'a mut Function, block: Block) -> Self {
        Self {
            function,
            block,
            location: Location::default(),
        }
    }

    /// Gives a declaration its entry block, and returns the values of its parameters too.
    pub fn define(function: &'a mut Function) -> (Self, Vec<Value>) {
        let entry = function.add_block();
        let types = function.parameters.clone();
        let values = types
            .into_iter()
            .map(|ty| function.add_parameter(entry, ty))
            .collect();
        (Self::at(function, entry), values)
    }

    /// Appends any instruction.
    pub fn push(
        &mut self,
        op: Op,
        operands: &[Value],
        results: impl IntoIterator<Item = Type>,
    ) -> Values {
        let inst = self.function.add_inst(op, operands, results);
        self.function.blocks[self.block].insts.push(inst);
        let data = &mut self.function.insts[inst];
        data.location = self.location;
        data.results.clone()
    }

    /// Appends a copy of one of the function's instructions, on other operands.
    pub fn push_like(&mut self, model: &InstData, operands: &[Value]) -> Values {
        let types: SmallVec<[Type; 4]> = model
            .results
            .iter()
            .map(|&result| self.type_of(result))
            .collect();
        let inst = self.insts.next_key();
        let results = self.push(model.op, operands, types);
        (self.insts[inst].flags, self.insts[inst].location) = (model.flags, model.location);
        results
    }

    /// Appends an operation whose results follow from its operands (see [`Op::results`]).
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Values {
        let results = op.results(|index| self.type_of(operands[index]));
        let (ty, count) = results.expect("the operation needs the types of its results");
        self.push(op, operands, std::iter::repeat_n(ty, count))
    }

    /// As [`Self::apply`], for an operation with one result.
    pub fn op(&mut self, op: Op, operands: &[Value]) -> Value {
        self.apply(op, operands)[0]
    }

    /// As [`Self::op`], with flags.
    pub fn flagged(&mut self, op: Op, operands: &[Value], flags: Flags) -> Value {
        let inst = self.insts.next_key();
        let result = self.op(op, operands);
        self.insts[inst].flags = flags;
        result
    }

    /// A binary operation whose second operand is a constant of the first one's type.
    pub fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let ty = self.type_of(value);
        let constant = self.constant(ty, bits);
        self.op(op, &[value, constant])
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.with_constant(Op::Xor, value, u64::MAX)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Op::Select, &[condition, yes, no])
    }

    /// Appends a conversion.
    pub fn convert(&mut self, op: Op, value: Value, ty: Type) -> Value {
        self.push(op, &[value], [ty])[0]
    }

    /// Truncates or extends an integer or `bool` to an integer type, if it is not of it already.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let op = match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Op::Truncate,
            std::cmp::Ordering::Less if signed => Op::SExtend,
            std::cmp::Ordering::Less => Op::UExtend,
        };
        self.convert(op, value, ty)
    }

    /// The same bits as another type of the same width.
    pub fn bitcast(&mut self, mut value: Value, ty: Type) -> Value {
        let from = self.type_of(value);
        if from == ty {
            return value;
        }
        if !from.is_integer() && !ty.is_integer() {
            value = self.convert(Op::Bitcast, value, ty.as_integer());
        }
        self.convert(Op::Bitcast, value, ty)
    }

    /// The bytes of `value` from `offset` on, as a type that is no wider.
    pub fn extract(&mut self, value: Value, offset: u32, ty: Type) -> Value {
        let whole = self.type_of(value);
        if whole.bytes() == ty.bytes() {
            return self.bitcast(value, ty);
        }
        let mut bits = self.bitcast(value, whole.as_integer());
        if offset > 0 {
            bits = self.with_constant(Op::UShr, bits, u64::from(offset) * 8);
        }
        let part = self.resize(bits, ty.as_integer(), false);
        self.bitcast(part, ty)
    }

    /// The bytes of `parts`, lowest first, as one value of their total size.
    pub fn concatenate(&mut self, parts: &[Value], ty: Type) -> Value {
        if let [only] = *parts {
            return self.bitcast(only, ty);
        }
        let mut whole = None;
        let mut shift = 0;
        for &part in parts {
            let part_type = self.type_of(part).as_integer();
            let bits = self.bitcast(part, part_type);
            let wide = self.resize(bits, ty.as_integer(), false);
            whole = Some(match whole {
                None => wide,
                Some(lower) => {
                    let shifted = self.with_constant(Op::Shl, wide, shift);
                    self.op(Op::Or, &[lower, shifted])
                }
            });
            shift += u64::from(part_type.bits());
        }
        self.bitcast(whole.expect("a value has bytes"), ty)
    }

    /// Lanes of one type as the lanes of another that have the same bytes in memory.
    pub fn reinterpret(&mut self, lanes: &[Value], ty: Type) -> Values {
        let from = self.type_of(lanes[0]).bytes();
        if from < ty.bytes() {
            let groups = lanes.chunks((ty.bytes() / from) as usize);
            return groups.map(|parts| self.concatenate(parts, ty)).collect();
        }
        let offsets = (0..from).step_by(ty.bytes() as usize);
        let parts = lanes
            .iter()
            .flat_map(|&lane| offsets.clone().map(move |at| (lane, at)));
        parts
            .map(|(lane, offset)| self.extract(lane, offset, ty))
            .collect()
    }

    /// A pointer a constant number of bytes further on.
    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::I64, bytes);
        self.op(Op::Offset, &[pointer, bytes])
    }

    pub fn load(&mut self, pointer: Value, ty: Type, lanes: usize, access: Access) -> Values {
        self.push(Op::Load(access), &[pointer], std::iter::repeat_n(ty, lanes))
    }

    pub fn store(&mut self, pointer: Value, lanes: &[Value], access: Access) {
        let mut operands = Values::from_slice(&[pointer]);
        operands.extend_from_slice(lanes);
        self.push(Op::Store(access), &operands, []);
    }

    /// Copies bytes between ranges that are the same or disjoint. It may start a new block.
    ///
    /// The passes see through a copy better if it is made member by member, each with its type.
    pub fn copy(&mut self, to: (Value, Access), from: (Value, Access), size: u64) {
        self.for_each_unit(size, to.1.align.min(from.1.align), |builder, offset, ty| {
            let unit = |access: Access| Access {
                align: ty.bytes(),
                ..access
            };
            let source = builder.op(Op::Offset, &[from.0, offset]);
            let lanes = builder.load(source, ty, 1, unit(from.1));
            let destination = builder.op(Op::Offset, &[to.0, offset]);
            builder.store(destination, &lanes, unit(to.1));
        });
    }

    /// Sets bytes to zero. It may start a new block.
    pub fn clear(&mut self, pointer: Value, access: Access, size: u64) {
        self.for_each_unit(size, access.align, |builder, offset, ty| {
            let zero = builder.constant(ty, 0);
            let destination = builder.op(Op::Offset, &[pointer, offset]);
            builder.store(
                destination,
                &[zero],
                Access {
                    align: ty.bytes(),
                    ..access
                },
            );
        });
    }

    /// Copies a kernel argument that is passed by value to private memory of its alignment.
    pub fn copy_argument(&mut self, index: u32, size: u32, to: Value, align: u32) {
        let ty = unit_type(size.into(), align);
        for offset in (0..size).step_by(ty.bytes() as usize) {
            let lanes = self.push(Op::Argument { index, offset }, &[], [ty]);
            let destination = self.offset(to, offset.into());
            self.store(
                destination,
                &lanes,
                Access::new(crate::Space::Private, ty.bytes()),
            );
        }
    }

    /// Makes the code that `body` makes run for the offset of each unit of a range.
    fn for_each_unit(&mut self, size: u64, align: u32, body: impl Fn(&mut Self, Value, Type)) {
        let ty = unit_type(size, align);
        let step = u64::from(ty.bytes());
        if size / step <= LONGEST_STRAIGHT_COPY {
            for offset in (0..size).step_by(step as usize) {
                let offset = self.constant(Type::I64, offset);
                body(self, offset, ty);
            }
            return;
        }
        let counter = if size > u32::MAX.into() {
            Type::I64
        } else {
            Type::I32
        };
        let (header, after) = (self.add_block(), self.add_block());
        let position = self.add_parameter(header, counter);
        let zero = self.constant(counter, 0);
        self.jump(header, &[zero]);
        self.block = header;
        let offset = self.resize(position, Type::I64, false);
        body(self, offset, ty);
        let next = self.with_constant(Op::Add, position, step);
        let more = self.with_constant(Op::ULt, next, size);
        let again = Edge {
            target: header,
            arguments: Values::from_slice(&[next]),
        };
        self.terminate(Terminator::Branch(more, [again, after.into()]));
        self.block = after;
    }

    /// Sets the terminator of the current block, which stays current.
    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.terminate(Terminator::Jump(Edge {
            target,
            arguments: Values::from_slice(arguments),
        }));
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.terminate(Terminator::Branch(condition, [yes.into(), no.into()]));
    }
}

/// The widest integer, up to a word, that a range of this size and alignment divides into.
fn unit_type(size: u64, align: u32) -> Type {
    Type::integer(1 << (size | u64::from(align) | 4).trailing_zeros())
}
