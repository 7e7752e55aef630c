struct Parameters {
    // The one invocation that leaves without reporting.
    quitter: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> values: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn count(@builtin(global_invocation_id) id: vec3u) {
    if id.x == parameters.quitter {
        return;
    }
    values[id.x] += id.x;
    finish();
}
