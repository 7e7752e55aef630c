// A point's conditions, a word of 32 bars at a time. `logic.rs` writes the steps.

// A condition is the bars on which it holds, and the bars on which it has a value at all.
alias Bits = vec2<u32>;

// Each step's condition, and what a cross or a lag keeps of the word before.
var<private> conditions: array<Bits, MAX_STEPS + 1u>;
var<private> earlier: array<Bits, MAX_STEPS>;

fn nibble(holds: vec4<bool>) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u), holds);
    return bits.x | bits.y | bits.z | bits.w;
}

// The bars on which series `a` is less than `b`, those on which it is greater, and those on which
// both have a value. Bounds settle most words, f32 nearly all bars, and f64 the rest.
fn compare(a: u32, b: u32, word: u32) -> vec3<u32> {
    let place = word * COARSE_QUADS * batch.series;
    let first = coarse[place + a];
    let second = coarse[place + b];
    let p = bitcast<vec3<f32>>(first.xyz);
    let q = bitcast<vec3<f32>>(second.xyz);
    let defined = first.w & second.w;
    var less = select(0u, defined, p.y < q.x);
    var greater = select(0u, defined, q.y < p.x);
    if ((less | greater) != defined) & (a != b) {
        let slack = vec4(p.z + q.z);
        for (var quad = 0u; quad < COARSE_QUADS - 1u; quad++) {
            let at = place + (1u + quad) * batch.series;
            let gap = bitcast<vec4<f32>>(coarse[at + a]) - bitcast<vec4<f32>>(coarse[at + b]);
            less |= nibble(gap < -slack) << (4u * quad);
            greater |= nibble(gap > slack) << (4u * quad);
        }
        for (var close = defined & ~(less | greater); close != 0u; close &= close - 1u) {
            let bit = firstTrailingBit(close);
            let bar = word_bar + bit;
            let verdict = order(values[cell(table[a], bar)], values[cell(table[b], bar)]);
            less |= u32(verdict < 0) << bit;
            greater |= u32(verdict > 0) << bit;
        }
    }
    return vec3(less, greater, defined) & vec3(defined);
}

// "Was below" is a latch, which is an addition: `below` makes a carry, and `above` ends it.
fn cross(step: u32, above: Bits, below: Bits) -> Bits {
    let defined = above.y & below.y;
    let on = below.x & defined;
    let stays = ~(above.x & defined) | on;
    let before = earlier[step] >> vec2(31u);
    let was_below = (stays + on + before.x) ^ stays ^ on;
    earlier[step] = Bits(on | (was_below & stays), defined);
    return Bits(was_below & above.x & defined, defined & ((defined << 1u) | before.y));
}

// The bars on which a long is wanted, a short is wanted, a long must leave and a short must leave.
fn signals(word: u32) -> vec4<u32> {
    for (var step = 0u; step < batch.step_count; step++) {
        let op = batch.steps[step];
        if op.x == STEP_ORDER {
            // It gives two conditions: less, and in the place of the step after it, greater.
            let verdicts = compare(column(op.y), column(op.z), word);
            conditions[step] = verdicts.xz;
            step++;
            conditions[step] = verdicts.yz;
            continue;
        }
        let a = conditions[op.y];
        let b = conditions[op.z];
        let defined = a.y & b.y;
        var out: Bits;
        if op.x == STEP_NOT {
            out = Bits(~a.x & defined, defined);
        } else if op.x == STEP_AND {
            out = Bits(a.x & b.x, defined);
        } else if op.x == STEP_OR {
            out = Bits((a.x | b.x) & defined, defined);
        } else if op.x == STEP_CROSS {
            out = cross(step, a, b);
        } else {
            out = (a << vec2(op.w)) | (earlier[step] >> vec2(WORD_BARS - op.w));
            earlier[step] = a;
        }
        conditions[step] = out;
    }
    let enters = vec2(conditions[batch.roots.x].x, conditions[batch.roots.y].x);
    let long = conditions[batch.roots.z];
    let short = conditions[batch.roots.w];
    // An entry is false before its side's exit condition has started.
    return vec4(enters & vec2(long.y & ~long.x, short.y & ~short.x), long.x, short.x);
}

fn recall_conditions() {
    conditions[NO_STEP] = Bits(0u, 0xffffffffu);
    for (var step = 0u; step < batch.step_count; step++) {
        if batch.steps[step].x >= STEP_CROSS {
            earlier[step] = Bits(fields[field(FIELDS + STEP_FIELDS * step)], fields[field(FIELDS + STEP_FIELDS * step + 1u)]);
        }
    }
}

fn keep_conditions() {
    for (var step = 0u; step < batch.step_count; step++) {
        if batch.steps[step].x >= STEP_CROSS {
            fields[field(FIELDS + STEP_FIELDS * step)] = earlier[step].x;
            fields[field(FIELDS + STEP_FIELDS * step + 1u)] = earlier[step].y;
        }
    }
}
