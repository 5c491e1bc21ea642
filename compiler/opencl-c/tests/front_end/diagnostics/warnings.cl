int f(global int *p, global float *q) __attribute__((sparkly))
{
    int a[2] = { 0 };
    p = q;
    a[5] = p;
    char text[2] = "long";
}
