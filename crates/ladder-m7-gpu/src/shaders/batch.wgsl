// What the walk knows of the batch, the tile and its own point. `walk.rs` has the same layouts.

struct Batch {
    first_workgroup: u32,
    points: u32,
    series: u32,
    operands: u32,
    first_bar: u32,
    end_bar: u32,
    range_start: u32,
    range_end: u32,
    fill: u32,
    close_at_end: u32,
    // The room in a point's list of positions. It is 0 where none are wanted.
    list_room: u32,
    step_count: u32,
    // The steps that give the long and short entries, and then the exits.
    roots: vec4<u32>,
    steps: array<vec4<u32>, MAX_STEPS>,
    // Where each column of `table` starts, and a mask that is 0 if all points share one cell.
    columns: array<vec4<u32>, MAX_COLUMNS>,
}

// A price's f64, the f32 nearest to it, and what that leaves.
struct Price {
    bits: F64,
    near: f32,
    rest: f32,
}

// All that a bar without a fill needs.
struct Summary {
    // From the close before.
    change: f32,
    close: f32,
    // Of the open, the high and the low.
    lowest: f32,
    highest: f32,
}

@group(0) @binding(0) var<uniform> batch: Batch;
// For each word of the tile: its sessions, its bars' summaries, and then five prices for each bar.
@group(0) @binding(4) var<storage, read> market: array<vec4<u32>>;
// What a point keeps between tiles and the host may read, one field of all the points after another.
@group(0) @binding(5) var<storage, read_write> fields: array<u32>;

var<private> point: u32;
// The word at hand: its first bar, and its place in `market`.
var<private> word_bar: u32;
var<private> word_place: u32;

fn column(at: u32) -> u32 {
    return table[batch.columns[at].x + (point & batch.columns[at].y)];
}

// An amount or a setting, whose columns come after those of the compared series.
fn setting(at: u32) -> u32 {
    return column(batch.operands + at);
}

fn field(at: u32) -> u32 {
    return at * batch.points + point;
}

fn summary(bit: u32) -> Summary {
    let quad = bitcast<vec4<f32>>(market[word_place + 1u + bit]);
    return Summary(quad.x, quad.y, quad.z, quad.w);
}

fn price(bit: u32, which: u32) -> Price {
    let quad = market[word_place + 1u + WORD_BARS + PRICES * bit + which];
    return Price(quad.xy, bitcast<f32>(quad.z), bitcast<f32>(quad.w));
}

// `a − b`, good to a rounding of itself.
fn between(a: Price, b: Price) -> f32 {
    return opaque(a.near - b.near) + (a.rest - b.rest);
}

// The bits of a word from `bar` on.
fn from_bar(bar: u32) -> u32 {
    return select(0xffffffffu << ((max(bar, word_bar) - word_bar) & 31u), 0u, bar >= word_bar + WORD_BARS);
}
