// A WMA by direct convolution.
//
// The weights sum to 1, so the WMA is the newest value plus the weighted differences from it. The
// sum then stays as small as the moves inside one window, and a flat window gives back its price
// exactly, which is what keeps a flat market from trading.

// Neighbouring windows overlap, so one load serves four bars.
const LANES = 4u;

@compute @workgroup_size(WORKGROUP_SIZE)
fn convolve(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[id.y];
    let bar = max(span.start, job.first_bar) + LANES * id.x;
    if bar < span.end {
        // Lanes past the end repeat the last bar, and are not stored.
        let first = at(job.a, bar);
        let i = min(first + vec4u(0u, 1u, 2u, 3u), vec4u(at(job.a, span.end - 1u)));
        let newest = vec4f(rows[i.x], rows[i.y], rows[i.z], rows[i.w]);

        var x = newest;
        var sum = vec4f();
        for (var age = 1u; age < job.window_bars; age++) {
            x = vec4f(rows[first - age], x.xyz);
            sum += f32(job.window_bars - age) * job.unit_weight * (x - newest);
        }

        let wma = newest + sum;
        for (var lane = 0u; lane < min(LANES, span.end - bar); lane++) {
            rows[at(job.output, bar + lane)] = wma[lane];
        }
    }
    finish();
}
