kernel void gemv(global float *y, global const float *matrix, global const float *x, int n) {
    local float sums[64];
    int row = get_group_id(0), lane = get_local_id(0);
    float sum = 0.0f;
    for (int column = lane; column < n; column += 64)
        sum += matrix[row * n + column] * x[column];
    sums[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        for (int other = 1; other < 64; other++)
            sum += sums[other];
        y[row] = sum;
    }
}

kernel void nearest_centre(global float *distances, global const float *points,
                           global const float *centres, int centre_count, int features) {
    int point = get_global_id(0), count = get_global_size(0);
    float best = FLT_MAX;
    for (int centre = 0; centre < centre_count; centre++) {
        float square = 0.0f;
        for (int feature = 0; feature < features; feature++) {
            float apart = points[feature * count + point] - centres[centre * features + feature];
            square += apart * apart;
        }
        best = fmin(best, square);
    }
    distances[point] = sqrt(best);
}

float normal_distribution(float x) {
    float k = 1.0f / (1.0f + 0.33267f * fabs(x));
    float tail = 0.39894228f * exp(-0.5f * x * x) * k * (0.4361836f + k * (-0.1201676f + k * 0.937298f));
    return x > 0.0f ? 1.0f - tail : tail;
}

kernel void call_price(global float *prices, global const float *spots, global const float *years) {
    size_t i = get_global_id(0);
    float spot = 0.5f + spots[i], time = 0.25f + years[i], spread = 0.3f * sqrt(time);
    float d = (log(spot) + 0.065f * time) / spread;
    prices[i] = spot * normal_distribution(d) - exp(-0.02f * time) * normal_distribution(d - spread);
}

kernel void life(global uchar *next, global const uchar *cells, uint side) {
    uint x = get_global_id(0), y = get_global_id(1), alive = 0;
    for (uint dy = side - 1; dy <= side + 1; dy++)
        for (uint dx = side - 1; dx <= side + 1; dx++)
            alive += cells[(y + dy) % side * side + (x + dx) % side];
    next[y * side + x] = alive == 3 || (alive == 4 && cells[y * side + x]);
}

kernel void crc32(global uint *sums, global const uint *words, global const uint *table, uint length) {
    uint id = get_global_id(0), crc = ~0u;
    for (uint i = 0; i < length; i++) {
        crc ^= words[i * get_global_size(0) + id];
        for (int byte = 0; byte < 4; byte++)
            crc = table[crc & 255] ^ crc >> 8;
    }
    sums[id] = ~crc;
}

kernel void binary_search(global uint *places, global const uint *sorted, global const uint *keys, uint length) {
    uint key = keys[get_global_id(0)], low = 0, high = length;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[get_global_id(0)] = low;
}

kernel void blend(global uchar4 *out, global const uchar4 *front, global const uchar4 *back) {
    size_t i = get_global_id(0);
    float4 over = convert_float4(front[i]), under = convert_float4(back[i]);
    out[i] = convert_uchar4_sat_rte(mix(under, over, over.w / 255.0f));
}

kernel void collatz(global uint *lengths) {
    ulong number = get_global_id(0) + 1;
    uint steps = 0;
    for (; number != 1 && steps < 2000; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    lengths[get_global_id(0)] = steps;
}

kernel void median(global float *out, global const float *in) {
    float window[9];
    size_t first = get_global_id(0);
    for (int i = 0; i < 9; i++) {
        float value = in[first + i];
        int place = i;
        for (; place > 0 && window[place - 1] > value; place--)
            window[place] = window[place - 1];
        window[place] = value;
    }
    out[first] = window[4];
}

kernel void enlarge(write_only image2d_t out, read_only image2d_t in) {
    const sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, smooth, (convert_float2(at) + 0.5f) * 0.5f));
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void relax(global double *out, global const double *in, int side) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int i = (z * side + y) * side + x + side * side;
    out[i - side * side] = (in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - side * side] + in[i + side * side]) / 6.0;
}
#endif
