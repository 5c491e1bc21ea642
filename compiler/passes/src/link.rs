//! Joins modules by name, and checks that the result can run.

use clinker_ir::{
    Def, Function, FunctionId, Global, GlobalId, Linkage, Location, Module, Op, Space,
};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

/// The most instructions that a kernel may have once every call is inlined.
const MOST_INSTRUCTIONS: u64 = 16_000_000;

#[derive(Debug, thiserror::Error)]
#[error("{place}error: {problem}")]
pub struct LinkError {
    place: String,
    problem: String,
}

impl LinkError {
    fn new(files: &[String], location: Location, problem: String) -> Self {
        let place = match files.get(location.file as usize) {
            Some(file) if location.line != 0 => format!("{file}:{}: ", location.line),
            _ => String::new(),
        };
        Self { place, problem }
    }
}

/// What functions and variables have in common for linking.
trait Symbol {
    fn name(&self) -> &str;
    fn linkage(&self) -> Linkage;
    fn location(&self) -> Location;
    fn is_defined(&self) -> bool;
    fn agrees_with(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn location(&self) -> Location {
        self.location
    }

    fn is_defined(&self) -> bool {
        !self.is_declaration()
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.parameters == other.parameters && self.results == other.results
    }
}

impl Symbol for Global {
    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn location(&self) -> Location {
        self.location
    }

    fn is_defined(&self) -> bool {
        self.bytes.is_some()
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.space == other.space
    }
}

/// The symbols of one kind in the joined module.
struct Table<Id: EntityRef, T> {
    symbols: PrimaryMap<Id, T>,
    names: FxHashMap<String, Id>,
}

impl<Id: EntityRef, T: Symbol + Clone> Table<Id, T> {
    fn new() -> Self {
        Self {
            symbols: PrimaryMap::new(),
            names: FxHashMap::default(),
        }
    }

    /// Enters a module's symbols. Gives the id of each, and the ids whose entry is now its own.
    fn enter(
        &mut self,
        symbols: PrimaryMap<Id, T>,
        files: &[String],
    ) -> Result<(PrimaryMap<Id, Id>, Vec<Id>), LinkError> {
        let (mut ids, mut entered) = (PrimaryMap::new(), Vec::new());
        for (_, symbol) in symbols {
            let mut id = self.symbols.next_key();
            if symbol.linkage() != Linkage::Internal {
                id = *self.names.entry(symbol.name().to_owned()).or_insert(id);
            }
            ids.push(id);
            let Some(known) = self.symbols.get_mut(id) else {
                entered.push(self.symbols.push(symbol));
                continue;
            };
            let strength = |symbol: &T| match symbol.linkage() {
                _ if !symbol.is_defined() => 0,
                Linkage::Weak => 1,
                _ => 2,
            };
            let error = |problem| {
                LinkError::new(
                    files,
                    symbol.location(),
                    format!("'{}' {problem}", symbol.name()),
                )
            };
            if !known.agrees_with(&symbol) {
                return Err(error("has another type in another program"));
            } else if strength(known) == 2 && strength(&symbol) == 2 {
                return Err(error("is defined more than once"));
            } else if strength(&symbol) > strength(known) {
                *known = symbol;
                entered.push(id);
            }
        }
        entered.sort_by_key(|id| id.index());
        entered.dedup();
        Ok((ids, entered))
    }
}

/// Joins modules. Names may stay undefined, as in a library.
pub fn link(modules: impl IntoIterator<Item = Module>) -> Result<Module, LinkError> {
    let mut functions = Table::<FunctionId, Function>::new();
    let mut globals = Table::<GlobalId, Global>::new();
    let mut joined = Module::default();
    for module in modules {
        let (function_ids, new_functions) = functions.enter(module.functions, &module.files)?;
        let (global_ids, new_globals) = globals.enter(module.globals, &module.files)?;
        let first_file = joined.files.len() as u32;
        for id in new_globals {
            let global = &mut globals.symbols[id];
            global.location.file += first_file;
            for pointer in &mut global.relocations {
                pointer.target = global_ids[pointer.target];
            }
        }
        for id in new_functions {
            let function = &mut functions.symbols[id];
            function.location.file += first_file;
            function.renumber_globals(|global| global_ids[global]);
            for inst in function.insts.values_mut() {
                inst.location.file += first_file;
                if let Op::Call(callee) = &mut inst.op {
                    *callee = function_ids[*callee];
                }
            }
        }
        joined.files.extend(module.files);
        for mut kernel in module.kernels {
            kernel.entry = function_ids[kernel.entry];
            if joined.kernels.iter().all(|known| known.name != kernel.name) {
                joined.kernels.push(kernel);
            }
        }
    }
    Ok(Module {
        functions: functions.symbols,
        globals: globals.symbols,
        ..joined
    })
}

/// The functions that `root` leads to, each after its callees. `done` are left out, and gain these.
pub(crate) fn callees_first(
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

/// What a kernel needs whatever its arguments are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// The size of the variables in local memory.
    pub local_bytes: u64,
    /// The size of the arrays and structs in private memory, before optimisation.
    pub private_bytes: u64,
    /// The kernel can tell how its work-items are grouped, so [`crate::Variant::guarded`] is unfit.
    pub observes_work_groups: bool,
}

/// Checks that all that the kernels use is defined, not recursive and not too large to inline.
/// Gives the footprint of each kernel.
pub fn check_executable(module: &Module) -> Result<Vec<Footprint>, LinkError> {
    let undefined = |global: GlobalId, location| {
        let global = &module.globals[global];
        let problem = || format!("'{}' is used but never defined", global.name);
        if global.is_defined() {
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
    let mut observers = EntitySet::new();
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
            observes_work_groups: observers.contains(kernel.entry)
                || !locals[kernel.entry].is_empty(),
        });
    }
    Ok(footprints)
}

fn observes_work_groups(op: Op, observers: &EntitySet<FunctionId>) -> bool {
    use clinker_ir::Query::*;
    match op {
        Op::Call(callee) => observers.contains(callee),
        Op::Query(
            GlobalId | GlobalSize | GlobalOffset | WorkDimensions | PrintfBuffer | OpaqueZero,
        ) => false,
        Op::Query(_)
        | Op::Barrier
        | Op::SubGroupBarrier
        | Op::SubGroupShuffle
        | Op::SubGroupBallot => true,
        _ => op.space() == Some(Space::Local),
    }
}
