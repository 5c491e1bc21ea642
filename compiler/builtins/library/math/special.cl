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

// For |x| < 8 and the nearest whole number n: the product that leads from gamma(1 + x - n) to
// gamma(x). It multiplies if n is positive, and else divides.
T __gamma_steps(T x, T n)
{
    T product = 1;
    for (T step = fmin(n, (T)1); step < fmax(n, (T)1); step++)
        product *= x - (n - step);
    return product;
}

T tgamma(T x)
{
    T n = rint(x), magnitude = fmin(fabs(x), T_GAMMA_LIMIT), result;
    if (magnitude < 8) {
        T inverse = mad(__gamma_polynomial(x - n), x - n, (T)1), steps = __gamma_steps(x, n);
        result = __divide(n > 0 ? steps : 1, n > 0 ? inverse : inverse * steps);
    } else {
        T##2 power = __pair_product(__extended_log(magnitude), magnitude - 0.5f);
        T##2 exponent = __ordered_sum(power.x, -magnitude);
        exponent.y += power.y;
        // Reflection multiplies by a large number, so the exponential must not underflow first.
        result = __exp_shifted(x < 0 ? -exponent : exponent, x < 0 ? 64 : 0);
        T series = __stirling_polynomial(__quotient((T)1, magnitude));
        T reflected = result * __quotient(T_PI, magnitude * series * sinpi(x)) * 0x1p-64f;
        result = x < 0 ? reflected : result * series;
    }
    return isnan(x) | x < 0 & x == n ? NAN : result;
}

T __lgamma_r(T x, private int *sign)
{
    T n = rint(x), rest = x - n, magnitude = fabs(x), result;
    if (magnitude < 8) {
        T series = __gamma_polynomial(rest), inverse = mad(series, rest, (T)1);
        T steps = fabs(__gamma_steps(x, n));
        // Around the zeros at one and two, only the difference from one keeps its precision.
        T less_one = __quotient(n == 1 ? -rest * series : rest * (1 - series), inverse);
        T ratio = log(n > 0 ? __quotient(steps, inverse) : steps * inverse);
        result = n <= 0 ? -ratio : n >= 3 ? ratio : rest == 0 ? 0 : log1p(less_one);
    } else {
        T series = __stirling_polynomial(__quotient((T)1, fmin(magnitude, (T)0x1p100f)));
        T factor = x < 0 ? series * magnitude * fabs(sinpi(x)) * T_1_PI : series;
        result = mad(magnitude - 0.5f, log(magnitude) - 1, log(factor) - 0.5f);
        result = x < 0 ? -result : result;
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
