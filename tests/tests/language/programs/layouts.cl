// Sizes, alignments and offsets are those of a 64-bit host compiler.
#define OFFSET(type, member) ((size_t)&((type *)0)->member)
typedef struct { char a; long b; short c; } plain;
typedef struct __attribute__((packed)) { char a; int b; float2 c; } tight;
typedef struct { char a; int b __attribute__((packed)); short c __attribute__((aligned(32))); } mixed;
typedef struct { char a; float3 b; uchar3 c; } __attribute__((aligned(64))) wide;
#pragma pack(push, 2)
typedef struct { char a; long b; } halved;
#pragma pack(pop)
typedef union { char a[5]; int b; } either;
typedef int loose __attribute__((aligned(1)));
typedef struct { int count; short items[]; } open;
enum __attribute__((packed)) small { LOW, HIGH = 200 };

TEST
{
    CHECK(sizeof(plain) == 24 && OFFSET(plain, b) == 8 && OFFSET(plain, c) == 16);
    CHECK(sizeof(tight) == 13 && __alignof__(tight) == 1 && __builtin_offsetof(tight, c) == 5);
    CHECK(sizeof(mixed) == 64 && OFFSET(mixed, b) == 1 && OFFSET(mixed, c) == 32);
    CHECK(sizeof(wide) == 64 && OFFSET(wide, b) == 16 && OFFSET(wide, c) == 32);
    CHECK(sizeof(halved) == 10 && sizeof(either) == 8 && sizeof(open) == 4 && sizeof(enum small) == 1);
    CHECK(sizeof(size_t) == 8 && sizeof(global int *) == 8 && sizeof(long16) == 128 && vec_step(int3) == 4);

    local tight items[3];
    for (int i = zero; i < 3; i++)
        items[i] = (tight){ i, 0x01020304 * i, (float2)(i, -i) };
    CHECK(items[1 + zero].b == 0x01020304 && items[2].c.y == -2 && ((local uchar *)items)[14 + zero] == 4);
    uchar bytes[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    CHECK(*(loose *)(bytes + 1 + zero) == 0x05040302);
    wide object;
    CHECK((size_t)&object % 64 == 0);
}
