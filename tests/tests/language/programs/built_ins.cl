// The choice among a built-in's overloads, which SPIR-V makes by the instruction and not by types.
TEST
{
    int negative = zero - 2;
    uint large = negative;
    CHECK(min(negative, 1) == -2 && min(large, 1u) == 1 && abs(negative) == 2 && abs(large) == large);
    CHECK(mul_hi(negative, 4) == -1 && mul_hi(large, 4u) == 3 && clz((uchar)(1 + zero)) == 7);
    CHECK(upsample((char)negative, (uchar)1) == -511 && add_sat(large, 9u) == UINT_MAX && popcount(large) == 31);
    CHECK(all(clamp((int2)(negative, 9), 0, 5) == (int2)(0, 5)) && rotate(large, 1u) == 0xfffffffd);
    CHECK(convert_uchar_sat(negative) == 0 && convert_char_sat(large) == 127 && convert_long(large) > 0);
    CHECK(convert_int_rtp(1.25f + zero) == 2 && convert_uint_sat_rte(-1.5f + zero) == 0);
    CHECK(convert_float_rtz(large) == 0x1.fffffep31f && convert_float_rtn(negative) == -2);

    float nan = NAN + zero, one = 1 + zero;
    CHECK(isnan(nan) && !isless(nan, one) && isunordered(nan, one) && !islessgreater(nan, one) && signbit(-one));
    CHECK(all(isgreater((float2)(nan, 2), (float2)one) == (int2)(0, -1)) && fmod(-7 * one, 4) == -3);
    CHECK(dot((float4)one, (float4)(1, 2, 3, 4)) == 10 && all(fmax((float2)(nan, 3), one) == (float2)(1, 3)));
    int exponent;
    CHECK(frexp(12 * one, &exponent) == 0.75f && exponent == 4 && ldexp(one, 3) == 8);
    CHECK(shuffle((int4)(5, 6, 7, 8), (uint2)(3 + zero, 0)).x == 8 && select(1, 2, negative) == 2);

    ushort halves[8];
    vstore_half3_rtz((float3)(one, 2049, 3), 1, (half *)halves);
    CHECK(vload_half(4, (half *)halves) == 2048 && vload3(1, halves).x == 0x3c00);

    local int counter;
    counter = 5;
    CHECK(atomic_sub(&counter, 7) == 5 && atomic_max((local uint *)&counter, 3u) == large);
    CHECK(atomic_cmpxchg(&counter, -2, 4) == -2 && atomic_dec(&counter) == 4 && atomic_min(&counter, -9) == 3);
    CHECK(counter == -9 && get_global_size(0) == 1 && get_num_groups(2) == 1 && get_global_offset(1) == 0);
}
