// The generic address space and program-scope variables.
int counter = 5;
global int history[4];
global int *global cursor = &history[1];

void add(int *to, int amount) { *to += amount; }
int next(void) { static int calls = 100; return ++calls; }
int space(int *p) { return to_global(p) ? 1 : to_local(p) ? 2 : to_private(p) ? 3 : 0; }

TEST
{
    local int shared;
    int own = 1;
    shared = 2;
    int *all[3] = { &counter, &shared, &own };
    for (int i = zero; i < 3; i++) {
        add(all[i], 10);
        CHECK(space(all[i]) == i + 1);
    }
    CHECK(counter == 15 && shared == 12 && own == 11);
    CHECK(all[1 + zero] == &shared && all[zero] != all[2] && *(local int *)all[1] == 12);
    *cursor++ = next();
    *cursor++ = next();
    CHECK(history[1] == 101 && history[2] == 102 && cursor - history == 3);
    float whole, *out = &whole;
    CHECK(fract(2.5f + zero, out) == 0.5f && whole == 2);
}
