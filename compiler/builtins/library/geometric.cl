// Geometric functions.

#family T in floats, N in 1 2 3 4
T dot(Tn x, Tn y)
{
    T sum;
    LANES(sum = LANE ? mad(x.LANE, y.LANE, sum) : x.LANE * y.LANE);
    return sum;
}

#family T in floats
T##3 cross(T##3 x, T##3 y) { return mad(x.yzx, y.zxy, -(x.zxy * y.yzx)); }
T##4 cross(T##4 x, T##4 y) { return (T##4)(cross(x.xyz, y.xyz), (T)0); }

#family T in float double, N in 1 2 3 4
T __largest_magnitude(Tn x)
{
    T largest;
    LANES(largest = LANE ? fmax(largest, fabs(x.LANE)) : fabs(x.LANE));
    return largest;
}

// The length, without overflow or underflow on the way.
T __scaled_length(Tn x)
{
    T largest = __largest_magnitude(x);
    x *= __square_scale(largest, 1);
    return __root(dot(x, x)) * __square_scale(largest, -1);
}

T length(Tn x)
{
#if N == 1
    return fabs(x);
#elif RELAXED
    return __root(dot(x, x));
#else
#if SOFTWARE && T == float
    // Scaling doubles the latency, which a processor cannot hide, and few vectors need it.
    T square = dot(x, x);
    if (square >= 0x1p-100f & square <= FLT_MAX)
        return __root(square);
#endif
    return __scaled_length(x);
#endif
}

T distance(Tn x, Tn y) { return length(x - y); }

Tn normalize(Tn x)
{
#if !RELAXED
    T largest = __largest_magnitude(x);
    // The largest lane is brought to at least one, so no lane underflows before its result does.
    int field = min((int)(as_##U(largest) >> T_FRACTION_BITS), 2 * T_BIAS - 1);
    if (isinf(largest))
        x = (Tn)(LANES(isinf(x.LANE) ? copysign((T)1, x.LANE) : 0 * x.LANE));
    else
        x *= __power_of_two_##T(T_BIAS - field);
#endif
    T square = dot(x, x);
    return x * (square == 0 ? 1 : rsqrt(square));
}

#family N in 1 2 3 4
half length(halfn x) { return fast_length(convert_##floatn(x)); }
half distance(halfn x, halfn y) { return fast_distance(convert_##floatn(x), convert_##floatn(y)); }
halfn normalize(halfn x) { return convert_##halfn(normalize(convert_##floatn(x))); }

float fast_length(floatn x) { return __root(dot(x, x)); }
float fast_distance(floatn x, floatn y) { return fast_length(x - y); }

floatn fast_normalize(floatn x)
{
    float square = dot(x, x);
    return x * (square == 0 ? 1 : rsqrt(square));
}
