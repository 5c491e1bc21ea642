//! Inlines every call of a kernel and optimises the result, which depends on no launch.
//!
//! A function with several calls is flattened once, before it is inlined. One with a single call
//! is inlined as it stands, so that a long chain of them is not copied again at each link.

use std::sync::OnceLock;

use clinker_ir::{Block, Flow, Function, FunctionId, Module, Op};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::dead_code::remove_dead_code;
use crate::executable::{callees_first, synchronizes};
use crate::inline::inline;
use crate::optimize::{compact, optimize};
use crate::rewrite::rewrite_block;
use crate::simplify::simplify;
use crate::subroutines::merge_calls;

/// The fewest instructions of a subroutine, and the fewest that it must save.
const SMALLEST_SUBROUTINE: usize = 200;
const LEAST_SAVING: usize = 1500;

/// Each may put the others on another loop, round which their variables are carried.
const MOST_SUBROUTINES: usize = 8;

/// The flattened functions of one module, each made when it is first needed.
pub struct Flattened {
    functions: PrimaryMap<FunctionId, OnceLock<Function>>,
    calls: OnceLock<SecondaryMap<FunctionId, u32>>,
}

/// What becomes of a call.
enum Inlining<'a> {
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

    /// As [`Self::get`], but with one copy of each large function that would have many, if there are
    /// any. That code is slower, and far quicker to compile.
    pub fn with_subroutines(&self, module: &Module, root: FunctionId) -> Option<Function> {
        let mut pending = self.choose_subroutines(module, root);
        pending.first()?;
        let synchronizers = functions_with(module, root, Op::synchronizes);
        let is_among = |op, all: &[_]| matches!(op, Op::Call(callee) if all.contains(&callee));
        let mut tidied = functions_with(module, root, |op| is_among(op, &pending));
        tidied.extend(pending.iter().copied());
        let tidy = |id| {
            let mut function = module.functions[id].clone();
            optimize(&mut function, &module.globals);
            (id, function)
        };
        let tidied: FxHashMap<_, _> = tidied.iter().map(tidy).collect();
        let mut function = tidied[&root].clone();
        // Nothing is promoted meanwhile: each merge would carry every version of a variable apart.
        loop {
            let callers = functions_with(module, root, |op| is_among(op, &pending));
            expand(&mut function, |callee| match callee {
                _ if pending.contains(&callee) => Inlining::Deferred,
                _ if callers.contains(callee) => Inlining::Stepwise(&tidied[&callee]),
                _ => self.inlining(module, callee),
            });
            simplify(&mut function, &module.globals);
            remove_dead_code(&mut function);
            let Some(callee) = pending.pop() else {
                optimize(&mut function, &module.globals);
                return Some(compact(&function));
            };
            let synchronizes = |op| synchronizes(op, &synchronizers);
            if is_worth_merging(&function, callee, self.get(module, callee)) {
                merge_calls(
                    &mut function,
                    callee,
                    self.get(module, callee),
                    synchronizes,
                );
            }
        }
    }

    /// The functions whose copies would take most room, each after its callees. Those that use images
    /// are left out, since they shrink once formats and samplers are known.
    fn choose_subroutines(&self, module: &Module, root: FunctionId) -> Vec<FunctionId> {
        let order = Vec::from_iter(callees(module, root));
        let (mut sizes, mut copies) = (SecondaryMap::new(), SecondaryMap::<_, usize>::new());
        for &id in &order {
            let function = self.functions[id].get().unwrap_or(&module.functions[id]);
            sizes[id] = called_by(function).map(|it| sizes[it]).sum::<usize>()
                + function.instructions().count();
        }
        copies[root] = 1;
        for &id in order.iter().rev() {
            called_by(&module.functions[id]).for_each(|callee| copies[callee] += copies[id]);
        }
        let uses_image = |op| matches!(op, Op::ImageRead | Op::ImageWrite);
        let excluded = functions_with(module, root, uses_image);
        let saving = |&id: &FunctionId| saving(sizes[id], copies[id]);
        let mut chosen = order.clone();
        chosen.retain(|id| saving(id) >= LEAST_SAVING && !excluded.contains(*id));
        chosen.sort_by_key(|id| std::cmp::Reverse(saving(id)));
        chosen.truncate(MOST_SUBROUTINES);
        order.into_iter().filter(|id| chosen.contains(id)).collect()
    }

    fn inlining<'a>(&'a self, module: &'a Module, callee: FunctionId) -> Inlining<'a> {
        match self.functions[callee].get() {
            Some(flattened) => Inlining::Whole(flattened),
            None => Inlining::Stepwise(&module.functions[callee]),
        }
    }

    fn flatten(&self, module: &Module, id: FunctionId) -> Function {
        let mut function = module.functions[id].clone();
        expand(&mut function, |callee| self.inlining(module, callee));
        optimize(&mut function, &module.globals);
        compact(&function)
    }
}

fn expand<'a>(function: &mut Function, inlining: impl Fn(FunctionId) -> Inlining<'a>) {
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

/// The instructions that go if a function has one copy and not several.
fn saving(size: usize, copies: usize) -> usize {
    let size = if size >= SMALLEST_SUBROUTINE { size } else { 0 };
    size * copies.saturating_sub(1)
}

fn is_worth_merging(function: &Function, callee: FunctionId, flattened: &Function) -> bool {
    let copies = called_by(function).filter(|&it| it == callee).count();
    saving(flattened.instructions().count(), copies) >= LEAST_SAVING
}

/// `root` and all that it leads to, each after its callees.
fn callees(module: &Module, root: FunctionId) -> impl Iterator<Item = FunctionId> + use<> {
    let order = callees_first(module, root, &mut EntitySet::new());
    order.expect("the module was checked").into_iter()
}

/// The callee of each call.
fn called_by(function: &Function) -> impl Iterator<Item = FunctionId> {
    function.instructions().filter_map(|inst| match inst.op {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// The functions under `root` that perform some operation, or call one that does.
fn functions_with(
    module: &Module,
    root: FunctionId,
    is_sought: impl Fn(Op) -> bool,
) -> EntitySet<FunctionId> {
    let mut found = EntitySet::new();
    for id in callees(module, root) {
        let function = &module.functions[id];
        if function.instructions().any(|inst| is_sought(inst.op))
            || called_by(function).any(|callee| found.contains(callee))
        {
            found.insert(id);
        }
    }
    found
}

fn count_calls(module: &Module) -> SecondaryMap<FunctionId, u32> {
    let mut calls = SecondaryMap::new();
    for callee in module.functions.values().flat_map(called_by) {
        calls[callee] += 1;
    }
    calls
}
