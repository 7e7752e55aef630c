// The series that carry values from bar to bar. An invocation takes one of them through the tile,
// with the reference's operations in the reference's order.

// How many bars it has taken in, and what it keeps of them.
var<private> seen: u32;
var<private> kept: array<Value, KEPT_VALUES - 1u>;

fn sum(a: Value, b: Value) -> Value {
    return result(add(a.bits, b.bits), a, b, a.error + b.error);
}

// An `ema` or an `rma`.
fn average(op: Op, x: Value) -> Value {
    var level = kept[0];
    if seen <= op.n {
        level = sum(level, x);
        if seen < op.n {
            kept[0] = level;
            return UNDEFINED;
        }
        level = result(divide(level.bits, op.length), level, level, level.error / f32(op.n));
    } else {
        let bits = add(level.bits, multiply(subtract(x.bits, level.bits), op.factor));
        let near = narrowed(bits, 0);
        var error = 0.0;
        if !(is_exact(level) & is_exact(x)) {
            // The old error decays with the old value, so `rough` would inflate it too much.
            let weight = narrowed(op.factor, 0);
            let step = x.error + 4.0 * ROUNDING * (abs(x.near - level.near) + level.error);
            let fresh = 1.001 * (weight * step + 2.0 * ROUNDING * abs(near)) + TINY;
            error = level.error * (1.0 - weight + 4.0 * EPSILON) + fresh;
        }
        level = Value(bits, error, near);
    }
    // The reference flushes subnormals.
    level.bits = select(level.bits, ZERO, exponent(level.bits) == 0);
    kept[0] = level;
    return level;
}

fn crosses(above: bool, below: bool) -> Value {
    let was_below = !is_zero(kept[0].bits);
    kept[0] = truth(below | (was_below & !above));
    if seen == 1u {
        return UNDEFINED;
    }
    return truth(was_below & above);
}

// It keeps the upper band, the lower band, the line and the close of the bar before.
fn supertrend(plain_upper: Value, plain_lower: Value, close: Value) -> Value {
    var upper = plain_upper;
    var lower = plain_lower;
    var rising = false;
    if seen > 1u {
        if order(upper, kept[0]) >= 0 && order(kept[0], kept[3]) >= 0 {
            upper = kept[0];
        }
        if order(kept[1], lower) >= 0 && order(kept[3], kept[1]) >= 0 {
            lower = kept[1];
        }
        if order(kept[2], kept[0]) == 0 {
            rising = order(upper, close) < 0;
        } else {
            rising = order(close, lower) >= 0;
        }
    } else if !is_positive(lower.bits) {
        lower = Value(ZERO, lower.error, 0.0);
    }
    var line = upper;
    if rising {
        line = lower;
    }
    kept = array(upper, lower, line, close);
    return line;
}

// `value_when`, or with `adds` `sum_since`. It keeps its value, and whether it has one yet.
fn since(holds: bool, x: Value, adds: bool) -> Value {
    if holds {
        kept[0] = x;
        kept[1] = truth(true);
    } else if is_zero(kept[1].bits) {
        return UNDEFINED;
    } else if adds {
        kept[0] = sum(kept[0], x);
    }
    return kept[0];
}

fn operands(op: Op, bar: u32) -> array<Value, 3> {
    return array(values[cell(op.a, bar)], values[cell(op.b, bar)], values[cell(op.c, bar)]);
}

fn follow(op: Op) {
    seen = values[op.kept].bits.x;
    kept = array(values[op.kept + 1u], values[op.kept + 2u], values[op.kept + 3u], values[op.kept + 4u]);
    var next = operands(op, stage.first_bar);
    for (var bar = stage.first_bar; bar < stage.end_bar; bar++) {
        let a = next[0];
        let b = next[1];
        let c = next[2];
        // Each step waits for the last, so it should not wait for memory as well.
        next = operands(op, bar + 1u);
        var out = UNDEFINED;
        if is_defined(a) & is_defined(b) & is_defined(c) {
            seen++;
            if op.kind == OP_AVERAGE {
                out = average(op, a);
            } else if op.kind == OP_CROSS {
                out = crosses(!is_zero(a.bits), !is_zero(b.bits));
            } else if op.kind == OP_SUPERTREND {
                out = supertrend(a, b, c);
            } else {
                out = since(!is_zero(a.bits), b, op.kind == OP_SUM_SINCE);
            }
        }
        store(op, bar, out);
    }
    values[op.kept].bits.x = seen;
    values[op.kept + 1u] = kept[0];
    values[op.kept + 2u] = kept[1];
    values[op.kept + 3u] = kept[2];
    values[op.kept + 4u] = kept[3];
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn chain(@builtin(global_invocation_id) id: vec3<u32>) {
    let invocation = stage.first_workgroup * WORKGROUP_SIZE + id.x;
    if invocation < stage.ops {
        follow(ops[stage.first_op + invocation]);
        report(stage.first_op + invocation);
    }
    finish();
}
