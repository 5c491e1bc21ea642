// Structs and unions are values: calls and assignments copy them.
typedef struct { char tag; float3 position; int history[40]; } body;
typedef union { long whole; int halves[2]; } pair;

body moved(body copy, float by) { copy.position += by; copy.history[39]++; return copy; }
pair swapped(const pair *old) { pair fresh; fresh.halves[0] = old->halves[1]; fresh.halves[1] = old->halves[0]; return fresh; }
int aliased(body copy, body *original) { original->tag = 9; return copy.tag; }

TEST
{
    body a = { 1 + zero }, b, c;
    c = b = moved(a, 2);
    CHECK(a.position.x == 0 && b.position.z == 2 && c.history[39] == 1 && a.history[39] == 0);
    CHECK(moved(moved(a, 1), 1).history[39 + zero] == 2 && (zero ? a : b).position.y == 2);
    CHECK(aliased(a, &a) == 1 && a.tag == 9);
    pair p = { 0x100000002L + zero };
    p = swapped(&p);
    CHECK(p.whole == 0x200000001L);
    local body shared[2];
    shared[zero] = c;
    shared[1] = shared[zero];
    a = (shared[0].tag++, shared[1]);
    CHECK(a.tag == 1 && a.history[39] == 1 && shared[0].tag == 2);
    struct { struct { int x, y; }; union { int first; uint same; }; } nested = { { 1, 2 }, { zero - 1 } };
    CHECK(nested.y == 2 && nested.same == UINT_MAX);
}
