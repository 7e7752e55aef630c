// What every stage sees. A row is one WMA of the closes. A quad is four bars, in one `vec4f`, and a
// block is a quad for each invocation of a workgroup.
//
// Values in a warm-up, or past the last bar, are finite but mean nothing. The host skips them.

struct Shape {
    // A stage may be cut into several dispatches. This one starts at that workgroup.
    first_workgroup: u32,
    rows: u32,
    lengths: u32,
    // The blocks in a row.
    blocks: u32,
    // Only for `prefix_sum.wgsl`.
    scan_from_bar: u32,
}

// One WMA. There is one for each row, and then `hma` and `hma3` of each length.
struct Convolution {
    // `hma` and `hma3` smooth 3a − b − c of these rows.
    a: u32,
    b: u32,
    c: u32,
    window_bars: u32,
    // The weight of a window's oldest bar: 1 / (1 + 2 + … + window_bars).
    unit_weight: f32,
}

// A workgroup's row or length, and its block.
struct Place {
    item: u32,
    block: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;

// Neighbouring workgroups take the same block. They then find its inputs in the cache, and every
// dispatch has the same mix of long and short windows.
fn place_of(workgroup_id: vec3u, items: u32) -> Place {
    let number = shape.first_workgroup + workgroup_id.x;
    return Place(number % items, number / items);
}

fn quad_at(row: u32, quad: u32) -> u32 {
    return row * shape.blocks * WORKGROUP_SIZE + quad;
}
