// Image formats: between a colour, and a texel's channels as they lie in memory.
//
// An image's order and type are constants by the time code is generated, so all the choices here
// fold away. Images are passed as `int`, and channels as their bits.

#define CLK_R 0x10B0
#define CLK_A 0x10B1
#define CLK_RG 0x10B2
#define CLK_RA 0x10B3
#define CLK_RGB 0x10B4
#define CLK_RGBA 0x10B5
#define CLK_BGRA 0x10B6
#define CLK_ARGB 0x10B7
#define CLK_INTENSITY 0x10B8
#define CLK_LUMINANCE 0x10B9
#define CLK_Rx 0x10BA
#define CLK_RGx 0x10BB
#define CLK_RGBx 0x10BC
#define CLK_DEPTH 0x10BD
#define CLK_sRGB 0x10BF
#define CLK_sRGBx 0x10C0
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
#define CLK_ABGR 0x10C3
#define CLK_DEPTH_STENCIL 0x10BE

#define CLK_SNORM_INT8 0x10D0
#define CLK_SNORM_INT16 0x10D1
#define CLK_UNORM_INT8 0x10D2
#define CLK_UNORM_INT16 0x10D3
#define CLK_UNORM_SHORT_565 0x10D4
#define CLK_UNORM_SHORT_555 0x10D5
#define CLK_UNORM_INT_101010 0x10D6
#define CLK_SIGNED_INT8 0x10D7
#define CLK_SIGNED_INT16 0x10D8
#define CLK_SIGNED_INT32 0x10D9
#define CLK_UNSIGNED_INT8 0x10DA
#define CLK_UNSIGNED_INT16 0x10DB
#define CLK_UNSIGNED_INT32 0x10DC
#define CLK_HALF_FLOAT 0x10DD
#define CLK_FLOAT 0x10DE
#define CLK_UNORM_INT_101010_2 0x10E0
#define CLK_UNORM_INT24 0x10DF

int __channel_order(int image) { return __ir_image_property(image, 4); }
int __channel_type(int image) { return __ir_image_property(image, 5); }
bool __is_srgb(int order) { return order >= CLK_sRGB & order <= CLK_sBGRA; }

// Whether an order has no alpha in memory, yet a border that is transparent.
bool __is_padded(int order) { return order >= CLK_Rx & order <= CLK_RGBx | order == CLK_sRGBx; }

// A swizzle has a hexadecimal digit for each lane, first lane first: 0 to 3 name a lane of the
// source, 4 stands for zero and 5 for one.
uint4 __swizzle(uint4 source, uint swizzle, uint one)
{
    uint4 digits = (uint4)(swizzle >> 12, swizzle >> 8, swizzle >> 4, swizzle);
    return shuffle((uint8)(source, 0u, one, 0u, 0u), digits);
}

uint4 __texel_to_colour(int image, uint4 texel, uint one)
{
    int order = __channel_order(image);
    uint swizzle = order == CLK_R ? 0x0445
                 : order == CLK_A ? 0x4440
                 : order == CLK_RG ? 0x0145
                 : order == CLK_RA ? 0x0441
                 : order == CLK_Rx ? 0x0443
                 : order == CLK_RGx ? 0x0143
                 : order == CLK_RGB | order == CLK_sRGB ? 0x0125
                 : order == CLK_BGRA | order == CLK_sBGRA ? 0x2103
                 : order == CLK_ARGB ? 0x1230
                 : order == CLK_ABGR ? 0x3210
                 : order == CLK_INTENSITY ? 0x0000
                 : order == CLK_LUMINANCE ? 0x0005
                 : 0x0123;
    return __swizzle(texel, swizzle, one);
}

uint4 __colour_to_texel(int image, uint4 colour)
{
    int order = __channel_order(image);
    uint swizzle = order == CLK_A ? 0x3444
                 : order == CLK_RA ? 0x0344
                 : order == CLK_BGRA | order == CLK_sBGRA ? 0x2103
                 : order == CLK_ARGB ? 0x3012
                 : order == CLK_ABGR ? 0x3210
                 : 0x0123;
    return __swizzle(colour, swizzle, 0u);
}

float __decode_srgb(float x)
{
    float curved = native_powr(mad(x, 1 / 1.055f, 0.055f / 1.055f), 2.4f);
    return x <= 0.04045f ? x * (1 / 12.92f) : curved;
}

float __encode_srgb(float x)
{
    x = clamp(x, 0.0f, 1.0f);
    return x < 0.0031308f ? x * 12.92f : mad(native_powr(x, 1 / 2.4f), 1.055f, -0.055f);
}

#family DIRECTION in decode encode
float4 __##DIRECTION##_colour(int image, float4 x)
{
    if (!__is_srgb(__channel_order(image)))
        return x;
    return (float4)(__##DIRECTION##_srgb(x.x), __##DIRECTION##_srgb(x.y),
                    __##DIRECTION##_srgb(x.z), x.w);
}

#family
// Some GPUs widen channels of five and six bits to eight before they normalise them.
float4 __requantise(int image, float4 x)
{
    int type = __channel_type(image);
    float green = type == CLK_UNORM_SHORT_565 ? 63 : 31;
    float3 levels = (float3)(31, green, 31), steps = 1 / levels;
    if (type == CLK_UNORM_SHORT_565 | type == CLK_UNORM_SHORT_555)
        x.xyz = rint(x.xyz * levels) * steps;
    return x;
}

// The bits of a colour, brought into the range of the image's type.
uint4 __storable(int image, float4 colour)
{
    int type = __channel_type(image);
    if (type != CLK_FLOAT & type != CLK_HALF_FLOAT)
        colour = select(__encode_colour(image, colour), (float4)0.0f, colour != colour);
    return as_uint4(colour);
}

uint4 __storable(int image, int4 colour)
{
    int type = __channel_type(image);
    int highest = type == CLK_SIGNED_INT8 ? CHAR_MAX : SHRT_MAX;
    return as_uint4(type == CLK_SIGNED_INT32 ? colour : clamp(colour, ~highest, highest));
}

uint4 __storable(int image, uint4 colour)
{
    int type = __channel_type(image);
    uint highest = type == CLK_UNSIGNED_INT8 ? UCHAR_MAX : USHRT_MAX;
    return type == CLK_UNSIGNED_INT32 ? colour : min(colour, highest);
}

uint4 __storable(int image, half4 colour) { return __storable(image, convert_float4(colour)); }
