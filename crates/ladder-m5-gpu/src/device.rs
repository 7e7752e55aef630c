//! The three steps of a tile on the device: upload, shaders and read-back.

use bytemuck::{Pod, Zeroable};
use ladder_gpu::{Buffer, Gpu, GpuError, Kernel, Task, WORKGROUP_SIZE};

use crate::buffers::KeptBuffer;
use crate::input::check_window;
use crate::plan::{Convolution, Plan};
use crate::shaders::{self, SCAN_BARS, Shader};
use crate::sides::{BLOCK_WORDS, Sides};
use crate::tiles::{self, BLOCK_BARS, Tile};

/// A card may bind far more than it has free. This also keeps every index within a `u32`.
const MAX_BUFFER_BYTES: u64 = 512 << 20;

/// The twin of `Shape` in `shaders/convolutions.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Shape {
    first_workgroup: u32,
    rows: u32,
    lengths: u32,
    blocks: u32,
    scan_from_bar: u32,
}

/// The twin of `Sums` in `shaders/prefix_sum.wgsl`.
type Sums = [f32; 2];

/// What makes the WMAs of the closes.
#[derive(Debug)]
enum RowKernels {
    Direct(Kernel),
    PrefixSum { scan: Kernel, difference: Kernel, sums: KeptBuffer },
}

#[derive(Debug)]
pub(crate) struct Device {
    gpu: Gpu,
    row_kernels: RowKernels,
    compare: Kernel,
    convolutions: KeptBuffer,
    closes: KeptBuffer,
    rows: KeptBuffer,
    sides: KeptBuffer,
}

impl Device {
    pub(crate) fn new(gpu: &Gpu, shader: Shader) -> Result<Self, GpuError> {
        let row_kernels = match shader {
            Shader::Direct => RowKernels::Direct(gpu.compile(&shaders::direct(), "average")?),
            Shader::PrefixSum => RowKernels::PrefixSum {
                scan: gpu.compile(&shaders::prefix_sum(), "scan")?,
                difference: gpu.compile(&shaders::prefix_sum(), "difference")?,
                sums: KeptBuffer::default(),
            },
        };
        let compare = gpu.compile(&shaders::sides(), "compare")?;
        let [convolutions, closes, rows, sides] = Default::default();
        Ok(Self { gpu: gpu.clone(), row_kernels, compare, convolutions, closes, rows, sides })
    }

    /// How many rows of `bars` bars fit on the device at once.
    pub(crate) fn max_rows(&self, bars: usize) -> usize {
        self.max_blocks() / bars.div_ceil(BLOCK_BARS).max(1)
    }

    pub(crate) fn tiles(&self, plan: &Plan, bars: usize) -> Result<Vec<Tile>, GpuError> {
        // The running sums take the room of two rows, in a buffer of their own.
        let has_sums = matches!(self.row_kernels, RowKernels::PrefixSum { .. });
        let rows = if has_sums { plan.rows.max(2) } else { plan.rows };
        tiles::cut(bars, plan.warm_up_bars, self.max_blocks() / rows)
    }

    fn max_blocks(&self) -> usize {
        self.gpu.limits().binding_bytes.min(MAX_BUFFER_BYTES) as usize
            / size_of::<[f32; BLOCK_BARS]>()
    }

    pub(crate) fn upload(&mut self, plan: &Plan, closes: &[f32]) -> Result<(), GpuError> {
        let (gpu, row_bars) = (&self.gpu, closes.len().next_multiple_of(BLOCK_BARS));
        gpu.write(
            self.convolutions.with_room::<Convolution>(gpu, plan.convolutions.len())?,
            &plan.convolutions,
        )?;
        gpu.write(self.closes.with_room::<f32>(gpu, row_bars)?, closes)
    }

    /// Makes the rows of the uploaded tile, then its sides, and waits for both.
    pub(crate) fn run(&mut self, plan: &Plan, tile: Tile) -> Result<(), GpuError> {
        let (gpu, row_bars) = (&self.gpu, tile.blocks * BLOCK_BARS);
        let convolutions =
            self.convolutions.with_room::<Convolution>(gpu, plan.convolutions.len())?;
        let closes = self.closes.with_room::<f32>(gpu, row_bars)?;
        let rows = self.rows.with_room::<f32>(gpu, plan.rows * row_bars)?;
        let (row_convolutions, hull_convolutions) = plan.convolutions.split_at(plan.rows);
        let shape = Shape {
            rows: plan.rows as u32,
            lengths: plan.lengths as u32,
            blocks: tile.blocks as u32,
            ..Shape::default()
        };

        let mut stream = gpu.stream()?;
        let mut queue =
            |kernel: &Kernel, shape: Shape, buffers: &[&Buffer], workgroups, steps: usize| {
                let work_each = steps * WORKGROUP_SIZE;
                let task = Task { kernel, parameters: &shape, buffers, workgroups, work_each };
                stream.run(task, &mut || true)
            };
        let row_blocks = plan.rows * tile.blocks;
        match &mut self.row_kernels {
            RowKernels::Direct(average) => {
                queue(
                    average,
                    shape,
                    &[convolutions, closes, rows],
                    row_blocks,
                    steps(row_convolutions) / plan.rows,
                )?;
            }
            RowKernels::PrefixSum { scan, difference, sums } => {
                let sums = sums.with_room::<Sums>(gpu, row_bars)?;
                for scan_from_bar in (0..row_bars as u32).step_by(SCAN_BARS) {
                    queue(scan, Shape { scan_from_bar, ..shape }, &[closes, sums], 1, SCAN_BARS)?;
                }
                queue(difference, shape, &[closes, sums, convolutions, rows], row_blocks, 4)?;
            }
        }
        if let Some(steps) = steps(hull_convolutions).checked_div(plan.lengths) {
            let blocks = plan.lengths * tile.blocks;
            let sides = self.sides.with_room::<u32>(gpu, blocks * BLOCK_WORDS)?;
            queue(&self.compare, shape, &[convolutions, rows, sides], blocks, steps)?;
        }
        stream.drain()
    }

    /// Brings back the tile's sides, and returns their bytes.
    pub(crate) fn read_sides(
        &mut self,
        plan: &Plan,
        tile: Tile,
        sides: &mut Sides,
    ) -> Result<usize, GpuError> {
        let words = plan.lengths * tile.blocks * BLOCK_WORDS;
        self.gpu.read(self.sides.with_room::<u32>(&self.gpu, words)?, 0..words, |words| {
            sides.fill(tile, words);
            size_of_val(words)
        })
    }

    /// Runs the same steps for one WMA of `x`, and brings back its values.
    pub(crate) fn wma(&mut self, x: &[f32], window_bars: usize) -> Result<Vec<f32>, GpuError> {
        let mut wma = Vec::new();
        if window_bars <= x.len() {
            check_window(window_bars)?;
            let plan = Plan::wma(window_bars);
            for tile in self.tiles(&plan, x.len())? {
                self.upload(&plan, tile.of(x))?;
                self.run(&plan, tile)?;
                let new =
                    plan.warm_up_bars.max(tile.repeated_blocks * BLOCK_BARS)..tile.of(x).len();
                let row = self.rows.with_room::<f32>(&self.gpu, new.end)?;
                self.gpu.read(row, new, |values| wma.extend_from_slice(values))?;
            }
        }
        Ok(wma)
    }
}

/// What one invocation spends on all of `convolutions`, in a [`Task`]'s steps of some thirty instructions.
/// A weight takes about ten, and loading and storing a few steps more.
fn steps(convolutions: &[Convolution]) -> usize {
    convolutions.iter().map(|convolution| 4 + convolution.window_bars as usize / 3).sum()
}
