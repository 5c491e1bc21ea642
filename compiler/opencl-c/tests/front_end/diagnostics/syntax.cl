kernel void k(global int *out)
{
    int count = 1
    out[0] = (count + ;
    flaot x = 2;
    out[1] = x + cuont;
    for (int i = 0; i < 4; i++ {
        out[i] = 0;
    }
    if (count) break;
    goto nowhere;
    out[2] = 09 + 1.5q;
}
int unfinished(void) {
