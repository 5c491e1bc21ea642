//! Reads and writes of single texels.

use clinker_ir::{ImageKind, InstData, Type};
use rspirv::spirv::{
    Capability, Decoration, Dim, ImageFormat, ImageOperands, Op, StorageClass, Word,
};

use crate::{Variable, Writer};

/// What a shader sees of a channel.
#[derive(Clone, Copy)]
enum Class {
    Float,
    Signed,
    Unsigned,
}

/// Each `cl_channel_type` that is not packed, with its formats for one, two and four channels.
const CHANNEL_TYPES: [(u32, Class, [ImageFormat; 3]); 12] = {
    use ImageFormat::*;
    [
        (0x10D0, Class::Float, [R8Snorm, Rg8Snorm, Rgba8Snorm]),
        (0x10D1, Class::Float, [R16Snorm, Rg16Snorm, Rgba16Snorm]),
        (0x10D2, Class::Float, [R8, Rg8, Rgba8]),
        (0x10D3, Class::Float, [R16, Rg16, Rgba16]),
        (0x10D7, Class::Signed, [R8i, Rg8i, Rgba8i]),
        (0x10D8, Class::Signed, [R16i, Rg16i, Rgba16i]),
        (0x10D9, Class::Signed, [R32i, Rg32i, Rgba32i]),
        (0x10DA, Class::Unsigned, [R8ui, Rg8ui, Rgba8ui]),
        (0x10DB, Class::Unsigned, [R16ui, Rg16ui, Rgba16ui]),
        (0x10DC, Class::Unsigned, [R32ui, Rg32ui, Rgba32ui]),
        (0x10DD, Class::Float, [R16f, Rg16f, Rgba16f]),
        (0x10DE, Class::Float, [R32f, Rg32f, Rgba32f]),
    ]
};

/// `CL_R`, `CL_A`, `CL_INTENSITY`, `CL_LUMINANCE` and `CL_DEPTH`.
const ONE_CHANNEL: [u32; 5] = [0x10B0, 0x10B1, 0x10B8, 0x10B9, 0x10BD];
/// `CL_RG`, `CL_RA` and `CL_Rx`.
const TWO_CHANNELS: [u32; 3] = [0x10B2, 0x10B3, 0x10BA];

/// The class and the storage format of an image, and the capability that the format needs.
fn describe(format: clinker_passes::ImageFormat) -> (Class, ImageFormat, Capability) {
    use ImageFormat::*;
    let Some(&(_, class, [one, two, four])) = CHANNEL_TYPES
        .iter()
        .find(|row| row.0 == format.channel_type)
    else {
        return (
            Class::Float,
            Unknown,
            Capability::StorageImageWriteWithoutFormat,
        );
    };
    let storage = match format.channel_order {
        order if ONE_CHANNEL.contains(&order) => one,
        order if TWO_CHANNELS.contains(&order) => two,
        _ => four,
    };
    let is_basic = matches!(storage, R32f | R32i | R32ui)
        || storage == four && !matches!(four, Rgba16 | Rgba16Snorm);
    (
        class,
        storage,
        if is_basic {
            Capability::Shader
        } else {
            Capability::StorageImageExtendedFormats
        },
    )
}

/// An image that is ready for one operation.
struct Image {
    id: Word,
    coordinates: Word,
    texel_type: Word,
    is_storage: bool,
    has_levels: bool,
}

impl Writer<'_> {
    pub(crate) fn image_read(&mut self, inst: &InstData) {
        let image = self.image(inst);
        let mut operands = vec![image.id, image.coordinates];
        if image.is_storage {
            operands.extend(self.texel_operands());
        } else if image.has_levels {
            operands.extend([ImageOperands::LOD.bits(), self.module.word(0)]);
        }
        let op = if image.is_storage {
            Op::ImageRead
        } else {
            Op::ImageFetch
        };
        let texel = self.module.compute(op, image.texel_type, &operands);
        let words = self.module.lanes(Type::I32, 4);
        let bits = self.reinterpret(texel, image.texel_type, words);
        self.define_components(&inst.results, bits);
    }

    pub(crate) fn image_write(&mut self, inst: &InstData) {
        let image = self.image(inst);
        let (bits, words) = (
            self.vector(&inst.operands[4..]),
            self.module.lanes(Type::I32, 4),
        );
        let texel = self.reinterpret(bits, words, image.texel_type);
        let extra = self.texel_operands();
        self.module.code.push(
            Op::ImageWrite,
            &[&[image.id, image.coordinates, texel], extra.as_slice()],
        );
    }

    fn reinterpret(&mut self, value: Word, from: Word, to: Word) -> Word {
        if from == to {
            value
        } else {
            self.module.compute(Op::Bitcast, to, &[value])
        }
    }

    fn texel_operands(&self) -> Option<Word> {
        (self.sharing.images && self.target.memory_model)
            .then_some(ImageOperands::NON_PRIVATE_TEXEL.bits())
    }

    fn image(&mut self, inst: &InstData) -> Image {
        let binding = self
            .function
            .as_constant(inst.operands[0])
            .expect("images are bound") as usize;
        let (kind, format) = self.lowered.images[binding];
        let is_storage = self.lowered.layout.bindings[binding].storage;
        let (dimension, axes, [sampled, storage]) = match kind {
            ImageKind::D1 | ImageKind::D1Array => {
                (Dim::Dim1D, 1, [Capability::Sampled1D, Capability::Image1D])
            }
            ImageKind::D1Buffer => (
                Dim::DimBuffer,
                1,
                [Capability::SampledBuffer, Capability::ImageBuffer],
            ),
            ImageKind::D2 | ImageKind::D2Array => (Dim::Dim2D, 2, [Capability::Shader; 2]),
            ImageKind::D3 => (Dim::Dim3D, 3, [Capability::Shader; 2]),
        };
        let is_array = matches!(kind, ImageKind::D1Array | ImageKind::D2Array);
        let (class, storage_format, format_capability) = describe(format);
        let module = &mut self.module;
        module.require(if is_storage { storage } else { sampled });
        if is_storage {
            module.require(format_capability);
        }
        let channel = match class {
            Class::Float => module.scalar(Type::F32),
            Class::Signed => module.declare_type(Op::TypeInt, &[32, 1]),
            Class::Unsigned => module.scalar(Type::I32),
        };
        let (usage, format) = if is_storage {
            (2, storage_format)
        } else {
            (1, ImageFormat::Unknown)
        };
        let ty = module.declare_type(
            Op::TypeImage,
            &[
                channel,
                dimension as Word,
                0,
                is_array.into(),
                0,
                usage,
                format as Word,
            ],
        );
        let is_coherent = is_storage && self.sharing.images && !self.target.memory_model;
        let argument = self.lowered.layout.bindings[binding].argument;
        let is_read = self.lowered.layout.arguments[argument as usize].reads;
        let variable = self.variable(Variable::Image(binding), |module| {
            let variable = module.variable(StorageClass::UniformConstant, ty);
            module.decorate(variable, Decoration::DescriptorSet, &[0]);
            module.decorate(variable, Decoration::Binding, &[binding as Word]);
            for (applies, decoration) in [
                (is_coherent, Decoration::Coherent),
                (!is_read, Decoration::NonReadable),
            ] {
                if applies {
                    module.decorate(variable, decoration, &[]);
                }
            }
            variable
        });
        Image {
            id: self.module.compute(Op::Load, ty, &[variable]),
            coordinates: self.vector(&inst.operands[1..][..axes + usize::from(is_array)]),
            texel_type: self.module.declare_type(Op::TypeVector, &[channel, 4]),
            is_storage,
            has_levels: kind != ImageKind::D1Buffer,
        }
    }
}
