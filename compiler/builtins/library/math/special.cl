// The error and gamma functions.

// Where erf reaches one, erfc reaches zero, and gamma has overflowed or vanished.
#define __FLT_ERF_LIMIT 3.875f
#define __DBL_ERF_LIMIT 5.875
#define __FLT_ERFC_LIMIT 10.25f
#define __DBL_ERFC_LIMIT 27.5
#define __FLT_GAMMA_LIMIT 50.0f
#define __DBL_GAMMA_LIMIT 200.0

#family T in float double
T erf(T x)
{
    T magnitude = fabs(x);
    T small = __erf_polynomial(x * x) * x;
    T large = magnitude < T_ERF_LIMIT ? 1 - exp(__log_erfc_polynomial(magnitude - 1)) : 1;
    return copysign(magnitude >= 1 ? large : small, x);
}

T erfc(T x)
{
    T magnitude = __limit(fabs(x), T_ERFC_LIMIT), inverse = __quotient((T)1, magnitude + 3);
    T mapped = (magnitude - 3) * inverse;
    // One step of refinement, since the polynomial is steep.
    mapped = mad(mad(-mapped, magnitude, mad(mapped + 1, (T)-3, magnitude)), inverse, mapped);
    T gaussian = __exp_shifted(__exact_product(-magnitude, magnitude), 0);
    T result = __erfc_polynomial(mapped) * inverse * gaussian;
    return x < 0 ? 2 - result : result;
}

// Below 2.5, gamma(x) comes from gamma(1 + x - n), for the nearest whole number n. This is the
// factor between them, which multiplies if n is positive, and else divides.
T __gamma_steps(T x, T n)
{
    T negative = x * (n < 0 ? x + 1 : 1) * (n < -1 ? x + 2 : 1);
    return n > 1 ? x - 1 : n > 0 ? 1 : negative;
}

// What Stirling's formula lacks of log gamma(x), from 2.5 on.
T __stirling_rest(T x)
{
    T inverse = __quotient((T)1, fmin(x, (T)0x1p60f));
    return __stirling_polynomial(inverse * inverse) * inverse;
}

T tgamma(T x)
{
    T n = rint(x), magnitude = __limit(fabs(x), T_GAMMA_LIMIT), result;
    if (magnitude < 2.5f) {
        T inverse = mad(__gamma_polynomial(x - n), x - n, (T)1), steps = __gamma_steps(x, n);
        result = __divide(n > 0 ? steps : 1, n > 0 ? inverse : inverse * steps);
    } else {
        T##2 power = __pair_product(__extended_log(magnitude), magnitude - 0.5f);
        T##2 rest = __ordered_sum(-magnitude, __stirling_rest(magnitude));
        T##2 exponent = __ordered_sum(power.x, rest.x);
        exponent.y += power.y + rest.y;
        // Reflection multiplies by a large number, so the exponential must not underflow first.
        result = __exp_shifted(x < 0 ? -exponent : exponent, x < 0 ? 64 : 0) * T_SQRT_2PI;
        if (x < 0)
            result = __quotient(result, magnitude * sinpi(x)) * 0x1p-65f;
    }
    return x < 0 & x == n ? NAN : result;
}

T __lgamma_r(T x, private int *sign)
{
    T n = rint(x), rest = x - n, magnitude = fabs(x), result;
    if (magnitude < 2.5f) {
        T series = __gamma_polynomial(rest), inverse = mad(series, rest, (T)1);
        // Around the zeros at one and two, only the difference from one keeps its precision.
        if (n > 0)
            result = __log1p_shifted(__quotient(rest * (n - 1 - series), inverse), 0);
        else
            result = -log(fabs(__gamma_steps(x, n)) * inverse);
    } else {
        T small = T_LOG_SQRT_2PI - 0.5f + __stirling_rest(magnitude);
        result = mad(magnitude - 0.5f, log(magnitude) - 1, small);
        if (x < 0)
            result = -log(magnitude * fabs(sinpi(x)) * T_1_PI) - result;
    }
    bool pole = x <= 0 & x == n;
    *sign = pole ? 0 : x < 0 & floor(x * 0.5f) * 2 != floor(x) ? -1 : 1;
    return pole | isinf(x) ? INFINITY : result;
}

T lgamma(T x)
{
    int sign;
    return __lgamma_r(x, &sign);
}
