//! Turns the checked program into IR, starting from its roots and following calls and addresses.
//!
//! A struct is passed as a pointer to a copy that the caller makes, and returned through a pointer
//! that comes before the arguments. Everything else travels as its lanes.

mod arithmetic;
mod conditions;
mod expressions;
mod kernels;
mod memory;
mod statements;

use std::rc::Rc;

use clinker_ir::{
    self as ir, Builder, FunctionId, GlobalId, Linkage, Location, Module, Value, Values,
};
use rustc_hash::FxHashMap;

pub use self::arithmetic::cast;
pub use self::kernels::image_parameter;

use self::memory::Place;
use crate::ast::{Body, Function, Origin, Variable};
use crate::diagnostics::Result;
use crate::parser::Parser;
use crate::source::Span;
use crate::types::{self, Signature, Space, Type};

/// The module that is being made.
pub(crate) struct Unit<'p, 'a> {
    parser: &'p mut Parser<'a>,
    module: Module,
    functions: FxHashMap<u32, FunctionId>,
    globals: FxHashMap<u32, GlobalId>,
    files: FxHashMap<Rc<str>, u32>,
    unlowered_functions: Vec<(&'a Function<'a>, FunctionId)>,
    unlowered_globals: Vec<(&'a Variable<'a>, GlobalId)>,
}

/// The function that is being made.
struct Lowerer<'u, 'p, 'a> {
    unit: &'u mut Unit<'p, 'a>,
    builder: Builder<'u>,
    variables: FxHashMap<u32, Home>,
    labels: Vec<Option<ir::Block>>,
    /// Where a struct that is returned goes.
    result: Option<Place>,
    /// The targets of the assignments being lowered, and what they held if that was read.
    targets: Vec<(memory::Target, Values)>,
    has_jumps: bool,
    is_library: bool,
}

/// Where a private variable is.
#[derive(Clone)]
enum Home {
    Memory(Place),
    /// It never changes, so it needs no memory.
    Lanes(Values),
}

impl<'p, 'a> Unit<'p, 'a> {
    pub fn new(parser: &'p mut Parser<'a>, module: Module) -> Self {
        parser.enter_library();
        Self {
            parser,
            module,
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            files: FxHashMap::default(),
            unlowered_functions: Vec::new(),
            unlowered_globals: Vec::new(),
        }
    }

    /// Adds the kernels and the variables in global memory, and if other units may be linked to
    /// this one, all that they can see.
    pub fn add_roots(&mut self, is_whole_program: bool) {
        let is_exported = |linkage| !is_whole_program && linkage != Linkage::Internal;
        for function in self.parser.functions.clone() {
            let Some(body) = function.body.get() else {
                continue;
            };
            if let Some(attributes) = function.kernel.get() {
                self.add_kernel(function, body, attributes);
            } else if is_exported(function.linkage.get()) {
                self.function(function);
            }
        }
        for variable in self.parser.globals.clone() {
            let is_root = variable.ty.get().space() == Space::Global
                || variable.linkage.is_some_and(is_exported);
            if is_root && variable.data.get().is_some() {
                self.global(variable);
            }
        }
    }

    /// Lowers all that has been asked for, and all that it uses.
    pub fn finish(mut self) -> Result<Module> {
        while let Some((function, id)) = self.unlowered_functions.pop() {
            let definition = self.parser.instantiate(function)?;
            self.define(definition, id, !matches!(function.origin, Origin::Program));
        }
        while let Some((variable, id)) = self.unlowered_globals.pop() {
            for &(offset, address) in variable.data.get().map_or(&[][..], |data| data.pointers) {
                let target = self.global(address.variable);
                let relocation = ir::Relocation {
                    offset,
                    target,
                    addend: address.offset,
                };
                self.module.globals[id].relocations.push(relocation);
            }
        }
        Ok(self.module)
    }

    fn function(&mut self, function: &'a Function<'a>) -> FunctionId {
        if let Some(&id) = self.functions.get(&function.id) {
            return id;
        }
        let is_declared_only =
            matches!(function.origin, Origin::Program) && function.body.get().is_none();
        if is_declared_only && let Some(built_in) = self.parser.equal_built_in(function) {
            return self.function(built_in);
        }
        let mut declaration = declare(function, function.linkage.get());
        if function.is_overloadable && matches!(function.origin, Origin::Program) {
            let parameters = function.signature.parameters.iter().copied();
            declaration.name += &format!("({})", types::list(parameters));
        }
        if matches!(function.origin, Origin::Program) {
            declaration.location =
                self.location(function.body.get().map_or(function.span, |body| body.span));
        }
        let id = self.module.functions.push(declaration);
        self.functions.insert(function.id, id);
        self.unlowered_functions.push((function, id));
        id
    }

    /// The module's variable for one outside private memory, or for a private constant.
    fn global(&mut self, variable: &'a Variable<'a>) -> GlobalId {
        if let Some(&id) = self.globals.get(&variable.id) {
            return id;
        }
        let ty = variable.ty.get();
        let global = ir::Global {
            name: variable.name.to_owned(),
            linkage: variable.linkage.unwrap_or(Linkage::Internal),
            space: if variable.linkage.is_some() {
                ty.space()
            } else {
                Space::Constant
            },
            size: ty.ty.size().unwrap_or(0),
            align: ty.align(),
            bytes: variable.data.get().map(|data| data.bytes.to_vec()),
            relocations: Vec::new(),
            location: self.location(variable.span),
        };
        let id = self.module.globals.push(global);
        self.globals.insert(variable.id, id);
        self.unlowered_globals.push((variable, id));
        id
    }

    fn location(&mut self, span: Span) -> Location {
        let sources = &self.parser.context.sources;
        let position = sources.position(sources.outermost(span));
        let file = *self.files.entry(position.file.clone()).or_insert_with(|| {
            self.module.files.push(position.file.to_string());
            self.module.files.len() as u32 - 1
        });
        Location {
            file,
            line: position.line,
        }
    }

    /// Makes the function `id` of the module the one that the library's text defines.
    pub fn define_instance(&mut self, id: FunctionId, source: &str) -> Result<()> {
        let function = self.parser.parse_instance(source)?;
        self.define(function, id, true);
        Ok(())
    }

    fn define(&mut self, function: &'a Function<'a>, id: FunctionId, is_library: bool) {
        let Some(body) = function.body.get() else {
            return;
        };
        let declaration = &self.module.functions[id];
        let mut definition = match is_library {
            true => declare(function, declaration.linkage),
            false => declaration.clone(),
        };
        let (builder, values) = Builder::define(&mut definition);
        let mut lowerer = Lowerer {
            unit: self,
            builder,
            variables: FxHashMap::default(),
            labels: vec![None; body.labels as usize],
            result: None,
            targets: Vec::new(),
            has_jumps: body.has_jumps,
            is_library,
        };
        lowerer.body(function.signature.result, body, &values);
        self.module.functions[id] = definition;
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    fn body(&mut self, result: Type<'a>, body: &'a Body<'a>, mut values: &[Value]) {
        self.locate(body.span);
        if result.is_aggregate() {
            self.result = Some(Place::private(values[0], result.align()));
            values = &values[1..];
        }
        for parameter in body.parameters {
            let variable = parameter.variable;
            let ty = variable.ty.get().ty;
            let (lanes, rest) = values.split_at(ty.lanes().into());
            values = rest;
            if ty.is_aggregate() {
                self.variables.insert(
                    variable.id,
                    Home::Memory(Place::private(lanes[0], ty.align())),
                );
            } else {
                self.bind(variable, lanes, true);
            }
        }
        self.statements(body.statements);
        let types = self.builder.results.clone();
        let nothing = types
            .into_iter()
            .map(|ty| self.builder.undefined(ty))
            .collect();
        self.builder.terminate(ir::Terminator::Return(nothing));
    }

    /// Gives the instructions that follow this place in the source. Those of the library get none,
    /// and so take their caller's.
    fn locate(&mut self, span: Span) {
        if !self.is_library {
            self.builder.location = self.unit.location(span);
        }
    }
}

fn declare(function: &Function, linkage: Linkage) -> ir::Function {
    let Signature {
        result,
        parameters: types,
    } = *function.signature;
    let (mut parameters, mut results) = (Vec::new(), Vec::new());
    push_lanes(
        result,
        if result.is_aggregate() {
            &mut parameters
        } else {
            &mut results
        },
    );
    types.iter().for_each(|&ty| push_lanes(ty, &mut parameters));
    ir::Function::new(function.name.to_owned(), linkage, parameters, results)
}

/// Appends the IR types that a value is passed as.
fn push_lanes(ty: Type, lanes: &mut Vec<ir::Type>) {
    match ty {
        Type::Void => {}
        _ if ty.is_aggregate() => lanes.push(ir::Type::Ptr),
        _ => lanes.extend(std::iter::repeat_n(ty.lane_type(), ty.lanes().into())),
    }
}
