//! Where a sweep's time went.

use std::time::{Duration, Instant};

/// The parts of a sweep, by the host's clock. Each ends before the next begins.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Cost {
    /// Rounding the closes to f32, and sending them and the convolutions to the device.
    pub upload: Duration,
    /// The convolutions and comparisons, up to the proof that every workgroup finished.
    pub shaders: Duration,
    /// Bringing the sides back.
    pub read_back: Duration,
    /// Finding and booking the trades.
    pub trades: Duration,
    /// The size of the sides that were brought back.
    pub read_back_bytes: usize,
}

/// Runs `work`, and adds its time to `total`.
pub(crate) fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    *total += began.elapsed();
    result
}
