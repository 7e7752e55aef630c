// One series of a batch, as the operation that fills its row from others. `op.rs` has the same
// layout.

struct Op {
    kind: u32,
    out: u32,
    a: u32,
    b: u32,
    c: u32,
    // A window, the place of an uploaded series, or how late `each_bar` reads `b`.
    n: u32,
    // Where a chain keeps its values between tiles.
    kept: u32,
    // What a window's sum, or a chain's step, is multiplied by.
    factor: F64,
    // The window.
    length: F64,
}

// Some ops that read none of each other, over one tile.
struct Stage {
    first_workgroup: u32,
    first_op: u32,
    ops: u32,
    first_bar: u32,
    end_bar: u32,
    // The bars that a workgroup of `each_bar`, or an invocation of `window`, takes.
    stretch_bars: u32,
}

@group(0) @binding(0) var<uniform> stage: Stage;
@group(0) @binding(2) var<storage, read> ops: array<Op>;
// For each op, 1 once any of its values is in doubt.
@group(0) @binding(3) var<storage, read_write> ops_in_doubt: array<u32>;

fn store(op: Op, bar: u32, x: Value) {
    // Only the reference can say whether a huge value goes on to overflow.
    in_doubt = in_doubt | (abs(x.near) >= HUGE) | (x.error >= HUGE);
    if in_doubt {
        values[cell(op.out, bar)] = UNDEFINED;
    } else {
        values[cell(op.out, bar)] = x;
    }
}

fn report(op_index: u32) {
    if in_doubt {
        ops_in_doubt[op_index] = 1u;
    }
}
