// Vector literals, components and operators.
TEST
{
    int4 v = (int4)(1, 2, 3, 4) + zero;
    CHECK(all(v.wzyx == (int4)(4, 3, 2, 1)) && all(v.xxy == (int3)(1, 1, 2)) && v.hi.lo == 3);
    int16 wide = (int16)(v, v.odd, 9, (int8)(0), v.x);
    CHECK(wide.s4 == 2 && wide.s6 == 9 && wide.sF == 1 && all(wide.even.lo == (int4)(1, 3, 2, 9)));
    v.xw = v.wx;
    v.hi.yx += (int2)(10, 20);
    v.y++;
    CHECK(all(v == (int4)(4, 3, 23, 11)));
    CHECK(all((v > 4) == (int4)(0, 0, -1, -1)) && all((!v) == 0) && all((v && (int4)(0, 1, 0, 1)) == (int4)(0, -1, 0, -1)));
    CHECK(all(((int4)(1, -1, 0, INT_MIN) ? v : 7) == (int4)(7, 3, 7, 11)));
    CHECK(all((int2)true == -1) && ((float2)(1.5f)).y == 1.5f && (uchar4)(1, 2, 3, 4).z == 3);

    uchar4 bytes = (uchar4)(250, 1, 2, 3) + (uchar)(10 + zero);
    CHECK(bytes.x == 4 && (bytes << 9).y == 22 && (-bytes).x == 252 && (~bytes).x == 251);
    CHECK(sizeof(bytes < bytes) == 4 && as_uint(bytes) == 0x0d0c0b04 && as_uchar8(0x0102030405060708L + zero).s1 == 7);
    long2 longs = (long2)(-9, 1L << 40) / (2 + zero);
    CHECK(longs.x == -4 && longs.y == 1L << 39 && (longs >> 65).x == -2);

    float3 three[2] = { (float3)(1, 2, 3), (float3)(4 + zero) };
    three[zero].zy = three[1].lo * three[0].xy;
    CHECK(all(three[0] == (float3)(1, 8, 4)) && three[zero].hi.x == 4 && as_int4(three[1]).z == 0x40800000);
    float2 mask = (float2)(NAN, 1 + zero);
    CHECK(all((mask != mask) == (int2)(-1, 0)) && all((mask < 2 ? 1.0f : 0.0f) == (float2)(0, 1)));
}
