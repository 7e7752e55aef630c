// A series' value at one bar, with a bound on how far the reference's can be from it. Operations
// on exact values give the reference's bits. Only a sliding window brings an error in.

struct Value {
    bits: F64,
    // 0 if it is exact, and negative while the series warms up.
    error: f32,
    // The bits as an f32.
    near: f32,
}

const UNDEFINED = Value(ZERO, -1.0, 0.0);
// The most that one f64 rounding changes a value, relative to it.
const ROUNDING = 1.111e-16;
// Added to every bound, for what underflows f32.
const TINY = 1e-30;

@group(0) @binding(1) var<storage, read_write> values: array<Value>;

// Set where the reference's answer cannot be told. The points that depend on it go to the CPU.
var<private> in_doubt = false;

// A row is a ring of values: its place in the low `PLACE_BITS`, and the log of its length above them.
fn cell(row: u32, bar: u32) -> u32 {
    return (row & ((1u << PLACE_BITS) - 1u)) + (bar & ((1u << (row >> PLACE_BITS)) - 1u));
}

fn is_defined(x: Value) -> bool {
    return x.error >= 0.0;
}

fn is_exact(x: Value) -> bool {
    return x.error == 0.0;
}

fn is_surely_zero(x: Value) -> bool {
    return is_exact(x) & is_zero(x.bits);
}

fn exact(bits: F64) -> Value {
    return Value(bits, 0.0, narrowed(bits, 0));
}

fn truth(holds: bool) -> Value {
    return Value(select(ZERO, ONE, holds), 0.0, f32(holds));
}

// Within `error`, and one rounding each of ours and of the reference's. The bound itself was
// rounded too, which the factor covers.
fn rough(bits: F64, error: f32) -> Value {
    let near = narrowed(bits, 0);
    return Value(bits, 1.0001 * (error + 2.0 * ROUNDING * abs(near)) + TINY, near);
}

// The result of an operation on `a` and `b`, which is within `error` unless both are exact.
fn result(bits: F64, a: Value, b: Value, error: f32) -> Value {
    if is_exact(a) & is_exact(b) {
        return exact(bits);
    }
    return rough(bits, error);
}

fn opposite(x: Value) -> Value {
    return Value(negated(x.bits), x.error, -x.near);
}

const TIED = 0u;
const APART = 1u;
const UNSURE = 2u;

// What the tie rule makes of `a` and `b`, which differ by `gap`.
fn spacing(a: Value, b: Value, gap: F64) -> u32 {
    let error = a.error + b.error;
    let larger = select(a.bits, b.bits, below64(magnitude(a.bits), magnitude(b.bits)));
    var scale = 0;
    if error == 0.0 {
        if exponent(gap) == 0 {
            return select(UNSURE, TIED, is_zero(gap));
        }
        // Exact values may lie far outside f32's range.
        scale = exponent(larger) - 1023;
    }
    let threshold = TOLERANCE * abs(narrowed(larger, scale));
    let beyond = abs(narrowed(gap, scale)) - threshold;
    if abs(beyond) <= 1.001 * error + 8.0 * EPSILON * threshold {
        return UNSURE;
    }
    return select(TIED, APART, beyond > 0.0);
}

// −1 if `a` is less than `b`, 1 if it is greater, and 0 if they tie.
fn order(a: Value, b: Value) -> i32 {
    let gap = subtract(a.bits, b.bits);
    let verdict = spacing(a, b, gap);
    in_doubt = in_doubt | (verdict == UNSURE);
    return select(0, select(-1, 1, gap.y < SIGN), verdict == APART);
}

// `a − b`, and exactly 0 where they tie.
fn difference(a: Value, b: Value) -> Value {
    let gap = subtract(a.bits, b.bits);
    let verdict = spacing(a, b, gap);
    if verdict == TIED {
        return truth(false);
    }
    if verdict == UNSURE {
        return rough(gap, a.error + b.error + abs(narrowed(gap, 0)));
    }
    return result(gap, a, b, a.error + b.error);
}

fn product(a: Value, b: Value) -> Value {
    if is_surely_zero(a) | is_surely_zero(b) {
        return truth(false);
    }
    let error = a.error * (abs(b.near) + b.error + TINY) + b.error * (abs(a.near) + TINY);
    return result(multiply(a.bits, b.bits), a, b, error);
}
