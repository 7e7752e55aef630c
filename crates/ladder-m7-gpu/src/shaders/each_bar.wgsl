// The series that need nothing of their own earlier bars. An invocation takes one op at one bar.

// The tile of each series that the CPU made, one after another. A NaN is a bar with no value.
@group(0) @binding(4) var<storage, read> uploaded: array<F64>;

fn quotient(a: Value, b: Value) -> Value {
    if is_surely_zero(a) | is_surely_zero(b) {
        return truth(false);
    }
    let least = abs(b.near) - b.error;
    let is_firm = (is_exact(a) & is_exact(b)) | (least > max(b.error, 1.0 / HUGE));
    if !is_firm {
        in_doubt = true;
        return UNDEFINED;
    }
    let bits = divide(a.bits, b.bits);
    let size = min(abs(narrowed(bits, 0)), HUGE) + TINY;
    // The product may underflow, and a small divisor would magnify what was lost.
    return result(bits, a, b, min(a.error + size * b.error + TINY, HUGE) / max(least, 1.0 / HUGE));
}

fn root(x: Value) -> Value {
    if !is_positive(x.bits) {
        if is_exact(x) | (-x.near > x.error) {
            return truth(false);
        }
        return rough(ZERO, sqrt(x.error));
    }
    return result(square_root(x.bits), x, x, x.error / sqrt(max(x.near, x.error + TINY)));
}

// The lesser of the two, or with `greatest` the greater.
fn extreme(a: Value, b: Value, greatest: bool) -> Value {
    let gap = subtract(b.bits, a.bits);
    var picked = a;
    if !is_zero(gap) & ((gap.y < SIGN) == greatest) {
        picked = b;
    }
    // The reference may have picked the other.
    if abs(narrowed(gap, 0)) <= 1.001 * (a.error + b.error) {
        picked.error = max(a.error, b.error);
    }
    return picked;
}

fn apply(op: Op, bar: u32) -> Value {
    if op.kind == OP_LOAD {
        let bits = uploaded[op.n * (stage.end_bar - stage.first_bar) + bar - stage.first_bar];
        if exponent(bits) == 0x7ff {
            return UNDEFINED;
        }
        return exact(bits);
    }
    if bar < op.n {
        return UNDEFINED;
    }
    let b = values[cell(op.b, bar - op.n)];
    if op.kind == OP_LAG {
        return b;
    }
    let a = values[cell(op.a, bar)];
    if !is_defined(a) | !is_defined(b) {
        return UNDEFINED;
    }
    let kind = op.kind;
    if kind == OP_NEGATE { return opposite(a); }
    if kind == OP_ABS { return Value(magnitude(a.bits), a.error, abs(a.near)); }
    if kind == OP_SQRT { return root(a); }
    if kind == OP_NOT { return truth(is_zero(a.bits)); }
    if kind == OP_ADD { return difference(a, opposite(b)); }
    if kind == OP_SUBTRACT { return difference(a, b); }
    if kind == OP_MULTIPLY { return product(a, b); }
    if kind == OP_DIVIDE { return quotient(a, b); }
    if (kind == OP_MIN) | (kind == OP_MAX) { return extreme(a, b, kind == OP_MAX); }
    if (kind == OP_LESS) | (kind == OP_EQUAL) { return truth(order(a, b) == select(0, -1, kind == OP_LESS)); }
    if kind == OP_AND { return truth(!is_zero(a.bits) & !is_zero(b.bits)); }
    if kind == OP_OR { return truth(!is_zero(a.bits) | !is_zero(b.bits)); }
    // `OP_IF` is left.
    let otherwise = values[cell(op.c, bar)];
    if is_zero(a.bits) | !is_defined(otherwise) {
        return otherwise;
    }
    return b;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn each_bar(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let workgroup = stage.first_workgroup + group.x;
    let op_index = stage.first_op + workgroup % stage.ops;
    let op = ops[op_index];
    let first = stage.first_bar + workgroup / stage.ops * stage.stretch_bars;
    let end = min(first + stage.stretch_bars, stage.end_bar);
    for (var bar = first + lane; bar < end; bar += WORKGROUP_SIZE) {
        store(op, bar, apply(op, bar));
    }
    report(op_index);
    finish();
}
