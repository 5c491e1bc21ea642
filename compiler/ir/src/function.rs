//! Functions: blocks of instructions over SSA values.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{GlobalId, Linkage, Op, Type};

/// An SSA value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// An instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An object in private memory, which lives as long as its function runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// A list of values that is usually short.
pub type Values = SmallVec<[Value; 4]>;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Def {
    /// The bits of a constant, with zeros above its width.
    Constant(u64),
    /// Any value, and not necessarily the same at each use.
    Undefined,
    /// The address of a slot.
    Slot(Slot),
    /// The address of a variable of the module.
    Global(GlobalId),
    Parameter(Block),
    Result(Inst),
    /// A replaced value. No function has a use of one between passes.
    Alias(Value),
}

/// What the source allows us to assume about an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flags {
    #[default]
    None,
    /// Signed integer arithmetic that does not overflow in a valid program.
    NoSignedWrap,
    /// The same for unsigned arithmetic, which only a pass can know.
    NoUnsignedWrap,
    /// Float arithmetic that the driver may reassociate and contract.
    Relaxed,
}

/// A place in the source. Line 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// An index into [`crate::Module::files`].
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstData {
    pub op: Op,
    pub operands: Values,
    pub results: Values,
    pub flags: Flags,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
}

/// A jump to a block, with the values of its parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub target: Block,
    pub arguments: Values,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self {
            target,
            arguments: Values::new(),
        }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Terminator {
    #[default]
    Unreachable,
    Jump(Edge),
    /// Takes the first edge if the `bool` is true.
    Branch(Value, [Edge; 2]),
    /// Takes the edge at the index of the case that equals the selector, else the extra, last one.
    Switch {
        selector: Value,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    Return(Values),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Unreachable | Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    /// The values used, other than the arguments of edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(value, _)
            | Self::Switch {
                selector: value, ..
            } => std::slice::from_ref(value),
            Self::Return(values) => values,
            Self::Unreachable | Self::Jump(_) => &[],
        }
    }

    /// All values used.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let arguments = self.edges().iter().flat_map(|edge| &edge.arguments);
        self.operands().iter().chain(arguments).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operands, edges) = self.parts_mut();
        operands
            .iter_mut()
            .chain(edges.iter_mut().flat_map(|edge| &mut edge.arguments))
    }

    fn parts_mut(&mut self) -> (&mut [Value], &mut [Edge]) {
        match self {
            Self::Unreachable => (&mut [], &mut []),
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Self::Switch {
                selector, edges, ..
            } => (std::slice::from_mut(selector), edges),
            Self::Return(values) => (values, &mut []),
        }
    }
}

/// The source's wish for a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    Full,
    /// By a factor, where 1 forbids unrolling.
    By(u32),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// Set on the block that a loop's back edges lead to.
    pub unroll: Option<Unroll>,
}

/// A function, or the declaration of one if it has no blocks.
///
/// The parameters of [`Function::ENTRY`] are the function's, and no edge leads to it. Blocks that
/// cannot be reached from it are ignored, as are instructions that are in no block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
    pub location: Location,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    values: PrimaryMap<Value, (Type, Def)>,
    interned: FxHashMap<(Type, Def), Value>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// A declaration. [`crate::Builder::define`] gives it a body.
    pub fn new(name: String, linkage: Linkage, parameters: Vec<Type>, results: Vec<Type>) -> Self {
        Self {
            name,
            linkage,
            parameters,
            results,
            location: Location::default(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            values: PrimaryMap::new(),
            interned: FxHashMap::default(),
        }
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.values[value].0
    }

    pub fn def(&self, value: Value) -> Def {
        self.values[value].1
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len()).map(Value::new)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.def(value) {
            Def::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The instruction that gives a value.
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        match self.def(value) {
            Def::Result(inst) => Some(&self.insts[inst]),
            _ => None,
        }
    }

    /// The operands of the instruction that gives a value, if it performs `op` on `N` of them.
    pub fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let producer = self.producer(value).filter(|producer| producer.op == op)?;
        producer.operands.as_slice().try_into().ok()
    }

    /// A pointer as another one, and a small constant number of bytes from that.
    pub fn base_and_offset(&self, pointer: Value) -> (Value, i64) {
        let split = |[base, bytes]: [Value; 2]| {
            let bytes = i32::try_from(self.as_constant(bytes)? as i64).ok()?;
            Some((base, bytes.into()))
        };
        let parts = self.operands_of(pointer, Op::Offset);
        parts.and_then(split).unwrap_or((pointer, 0))
    }

    /// The one value of a type for a definition that is in no block.
    pub fn intern(&mut self, ty: Type, def: Def) -> Value {
        *self
            .interned
            .entry((ty, def))
            .or_insert_with(|| self.values.push((ty, def)))
    }

    /// A constant from its bits, of which those above the type's width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, Def::Constant(bits & ty.mask()))
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.intern(ty, Def::Undefined)
    }

    /// Makes a slot and gives its address.
    pub fn add_slot(&mut self, size: u64, align: u32) -> Value {
        let slot = self.slots.push(SlotData { size, align });
        self.intern(Type::Ptr, Def::Slot(slot))
    }

    pub fn global_address(&mut self, global: GlobalId) -> Value {
        self.intern(Type::Ptr, Def::Global(global))
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push((ty, Def::Parameter(block)));
        self.blocks[block].parameters.push(value);
        value
    }

    /// Makes an instruction that is in no block yet.
    pub fn add_inst(
        &mut self,
        op: Op,
        operands: &[Value],
        results: impl IntoIterator<Item = Type>,
    ) -> Inst {
        let def = Def::Result(self.insts.next_key());
        self.insts.push(InstData {
            op,
            operands: Values::from_slice(operands),
            results: results
                .into_iter()
                .map(|ty| self.values.push((ty, def)))
                .collect(),
            flags: Flags::None,
            location: Location::default(),
        })
    }

    /// Changes a value's type, for a pass that goes on to make its uses agree.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].0 = ty;
    }

    /// Makes `old` an alias of `new`. Its uses change in [`Self::resolve_aliases`].
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_ne!(old, new);
        let (ty, def) = self.values[old];
        if !matches!(def, Def::Result(_) | Def::Parameter(_)) {
            self.interned.remove(&(ty, def));
        }
        self.values[old].1 = Def::Alias(new);
    }

    /// The value that an alias stands for.
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut root = value;
        while let Def::Alias(next) = self.def(root) {
            root = next;
        }
        let mut link = value;
        while let Def::Alias(next) = self.def(link) {
            self.values[link].1 = Def::Alias(root);
            link = next;
        }
        root
    }

    /// Replaces the aliases among an instruction's operands.
    pub fn resolve_operands(&mut self, inst: Inst) {
        for index in 0..self.insts[inst].operands.len() {
            self.insts[inst].operands[index] = self.resolve(self.insts[inst].operands[index]);
        }
    }

    /// Replaces the aliases that a block's terminator uses.
    pub fn resolve_terminator(&mut self, block: Block) {
        let mut terminator = std::mem::take(&mut self.blocks[block].terminator);
        for value in terminator.uses_mut() {
            *value = self.resolve(*value);
        }
        self.blocks[block].terminator = terminator;
    }

    /// Replaces every use of an alias.
    pub fn resolve_aliases(&mut self) {
        for block in self.blocks.keys() {
            for index in 0..self.blocks[block].insts.len() {
                self.resolve_operands(self.blocks[block].insts[index]);
            }
            self.resolve_terminator(block);
        }
    }

    /// Changes which variable of the module each address stands for.
    pub fn renumber_globals(&mut self, renumber: impl Fn(GlobalId) -> GlobalId) {
        self.interned
            .retain(|(_, def), _| !matches!(def, Def::Global(_)));
        for (value, (ty, def)) in self.values.iter_mut() {
            if let Def::Global(global) = def {
                *global = renumber(*global);
                self.interned.insert((*ty, *def), value);
            }
        }
    }

    /// The values that a block's instructions and terminator use.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        let operands = data.insts.iter().flat_map(|&it| &self.insts[it].operands);
        operands.copied().chain(data.terminator.uses())
    }

    /// A block's parameters, and the results of its instructions.
    pub fn definitions_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        let results = data.insts.iter().flat_map(|&it| &self.insts[it].results);
        data.parameters.iter().chain(results).copied()
    }

    /// The instructions of all blocks.
    pub fn instructions(&self) -> impl Iterator<Item = &InstData> {
        self.blocks
            .values()
            .flat_map(|block| &block.insts)
            .map(|&inst| &self.insts[inst])
    }
}
