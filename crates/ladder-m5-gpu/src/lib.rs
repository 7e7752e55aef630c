//! **M5: the convolutions on the GPU, in f32.** No WMA value depends on another of its series, so
//! every bar of every length is worked out at once. The CPU gets `hma` and `hma3` back and makes
//! the trades in f64.
//!
//! It costs an upload, a read-back of 8 bytes for each bar of each length, and a wait for each
//! dispatch. It gives up exactness: f32 moves a few crossings by a bar, so M5 is held to the gate's
//! parity tier.
//!
//! Read `shaders/direct.wgsl` next. `plan` turns lengths into jobs, and `run` cuts those to fit
//! the adapter. `docs/precision-trap.md` explains why there is a second, broken shader.

mod plan;
mod run;
mod shaders;

use std::time::Duration;

use ladder_core::kernel::{self, Windows};
use ladder_core::{Row, Trade, extract_trades};
use ladder_gpu::{Gpu, GpuError};

use plan::Plan;
use run::Runner;
pub use shaders::Shader;

/// The longest window. An invocation loops once for each bar of it, and lavapipe silently ends an
/// invocation's loops after 65,535 rounds.
pub const MAX_WINDOW_BARS: usize = 65_000;

/// Bounds on a price's magnitude. They lie well inside f32's own, so that a weighted difference of
/// two prices can neither overflow nor be flushed to zero.
const MIN_PRICE: f64 = 1e-20;
const MAX_PRICE: f64 = 1e30;

/// The rung, with its shaders compiled.
#[derive(Debug)]
pub struct M5 {
    runner: Runner,
}

/// What [`M5::sweep`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// One row for each length, in their order.
    pub rows: Vec<Row>,
    /// The time of the dispatches alone, without upload, read-back or trades.
    pub convolution: Duration,
}

impl M5 {
    /// Compiles `shader` for `gpu`.
    pub fn new(gpu: &Gpu, shader: Shader) -> Result<Self, GpuError> {
        Ok(Self { runner: Runner::new(gpu, shader)? })
    }

    /// Runs every length.
    pub fn sweep(&self, closes: &[f64], lengths: &[usize]) -> Result<Sweep, GpuError> {
        let mut rows: Vec<Row> = lengths.iter().map(|&length| Row::new(length)).collect();
        let convolution = self.walk(closes, lengths, |at, trade| rows[at].book(closes, trade))?;
        Ok(Sweep { rows, convolution })
    }

    /// The closed trades of each length.
    pub fn trades(&self, closes: &[f64], lengths: &[usize]) -> Result<Vec<Vec<Trade>>, GpuError> {
        let mut trades = vec![Vec::new(); lengths.len()];
        self.walk(closes, lengths, |at, trade| trades[at].push(trade))?;
        Ok(trades)
    }

    /// The WMA of each full window of `x`, so the first value belongs to bar `window_bars − 1`.
    pub fn wma(&self, x: &[f64], window_bars: usize) -> Result<Vec<f32>, GpuError> {
        let x = narrow(x)?;
        let mut wma = Vec::new();
        if window_bars <= x.len() {
            check_window(window_bars)?;
            self.runner.run(&Plan::wma(window_bars), &x, |tile| wma.extend(tile[0]))?;
        }
        Ok(wma)
    }

    /// Hands `closed` each trade with the index of its length, and returns the dispatches' time.
    fn walk(
        &self,
        closes: &[f64],
        lengths: &[usize],
        mut closed: impl FnMut(usize, Trade),
    ) -> Result<Duration, GpuError> {
        let closes = narrow(closes)?;
        // A length that never warms up has no trades, however long it is.
        let (indices, windows): (Vec<usize>, Vec<Windows>) = (lengths.iter())
            .map(|&length| Windows::new(length))
            .enumerate()
            .filter(|(_, windows)| windows.first_bar() < closes.len())
            .unzip();
        windows.iter().try_for_each(|windows| check_window(windows.full))?;

        let mut indices = indices.into_iter();
        let mut convolution = Duration::ZERO;
        for batch in plan::batches(&windows, self.runner.max_rows(closes.len())) {
            let mut sides = vec![Vec::new(); batch.len()];
            convolution += self.runner.run(&Plan::hulls(batch), &closes, |tile| {
                for (sides, [hma, hma3]) in sides.iter_mut().zip(tile.as_chunks().0) {
                    let pairs = hma.iter().zip(*hma3);
                    sides.extend(pairs.map(|(&hma, &hma3)| kernel::side(hma.into(), hma3.into())));
                }
            })?;
            for ((windows, sides), at) in batch.iter().zip(sides).zip(&mut indices) {
                extract_trades(windows.first_bar(), sides, |trade| closed(at, trade));
            }
        }
        Ok(convolution)
    }
}

fn check_window(window_bars: usize) -> Result<(), GpuError> {
    match window_bars {
        1..=MAX_WINDOW_BARS => Ok(()),
        _ => Err(GpuError::WindowOutOfRange { window_bars, max_bars: MAX_WINDOW_BARS }),
    }
}

fn narrow(prices: &[f64]) -> Result<Vec<f32>, GpuError> {
    let fits = |price: f64| price == 0.0 || (MIN_PRICE..=MAX_PRICE).contains(&price.abs());
    if let Some(bar) = prices.iter().position(|&price| !fits(price)) {
        let (price, min, max) = (prices[bar], MIN_PRICE, MAX_PRICE);
        return Err(GpuError::PriceOutOfRange { bar, price, min, max });
    }
    Ok(prices.iter().map(|&price| price as f32).collect())
}
