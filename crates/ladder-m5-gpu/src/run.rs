//! Runs a plan within the adapter's limits: in tiles of bars that fit a binding, and in dispatches
//! that end quickly.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use ladder_gpu::{Buffer, Gpu, GpuError, Kernel, WORKGROUP_SIZE};

use crate::plan::{Job, Plan, Stage};
use crate::shaders::{self, Shader};

/// A card may bind far more than it has free. This also keeps every index within a `u32`.
const MAX_BUFFER_BYTES: u64 = 512 << 20;
/// Multiply-adds in a dispatch: a small integrated GPU does them long before a watchdog fires.
const MAX_DISPATCH_TAPS: usize = 1 << 30;
/// With this many of the longest window, one workgroup each is still a short dispatch.
const MAX_DISPATCH_JOBS: usize = 256;
/// The bars that one workgroup covers, in `direct.wgsl`, and in the scan of `prefix_sum.wgsl`.
const DIRECT_BARS: usize = 4 * WORKGROUP_SIZE;
const SCAN_BARS: usize = 1 << 14;

/// The twin of `Span` in `shaders/rows.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Span {
    row_bars: u32,
    start: u32,
    end: u32,
}

/// A kernel, and the shape of its dispatches.
#[derive(Debug)]
struct Pass {
    kernel: Kernel,
    workgroup_bars: usize,
    /// The most workgroups along the bars. A scan allows one, as each needs the one before it.
    max_workgroups: usize,
}

#[derive(Debug)]
pub(crate) struct Runner {
    gpu: Gpu,
    shader: Shader,
    blend: Pass,
    /// The passes that together make a WMA.
    wma: Vec<Pass>,
}

impl Runner {
    pub(crate) fn new(gpu: &Gpu, shader: Shader) -> Result<Self, GpuError> {
        let wide = gpu.limits().workgroups_per_dimension as usize;
        let pass = |wgsl, entry_point, workgroup_bars, max_workgroups| {
            Ok(Pass { kernel: gpu.compile(wgsl, entry_point)?, workgroup_bars, max_workgroups })
        };
        let wma = match shader {
            Shader::Direct => vec![pass(shaders::DIRECT, "convolve", DIRECT_BARS, wide)?],
            Shader::PrefixSum => vec![
                pass(shaders::PREFIX_SUM, "scan", SCAN_BARS, 1)?,
                pass(shaders::PREFIX_SUM, "difference", WORKGROUP_SIZE, wide)?,
            ],
        };
        let blend = pass(shaders::BLEND, "blend", WORKGROUP_SIZE, wide)?;
        Ok(Self { gpu: gpu.clone(), shader, blend, wma })
    }

    /// How many rows of `bars` bars fit on the device at once.
    pub(crate) fn max_rows(&self, bars: usize) -> usize {
        self.max_values() / bars.max(1)
    }

    fn max_values(&self) -> usize {
        let value_bytes = match self.shader {
            Shader::Direct => size_of::<f32>(),
            Shader::PrefixSum => size_of::<[f32; 2]>(),
        };
        self.max_buffer_bytes() / value_bytes
    }

    fn max_buffer_bytes(&self) -> usize {
        self.gpu.limits().binding_bytes.min(MAX_BUFFER_BYTES) as usize
    }

    /// Runs `plan` on `closes`, which must outlast its warm-up, and returns the dispatches' time.
    ///
    /// For each tile in turn, `visit` gets every output's values from where the last tile ended.
    pub(crate) fn run(
        &self,
        plan: &Plan,
        closes: &[f32],
        mut visit: impl FnMut(&[&[f32]]),
    ) -> Result<Duration, GpuError> {
        let warm_up_bars = plan.first_bars.iter().copied().max().unwrap_or(0);
        let row_bars = closes.len().min(self.max_values() / plan.rows);
        if row_bars <= warm_up_bars {
            let (needed, limit) = (warm_up_bars as u64 + 1, row_bars as u64);
            return Err(GpuError::TooLarge { unit: "bars in a tile", needed, limit });
        }
        let values = plan.rows * row_bars;
        let rows = self.gpu.zeroed::<f32>(values)?;
        let sums = (self.shader == Shader::PrefixSum).then(|| self.gpu.zeroed::<[f32; 2]>(values));
        let sums = sums.transpose()?;
        let wma_buffers: Vec<&Buffer> = std::iter::once(&rows).chain(&sums).collect();
        let outputs = values - plan.first_bars.len() * row_bars..values;

        let mut elapsed = Duration::ZERO;
        // Each tile repeats the end of the one before as its warm-up.
        for start in (0..closes.len() - warm_up_bars).step_by(row_bars - warm_up_bars) {
            let tile = &closes[start..closes.len().min(start + row_bars)];
            let span = Span { row_bars: row_bars as u32, start: 0, end: tile.len() as u32 };
            self.gpu.write(&rows, tile)?;
            for stage in &plan.stages {
                let (passes, jobs, buffers) = match stage {
                    Stage::Wma(jobs) => (&self.wma[..], jobs, &wma_buffers[..]),
                    Stage::Blend(jobs) => (std::slice::from_ref(&self.blend), jobs, &[&rows][..]),
                };
                for pass in passes {
                    elapsed += self.dispatch(pass, jobs, buffers, span)?;
                }
            }
            self.gpu.read(&rows, outputs.clone(), |outputs: &[f32]| {
                let first_new = |&first_bar| if start == 0 { first_bar } else { warm_up_bars };
                let rows = outputs.chunks(row_bars).zip(plan.first_bars.iter().map(first_new));
                visit(&rows.map(|(row, first)| &row[first..tile.len()]).collect::<Vec<_>>());
            })?;
        }
        Ok(elapsed)
    }

    /// Runs one pass over all of `tile`, with bars along x and jobs along y.
    fn dispatch(
        &self,
        pass: &Pass,
        jobs: &[Job],
        buffers: &[&Buffer],
        tile: Span,
    ) -> Result<Duration, GpuError> {
        let max_jobs = (self.max_buffer_bytes() / size_of::<Job>())
            .min(self.gpu.limits().workgroups_per_dimension as usize)
            .clamp(1, MAX_DISPATCH_JOBS);
        let mut elapsed = Duration::ZERO;
        for jobs in jobs.chunks(max_jobs) {
            let table = self.gpu.upload(jobs)?;
            let buffers = [&[&table], buffers].concat();
            let taps_per_bar: usize = jobs.iter().map(|job| job.window_bars as usize).sum();
            let affordable = MAX_DISPATCH_TAPS / taps_per_bar / pass.workgroup_bars;
            let step = affordable.clamp(1, pass.max_workgroups) * pass.workgroup_bars;
            for start in (0..tile.end).step_by(step) {
                let bars = step.min((tile.end - start) as usize);
                let span = Span { start, end: start + bars as u32, ..tile };
                let workgroups = [bars.div_ceil(pass.workgroup_bars), jobs.len()];
                elapsed += self.gpu.dispatch(&pass.kernel, &span, &buffers, workgroups)?;
            }
        }
        Ok(elapsed)
    }
}
