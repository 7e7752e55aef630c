//! Everything that can go wrong between a rung and the device.

/// Why the GPU gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// This machine has no adapter to use, for the reason given.
    #[error("no GPU adapter: {0}")]
    NoAdapter(String),
    /// wgpu or the driver refused the work, ran out of memory, or stopped answering.
    #[error("the GPU failed: {0}")]
    Device(String),
    /// A dispatch came back without a report from each of its workgroups.
    #[error("only {finished} of {launched} workgroups of `{kernel}` finished")]
    Unfinished {
        /// The kernel's entry point.
        kernel: &'static str,
        /// Workgroups that reported.
        finished: u64,
        /// Workgroups that were dispatched.
        launched: u64,
    },
    /// The work is beyond one of the adapter's [`Limits`](crate::Limits).
    #[error("the work needs {needed} {unit}, and the GPU allows {limit}")]
    TooLarge {
        /// What is counted.
        unit: &'static str,
        /// How many the work needs.
        needed: u64,
        /// How many it may have.
        limit: u64,
    },
    /// A shader cannot loop over a window of this size.
    #[error("a window on the GPU must have 1 to {max_bars} bars, not {window_bars}")]
    WindowOutOfRange {
        /// The window asked for.
        window_bars: usize,
        /// The longest that works.
        max_bars: usize,
    },
    /// A price would overflow or vanish in f32 arithmetic, or is not a number.
    #[error("the price at bar {bar} is {price:e}, and f32 on the GPU needs {min:e} to {max:e}")]
    PriceOutOfRange {
        /// The first such bar.
        bar: usize,
        /// Its price.
        price: f64,
        /// The smallest magnitude that works, apart from zero.
        min: f64,
        /// The largest magnitude that works.
        max: f64,
    },
}

impl GpuError {
    pub(crate) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }

    pub(crate) fn check_limit(unit: &'static str, needed: u64, limit: u64) -> Result<(), Self> {
        if needed <= limit { Ok(()) } else { Err(Self::TooLarge { unit, needed, limit }) }
    }
}
