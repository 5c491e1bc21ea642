// Powers and roots. A power multiplies the error of its logarithm, so that is held as a pair.

// The range in which squares can be added safely, and the factors that bring numbers into it.
#define __FLT_SQUARE_LIMIT 50
#define __FLT_SQUARE_SHRINK 70
#define __FLT_SQUARE_GROW 100
#define __DBL_SQUARE_LIMIT 400
#define __DBL_SQUARE_SHRINK 600
#define __DBL_SQUARE_GROW 700

#family T in float double

// The logarithm of x >= 0. When it is infinite, only the high lane has meaning.
T##2 __extended_log(T x)
{
    int exponent;
    T f = __log_reduce(x, &exponent), whole = exponent;

    // log(1 + f) is 2 atanh(s), for s = f / (2 + f).
    T##2 divisor = __ordered_sum((T)2, f);
    T inverse = __quotient((T)1, divisor.x), s = f * inverse;
    T s_low = mad(-s, divisor.y, __fused(-s, divisor.x, f)) * inverse;
    T square = s * s, series = __extended_log_polynomial(square);

    T##2 sum = __ordered_sum(whole * T_LN2_HEAD, 2 * s);
    T low = mad(whole, T_LN2_TAIL, mad(2 * s_low, 1 + square, sum.y));
#if T == float
    low = mad(mad(series, square, T_TWO_THIRDS), square * s, low);
#else
    T##2 factor = __ordered_sum(T_TWO_THIRDS, mad(series, square, T_TWO_THIRDS_LOW));
    T##2 term = __pair_product(__pair_product(__exact_product(s, s), s), factor);
    sum = __ordered_sum(sum.x, term.x);
    low += sum.y + term.y;
#endif
    sum = __ordered_sum(sum.x, low);
    return (T##2)(__log_specials(x, sum.x), sum.y);
}

// |x|^y, which is NaN wherever y * log|x| is.
T __power(T x, T y)
{
#if T == float && RELAXED
    return exp2(y * log2(fabs(x)));
#else
    return __exp_shifted(__pair_product(__extended_log(fabs(x)), y), 0);
#endif
}

T powr(T x, T y) { return x < 0 ? NAN : __power(x, y); }

T pow(T x, T y)
{
    // The square is the commonest power. For a constant exponent, only one side remains.
    if (y == 2)
        return x * x;
    T magnitude = __power(x, y);
    if (x > 0 & isfinite(x) & isfinite(y))
        return magnitude;
    T parity = fabs(mad(trunc(y * 0.5f), (T)-2, y));
    T result = parity == 1 ? __flip_sign(magnitude, x) : magnitude;
    result = x < 0 & x > -INFINITY & trunc(y) != y ? NAN : result;
    return y == 0 | x == 1 | x == -1 & isinf(y) ? 1 : result;
}

T pown(T x, int n)
{
#if T == float
    // A float cannot hold every int.
    T##2 power = __ordered_sum((T)(n & ~0xff), (T)(n & 0xff));
    T magnitude = __exp_shifted(__pair_product(__extended_log(fabs(x)), power), 0);
#else
    T magnitude = __power(x, (T)n);
#endif
    return n == 0 ? 1 : n & 1 ? __flip_sign(magnitude, x) : magnitude;
}

T rootn(T x, int n)
{
    T##2 logarithm = __extended_log(fabs(x));
    T degree = n, inverse = __quotient((T)1, degree), high = logarithm.x * inverse;
    T low = (__fused(-high, degree, logarithm.x) + logarithm.y) * inverse;
    T magnitude = __exp_shifted((T##2)(high, low), 0);
    return n & 1 ? __flip_sign(magnitude, x) : n == 0 | x < 0 ? NAN : magnitude;
}

T cbrt(T x)
{
#if T == float
    T scaled = fabs(x) * (fabs(x) < 1 ? 0x1p48f : 0x1p-48f);
    T factor = fabs(x) < 1 ? 0x1p-16f : 0x1p16f;
#else
    int exponent = ((int)(__magnitude_bits(x) >> T_FRACTION_BITS) - T_BIAS) / 3;
    T scaled = __scale(fabs(x), -3 * exponent), factor = __power_of_two_##T(exponent);
#endif
    // Newton's method, with the slope that a single-precision estimate gives.
    float estimate = __ir_exp2(__ir_log2((float)scaled) * (-2.0f / 3));
    T root = scaled * estimate, slope = estimate * (1.0f / 3);
    root = mad(mad(-root * root, root, scaled), slope, root);
#if T == double
    root = mad(mad(-root * root, root, scaled), slope, root);
    root = mad(mad(-root * root, root, scaled), slope, root);
#endif
    return scaled > 0 & isfinite(scaled) ? copysign(root * factor, x) : x * 0x1p-64f;
}

// A factor that makes it safe to add squares of numbers up to `largest`, to the power 1 or -1.
T __square_scale(T largest, int power)
{
    T shrink = __power_of_two_##T(-power * T_SQUARE_SHRINK);
    T grow = __power_of_two_##T(power * T_SQUARE_GROW);
    T scale = largest < __power_of_two_##T(-T_SQUARE_LIMIT) ? grow : 1;
    return largest > __power_of_two_##T(T_SQUARE_LIMIT) ? shrink : scale;
}

T hypot(T x, T y) { return isinf(x) | isinf(y) ? INFINITY : __scaled_length((T##2)(x, y)); }
