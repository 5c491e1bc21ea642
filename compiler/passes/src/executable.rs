//! Checks that a linked module can run, and finds what each of its kernels needs.

use clinker_ir::{
    Block, Def, Dominators, Flow, Function, FunctionId, GlobalId, Kernel, Module, Op,
    ParameterKind, Space,
};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::LinkError;
use crate::calls::{callees_first, synchronizes};
use crate::loops::Nest;

/// The most instructions that a kernel may have once every call is inlined.
const MOST_INSTRUCTIONS: u64 = 16_000_000;

/// A longer loop does work of its own, rather than waiting.
const LONGEST_SPIN: usize = 128;

/// What a kernel needs whatever its arguments are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// The size of the variables in local memory.
    pub local_bytes: u64,
    /// The size of the arrays and structs in private memory, before optimisation.
    pub private_bytes: u64,
    /// Roughly the instructions once every call is inlined, before optimisation.
    pub instructions: u64,
    /// The kernel can tell how its work-items are grouped, so [`crate::Variant::guarded`] is unfit.
    pub observes_work_groups: bool,
    /// Work-items act together, so [`crate::Variant::narrower_groups`] is unfit.
    pub synchronizes: bool,
}

/// Checks that all that the kernels use is defined, not recursive and not too large to inline.
/// Gives the footprint of each kernel.
pub fn check_executable(module: &Module) -> Result<Vec<Footprint>, LinkError> {
    let undefined = |global: GlobalId, location| {
        let global = &module.globals[global];
        let problem = || format!("'{}' is used but never defined", global.name);
        if global.bytes.is_some() {
            Ok(())
        } else {
            Err(LinkError::new(&module.files, location, problem()))
        }
    };
    for global in module.globals.values() {
        global
            .relocations
            .iter()
            .try_for_each(|to| undefined(to.target, global.location))?;
    }
    let mut done = EntitySet::new();
    let mut sizes = SecondaryMap::<FunctionId, u64>::new();
    let mut private = SecondaryMap::<FunctionId, u64>::new();
    let mut locals = SecondaryMap::<FunctionId, Vec<GlobalId>>::new();
    let (mut observers, mut synchronizers) = (EntitySet::new(), EntitySet::new());
    let mut footprints = Vec::new();
    for kernel in &module.kernels {
        for id in callees_first(module, kernel.entry, &mut done)? {
            let function = &module.functions[id];
            let mut used = Vec::new();
            for value in function.values() {
                if let Def::Global(global) = function.def(value) {
                    undefined(global, function.location)?;
                    used.extend((module.globals[global].space == Space::Local).then_some(global));
                }
            }
            let (mut size, mut deepest) = (function.blocks.len() as u64, 0);
            for inst in function.instructions() {
                size = size.saturating_add(1);
                if observes_work_groups(inst.op, &observers) {
                    observers.insert(id);
                }
                if synchronizes(inst.op, &synchronizers) {
                    synchronizers.insert(id);
                }
                if let Op::Call(callee) = inst.op {
                    size = size.saturating_add(sizes[callee]);
                    deepest = private[callee].max(deepest);
                    used.extend_from_slice(&locals[callee]);
                }
            }
            used.sort();
            used.dedup();
            let own = function
                .slots
                .values()
                .map(|slot| slot.size)
                .filter(|&size| size > 16);
            (sizes[id], locals[id]) = (size, used);
            private[id] = own.fold(deepest, u64::saturating_add);
        }
        if sizes[kernel.entry] > MOST_INSTRUCTIONS {
            let problem = format!(
                "kernel '{}' has more than {MOST_INSTRUCTIONS} instructions once its calls are inlined",
                kernel.name
            );
            return Err(LinkError::new(
                &module.files,
                module.functions[kernel.entry].location,
                problem,
            ));
        }
        let local_sizes = locals[kernel.entry]
            .iter()
            .map(|&global| module.globals[global].size);
        footprints.push(Footprint {
            local_bytes: local_sizes.fold(0, u64::saturating_add),
            private_bytes: private[kernel.entry],
            instructions: sizes[kernel.entry],
            observes_work_groups: observers.contains(kernel.entry)
                || !locals[kernel.entry].is_empty(),
            synchronizes: synchronizers.contains(kernel.entry),
        });
    }
    Ok(footprints)
}

/// Whether the work-items of a flattened kernel may be grouped in any way: they cannot tell, and
/// cannot wait for each other.
pub fn is_indifferent_to_groups(module: &Module, kernel: &Kernel, flattened: &Function) -> bool {
    let is_local = |value| matches!(flattened.def(value), Def::Global(it) if module.globals[it].space == Space::Local);
    let observes = |op| observes_work_groups(op, &EntitySet::new());
    !(kernel.parameters.iter()).any(|it| matches!(it.kind, ParameterKind::Local { .. }))
        && !flattened.values().any(is_local)
        && !flattened.instructions().any(|inst| observes(inst.op))
        && !may_spin(flattened)
}

/// Whether a short loop watches memory, as one does that waits for a lock.
fn may_spin(function: &Function) -> bool {
    let flow = Flow::new(function);
    let nest = Nest::new(&flow, &Dominators::new(&flow));
    let mut loops = SecondaryMap::<Block, (usize, bool)>::new();
    for &block in &flow.order {
        let Some(header) = nest.around(block).next() else {
            continue;
        };
        for &inst in &function.blocks[block].insts {
            let (size, watches) = &mut loops[header];
            *size += 1;
            *watches |= match function.insts[inst].op {
                Op::Load(access) => access.volatile,
                op => matches!(op, Op::Atomic(..) | Op::Fence),
            };
        }
    }
    (loops.values()).any(|&(size, watches)| watches && size <= LONGEST_SPIN)
}

fn observes_work_groups(op: Op, observers: &EntitySet<FunctionId>) -> bool {
    use clinker_ir::Query::*;
    match op {
        Op::Call(callee) => observers.contains(callee),
        Op::Query(
            GlobalId | GlobalSize | GlobalOffset | WorkDimensions | PrintfBuffer | OpaqueZero,
        ) => false,
        Op::Query(_) => true,
        _ => op.synchronizes() || op.space() == Some(Space::Local),
    }
}
