//! Joins modules by name.

use clinker_ir::{Function, FunctionId, Global, GlobalId, Linkage, Location, Module, Op};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

#[derive(Debug, thiserror::Error)]
#[error("{place}error: {problem}")]
pub struct LinkError {
    place: String,
    problem: String,
}

impl LinkError {
    pub(crate) fn new(files: &[String], location: Location, problem: String) -> Self {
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
