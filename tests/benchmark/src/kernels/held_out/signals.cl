kernel void value_noise(global float *out, global const float *lattice, int octaves) {
    float2 place = (float2)(get_global_id(0), get_global_id(1)) / 256;
    float sum = 0.0f, amplitude = 0.5f;
    for (int octave = 0; octave < octaves; octave++, place *= 2, amplitude /= 2) {
        int2 low = convert_int2(place) & 63, high = low + 1 & 63;
        float2 share = smoothstep(0.0f, 1.0f, place - floor(place));
        float top = mix(lattice[low.y * 64 + low.x], lattice[low.y * 64 + high.x], share.x);
        float bottom = mix(lattice[high.y * 64 + low.x], lattice[high.y * 64 + high.x], share.x);
        sum += amplitude * mix(top, bottom, share.y);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}

kernel void wave_step(global float *next, global const float *now, global const float *before, int side) {
    int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
    if (x < 2 || y < 2 || x >= side - 2 || y >= side - 2)
        return;
    float near = now[i - 1] + now[i + 1] + now[i - side] + now[i + side];
    float far = now[i - 2] + now[i + 2] + now[i - 2 * side] + now[i + 2 * side];
    next[i] = 2 * now[i] - before[i] + 0.01f * (16 * near - far - 60 * now[i]);
}

kernel void yuv_to_rgb(global uchar4 *out, global const uchar *luma, global const uchar *chroma, int width) {
    int x = get_global_id(0), y = get_global_id(1), pair = y / 2 * width + x / 2 * 2;
    int bright = 298 * (luma[y * width + x] - 16) + 128, u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    int4 colour = (int4)(bright + 409 * v, bright - 100 * u - 208 * v, bright + 516 * u, 0xff00);
    out[y * width + x] = convert_uchar4_sat(colour >> 8);
}

kernel void solve_kepler(global float *anomalies, global const float *means, global const float *shapes) {
    size_t i = get_global_id(0);
    float mean = 6 * means[i], eccentricity = 0.8f * shapes[i], anomaly = M_PI_F;
    for (int step = 0; step < 20; step++) {
        float change = (anomaly - eccentricity * sin(anomaly) - mean) / (1 - eccentricity * cos(anomaly));
        anomaly -= change;
        if (fabs(change) < 1e-4f)
            break;
    }
    anomalies[i] = anomaly;
}

kernel void cross_entropy(global float *losses, global const float *scores, int classes) {
    int sample = get_global_id(0), samples = get_global_size(0);
    float most = -INFINITY, sum = 0.0f;
    for (int i = 0; i < classes; i++)
        most = fmax(most, scores[i * samples + sample]);
    for (int i = 0; i < classes; i++)
        sum += exp(scores[i * samples + sample] - most);
    losses[sample] = log(sum) + most - scores[sample % classes * samples + sample];
}

kernel void triangle_areas(global float *areas, global const float *corners) {
    size_t i = get_global_id(0);
    float3 a = vload3(3 * i, corners), b = vload3(3 * i + 1, corners), c = vload3(3 * i + 2, corners);
    areas[i] = 0.5f * length(cross(b - a, c - a));
}

kernel void sum_embeddings(global uint *out, global const uint *table, global const uint *tokens, int length) {
    int feature = get_global_id(0), text = get_global_id(1), features = get_global_size(0);
    uint sum = 0;
    for (int i = 0; i < length; i++)
        sum += table[tokens[text * length + i] % 4096 * features + feature];
    out[text * features + feature] = sum;
}

kernel void biquad(global float *out, global const float *in, int length) {
    int channel = get_global_id(0), channels = get_global_size(0);
    float first = 0.0f, second = 0.0f;
    for (int t = 0; t < length; t++) {
        float x = in[t * channels + channel], y = 0.2f * x + first;
        first = 0.4f * x + 0.37f * y + second;
        second = 0.2f * x - 0.2f * y;
        out[t * channels + channel] = y;
    }
}

kernel void dither(global uchar *out, global const uchar *in, int height) {
    int x = get_global_id(0), width = get_global_size(0), error = 0;
    for (int y = 0; y < height; y++) {
        int wanted = in[y * width + x] + error, shown = wanted < 128 ? 0 : 255;
        out[y * width + x] = shown;
        error = wanted - shown;
    }
}

kernel void form_beams(global float *powers, global const float2 *samples, global const float2 *weights, int antennas) {
    int time = get_global_id(0), beam = get_global_id(1), times = get_global_size(0);
    float2 sum = 0.0f;
    for (int antenna = 0; antenna < antennas; antenna++) {
        float2 sample = samples[antenna * times + time], weight = weights[beam * antennas + antenna];
        sum += (float2)(sample.x * weight.x - sample.y * weight.y, sample.x * weight.y + sample.y * weight.x);
    }
    powers[beam * times + time] = dot(sum, sum);
}
