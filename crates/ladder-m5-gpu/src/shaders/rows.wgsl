// What every stage sees. Each series is a row of `rows`, and each job makes one row from others.
// A dispatch has bars along x and jobs along y.

struct Span {
    // The distance from one row to the next.
    row_bars: u32,
    // This dispatch covers the bars from `start` up to, but not including, `end`.
    start: u32,
    end: u32,
}

struct Job {
    // The rows read. A WMA reads only `a`.
    a: u32,
    b: u32,
    c: u32,
    output: u32,
    // The output's first defined bar. Those before it are neither written nor read.
    first_bar: u32,
    window_bars: u32,
    // The weight of a window's oldest bar: 1 / (1 + 2 + … + window_bars).
    unit_weight: f32,
}

@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage, read> jobs: array<Job>;
@group(0) @binding(2) var<storage, read_write> rows: array<f32>;

fn at(row: u32, bar: u32) -> u32 {
    return row * span.row_bars + bar;
}
