// The f32 copy of each compared series, a word of 32 bars at a time.
//
// A word has nine quads: its bounds, then its values. Each quad stands beside the same quad of the
// other series, since neighbouring points read neighbouring series.

struct WordBounds {
    // The reference's values lie between these, and not within a tie of them.
    low: f32,
    high: f32,
    // Nor within a tie of the copy's values, plus or minus this.
    slack: f32,
    // The bars that have a value.
    defined: u32,
}

@group(0) @binding(2) var<storage, read_write> coarse: array<vec4<u32>>;
// The row of each compared series, and then the points' columns.
@group(0) @binding(3) var<storage, read> table: array<u32>;
