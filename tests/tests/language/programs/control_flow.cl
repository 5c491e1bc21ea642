// Jumps of every kind, including into loops.
int duff(int count)
{
    int sum = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum++;
    case 3:      sum++;
    case 2:      sum++;
    case 1:      sum++;
            } while (--rounds > 0);
    }
    return sum;
}

int two_entries(int n)
{
    int steps = 0;
    if (n & 1)
        goto odd;
    while (n > 0) {
        steps += 10;
        n--;
    odd:
        steps++;
        n--;
    }
    return steps;
}

int classify(long value)
{
    switch (value) {
        int shared;
    default: return -1;
    case 1L << 40: shared = 5; return shared;
    case -1: case 0:;
    }
    return 0;
}

kernel void other(global int *report) { CHECK(get_work_dim() == 1); }

TEST
{
    CHECK(duff(7 + zero) == 7 && duff(8 + zero) == 8);
    CHECK(two_entries(4 + zero) == 22 && two_entries(5 + zero) == 23);
    CHECK(classify((1L << 40) + zero) == 5 && classify(zero - 1) == 0 && classify(zero + 9) == -1);
    int visited = 0;
    for (int i = zero; i < 9; i++) {
        switch (i % 3) {
        case 0: continue;
        case 1: break;
        default: for (;;) if (++visited % 2) break;
        }
        if (i == 7)
            goto done;
        visited += 100;
    }
done:
    CHECK(visited == 403);
    int i = 5, sum = 0;
    __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < 5 + zero; i++) sum += i;
#pragma unroll
    do { if (i == 7) continue; sum += i; } while (++i < 9);
    CHECK(sum == 29);
    other(report);
}
