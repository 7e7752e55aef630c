// A WMA by direct convolution, of the series that the including shader's `input` gives.
//
// The weights sum to 1, so the WMA is the newest value plus the weighted differences from it. The
// sum then stays as small as the moves inside one window, and a flat window gives back its price
// exactly, which is what keeps a flat market from trading.
//
// Neighbouring windows overlap. So a workgroup loads each input once, into its own memory, and each
// quad that an invocation reads from there serves sixteen multiply-adds.

// Two blocks of the input, the older first. A longer window moves them back, a block at a time.
var<workgroup> staged: array<vec4f, 2u * WORKGROUP_SIZE>;

// The WMA at the bars of `quad`. A whole workgroup must call it together, on one block.
fn convolve(convolution: Convolution, quad: u32, lane: u32) -> vec4f {
    let newest = input(convolution, quad);
    var newer = newest;
    var sum = vec4f();
    // Of the next four older bars, in units of `unit_weight`.
    var weights = f32(convolution.window_bars) - vec4f(1.0, 2.0, 3.0, 4.0);

    let older_quads = (convolution.window_bars + 2u) / 4u;
    for (var done = 0u; done < older_quads; done += WORKGROUP_SIZE) {
        let steps = min(older_quads - done, WORKGROUP_SIZE);
        workgroupBarrier();
        staged[WORKGROUP_SIZE + lane] = newer;
        if lane + steps >= WORKGROUP_SIZE {
            staged[lane] = input(convolution, quad - min(quad, done + WORKGROUP_SIZE));
        }
        workgroupBarrier();

        for (var back = 1u; back <= steps; back++) {
            let older = staged[WORKGROUP_SIZE + lane - back];
            // The last quad may reach past the window, where a bar weighs nothing.
            let weight = max(weights, vec4f()) * convolution.unit_weight;
            sum += weight.x * (vec4f(older.w, newer.xyz) - newest);
            sum += weight.y * (vec4f(older.zw, newer.xy) - newest);
            sum += weight.z * (vec4f(older.yzw, newer.x) - newest);
            sum += weight.w * (older - newest);
            newer = older;
            weights -= 4.0;
        }
    }
    return newest + sum;
}
