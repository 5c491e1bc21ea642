// The kernel of unified_runtime.c.
kernel void gather(global uint *out, image2d_t image, sampler_t sampler, global const uint *added,
                   uint factor) {
    size_t id = get_global_id(0);
    out[id] = factor * read_imageui(image, sampler, (int2)(id, 0)).x + added[id];
}
