//! What has been asked of a device. Unlike times, these mean something on a software adapter.

/// The work that a device and its clones have been given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Entry points compiled.
    pub compiles: u64,
    /// Buffers made, with those that reads go through.
    pub allocations: u64,
    /// Their sizes.
    pub allocated_bytes: u64,
    /// Bytes sent to the device.
    pub written_bytes: u64,
    /// Bytes brought back.
    pub read_bytes: u64,
    /// Dispatches.
    pub dispatches: u64,
    /// Submissions to the queue.
    pub submissions: u64,
    /// Times that the host waited for the device to run out of work.
    pub idle_waits: u64,
}
