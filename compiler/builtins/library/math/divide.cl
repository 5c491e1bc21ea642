// Division, square roots, fma and remainders: the operations that Vulkan leaves inexact.

#family
half __divide(half x, half y) { return (half)((float)x / (float)y); }
double __divide(double x, double y) { return __rounded_divide(x, y); }

float __divide(float x, float y)
{
#if ROUNDED_DIVIDE
    return __rounded_divide(x, y);
#elif RELAXED || __FLT_EXACT_DIVIDE
    return x / y;
#else
    // The device multiplies by the reciprocal, which must be a normal number.
    float scale = fabs(y) > 0x1p126f ? 0.25f : 1.0f;
#if __FLT_DENORMALS
    scale = fabs(y) < FLT_MIN ? 0x1p24f : scale;
#endif
    return (x * scale) / (y * scale);
#endif
}

// Devices are slow at the roots of doubles, so those in the range of floats start from a float's.
bool __has_float_root(double x) { return (uint)(as_ulong(x) >> 32) - 0x39000000 < 0x0e000000; }

// One step of third order, from an estimate of 1 / sqrt(x) with this `error` in x * estimate^2.
double __refine_rsqrt(double estimate, double error)
{
    return mad(mad(error, 0.375, 0.5), error * estimate, estimate);
}

double __rsqrt_from_float(double x)
{
    double estimate = __ir_inverse_sqrt((float)x);
    return __refine_rsqrt(estimate, mad(-x, estimate * estimate, 1.0));
}

#family T in float double
T sqrt(T x)
{
#if T == double && T_FUSED && T_NATIVE && !SOFTWARE
    if (__has_float_root(x)) {
        T inverse = __rsqrt_from_float(x), root = x * inverse;
        return mad(mad(-root, root, x), 0.5 * inverse, root);
    }
#endif
#if T_EXACT_DIVIDE || T == float && !ROUNDED_DIVIDE
    return __ir_sqrt(x);
#elif T_FUSED
    bool tiny = x < 0x1p-40f;
    T scaled = tiny ? x * __power_of_two_##T(T_BIAS - 27) : x;
    T half_inverse = rsqrt(scaled) * 0.5f, root = scaled * half_inverse * 2;
    root = mad(mad(-root, root, scaled), half_inverse, root);
    // Tuckerman's test picks the nearest among three neighbours.
    T above = as_##T(as_##U(root) + 1), below = as_##T(as_##U(root) - 1);
    root = mad(-root, above, scaled) > 0 ? above : mad(-root, below, scaled) <= 0 ? below : root;
    root = tiny ? root * __power_of_two_##T((27 - T_BIAS) / 2) : root;
    return __vanishes(x) ? copysign((T)0, x) : x < 0 ? NAN : x < INFINITY ? root : x;
#else
    return as_##T(__integer_sqrt(as_##U(x)));
#endif
}

T rsqrt(T x)
{
#if T == float || SOFTWARE || !T_NATIVE
    return __ir_inverse_sqrt(x);
#else
    if (__has_float_root(x))
        return __rsqrt_from_float(x);
    T estimate = __ir_inverse_sqrt(x), error = mad(-x * estimate, estimate, 1.0);
    return fabs(error) < 1 ? __refine_rsqrt(estimate, error) : estimate;
#endif
}

T __rounded_divide(T x, T y)
{
#if T_EXACT_DIVIDE
    return x / y;
#else
#if T_FUSED
    T largest = __power_of_two_##T(T_BIAS / 2 - 2), smallest = __power_of_two_##T(2 - T_BIAS / 2);
    if (fabs(x) > smallest & fabs(x) < largest & fabs(y) > smallest & fabs(y) < largest) {
        T quotient = __quotient(x, y);
        quotient = mad(mad(-y, quotient, x), 1 / y, quotient);
        // Of this and its neighbour on the side of the truth, the nearer leaves the smaller rest.
        T rest = mad(-y, quotient, x);
        T neighbour = as_##T(as_##U(quotient) + (signbit(rest) == signbit(x) ? 1 : -1));
        return fabs(mad(-y, neighbour, x)) < fabs(rest) ? neighbour : quotient;
    }
#endif
    return as_##T(__integer_divide(as_##U(x), as_##U(y)));
#endif
}

#family T:WIDER:WIDER_BITS in half:float:int float:double:long double:double:long
T fma(T x, T y, T z)
{
#if T_FUSED || RELAXED
    return mad(x, y, z);
#elif T == half || T == float && __DBL_NATIVE
    // The product is exact in the wider type. Rounding the sum to odd avoids rounding twice.
    WIDER product = (WIDER)x * (WIDER)y, addend = z, sum = product + addend;
    WIDER share = sum - product, error = (product - (sum - share)) + (addend - share);
    WIDER_BITS odd = as_##WIDER_BITS(sum) - (signbit(error) != signbit(sum)) | 1;
    return (T)(fabs(error) > 0 ? as_##WIDER(odd) : sum);
#else
    return as_##T(__integer_fma(as_##U(x), as_##U(y), as_##U(z)));
#endif
}

// How many bits of a quotient one floating-point multiplication can estimate.
#define __FLT_DIGIT_BITS 18
#define __DBL_DIGIT_BITS 28

#family T in float double

// |x| modulo |y| with the low bits of the quotient, which is rounded down or to the nearest.
T __long_division(T x, T y, bool nearest, private uint *quotient)
{
    int exponent, divisor_exponent;
    I rest = __unpack(as_##U(x), &exponent), divisor = __unpack(as_##U(y), &divisor_exponent);
    // Working in halves of the divisor's last place admits an x just below y.
    int left = exponent - divisor_exponent + 1;
    divisor <<= 1;

    *quotient = 0;
    if (!isfinite(x) | isnan(y) | divisor == 0)
        return NAN;
    if (left < 0 | isinf(y))
        return fabs(x);

    // A digit may be off by one. The rest then lies within twice the divisor, on either side of
    // zero, so it does not matter that the terms which give it wrap around.
    T inverse = __quotient((T)1, (T)divisor);
    uint digits = 0;
    do {
        int bits = min(left, T_DIGIT_BITS);
        int digit = (T)rest * inverse * __power_of_two_##T(bits);
        rest = ((U)rest << bits) - (U)digit * (U)divisor;
        digits = (digits << bits) + digit;
        left -= bits;
    } while (left > 0);

    int correction = rest < -divisor ? -2 : rest < 0 ? -1 : rest >= divisor;
    rest -= correction * divisor;
    digits += correction;
    bool round_up = nearest & 2 * rest + (I)(digits & 1) > divisor;
    *quotient = digits + round_up;
    return ldexp((T)(round_up ? rest - divisor : rest), divisor_exponent - 1);
}

T fmod(T x, T y)
{
#if T_FUSED && T_NATIVE && !SOFTWARE
    // With a small quotient, one estimate of it is enough, and the rest is exact.
    if (fabs(x) < 0x1p20f * fabs(y) & fabs(y) > 0x1p-60f & fabs(y) < 0x1p60f) {
        int whole;
        T rest = mad(-__nearest(fabs(x), __quotient((T)1, fabs(y)), &whole), fabs(y), fabs(x));
        return fabs(x) < fabs(y) ? x : copysign(rest < 0 ? rest + fabs(y) : rest, x);
    }
#endif
    uint digits;
    return __flip_sign(__long_division(x, y, false, &digits), x);
}

T __remquo(T x, T y, private int *quotient)
{
    uint digits;
    T rest = __long_division(x, y, true, &digits);
    *quotient = signbit(x) != signbit(y) ? -(digits & 0x7f) : digits & 0x7f;
    return __flip_sign(rest, x);
}

T remainder(T x, T y)
{
    int quotient;
    return __remquo(x, y, &quotient);
}
