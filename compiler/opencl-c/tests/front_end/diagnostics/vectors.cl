float4 f(float4 a, int4 b, float2 c, uchar4 d, int n)
{
    a = b;
    a = (float4)b;
    a = (float4)(c, 1.0f);
    a.xx = c;
    c = c.xz;
    a = a + c;
    b = b * 1.5f;
    d = d + n;
    n = as_int(c);
    if (b) n = 0;
    a = a ? a : a;
    float *p = &a.x;
    return a % a;
}
