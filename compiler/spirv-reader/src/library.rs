//! Finds the overloads of the built-in library that a module's instructions stand for.

use clinker_builtins::{self as builtins, Instance, Library, Overload, Pointee, Scalar};
use clinker_ir::{self as ir, FunctionId, Linkage, Module, Space, Target};
use clinker_opencl_c::{lane_type, library_space};
use rustc_hash::FxHashMap;

use crate::declarations::Declarations;
use crate::types::{Kind, Type};
use crate::unit::Unit;
use crate::{Error, Result, error};

pub(crate) struct BuiltIns {
    library: Library,
    overloads: FxHashMap<String, Vec<Overload>>,
    functions: FxHashMap<String, FunctionId>,
    chosen: FxHashMap<Overload, FunctionId>,
    instances: Vec<(FunctionId, Instance)>,
}

/// How to read a call's first integer argument, where overloads differ in that alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

impl BuiltIns {
    pub fn new(library: Library) -> Self {
        let (overloads, functions, chosen, instances) = Default::default();
        Self {
            library,
            overloads,
            functions,
            chosen,
            instances,
        }
    }

    /// Gives the functions that were asked for their bodies.
    pub fn define(self, module: Module, target: &Target) -> Result<Module> {
        let defined =
            clinker_opencl_c::define_instances(module, &self.instances, &self.library, target);
        defined.map_err(|failure| Error(failure.log))
    }

    fn declare(
        &mut self,
        module: &mut Module,
        instance: Instance,
        result: builtins::Type,
    ) -> FunctionId {
        *self
            .functions
            .entry(instance.name.clone())
            .or_insert_with(|| {
                let results = match result {
                    builtins::Type::Void => Vec::new(),
                    builtins::Type::Value { scalar, lanes } => {
                        vec![lane_type(scalar); lanes.into()]
                    }
                    builtins::Type::Pointer { .. } => vec![ir::Type::Ptr],
                    _ => vec![ir::Type::I32],
                };
                let id = module.functions.push(ir::Function::new(
                    String::new(),
                    Linkage::Internal,
                    Vec::new(),
                    results,
                ));
                self.instances.push((id, instance));
                id
            })
    }
}

impl Unit<'_> {
    /// The overload of `name` that takes these types. Until the unit is finished, the function has
    /// the right results and nothing else.
    pub fn built_in(&mut self, name: &str, arguments: &[&Type], sign: Sign) -> Result<FunctionId> {
        let built_ins = &mut self.built_ins;
        if !built_ins.overloads.contains_key(name) {
            built_ins
                .overloads
                .insert(name.to_owned(), built_ins.library.overloads(name));
        }
        let suits = |overload: &&Overload| {
            let mut pairs = overload.parameters.iter().zip(arguments);
            overload.parameters.len() == arguments.len()
                && pairs.all(|(&wanted, ty)| takes(wanted, ty, &self.declared))
        };
        let has_other_sign = |overload: &&Overload| {
            let first = overload
                .parameters
                .iter()
                .find_map(|parameter| match parameter {
                    builtins::Type::Value { scalar, .. } if !scalar.is_float() => {
                        Some(scalar.is_signed())
                    }
                    _ => None,
                });
            first != Some(sign == Sign::Signed)
        };
        let Some(overload) = built_ins.overloads[name]
            .iter()
            .filter(suits)
            .min_by_key(has_other_sign)
        else {
            return Err(error!("this device has no '{name}' for these operands"));
        };
        if let Some(&known) = built_ins.chosen.get(overload) {
            return Ok(known);
        }
        let (overload, instance) = (overload.clone(), built_ins.library.instantiate(overload));
        let id = built_ins.declare(&mut self.module, instance, overload.result);
        built_ins.chosen.insert(overload, id);
        Ok(id)
    }

    /// The `printf` for these types after its format.
    pub fn printf(&mut self, arguments: &[&Type]) -> Result<FunctionId> {
        const SCALARS: [Scalar; 7] = {
            use Scalar::*;
            [Char, Short, Int, Long, Half, Float, Double]
        };
        let describe = |ty: &&Type| {
            if let Kind::Pointer(space, _) = ty.kind {
                let space = library_space(space);
                return Ok(builtins::Type::Pointer {
                    pointee: Pointee::Void,
                    space,
                    is_const: true,
                    is_volatile: false,
                });
            }
            let lane = ty.lane()?;
            let scalar = SCALARS
                .into_iter()
                .find(|&scalar| lane_type(scalar) == lane);
            let scalar = scalar.ok_or_else(|| error!("printf cannot print a boolean"))?;
            Ok(builtins::Type::Value {
                scalar,
                lanes: ty.lane_count()? as u8,
            })
        };
        let types: Vec<_> = arguments.iter().map(describe).collect::<Result<_>>()?;
        let instance = self.built_ins.library.printf(&types);
        let result = builtins::Type::Value {
            scalar: Scalar::Int,
            lanes: 1,
        };
        Ok(self.built_ins.declare(&mut self.module, instance, result))
    }
}

fn takes(parameter: builtins::Type, ty: &Type, declared: &Declarations) -> bool {
    match (parameter, &ty.kind) {
        (builtins::Type::Value { scalar, lanes }, Kind::Scalar(_) | Kind::Vector(..)) => {
            ty.lane().ok() == Some(lane_type(scalar)) && ty.lane_count().ok() == Some(lanes.into())
        }
        (builtins::Type::Atomic(scalar), &Kind::Scalar(lane)) => lane == lane_type(scalar),
        (builtins::Type::Event, Kind::Event) | (builtins::Type::Sampler, Kind::Sampler) => true,
        (builtins::Type::Image { kind, access }, &Kind::Image(found, its_access)) => {
            (kind, access) == (found, its_access)
        }
        (builtins::Type::Pointer { pointee, space, .. }, &Kind::Pointer(found, id)) => {
            let is_reached = space == library_space(found)
                || (pointee == Pointee::Event && space == library_space(Space::Generic));
            let is_any = matches!(pointee, Pointee::Void | Pointee::Event);
            is_reached
                && (is_any
                    || declared
                        .ty(id)
                        .is_ok_and(|ty| takes(pointee.into(), &ty, declared)))
        }
        _ => false,
    }
}
