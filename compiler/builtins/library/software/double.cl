// Doubles, passed as their bits, for devices that lack them. The passes call these by name.

#define __ONE_BITS 0x3ff0000000000000ul

ulong __soft_negate(ulong x) { return x ^ __DBL_SIGN_BIT; }
ulong __soft_fabs(ulong x) { return __magnitude(x); }
ulong __soft_subtract(ulong x, ulong y) { return __soft_add(x, __soft_negate(y)); }
ulong __soft_fma(ulong x, ulong y, ulong z) { return __integer_fma(x, y, z); }
ulong __soft_divide(ulong x, ulong y) { return __integer_divide(x, y); }
ulong __soft_sqrt(ulong x) { return __integer_sqrt(x); }
ulong __soft_rsqrt(ulong x) { return __integer_divide(__ONE_BITS, __integer_sqrt(x)); }

ulong __soft_add(ulong x, ulong y)
{
    bool swap = __magnitude(x) < __magnitude(y);
    ulong large = swap ? y : x, small = swap ? x : y;
    // Denormals need no normalising here: they have the last place of the smallest normal number.
    int high = max((int)(__magnitude(large) >> 52), 1);
    int low = max((int)(__magnitude(small) >> 52), 1);
    ulong first = (__magnitude(large) - ((ulong)(high - 1) << 52)) << 9;
    ulong second = __shift_sticky((__magnitude(small) - ((ulong)(low - 1) << 52)) << 9, high - low);
    ulong sum = __negative(x ^ y) ? first - second : first + second;
    sum = __pack_double(__negative(sum ? large : x & y), sum, high - 1084);
    return high < 2047 ? sum : (x ^ y) == __DBL_SIGN_BIT ? __DBL_NAN_BITS : large;
}

ulong __soft_multiply(ulong x, ulong y)
{
    int x_exponent, y_exponent;
    ulong first = __unpack(x, &x_exponent) << 11, second = __unpack(y, &y_exponent) << 11;
    ulong product = mul_hi(first, second) | first * second != 0;
    product = __pack_double(__negative(x ^ y), product, x_exponent + y_exponent + 42);
    return __fma_specials(x, y, 0ul, product);
}

bool __soft_is_nan(ulong x) { return __magnitude(x) > __DBL_INFINITY_BITS; }
bool __soft_ordered(ulong x, ulong y) { return !__soft_is_nan(x) & !__soft_is_nan(y); }

// An integer that compares as the double does.
long __soft_rank(ulong x) { return __negative(x) ? -__magnitude(x) : x; }

int __soft_equal(ulong x, ulong y)
{
    return __soft_ordered(x, y) & __soft_rank(x) == __soft_rank(y);
}

int __soft_not_equal(ulong x, ulong y) { return !__soft_equal(x, y); }
int __soft_less(ulong x, ulong y) { return __soft_ordered(x, y) & __soft_rank(x) < __soft_rank(y); }
int __soft_less_equal(ulong x, ulong y) { return __soft_ordered(x, y) & !__soft_less(y, x); }
ulong __soft_fmin(ulong x, ulong y) { return __soft_is_nan(x) | __soft_less(y, x) ? y : x; }
ulong __soft_fmax(ulong x, ulong y) { return __soft_is_nan(x) | __soft_less(x, y) ? y : x; }

// Rounds to a whole number.
ulong __soft_round(ulong x, int mode)
{
    int exponent = (int)(__magnitude(x) >> 52) - 1023;
    bool away = __rounds_away(mode, __negative(x));
    bool to_one = mode == __NEAREST ? __magnitude(x) > 0x3fe0000000000000ul : away & x << 1 != 0;
    ulong below_one = x & __DBL_SIGN_BIT | (to_one ? __ONE_BITS : 0);

    ulong lost = 0xffffffffffffful >> exponent;
    ulong increment = mode == __NEAREST ? lost / 2 + (x >> (52 - exponent) & 1) : away ? lost : 0;
    return exponent < 0 ? below_one : exponent < 52 ? (x + increment) & ~lost : x;
}

#family F:DIRECTION in rint:__NEAREST trunc:__TOWARD_ZERO ceil:__UPWARD floor:__DOWNWARD
ulong __soft_##F(ulong x) { return __soft_round(x, DIRECTION); }

#family T:D:RESULT in float:double:ulong double:float:uint
RESULT __##T##_to_##D(U x)
{
    int exponent;
    ulong significand = __unpack(x, &exponent);
    bool is_nan = __magnitude(x) > T_INFINITY_BITS;
    exponent = __magnitude(x) == T_INFINITY_BITS ? 2 * D_BIAS : exponent;
    return is_nan ? D_NAN_BITS : __pack_##D(__negative(x), significand, exponent);
}

#family
ulong __ulong_to_double(ulong x) { return __pack_double(false, x, 0); }
ulong __long_to_double(long x) { return __pack_double(x < 0, abs(x), 0); }
ulong __double_to_ulong(ulong x) { return __double_to_long(x); }

long __double_to_long(ulong x)
{
    int exponent;
    ulong significand = __unpack(x, &exponent);
    ulong whole = exponent < 0 ? significand >> min(-exponent, 63) : significand << exponent;
    return __negative(x) ? -whole : whole;
}
