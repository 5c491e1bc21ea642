//! Image instructions, as calls to the library.

use clinker_builtins::ImageKind;
use clinker_ir::support::image_property::{
    ARRAY_SIZE, CHANNEL_ORDER, CHANNEL_TYPE, DEPTH, HEIGHT, WIDTH,
};
use clinker_ir::{self as ir, Op as Ir, Values};
use smallvec::smallvec;
use spirv::{ImageOperands, Op};

use super::{Body, Operation, Value};
use crate::binary::Operands;
use crate::library::Sign;
use crate::types::{Kind, Type};
use crate::{Result, error};

/// SPIR-V numbers channel orders and types from zero, in OpenCL's order from these.
const CL_R: u64 = 0x10b0;
const CL_SNORM_INT8: u64 = 0x10d0;
/// The first of the three signed integer channel types.
const CL_SIGNED_INT8: u64 = 0x10d7;

impl Body<'_, '_> {
    pub(super) fn image_operation(
        &mut self,
        Operation {
            op, ty, operands, ..
        }: Operation,
    ) -> Result<Option<Values>> {
        Ok(Some(match op {
            Op::Image => smallvec![self.image_and_sampler(operands)?.0.lanes[0]],
            Op::ImageRead | Op::ImageSampleExplicitLod => {
                let (image, sampler) = self.image_and_sampler(operands)?;
                let coordinates = self.coordinates(&image, operands)?;
                let is_signed = extension(operands.from(2)).contains(ImageOperands::SIGN_EXTEND);
                let arguments: Vec<_> = [image]
                    .into_iter()
                    .chain(sampler)
                    .chain([coordinates])
                    .collect();
                let name = format!("read_image{}", letter(ty.lane()?, is_signed));
                let mut texel = self.call_library(&name, &arguments, Sign::Signed)?;
                texel.truncate(ty.lane_count()?);
                texel
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let (image, lane) = (self.image_and_sampler(operands)?.0, ty.lane()?);
                let sizes = extents(&image)?.iter().map(|&property| {
                    let size =
                        self.builder
                            .with_constant(Ir::ImageProperty, image.lanes[0], property);
                    self.builder.resize(size, lane, false)
                });
                sizes.collect()
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (property, first) = if op == Op::ImageQueryOrder {
                    (CHANNEL_ORDER, CL_R)
                } else {
                    (CHANNEL_TYPE, CL_SNORM_INT8)
                };
                let image = self.scalar(operands, 0)?;
                let code = self
                    .builder
                    .with_constant(Ir::ImageProperty, image, property);
                smallvec![self.builder.with_constant(Ir::Sub, code, first)]
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn write_image(&mut self, operands: Operands) -> Result<()> {
        let (image, texel) = (self.operand(operands, 0)?, self.operand(operands, 2)?);
        let (handle, lane) = (self.scalar(operands, 0)?, texel.ty.lane()?);
        let arguments = [image.clone(), self.coordinates(&image, operands)?, texel];
        let write = |this: &mut Self, is_signed| {
            this.call_library(
                &format!("write_image{}", letter(lane, is_signed)),
                &arguments,
                Sign::Signed,
            )
        };
        let stated = extension(operands.from(3));
        if lane.is_float() || !stated.is_empty() {
            return write(self, stated.contains(ImageOperands::SIGN_EXTEND)).map(drop);
        }
        // Integers have no sign, so the image's format says how they saturate. It is known in time
        // for the branch to fold.
        let format = self
            .builder
            .with_constant(Ir::ImageProperty, handle, CHANNEL_TYPE);
        let position = self.builder.with_constant(Ir::Sub, format, CL_SIGNED_INT8);
        let is_signed = self.builder.with_constant(Ir::ULt, position, 3);
        let [signed, unsigned, after] = [(); 3].map(|()| self.builder.add_block());
        self.builder.branch(is_signed, signed, unsigned);
        for block in [signed, unsigned] {
            self.builder.block = block;
            write(self, block == signed)?;
            self.builder.jump(after, &[]);
        }
        self.builder.block = after;
        Ok(())
    }

    /// The image that is the first operand, and the sampler if it comes with one.
    fn image_and_sampler(&mut self, operands: Operands) -> Result<(Value, Option<Value>)> {
        let value = self.operand(operands, 0)?;
        let part = |ty, index: usize| Value {
            ty,
            lanes: smallvec![value.lanes[index]],
        };
        match &value.ty.kind {
            Kind::Image(..) => Ok((value, None)),
            Kind::SampledImage(image) => Ok((
                part(image.clone(), 0),
                Some(part(Type::new(Kind::Sampler)?, 1)),
            )),
            _ => Err(error!("an image is needed")),
        }
    }

    /// The second operand, with as many lanes as OpenCL C's functions take for the image.
    fn coordinates(&mut self, image: &Value, operands: Operands) -> Result<Value> {
        let mut given = self.operand(operands, 1)?;
        let padding = self.builder.constant(given.ty.lane()?, 0);
        given
            .lanes
            .resize(extents(image)?.len().next_power_of_two(), padding);
        self.number(&given.lanes)
    }
}

fn extents(image: &Value) -> Result<&'static [u64]> {
    let Kind::Image(kind, _) = image.ty.kind else {
        return Err(error!("an image is needed"));
    };
    Ok(match kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => &[WIDTH],
        ImageKind::Image1dArray => &[WIDTH, ARRAY_SIZE],
        ImageKind::Image2d | ImageKind::Image2dDepth => &[WIDTH, HEIGHT],
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => &[WIDTH, HEIGHT, ARRAY_SIZE],
        ImageKind::Image3d => &[WIDTH, HEIGHT, DEPTH],
    })
}

/// Which of `SignExtend` and `ZeroExtend` are among the image operands.
fn extension(operands: Operands) -> ImageOperands {
    let all = ImageOperands::from_bits_truncate(operands.optional(0).unwrap_or(0));
    all & (ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND)
}

fn letter(lane: ir::Type, is_signed: bool) -> &'static str {
    match lane {
        ir::Type::F32 => "f",
        ir::Type::F16 => "h",
        _ if is_signed => "i",
        _ => "ui",
    }
}
