kernel void mix_hash(global uint *out, global const uint *in, int rounds) {
    size_t i = get_global_id(0);
    uint h = in[i];
    for (int round = 0; round < rounds; round++) {
        h = rotate(h * 0xcc9e2d51u, 15u) * 0x1b873593u + round;
        h ^= h >> 16;
    }
    out[i] = h;
}

kernel void wide_hash(global ulong *out, global const ulong *in) {
    size_t i = get_global_id(0);
    ulong h = in[i];
    for (int round = 0; round < 32; round++) {
        h += 0x9e3779b97f4a7c15ul;
        h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ul;
        h ^= mul_hi(h, 0x94d049bb133111ebul);
    }
    out[i] = h;
}

// SHA-1's compression of one block, with the message schedule in a private array.
kernel void sha1_block(global uint *out, global const uint *in) {
    size_t id = get_global_id(0);
    uint w[80], a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
    for (int i = 0; i < 16; i++)
        w[i] = in[id] + i;
    for (int i = 16; i < 80; i++)
        w[i] = rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1u);
    for (int i = 0; i < 80; i++) {
        uint f;
        if (i < 20)
            f = (b & c | ~b & d) + 0x5a827999;
        else if (i < 40)
            f = (b ^ c ^ d) + 0x6ed9eba1;
        else if (i < 60)
            f = (b & c | b & d | c & d) + 0x8f1bbcdc;
        else
            f = (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + f + e + w[i];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    out[id] = a ^ b ^ c ^ d ^ e;
}

constant char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

kernel void base64(global char *out, global const uchar *in) {
    size_t i = get_global_id(0);
    uint bits = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    for (int digit = 0; digit < 4; digit++)
        out[4 * i + digit] = alphabet[bits >> (18 - 6 * digit) & 63];
}

kernel void histogram(global uint *counts, global const uchar *in, uint per_group) {
    local uint bins[256];
    uint lane = get_local_id(0), group = get_group_id(0);
    bins[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = lane; i < per_group; i += get_local_size(0))
        atomic_inc(&bins[in[group * per_group + i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[group * 256 + lane] = bins[lane];
}

kernel void scan(global uint *out, global const uint *in, local uint *sums) {
    int lane = get_local_id(0);
    sums[lane] = in[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = lane >= step ? sums[lane - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lane] += earlier;
    }
    out[get_global_id(0)] = sums[lane];
}

kernel void bitonic_sort(global uint *out, global const uint *in, local uint *keys) {
    uint lane = get_local_id(0), size = get_local_size(0), first = get_group_id(0) * size * 2;
    keys[lane] = in[first + lane];
    keys[lane + size] = in[first + lane + size];
    for (uint run = 1; run <= size; run *= 2)
        for (uint stride = run; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = 2 * lane - lane % stride, a = keys[low], b = keys[low + stride];
            if ((a > b) == ((lane & run) == 0)) {
                keys[low] = b;
                keys[low + stride] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + lane] = keys[lane];
    out[first + lane + size] = keys[lane + size];
}
