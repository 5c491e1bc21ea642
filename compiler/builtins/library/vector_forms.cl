// The vector forms of functions that act on each lane alone.

#set integer_unary = clz popcount bit_reverse
#set integer_binary = add_sat sub_sat hadd rhadd mul_hi rotate min max
#set integer_ternary = clamp mad_hi mad_sat
#set float_unary = acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi \
    erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt \
    sin sinh sinpi sqrt tan tanh tanpi tgamma trunc degrees radians sign
#set float_binary = atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow \
    powr remainder min max step
#set float_ternary = fma mad clamp mix smoothstep
#set fast_unary = cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan
#set fast_binary = divide powr

#family F in integer_unary, T in integers, N in vectors
Tn F(Tn x) { return (Tn)(LANES(F(x.LANE))); }
#family F in float_unary, T in floats, N in vectors
Tn F(Tn x) { return (Tn)(LANES(F(x.LANE))); }
#family PREFIX in half_ native_, F in fast_unary, N in vectors
floatn PREFIX##F(floatn x) { return (floatn)(LANES(PREFIX##F(x.LANE))); }
#family T in integers, N in vectors if VERSION >= 200
Tn ctz(Tn x) { return (Tn)(LANES(ctz(x.LANE))); }

#family F in integer_binary, T in integers, N in vectors
Tn F(Tn x, Tn y) { return (Tn)(LANES(F(x.LANE, y.LANE))); }
#family F in float_binary, T in floats, N in vectors
Tn F(Tn x, Tn y) { return (Tn)(LANES(F(x.LANE, y.LANE))); }
#family PREFIX in half_ native_, F in fast_binary, N in vectors
floatn PREFIX##F(floatn x, floatn y) { return (floatn)(LANES(PREFIX##F(x.LANE, y.LANE))); }

#family F in integer_ternary, T in integers, N in vectors
Tn F(Tn x, Tn y, Tn z) { return (Tn)(LANES(F(x.LANE, y.LANE, z.LANE))); }
#family F in float_ternary, T in floats, N in vectors
Tn F(Tn x, Tn y, Tn z) { return (Tn)(LANES(F(x.LANE, y.LANE, z.LANE))); }

// Forms whose types differ.

#family T in integers, N in vectors
Un abs(Tn x) { return (Un)(LANES(abs(x.LANE))); }
Un abs_diff(Tn x, Tn y) { return (Un)(LANES(abs_diff(x.LANE, y.LANE))); }

Tn bitfield_insert(Tn base, Tn field, uint offset, uint count)
{
    return (Tn)(LANES(bitfield_insert(base.LANE, field.LANE, offset, count)));
}

#family T in integers, N in vectors, \
    F:RESULT in bitfield_extract_signed:In bitfield_extract_unsigned:Un
RESULT F(Tn base, uint offset, uint count) { return (RESULT)(LANES(F(base.LANE, offset, count))); }

#family T in char uchar short ushort int uint, N in vectors
Wn upsample(Tn high, Un low) { return (Wn)(LANES(upsample(high.LANE, low.LANE))); }

#family T in int uint, N in vectors
Tn mul24(Tn x, Tn y) { return (Tn)(LANES(mul24(x.LANE, y.LANE))); }
Tn mad24(Tn x, Tn y, Tn z) { return (Tn)(LANES(mad24(x.LANE, y.LANE, z.LANE))); }

#family T in floats, N in vectors
intn ilogb(Tn x) { return (intn)(LANES(ilogb(x.LANE))); }
Tn nan(Un code) { return (Tn)(LANES(nan(code.LANE))); }

#family F in ldexp pown rootn, T in floats, N in vectors
Tn F(Tn x, intn k) { return (Tn)(LANES(F(x.LANE, k.LANE))); }

// Forms with a second result.

#family F:SECOND in fract:T modf:T sincos:T frexp:int lgamma_r:int, T in floats, N in widths, \
    SPACE in writable_spaces
Tn F(Tn x, SPACE SECOND##N *second)
{
    SECOND lanes[N];
    Tn first = (Tn)(LANES(__##F(x.LANE, &lanes[LANE])));
    *second = (SECOND##N)(LANES(lanes[LANE]));
    return first;
}

#family T in floats, N in widths, SPACE in writable_spaces
Tn remquo(Tn x, Tn y, SPACE intn *quotient)
{
    int lanes[N];
    Tn rest = (Tn)(LANES(__remquo(x.LANE, y.LANE, &lanes[LANE])));
    *quotient = (intn)(LANES(lanes[LANE]));
    return rest;
}

// Forms with scalars among the arguments.

#family F in min max, T in numbers, N in vectors
Tn F(Tn x, T y) { return F(x, (Tn)y); }
#family F in fmin fmax, T in floats, N in vectors
Tn F(Tn x, T y) { return F(x, (Tn)y); }
#family T in numbers, N in vectors
Tn clamp(Tn x, T lowest, T highest) { return clamp(x, (Tn)lowest, (Tn)highest); }

#family T in floats, N in vectors
Tn ldexp(Tn x, int k) { return ldexp(x, (intn)k); }
Tn mix(Tn x, Tn y, T amount) { return mix(x, y, (Tn)amount); }
Tn step(T edge, Tn x) { return step((Tn)edge, x); }
Tn smoothstep(T low, T high, Tn x) { return smoothstep((Tn)low, (Tn)high, x); }
