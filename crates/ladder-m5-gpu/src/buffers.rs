//! Device memory that lasts from one sweep to the next.

use bytemuck::Pod;
use ladder_gpu::{Buffer, Gpu, GpuError};

/// A buffer that only ever grows, so a warm rung neither allocates it nor clears it.
#[derive(Debug, Default)]
pub(crate) struct KeptBuffer {
    buffer: Option<Buffer>,
    bytes: usize,
}

impl KeptBuffer {
    /// The buffer, with room for `len` elements. If it has to grow, what it held is lost.
    pub(crate) fn with_room<T: Pod>(&mut self, gpu: &Gpu, len: usize) -> Result<&Buffer, GpuError> {
        let bytes = len * size_of::<T>();
        // An old one that is too small is freed first, so that the two never need room together.
        let buffer = match self.buffer.take().filter(|_| bytes <= self.bytes) {
            Some(buffer) => buffer,
            None => {
                self.bytes = bytes;
                gpu.zeroed::<T>(len)?
            }
        };
        Ok(self.buffer.insert(buffer))
    }
}
