//! What can stop the rung from starting.

use ladder_gpu::GpuError;

/// Why [`M5::new`](crate::M5::new) failed.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The device refused a shader or a buffer.
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// The system refused a thread.
    #[error(transparent)]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
