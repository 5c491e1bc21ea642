// Exponentials, logarithms and hyperbolic functions.

// Beyond this, an exponential is zero or infinite even after a moderate scaling.
#define __FLT_EXP_LIMIT 170.0f
#define __DBL_EXP_LIMIT 1400.0

#family
// 2^(x * (high + low) + shift) on the device's own exponential. Only the whole part is limited,
// so the instruction itself deals with overflow, underflow and NaN. `low` must be positive.
float __device_exp2(float x, float high, float low, int shift)
{
    float rounder = __FLT_ROUNDER + (127 + shift);
    float shifted = clamp(mad(x, high, rounder), __FLT_ROUNDER + 1, __FLT_ROUNDER + 254);
    float fraction = mad(x, low, mad(x, high, rounder - shifted));
    return __ir_exp2(fraction) * as_float(as_uint(shifted) << 23);
}

#family T in float double

// e^x * 2^exponent, for |x| up to about ln(2) / 2.
T __exp_reduced(T x, int exponent)
{
    return __scale(mad(mad(__exp_polynomial(x), x, (T)1), x, (T)1), exponent);
}

// The rest of x after taking out `*exponent` times ln(2).
T __reduce_by_ln2(T x, private int *exponent)
{
    T whole = __nearest(x, T_LOG2E, exponent);
    return mad(whole, -T_LN2_TAIL, mad(whole, -T_LN2_HEAD, x));
}

// e^x * 2^shift.
T __exp_shifted(T x, int shift)
{
#if T == float && ACCURATE_EXP2 && T_FUSED
    return __device_exp2(x, T_LOG2E, T_LOG2E_LOW, shift);
#else
    int exponent;
    T rest = __reduce_by_ln2(__limit(x, T_EXP_LIMIT), &exponent);
    return __exp_reduced(rest, exponent + shift);
#endif
}

// The same for a pair, whose low lane does not count when the high one is out of range.
T __exp_shifted(T##2 x, int shift)
{
#if T == float && ACCURATE_EXP2 && T_FUSED
    // The correction moves the result by hundreds of ULP, so it must not follow an overflow or an
    // underflow.
    T high = x.x + (x.x < -80.0f ? 0x1p-14f : -0x1p-14f), low = x.x - high + x.y;
    return __exp_shifted(high, shift) * (fabs(high) < T_EXP_LIMIT ? 1 + low : 1);
#else
    int exponent;
    T rest = __reduce_by_ln2(__limit(x.x, T_EXP_LIMIT), &exponent);
    return __exp_reduced(fabs(x.x) < T_EXP_LIMIT ? rest + x.y : rest, exponent + shift);
#endif
}

T exp(T x)
{
#if T == float && ACCURATE_EXP2 && RELAXED
    return native_exp(x);
#else
    return __exp_shifted(x, 0);
#endif
}

T exp2(T x)
{
#if T == float && ACCURATE_EXP2 && RELAXED || T == float && ACCURATE_EXP2 && !T_DENORMALS
    return native_exp2(x);
#else
    int exponent;
    x = __limit(x, T_EXP_LIMIT);
    T rest = x - __nearest(x, (T)1, &exponent);
    return __exp_reduced(rest * T_LN2, exponent);
#endif
}

T exp10(T x)
{
#if T == float && RELAXED
    return native_exp10(x);
#elif T == float && ACCURATE_EXP2 && T_FUSED
    return __device_exp2(x, T_LOG2_10, T_LOG2_10_LOW, 0);
#else
    int exponent;
    x = __limit(x, T_EXP_LIMIT * 0.375f);
    T whole = __nearest(x, T_LOG2_10, &exponent);
    T rest = mad(whole, -T_LOG10_2_TAIL, mad(whole, -T_LOG10_2_HEAD, x));
    return __exp_reduced(rest * T_LN10, exponent);
#endif
}

T expm1(T x)
{
    // The upper limit overflows, but only in the last step.
    int exponent;
    T limited = clamp(x, (T)-40, (T_BIAS + 1.25f) * T_LN2);
    T rest = __reduce_by_ln2(limited, &exponent);
    // Reducing a small number would only lose bits to cancellation.
    bool small = !(fabs(x) >= 0.41f);
    rest = small ? x : rest;
    T series = mad(__expm1_polynomial(rest) * rest, rest, rest);
    T half_power = __power_of_two_##T(exponent - 1);
    return small ? copysign(series, x) : mad(series, half_power, half_power - 0.5f) * 2;
}

// For positive x = (1 + f) * 2^exponent, returns f, with 1 + f between sqrt(1/2) and sqrt(2).
T __log_reduce(T x, private int *exponent)
{
#if T_DENORMALS
    bool denormal = x < T_MIN;
    x = denormal ? x * 0x1p64f : x;
#else
    bool denormal = false;
#endif
    int found = (I)(as_##U(x) - as_##U(T_SQRT1_2)) >> T_FRACTION_BITS;
    *exponent = denormal ? found - 64 : found;
    return as_##T(as_##U(x) - ((U)found << T_FRACTION_BITS)) - 1;
}

// log(1 + f) - f, for an f from the function above.
T __log_tail(T f)
{
#if T == float
    return __log_polynomial(f) * f * f;
#else
    // log(1 + f) is 2 atanh(s), and 2 s is f - s f.
    T s = __quotient(f, 2 + f), square = s * s;
    return s * mad(__log_polynomial(square), square, -f);
#endif
}

// Returns `result`, unless the logarithm of x is infinite or undefined.
T __log_specials(T x, T result)
{
#if FINITE
    return __vanishes(x) ? (T)-INFINITY : result;
#else
    return __vanishes(x) ? (T)-INFINITY : x < 0 ? (T)NAN : x < INFINITY ? result : x;
#endif
}

#family T in float double, F in log log2 log10
T F(T x)
{
#if T == float && RELAXED && !SOFTWARE
    return native_##F(x);
#else
    int exponent;
    T f = __log_reduce(x, &exponent), tail = __log_tail(f), whole = exponent;
#if F == log
    return __log_specials(x, mad(whole, T_LN2, f + tail));
#elif F == log2
    return __log_specials(x, whole + mad(f, T_LOG2E, tail * T_LOG2E));
#else
    T small = mad(whole, T_LOG10_2_TAIL, mad(f, T_LOG10E_LOW, tail * T_LOG10E));
    return __log_specials(x, mad(whole, T_LOG10_2_HEAD, mad(f, T_LOG10E, small)));
#endif
#endif
}

#family T in float double

// log(1 + x) + shift * log(2), for finite x > -1.
T __log1p_shifted(T x, int shift)
{
    int exponent = (I)(as_##U(1 + x) - as_##U(T_SQRT1_2)) >> T_FRACTION_BITS;
    // Scaling x and one separately keeps the bits that their sum has lost.
    U scale = (U)exponent << T_FRACTION_BITS;
    T f = as_##T(as_##U(x) - scale) + mad(as_##T(as_##U((T)4) - scale), (T)0.25f, (T)-1);
    return mad((T)(exponent + shift), T_LN2, f + __log_tail(f));
}

T log1p(T x) { return copysign(__log_specials(1 + x, __log1p_shifted(x, 0)), x); }

T sinh(T x)
{
    T square = x * x, half_exp = __exp_shifted(fabs(x), -1);
    T small = mad(__sinh_polynomial(square) * square, x, x);
    T large = half_exp - __quotient((T)0.25f, fmin(half_exp, (T)0x1p60f));
    return copysign(square < 1 ? small : large, x);
}

T cosh(T x)
{
    T half_exp = __exp_shifted(fabs(x), -1);
    return half_exp + __quotient((T)0.25f, fmin(half_exp, (T)0x1p60f));
}

T tanh(T x)
{
    T square = x * x, small = mad(__tanh_polynomial(square) * square, x, x);
    T large = 1 - __quotient((T)2, exp(2 * fmin(fabs(x), (T)32)) + 1);
    return copysign(fabs(x) >= 0.625f ? large : small, x);
}

// For huge arguments, the next two are log(2 x).

T asinh(T x)
{
    T magnitude = fabs(x), square = x * x;
    bool huge = magnitude > 0x1p60f;
    T excess = magnitude + __quotient(square, 1 + __root(1 + square));
    T result = __log1p_shifted(huge ? magnitude : excess, (int)huge);
    return isfinite(x) ? copysign(result, x) : x;
}

T acosh(T x)
{
    bool huge = x > 0x1p60f;
    T less = x - 1, excess = less + __root(mad(less, less, 2 * less));
    T result = __log1p_shifted(huge ? x : excess, (int)huge);
    return x < 1 ? NAN : isfinite(x) ? result : x;
}

T atanh(T x)
{
    T magnitude = fabs(x);
    T result = 0.5f * __log1p_shifted(__quotient(2 * magnitude, 1 - magnitude), 0);
    return copysign(magnitude < 1 ? result : magnitude == 1 ? (T)INFINITY : (T)NAN, x);
}
