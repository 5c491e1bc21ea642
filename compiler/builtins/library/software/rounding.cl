// Floating-point arithmetic on integers, for what a device cannot do or does not round correctly.
//
// Numbers are passed as their bits. In between, they are significand * 2^exponent, where the
// significand's lowest bit is "sticky": it is set if anything was lost below it.

#define __FLT_NAN_BITS 0x7fc00000u
#define __DBL_NAN_BITS 0x7ff8000000000000ul

#family
ulong __shift_sticky(ulong x, int count)
{
    count = min(count, 63);
    return x >> count | (x >> count << count != x);
}

#family T in float double
bool __negative(U x) { return (I)x < 0; }
U __magnitude(U x) { return x & ~T_SIGN_BIT; }

// The significand, with its leading bit where a normal number has it. Zero's exponent is very low.
U __unpack(U x, private int *exponent)
{
    int field = __magnitude(x) >> T_FRACTION_BITS;
    U leading = (U)1 << T_FRACTION_BITS, fraction = x & (leading - 1);
    int shift = field ? 0 : (int)clz(fraction) - (T_BITS - T_MANT_DIG);
    *exponent = __magnitude(x) ? max(field, 1) - shift - T_BIAS - T_FRACTION_BITS : -8 * T_BIAS;
    return field ? fraction | leading : fraction << shift;
}

// Rounds to nearest even.
U __pack_##T(bool negative, ulong significand, int exponent)
{
    int zeros = clz(significand), field = exponent - zeros + 63 + T_BIAS;
    ulong kept = __shift_sticky(significand << zeros, 61 - T_FRACTION_BITS + max(1 - field, 0));
    U rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    // The leading bit adds one to the exponent field, and so may rounding.
    U bits = ((U)max(field - 1, 0) << T_FRACTION_BITS) + rounded;
    bits = !significand ? 0 : field > 2 * T_BIAS ? T_INFINITY_BITS : bits;
    return negative ? bits | T_SIGN_BIT : bits;
}

// Returns `result`, unless an operand of x * y + z is infinite or NaN.
U __fma_specials(U x, U y, U z, U result)
{
    U larger = max(__magnitude(x), __magnitude(y)), smaller = min(__magnitude(x), __magnitude(y));
    U infinity = (x ^ y) & T_SIGN_BIT | T_INFINITY_BITS;
    bool invalid = larger > T_INFINITY_BITS | smaller == 0 | z == (infinity ^ T_SIGN_BIT)
                   | __magnitude(z) > T_INFINITY_BITS;
    result = __magnitude(z) >= T_INFINITY_BITS ? z : result;
    return larger < T_INFINITY_BITS ? result : invalid ? T_NAN_BITS : infinity;
}

U __integer_fma(U x, U y, U z)
{
    int x_exponent, y_exponent, z_exponent;
    ulong first = __unpack(x, &x_exponent), second = __unpack(y, &y_exponent);
    ulong addend = (ulong)__unpack(z, &z_exponent) << (61 - T_FRACTION_BITS);
    z_exponent -= 61 - T_FRACTION_BITS;
#if T == float
    // Both terms now have their leading bit at 60 or 61.
    int product_exponent = x_exponent + y_exponent - 14;
    int exponent = max(product_exponent, z_exponent);
    long product = __shift_sticky(first * second << 14, exponent - product_exponent);
    addend = __shift_sticky(addend, exponent - z_exponent);
    long sum = (__negative(x ^ y) ? -product : product) + (__negative(z) ? -addend : addend);
    U result = __pack_float(sum ? sum < 0 : __negative((x ^ y) & z), abs(sum), exponent);
#else
    ulong2 product = (ulong2)(first * second << 20, mul_hi(first << 10, second << 10));
    int product_exponent = x_exponent + y_exponent + 44;
    int exponent = max(product_exponent, z_exponent);
    product = __wide_align(__negative(x ^ y), product, exponent - product_exponent);
    ulong2 sum = __wide_align(__negative(z), (ulong2)(0ul, addend), exponent - z_exponent);
    sum += product;
    sum.hi += sum.lo < product.lo;

    bool negative = sum.lo | sum.hi ? __negative(sum.hi) : __negative((x ^ y) & z);
    sum = __wide_align(negative, sum, 0);
    int excess = 64 - clz(sum.hi);
    U result = __pack_double(negative, __wide_align(false, sum, excess).lo, exponent - 64 + excess);
#endif
    return __fma_specials(x, y, z, result);
}

U __integer_divide(U x, U y)
{
    int x_exponent, y_exponent;
    U rest = __unpack(x, &x_exponent), divisor = __unpack(y, &y_exponent), quotient = 0;
    for (int bit = 0; bit < T_MANT_DIG + 2; bit++) {
        bool fits = rest >= divisor;
        quotient = quotient << 1 | fits;
        rest = (fits ? rest - divisor : rest) << 1;
    }
    U sign = (x ^ y) & T_SIGN_BIT, dividend = __magnitude(x);
    U result = __pack_##T(sign != 0, (ulong)(quotient << 1 | rest != 0),
                          x_exponent - y_exponent - T_MANT_DIG - 2);
    result = __magnitude(y) == T_INFINITY_BITS ? sign : result;
    result = dividend == T_INFINITY_BITS | divisor == 0 ? sign | T_INFINITY_BITS : result;
    bool indeterminate = dividend == __magnitude(y) & (dividend == 0 | dividend == T_INFINITY_BITS);
    return indeterminate | max(dividend, __magnitude(y)) > T_INFINITY_BITS ? T_NAN_BITS : result;
}

U __integer_sqrt(U x)
{
    int exponent;
    U rest = __unpack(x, &exponent), root = 0;
    exponent += T_FRACTION_BITS;
    rest <<= 2 + (exponent & 1);
    for (U bit = (U)4 << T_FRACTION_BITS; bit; bit >>= 1) {
        bool fits = rest >= 2 * root + bit;
        rest = (fits ? rest - 2 * root - bit : rest) << 1;
        root += fits ? bit : 0;
    }
    U result = __pack_##T(false, (ulong)(root << 1 | rest != 0), (exponent >> 1) - T_MANT_DIG - 2);
    return !__magnitude(x) | x == T_INFINITY_BITS ? x : x > T_INFINITY_BITS ? T_NAN_BITS : result;
}

#family
// Shifts a 128-bit number to the right, keeping a sticky bit, and then perhaps negates it.
ulong2 __wide_align(bool negate, ulong2 x, int count)
{
    ulong near = __shift_sticky(x.lo, count) | x.hi << 1 << (63 - count);
    ulong far = __shift_sticky(x.hi, count - 64) | x.lo != 0;
    x = count < 64 ? (ulong2)(near, x.hi >> count) : (ulong2)(far, 0ul);
    return negate ? (ulong2)(-x.lo, ~x.hi + (x.lo == 0)) : x;
}
