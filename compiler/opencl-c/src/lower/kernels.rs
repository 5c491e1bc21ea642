//! A kernel's entry function, and its description for the host.

use clinker_ir::{
    self as ir, Builder, ImageAccess, Linkage, Op, ParameterKind, Terminator, Values,
};

use super::Unit;
use crate::ast::{Body, Function, KernelAttributes, Parameter};
use crate::options::Standard;
use crate::types::{self, Access, ImageKind, Space, Type};

impl<'a> Unit<'_, 'a> {
    pub(super) fn add_kernel(
        &mut self,
        function: &'a Function<'a>,
        body: &'a Body<'a>,
        attributes: KernelAttributes<'a>,
    ) {
        let callee = self.function(function);
        let mut entry = ir::Function::new(
            format!("{}.entry", function.name),
            Linkage::Internal,
            vec![],
            vec![],
        );
        entry.location = self.location(body.span);
        let (mut builder, _) = Builder::define(&mut entry);
        let mut arguments = Vec::new();
        for (index, &ty) in (0..).zip(function.signature.parameters) {
            if ty.is_aggregate() {
                let size = ty.size().unwrap_or(0);
                let copy = builder.add_slot(size, ty.align());
                builder.copy_argument(index, size as u32, copy, ty.align());
                arguments.push(copy);
                continue;
            }
            let lane = ty.lane_type();
            for offset in (0..ty.lanes().into()).map(|position: u32| position * lane.bytes()) {
                arguments.extend(builder.push(Op::Argument { index, offset }, &[], [lane]));
            }
        }
        builder.push(Op::Call(callee), &arguments, []);
        builder.terminate(Terminator::Return(Values::new()));
        let entry = self.module.functions.push(entry);
        let parameters = body.parameters.iter().map(describe).collect();
        let options = self.parser.options;
        self.module.kernels.push(ir::Kernel {
            required_work_group_size: attributes.required_size,
            required_sub_group_size: attributes.sub_group_size,
            attributes: spell_attributes(attributes),
            uniform_work_groups: options.uniform_work_group_size
                || options.standard < Standard::V2_0,
            ..ir::Kernel::new(function.name.to_owned(), entry, parameters)
        });
    }
}

fn describe(parameter: &Parameter) -> ir::Parameter {
    let whole = parameter.variable.ty.get();
    let kind = match whole.ty {
        Type::Pointer(pointee) if pointee.space() == Space::Local => ParameterKind::Local {
            align: pointee.align(),
        },
        Type::Pointer(pointee) => ParameterKind::Buffer(pointee.space()),
        Type::Sampler => ParameterKind::Sampler,
        Type::Image(kind, access) => image_parameter(kind, access),
        other => ParameterKind::Value {
            size: other.size().unwrap_or(0) as u32,
        },
    };
    let qualifiers = whole.ty.pointee().map(|pointee| ir::Qualifiers {
        is_const: pointee.is_read_only(),
        is_restrict: whole.qualifiers.is_restrict,
        is_volatile: pointee.qualifiers.is_volatile,
    });
    ir::Parameter {
        name: parameter.variable.name.to_owned(),
        type_name: type_name(whole.ty, parameter.alias),
        kind,
        qualifiers: qualifiers.unwrap_or_default(),
    }
}

/// The type as it was declared, without qualifiers or spaces before a `*`.
fn type_name<'a>(ty: Type<'a>, alias: Option<(&str, Type<'a>)>) -> String {
    match (ty, alias) {
        (_, Some((name, aliased))) if aliased == ty => name.to_owned(),
        (Type::Pointer(pointee), _) => type_name(pointee.ty, alias) + "*",
        (Type::Image(kind, _), _) => types::image_name(kind).to_owned(),
        _ => ty.to_string(),
    }
}

/// The host's view of an image parameter.
pub fn image_parameter(kind: ImageKind, access: Access) -> ParameterKind {
    ParameterKind::Image(image_kind(kind), image_access(access))
}

fn image_kind(kind: ImageKind) -> ir::ImageKind {
    match kind {
        ImageKind::Image1d => ir::ImageKind::D1,
        ImageKind::Image1dArray => ir::ImageKind::D1Array,
        ImageKind::Image1dBuffer => ir::ImageKind::D1Buffer,
        ImageKind::Image2d | ImageKind::Image2dDepth => ir::ImageKind::D2,
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => ir::ImageKind::D2Array,
        ImageKind::Image3d => ir::ImageKind::D3,
    }
}

fn image_access(access: Access) -> ImageAccess {
    match access {
        Access::ReadOnly => ImageAccess::ReadOnly,
        Access::WriteOnly => ImageAccess::WriteOnly,
        Access::ReadWrite => ImageAccess::ReadWrite,
    }
}

fn spell_attributes(attributes: KernelAttributes) -> String {
    let spellings = [
        attributes
            .type_hint
            .map(|ty| format!("vec_type_hint({ty})")),
        attributes
            .size_hint
            .map(|[x, y, z]| format!("work_group_size_hint({x},{y},{z})")),
        attributes
            .required_size
            .map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})")),
        attributes
            .sub_group_size
            .map(|size| format!("intel_reqd_sub_group_size({size})")),
    ];
    spellings
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}
