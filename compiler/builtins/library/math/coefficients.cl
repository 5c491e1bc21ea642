// Written by generate_coefficients.py. Change that script, not this file.
// The terms of a polynomial start with the highest power.

#define __FLT_PI (0x1.921fb6p+1f)
#define __FLT_PI_LOW (-0x1.777a5cp-24f)
#define __FLT_PI_LOWER (-0x1.ee59dap-49f)
#define __FLT_1_PI (0x1.45f306p-2f)
#define __FLT_RADIANS (0x1.1df46ap-6f)
#define __FLT_DEGREES (0x1.ca5dc2p+5f)
#define __FLT_SQRT_2PI (0x1.40d932p+1f)
#define __FLT_LOG_SQRT_2PI (0x1.d67f1cp-1f)
#define __FLT_SQRT1_2 (0x1.6a09e6p-1f)
#define __FLT_TWO_THIRDS (0x1.555556p-1f)
#define __FLT_TWO_THIRDS_LOW (-0x1.555556p-26f)
#define __FLT_LN2 (0x1.62e43p-1f)
#define __FLT_LN2_HEAD (0x1.62e4p-1f)
#define __FLT_LN2_TAIL (0x1.7f7d1cp-20f)
#define __FLT_LN10 (0x1.26bb1cp+1f)
#define __FLT_LOG2E (0x1.715476p+0f)
#define __FLT_LOG2E_LOW (0x1.4ae0cp-26f)
#define __FLT_LOG10E (0x1.bcb7b2p-2f)
#define __FLT_LOG10E_LOW (-0x1.5b235ep-27f)
#define __FLT_LOG2_10 (0x1.a934fp+1f)
#define __FLT_LOG2_10_LOW (0x1.2f346ep-24f)
#define __FLT_LOG10_2_HEAD (0x1.3442p-2f)
#define __FLT_LOG10_2_TAIL (-0x1.95ec1p-19f)

// The bits of 2 / pi, starting with a word for the whole part.
uint __two_over_pi_float(uint index)
{
    constant uint words[] = {
        0x00000000, 0xa2f9836e, 0x4e441529,
        0xfc2757d1, 0xf534ddc0, 0xdb629599,
        0x3c439041, 0xfe5163ab
    };
    return words[index];
}

// sin(x) = x + x^3 P(x^2)
// P is within 0.074 roundings on [0, 0.64].
#define __FLT_SIN_TERMS \
    -0x1.99024ep-13f, 0x1.11067ap-7f, -0x1.555544p-3f

// tan(x) = x + x^3 P(x^2)
// P is within 0.399 roundings on [0, 0.64].
#define __FLT_TAN_TERMS \
    0x1.4040a6p-7f, 0x1.42f71ap-9f, 0x1.96f622p-6f, \
    0x1.b49baap-5f, 0x1.1134f2p-3f, 0x1.5554bcp-2f

// asin(x) = x + x^3 P(x^2)
// P is within 0.420 roundings on [0, 0.316406].
#define __FLT_ASIN_TERMS \
    0x1.a36c0cp-5f, 0x1.2f59p-6f, 0x1.7e75p-5f, \
    0x1.329706p-4f, 0x1.555728p-3f

// atan(x) = x + x^3 P(x^2)
// P is within 0.280 roundings on [0, 1].
#define __FLT_ATAN_TERMS \
    0x1.7ed446p-9f, -0x1.0c2d16p-6f, 0x1.61fea6p-5f, \
    -0x1.35570ap-4f, 0x1.b4e15p-4f, -0x1.230aep-3f, \
    0x1.9978f4p-3f, -0x1.5554dcp-2f

// sinh(x) = x + x^3 P(x^2)
// P is within 0.396 roundings on [0, 1].
#define __FLT_SINH_TERMS \
    0x1.ab3c62p-13f, 0x1.10f77cp-7f, 0x1.555598p-3f

// tanh(x) = x + x^3 P(x^2)
// P is within 0.074 roundings on [0, 0.390625].
#define __FLT_TANH_TERMS \
    -0x1.75e202p-8f, 0x1.5226a8p-6f, -0x1.b83c5cp-5f, \
    0x1.110726p-3f, -0x1.555532p-2f

// cos(x) = 1 + x^2 P(x^2)
// P is within 0.751 roundings on [0, 0.64].
#define __FLT_COS_TERMS \
    -0x1.64019p-10f, 0x1.553cb6p-5f, -0x1.ffffaap-2f

// exp(x) = 1 + x + x^2 P(x)
// P is within 0.055 roundings on [-0.35, 0.35].
#define __FLT_EXP_TERMS \
    0x1.6a1aecp-10f, 0x1.123fb6p-7f, 0x1.555916p-5f, \
    0x1.55548ap-3f, 0x1.fffffcp-2f

// exp(x) = 1 + x + x^2 P(x)
// P is within 0.013 roundings on [-0.41, 0.41].
#define __FLT_EXPM1_TERMS \
    0x1.a0374ep-13f, 0x1.6dfbeap-10f, 0x1.111202p-7f, \
    0x1.555416p-5f, 0x1.555554p-3f, 0x1p-1f

// log(1 + x) = x + x^2 P(x)
// P is within 0.069 roundings on [-0.2929, 0.4143].
#define __FLT_LOG_TERMS \
    -0x1.3817b6p-4f, 0x1.0843e2p-3f, -0x1.0f39ep-3f, \
    0x1.227272p-3f, -0x1.542742p-3f, 0x1.99a3e6p-3f, \
    -0x1.000426p-2f, 0x1.55555p-2f, -0x1.fffff8p-2f

// 2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2)
// P is within 0.028 roundings on [0, 0.0295].
#define __FLT_EXTENDED_LOG_TERMS \
    0x1.2f5abep-2f, 0x1.997b1ap-2f

// erf(x) = x P(x^2)
// P is within 0.663 roundings on [0, 1].
#define __FLT_ERF_TERMS \
    -0x1.273fdp-11f, 0x1.4246dep-8f, -0x1.b5a35ep-6f, \
    0x1.ce0944p-4f, -0x1.812674p-2f, 0x1.20dd74p+0f

// erfc(1 + x) = exp(P(x))
// P is within 3.149 roundings on [0, 2.875].
#define __FLT_LOG_ERFC_TERMS \
    0x1.893978p-8f, -0x1.3b169ap-5f, -0x1.b02506p-1f, \
    -0x1.51c6ccp+1f, -0x1.d97fd4p+0f

// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 3)
// P is within 2.183 roundings on [-1, 0.55].
#define __FLT_ERFC_TERMS \
    0x1.80547ap-9f, -0x1.aaecc2p-10f, -0x1.b7bf2ap-6f, \
    0x1.ea09ep-4f, -0x1.3de9bep-2f, 0x1.2e311cp-1f, \
    -0x1.c44c4cp-1f, 0x1.12f22p+0f

// 1 / gamma(1 + x) = 1 + x P(x)
// P is within 0.238 roundings on [-0.5, 0.5].
#define __FLT_GAMMA_TERMS \
    -0x1.1c9206p-10f, 0x1.d1d528p-8f, -0x1.3bd88p-7f, \
    -0x1.598a7p-5f, 0x1.5512e8p-3f, -0x1.5817bep-5f, \
    -0x1.4fcf42p-1f, 0x1.2788dp-1f

// log gamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x
// P is within 0.170 roundings on [0, 0.16].
#define __FLT_STIRLING_TERMS \
    0x1.5b7ec6p-11f, -0x1.6ad4eap-9f, 0x1.555524p-4f

#define __DBL_PI (0x1.921fb54442d18p+1)
#define __DBL_PI_LOW (0x1.1a62633145c07p-53)
#define __DBL_PI_LOWER (-0x1.f1976b7ed8fbcp-109)
#define __DBL_1_PI (0x1.45f306dc9c883p-2)
#define __DBL_RADIANS (0x1.1df46a2529d39p-6)
#define __DBL_DEGREES (0x1.ca5dc1a63c1f8p+5)
#define __DBL_SQRT_2PI (0x1.40d931ff62706p+1)
#define __DBL_LOG_SQRT_2PI (0x1.d67f1c864beb5p-1)
#define __DBL_SQRT1_2 (0x1.6a09e667f3bcdp-1)
#define __DBL_TWO_THIRDS (0x1.5555555555555p-1)
#define __DBL_TWO_THIRDS_LOW (0x1.5555555555555p-55)
#define __DBL_LN2 (0x1.62e42fefa39efp-1)
#define __DBL_LN2_HEAD (0x1.62e42fefa38p-1)
#define __DBL_LN2_TAIL (0x1.ef35793c7673p-45)
#define __DBL_LN10 (0x1.26bb1bbb55516p+1)
#define __DBL_LOG2E (0x1.71547652b82fep+0)
#define __DBL_LOG2E_LOW (0x1.777d0ffda0d24p-56)
#define __DBL_LOG10E (0x1.bcb7b1526e50ep-2)
#define __DBL_LOG10E_LOW (0x1.95355baaafad3p-57)
#define __DBL_LOG2_10 (0x1.a934f0979a371p+1)
#define __DBL_LOG2_10_LOW (0x1.7f2495fb7fa6dp-53)
#define __DBL_LOG10_2_HEAD (0x1.34413509f78p-2)
#define __DBL_LOG10_2_TAIL (0x1.fef311f12b358p-46)

// The bits of 2 / pi, starting with a word for the whole part.
ulong __two_over_pi_double(uint index)
{
    constant ulong words[] = {
        0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0,
        0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
        0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
        0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
        0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea,
        0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab
    };
    return words[index];
}

// sin(x) = x + x^3 P(x^2)
// P is within 0.042 roundings on [0, 0.64].
#define __DBL_SIN_TERMS \
    0x1.5d6d74454f58p-33, -0x1.ae5de54bfbd91p-26, 0x1.71de34d40664fp-19, \
    -0x1.a01a019b56487p-13, 0x1.111111110f2aep-7, -0x1.5555555555545p-3

// tan(x) = x + x^3 P(x^2)
// P is within 0.204 roundings on [0, 0.64].
#define __DBL_TAN_TERMS \
    0x1.7dc302610917fp-16, -0x1.bb72b115cffa2p-15, 0x1.b63662d919c6p-14, \
    -0x1.68aa9911a2cbp-15, 0x1.376d272f4814ep-13, 0x1.c5f83d1f3ea5bp-13, \
    0x1.390df6be6bc75p-11, 0x1.7d3a092d0a1d2p-10, 0x1.d6dbff03f0c07p-9, \
    0x1.226dfe27a9681p-7, 0x1.664f4a6380dffp-6, 0x1.ba1ba1b070c76p-5, \
    0x1.111111111d9d3p-3, 0x1.555555555549fp-2

// asin(x) = x + x^3 P(x^2)
// P is within 0.411 roundings on [0, 0.316406].
#define __DBL_ASIN_TERMS \
    0x1.c74e353c345eep-5, -0x1.fc1fee84124c1p-5, 0x1.bc3311e7c0fb1p-5, \
    -0x1.7325ac5586effp-7, 0x1.f4532fac35cbbp-7, 0x1.57dcb0f98402bp-7, \
    0x1.ce3a0934878b6p-7, 0x1.1c184be464202p-6, 0x1.6e8f0086e8e9ep-6, \
    0x1.f1c6fa5edc4a3p-6, 0x1.6db6dbd32a62cp-5, 0x1.333333329b5b2p-4, \
    0x1.5555555555a4bp-3

// atan(x) = x + x^3 P(x^2)
// P is within 0.254 roundings on [0, 1].
#define __DBL_ATAN_TERMS \
    -0x1.53e4932f7d28ap-16, 0x1.d3b985be3a40ap-13, -0x1.312955d065853p-10, \
    0x1.f96b75d80e53dp-9, -0x1.2cf6c4aa70cf7p-7, 0x1.162bc51d1c0e4p-6, \
    -0x1.a72626dea2127p-6, 0x1.1715a52dc3266p-5, -0x1.4f44ff7056dfep-5, \
    0x1.7ee3e53533ed8p-5, -0x1.ad32b3d65ebe4p-5, 0x1.e17815536439ap-5, \
    -0x1.11089cce01c7fp-4, 0x1.3b12b2e05fc17p-4, -0x1.745d02300c467p-4, \
    0x1.c71c709e06cd5p-4, -0x1.2492491fa19dfp-3, 0x1.99999999840dfp-3, \
    -0x1.555555555544cp-2

// sinh(x) = x + x^3 P(x^2)
// P is within 0.001 roundings on [0, 1].
#define __DBL_SINH_TERMS \
    0x1.b4c75826e42c6p-41, 0x1.611a562608d74p-33, 0x1.ae64671b02e2cp-26, \
    0x1.71de3a465b3a7p-19, 0x1.a01a01a02899bp-13, 0x1.11111111110a6p-7, \
    0x1.5555555555556p-3

// tanh(x) = x + x^3 P(x^2)
// P is within 0.092 roundings on [0, 0.390625].
#define __DBL_TANH_TERMS \
    -0x1.0da778ad36c53p-16, 0x1.43914b663fc37p-14, -0x1.df558c97bd53ap-13, \
    0x1.3366154ba8d38p-11, -0x1.7d68a390fd8d5p-10, 0x1.d6cf2818a4a39p-9, \
    -0x1.226e162c4995ap-7, 0x1.664f477ade189p-6, -0x1.ba1ba1b5065f1p-5, \
    0x1.111111110accfp-3, -0x1.55555555554ffp-2

// cos(x) = 1 + x^2 P(x^2)
// P is within 0.716 roundings on [0, 0.64].
#define __DBL_COS_TERMS \
    0x1.1b6ad356134b6p-29, -0x1.27ded4f782788p-22, 0x1.a019f6fbf47dap-16, \
    -0x1.6c16c162bde73p-10, 0x1.555555554dbe3p-5, -0x1.fffffffffff7cp-2

// exp(x) = 1 + x + x^2 P(x)
// P is within 0.037 roundings on [-0.35, 0.35].
#define __DBL_EXP_TERMS \
    0x1.ad7bc3c81c779p-26, 0x1.28b1625eff535p-22, 0x1.71df2e531954fp-19, \
    0x1.a01995f2ebacdp-16, 0x1.a01a012348ea3p-13, 0x1.6c16c1859a8b8p-10, \
    0x1.11111111299b4p-7, 0x1.5555555550256p-5, 0x1.55555555554fp-3, \
    0x1.000000000000bp-1

// exp(x) = 1 + x + x^2 P(x)
// P is within 0.018 roundings on [-0.41, 0.41].
#define __DBL_EXPM1_TERMS \
    0x1.1ee6c7fabba46p-29, 0x1.afc24efcdcfc1p-26, 0x1.27e56e1ee427fp-22, \
    0x1.71ddb97ba3837p-19, 0x1.a01a013cd4bafp-16, 0x1.a01a01cb24018p-13, \
    0x1.6c16c16c36603p-10, 0x1.111111110acc2p-7, 0x1.55555555554dcp-5, \
    0x1.5555555555568p-3, 0x1p-1

// 2 atanh(x) = 2 x + x^3 P(x^2)
// P is within 0.011 roundings on [0, 0.0295].
#define __DBL_LOG_TERMS \
    0x1.2f16c60ff0f4cp-3, 0x1.39a01594db8acp-3, 0x1.74664e666e85cp-3, \
    0x1.c71c51c212becp-3, 0x1.24924942436cdp-2, 0x1.999999997f84fp-2, \
    0x1.5555555555593p-1

// 2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2)
// P is within 0.000 roundings on [0, 0.0295].
#define __DBL_EXTENDED_LOG_TERMS \
    0x1.0e534cad4de4cp-3, 0x1.0f7e2c627dba9p-3, 0x1.3b1efe8c36368p-3, \
    0x1.745ce98030559p-3, 0x1.c71c722e7cf88p-3, 0x1.249249245716ep-2, \
    0x1.9999999999b36p-2

// erf(x) = x P(x^2)
// P is within 3.444 roundings on [0, 1].
#define __DBL_ERF_TERMS \
    0x1.433e55a9e8deap-27, -0x1.45f078f7ef77dp-23, 0x1.b5c469c5fdb4ap-20, \
    -0x1.f465fb8dff058p-17, 0x1.f99bf4a873b11p-14, -0x1.c02d64f675757p-11, \
    0x1.565bcaeed1459p-8, -0x1.b82ce3016dbap-6, 0x1.ce2f219ffbce5p-4, \
    -0x1.812746b0372b3p-2, 0x1.20dd750429b6bp+0

// erfc(1 + x) = exp(P(x))
// P is within 2.126 roundings on [0, 4.875].
#define __DBL_LOG_ERFC_TERMS \
    -0x1.212387fa4e9f3p-33, 0x1.1382be7c99ffp-28, -0x1.d2d6bbb4725p-25, \
    0x1.dee5eecaa6f8ep-22, -0x1.507d48bd40d0dp-19, 0x1.52c06a8c5ba1ep-17, \
    -0x1.ce2630d4631c9p-16, 0x1.bc96527132948p-16, 0x1.f183b83f3a3bdp-13, \
    -0x1.033e95730eae9p-9, 0x1.48c9cad4f6dfap-7, -0x1.5477f060370a2p-5, \
    -0x1.afabc11a5b93fp-1, -0x1.51c9b0006be2dp+1, -0x1.d97fbf27aa2a8p+0

// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 3)
// P is within 0.548 roundings on [-1, 0.81].
#define __DBL_ERFC_TERMS \
    -0x1.dc7284af5a21cp-29, -0x1.2f7be4ae15159p-29, 0x1.4a26ab9a046aap-25, \
    0x1.86334fd53fd31p-25, -0x1.d28ff1cf32f99p-23, -0x1.b31d0cf6ed425p-22, \
    0x1.0899f36ae4eb2p-20, 0x1.72cc71a5f8544p-19, -0x1.3e41ef8acf657p-18, \
    -0x1.25157935e89bbp-16, 0x1.fdf54b6da3376p-16, 0x1.c324d0fec33e5p-14, \
    -0x1.2238db14c63f5p-12, -0x1.1f78df0c35424p-11, 0x1.8dae39966755bp-9, \
    -0x1.3dd3e72c0acbbp-10, -0x1.b78993d564183p-6, 0x1.e995f11b1c41fp-4, \
    -0x1.3deb21415e7d9p-2, 0x1.2e326945de289p-1, -0x1.c44c471baa368p-1, \
    0x1.12f21ddd9f5e2p+0

// 1 / gamma(1 + x) = 1 + x P(x)
// P is within 0.704 roundings on [-0.5, 0.5].
#define __DBL_GAMMA_TERMS \
    -0x1.aec7b37a8d81fp-23, 0x1.316d59fcc953ap-20, -0x1.50382f5051eb1p-20, \
    -0x1.51d54993fd0ep-16, 0x1.0c8ab1d0706d1p-13, -0x1.c364daa07fa31p-13, \
    -0x1.31711397df47bp-10, 0x1.d919c50f68f75p-8, -0x1.3b4af28313056p-7, \
    -0x1.59af103c13e85p-5, 0x1.5512320b4365cp-3, -0x1.5815e8fa27829p-5, \
    -0x1.4fcf4026afa29p-1, 0x1.2788cfc6fb619p-1

// log gamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x
// P is within 0.088 roundings on [0, 0.16].
#define __DBL_STIRLING_TERMS \
    -0x1.56d5d0a8146e7p-2, 0x1.8f3dddc10ddeep-2, -0x1.b7f85ecb1a623p-3, \
    0x1.3cf8db56d33a6p-4, -0x1.68e0f002bebf4p-6, 0x1.88005876a6bb3p-8, \
    -0x1.f204fc5be6a0bp-10, 0x1.b90e97314f9a2p-11, -0x1.38124ba79a75ap-11, \
    0x1.a019fe74fe10ep-11, -0x1.6c16c16b1ddfcp-9, 0x1.5555555555528p-4
