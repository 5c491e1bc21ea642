kernel void stencil(global float *out, global const float *in, int side) {
    int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}

kernel void transpose(global float *out, global const float *in, int side) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * side + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * side + top + x] = tile[x][y];
}

kernel void convolve(global float *out, global const float *in, int side, constant float *weights,
                     int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int row = clamp(y + dy, 0, side - 1), column = clamp(x + dx, 0, side - 1);
            sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * side + column];
        }
    out[y * side + x] = sum;
}

kernel void blur_image(write_only image2d_t out, read_only image2d_t in) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += read_imagef(in, edge, at + (int2)(dx, dy));
    write_imagef(out, at, sum / 25.0f);
}

// The distance that a ray covers through a lattice of spheres.
kernel void march(global float *out, int side, int steps) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 direction = normalize((float3)((float)x / side - 0.5f, (float)y / side - 0.5f, 1.0f));
    float covered = 0.0f;
    for (int step = 0; step < steps; step++) {
        float3 place = direction * covered;
        float gap = length(place - floor(place) - 0.5f) - 0.3f;
        if (gap < 1e-3f)
            break;
        covered += 0.1f * gap;
    }
    out[y * side + x] = covered;
}
