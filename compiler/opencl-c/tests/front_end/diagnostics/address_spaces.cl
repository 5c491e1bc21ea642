int counter;
constant int limit;
constant int table[2] = { 1, 2 };
void helper(int *p) { local int stage[4]; }
kernel void k(global int *out, int *bad, local float *stage)
{
    global int everywhere;
    local int start = 0;
    helper(out);
    out = (global int *)stage;
    table[0] = 3;
    out[0] = out == stage;
    { local int inner; }
    generic int *p;
}
