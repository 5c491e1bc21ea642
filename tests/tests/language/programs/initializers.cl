// Every form of initialiser, in constant and in private memory.
typedef struct { short x, y; } point;
typedef struct { char tag; point corners[2]; union { int number; uchar bytes[4]; }; } shape;
enum { FIRST = 2, SECOND, COUNT = SECOND * 2 };

#define FORMS(SPACE, NAME) \
    SPACE shape NAME##flat = { 'a', 1, 2, 3, 4, 5 }; \
    SPACE shape NAME##named = { .corners[1].y = 7, 8, .tag = 'b', .corners[0] = { .y = 6 } }; \
    SPACE shape NAME##again = { .corners[0].x = 1, .corners[0] = { .y = 2 }, .bytes = { 1, 1 } }; \
    SPACE int NAME##sparse[] = { [SECOND] = 1, 2, [0] = 3 }; \
    SPACE char NAME##words[][4] = { "ab", { "cd" "ef" }, 'g' }; \
    SPACE float4 NAME##colours[2] = { (float4)(1, (float2)2, 3) * 2, { 4, 3, 2, 1 } };
#define CHECK_FORMS(NAME) \
    CHECK(NAME##flat.corners[1 + zero].x == 3 && NAME##flat.number == 5); \
    CHECK(NAME##named.corners[zero].x == 0 && NAME##named.corners[0].y == 6 && NAME##named.number == 8); \
    CHECK(NAME##again.corners[zero].x == 0 && NAME##again.number == 257); \
    CHECK(sizeof NAME##sparse == 20 && NAME##sparse[zero] == 3 && NAME##sparse[1] == 0 && NAME##sparse[4] == 2); \
    CHECK(sizeof NAME##words == 12 && NAME##words[zero][3] == 0 && NAME##words[1][3 + zero] == 'f'); \
    CHECK(NAME##colours[zero].z == 4 && NAME##colours[1 + zero].w == 1);

FORMS(constant, fixed_)
constant int *constant pointers[] = { &fixed_sparse[4], fixed_sparse + SECOND, 0 };
constant char *constant names[] = { "zero", "one" };
typedef struct node { constant struct node *next; int value; } node;
constant node ring[2] = { { &ring[1], 10 }, { ring, 20 } };
constant float derived = FIRST / 4.0f + (COUNT > 5 ? 1 : 2);

TEST
{
    FORMS(private, own_)
    CHECK_FORMS(fixed_)
    CHECK_FORMS(own_)
    CHECK(*pointers[zero] == 2 && *pointers[1 + zero] == 1 && !pointers[2 + zero]);
    CHECK(names[1 + zero][2] == 'e' && ring[zero].next->next->next->value == 20 && derived == 1.5f);
    const int size = 40;
    const uint table[size] = { 1, 2, 3, [39] = 4 };
    CHECK(table[2 + zero] == 3 && table[20 + zero] == 0 && table[39 + zero] == 4);
    point start = { zero + 1, 2 };
    shape mixed = { 0, { start, (point){ 3, zero + 4 } } };
    CHECK(mixed.corners[0].y == 2 && mixed.corners[1].y == 4 && mixed.number == 0);
    for (int i = zero; i < 2; i++) {
        int fresh[300] = { i }, *literal = (int[]){ 5, i };
        CHECK(fresh[299 - zero] == 0 && literal[0] + literal[1] == 5 + i);
        fresh[299 + zero] = literal[0] = 1;
    }
}
