//! The optimisation of whole functions, which depends on no launch.

use std::sync::OnceLock;

use clinker_ir::{Function, FunctionId, Module, Op};
use cranelift_entity::{EntitySet, PrimaryMap};

use crate::blocks::simplify_blocks;
use crate::dead_code::remove_dead_code;
use crate::inline::inline;
use crate::link::callees_first;
use crate::promote::promote;
use crate::rewrite::rewrite;
use crate::simplify::{Globals, simplify};

/// Each round can uncover work for the next, but few programs have any left after this many.
const MOST_ROUNDS: usize = 8;

pub fn optimize(function: &mut Function, globals: &Globals) {
    remove_dead_code(function);
    promote(function);
    for _ in 0..MOST_ROUNDS {
        let mut changed = simplify(function, globals);
        remove_dead_code(function);
        changed |= simplify_blocks(function);
        changed |= promote(function);
        if !changed {
            return;
        }
    }
    remove_dead_code(function);
}

/// The functions of one module with every call inlined, each made when it is first needed.
pub struct Flattened {
    functions: PrimaryMap<FunctionId, OnceLock<Function>>,
}

impl Flattened {
    pub fn new(module: &Module) -> Self {
        Self {
            functions: module.functions.keys().map(|_| OnceLock::new()).collect(),
        }
    }

    /// `root` must be fit to run: see [`crate::check_executable`].
    pub fn get(&self, module: &Module, root: FunctionId) -> &Function {
        if let Some(function) = self.functions[root].get() {
            return function;
        }
        let order =
            callees_first(module, root, &mut EntitySet::new()).expect("the module was checked");
        for id in order {
            self.functions[id].get_or_init(|| self.flatten(module, id));
        }
        self.done(root)
    }

    fn done(&self, id: FunctionId) -> &Function {
        self.functions[id].get().expect("callees come first")
    }

    fn flatten(&self, module: &Module, id: FunctionId) -> Function {
        let mut function = module.functions[id].clone();
        rewrite(&mut function, |builder, _, inst| match inst.op {
            Op::Call(callee) => Some(inline(builder, self.done(callee), &inst.operands)),
            _ => None,
        });
        optimize(&mut function, &module.globals);
        compact(&function)
    }
}

/// A copy without the values, instructions and slots that are no longer in use.
pub fn compact(function: &Function) -> Function {
    let Function {
        name,
        linkage,
        parameters,
        results,
        ..
    } = function;
    let mut copy = Function::new(name.clone(), *linkage, parameters.clone(), results.clone());
    let (mut builder, arguments) = clinker_ir::Builder::define(&mut copy);
    let results = inline(&mut builder, function, &arguments);
    builder.terminate(clinker_ir::Terminator::Return(results));
    simplify_blocks(&mut copy);
    copy
}
