// The clang and GNU extensions that real kernels use.
typedef float quad __attribute__((ext_vector_type(4)));
#define SWAP(a, b) ({ __typeof__(a) kept = a; a = b; b = kept; })
#define KIND(x) _Generic(x, int: 1, float: 2, default: 3)

__attribute__((overloadable)) int describe(int x) { return 1; }
__attribute__((overloadable)) int describe(float x) { return 2; }
__attribute__((overloadable)) int describe(global int *x) { return 3; }
typedef struct { int value; } boxed;
static inline __attribute__((overloadable, always_inline)) int min(boxed a, __const boxed b)
{
    return min(a.value, b.value);
}

int letter(int c)
{
    switch (c) {
    case 'a' ... 'z': return 1;
    case -5 ... 5: return 2;
    }
    return ({ if (c > 1000) return 4; 3; });
}

TEST
{
    int a = 1 + zero, b = 2;
    SWAP(a, b);
    CHECK(a == 2 && b == 1);
    CHECK(describe((char)a) == 1 && describe(1.0f) == 2 && describe(report) == 3);
    CHECK(min((boxed){ a }, (boxed){ b }) == 1);
    CHECK(letter('q' + zero) == 1 && letter(zero - 5) == 2 && letter(zero + 6) == 3 && letter(zero + 2000) == 4);
    CHECK((a++ ?: 9) == 2 && a == 3 && (zero ?: 9) == 9);
    CHECK(KIND(a) == 1 && KIND(1.0f) == 2 && KIND(report) == 3);
    quad q = (float4)(1, 2, 3, 4 + zero);
    q[a - 1] = 7;
    CHECK(q.z == 7 && q[a] == 4 && (q + q)[b] == 4);
    CHECK(__builtin_expect(a, 0) == 3 && __builtin_popcount(a) == 2 && 0b101 == 5);
    CHECK(__builtin_types_compatible_p(quad, float4) && __func__[1] == 'e');
    int filled[6] = { [1 ... 3] = 4, 5 };
    CHECK(filled[zero] == 0 && filled[3 + zero] == 4 && filled[4] == 5);
}
