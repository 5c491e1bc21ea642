struct point { int x, y; int x; };
struct bits { int low : 4; };
struct opaque;
typedef struct { const int id; } tagged;
constant int n = 3;
constant int unknown = get_work_dim();
_Static_assert(n == 4, "n is four");
void f(int length, tagged a, tagged *b, global half *h)
{
    int vla[length];
    struct opaque object;
    double unused, wide = 1;
    float narrow = h[0];
    a = *b;
    a.name = 1;
    b.id;
    int few[2] = { 1, 2, 3 };
    int length;
    switch (n) { case 1: case 0 ... 2: ; }
}
