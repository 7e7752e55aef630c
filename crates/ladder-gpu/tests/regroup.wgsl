// Adds each later value to the first, and takes the first away again.

@group(0) @binding(0) var<uniform> first: u32;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn regroup(@builtin(local_invocation_index) lane: u32) {
    if lane == first {
        let large = values[0];
        values[2] = opaque4(vec4f(large + values[2])).w - large;
        values[1] = opaque(large + values[1]) - large;
    }
    finish();
}
