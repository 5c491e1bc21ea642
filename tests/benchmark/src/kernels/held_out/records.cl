kernel void max_pool(global float *out, global const float *in, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    float most = -INFINITY;
    for (int dy = 0; dy < 2; dy++)
        for (int dx = 0; dx < 2; dx++)
            most = fmax(most, in[(2 * y + dy) * 2 * side + 2 * x + dx]);
    out[y * side + x] = most;
}

kernel void normalise_rows(global float *out, global const float *in, int width) {
    local float2 sums[128];
    int lane = get_local_id(0), start = get_group_id(0) * width;
    float2 own = 0.0f;
    for (int i = lane; i < width; i += 128)
        own += (float2)(in[start + i], in[start + i] * in[start + i]);
    sums[lane] = own;
    for (int stride = 64; stride > 0; stride >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < stride)
            sums[lane] += sums[lane + stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float mean = sums[0].x / width, scale = rsqrt(sums[0].y / width - mean * mean);
    for (int i = lane; i < width; i += 128)
        out[start + i] = (in[start + i] - mean) * scale;
}

kernel void haar_step(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    out[i] = (in[2 * i] + in[2 * i + 1]) * M_SQRT1_2_F;
    out[i + get_global_size(0)] = (in[2 * i] - in[2 * i + 1]) * M_SQRT1_2_F;
}

kernel void skin(global float4 *out, global const float4 *vertices, global const float4 *weights,
                 global const float4 *bones) {
    uint i = get_global_id(0);
    float4 vertex = vertices[i], sum = 0.0f;
    float shares[4] = {weights[i].x, weights[i].y, weights[i].z, weights[i].w};
    for (int k = 0; k < 4; k++) {
        global const float4 *bone = bones + 4 * ((i / 100 + 7 * k) % 64);
        sum += shares[k] * (float4)(dot(bone[0], vertex), dot(bone[1], vertex), dot(bone[2], vertex), dot(bone[3], vertex));
    }
    out[i] = sum;
}

kernel void probe(global uint *places, global const uint *table, global const uint *keys, uint size) {
    uint key = keys[get_global_id(0)], place = key * 2654435761u % size;
    while (table[place] != key && table[place] != 0)
        place = (place + 1) % size;
    places[get_global_id(0)] = table[place] ? place : ~0u;
}

void quarter_round(uint *x, int a, int b, int c, int d) {
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16u);
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12u);
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8u);
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7u);
}

kernel void chacha(global uint *stream, constant uint *key) {
    uint block = get_global_id(0), x[16];
    for (int i = 0; i < 16; i++)
        x[i] = i == 12 ? block : key[i];
    for (int round = 0; round < 20; round++)
        for (int i = 0, skew = round % 2; i < 4; i++)
            quarter_round(x, i, 4 + (i + skew) % 4, 8 + (i + 2 * skew) % 4, 12 + (i + 3 * skew) % 4);
    for (int i = 0; i < 16; i++)
        stream[i * get_global_size(0) + block] = x[i] + key[i];
}

kernel void count_words(global uint *counts, global const uchar *text, int length) {
    global const uchar *line = text + get_global_id(0) * length;
    uint words = 0;
    bool within = false;
    for (int i = 0; i < length; i++) {
        bool is_letter = line[i] >= 'a' && line[i] <= 'z' || line[i] >= 128;
        words += is_letter && !within;
        within = is_letter;
    }
    counts[get_global_id(0)] = words;
}

kernel void demosaic(global uchar4 *out, global const uchar *mosaic, int side) {
    int x = get_global_id(0), y = get_global_id(1), corner = (y & ~1) * side + (x & ~1);
    uchar green = (x ^ y) & 1 ? mosaic[y * side + x] : rhadd(mosaic[corner + 1], mosaic[corner + side]);
    out[y * side + x] = (uchar4)(mosaic[corner], green, mosaic[corner + side + 1], 255);
}

kernel void propagate(global uint *next, global const uint *labels, global const uint *edges, uint degree) {
    uint node = get_global_id(0), count = get_global_size(0);
    next[node] = labels[node];
    for (uint edge = 0; edge < degree; edge++) {
        uint label = labels[edges[edge * count + node] % count];
        if (label < next[node])
            next[node] = label;
    }
}

kernel void tridiagonal(global float *x, global const float *right, int length) {
    int system = get_global_id(0), count = get_global_size(0);
    float factors[64], value = 0.0f, factor = 0.0f;
    for (int i = 0; i < length; i++) {
        factor = factors[i] = 1 / (4 - factor);
        value = x[i * count + system] = (right[i * count + system] - value) * factor;
    }
    for (int i = length - 2; i >= 0; i--)
        x[i * count + system] -= factors[i] * x[(i + 1) * count + system];
}

kernel void dequantise(global float *out, global const uint *packed, global const uint *scales) {
    size_t i = get_global_id(0);
    int nibble = packed[i / 8] >> (4 * (i % 8)) & 15;
    out[i] = (nibble - 8) * (float)(scales[i / 32] & 1023);
}

kernel void decide(global uint *votes, global const uint *features, global const uint *nodes, int trees, int depth) {
    uint sample = get_global_id(0), count = get_global_size(0), sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        global const uint *root = nodes + (tree << depth);
        uint node = 1;
        while (node < 1 << depth)
            node = 2 * node + (features[root[node] % 8 * count + sample] > root[node]);
        sum += node;
    }
    votes[sample] = sum;
}

kernel void gamma(global uchar *out, global const uchar *in, float exponent) {
    size_t i = get_global_id(0);
    out[i] = convert_uchar_sat_rte(255 * powr(in[i] / 255.0f, exponent));
}

kernel void longest_run(global int *out, global const float *prices, int days) {
    size_t stock = get_global_id(0), stocks = get_global_size(0);
    int run = 0, longest = 0;
    for (int day = 1; day < days; day++) {
        run = prices[day * stocks + stock] > prices[(day - 1) * stocks + stock] ? run + 1 : 0;
        longest = max(longest, run);
    }
    out[stock] = longest;
}
