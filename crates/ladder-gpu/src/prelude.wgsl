// Comes before every shader, after the declaration of `WORKGROUP_SIZE`.

// Metal drops failed work without a word, so the host counts the workgroups that reached their end.
@group(1) @binding(0) var<storage, read_write> finished_workgroups: atomic<u32>;
var<workgroup> finished_invocations: atomic<u32>;
// Always 0, which a compiler cannot know.
@group(1) @binding(1) var<uniform> opaque_zero: u32;

// `x`, rounded to f32. A compiler may regroup arithmetic, but not across this.
fn opaque(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ opaque_zero);
}

fn opaque4(x: vec4f) -> vec4f {
    return bitcast<vec4f>(bitcast<vec4u>(x) ^ vec4u(opaque_zero));
}

// Every invocation calls this once, last. The last one to arrive reports for the workgroup.
fn finish() {
    if atomicAdd(&finished_invocations, 1u) == WORKGROUP_SIZE - 1u {
        // Reading the zero gives every kernel the same bindings in this group.
        atomicAdd(&finished_workgroups, 1u + opaque_zero);
    }
}
