kernel void haversine(global float *angles, global const float2 *from, global const float2 *to) {
    size_t i = get_global_id(0);
    float2 a = from[i], b = to[i], halves = sin((b - a) / 2);
    angles[i] = 2 * asin(sqrt(halves.x * halves.x + cos(a.x) * cos(b.x) * halves.y * halves.y));
}

kernel void back_project(global float *image, global const float *views, global const float2 *directions,
                         int view_count, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int view = 0; view < view_count; view++) {
        float place = dot((float2)(x, y), directions[view]);
        int cell = view * 2 * side + (int)place;
        sum += mix(views[cell], views[cell + 1], place - floor(place));
    }
    image[y * side + x] = sum;
}

kernel void nearest_code(global uint *nearest, global const ulong2 *queries, global const ulong2 *codes, uint count) {
    ulong2 query = queries[get_global_id(0)];
    uint best = ~0u;
    for (uint i = 0; i < count; i++) {
        ulong2 differing = popcount(query ^ codes[i]);
        best = min(best, (uint)(differing.x + differing.y) << 16 | i);
    }
    nearest[get_global_id(0)] = best;
}

kernel void morton(global ulong *codes, global const uint *coordinates) {
    size_t i = get_global_id(0);
    ulong code = 0;
    for (int bit = 0; bit < 21; bit++)
        for (int axis = 0; axis < 3; axis++)
            code |= (ulong)(coordinates[3 * i + axis] >> bit & 1) << (3 * bit + axis);
    codes[i] = code;
}

kernel void erode(global uchar *out, global const uchar *in, int side, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar least = 255;
    for (int row = max(y - radius, 0); row <= min(y + radius, side - 1); row++)
        for (int column = max(x - radius, 0); column <= min(x + radius, side - 1); column++)
            least = min(least, in[row * side + column]);
    out[y * side + x] = least;
}

kernel void contrast(global float *out, global const float *padded, int radius) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    int pitch = width + 2 * radius, side = 2 * radius + 1;
    float sum = 0.0f, squares = 0.0f;
    for (int row = y; row < y + side; row++)
        for (int column = x; column < x + side; column++) {
            float pixel = padded[row * pitch + column];
            sum += pixel;
            squares += pixel * pixel;
        }
    float mean = sum / (side * side), variance = squares / (side * side) - mean * mean;
    out[y * width + x] = (padded[(y + radius) * pitch + x + radius] - mean) * rsqrt(variance + 0.01f);
}

kernel void match_blocks(global uint *best, global const uchar *before, global const uchar *after, int pitch) {
    int x = 4 * get_global_id(0), y = 4 * get_global_id(1);
    uint least = ~0u;
    for (int move = 0; move < 25; move++) {
        uint difference = 0;
        for (int row = y; row < y + 4; row++)
            for (int column = x; column < x + 4; column++)
                difference += abs_diff(before[(row + 2) * pitch + column + 2],
                                       after[(row + move / 5) * pitch + column + move % 5]);
        least = min(least, difference << 8 | move);
    }
    best[get_global_id(1) * get_global_size(0) + get_global_id(0)] = least;
}
