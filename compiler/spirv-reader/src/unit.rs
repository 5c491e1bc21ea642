//! The IR module that is being made, and its functions, which are translated once something
//! refers to them.

use std::rc::Rc;

use clinker_ir::{self as ir, FunctionId, GlobalId, Linkage, Module, Target};
use clinker_opencl_c::{Options, Standard};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::binary::Instruction;
use crate::declarations::Declarations;
use crate::library::BuiltIns;
use crate::types::{Type, stored};
use crate::{Result, body, error};

pub(crate) struct Unit<'w> {
    pub declared: Declarations<'w>,
    pub options: &'w Options,
    pub target: &'w Target,
    pub module: Module,
    pub built_ins: BuiltIns,
    /// By the id of a variable, or of a constant that is kept in memory.
    pub globals: FxHashMap<u32, GlobalId>,
    /// Variables whose bytes are still to be written, with the ids of their initialisers.
    pub uninitialized: Vec<(GlobalId, u32)>,
    /// Bytes of initialisers written, and scalars translated, so far.
    pub work: u64,
    functions: FxHashMap<u32, FunctionId>,
    untranslated: Vec<u32>,
    files: FxHashMap<u32, u32>,
}

/// The most `Unit::work` that a module may take. A few words can stand for a large aggregate.
const MOST_WORK: u64 = 1 << 28;

impl<'w> Unit<'w> {
    pub fn new(declared: Declarations<'w>, options: &'w Options, target: &'w Target) -> Self {
        let newest = Options {
            standard: Standard::V3_1,
            ..options.clone()
        };
        let library = clinker_opencl_c::library(&newest, target);
        Self {
            declared,
            options,
            target,
            module: Module::default(),
            built_ins: BuiltIns::new(library),
            globals: FxHashMap::default(),
            uninitialized: Vec::new(),
            work: 0,
            functions: FxHashMap::default(),
            untranslated: Vec::new(),
            files: FxHashMap::default(),
        }
    }

    pub fn charge(&mut self, work: u64) -> Result<()> {
        self.work += work;
        if self.work > MOST_WORK {
            return Err(error!(
                "the module's values and initializers exceed the limit on size"
            ));
        }
        Ok(())
    }

    /// Adds the kernels and the variables in global memory, and if other units may be linked to
    /// this one, all that it exports.
    pub fn add_roots(&mut self, is_whole_program: bool) -> Result<()> {
        for (id, name) in self.declared.entry_points.clone() {
            self.add_kernel(id, &name)
                .map_err(|cause| error!("kernel '{name}': {cause}"))?;
        }
        for id in self.declared.objects.clone() {
            let is_exported = !is_whole_program && self.declared.linkage(id).1 != Linkage::Internal;
            let Some(variable) = self.declared.values.get(&id) else {
                if is_exported && self.has_body(id) {
                    self.function(id)?;
                }
                continue;
            };
            let is_global =
                variable.operands.optional(2) == Some(spirv::StorageClass::CrossWorkgroup as u32);
            let is_built_in = self.declared.decoration(id, Decoration::BuiltIn).is_some();
            if (is_exported || is_global) && !is_built_in && !self.is_imported(id) {
                self.variable(id)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Module> {
        loop {
            if let Some(id) = self.untranslated.pop() {
                let function = self.functions[&id];
                let mut definition = self.module.functions[function].clone();
                let instructions = self.declared.functions[&id];
                let outcome = body::translate(&mut self, instructions, &mut definition);
                outcome.map_err(|cause| error!("function '{}': {cause}", definition.name))?;
                self.module.functions[function] = definition;
            } else if let Some((global, initializer)) = self.uninitialized.pop() {
                let outcome = self.initialize(global, initializer, 0);
                outcome.map_err(|cause| {
                    error!("variable '{}': {cause}", self.module.globals[global].name)
                })?;
            } else {
                break;
            }
        }
        let module = self.built_ins.define(self.module, self.target)?;
        module
            .verify()
            .map_err(|cause| error!("the module is not valid: {cause}"))?;
        Ok(module)
    }

    pub fn is_imported(&self, id: u32) -> bool {
        let attributes = self.declared.decoration(id, Decoration::LinkageAttributes);
        attributes.is_some_and(|found| found.string().1.0 == [spirv::LinkageType::Import as u32])
    }

    fn has_body(&self, function: u32) -> bool {
        self.declared
            .functions
            .get(&function)
            .is_some_and(|all| all.iter().any(|found| found.op == Op::Label))
    }

    pub fn instructions(&self, function: u32) -> Result<&'w [Instruction<'w>]> {
        self.declared
            .functions
            .get(&function)
            .copied()
            .ok_or_else(|| error!("%{function} is not a function"))
    }

    pub fn function(&mut self, id: u32) -> Result<FunctionId> {
        if let Some(&known) = self.functions.get(&id) {
            return Ok(known);
        }
        let instructions = self.instructions(id)?;
        let mut lanes = Vec::new();
        for (_, ty) in self.parameters(instructions)? {
            lanes.extend(self.lane_types(&ty)?.into_iter().map(stored));
        }
        let result = self.declared.ty(instructions[0].operands.get(0)?)?;
        let results = self.lane_types(&result)?.into_iter().map(stored).collect();
        let (name, linkage) = self.declared.linkage(id);
        let function = self
            .module
            .functions
            .push(ir::Function::new(name, linkage, lanes, results));
        self.functions.insert(id, function);
        self.untranslated.extend(self.has_body(id).then_some(id));
        Ok(function)
    }

    /// The id and type of each parameter of a function.
    pub fn parameters(&self, function: &[Instruction]) -> Result<Vec<(u32, Rc<Type>)>> {
        let head = function.iter().take_while(|found| found.op != Op::Label);
        head.filter(|found| found.op == Op::FunctionParameter)
            .map(|found| {
                Ok((
                    found.operands.get(1)?,
                    self.declared.ty(found.operands.get(0)?)?,
                ))
            })
            .collect()
    }

    /// The lanes of a value of a type, which the device must be able to compute with.
    pub fn lane_types(&mut self, ty: &Type) -> Result<Vec<ir::Type>> {
        const WORK_PER_LANE: u64 = 32;
        let lanes = ty.lane_types()?;
        self.charge(lanes.len() as u64 * WORK_PER_LANE)?;
        if lanes.contains(&ir::Type::F64) && !self.target.has_double() {
            return Err(error!(
                "it uses doubles, and this device does not have cl_khr_fp64"
            ));
        }
        if lanes.contains(&ir::Type::F16) && !self.target.float16.native {
            return Err(error!(
                "it computes with halves, and this device does not have cl_khr_fp16"
            ));
        }
        Ok(lanes)
    }

    /// The place that an `OpLine` names.
    pub fn location(&mut self, file: u32, line: u32) -> ir::Location {
        let file = *self.files.entry(file).or_insert_with(|| {
            self.module
                .files
                .push(self.declared.names.get(&file).cloned().unwrap_or_default());
            self.module.files.len() as u32 - 1
        });
        ir::Location { file, line }
    }
}
