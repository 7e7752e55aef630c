// Sums, averages and standard deviations. An invocation slides one window over a stretch of bars.
//
// Its sums start afresh for the stretch, and are of the input less a centre from within it. So they
// stay small, and the error bound is mostly the reference's own rounding.

struct Sums {
    plain: F64,
    // Weighted by place for a OP_WMA, and of the squares for a standard deviation.
    second: F64,
    // The largest distance from the centre, and the largest error, of any input so far.
    spread: f32,
    input_error: f32,
}

var<private> sums: Sums;

// A bar with no value counts as the centre. No window that holds one is ever read.
fn centred(x: Value, centre: F64) -> F64 {
    return subtract(select(centre, x.bits, is_defined(x)), centre);
}

fn take(x: Value, centre: F64) -> F64 {
    let offset = centred(x, centre);
    sums.plain = add(sums.plain, offset);
    sums.spread = max(sums.spread, abs(narrowed(offset, 0)));
    sums.input_error = max(sums.input_error, x.error);
    return offset;
}

fn repeats(a: Value, b: Value) -> bool {
    return all(a.bits == b.bits) & is_exact(a) & is_exact(b);
}

// The reference's rounding in a mean of `n` values of this size, and our last few steps.
fn mean_noise(n: f32, size: f32) -> f32 {
    return (0.5 * n + 8.0) * ROUNDING * size;
}

// The window's value, `slides` bars into the stretch.
fn figure(op: Op, centre: Value, slides: f32) -> Value {
    let n = f32(op.n);
    let noise = mean_noise(n, abs(centre.near) + sums.spread + sums.input_error);
    // The error of `plain / n`, relative to the spread.
    let drift = ROUNDING * (1.0 + 1.0 / n) * (0.5 * n + 2.0 * slides + 1.0);
    let mean = multiply(select(sums.plain, sums.second, op.kind == OP_WMA), op.factor);
    if op.kind != OP_STD {
        // Each step of the weighted sum takes in the plain sum's error.
        let weighted = (n + slides) * 2.0 / n * (drift + 8.0 * ROUNDING * n);
        let own = sums.spread * select(drift, weighted, op.kind == OP_WMA);
        return rough(add(centre.bits, mean), own + noise + sums.input_error);
    }
    let variance = subtract(multiply(sums.second, op.factor), multiply(mean, mean));
    var bits = ZERO;
    if is_positive(variance) {
        bits = square_root(variance);
    }
    let near = narrowed(bits, 0);
    // A variance off by e² moves its root by at most e, and by at most e² over the root.
    let e = sums.spread * sqrt(3.0 * drift + 10.0 * ROUNDING) + noise + TINY;
    // For low prices e² underflows, so the quotient must come first.
    let error = e * opaque(e / max(near, e)) + mean_noise(2.0 * n, near + sums.spread) + sums.input_error;
    // The reference gives 0 where the window's extremes tie.
    let may_be_zero = near <= TOLERANCE * (abs(centre.near) + sums.spread) + error;
    return rough(bits, error + select(0.0, near, may_be_zero));
}

// The value of a window whose inputs are all exactly `x`. A flat market then has exact zeros.
fn flat_figure(op: Op, x: Value) -> Value {
    if (op.kind == OP_STD) | is_zero(x.bits) {
        return truth(false);
    }
    return rough(x.bits, mean_noise(f32(op.n), abs(x.near)));
}

fn input(op: Op, bar: u32, back: u32) -> Value {
    if back > bar {
        return UNDEFINED;
    }
    return values[cell(op.a, bar - back)];
}

fn slide(op: Op, first: u32, end: u32) {
    let centre = input(op, end, 1u);
    var last = input(op, first, 1u);
    // How many inputs, up to the latest, are exactly the same.
    var run = 0u;
    // Newest first, so that adding up the plain sums weights each input by its place.
    for (var back = 1u; back <= min(op.n, first); back++) {
        let x = input(op, first, back);
        let offset = take(x, centre.bits);
        run += u32((run + 1u == back) & repeats(x, last));
        if op.kind == OP_WMA {
            sums.second = add(sums.second, sums.plain);
        } else if op.kind == OP_STD {
            sums.second = add(sums.second, multiply(offset, offset));
        }
    }
    if (op.kind == OP_WMA) & (op.n > first) {
        // The bars before the first would each have added the plain sum once more.
        sums.second = add(sums.second, multiply(sums.plain, whole(op.n - first)));
    }
    var oldest = input(op, first, op.n);
    for (var bar = first; bar < end; bar++) {
        let x = input(op, bar, 0u);
        let before = sums.plain;
        let entering = take(x, centre.bits);
        let leaving = centred(oldest, centre.bits);
        sums.plain = subtract(sums.plain, leaving);
        if op.kind >= OP_WMA {
            let is_wma = op.kind == OP_WMA;
            let gain = multiply(entering, select(entering, op.length, is_wma));
            let loss = select(multiply(leaving, leaving), before, is_wma);
            sums.second = add(sums.second, subtract(gain, loss));
        }
        run = select(u32(is_exact(x)), run + 1u, repeats(x, last));
        last = x;
        oldest = input(op, bar, op.n - 1u);
        var out = UNDEFINED;
        if is_defined(oldest) {
            if run >= op.n {
                out = flat_figure(op, x);
            } else {
                out = figure(op, centre, f32(bar + 1u - first));
            }
            if op.kind == OP_SUM {
                out = product(out, exact(op.length));
            }
        }
        store(op, bar, out);
    }
}

fn whole(count: u32) -> F64 {
    return rounded(0u, U64(count, 0u), 1085);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn window(@builtin(global_invocation_id) id: vec3<u32>) {
    // Neighbours take different windows of the same stretch, and so read the same inputs.
    let invocation = stage.first_workgroup * WORKGROUP_SIZE + id.x;
    let op_index = stage.first_op + invocation % stage.ops;
    let first = stage.first_bar + invocation / stage.ops * stage.stretch_bars;
    if first < stage.end_bar {
        let op = ops[op_index];
        let end = min(first + stage.stretch_bars, stage.end_bar);
        // A short window starts afresh more often, which costs it little and keeps its bound tight.
        let span = max(4u << firstLeadingBit(op.n), 16u);
        for (var start = first; start < end; start += span) {
            sums = Sums();
            slide(op, start, min(start + span, end));
        }
        report(op_index);
    }
    finish();
}
