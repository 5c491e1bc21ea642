// Addressing and filtering, on top of single texel reads.
//
// N is an image's number of dimensions, without the layers of an array. A sampler is passed as its
// bits, which are constant by the time code is generated.

#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

int __address_mode(int sampler) { return sampler & 0xe; }
int __layer_count(int image) { return __ir_image_property(image, 3); }

int __layer(int image, int layer) { return layer > 0 ? min(layer, __layer_count(image) - 1) : 0; }
int __layer(int image, float layer) { return __layer(image, convert_int_sat_rte(layer)); }

int3 __place(int at, int layer) { return (int3)(at, layer, 0); }
int3 __place(int2 at, int layer) { return (int3)(at, layer); }
int3 __place(int3 at, int layer) { return at; }

#family N in 1 2 3
intn __image_size##N(int image) { return (intn)(LANES((int)__ir_image_property(image, LANE))); }

bool __is_inside(int image, intn at)
{
    intn size = __image_size##N(image);
    return JOIN(&, (uint)at.LANE < (uint)size.LANE);
}

// The channels of a texel, or of the border. Outside the image, every other address mode repeats
// the edge, so that no read is out of bounds.
uint4 __texel(int image, int sampler, intn at, int layer, uint one)
{
    int3 place = __place(clamp(at, (intn)0, __image_size##N(image) - 1), layer);
    uint4 texel = __ir_image_read(image, place.x, place.y, place.z);
    texel.w = __is_padded(__channel_order(image)) ? one : texel.w;
    bool border = __address_mode(sampler) == CLK_ADDRESS_CLAMP & !__is_inside(image, at);
    return border ? (uint4)0u : texel;
}

// Coordinates in texels, with repetitions folded back.
floatn __unnormalise(int image, int sampler, floatn at)
{
    if (__address_mode(sampler) == CLK_ADDRESS_REPEAT)
        at -= floor(at);
    if (__address_mode(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        at = fabs(at - 2.0f * rint(0.5f * at));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        at *= convert_##floatn(__image_size##N(image));
    return at;
}

// The index for a whole coordinate, which when repeating is at most one texel outside.
intn __texel_index(int image, int sampler, floatn whole)
{
    intn at = convert_##intn(clamp(whole, -1.0f, 0x1p30f)), size = __image_size##N(image);
    if (__address_mode(sampler) == CLK_ADDRESS_REPEAT)
        at = at < 0 ? at + size : at >= size ? at - size : at;
    return at;
}

uint4 __texel(int image, int sampler, floatn at, int layer, uint one)
{
    intn index = __texel_index(image, sampler, floor(__unnormalise(image, sampler, at)));
    return __texel(image, sampler, index, layer, one);
}

#family N in 1 2 3, C in int float
float4 __nearest_channels(int image, int sampler, C##N at, int layer)
{
    float4 channels = as_float4(__texel(image, sampler, at, layer, as_uint(1.0f)));
    return __decode_colour(image, __requantise(image, channels));
}

#family N in 1 2 3
float4 __linear_channels(int image, int sampler, floatn at, int layer)
{
    floatn centre = __unnormalise(image, sampler, at) - 0.5f, whole = floor(centre);
    floatn fraction = centre - whole;
    intn low = __texel_index(image, sampler, whole);
    intn high = __texel_index(image, sampler, whole + 1.0f);
    float4 sum = 0.0f;
    __attribute__((opencl_unroll_hint))
    for (int corner = 0; corner < 1 << N; corner++) {
        intn index = (intn)(LANES(corner >> LANE & 1 ? high.LANE : low.LANE));
        float weight = JOIN(*, (corner >> LANE & 1 ? fraction.LANE : 1 - fraction.LANE));
        sum = mad((float4)weight, __nearest_channels(image, sampler, index, layer), sum);
    }
    return sum;
}

#family N in 1 2 3, C in int float, T in half float int uint
T##4 __sample_##T(int image, int sampler, C##N at, int layer)
{
#if T == half
    return convert_half4(__sample_float(image, sampler, at, layer));
#elif T != float
    return as_##T##4(__texel_to_colour(image, __texel(image, sampler, at, layer, 1u), 1u));
#else
    float4 channels;
#if C == float
    if (sampler & CLK_FILTER_LINEAR)
        channels = __linear_channels(image, sampler, at, layer);
    else
#endif
        channels = __nearest_channels(image, sampler, at, layer);
    return as_float4(__texel_to_colour(image, as_uint4(channels), as_uint(1.0f)));
#endif
}

// Programs launch whole work-groups over an image's edge, and count on those writes being lost.
#family N in 1 2 3
void __write_texel(int image, intn at, int layer, uint4 colour)
{
    int3 place = __place(at, layer);
    uint4 texel = __colour_to_texel(image, colour);
    if (__is_inside(image, at))
        __ir_image_write(image, place.x, place.y, place.z, texel.x, texel.y, texel.z, texel.w);
}
