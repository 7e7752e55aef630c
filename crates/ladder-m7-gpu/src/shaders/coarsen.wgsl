// Makes the f32 copies. An invocation takes one word of one series.

struct Tile {
    first_workgroup: u32,
    series: u32,
    first_bar: u32,
    end_bar: u32,
}

@group(0) @binding(0) var<uniform> tile: Tile;

fn copy(series: u32, word: u32) {
    let row = table[series];
    let place = word * COARSE_QUADS * tile.series + series;
    var word_bounds = WordBounds(HUGE, -HUGE, 0.0, 0u);
    var quad = vec4(0.0);
    for (var bit = 0u; bit < WORD_BARS; bit++) {
        let bar = tile.first_bar + word * WORD_BARS + bit;
        let x = values[cell(row, bar)];
        if is_defined(x) & (bar < tile.end_bar) {
            word_bounds.low = min(word_bounds.low, x.near);
            word_bounds.high = max(word_bounds.high, x.near);
            word_bounds.slack = max(word_bounds.slack, 1.001 * x.error + 3.0 * EPSILON * abs(x.near) + TINY);
            word_bounds.defined |= 1u << bit;
        }
        quad = vec4(quad.yzw, x.near);
        if bit % 4u == 3u {
            coarse[place + (1u + bit / 4u) * tile.series] = bitcast<vec4<u32>>(quad);
        }
    }
    let bounds = vec3(word_bounds.low - word_bounds.slack, word_bounds.high + word_bounds.slack, word_bounds.slack);
    coarse[place] = vec4(bitcast<vec3<u32>>(bounds), word_bounds.defined);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn coarsen(@builtin(global_invocation_id) id: vec3<u32>) {
    let invocation = tile.first_workgroup * WORKGROUP_SIZE + id.x;
    let word = invocation / tile.series;
    if tile.first_bar + word * WORD_BARS < tile.end_bar {
        copy(invocation % tile.series, word);
    }
    finish();
}
