// Trigonometric functions and their inverses.
//
// An angle is reduced to a number of quarter turns and a rest between -pi/4 and pi/4.

// Up to here, three parts of pi are enough to reduce an angle.
#define __FLT_SHORT_REDUCTION 0x1p16f
#define __DBL_SHORT_REDUCTION 0x1p30

#family T in float double

// Payne and Hanek's reduction of a positive angle: only a window of the bits of 2 / pi affects
// the angle modulo a whole turn.
T __reduce_huge_angle(T x, private int *quarters)
{
    U significand = as_##U(x) << (T_BITS - T_MANT_DIG) | T_SIGN_BIT;
    significand >>= T_BITS - T_MANT_DIG;
    uint start = (as_##U(x) >> T_FRACTION_BITS) - T_BIAS - T_FRACTION_BITS + T_BITS - 2;
    uint index = start / T_BITS, shift = start % T_BITS;

    // From the lowest word up, leaving the two highest words of the product.
    U high = 0, low = 0, carry = 0, next = __two_over_pi_##T(index + 3);
    for (int word = 2; word >= 0; word--) {
        U current = __two_over_pi_##T(index + word);
        U window = current << shift | next >> 1 >> (T_BITS - 1 - shift);
        next = current;
        low = high;
        high = significand * window + carry;
        carry = mul_hi(significand, window) + (high < carry);
    }

    *quarters = (high + (T_SIGN_BIT >> 2)) >> (T_BITS - 2);
    U negative = (I)(high << 2) >> (T_BITS - 1);
    high = (high << 2 | low >> (T_BITS - 2)) ^ negative;
    low = low << 2 ^ negative;
    int zeros = clz(high | 1);
    U fraction = high << zeros | low >> 1 >> (T_BITS - 1 - zeros);
    U quarter_pi = 0xc90fdaa22168c235ul >> (64 - T_BITS);
    T rest = (T)mul_hi(fraction, quarter_pi) * __power_of_two_##T(1 - T_BITS - zeros);
    return negative ? -rest : rest;
}

// Reduces the magnitude of an angle. Infinities become NaN.
T __reduce_angle(T x, private int *quarters)
{
    x = fabs(x);
    if (x > T_SHORT_REDUCTION)
        return x < INFINITY ? __reduce_huge_angle(x, quarters) : (*quarters = 0, (T)NAN);
    T whole = __nearest(x, 2 * T_1_PI, quarters);
    T rest = __fused(whole, -0.5f * T_PI, x);
    rest = __fused(whole, -0.5f * T_PI_LOW, rest);
    return mad(whole, -0.5f * T_PI_LOWER, rest);
}

// The same for an angle in half turns, which is exact until the rest is turned into radians.
T __reduce_half_turns(T x, private int *quarters)
{
    x = fabs(x);
    x = x < 1 / T_EPSILON * 2 ? mad(trunc(x * 0.5f), (T)-2, x) : x * 0;
    return mad(__nearest(x, (T)2, quarters), (T)-0.5f, x) * T_PI;
}

T __sine(T rest, int quarters)
{
    T square = rest * rest;
    T sine = mad(__sin_polynomial(square) * square, rest, rest);
    T cosine = mad(__cos_polynomial(square), square, (T)1);
    return as_##T(as_##U(quarters & 1 ? cosine : sine) ^ (U)(quarters & 2) << (T_BITS - 2));
}

T __tangent(T rest, int quarters)
{
    T square = rest * rest, tangent = mad(__tan_polynomial(square) * square, rest, rest);
    return quarters & 1 ? __quotient((T)-1, tangent) : tangent;
}

T __sincos(T x, private T *cosine)
{
#if T == float && RELAXED
    *cosine = native_cos(x);
    return native_sin(x);
#else
    int quarters;
    T rest = __reduce_angle(x, &quarters);
    *cosine = __sine(rest, quarters + 1);
    return __flip_sign(__sine(rest, quarters), x);
#endif
}

T sin(T x)
{
    T cosine;
    return __sincos(x, &cosine);
}

T cos(T x)
{
    T cosine;
    __sincos(x, &cosine);
    return cosine;
}

T tan(T x)
{
#if T == float && RELAXED
    return native_tan(x);
#else
    int quarters;
    T rest = __reduce_angle(x, &quarters);
    return __flip_sign(__tangent(rest, quarters), x);
#endif
}

// The specification gives the signs of the zeros and poles of the next three.

T sinpi(T x)
{
    int quarters;
    T rest = __reduce_half_turns(x, &quarters), sine = __sine(rest, quarters);
    return __flip_sign(sine == 0 ? 0 : sine, x);
}

T cospi(T x)
{
    int quarters;
    T rest = __reduce_half_turns(x, &quarters), cosine = __sine(rest, quarters + 1);
    return cosine == 0 ? 0 : cosine;
}

T tanpi(T x)
{
    int quarters;
    T rest = __reduce_half_turns(x, &quarters), exact = quarters & 1 ? INFINITY : 0;
    return __flip_sign(rest != 0 ? __tangent(rest, quarters) : quarters & 2 ? -exact : exact, x);
}

// asin|x| for small x, else half of acos|x|.
T __asin_reduced(T x, bool small)
{
    T square = small ? x * x : mad(fabs(x), (T)-0.5f, (T)0.5f);
    T sine = small ? fabs(x) : __root(square);
    return fabs(x) > 1 ? NAN : mad(__asin_polynomial(square) * square, sine, sine);
}

// The arc tangent of a number between zero and one.
T __atan_reduced(T x)
{
    T square = x * x;
    return mad(__atan_polynomial(square) * square, x, x);
}

// The inverses give angles in radians, or in half turns: HALF is half a turn, LOW its rounding
// error, and UNIT one radian.
#family T in float double, UNITS:HALF:LOW:UNIT in "":T_PI:T_PI_LOW:1 pi:1:0:T_1_PI
T asin##UNITS(T x)
{
    bool small = fabs(x) < 0.5625f;
    T angle = __asin_reduced(x, small) * UNIT;
    return copysign(small ? angle : mad(angle, (T)-2, (T)HALF / 2) + (T)LOW / 2, x);
}

T acos##UNITS(T x)
{
    bool small = fabs(x) < 0.5625f;
    T angle = __asin_reduced(x, small) * UNIT;
    return small ? (T)HALF / 2 - copysign(angle, x) : x < 0 ? HALF - 2 * angle : 2 * angle;
}

T atan##UNITS(T x)
{
    bool steep = fabs(x) > 1;
    T inverse = __quotient((T)1, fmin(fabs(x), (T)0x1p100f));
    T angle = __atan_reduced(steep ? inverse : fabs(x)) * UNIT;
    return copysign(steep ? (T)HALF / 2 - (angle - (T)LOW / 2) : angle, x);
}

T atan2##UNITS(T y, T x)
{
    T across = fabs(x), up = fabs(y);
    T angle = __atan_reduced(__divide(fmin(across, up), fmax(across, up))) * UNIT;
    angle = __vanishes(up) & __vanishes(across) ? 0 : across == up ? (T)HALF / 4 : angle;
    angle = up > across ? (T)HALF / 2 - angle : angle;
    angle = signbit(x) ? HALF - angle : angle;
    return isunordered(x, y) ? NAN : copysign(angle, y);
}
