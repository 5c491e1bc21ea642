int f(global int *p, global float *q) __attribute__((sparkly))
{
    int a[2] = { 0 };
    p = q;
    a[5] = p;
    if (a[0] = 1) a[1] == 2;
    while ((a[0] = a[1] / 0)) {}
    static const int limit = 3;
    char text[2] = "long";
}
