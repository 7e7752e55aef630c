//! **M5: the convolutions on the GPU, in f32.** No WMA value depends on another of its series, so
//! every bar of every length is worked out at once. The device compares `hma` with `hma3` and sends
//! back one bit a bar, and the CPU's threads make the trades from those bits in f64.
//!
//! It costs an upload, a read-back and a wait for the device. It gives up exactness: f32 moves a
//! few crossings by a bar, so M5 is held to the gate's parity tier.
//!
//! Read `shaders/convolve.wgsl` and `shaders/sides.wgsl` next. `docs/precision-trap.md` explains
//! why there is a second, broken shader.

mod buffers;
mod cost;
mod device;
mod error;
mod input;
mod plan;
mod shaders;
mod sides;
mod tiles;

use std::num::NonZeroUsize;

use ladder_core::{Row, Trade};
use ladder_gpu::{Gpu, GpuError};
use rayon::prelude::*;

pub use cost::Cost;
use cost::timed;
use device::Device;
pub use error::StartError;
pub use input::MAX_WINDOW_BARS;
use plan::Plan;
pub use shaders::Shader;
use sides::{Sides, Trades};

/// The rung. Its shaders, buffers and threads last from one sweep to the next.
#[derive(Debug)]
pub struct M5 {
    device: Device,
    sides: Sides,
    threads: rayon::ThreadPool,
}

impl M5 {
    /// Compiles `shader` for `gpu`, and starts the `threads` that make the trades.
    pub fn new(gpu: &Gpu, shader: Shader, threads: NonZeroUsize) -> Result<Self, StartError> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build()?;
        Ok(Self { device: Device::new(gpu, shader)?, sides: Sides::default(), threads })
    }

    /// One row for each length, in their order, and where the time went.
    pub fn sweep(
        &mut self,
        closes: &[f64],
        lengths: &[usize],
    ) -> Result<(Vec<Row>, Cost), GpuError> {
        let mut rows: Vec<Row> = lengths.iter().map(|&length| Row::new(length)).collect();
        let cost = self.run(closes, lengths, &mut rows, |row, trades| {
            *row = Row::from_trades(row.length, closes, trades);
        })?;
        Ok((rows, cost))
    }

    /// Hands `book` the trades of each length, with that length's element of `results`.
    fn run<T: Send>(
        &mut self,
        closes: &[f64],
        lengths: &[usize],
        results: &mut [T],
        book: impl Fn(&mut T, Trades) + Sync,
    ) -> Result<Cost, GpuError> {
        let Self { device, sides, threads } = self;
        let mut cost = Cost::default();
        let closes = timed(&mut cost.upload, || input::to_f32(closes))?;
        let (windows, mut results) = input::warmed_up(lengths, results, closes.len())?;
        let mut results = &mut results[..];

        // Most sweeps are one batch of lengths and one tile of bars. More than fits is cut up.
        for batch in plan::batches(&windows, device.max_rows(closes.len())) {
            let plan = Plan::hulls(batch);
            sides.resize(batch.len(), closes.len());
            for tile in device.tiles(&plan, closes.len())? {
                timed(&mut cost.upload, || device.upload(&plan, tile.of(&closes)))?;
                timed(&mut cost.shaders, || device.run(&plan, tile))?;
                cost.read_back_bytes +=
                    timed(&mut cost.read_back, || device.read_sides(&plan, tile, sides))?;
            }

            let results = results.split_off_mut(..batch.len()).expect("a result for each length");
            let trades = |at: usize| sides.trades(at, batch[at].first_bar());
            // One length to a task, as a short one has many times the trades of a long one.
            let tasks = results.par_iter_mut().enumerate().with_max_len(1);
            let book_all = || tasks.for_each(|(at, result)| book(result, trades(at)));
            timed(&mut cost.trades, || threads.install(book_all));
        }
        Ok(cost)
    }

    /// The closed trades of each length, for the gate's parity report.
    pub fn trades(
        &mut self,
        closes: &[f64],
        lengths: &[usize],
    ) -> Result<Vec<Vec<Trade>>, GpuError> {
        let mut lists = vec![Vec::new(); lengths.len()];
        self.run(closes, lengths, &mut lists, |list, trades| list.extend(trades))?;
        Ok(lists)
    }

    /// The WMA of each full window of `x`, so the first value belongs to bar `window_bars − 1`.
    /// It is for reports of the error: a sweep reads no value back.
    pub fn wma(&mut self, x: &[f64], window_bars: usize) -> Result<Vec<f32>, GpuError> {
        self.device.wma(&input::to_f32(x)?, window_bars)
    }
}
