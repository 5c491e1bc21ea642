//! Ties each image operation to one argument, and then to a binding.

use clinker_ir::support::image_property;
use clinker_ir::{
    Builder, Function, ImageAccess, ImageKind, Op, ParameterKind, Type, Value, Values,
};

use super::{Job, Parameters};
use crate::rewrite::{dispatch, rewrite};
use crate::{Binding, ImageFormat, Known, Layout, Source};

fn format(job: Job, argument: u32) -> ImageFormat {
    match job.variant.arguments[argument as usize] {
        Known::Image(format) => format,
        other => panic!("image argument {argument} has {other:?} for a format"),
    }
}

/// Makes every image operand the constant index of an argument, and answers for properties.
/// Returns whether the kernel uses images.
pub fn resolve(function: &mut Function, job: Job, parameters: &mut Parameters) -> bool {
    let mut found = false;
    rewrite(function, |builder, _, inst| {
        let excluded = match inst.op {
            Op::ImageRead => Some(ImageAccess::WriteOnly),
            Op::ImageWrite => Some(ImageAccess::ReadOnly),
            Op::ImageProperty => None,
            _ => return None,
        };
        found = true;
        let image = inst.operands[0];
        let candidates: Vec<u64> = (0..)
            .zip(&job.kernel.parameters)
            .filter(|(_, parameter)| matches!(parameter.kind, ParameterKind::Image(_, access) if Some(access) != excluded))
            .map(|(index, _)| index)
            .filter(|&index| builder.as_constant(image).is_none_or(|known| known == index))
            .collect();
        if candidates.is_empty() {
            return Some(
                inst.results
                    .iter()
                    .map(|_| builder.undefined(Type::I32))
                    .collect(),
            );
        }
        Some(dispatch(builder, image, &candidates, |builder, case| {
            let mut operands = inst.operands.clone();
            operands[0] = builder.constant(Type::I32, candidates[case]);
            if inst.op == Op::ImageProperty {
                let value = property(
                    builder,
                    job,
                    parameters,
                    candidates[case] as u32,
                    operands[1],
                );
                return Values::from_slice(&[value]);
            }
            builder.apply(inst.op, &operands)
        }))
    });
    found
}

fn property(
    builder: &mut Builder,
    job: Job,
    parameters: &mut Parameters,
    argument: u32,
    which: Value,
) -> Value {
    let ImageFormat {
        channel_order,
        channel_type,
    } = format(job, argument);
    let last = builder.constant(Type::I32, channel_type.into());
    (image_property::WIDTH..image_property::CHANNEL_TYPE).fold(last, |other, property| {
        let value = match property {
            image_property::CHANNEL_ORDER => builder.constant(Type::I32, channel_order.into()),
            axis => parameters.read(
                builder,
                Source::ImageExtent {
                    argument,
                    axis: axis as u8,
                },
                Type::I32,
            ),
        };
        let is_this = builder.with_constant(Op::Eq, which, property);
        builder.select(is_this, value, other)
    })
}

/// Gives the images that are read or written a binding, and names that in their operations.
pub fn bind(
    function: &mut Function,
    job: Job,
    layout: &mut Layout,
) -> Vec<(ImageKind, ImageFormat)> {
    let mut images = Vec::new();
    let insts: Vec<_> = function
        .blocks
        .values()
        .flat_map(|block| block.insts.iter().copied())
        .collect();
    for inst in insts {
        let data = &function.insts[inst];
        if !data.op.touches_image() {
            continue;
        }
        let argument = function
            .as_constant(data.operands[0])
            .expect("images are resolved") as u32;
        let ParameterKind::Image(kind, access) = job.kernel.parameters[argument as usize].kind
        else {
            unreachable!("images resolve to image arguments")
        };
        layout.arguments[argument as usize].reads |= data.op == Op::ImageRead;
        layout.arguments[argument as usize].writes |= data.op == Op::ImageWrite;
        let binding = Binding {
            argument,
            // SwiftShader has a format that OpenCL requires only for storage texel buffers.
            storage: access != ImageAccess::ReadOnly
                || kind == ImageKind::D1Buffer
                || job.target.prefers_storage_images && !format(job, argument).is_packed(),
        };
        let index = layout
            .bindings
            .iter()
            .position(|&known| known == binding)
            .unwrap_or_else(|| {
                layout.bindings.push(binding);
                images.push((kind, format(job, argument)));
                images.len() - 1
            });
        if access == ImageAccess::ReadOnly {
            function.insts[inst].op = Op::ConstantImageRead;
        }
        function.insts[inst].operands[0] = function.constant(Type::I32, index as u64);
    }
    images
}
