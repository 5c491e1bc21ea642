kernel void in_polygon(global uint *inside, global const float2 *points, constant float2 *corners, int count) {
    float2 point = points[get_global_id(0)];
    bool odd = false;
    for (int i = 0, j = count - 1; i < count; j = i++) {
        float2 a = corners[i], b = corners[j];
        if ((a.y > point.y) != (b.y > point.y) && point.x < (b.x - a.x) * (point.y - a.y) / (b.y - a.y) + a.x)
            odd = !odd;
    }
    inside[get_global_id(0)] = odd;
}

kernel void warp_distance(global float *distances, global const float *signal, global const float *pattern) {
    size_t first = get_global_id(0);
    float costs[16];
    for (int i = 0; i < 32; i++) {
        float diagonal = i == 0 ? 0.0f : INFINITY, left = INFINITY;
        for (int j = 0; j < 16; j++) {
            float above = i == 0 ? INFINITY : costs[j];
            left = costs[j] = fabs(signal[first + i] - pattern[j]) + fmin(diagonal, fmin(above, left));
            diagonal = above;
        }
    }
    distances[first] = costs[15];
}

kernel void least_factor(global uint *factors, uint first) {
    uint number = first + 2 * get_global_id(0), factor = 3;
    while (factor * factor <= number && number % factor != 0)
        factor += 2;
    factors[get_global_id(0)] = factor * factor <= number ? factor : number;
}

kernel void dense_layer(global float *out, global const float *in, global const float *weights, int inputs) {
    int neuron = get_global_id(0), sample = get_global_id(1), neurons = get_global_size(0);
    float sum = 0.0f;
    for (int i = 0; i < inputs; i++)
        sum += (in[sample * inputs + i] - 0.5f) * weights[i * neurons + neuron];
    out[sample * neurons + neuron] = tanh(sum);
}

kernel void autocorrelate(global float *out, global const float *samples, int length) {
    int lag = get_global_id(0), lags = get_global_size(0);
    global const float *channel = samples + get_global_id(1) * length;
    float sum = 0.0f;
    for (int t = 0; t + lag < length; t++)
        sum += channel[t] * channel[t + lag];
    out[get_global_id(1) * lags + lag] = sum / (length - lag);
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double2 slope(double2 state) { return (double2)(state.y, (1 - state.x * state.x) * state.y - state.x); }

kernel void oscillate(global double *ends, global const float *starts, int steps) {
    double2 state = (double2)(starts[get_global_id(0)], 1);
    for (int step = 0; step < steps; step++) {
        double2 a = slope(state), b = slope(state + 0.005 * a), c = slope(state + 0.005 * b);
        state += 0.01 / 6 * (a + 2 * b + 2 * c + slope(state + 0.01 * c));
    }
    ends[get_global_id(0)] = state.x;
}
#endif
