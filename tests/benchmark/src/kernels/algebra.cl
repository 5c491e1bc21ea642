kernel void saxpy(global float *out, global const float *x, global const float *y, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = a * x[i] + y[i];
}

kernel void plain_gemm(global float *c, global const float *a, global const float *b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

#define TILE 16

kernel void tiled_gemm(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// Each work-item computes WORK × WORK results in registers.
#define WORK 4
#define SPAN (TILE * WORK)

kernel void blocked_gemm(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[TILE][SPAN + 4], b_tile[TILE][SPAN];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * SPAN, top = get_group_id(1) * SPAN;
    float sums[WORK][WORK] = {{0.0f}};
    for (int start = 0; start < n; start += TILE) {
        for (int i = 0; i < WORK; i++) {
            a_tile[x][y + i * TILE] = a[(top + y + i * TILE) * n + start + x];
            b_tile[y][x + i * TILE] = b[(start + y) * n + left + x + i * TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            for (int i = 0; i < WORK; i++)
                for (int j = 0; j < WORK; j++)
                    sums[i][j] += a_tile[k][y * WORK + i] * b_tile[k][x * WORK + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < WORK; i++)
        for (int j = 0; j < WORK; j++)
            c[(top + y * WORK + i) * n + left + x * WORK + j] = sums[i][j];
}

kernel void reduce(global float *sums, global const float *in, local float *partial) {
    size_t lane = get_local_id(0), size = get_local_size(0);
    size_t first = get_group_id(0) * size * 2 + lane;
    partial[lane] = in[first] + in[first + size];
    for (size_t stride = size / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < stride)
            partial[lane] += partial[lane + stride];
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void sparse_product(global float *y, global const uint *starts, global const uint *columns,
                           global const float *values, global const float *x) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (uint i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}

// One radix-2 pass of Stockham's FFT, which doubles transforms of length `span`.
kernel void fft_pass(global float2 *out, global const float2 *in, int span) {
    int i = get_global_id(0), k = i & (span - 1);
    float2 even = in[i], odd = in[i + get_global_size(0)];
    float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
    odd = (float2)(odd.x * c - odd.y * s, odd.x * s + odd.y * c);
    out[2 * i - k] = even + odd;
    out[2 * i - k + span] = even - odd;
}
