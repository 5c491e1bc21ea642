// Functions of reduced precision: those on `half`, and the `half_` and `native_` forms on `float`.

#family F in acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc \
    exp exp2 exp10 expm1 lgamma log log2 log10 log1p logb rsqrt sin sinh sinpi sqrt tan tanh \
    tanpi tgamma degrees radians
half F(half x) { return (half)F((float)x); }

#family F in atan2 atan2pi fmod hypot pow powr remainder
half F(half x, half y) { return (half)F((float)x, (float)y); }

#family F in ldexp pown rootn
half F(half x, int n) { return (half)F((float)x, n); }

#family F in __frexp __lgamma_r
half F(half x, private int *second) { return (half)F((float)x, second); }

#family
int ilogb(half x) { return ilogb((float)x); }

half smoothstep(half low, half high, half x)
{
    return smoothstep((float)low, (float)high, (float)x);
}

half __remquo(half x, half y, private int *quotient)
{
    return __remquo((float)x, (float)y, quotient);
}

half __sincos(half x, private half *cosine)
{
    float single;
    half sine = __sincos((float)x, &single);
    *cosine = single;
    return sine;
}

float native_sin(float x) { return __ir_sin(x); }
float native_cos(float x) { return __ir_cos(x); }
float native_tan(float x) { return __ir_sin(x) / __ir_cos(x); }
float native_exp(float x) { return __ir_exp2(x * M_LOG2E_F); }
float native_exp2(float x) { return __ir_exp2(x); }
float native_exp10(float x) { return __ir_exp2(x * __FLT_LOG2_10); }
float native_log(float x) { return __ir_log2(x) * M_LN2_F; }
float native_log2(float x) { return __ir_log2(x); }
float native_log10(float x) { return __ir_log2(x) * (M_LN2_F * M_LOG10E_F); }
float native_powr(float x, float y) { return __ir_exp2(y * __ir_log2(x)); }
float native_sqrt(float x) { return __ir_sqrt(x); }
float native_rsqrt(float x) { return __ir_inverse_sqrt(x); }
float native_recip(float x) { return 1 / x; }
float native_divide(float x, float y) { return x / y; }

// The `half_` forms promise a relative error and all special cases, which the instructions do not.
float half_recip(float x) { return __divide(1.0f, x); }
float half_divide(float x, float y) { return __divide(x, y); }
float half_powr(float x, float y) { return powr(x, y); }

#family F in cos exp exp2 exp10 log log2 log10 rsqrt sin sqrt tan
float half_##F(float x) { return F(x); }
