//! Inlines every call of a kernel and optimises the result, which depends on no launch.
//!
//! A function with several calls is flattened once, before it is inlined. One with a single call
//! is inlined as it stands, so that a long chain of them is not copied again at each link.

use std::sync::OnceLock;

use clinker_ir::{Block, Flow, Function, FunctionId, Module, Op};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::calls::{called_by, callees};
use crate::inline::inline;
use crate::optimize::{compact, optimize};
use crate::rewrite::rewrite_block;

/// The flattened functions of one module, each made when it is first needed.
pub struct Flattened {
    functions: PrimaryMap<FunctionId, OnceLock<Function>>,
    calls: OnceLock<SecondaryMap<FunctionId, u32>>,
}

/// What becomes of a call.
pub(crate) enum Inlining<'a> {
    Whole(&'a Function),
    /// The function's own calls are considered in their turn.
    Stepwise(&'a Function),
    Deferred,
}

impl Flattened {
    pub fn new(module: &Module) -> Self {
        Self {
            functions: module.functions.keys().map(|_| OnceLock::new()).collect(),
            calls: OnceLock::new(),
        }
    }

    /// `root` must be fit to run: see [`crate::check_executable`].
    pub fn get(&self, module: &Module, root: FunctionId) -> &Function {
        self.functions[root].get_or_init(|| {
            let calls = self.calls.get_or_init(|| count_calls(module));
            for id in callees(module, root).filter(|&id| id != root && calls[id] > 1) {
                self.functions[id].get_or_init(|| self.flatten(module, id));
            }
            self.flatten(module, root)
        })
    }

    pub(crate) fn inlining<'a>(&'a self, module: &'a Module, callee: FunctionId) -> Inlining<'a> {
        match self.functions[callee].get() {
            Some(flattened) => Inlining::Whole(flattened),
            None => Inlining::Stepwise(&module.functions[callee]),
        }
    }

    pub(crate) fn flatten(&self, module: &Module, id: FunctionId) -> Function {
        let mut function = module.functions[id].clone();
        expand(&mut function, |callee| self.inlining(module, callee));
        optimize(&mut function, &module.globals);
        compact(&function)
    }
}

/// Inlines the calls of a function, and those that this brings in.
pub(crate) fn expand<'a>(function: &mut Function, inlining: impl Fn(FunctionId) -> Inlining<'a>) {
    let mut work = Flow::new(function).order;
    while let Some(block) = work.pop() {
        rewrite_block(function, block, |builder, _, inst| {
            let Op::Call(callee) = inst.op else {
                return None;
            };
            match inlining(callee) {
                Inlining::Deferred => None,
                Inlining::Whole(callee) => Some(inline(builder, callee, &inst.operands)),
                Inlining::Stepwise(callee) => {
                    let first = builder.add_block();
                    builder.jump(first, &[]);
                    builder.block = first;
                    let results = inline(builder, callee, &inst.operands);
                    let after = builder.add_block();
                    builder.jump(after, &[]);
                    builder.block = after;
                    work.extend((first.index()..after.index()).map(Block::new));
                    Some(results)
                }
            }
        });
    }
    function.resolve_aliases();
}

fn count_calls(module: &Module) -> SecondaryMap<FunctionId, u32> {
    let mut calls = SecondaryMap::new();
    for callee in module.functions.values().flat_map(called_by) {
        calls[callee] += 1;
    }
    calls
}
