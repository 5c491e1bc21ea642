//! Reads what a module declares outside its functions, and finds where each function is.

use std::rc::Rc;

use clinker_ir::{self as ir, Linkage};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, ExecutionModel, MemoryModel, Op};

use crate::binary::{Instruction, Operands};
use crate::types::{self, Kind, Type};
use crate::unit::Unit;
use crate::{EXTENSIONS, INSTRUCTION_SETS, Result, TOLERATED_EXTENSIONS, error};

#[derive(Default)]
pub(crate) struct Declarations<'w> {
    types: FxHashMap<u32, Rc<Type>>,
    /// Constants, undefined values and variables, by result id.
    pub values: FxHashMap<u32, Instruction<'w>>,
    /// From each `OpFunction` up to its `OpFunctionEnd`.
    pub functions: FxHashMap<u32, &'w [Instruction<'w>]>,
    /// The ids of all functions and variables, in order.
    pub objects: Vec<u32>,
    pub entry_points: Vec<(u32, String)>,
    pub execution_modes: FxHashMap<u32, Vec<Instruction<'w>>>,
    /// Those of `OpString` and `OpName`.
    pub names: FxHashMap<u32, String>,
    /// By kernel: the types of its parameters, separated by commas.
    pub argument_types: FxHashMap<String, String>,
    /// The id of `OpenCL.std`.
    pub standard_set: Option<u32>,
    /// The source was OpenCL C before 2.0, where all work-groups have one size.
    pub is_from_version_1: bool,
    /// Each starts with its kind.
    decorations: FxHashMap<u32, Vec<Operands<'w>>>,
    specializations: FxHashMap<u32, u64>,
    has_memory_model: bool,
}

/// How the names of the instruction sets without a meaning start.
const SKIPPED_SETS: &[&str] = &[
    "NonSemantic.",
    "OpenCL.DebugInfo.",
    "DebugInfo",
    "SPIRV.debug",
];

/// Decorations of one id; each lookup goes through them all.
const MOST_DECORATIONS: usize = 256;

impl<'w> Declarations<'w> {
    pub fn new(specializations: &[(u32, u64)]) -> Self {
        Self {
            specializations: specializations.iter().copied().collect(),
            ..Self::default()
        }
    }

    pub fn ty(&self, id: u32) -> Result<Rc<Type>> {
        self.types
            .get(&id)
            .cloned()
            .ok_or_else(|| error!("%{id} is not a type"))
    }

    /// The space that a pointer type points into, and what it points to.
    pub fn pointee(&self, pointer: &Type) -> Result<(ir::Space, Rc<Type>)> {
        match pointer.kind {
            Kind::Pointer(space, pointee) => Ok((space, self.ty(pointee)?)),
            _ => Err(error!("a pointer is needed")),
        }
    }

    /// The operands of each decoration of a kind that `id` has.
    pub fn decorations(&self, id: u32, kind: Decoration) -> impl Iterator<Item = Operands<'w>> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter(move |found| found.optional(0) == Some(kind as u32))
            .map(|found| found.from(1))
    }

    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<Operands<'w>> {
        self.decorations(id, kind).next()
    }

    pub fn has_attribute(
        &self,
        parameter: u32,
        attribute: spirv::FunctionParameterAttribute,
    ) -> bool {
        self.decorations(parameter, Decoration::FuncParamAttr)
            .any(|found| found.0 == [attribute as u32])
    }

    /// The alignment of a variable, or of what a parameter points to.
    pub fn alignment(&self, id: u32, ty: &Type) -> u32 {
        let asked = self
            .decoration(id, Decoration::Alignment)
            .and_then(|found| found.optional(0));
        asked
            .filter(|align| align.is_power_of_two() && *align <= 1 << 16)
            .unwrap_or(1)
            .max(ty.align)
    }

    /// The name of a function or variable, and who can see it.
    pub fn linkage(&self, id: u32) -> (String, Linkage) {
        let Some(attributes) = self.decoration(id, Decoration::LinkageAttributes) else {
            let name = self
                .names
                .get(&id)
                .cloned()
                .unwrap_or_else(|| format!("%{id}"));
            return (name, Linkage::Internal);
        };
        match attributes.string() {
            (name, Operands(&[kind])) if kind == spirv::LinkageType::LinkOnceODR as u32 => {
                (name, Linkage::Weak)
            }
            (name, _) => (name, Linkage::External),
        }
    }

    /// The bits of a scalar constant that needs no computing, after specialisation.
    pub fn literal(&self, id: u32) -> Option<u64> {
        let Instruction { op, operands } = *self.values.get(&id)?;
        let is_specializable = matches!(
            op,
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        );
        let key = self
            .decoration(id, Decoration::SpecId)
            .filter(|_| is_specializable);
        let given = key
            .and_then(|key| self.specializations.get(&key.optional(0)?))
            .copied();
        match op {
            Op::Constant | Op::SpecConstant => given.or(operands.from(2).number().ok()),
            Op::ConstantTrue | Op::SpecConstantTrue => {
                Some(given.is_none_or(|bits| bits != 0).into())
            }
            Op::ConstantFalse | Op::SpecConstantFalse => {
                Some(given.is_some_and(|bits| bits != 0).into())
            }
            _ => None,
        }
    }

    fn decorate(&mut self, id: u32, more: &[Operands<'w>]) -> Result<()> {
        let all = self.decorations.entry(id).or_default();
        all.extend(more);
        if all.len() > MOST_DECORATIONS {
            return Err(error!("%{id} has more than {MOST_DECORATIONS} decorations"));
        }
        Ok(())
    }

    fn memory_model(&mut self, operands: Operands) -> Result<()> {
        self.has_memory_model = true;
        match (
            AddressingModel::from_u32(operands.get(0)?),
            MemoryModel::from_u32(operands.get(1)?),
        ) {
            (Some(AddressingModel::Physical64), Some(MemoryModel::OpenCL)) => Ok(()),
            (Some(AddressingModel::Physical32), _) => Err(error!(
                "the module has 32-bit addresses, and the device has 64-bit ones"
            )),
            _ => Err(error!(
                "the module is not for OpenCL, but for a graphics API"
            )),
        }
    }

    fn import(&mut self, operands: Operands) -> Result<()> {
        let (name, _) = operands.from(1).string();
        if INSTRUCTION_SETS.contains(&&*name) {
            self.standard_set = operands.optional(0);
        } else if !SKIPPED_SETS.iter().any(|set| name.starts_with(set)) {
            return Err(error!("the instruction set '{name}' is not supported"));
        }
        Ok(())
    }
}

impl<'w> Unit<'w> {
    pub fn declare_all(&mut self, mut instructions: &'w [Instruction<'w>]) -> Result<()> {
        while let Some(&first) = instructions.first() {
            let mut length = 1;
            if first.op == Op::Function {
                let end = instructions
                    .iter()
                    .position(|found| found.op == Op::FunctionEnd);
                let end = end.ok_or_else(|| error!("the module ends inside a function"))?;
                let id = first.operands.get(1)?;
                self.declared.functions.insert(id, &instructions[..end]);
                self.declared.objects.push(id);
                length = end + 1;
            } else {
                self.declare(first)
                    .map_err(|cause| error!("Op{:?}: {cause}", first.op))?;
            }
            instructions = &instructions[length..];
        }
        if !self.declared.has_memory_model {
            return Err(error!("the module has no OpMemoryModel"));
        }
        Ok(())
    }

    fn declare(&mut self, instruction: Instruction<'w>) -> Result<()> {
        let Instruction { op, operands } = instruction;
        let declared = &mut self.declared;
        match op {
            Op::Extension => {
                let (name, _) = operands.string();
                if !EXTENSIONS.contains(&&*name) && !TOLERATED_EXTENSIONS.contains(&&*name) {
                    return Err(error!("the extension '{name}' is not supported"));
                }
            }
            Op::ExtInstImport => declared.import(operands)?,
            Op::MemoryModel => declared.memory_model(operands)?,
            Op::EntryPoint if operands.get(0)? == ExecutionModel::Kernel as u32 => {
                declared
                    .entry_points
                    .push((operands.get(1)?, operands.from(2).string().0));
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                declared
                    .execution_modes
                    .entry(operands.get(0)?)
                    .or_default()
                    .push(instruction);
            }
            Op::Source => {
                let is_c = operands.get(0)? == spirv::SourceLanguage::OpenCL_C as u32;
                declared.is_from_version_1 = is_c && operands.get(1)? < 200_000;
            }
            Op::String | Op::Name => {
                let (text, _) = operands.from(1).string();
                let types = text
                    .strip_prefix("kernel_arg_type.")
                    .and_then(|rest| rest.rsplit_once('.'));
                declared
                    .argument_types
                    .extend(types.map(|(kernel, list)| (kernel.into(), list.into())));
                declared.names.insert(operands.get(0)?, text);
            }
            Op::Decorate => declared.decorate(operands.get(0)?, &[operands.from(1)])?,
            Op::GroupDecorate => {
                let group = declared
                    .decorations
                    .get(&operands.get(0)?)
                    .cloned()
                    .unwrap_or_default();
                operands
                    .from(1)
                    .0
                    .iter()
                    .try_for_each(|&id| declared.decorate(id, &group))?;
            }
            Op::Variable => {
                declared.objects.push(operands.get(1)?);
                declared.values.insert(operands.get(1)?, instruction);
            }
            Op::Undef
            | Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantNull
            | Op::ConstantComposite
            | Op::ConstantSampler
            | Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantOp => {
                declared.values.insert(operands.get(1)?, instruction);
            }
            // A capability that the device lacks is reported where the module uses it.
            Op::Nop
            | Op::Capability
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::MemberName
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine
            | Op::ExtInst
            | Op::DecorationGroup
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::GroupMemberDecorate
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL => {}
            _ => {
                let ty = self.declare_type(op, operands)?;
                self.declared.types.insert(operands.get(0)?, ty);
            }
        }
        Ok(())
    }

    fn declare_type(&mut self, op: Op, operands: Operands) -> Result<Rc<Type>> {
        let inner = || self.declared.ty(operands.get(1)?);
        Type::new(match (op, operands.from(1).0) {
            (Op::TypeVoid | Op::TypeFunction | Op::TypeOpaque, _) => Kind::Void,
            (Op::TypeBool, _) => Kind::Scalar(ir::Type::Bool),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), ..]) => {
                Kind::Scalar(ir::Type::integer(bits / 8))
            }
            (Op::TypeFloat, [16]) => Kind::Scalar(ir::Type::F16),
            (Op::TypeFloat, [32]) => Kind::Scalar(ir::Type::F32),
            (Op::TypeFloat, [64]) => Kind::Scalar(ir::Type::F64),
            (Op::TypeInt | Op::TypeFloat, [bits, ..]) => {
                return Err(error!("this type of {bits} bits is not supported"));
            }
            (Op::TypeVector, &[_, count]) => match inner()?.kind {
                Kind::Scalar(lane) => return Type::number(lane, count as usize),
                _ => return Err(error!("only vectors of numbers and booleans are supported")),
            },
            (Op::TypeArray, &[_, length]) => Kind::Array(inner()?, self.constant(length)?),
            (Op::TypeStruct, members) => {
                let members = members
                    .iter()
                    .map(|&id| self.declared.ty(id))
                    .collect::<Result<_>>()?;
                let is_packed = self
                    .declared
                    .decoration(operands.get(0)?, Decoration::CPacked)
                    .is_some();
                return Type::structure(members, is_packed);
            }
            (Op::TypePointer, &[class, pointee]) => Kind::Pointer(types::space(class)?, pointee),
            (Op::TypeForwardPointer, &[class]) => Kind::Pointer(types::space(class)?, 0),
            (Op::TypeImage, [_, shape @ ..]) => types::image(shape)?,
            (Op::TypeSampledImage, _) => Kind::SampledImage(inner()?),
            (Op::TypeSampler, _) => Kind::Sampler,
            (Op::TypeEvent, _) => Kind::Event,
            _ => {
                return Err(error!(
                    "the instruction is malformed, misplaced or not supported"
                ));
            }
        })
    }
}
