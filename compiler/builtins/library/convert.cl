// Explicit conversions, and the half format as storage.

#family D in integers, N in widths, MODE:ROUND in "":"" _rtz:"" _rte:rint _rtp:ceil _rtn:floor, \
    T in numbers
Dn convert_##D##N##MODE(Tn x)
{
#if T_FLOAT
    x = ROUND(x);
#endif
    return (Dn)(LANES((D)x.LANE));
}

Dn convert_##D##N##_sat##MODE(Tn x)
{
#if T_FLOAT
    x = ROUND(x);
#endif
    return (Dn)(LANES(__saturate_##D(x.LANE)));
}

#family D in integers, T in integers
D __saturate_##D(T x)
{
#if T_SIGNED && !D_SIGNED || T_SIGNED && D_BITS < T_BITS
    x = max(x, (T)D_MIN);
#endif
#if D_BITS < T_BITS || D_BITS == T_BITS && D_SIGNED && !T_SIGNED
    x = min(x, (T)D_MAX);
#endif
    return x;
}

#family D in integers
D __saturate_##D(half x) { return __saturate_##D((float)x); }

#family D in integers, T in float double
D __saturate_##D(T x)
{
    T limit = (T)(D_MAX / 2 + 1) * 2;
    D inside = (D)x;
    return x >= limit ? D_MAX : x > (T)D_MIN ? inside : x == x ? D_MIN : 0;
}

#family D in floats, N in widths, MODE in "" _rte, T in numbers
Dn convert_##D##N##MODE(Tn x) { return (Dn)(LANES((D)x.LANE)); }

#family D in floats, N in widths, \
    MODE:DIRECTION in _rtz:__TOWARD_ZERO _rtp:__UPWARD _rtn:__DOWNWARD, T in numbers
Dn convert_##D##N##MODE(Tn x)
{
#if T_FLOAT && D_BITS >= T_BITS || !T_FLOAT && T_BITS < D_MANT_DIG
    return convert_##Dn(x);
#elif D != half
    return (Dn)(LANES(__directed_##D(x.LANE, DIRECTION)));
#elif T_FLOAT
    return as_##Dn((ushortn)(LANES(__half_bits(x.LANE, DIRECTION))));
#else
    // Rounding twice in one direction is the same as rounding once.
    return convert_##Dn##MODE(convert_##floatn##MODE(x));
#endif
}

#family
// Whether a directed rounding mode moves an inexact number away from zero.
bool __rounds_away(int mode, bool negative) { return mode == (negative ? __DOWNWARD : __UPWARD); }

float __directed_float(double x, int mode)
{
    float nearest = (float)x;
#if !__FLT_DENORMALS
    // Widening a denormal may flush it, so those are counted out in units of the smallest.
    if (fabs(x) < FLT_MIN) {
        double units = fabs(x) * 0x1p149;
        int bits = __rounds_away(mode, x < 0) ? ceil(units) : units;
        return as_float(signbit(x) << 31 | bits);
    }
#endif
    double found = fabs((double)nearest), wanted = fabs(x);
    int step = __rounds_away(mode, x < 0) ? found < wanted : -(found > wanted);
    return as_float(as_int(nearest) + step);
}

#family D:BITS in float:uint double:ulong, T in int uint long ulong
D __directed_##D(T x, int mode)
{
    U magnitude = abs(x);
    int excess = max(T_BITS - D_MANT_DIG - (int)clz(magnitude), 0);
    U kept = magnitude >> excess << excess;
    D result = as_##D(as_##BITS((D)kept) + (kept != magnitude & __rounds_away(mode, x < 0)));
    return x < 0 ? -result : result;
}

#family
float __half_value(ushort bits)
{
#if FP16 && __HALF_DENORMALS
    return as_half(bits);
#else
    float denormal = (float)(bits & 0x3ff) * 0x1p-24f;
    denormal = as_float(as_uint(denormal) | (uint)(bits & 0x8000) << 16);
    float normal = __ir_unpack_half((uint)bits);
    return bits & 0x7c00 ? normal : denormal;
#endif
}

ushort __half_bits(float x, int mode)
{
#if FP16 && __HALF_DENORMALS && __HALF_ROUNDS_TO_EVEN
    if (mode == __NEAREST)
        return as_ushort((half)x);
#endif
    return __round_to_half(as_uint(x), mode);
}

ushort __half_bits(double x, int mode)
{
    return __round_to_half(__float_rounded_to_odd(as_ulong(x)), mode);
}

// Rounds the float with these bits.
ushort __round_to_half(uint bits, int mode)
{
    uint magnitude = bits & 0x7fffffff;
    int exponent = magnitude >> 23;
    // The result is `aligned >> shift`: 13 bits go from a normal half, and more from a denormal.
    uint shift = clamp(126 - exponent, 13, 31);
    uint denormal = magnitude & 0x7fffff | (exponent ? 0x800000 : 0);
    uint aligned = exponent > 112 ? magnitude - (112 << 23) : denormal;

    bool away = __rounds_away(mode, bits >> 31 != 0);
    uint lost = (1u << shift) - 1;
    uint increment = mode == __NEAREST ? lost / 2 + (aligned >> shift & 1) : away ? lost : 0;
    uint largest = mode == __NEAREST || away ? 0x7c00 : 0x7bff;
    uint finite = min((aligned + increment) >> shift, largest);
    uint special = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    return bits >> 16 & 0x8000 | (exponent == 255 ? special : finite);
}

// The bits of a float that rounds to the same half as the double with these bits, in every mode.
uint __float_rounded_to_odd(ulong bits)
{
    uint high = bits >> 32, magnitude = high & 0x7fffffff, inexact = (uint)bits != 0;
    uint finite = (clamp(magnitude, 897u << 20, 1150u << 20) - (896u << 20)) << 3;
    uint special = 0x7f800000 | magnitude & 0xfffff;
    uint result = magnitude >= 0x7ff00000 ? special : magnitude ? finite : 0;
    return high & 0x80000000 | result | inexact;
}

ushort __double_to_half(ulong x) { return __round_to_half(__float_rounded_to_odd(x), __NEAREST); }
