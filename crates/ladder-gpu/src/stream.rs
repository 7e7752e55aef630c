//! Many dispatches in order, with the next submission queued while the device works on one.

use std::time::Instant;

use bytemuck::Pod;
use wgpu::BufferUsages;

use crate::{Buffer, Gpu, GpuError, Kernel};

/// The room for one dispatch's parameters. Every adapter's alignment divides it.
const SLOT_BYTES: usize = 2048;
const SLOTS: usize = 64;

/// One kernel over a line of workgroups, which a stream may cut into several dispatches.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a, P> {
    /// What to run.
    pub kernel: &'a Kernel,
    /// Its uniform. The stream sets the first `u32` to the number of a dispatch's first workgroup.
    pub parameters: &'a P,
    /// Exactly the buffers that the entry point uses.
    pub buffers: &'a [&'a Buffer],
    /// How many workgroups there are.
    pub workgroups: usize,
    /// What one of them costs, in steps of some thirty instructions.
    pub work_each: usize,
}

/// Work for the device. None of it can be trusted before [`drain`](Self::drain) has succeeded.
#[derive(Debug)]
pub struct Stream<'a> {
    gpu: &'a Gpu,
    uniforms: Buffer,
    counter: Buffer,
    /// The dispatches of the next submission, their parameters and their work.
    dispatches: Vec<(wgpu::ComputePipeline, [wgpu::BindGroup; 2], u32)>,
    slots: Vec<u8>,
    work: u64,
    running: Option<Running>,
    /// It wraps, as the device's count does.
    launched: u32,
    last_kernel: &'static str,
}

/// The submission that the device works on.
#[derive(Debug)]
struct Running {
    index: wgpu::SubmissionIndex,
    work: u64,
    since: Instant,
}

impl Gpu {
    /// A stream with no work yet.
    pub fn stream(&self) -> Result<Stream<'_>, GpuError> {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Ok(Stream {
            gpu: self,
            uniforms: Buffer(self.allocate((SLOTS * SLOT_BYTES) as u64, usage)?),
            counter: self.zeroed::<u32>(1)?,
            dispatches: Vec::new(),
            slots: Vec::new(),
            work: 0,
            running: None,
            launched: 0,
            last_kernel: "",
        })
    }
}

impl Stream<'_> {
    /// Overwrites the start of `buffer`, after the tasks so far and before the next.
    pub fn write<T: Pod>(&mut self, buffer: &Buffer, values: &[T]) -> Result<(), GpuError> {
        self.submit()?;
        self.gpu.capture(|| self.gpu.stage(buffer, bytemuck::cast_slice(values)))
    }

    /// Queues `task`. Before each of its dispatches, `go_on` can end it. Returns whether it is whole.
    pub fn run<P: Pod>(
        &mut self,
        task: Task<P>,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<bool, GpuError> {
        const { assert!(size_of::<P>() <= SLOT_BYTES) };
        let (gpu, work_each) = (self.gpu, task.work_each.max(1) as u64);
        let mut first = 0;
        while first < task.workgroups {
            if !go_on() {
                return Ok(false);
            }
            let pace = gpu.pace.work();
            let most = (pace / work_each).clamp(1, gpu.limits().workgroups_per_dimension.into());
            let left = task.workgroups - first;
            // Equal parts, so that no small last one leaves the device mostly idle.
            let count = left.div_ceil(left.div_ceil(most as usize));
            let work = count as u64 * work_each;
            if self.work + work > pace || self.dispatches.len() == SLOTS {
                self.submit()?;
            }

            let offset = self.slots.len();
            self.slots.extend((first as u32).to_ne_bytes());
            self.slots.extend(&bytemuck::bytes_of(task.parameters)[size_of::<u32>()..]);
            self.slots.resize(offset + SLOT_BYTES, 0);
            let slot = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &self.uniforms.0,
                offset: offset as u64,
                size: wgpu::BufferSize::new(SLOT_BYTES as u64),
            });
            let groups = gpu.bind(task.kernel, slot, task.buffers, &self.counter)?;
            self.dispatches.push((task.kernel.pipeline.clone(), groups, count as u32));
            self.work += work;
            self.launched = self.launched.wrapping_add(count as u32);
            self.last_kernel = task.kernel.entry_point;
            first += count;
        }
        Ok(true)
    }

    /// Waits for all the tasks so far, and checks that each workgroup finished.
    pub fn drain(&mut self) -> Result<(), GpuError> {
        self.submit()?;
        self.wait()?;
        let finished = self.gpu.read(&self.counter, 0..1, |count: &[u32]| count[0])?;
        if finished == self.launched {
            return Ok(());
        }
        let (finished, launched) = (finished.into(), self.launched.into());
        Err(GpuError::Unfinished { kernel: self.last_kernel, finished, launched })
    }

    fn submit(&mut self) -> Result<(), GpuError> {
        if self.dispatches.is_empty() {
            return Ok(());
        }
        let gpu = self.gpu;
        gpu.count(|counts| counts.dispatches += self.dispatches.len() as u64);
        let index = gpu.enqueue(|encoder| {
            gpu.stage(&self.uniforms, &self.slots);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (pipeline, groups, workgroups) in self.dispatches.drain(..) {
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &groups[0], &[]);
                pass.set_bind_group(1, &groups[1], &[]);
                pass.dispatch_workgroups(workgroups, 1, 1);
            }
        })?;
        self.slots.clear();
        // Only now, so that the device goes from the earlier one to this without the host.
        self.wait()?;
        let work = std::mem::take(&mut self.work);
        self.running = Some(Running { index, work, since: Instant::now() });
        Ok(())
    }

    fn wait(&mut self) -> Result<(), GpuError> {
        if let Some(Running { index, work, since }) = self.running.take() {
            let began = Instant::now();
            self.gpu.wait(Some(index))?;
            self.gpu.pace.learn(work, since.elapsed(), began.elapsed());
        }
        Ok(())
    }
}
