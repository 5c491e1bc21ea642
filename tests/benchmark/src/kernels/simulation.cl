kernel void gravity(global float4 *pulls, global const float4 *bodies, int count) {
    float4 self = bodies[get_global_id(0)];
    float3 pull = 0.0f;
    for (int i = 0; i < count; i++) {
        float4 other = bodies[i];
        float3 apart = other.xyz - self.xyz;
        float nearness = rsqrt(dot(apart, apart) + 0.01f);
        pull += apart * (other.w * nearness * nearness * nearness);
    }
    pulls[get_global_id(0)] = (float4)(pull / count, 0.0f);
}

kernel void transcendental(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    float sum = 0.0f;
    for (int term = 1; term <= 8; term++) {
        float x = in[i] + term;
        sum += sin(x) * exp(-0.25f * x) + pow(log(x + 1.0f), 1.5f);
    }
    out[i] = sum;
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Integrates a pendulum with a cubic restoring force.
kernel void pendulum(global double *out, global const float *in, int steps) {
    size_t i = get_global_id(0);
    double angle = in[i], speed = 0.0;
    for (int step = 0; step < steps; step++) {
        speed -= 0.01 * (angle - angle * angle * angle * (1.0 / 6.0));
        angle += 0.01 * speed;
    }
    out[i] = angle;
}
#endif
