// Promotions, conversions and the order of operations, at compile time and at run time.
int bump(int *x) { *x += 10; return 1; }

TEST
{
    uchar big = 200 + zero;
    char negative = -56 + zero;
    CHECK(big + big == 400 && (uchar)(big + big) == 144 && (char)big == negative);
    CHECK(~big == -201 && -big == -200 && !big == 0);
    CHECK((-1 + zero < 1u) == 0 && (-1L + zero < 1u) == 1);
    CHECK((-7 + zero) / 2 == -3 && (-7 + zero) % 2 == -1 && -7 / 2 == -3);
    CHECK((1 + zero) << 33 == 2 && (1L + zero) << 33 == 0x200000000L && 1 << (33 + zero) == 2);
    CHECK((-8 + zero) >> 1 == -4 && (0x80000000 + zero) >> 31 == 1 && big << 8 == 51200);
    CHECK(sizeof(2147483648) == 8 && sizeof(0x80000000) == 4 && sizeof('a') == 4 && sizeof(1 < 2) == 4);
    CHECK('\377' == -1 && '\x41' == 'A' && '\n' == 10 && 0777 == 511);
    CHECK(0x1.8p1f == 3.0f && .5e1f == 5 && 1.f / 3 == 0x1.555556p-2f);
    CHECK((int)(-2.75f + zero) == -2 && (float)(16777217 + zero) == 16777216.0f);
    CHECK((float)0x8000008000000001UL == 0x1.000002p63f && (ulong)(0x1p40f + zero) == 1UL << 40);

    bool flag = 256 + zero;
    CHECK(flag == 1 && (bool)(0.25f + zero) && sizeof(flag + flag) == 4);
    flag++;
    CHECK(flag == 1);
    float nan = NAN + zero;
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && nan && INFINITY > FLT_MAX);

    big += 100;
    negative /= 2u;
    CHECK(big == 44 && negative == -28);
    int count = 7 + zero;
    count *= 1.5f;
    CHECK(count == 10 && count++ == 10 && --count == 10);
    count += bump(&count);
    CHECK(count == 21);
    CHECK((big = 0x1ff + zero) == 255 && (count = 3, count + 1) == 4);
    CHECK(((zero && count++) || (!zero || count++)) && count == 3);
    CHECK((zero ? 1 : 2.5f) == 2.5f && (zero ? 1u : -1) > 0);
}
