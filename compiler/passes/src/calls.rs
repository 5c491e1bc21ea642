//! Walks the graph of calls.

use clinker_ir::{Function, FunctionId, Module, Op};
use cranelift_entity::EntitySet;

use crate::LinkError;

/// The functions that `root` leads to, each after its callees. `done` are left out, and gain these.
pub fn callees_first(
    module: &Module,
    root: FunctionId,
    done: &mut EntitySet<FunctionId>,
) -> Result<Vec<FunctionId>, LinkError> {
    let mut order = Vec::new();
    let mut open = EntitySet::new();
    open.insert(root);
    let mut stack = vec![(root, module.functions[root].instructions())];
    while let Some((caller, insts)) = stack.last_mut() {
        let Some(inst) = insts.next() else {
            done.insert(*caller);
            order.push(*caller);
            stack.pop();
            continue;
        };
        let Op::Call(callee) = inst.op else { continue };
        let function = &module.functions[callee];
        let error = |problem| {
            LinkError::new(
                &module.files,
                inst.location,
                format!("'{}' {problem}", function.name),
            )
        };
        if done.contains(callee) {
            continue;
        } else if function.is_declaration() {
            return Err(error("is called but never defined"));
        } else if !open.insert(callee) {
            return Err(error("is called recursively, which OpenCL does not allow"));
        }
        stack.push((callee, function.instructions()));
    }
    Ok(order)
}

/// `root` and all that it leads to, each after its callees.
pub fn callees(module: &Module, root: FunctionId) -> impl Iterator<Item = FunctionId> + use<> {
    let order = callees_first(module, root, &mut EntitySet::new());
    order.expect("the module was checked").into_iter()
}

/// The callee of each call.
pub fn called_by(function: &Function) -> impl Iterator<Item = FunctionId> {
    function.instructions().filter_map(|inst| match inst.op {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// The functions under `root` that perform some operation, or call one that does.
pub fn functions_with(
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

/// `synchronizers` are the functions that do.
pub fn synchronizes(op: Op, synchronizers: &EntitySet<FunctionId>) -> bool {
    op.synchronizes() || matches!(op, Op::Call(callee) if synchronizers.contains(callee))
}
