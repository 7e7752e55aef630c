// BROKEN ON PURPOSE: a WMA from two running sums. See docs/precision-trap.md.
//
// The algebra is right. But the sums grow with the series, and once they pass 2^24 times the
// detail that matters, their differences are rounding error.

struct Sums {
    // Σ x[j] and Σ j·x[j], up to and including a bar.
    s1: f32,
    s2: f32,
}

// Laid out like `rows`. A job keeps its sums at its output's place.
@group(0) @binding(3) var<storage, read_write> sums: array<Sums>;

fn first_input_bar(job: Job) -> u32 {
    return job.first_bar + 1u - job.window_bars;
}

fn sums_before(job: Job, bar: u32) -> Sums {
    if bar == first_input_bar(job) {
        return Sums();
    }
    return sums[at(job.output, bar - 1u)];
}

// One invocation for each job carries the sums on from where the last dispatch left them.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scan(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[id.y];
    let start = max(span.start, first_input_bar(job));
    if id.x == 0u && start < span.end {
        var total = sums_before(job, start);
        for (var bar = start; bar < span.end; bar++) {
            let x = rows[at(job.a, bar)];
            total = Sums(total.s1 + x, total.s2 + f32(bar) * x);
            sums[at(job.output, bar)] = total;
        }
    }
    finish();
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn difference(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[id.y];
    let bar = span.start + id.x;
    if job.first_bar <= bar && bar < span.end {
        let oldest = bar + 1u - job.window_bars;
        let before = sums_before(job, oldest);
        let after = sums[at(job.output, bar)];
        // Bar j weighs j − (oldest − 1).
        let weighted = (after.s2 - before.s2) - (f32(oldest) - 1.0) * (after.s1 - before.s1);
        rows[at(job.output, bar)] = weighted * job.unit_weight;
    }
    finish();
}
