//! Finds what each pointer may point to.
//!
//! Pointers that can flow into the same value form a class (Steensgaard's analysis). One that is
//! stored or made an integer joins those that are loaded or made from an integer, if there are any.

use clinker_ir::{Def, Flow, Function, Op, ParameterKind, Space, Type, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::alignment::local_alignment;
use super::{Job, Parameters};
use crate::{Known, Source};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(u32);
entity_impl!(Class);

/// An object in private or local memory.
#[derive(Clone, Copy)]
pub struct Object {
    pub address: Value,
    pub space: Space,
    pub size: u64,
    pub align: u32,
}

/// All that the pointers of a class may point to.
#[derive(Default)]
pub struct Targets {
    pub objects: Vec<Object>,
    /// Buffers, by the argument that holds their address.
    pub buffers: Vec<Source>,
    /// Any global memory.
    pub unknown: bool,
    pub null: bool,
}

impl Targets {
    /// The spaces of the targets, with constant memory counted as global.
    pub fn spaces(&self) -> Vec<Space> {
        let mut spaces = vec![Space::Local, Space::Private];
        spaces.retain(|&space| self.objects.iter().any(|object| object.space == space));
        if self.unknown || !self.buffers.is_empty() || spaces.is_empty() {
            spaces.push(Space::Global);
        }
        spaces
    }

    /// The space, if every pointer of the class points into the objects of one.
    pub fn only_space(&self) -> Option<Space> {
        match self.spaces()[..] {
            [space] if space != Space::Global && !self.null => Some(space),
            _ => None,
        }
    }
}

pub struct Origins {
    /// The first class has no targets, and is that of constant pointers.
    pub classes: PrimaryMap<Class, Targets>,
    class_of: SecondaryMap<Value, Class>,
}

impl Origins {
    pub fn new(function: &Function, job: Job, parameters: &Parameters) -> Self {
        let mut graph = Graph::new(function);
        for block in Flow::new(function).order {
            graph.add_block(block);
        }
        if let Some(&first) = graph.unknown.first() {
            for pointer in [graph.unknown.clone(), graph.escaped.clone()].concat() {
                graph.unite(first, pointer);
            }
        }

        let mut origins = Self {
            classes: PrimaryMap::new(),
            class_of: SecondaryMap::new(),
        };
        let no_class = origins.classes.push(Targets::default());
        for pointer in graph.pointers.clone() {
            let root = graph.root(pointer);
            if origins.class_of[root] == no_class {
                origins.class_of[root] = origins.classes.push(Targets::default());
            }
            origins.class_of[pointer] = origins.class_of[root];
            add_target(
                &mut origins.classes[origins.class_of[root]],
                function,
                pointer,
                job,
                parameters,
            );
        }
        for &pointer in &graph.unknown {
            origins.classes[origins.class_of[pointer]].unknown = true;
        }
        for &pointer in &graph.null {
            origins.classes[origins.class_of[pointer]].null = true;
        }
        origins
    }

    pub fn class(&self, pointer: Value) -> Class {
        self.class_of[pointer]
    }

    pub fn targets(&self, pointer: Value) -> &Targets {
        &self.classes[self.class(pointer)]
    }
}

/// Adds what a pointer names, if it is the address of a variable or an argument.
fn add_target(
    targets: &mut Targets,
    function: &Function,
    address: Value,
    job: Job,
    parameters: &Parameters,
) {
    let mut object = |space, size, align| {
        targets.objects.push(Object {
            address,
            space,
            size,
            align,
        })
    };
    match function.def(address) {
        Def::Slot(slot) => object(
            Space::Private,
            function.slots[slot].size,
            function.slots[slot].align,
        ),
        Def::Global(global) => match &job.module.globals[global] {
            local if local.space == Space::Local => object(
                Space::Local,
                local.size,
                local_alignment(local.size, local.align),
            ),
            _ => targets.buffers.push(Source::ProgramData),
        },
        Def::Result(inst) if function.insts[inst].op == Op::BarrierCounts => {
            object(Space::Local, 12, 4)
        }
        Def::Result(inst) if let Op::Argument { index, .. } = function.insts[inst].op => {
            let kind = job
                .kernel
                .parameters
                .get(index as usize)
                .map(|parameter| parameter.kind);
            match (kind, job.variant.arguments.get(index as usize)) {
                (Some(ParameterKind::Local { align }), Some(&Known::LocalBytes(size))) => {
                    object(Space::Local, size.into(), align.max(16));
                }
                (Some(ParameterKind::Value { .. }), _) => targets.unknown = true,
                _ => targets.buffers.push(parameters.source(index)),
            }
        }
        _ => {}
    }
}

/// The flows between pointers, as a union-find forest.
struct Graph<'a> {
    function: &'a Function,
    /// A root is its own parent, and a value that is not in `pointers` has none.
    parents: SecondaryMap<Value, Option<Value>>,
    pointers: Vec<Value>,
    unknown: Vec<Value>,
    escaped: Vec<Value>,
    null: Vec<Value>,
}

impl<'a> Graph<'a> {
    fn new(function: &'a Function) -> Self {
        let (parents, pointers, unknown, escaped, null) = Default::default();
        Self {
            function,
            parents,
            pointers,
            unknown,
            escaped,
            null,
        }
    }

    fn is_variable_pointer(&self, value: Value) -> bool {
        self.function.type_of(value) == Type::Ptr
            && !matches!(self.function.def(value), Def::Constant(_) | Def::Undefined)
    }

    fn add_block(&mut self, block: clinker_ir::Block) {
        let function = self.function;
        for inst in function.blocks[block]
            .insts
            .iter()
            .map(|&inst| &function.insts[inst])
        {
            let pointers = |values: &'a [Value]| {
                values
                    .iter()
                    .copied()
                    .filter(|&value| function.type_of(value) == Type::Ptr)
            };
            for value in pointers(&inst.operands).chain(pointers(&inst.results)) {
                if self.is_variable_pointer(value) {
                    self.root(value);
                }
            }
            let escaping = match inst.op {
                Op::Store(_) => &inst.operands[1..],
                Op::Bitcast => &inst.operands[..],
                _ => &[],
            };
            self.escaped
                .extend(pointers(escaping).filter(|&value| self.parents[value].is_some()));
            match inst.op {
                Op::Offset | Op::Select => {
                    pointers(&inst.operands).for_each(|from| self.flow(from, inst.results[0]))
                }
                Op::Argument { .. } | Op::ArgumentAddress(_) | Op::BarrierCounts => {}
                _ => self.unknown.extend(pointers(&inst.results)),
            }
        }
        for edge in function.blocks[block].terminator.edges() {
            for (&from, &to) in edge
                .arguments
                .iter()
                .zip(&function.blocks[edge.target].parameters)
            {
                if function.type_of(to) == Type::Ptr {
                    self.flow(from, to);
                }
            }
        }
    }

    fn flow(&mut self, from: Value, to: Value) {
        self.root(to);
        match self.function.def(from) {
            Def::Undefined => {}
            Def::Constant(0) => self.null.push(to),
            Def::Constant(_) => self.unknown.push(to),
            _ => self.unite(from, to),
        }
    }

    fn unite(&mut self, left: Value, right: Value) {
        let (left, right) = (self.root(left), self.root(right));
        self.parents[left.max(right)] = Some(left.min(right));
    }

    fn root(&mut self, mut value: Value) -> Value {
        if self.parents[value].is_none() {
            self.parents[value] = Some(value);
            self.pointers.push(value);
        }
        while let Some(parent) = self.parents[value].filter(|&parent| parent != value) {
            self.parents[value] = self.parents[parent];
            value = parent;
        }
        value
    }
}
