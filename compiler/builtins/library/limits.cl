// The limits of the arithmetic types, and mathematical constants.

#define CHAR_BIT 8
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL - 1)
#define ULONG_MAX 0xffffffffffffffffUL

#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN 2147483647

#define MAXFLOAT 0x1.fffffep127f
#define HUGE_VALF __builtin_inff()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_RADIX 2
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define M_E_F 2.7182818285f
#define M_LOG2E_F 1.4426950409f
#define M_LOG10E_F 0.4342944819f
#define M_LN2_F 0.6931471806f
#define M_LN10_F 2.3025850930f
#define M_PI_F 3.1415926536f
#define M_PI_2_F 1.5707963268f
#define M_PI_4_F 0.7853981634f
#define M_1_PI_F 0.3183098862f
#define M_2_PI_F 0.6366197724f
#define M_2_SQRTPI_F 1.1283791671f
#define M_SQRT2_F 1.4142135624f
#define M_SQRT1_2_F 0.7071067812f

#family if FP64
#define HUGE_VAL __builtin_inf()
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)
#define DBL_RADIX 2
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52

// Programs use these without checking for doubles, and the literals then have type float.
#family
#define M_E 2.718281828459045235360
#define M_LOG2E 1.442695040888963407360
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.302585092994045684018
#define M_PI 3.141592653589793238463
#define M_PI_2 1.570796326794896619231
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.128379167095512573896
#define M_SQRT2 1.414213562373095048802
#define M_SQRT1_2 0.707106781186547524401

#family if FP16
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1p-14h
#define HALF_EPSILON 0x1p-10h
#define M_E_H 2.718282h
#define M_LOG2E_H 1.442695h
#define M_LOG10E_H 0.434294h
#define M_LN2_H 0.693147h
#define M_LN10_H 2.302585h
#define M_PI_H 3.141593h
#define M_PI_2_H 1.570796h
#define M_PI_4_H 0.785398h
#define M_1_PI_H 0.318310h
#define M_2_PI_H 0.636620h
#define M_2_SQRTPI_H 1.128379h
#define M_SQRT2_H 1.414214h
#define M_SQRT1_2_H 0.707107h

#family if __FLT_FUSED
#define FP_FAST_FMAF 1
#family if __DBL_FUSED
#define FP_FAST_FMA 1

// The fields of each floating-point format, which templates reach as T_SIGN_BIT and so on.
#family
#define __HALF_SIGN_BIT 0x8000u
#define __HALF_INFINITY_BITS 0x7c00u
#define __HALF_FRACTION_BITS 10
#define __HALF_BIAS 15
#define __FLT_SIGN_BIT 0x80000000u
#define __FLT_INFINITY_BITS 0x7f800000u
#define __FLT_FRACTION_BITS 23
#define __FLT_BIAS 127
#define __DBL_SIGN_BIT 0x8000000000000000ul
#define __DBL_INFINITY_BITS 0x7ff0000000000000ul
#define __DBL_FRACTION_BITS 52
#define __DBL_BIAS 1023
