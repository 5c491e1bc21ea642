// Arithmetic beyond a type's own precision, and scaling by powers of two.
//
// A pair, held in a two-lane vector, stands for the sum of its lanes; `.y` is much the smaller.

// Adding this rounds a number of moderate size to a whole one, and leaves that in the low bits.
#define __FLT_ROUNDER 0x1.8p23f
#define __DBL_ROUNDER 0x1.8p52

#family T in float double, NAME:TERMS in sin:T_SIN_TERMS cos:T_COS_TERMS tan:T_TAN_TERMS \
    asin:T_ASIN_TERMS atan:T_ATAN_TERMS sinh:T_SINH_TERMS tanh:T_TANH_TERMS exp:T_EXP_TERMS \
    expm1:T_EXPM1_TERMS log:T_LOG_TERMS extended_log:T_EXTENDED_LOG_TERMS erf:T_ERF_TERMS \
    log_erfc:T_LOG_ERFC_TERMS erfc:T_ERFC_TERMS gamma:T_GAMMA_TERMS stirling:T_STIRLING_TERMS
T __##NAME##_polynomial(T x)
{
#if T_NATIVE
    return HORNER(TERMS);
#else
    // A software operation is hundreds of instructions, so it should stand only once.
    constant T terms[] = {TERMS};
    T sum = terms[0];
    __attribute__((opencl_unroll_hint(1)))
    for (uint index = 1; index < sizeof terms / sizeof(T); index++)
        sum = mad(sum, x, terms[index]);
    return sum;
#endif
}

#family T in float double

// The whole number nearest to x * factor, both as a T and in `whole`.
T __nearest(T x, T factor, private int *whole)
{
    T shifted = mad(x, factor, T_ROUNDER);
    *whole = (uint)as_##U(shifted) - (uint)as_##U(T_ROUNDER);
    return shifted - T_ROUNDER;
}

// For exponents of normal numbers.
T __power_of_two_##T(int exponent) { return as_##T((U)(exponent + T_BIAS) << T_FRACTION_BITS); }

// x * 2^exponent, for x near one and exponents up to twice those of normal numbers.
T __scale(T x, int exponent)
{
    int first = exponent >> 1;
    return x * __power_of_two_##T(first) * __power_of_two_##T(exponent - first);
}

// Whether x is zero, or a denormal that the device may take for zero.
bool __vanishes(T x)
{
#if T_DENORMALS
    return x == 0;
#else
    return fabs(x) < T_MIN;
#endif
}

// Limits the magnitude of x, and keeps a NaN.
T __limit(T x, T limit) { return fabs(x) > limit ? copysign(limit, x) : x; }

// x, negated if `sign` has its sign bit set.
T __flip_sign(T x, T sign) { return as_##T(as_##U(x) ^ as_##U(sign) & T_SIGN_BIT); }

T __upper_half(T x) { return as_##T(as_##U(x) & ~(U)0 << (T_MANT_DIG + 1) / 2); }

T##2 __exact_product(T x, T y)
{
    T product = x * y;
#if T_FUSED
    return (T##2)(product, mad(x, y, -product));
#else
    T x_high = __upper_half(x), x_low = x - x_high;
    T y_high = __upper_half(y), y_low = y - y_high;
    T error = x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low;
    return (T##2)(product, error);
#endif
}

// x * y + z for finite numbers, without losing the low half of the product.
T __fused(T x, T y, T z)
{
#if T_FUSED
    return mad(x, y, z);
#else
    T##2 product = __exact_product(x, y);
    return product.x + z + product.y;
#endif
}

// The exact sum, where `larger` is zero or has at least the exponent of `smaller`.
T##2 __ordered_sum(T larger, T smaller)
{
    T sum = larger + smaller;
    return (T##2)(sum, smaller - (sum - larger));
}

T##2 __pair_product(T##2 x, T y)
{
    T##2 product = __exact_product(x.x, y);
    return (T##2)(product.x, mad(x.y, y, product.y));
}

T##2 __pair_product(T##2 x, T##2 y)
{
    T##2 product = __pair_product(x, y.x);
    return (T##2)(product.x, mad(x.x, y.y, product.y));
}

// x / y within 2.5 ULP, where y and its reciprocal are normal.
T __quotient(T x, T y)
{
#if T == float || T_EXACT_DIVIDE
    return x / y;
#else
    T reciprocal = 1 / y;
    reciprocal = mad(mad(-y, reciprocal, (T)1), reciprocal, reciprocal);
    T quotient = x * reciprocal;
    return mad(mad(-y, quotient, x), reciprocal, quotient);
#endif
}

// The square root within 3 ULP, whatever the build options.
T __root(T x)
{
#if T == float
    return __ir_sqrt(x);
#else
    return sqrt(x);
#endif
}
