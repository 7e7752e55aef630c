//! Memory on the device, and the way to and from it.

use std::ops::Range;
use std::sync::mpsc;

use bytemuck::Pod;
use wgpu::BufferUsages;

use crate::device::MAX_WAIT;
use crate::{Gpu, GpuError};

/// A storage buffer that fits one binding. Its elements must be whole 32-bit words, as in WGSL.
#[derive(Debug)]
pub struct Buffer(pub(crate) wgpu::Buffer);

impl Gpu {
    /// A buffer of `len` zeros.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer, GpuError> {
        let size = bytes::<T>(len);
        GpuError::check_limit("bytes in a buffer", size, self.limits().binding_bytes)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.allocate(size, usage).map(Buffer)
    }

    /// A buffer that holds `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer, GpuError> {
        let buffer = self.zeroed::<T>(values.len())?;
        self.write(&buffer, values)?;
        Ok(buffer)
    }

    /// Overwrites the start of `buffer`.
    pub fn write<T: Pod>(&self, buffer: &Buffer, values: &[T]) -> Result<(), GpuError> {
        // wgpu would put the copy off until the next submission, and into a kernel's time.
        self.submit(|_| self.stage(buffer, bytemuck::cast_slice(values)))
    }

    /// Has the next submission begin by overwriting the start of `buffer`.
    pub(crate) fn stage(&self, buffer: &Buffer, bytes: &[u8]) {
        self.count(|counts| counts.written_bytes += bytes.len() as u64);
        self.queue.write_buffer(&buffer.0, 0, bytes);
    }

    /// Brings back the `elements` of `buffer`, and lends them to `visit` to save a second copy.
    pub fn read<T: Pod, R>(
        &self,
        buffer: &Buffer,
        elements: Range<usize>,
        visit: impl FnOnce(&[T]) -> R,
    ) -> Result<R, GpuError> {
        self.gather(buffer, &[elements], visit)
    }

    /// The same for several ranges, which `visit` gets one after another.
    pub fn gather<T: Pod, R>(
        &self,
        buffer: &Buffer,
        ranges: &[Range<usize>],
        visit: impl FnOnce(&[T]) -> R,
    ) -> Result<R, GpuError> {
        let size = bytes::<T>(ranges.iter().map(Range::len).sum());
        if size == 0 {
            return Ok(visit(&[]));
        }
        let staging = self.allocate(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        self.enqueue(|encoder| {
            let mut to = 0;
            for range in ranges.iter().filter(|range| !range.is_empty()) {
                let (from, size) = (bytes::<T>(range.start), bytes::<T>(range.len()));
                encoder.copy_buffer_to_buffer(&buffer.0, from, &staging, to, size);
                to += size;
            }
        })?;
        self.count(|counts| counts.read_bytes += size);

        let (sender, mapped) = mpsc::channel();
        self.capture(|| staging.map_async(wgpu::MapMode::Read, .., move |r| _ = sender.send(r)))?;
        self.wait(None)?;
        // Another thread's poll may have taken the callback and not yet run it.
        mapped.recv_timeout(MAX_WAIT).map_err(GpuError::device)?.map_err(GpuError::device)?;
        let view = staging.get_mapped_range(..).map_err(GpuError::device)?;
        Ok(visit(bytemuck::try_cast_slice(&view).map_err(GpuError::device)?))
    }

    pub(crate) fn allocate(
        &self,
        size: u64,
        usage: BufferUsages,
    ) -> Result<wgpu::Buffer, GpuError> {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.count(|counts| {
            counts.allocations += 1;
            counts.allocated_bytes = counts.allocated_bytes.saturating_add(size);
        });
        self.capture(|| self.device.create_buffer(&descriptor))
    }
}

fn bytes<T>(len: usize) -> u64 {
    (len as u64).saturating_mul(size_of::<T>() as u64)
}
