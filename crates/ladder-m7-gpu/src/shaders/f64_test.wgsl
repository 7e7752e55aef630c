// For the test of `f64.wgsl`: the sum, product and quotient of each pair, and the first one's root.

@group(0) @binding(0) var<uniform> first: u32;
@group(0) @binding(1) var<storage, read> pairs: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> results: array<array<F64, 4>>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn arithmetic(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = first + id.x;
    let a = pairs[at].xy;
    let b = pairs[at].zw;
    results[at] = array(add(a, b), multiply(a, b), ZERO, ZERO);
    if !is_zero(b) {
        results[at][2] = divide(a, b);
    }
    if !is_zero(a) {
        results[at][3] = square_root(magnitude(a));
    }
    finish();
}
