// Finds out what Vulkan does not report about the type `Float`. The host supplies the operands, so
// that the driver cannot fold them.

@group(0) @binding(0) var<storage, read_write> values: array<Float, 6>;

@compute @workgroup_size(1)
fn main() {
    values[0] = fma(values[0], values[1], values[2]);
    values[3] = values[3] * values[4] + values[5];
}
