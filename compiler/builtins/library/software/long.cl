// 64-bit division and conversions, for devices without such integers. The passes call these by name.

ulong __divide_ulong(ulong x, ulong y)
{
    if ((x | y) >> 32 == 0)
        return (uint)x / (uint)y;
    ulong quotient = 0;
    for (int shift = (int)clz(y | 1) - (int)clz(x); shift >= 0; shift--) {
        bool fits = x >= y << shift;
        x -= fits ? y << shift : 0;
        quotient = quotient << 1 | fits;
    }
    return quotient;
}

long __divide_long(long x, long y)
{
    ulong quotient = __divide_ulong(abs(x), abs(y));
    return (x ^ y) < 0 ? -quotient : quotient;
}

ulong __remainder_ulong(ulong x, ulong y) { return x - __divide_ulong(x, y) * y; }
long __remainder_long(long x, long y) { return x - (ulong)__divide_long(x, y) * y; }

// For drivers that round twice.
float __uint_to_float(uint x) { return (float)(int)(x >> 16) * 0x1p16f + (float)(int)(x & 0xffff); }

float __ulong_to_float(ulong x)
{
    // The top 31 bits with a sticky one round as the whole number does.
    int excess = max(33 - (int)clz(x), 0);
    return (float)(int)__shift_sticky(x, excess) * __power_of_two_float(excess);
}

float __long_to_float(long x)
{
    float magnitude = __ulong_to_float(abs(x));
    return x < 0 ? -magnitude : magnitude;
}

ulong __float_to_ulong(float x)
{
    float high = trunc(x * 0x1p-32f);
    return upsample((uint)high, (uint)(x - high * 0x1p32f));
}

long __float_to_long(float x)
{
    ulong magnitude = __float_to_ulong(fabs(x));
    return x < 0 ? -magnitude : magnitude;
}
