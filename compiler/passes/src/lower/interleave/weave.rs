//! Writes the code that does the work of several work-items side by side.
//!
//! Each value is kept in one variable for each work-item, which promotion makes values again. Where
//! the work-items part, a loop takes them to the join one after another. It works on the variables
//! of the first, and passes the others' down a place after each trip.

use std::collections::BTreeSet;

use clinker_ir::{
    Block, Builder, Def, Edge, Function, InstData, Op, Terminator, Type, Value, Values,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::forks::Fork;
use super::model::Model;
use super::spread::Spread;
use crate::promote::promote;
use crate::variable::Variable;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Code,
    /// To show the usual cost. It leaves out work-items that disagree on a smooth condition.
    Sketch,
}

pub fn weave(model: &Model, purpose: Purpose) -> Function {
    let Function { name, linkage, .. } = &model.function;
    let mut function = Function::new(name.clone(), *linkage, vec![], vec![]);
    let mut weaver = Weaver {
        builder: Builder::define(&mut function).0,
        model,
        count: model.pattern.count as usize,
        purpose,
        variables: FxHashMap::default(),
        woven: SecondaryMap::new(),
        waiting: Vec::new(),
    };
    let (id, entry) = (
        model.first_id(&mut weaver.builder),
        weaver.woven(Function::ENTRY),
    );
    weaver.builder.jump(entry, &[id]);
    while let Some(block) = weaver.waiting.pop() {
        weaver.weave_block(block);
    }
    promote(&mut function);
    function
}

struct Weaver<'a, 'b> {
    builder: Builder<'b>,
    model: &'a Model,
    /// How many work-items there are.
    count: usize,
    purpose: Purpose,
    variables: FxHashMap<(Value, usize), Variable>,
    /// The block in which all work-items go through one of the model's.
    woven: SecondaryMap<Block, Option<Block>>,
    /// The model's blocks for which that is still empty.
    waiting: Vec<Block>,
}

impl Weaver<'_, '_> {
    fn variable(&mut self, value: Value, item: usize) -> Variable {
        let (ty, variable) = (self.model.function.type_of(value), (value, item));
        *(self.variables.entry(variable)).or_insert_with(|| Variable::new(&mut self.builder, ty))
    }

    fn get(&mut self, value: Value, item: usize) -> Value {
        match self.model.function.def(value) {
            Def::Result(_) | Def::Parameter(_) => {
                self.variable(value, item).load(&mut self.builder)
            }
            def => self.builder.intern(self.model.function.type_of(value), def),
        }
    }

    fn get_all(&mut self, values: &[Value], item: usize) -> Values {
        values.iter().map(|&value| self.get(value, item)).collect()
    }

    fn set_all(&mut self, values: &[Value], item: usize, contents: &[Value]) {
        for (&value, &content) in values.iter().zip(contents) {
            self.variable(value, item).store(&mut self.builder, content);
        }
    }

    /// How many of the work-items need to compute a value. The others' follow from the first's.
    fn copies(&self, value: Value) -> usize {
        match self.model.spreads.of(value) {
            Spread::Shared | Spread::Step(..) => 1,
            Spread::Smooth | Spread::Scattered => self.count,
        }
    }

    /// Gives a value to the work-items that do not compute it.
    fn share(&mut self, value: Value) {
        for item in self.copies(value)..self.count {
            let mut content = self.get(value, 0);
            if let Spread::Step(step, flags) = self.model.spreads.of(value) {
                let distance = step.wrapping_mul(item as i32) as u64;
                let distance = self.builder.constant(Type::I32, distance);
                content = self.builder.flagged(Op::Add, &[content, distance], flags);
            }
            self.set_all(&[value], item, &[content]);
        }
    }

    fn copy_instruction(&mut self, inst: &InstData, item: usize) {
        let operands = self.get_all(&inst.operands, item);
        let types = (inst.results.iter()).map(|&result| self.model.function.type_of(result));
        let copy = self.builder.insts.next_key();
        self.builder.location = inst.location;
        let results = self.builder.push(inst.op, &operands, types);
        self.builder.insts[copy].flags = inst.flags;
        self.set_all(&inst.results, item, &results);
    }

    /// Starts on the copy of a block, with some copies of each parameter.
    fn begin(&mut self, block: Block, copy: Block, copies: impl Fn(&Self, Value) -> usize) {
        let function = &self.model.function;
        self.builder.block = copy;
        self.builder.blocks[copy].unroll = function.blocks[block].unroll;
        for &parameter in &function.blocks[block].parameters {
            for item in 0..copies(self, parameter) {
                let content = (self.builder).add_parameter(copy, function.type_of(parameter));
                self.set_all(&[parameter], item, &[content]);
            }
        }
    }

    /// Ends the current block as one of the model's ends for the first work-item.
    fn end(&mut self, block: Block, mut lead: impl FnMut(&mut Self, &Edge) -> Edge) {
        let mut terminator = self.model.function.blocks[block].terminator.clone();
        let selectors = terminator.operands().len();
        for selector in terminator.uses_mut().take(selectors) {
            *selector = self.get(*selector, 0);
        }
        for edge in terminator.edges_mut() {
            *edge = lead(self, edge);
        }
        self.builder.terminate(terminator);
    }

    fn woven(&mut self, block: Block) -> Block {
        *self.woven[block].get_or_insert_with(|| {
            self.waiting.push(block);
            self.builder.add_block()
        })
    }

    fn woven_edge(&mut self, edge: &Edge) -> Edge {
        let parameters = &self.model.function.blocks[edge.target].parameters;
        let mut arguments = Values::new();
        for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
            arguments.extend((0..self.copies(parameter)).map(|item| self.get(argument, item)));
        }
        Edge {
            target: self.woven(edge.target),
            arguments,
        }
    }

    fn weave_block(&mut self, block: Block) {
        let (function, copy) = (&self.model.function, self.woven(block));
        let data = &function.blocks[block];
        self.begin(block, copy, Self::copies);
        data.parameters.iter().for_each(|&it| self.share(it));
        for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
            let is_own = |&value: &Value| self.model.spreads.of(value) != Spread::Shared;
            let copies = match inst.results.first() {
                Some(&result) => self.copies(result),
                None if inst.operands.iter().any(is_own) => self.count,
                None => 1,
            };
            (0..copies).for_each(|item| self.copy_instruction(inst, item));
            inst.results.iter().for_each(|&it| self.share(it));
        }
        if let Some(fork) = self.model.spreads.parting(function, block) {
            if !self.model.spreads.may_agree(function, block, fork) {
                return self.part(block, fork);
            } else if self.purpose == Purpose::Code {
                self.part_unless_agreed(block, fork);
            }
        }
        self.end(block, Self::woven_edge);
    }

    fn part_unless_agreed(&mut self, block: Block, fork: &Fork) {
        let selector = self.model.function.blocks[block].terminator.operands()[0];
        let first = self.get(selector, 0);
        let mut agree = self.builder.constant(Type::Bool, 1);
        for item in 1..self.count {
            let other = self.get(selector, item);
            let is_same = self.builder.op(Op::Eq, &[first, other]);
            agree = self.builder.op(Op::And, &[agree, is_same]);
        }
        let [together, apart] = [(); 2].map(|()| self.builder.add_block());
        self.builder.branch(agree, together, apart);
        self.builder.block = apart;
        self.part(block, fork);
        self.builder.block = together;
    }

    /// Takes the work-items from the end of a block to its join, one after another.
    fn part(&mut self, block: Block, fork: &Fork) {
        let function = &self.model.function;
        let [turn, next, after] = [(); 3].map(|()| self.builder.add_block());
        let zero = self.builder.constant(Type::I32, 0);
        self.builder.jump(turn, &[zero]);

        self.builder.block = turn;
        let item = self.builder.add_parameter(turn, Type::I32);
        self.copy_region(block, fork, next);

        self.builder.block = next;
        for value in self.passed_down(block, fork) {
            let count = self.count;
            let contents: Values = (0..count)
                .map(|it| self.get(value, (it + 1) % count))
                .collect();
            for (item, content) in contents.into_iter().enumerate() {
                self.set_all(&[value], item, &[content]);
            }
        }
        let item = self.builder.with_constant(Op::Add, item, 1);
        let has_more = (self.builder).with_constant(Op::ULt, item, self.count as u64);
        let again = Edge {
            target: turn,
            arguments: Values::from_slice(&[item]),
        };
        (self.builder).terminate(Terminator::Branch(has_more, [again, after.into()]));

        self.builder.block = after;
        let onwards = self.woven_edge(&Edge {
            target: fork.join,
            arguments: Values::from_slice(&function.blocks[fork.join].parameters),
        });
        self.builder.terminate(Terminator::Jump(onwards));
    }

    /// Copies a fork for the first work-item. `next` gets the join's parameters in their variables.
    fn copy_region(&mut self, block: Block, fork: &Fork, next: Block) {
        let function = &self.model.function;
        let blocks = fork.region.iter().chain([&fork.join]);
        let copies: FxHashMap<_, _> = blocks.map(|&it| (it, self.builder.add_block())).collect();
        let lead = |this: &mut Self, edge: &Edge| Edge {
            target: copies[&edge.target],
            arguments: this.get_all(&edge.arguments, 0),
        };
        self.end(block, lead);
        for &block in &fork.region {
            self.begin(block, copies[&block], |_, _| 1);
            let insts = function.blocks[block].insts.iter();
            insts.for_each(|&inst| self.copy_instruction(&function.insts[inst], 0));
            self.end(block, lead);
        }
        self.begin(fork.join, copies[&fork.join], |_, _| 1);
        self.builder.jump(next, &[]);
    }

    /// The values of a fork that are not the same for all work-items throughout.
    fn passed_down(&self, block: Block, fork: &Fork) -> BTreeSet<Value> {
        let function = &self.model.function;
        let blocks = || fork.region.iter().copied();
        let used = blocks().flat_map(|block| function.uses_in(block));
        let used = used.chain(function.blocks[block].terminator.uses());
        let defined = blocks().flat_map(|block| function.definitions_in(block));
        used.filter(|&value| self.model.spreads.of(value) != Spread::Shared)
            .chain(defined)
            .chain(function.blocks[fork.join].parameters.iter().copied())
            .collect()
    }
}
