// Comes before every shader. Metal drops failed work without a word, so the host counts the
// workgroups that reached their end.

const WORKGROUP_SIZE = 64u;

@group(1) @binding(0) var<storage, read_write> finished_workgroups: atomic<u32>;
var<workgroup> finished_invocations: atomic<u32>;

// Every invocation calls this once, last. The last one to arrive reports for the workgroup.
fn finish() {
    if atomicAdd(&finished_invocations, 1u) == WORKGROUP_SIZE - 1u {
        atomicAdd(&finished_workgroups, 1u);
    }
}
