// Integer functions and bit operations, on scalars.

#family T in signed_integers
U abs(T x) { return x < 0 ? (U)-(U)x : (U)x; }
T min(T x, T y) { return __ir_smin(x, y); }
T max(T x, T y) { return __ir_smax(x, y); }

T add_sat(T x, T y)
{
    T sum = (U)x + (U)y;
    return ((sum ^ x) & (sum ^ y)) < 0 ? (x < 0 ? T_MIN : T_MAX) : sum;
}

T sub_sat(T x, T y)
{
    T difference = (U)x - (U)y;
    return ((x ^ y) & (x ^ difference)) < 0 ? (x < 0 ? T_MIN : T_MAX) : difference;
}

#family T in unsigned_integers
T abs(T x) { return x; }
T min(T x, T y) { return __ir_umin(x, y); }
T max(T x, T y) { return __ir_umax(x, y); }
T add_sat(T x, T y) { return x + min(y, (T)~x); }
T sub_sat(T x, T y) { return x - min(x, y); }

#family T in integers
U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }
T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
T clamp(T x, T lowest, T highest) { return min(max(x, lowest), highest); }
T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }

T rotate(T x, T count)
{
    return (U)x << (count & (T_BITS - 1)) | (U)x >> (-count & (T_BITS - 1));
}

T mul_hi(T x, T y)
{
#if T_BITS < 32
    return (W)x * (W)y >> T_BITS;
#elif T == int || T == long && INT64
    return __ir_smul_high(x, y);
#elif T == uint || INT64
    return __ir_umul_high(x, y);
#elif T == long
    return mul_hi((U)x, (U)y) - (x >> 63 & y) - (y >> 63 & x);
#else
    uint x_low = x, x_high = x >> 32, y_low = y, y_high = y >> 32;
    ulong first = __wide_product(x_high, y_low) + mul_hi(x_low, y_low);
    ulong second = __wide_product(x_low, y_high) + (uint)first;
    return __wide_product(x_high, y_high) + (first >> 32) + (second >> 32);
#endif
}

T mad_sat(T x, T y, T z)
{
#if T_BITS < 64
    return convert_##T##_sat((W)((W)x * (W)y + (W)z));
#else
    U low = (U)x * (U)y + (U)z;
    T high = mul_hi(x, y) + (low < (U)z);
#if T_SIGNED
    high += z >> 63;
    return high == (T)low >> 63 ? (T)low : high < 0 ? T_MIN : T_MAX;
#else
    return high ? T_MAX : low;
#endif
#endif
}

T popcount(T x)
{
#if T_BITS == 64
    return popcount((uint)x) + popcount((uint)(x >> 32));
#else
    return __ir_count_ones((uint)(U)x);
#endif
}

T clz(T x)
{
#if T_BITS == 64
    uint high = x >> 32;
    return clz(high ? high : (uint)x) + (high ? 0 : 32);
#else
    return T_BITS - 1 - __ir_highest_bit((uint)(U)x);
#endif
}

T __trailing_zeros(T x)
{
#if T_BITS == 64
    uint low = x;
    return __trailing_zeros(low ? low : (uint)(x >> 32)) + (low ? 0 : 32);
#else
    return min((uint)__ir_lowest_bit((uint)(U)x), (uint)T_BITS);
#endif
}

T bit_reverse(T x)
{
#if T_BITS == 64
    return upsample(bit_reverse((uint)x), bit_reverse((uint)(x >> 32)));
#else
    return (uint)__ir_reverse_bits((uint)x) >> (32 - T_BITS);
#endif
}

T bitfield_insert(T base, T field, uint offset, uint count)
{
    U mask = count ? (U)~(U)0 >> (T_BITS - count) << offset : 0;
    return base & ~mask | (U)field << offset & mask;
}

#family T in integers, F:RESULT in bitfield_extract_signed:I bitfield_extract_unsigned:U
RESULT F(T base, uint offset, uint count)
{
    RESULT topmost = (U)base << (T_BITS - offset - count);
    return count ? topmost >> (T_BITS - count) : 0;
}

#family T in integers if VERSION >= 200
T ctz(T x) { return __trailing_zeros(x); }

#family T in char uchar short ushort int uint
W upsample(T high, U low) { return (W)high << T_BITS | low; }

#family T in int uint
T mul24(T x, T y) { return (U)x * (U)y; }
T mad24(T x, T y, T z) { return (U)x * (U)y + (U)z; }

#family
ulong __wide_product(uint x, uint y) { return (ulong)x * y; }

// Dot products of four bytes.
#family RESULT:FIRST:SECOND:SIGNS in uint:uchar:uchar:uu int:char:char:ss int:char:uchar:su \
    int:uchar:char:us
RESULT dot(FIRST##4 x, SECOND##4 y)
{
    return dot_4x8packed_##SIGNS##_##RESULT(as_uint(x), as_uint(y));
}

RESULT dot_acc_sat(FIRST##4 x, SECOND##4 y, RESULT sum) { return add_sat(dot(x, y), sum); }

RESULT dot_4x8packed_##SIGNS##_##RESULT(uint x, uint y)
{
#if !DOT_PRODUCT
    int4 products = convert_int4(as_##FIRST##4(x)) * convert_int4(as_##SECOND##4(y));
    return products.x + products.y + products.z + products.w;
#elif SIGNS == uu
    return __ir_udot(x, y);
#elif SIGNS == ss
    return __ir_sdot(x, y);
#elif SIGNS == su
    return __ir_sudot(x, y);
#else
    return __ir_sudot(y, x);
#endif
}

RESULT dot_acc_sat_4x8packed_##SIGNS##_##RESULT(uint x, uint y, RESULT sum)
{
    return add_sat(dot_4x8packed_##SIGNS##_##RESULT(x, y), sum);
}
