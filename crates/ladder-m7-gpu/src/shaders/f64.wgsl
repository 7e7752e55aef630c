// IEEE f64 in 32-bit integers, rounded to nearest even, so that it gives the CPU's bits on any
// adapter. Operands are finite. A result too large for f64 comes out merely huge.

// The low word, then the high one.
alias U64 = vec2<u32>;
alias F64 = vec2<u32>;

const SIGN = 0x80000000u;
const ZERO = F64(0u, 0u);
const ONE = F64(0u, 0x3ff00000u);

fn plus64(a: U64, b: U64) -> U64 {
    let low = a.x + b.x;
    return U64(low, a.y + b.y + u32(low < a.x));
}

fn minus64(a: U64, b: U64) -> U64 {
    return U64(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn below64(a: U64, b: U64) -> bool {
    return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x));
}

// By 0 to 63 bits.
fn left64(a: U64, by: u32) -> U64 {
    let low = a.x << (by & 31u);
    let high = (a.y << (by & 31u)) | ((a.x >> 1u) >> (~by & 31u));
    return select(U64(low, high), U64(0u, low), by > 31u);
}

// Sets the lowest bit if any that is shifted out was set.
fn right64_sticky(a: U64, wanted: u32) -> U64 {
    let by = min(wanted, 63u);
    let high = a.y >> (by & 31u);
    let low = (a.x >> (by & 31u)) | ((a.y << 1u) << (~by & 31u));
    let lost = (a.x << 1u) << (~by & 31u);
    let near = U64(low | u32(lost != 0u), high);
    let far = U64(high | u32((a.x | ((a.y << 1u) << (~by & 31u))) != 0u), 0u);
    return select(near, far, by > 31u);
}

fn leading_zeros64(a: U64) -> u32 {
    return select(0u, 32u, a.y == 0u) + countLeadingZeros(select(a.y, a.x, a.y == 0u));
}

fn times32(a: u32, b: u32) -> U64 {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let middle = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return U64(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

fn magnitude(x: F64) -> F64 {
    return F64(x.x, x.y & ~SIGN);
}

fn negated(x: F64) -> F64 {
    return F64(x.x, x.y ^ SIGN);
}

fn is_zero(x: F64) -> bool {
    return (x.x | (x.y & ~SIGN)) == 0u;
}

fn is_positive(x: F64) -> bool {
    return (x.y < SIGN) & !is_zero(x);
}

// The biased exponent, which is 0 for a subnormal.
fn exponent(x: F64) -> i32 {
    return i32((x.y >> 20u) & 0x7ffu);
}

// `digits · 2^(exponent − 1075)`.
struct Parts {
    digits: U64,
    exponent: i32,
}

fn parts(x: F64) -> Parts {
    let hidden = select(0x100000u, 0u, exponent(x) == 0);
    return Parts(U64(x.x, (x.y & 0xfffffu) | hidden), max(exponent(x), 1));
}

// With bit 52 set, which a subnormal's parts lack. `x` is not zero.
fn normal_parts(x: F64) -> Parts {
    var p = parts(x);
    if exponent(x) == 0 {
        let by = leading_zeros64(p.digits) - 11u;
        p = Parts(left64(p.digits, by), 1 - i32(by));
    }
    return p;
}

// The f64 nearest to `digits · 2^(scale − 1085)`. `digits` is from 1 to 2^63 − 1.
fn rounded(sign: u32, digits: U64, scale: i32) -> F64 {
    let by = leading_zeros64(digits) - 1u;
    var wide = left64(digits, by);
    var biased = scale - i32(by);
    if biased < 1 {
        wide = right64_sticky(wide, u32(1 - biased));
        biased = 1;
    }
    let up = plus64(wide, U64(0x200u, 0u));
    let low = ((up.x >> 10u) | (up.y << 22u)) & ~u32((wide.x & 0x3ffu) == 0x200u);
    // The hidden bit adds the last 1 to the exponent.
    return F64(low, sign | ((up.y >> 10u) + (u32(min(biased, 2040) - 1) << 20u)));
}

fn add(a: F64, b: F64) -> F64 {
    let swap = below64(magnitude(a), magnitude(b));
    let large = select(a, b, swap);
    let p = parts(large);
    let q = parts(select(b, a, swap));
    let first = left64(p.digits, 9u);
    let second = right64_sticky(left64(q.digits, 9u), u32(p.exponent - q.exponent));
    let sum = select(minus64(first, second), plus64(first, second), (a.y ^ b.y) < SIGN);
    if (sum.x | sum.y) == 0u {
        return ZERO;
    }
    return rounded(large.y & SIGN, sum, p.exponent + 1);
}

fn subtract(a: F64, b: F64) -> F64 {
    return add(a, negated(b));
}

fn multiply(a: F64, b: F64) -> F64 {
    if is_zero(a) | is_zero(b) {
        return ZERO;
    }
    let p = normal_parts(a);
    let q = normal_parts(b);
    let x = left64(p.digits, 10u);
    let y = left64(q.digits, 10u);
    let low = times32(x.x, y.x);
    // Each high word is below 2^31, so this cannot carry out.
    let middle = plus64(plus64(times32(x.x, y.y), times32(x.y, y.x)), U64(low.y, 0u));
    var high = plus64(times32(x.y, y.y), U64(middle.y, 0u));
    high.x |= u32((low.x | middle.x) != 0u);
    return rounded((a.y ^ b.y) & SIGN, high, p.exponent + q.exponent - 1021);
}

// `b` is not zero.
fn divide(a: F64, b: F64) -> F64 {
    if is_zero(a) {
        return ZERO;
    }
    let p = normal_parts(a);
    let q = normal_parts(b);
    var rest = p.digits;
    var quotient = U64(0u, 0u);
    for (var bit = 0u; bit < 57u; bit++) {
        let fits = !below64(rest, q.digits);
        rest = left64(select(rest, minus64(rest, q.digits), fits), 1u);
        quotient = left64(quotient, 1u) | U64(u32(fits), 0u);
    }
    quotient.x |= u32((rest.x | rest.y) != 0u);
    return rounded((a.y ^ b.y) & SIGN, quotient, p.exponent - q.exponent + 1029);
}

// `x` is above zero.
fn square_root(x: F64) -> F64 {
    let p = normal_parts(x);
    let odd = (p.exponent - 1075) & 1;
    var pairs = left64(p.digits, 10u + u32(odd));
    var rest = U64(0u, 0u);
    var root = U64(0u, 0u);
    for (var bit = 0u; bit < 58u; bit++) {
        rest = left64(rest, 2u) | U64(pairs.y >> 30u, 0u);
        pairs = left64(pairs, 2u);
        let trial = left64(root, 2u) | U64(1u, 0u);
        let fits = !below64(rest, trial);
        rest = select(rest, minus64(rest, trial), fits);
        root = left64(root, 1u) | U64(u32(fits), 0u);
    }
    root.x |= u32((rest.x | rest.y) != 0u);
    return rounded(0u, root, (p.exponent - 1075 - odd) / 2 + 1054);
}

// `x / 2^scale` as an f32, rounded towards zero. It is 0 below f32's range, and huge above it.
fn narrowed(x: F64, scale: i32) -> f32 {
    let biased = min(exponent(x) - 896 - scale, 240);
    let bits = (x.y & SIGN) | (u32(biased) << 23u) | ((x.y & 0xfffffu) << 3u) | (x.x >> 29u);
    return bitcast<f32>(select(bits, 0u, (biased < 1) | (exponent(x) == 0)));
}
