// The first stage: each distinct WMA of the closes, into its row.

@group(0) @binding(1) var<storage, read> convolutions: array<Convolution>;
@group(0) @binding(2) var<storage, read> closes: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> rows: array<vec4f>;

fn input(convolution: Convolution, quad: u32) -> vec4f {
    return closes[quad];
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn average(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = place_of(id, shape.rows);
    let quad = place.block * WORKGROUP_SIZE + lane;
    rows[quad_at(place.item, quad)] = convolve(convolutions[place.item], quad, lane);
    finish();
}
