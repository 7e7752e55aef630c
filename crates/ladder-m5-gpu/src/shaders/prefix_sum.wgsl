// BROKEN ON PURPOSE: the first stage from two running sums. See docs/precision-trap.md.
//
// The algebra is right. But the sums grow with the series, and once they pass 2^24 times the
// detail that matters, their differences are rounding error.

struct Sums {
    // Σ x[j] and Σ j·x[j], up to and including a bar.
    s1: f32,
    s2: f32,
}

@group(0) @binding(1) var<storage, read> closes: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<Sums>;
@group(0) @binding(3) var<storage, read> convolutions: array<Convolution>;
@group(0) @binding(4) var<storage, read_write> rows: array<vec4f>;

fn sums_before(bar: u32) -> Sums {
    if bar == 0u {
        return Sums();
    }
    return sums[bar - 1u];
}

// One invocation carries the sums on from where the last dispatch left them.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scan(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        let end = min(shape.scan_from_bar + SCAN_BARS, shape.blocks * BLOCK_BARS);
        var total = sums_before(shape.scan_from_bar);
        for (var bar = shape.scan_from_bar; bar < end; bar++) {
            total = Sums(total.s1 + closes[bar], total.s2 + f32(bar) * closes[bar]);
            sums[bar] = total;
        }
    }
    finish();
}

fn wma(convolution: Convolution, bar: u32) -> f32 {
    if bar + 1u < convolution.window_bars {
        return closes[bar];
    }
    let oldest = bar + 1u - convolution.window_bars;
    let before = sums_before(oldest);
    let after = sums[bar];
    // Bar j weighs j − (oldest − 1).
    let weighted = (after.s2 - before.s2) - (f32(oldest) - 1.0) * (after.s1 - before.s1);
    return weighted * convolution.unit_weight;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn difference(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = place_of(id, shape.rows);
    let convolution = convolutions[place.item];
    let quad = place.block * WORKGROUP_SIZE + lane;
    let bar = 4u * quad;
    rows[quad_at(place.item, quad)] =
        vec4f(wma(convolution, bar), wma(convolution, bar + 1u), wma(convolution, bar + 2u), wma(convolution, bar + 3u));
    finish();
}
