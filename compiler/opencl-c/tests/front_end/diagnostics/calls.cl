int twice(int x);
float twice(float x);
void f(global int *p, const global int *q, int a, uint b, float4 v)
{
    twice(1, 2);
    p[0] = min(a, b);
    p[1] = dot(v, p);
    p[2] = get_globl_id(0);
    p[3] = a(1);
    p = q;
    int (*pointer)(int);
    return 1;
}
void g(int first, ...);
kernel int not_void(bool flag) { return 0; }
