//! The tables of image formats.
//!
//! The Vulkan format only stores the channels in memory order. Kernels are specialised on the
//! OpenCL format, and do the reordering and the sRGB conversion themselves.

use clinker_compiler::{ImageFormat, ImageKind};
use opencl_sys::*;
use smallvec::SmallVec;

use crate::vulkan::Adapter;
use crate::vulkan::vk::{Format as Vk, FormatFeatureFlags as Features};
use crate::{Device, MemoryFlags, Pattern, Result, bail};

/// Each order, with the component of a colour that each stored channel holds.
const ORDERS: &[(cl_channel_order, &[usize])] = &[
    (CL_R, &[0]),
    (CL_A, &[3]),
    (CL_RG, &[0, 1]),
    (CL_RA, &[0, 3]),
    (CL_RGB, &[0, 1, 2]),
    (CL_RGBA, &[0, 1, 2, 3]),
    (CL_BGRA, &[2, 1, 0, 3]),
    (CL_ARGB, &[3, 0, 1, 2]),
    (CL_ABGR, &[3, 2, 1, 0]),
    (CL_INTENSITY, &[0]),
    (CL_LUMINANCE, &[0]),
    (CL_DEPTH, &[0]),
    (CL_sRGBA, &[0, 1, 2, 3]),
    (CL_sBGRA, &[2, 1, 0, 3]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Numeric {
    UnsignedNormal,
    SignedNormal,
    Unsigned,
    Signed,
    Float,
}

/// A channel type, with its bits and its Vulkan formats of one, two and four channels.
type Plain = (cl_channel_type, Numeric, u32, [Vk; 3]);

#[rustfmt::skip]
const PLAIN: &[Plain] = {
    use Numeric::*;
    &[
        (CL_UNORM_INT8, UnsignedNormal, 8, [Vk::R8_UNORM, Vk::R8G8_UNORM, Vk::R8G8B8A8_UNORM]),
        (CL_UNORM_INT16, UnsignedNormal, 16, [Vk::R16_UNORM, Vk::R16G16_UNORM, Vk::R16G16B16A16_UNORM]),
        (CL_SNORM_INT8, SignedNormal, 8, [Vk::R8_SNORM, Vk::R8G8_SNORM, Vk::R8G8B8A8_SNORM]),
        (CL_SNORM_INT16, SignedNormal, 16, [Vk::R16_SNORM, Vk::R16G16_SNORM, Vk::R16G16B16A16_SNORM]),
        (CL_UNSIGNED_INT8, Unsigned, 8, [Vk::R8_UINT, Vk::R8G8_UINT, Vk::R8G8B8A8_UINT]),
        (CL_UNSIGNED_INT16, Unsigned, 16, [Vk::R16_UINT, Vk::R16G16_UINT, Vk::R16G16B16A16_UINT]),
        (CL_UNSIGNED_INT32, Unsigned, 32, [Vk::R32_UINT, Vk::R32G32_UINT, Vk::R32G32B32A32_UINT]),
        (CL_SIGNED_INT8, Signed, 8, [Vk::R8_SINT, Vk::R8G8_SINT, Vk::R8G8B8A8_SINT]),
        (CL_SIGNED_INT16, Signed, 16, [Vk::R16_SINT, Vk::R16G16_SINT, Vk::R16G16B16A16_SINT]),
        (CL_SIGNED_INT32, Signed, 32, [Vk::R32_SINT, Vk::R32G32_SINT, Vk::R32G32B32A32_SINT]),
        (CL_HALF_FLOAT, Float, 16, [Vk::R16_SFLOAT, Vk::R16G16_SFLOAT, Vk::R16G16B16A16_SFLOAT]),
        (CL_FLOAT, Float, 32, [Vk::R32_SFLOAT, Vk::R32G32_SFLOAT, Vk::R32G32B32A32_SFLOAT]),
    ]
};

/// The types that pack red, green and blue into one word, with the bits of each.
const PACKED: &[(cl_channel_type, [u32; 3], Vk)] = &[
    (CL_UNORM_SHORT_565, [5, 6, 5], Vk::R5G6B5_UNORM_PACK16),
    (CL_UNORM_SHORT_555, [5, 5, 5], Vk::A1R5G5B5_UNORM_PACK16),
    (CL_UNORM_INT_101010, [10; 3], Vk::A2R10G10B10_UNORM_PACK32),
];

/// The formats that kernels can write without `shaderStorageImageExtendedFormats` have four
/// channels that are not 16-bit normalised, or one channel of 32 bits.
fn is_basic_storage(channels: usize, numeric: Numeric, bits: u32) -> bool {
    let normal = matches!(numeric, Numeric::UnsignedNormal | Numeric::SignedNormal);
    (channels == 4 && !(normal && bits == 16)) || (channels == 1 && bits == 32)
}

#[derive(Clone, Copy)]
enum Encoding {
    Plain(Numeric, u32),
    Packed([u32; 3]),
}

/// A format that some device may support.
#[derive(Clone, Copy)]
pub struct Format {
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    pub(crate) vulkan: Vk,
    components: &'static [usize],
    encoding: Encoding,
}

impl Format {
    pub fn new(order: cl_channel_order, channel_type: cl_channel_type) -> Result<Self> {
        if let Some(format) = Self::find(order, channel_type) {
            return Ok(format);
        }
        let is_packed = PACKED.iter().any(|packed| packed.0 == channel_type);
        let is_defined = (CL_R..=CL_ABGR).contains(&order)
            && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel_type)
            && (!is_packed || [CL_RGB, CL_RGBx].contains(&order));
        let code = match is_defined {
            true => CL_IMAGE_FORMAT_NOT_SUPPORTED,
            false => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        };
        bail!(
            code,
            "no image has order {order:#x} and type {channel_type:#x}"
        )
    }

    fn find(order: cl_channel_order, channel_type: cl_channel_type) -> Option<Self> {
        let &(_, components) = ORDERS.iter().find(|known| known.0 == order)?;
        let (vulkan, encoding) = if order == CL_RGB {
            let &(_, bits, vulkan) = PACKED.iter().find(|known| known.0 == channel_type)?;
            (vulkan, Encoding::Packed(bits))
        } else {
            let &(_, numeric, bits, vulkan) = PLAIN.iter().find(|known| known.0 == channel_type)?;
            let allowed = match order {
                CL_BGRA | CL_ARGB | CL_ABGR => bits == 8,
                CL_INTENSITY | CL_LUMINANCE => {
                    ![Numeric::Signed, Numeric::Unsigned].contains(&numeric)
                }
                CL_DEPTH => [CL_UNORM_INT16, CL_FLOAT].contains(&channel_type),
                _ if is_srgb(order) => channel_type == CL_UNORM_INT8,
                _ => true,
            };
            let vulkan = allowed.then_some(vulkan[components.len() / 2])?;
            (vulkan, Encoding::Plain(numeric, bits))
        };
        Some(Self {
            order,
            channel_type,
            vulkan,
            components,
            encoding,
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let types = || (PLAIN.iter().map(|it| it.0)).chain(PACKED.iter().map(|it| it.0));
        let of_order = move |order| types().filter_map(move |it| Self::find(order, it));
        ORDERS.iter().flat_map(move |&(order, _)| of_order(order))
    }

    /// Whether every format that is not packed can be that of a storage image.
    pub(crate) fn are_all_plain_ones_storable(adapter: &Adapter) -> bool {
        let features = |format| adapter.format_properties(format).optimal_tiling_features;
        let mut formats = PLAIN.iter().flat_map(|plain| plain.3);
        adapter.features.core.shader_storage_image_extended_formats != 0
            && formats.all(|format| features(format).contains(Features::STORAGE_IMAGE))
    }

    pub fn pixel_size(&self) -> usize {
        match self.encoding {
            Encoding::Plain(_, bits) => self.components.len() * bits as usize / 8,
            Encoding::Packed(bits) => bits.iter().sum::<u32>().div_ceil(8) as usize,
        }
    }

    pub fn for_compiler(&self) -> ImageFormat {
        ImageFormat {
            channel_order: self.order,
            channel_type: self.channel_type,
        }
    }

    /// Whether a device has images of this format that allow what the flags allow.
    pub fn is_supported(&self, device: &Device, kind: ImageKind, flags: MemoryFlags) -> bool {
        let properties = device.adapter.format_properties(self.vulkan);
        let (features, readable, writable) = match kind {
            ImageKind::D1Buffer => (
                properties.buffer_features,
                Features::STORAGE_TEXEL_BUFFER,
                Features::STORAGE_TEXEL_BUFFER,
            ),
            _ => (
                properties.optimal_tiling_features,
                Features::SAMPLED_IMAGE | Features::TRANSFER_SRC | Features::TRANSFER_DST,
                Features::STORAGE_IMAGE,
            ),
        };
        let extended = device
            .adapter
            .features
            .core
            .shader_storage_image_extended_formats
            != 0;
        let declarable = match self.encoding {
            Encoding::Plain(numeric, bits) => {
                extended || is_basic_storage(self.components.len(), numeric, bits)
            }
            Encoding::Packed(_) => false,
        };
        let is_writable = features.contains(writable) && declarable && !is_srgb(self.order);
        // Texel buffers are read as storage too.
        features.contains(readable)
            && (declarable || kind != ImageKind::D1Buffer)
            && (is_writable || flags.has(CL_MEM_READ_ONLY))
            && (self.order != CL_DEPTH || matches!(kind, ImageKind::D2 | ImageKind::D2Array))
    }

    /// How many 32-bit components a fill colour has.
    pub fn color_components(&self) -> usize {
        if self.order == CL_DEPTH { 1 } else { 4 }
    }

    /// The pixel that writing a colour gives. Its components are the bits of floats or integers.
    pub fn pixel(&self, color: &[u32]) -> Pattern {
        let channels = self.components.iter().map(|&component| {
            let linear = f32::from_bits(color[component]);
            match is_srgb(self.order) && component < 3 {
                true => to_srgb(linear).to_bits(),
                false => color[component],
            }
        });
        let mut bytes = SmallVec::new();
        let mut append =
            |value: u32, size: usize| bytes.extend_from_slice(&value.to_le_bytes()[..size]);
        match self.encoding {
            Encoding::Plain(numeric, bits) => {
                channels.for_each(|value| append(encode(value, numeric, bits), bits as usize / 8));
            }
            Encoding::Packed(widths) => {
                let shift_in = |word, (value, bits)| {
                    word << bits | encode(value, Numeric::UnsignedNormal, bits)
                };
                append(channels.zip(widths).fold(0, shift_in), self.pixel_size());
            }
        }
        Pattern(bytes)
    }
}

fn is_srgb(order: cl_channel_order) -> bool {
    order == CL_sRGBA || order == CL_sBGRA
}

fn to_srgb(linear: f32) -> f32 {
    match linear < 0.003_130_8 {
        true => 12.92 * linear,
        false => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    }
}

/// Converts as the image write functions do. The result is in the low `bits` bits.
fn encode(value: u32, numeric: Numeric, bits: u32) -> u32 {
    let (float, unsigned_max) = (f32::from_bits(value), u32::MAX >> (32 - bits));
    let signed_max = (unsigned_max >> 1) as i32;
    let signed = |value: i32| value.clamp(-signed_max - 1, signed_max) as u32;
    match numeric {
        Numeric::UnsignedNormal => {
            ((float * unsigned_max as f32).round_ties_even() as u32).min(unsigned_max)
        }
        Numeric::SignedNormal => signed((float * signed_max as f32).round_ties_even() as i32),
        Numeric::Unsigned => value.min(unsigned_max),
        Numeric::Signed => signed(value as i32),
        Numeric::Float if bits == 16 => half::f16::from_f32(float).to_bits().into(),
        Numeric::Float => value,
    }
}
