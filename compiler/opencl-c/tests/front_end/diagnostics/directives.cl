#if 1 +
#endif
#if 1 / 0
#else
#else
#endif
#define PAIR(a, b) a ## b
PAIR(1)
PAIR(+, /)
#define BAD(a, a)
#define WORSE(a) #b
#frobnicate
#line 100 "generated.cl"
#error stop "here"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma unrol
#ifdef OPEN
