//! Inlines every call of a kernel and optimises the result, which depends on no launch.
//!
//! A function with several calls is flattened once, before it is inlined. One with a single call
//! is inlined as it stands, so that a long chain of them is not copied again at each link.

use std::sync::OnceLock;

use clinker_ir::{Block, Flow, Function, FunctionId, Module, Op};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

use crate::executable::callees_first;
use crate::inline::inline;
use crate::optimize::{compact, optimize};
use crate::rewrite::rewrite_block;

/// The flattened functions of one module, each made when it is first needed.
pub struct Flattened {
    functions: PrimaryMap<FunctionId, OnceLock<Function>>,
    calls: OnceLock<SecondaryMap<FunctionId, u32>>,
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
            let order =
                callees_first(module, root, &mut EntitySet::new()).expect("the module was checked");
            for id in order.into_iter().filter(|&id| id != root && calls[id] > 1) {
                self.functions[id].get_or_init(|| self.flatten(module, id));
            }
            self.flatten(module, root)
        })
    }

    fn flatten(&self, module: &Module, id: FunctionId) -> Function {
        let mut function = module.functions[id].clone();
        let mut work = Flow::new(&function).order;
        while let Some(block) = work.pop() {
            rewrite_block(&mut function, block, |builder, _, inst| {
                let Op::Call(callee) = inst.op else {
                    return None;
                };
                if let Some(flattened) = self.functions[callee].get() {
                    return Some(inline(builder, flattened, &inst.operands));
                }
                // In blocks of its own, which are searched for calls in their turn.
                let first = builder.add_block();
                builder.jump(first, &[]);
                builder.block = first;
                let results = inline(builder, &module.functions[callee], &inst.operands);
                let after = builder.add_block();
                builder.jump(after, &[]);
                builder.block = after;
                work.extend((first.index()..after.index()).map(Block::new));
                Some(results)
            });
        }
        function.resolve_aliases();
        optimize(&mut function, &module.globals);
        compact(&function)
    }
}

fn count_calls(module: &Module) -> SecondaryMap<FunctionId, u32> {
    let mut calls = SecondaryMap::new();
    for inst in module.functions.values().flat_map(Function::instructions) {
        if let Op::Call(callee) = inst.op {
            calls[callee] += 1;
        }
    }
    calls
}
