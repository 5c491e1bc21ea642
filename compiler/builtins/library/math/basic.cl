// Math and common functions whose results are exact, or take a few plain operations.

#family F:OPERATION in fabs:fabs floor:floor ceil:ceil trunc:round_to_zero rint:round_to_even, \
    T in floats
T F(T x) { return __ir_##OPERATION(x); }

#family F:OPERATION in fmin:fmin fmax:fmax min:fmin max:fmax, T in floats
T F(T x, T y) { return __ir_##OPERATION(x, y); }

#family T in floats
T mad(T x, T y, T z) { return __ir_mul_add(x, y, z); }
T copysign(T x, T sign) { return as_##T((U)(__magnitude_bits(x) | as_##U(sign) & T_SIGN_BIT)); }
T fdim(T x, T y) { return x <= y ? (T)0 : x - y; }
T maxmag(T x, T y) { return __exceeds(x, y) ? x : __exceeds(y, x) ? y : fmax(x, y); }
T minmag(T x, T y) { return __exceeds(y, x) ? x : __exceeds(x, y) ? y : fmin(x, y); }

// Whether |x| > |y|, also for denormals that a comparison would flush.
bool __exceeds(T x, T y)
{
#if T_DENORMALS
    return fabs(x) > fabs(y);
#else
    return __magnitude_bits(x) > __magnitude_bits(y) & !isnan(x);
#endif
}

T nan(U code)
{
    U quiet = (U)1 << (T_FRACTION_BITS - 1);
    return as_##T((U)(T_INFINITY_BITS | quiet | code & (quiet - 1)));
}

// Adding exactly one half would carry the number just below it up to one.
T round(T x) { return trunc(x + copysign((T)0.5f - T_EPSILON / 4, x)); }

T __fract(T x, private T *whole)
{
    *whole = floor(x);
    T fraction = fmin(x - *whole, (T)1 - T_EPSILON / 2);
#if FINITE
    return fraction;
#else
    return isinf(x) | x == 0 ? copysign((T)0, x) : isnan(x) ? x : fraction;
#endif
}

T __modf(T x, private T *whole)
{
    *whole = trunc(x);
    return copysign(isinf(x) ? (T)0 : x - *whole, x);
}

T nextafter(T x, T toward)
{
    // As signed magnitudes, the bits order denormals even where arithmetic flushes them.
    I from = signbit(x) ? -(I)__magnitude_bits(x) : as_##I(x);
    I to = signbit(toward) ? -(I)__magnitude_bits(toward) : as_##I(toward);
    U next = as_##U(x) + ((from < to) == (from > 0) ? 1 : -1);
    T result = from ? as_##T(next) : copysign(as_##T((U)1), toward);
    return isunordered(x, toward) ? x + toward : from == to ? toward : result;
}

T clamp(T x, T lowest, T highest) { return fmin(fmax(x, lowest), highest); }
T mix(T x, T y, T amount) { return mad(y - x, amount, x); }
T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }
T sign(T x) { return x > 0 ? (T)1 : x < 0 ? (T)-1 : x == 0 ? x : (T)0; }

#family T in float double
T degrees(T x) { return x * T_DEGREES; }
T radians(T x) { return x * T_RADIANS; }

T smoothstep(T low, T high, T x)
{
    T t = clamp(__divide(x - low, high - low), (T)0, (T)1);
    return t * t * mad(t, (T)-2, (T)3);
}

// Only the last factor can make a denormal that matters, so there is one rounding.
T ldexp(T x, int exponent)
{
    int last = clamp(exponent, 1 - T_BIAS, T_BIAS);
    int middle = clamp(exponent - last, 1 - T_BIAS, T_BIAS);
    int first = clamp(exponent - last - middle, 1 - T_BIAS, T_BIAS);
    return x * __power_of_two_##T(first) * __power_of_two_##T(middle) * __power_of_two_##T(last);
}

// The exponent field of x, which is first scaled by 2^*scale if it is denormal.
int __normalised_field(private T *x, private int *scale)
{
    bool denormal = fabs(*x) < T_MIN;
    *x = denormal ? *x * 0x1p64f : *x;
    *scale = denormal ? 64 : 0;
    return (uint)(as_##U(*x) >> T_FRACTION_BITS) & (2 * T_BIAS + 1);
}

T __frexp(T x, private int *exponent)
{
    int scale, field = __normalised_field(&x, &scale);
    bool ordinary = (uint)(field - 1) < 2 * T_BIAS;
    *exponent = ordinary ? field - scale - (T_BIAS - 1) : 0;
    return as_##T(as_##U(x) - ((U)(ordinary ? field - (T_BIAS - 1) : 0) << T_FRACTION_BITS));
}

int ilogb(T x)
{
    int scale, field = __normalised_field(&x, &scale);
    return field > 2 * T_BIAS ? INT_MAX : field ? field - scale - T_BIAS : FP_ILOGB0;
}

T logb(T x)
{
    int scale, field = __normalised_field(&x, &scale);
    T exponent = field ? (float)(field - scale - T_BIAS) : -INFINITY;
    return field > 2 * T_BIAS ? fabs(x) : exponent;
}
