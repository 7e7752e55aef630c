// 3a − b − c, the series that a Hull average smooths.

@compute @workgroup_size(WORKGROUP_SIZE)
fn blend(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[id.y];
    let bar = span.start + id.x;
    if job.first_bar <= bar && bar < span.end {
        let a = rows[at(job.a, bar)];
        // 3a would round. In this form three equal inputs give exactly a.
        let lead = (a - rows[at(job.b, bar)]) + (a - rows[at(job.c, bar)]);
        rows[at(job.output, bar)] = a + lead;
    }
    finish();
}
