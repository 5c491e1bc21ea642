//! A kernel's entry function, and its description for the host.

use clinker_ir::{self as ir, Access, Builder, Linkage, ParameterKind, Space, Terminator, Values};
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute, Op};

use crate::types::{Kind, Type, stored};
use crate::unit::Unit;
use crate::{Result, error};

/// More than any device takes as the arguments of a kernel.
const MOST_PARAMETER_BYTES: u64 = 1 << 16;

impl Unit<'_> {
    pub fn add_kernel(&mut self, id: u32, name: &str) -> Result<()> {
        let callee = self.function(id)?;
        let mut entry =
            ir::Function::new(format!("{name}.entry"), Linkage::Internal, vec![], vec![]);
        let (mut builder, _) = Builder::define(&mut entry);
        let (mut arguments, mut parameters) = (Values::new(), Vec::new());
        let mut type_names = self.type_names(name).into_iter();
        for (index, (parameter, ty)) in (0..).zip(self.parameters(self.instructions(id)?)?) {
            let kind = self.parameter_kind(parameter, &ty)?;
            arguments.extend(read_argument(&mut builder, index, kind, &ty)?);
            let has = |attribute| self.declared.has_attribute(parameter, attribute);
            let is_pointer = matches!(kind, ParameterKind::Buffer(_) | ParameterKind::Local { .. });
            let qualifiers = ir::Qualifiers {
                is_const: has(Attribute::NoWrite) || kind == ParameterKind::Buffer(Space::Constant),
                is_restrict: has(Attribute::NoAlias),
                is_volatile: self
                    .declared
                    .decoration(parameter, Decoration::Volatile)
                    .is_some(),
            };
            parameters.push(ir::Parameter {
                name: self
                    .declared
                    .names
                    .get(&parameter)
                    .cloned()
                    .unwrap_or_default(),
                type_name: type_names.next().unwrap_or_default(),
                kind,
                qualifiers: if is_pointer {
                    qualifiers
                } else {
                    ir::Qualifiers::default()
                },
            });
        }
        builder.push(ir::Op::Call(callee), &arguments, []);
        builder.terminate(Terminator::Return(Values::new()));
        let mut kernel = ir::Kernel::new(
            name.to_owned(),
            self.module.functions.push(entry),
            parameters,
        );
        kernel.uniform_work_groups =
            self.options.uniform_work_group_size || self.declared.is_from_version_1;
        self.apply_execution_modes(id, &mut kernel)?;
        self.module.kernels.push(kernel);
        Ok(())
    }

    /// The names of a kernel's parameter types, which the LLVM translator can leave in a string.
    fn type_names(&mut self, kernel: &str) -> Vec<String> {
        let list = self
            .declared
            .argument_types
            .remove(kernel)
            .unwrap_or_default();
        list.split_terminator(',').map(str::to_owned).collect()
    }

    fn parameter_kind(&self, id: u32, ty: &Type) -> Result<ParameterKind> {
        let by_value = |size| match size <= MOST_PARAMETER_BYTES {
            true => Ok(ParameterKind::Value { size: size as u32 }),
            false => Err(error!(
                "a parameter is larger than {MOST_PARAMETER_BYTES} bytes"
            )),
        };
        match ty.kind {
            Kind::Pointer(..) => match self.declared.pointee(ty)? {
                (space @ (Space::Global | Space::Constant), _) => Ok(ParameterKind::Buffer(space)),
                (Space::Local, pointee) => Ok(ParameterKind::Local {
                    align: self.declared.alignment(id, &pointee),
                }),
                (_, pointee) if self.declared.has_attribute(id, Attribute::ByVal) => {
                    by_value(pointee.size)
                }
                (space, _) => Err(error!("a parameter cannot point to {space} memory")),
            },
            Kind::Image(..) if !self.target.images => {
                Err(error!("this device does not support images"))
            }
            Kind::Image(kind, access) => Ok(clinker_opencl_c::image_parameter(kind, access)),
            Kind::Sampler => Ok(ParameterKind::Sampler),
            Kind::Void | Kind::Event | Kind::SampledImage(_) => {
                Err(error!("the host has no type for a parameter"))
            }
            _ => by_value(ty.size),
        }
    }

    fn apply_execution_modes(&mut self, id: u32, kernel: &mut ir::Kernel) -> Result<()> {
        for instruction in self
            .declared
            .execution_modes
            .get(&id)
            .cloned()
            .unwrap_or_default()
        {
            let mut numbers = instruction.operands.from(2).0.to_vec();
            for number in numbers
                .iter_mut()
                .filter(|_| instruction.op == Op::ExecutionModeId)
            {
                *number = self.constant(*number)? as u32;
            }
            match (
                ExecutionMode::from_u32(instruction.operands.get(1)?),
                &numbers[..],
            ) {
                (Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId), &[x, y, z])
                    if x.min(y).min(z) > 0 =>
                {
                    kernel.required_work_group_size = Some([x, y, z]);
                }
                (Some(ExecutionMode::SubgroupSize), &[size]) => {
                    let supported = self.target.sub_group_size;
                    if size != supported {
                        return Err(error!(
                            "this device has sub-groups of {supported}, not {size}"
                        ));
                    }
                    kernel.required_sub_group_size = Some(size);
                }
                (Some(mode @ (ExecutionMode::Initializer | ExecutionMode::Finalizer)), _) => {
                    return Err(error!("the execution mode {mode:?} is not supported"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The lanes to call the kernel's function with for one argument.
fn read_argument(
    builder: &mut Builder,
    index: u32,
    kind: ParameterKind,
    ty: &Type,
) -> Result<Values> {
    const COPY_ALIGNMENT: u32 = 128;
    let mut lanes = Values::new();
    match kind {
        ParameterKind::Value { size }
            if ty.is_aggregate() || matches!(ty.kind, Kind::Pointer(..)) =>
        {
            let copy = builder.add_slot(size.into(), COPY_ALIGNMENT);
            builder.copy_argument(index, size, copy, COPY_ALIGNMENT);
            if !ty.is_aggregate() {
                return Ok(Values::from_slice(&[copy]));
            }
            for (offset, lane, count) in ty.leaves()? {
                let (pointer, access) = (
                    builder.offset(copy, offset),
                    Access::new(Space::Private, COPY_ALIGNMENT),
                );
                lanes.extend(builder.load(pointer, stored(lane), count, access.at(offset)));
            }
        }
        _ => {
            let lane = stored(ty.lane()?);
            for offset in (0..ty.lane_count()? as u32).map(|position| position * lane.bytes()) {
                lanes.extend(builder.push(ir::Op::Argument { index, offset }, &[], [lane]));
            }
        }
    }
    Ok(lanes)
}
