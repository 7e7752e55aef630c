//! **M2: one compiled kernel.** The WMAs are direct convolutions in SIMD (`convolve.rs`), into
//! buffers that every length reuses, and the trades come from the plain stateful loop.
//!
//! It costs `p` multiply-adds for each bar of a window of `p`, near the core's peak rate. It gives
//! up M0's order of additions, so values differ in their last bits; the tie rule absorbs that.

mod convolve;
mod level;

use ladder_core::kernel::{self, Windows};
use ladder_core::{Row, Side, extract_trades};
use pulp::{Simd, WithSimd};

pub use level::Level;

/// Bars worked on at a time. The five buffers then stay in the L2 cache.
const TILE_BARS: usize = 4096;

/// One row for each length, in their order.
pub fn sweep(closes: &[f64], lengths: &[usize]) -> Vec<Row> {
    let mut kernel = Kernel::new(Level::best());
    lengths.iter().map(|&length| kernel.run(closes, length)).collect()
}

/// The kernel and its buffers. They only ever grow, so a warm kernel does not allocate.
#[derive(Debug)]
pub struct Kernel {
    level: Level,
    /// 1, 2, 3, …: a window of `p` uses the first `p`.
    weights: Vec<f64>,
    buffers: [Vec<f64>; 5],
    sides: Vec<Side>,
}

impl Kernel {
    /// A kernel that runs at `level`.
    pub fn new(level: Level) -> Self {
        Self { level, weights: Vec::new(), buffers: Default::default(), sides: Vec::new() }
    }

    /// The row of one length.
    pub fn run(&mut self, closes: &[f64], length: usize) -> Row {
        self.indicators(closes, length);
        self.trade_loop(closes, length)
    }

    /// The first half of [`run`](Self::run): `hma`, `hma3` and so the side at every bar.
    pub fn indicators(&mut self, closes: &[f64], length: usize) {
        let windows = Windows::new(length);
        self.sides.clear();
        if windows.first_bar() < closes.len() {
            self.grow_weights(windows.full);
            self.level.dispatch(Indicators { kernel: self, closes, windows });
        }
    }

    /// The second half of [`run`](Self::run): the trades, from the sides that
    /// [`indicators`](Self::indicators) left for the same closes and length.
    pub fn trade_loop(&self, closes: &[f64], length: usize) -> Row {
        let mut row = Row::new(length);
        let first_bar = Windows::new(length).first_bar();
        extract_trades(first_bar, self.sides.iter().copied(), |trade| row.book(closes, trade));
        row
    }

    /// Fills `out` with the WMA of the last `out.len()` bars of `x`.
    ///
    /// # Panics
    /// If `window_bars` is 0, or `x` has fewer full windows than `out` has places.
    pub fn wma(&mut self, x: &[f64], window_bars: usize, out: &mut [f64]) {
        self.grow_weights(window_bars);
        self.level.dispatch(convolve::Wma { x, weights: &self.weights[..window_bars], out });
    }

    fn grow_weights(&mut self, window_bars: usize) {
        self.weights.extend((self.weights.len()..window_bars).map(|k| (k + 1) as f64));
    }
}

struct Indicators<'a> {
    kernel: &'a mut Kernel,
    closes: &'a [f64],
    windows: Windows,
}

impl WithSimd for Indicators<'_> {
    type Output = ();

    // Inlined, so that the plain loops here are compiled for the chosen level too.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { kernel: Kernel { weights, buffers, sides, .. }, closes, windows: w } = self;
        // An outer WMA looks this far back, so each tile computes its inputs that much earlier.
        let overlap = w.root.max(w.half) - 1;
        let tile_bars = TILE_BARS.max(16 * overlap).min(closes.len());
        for buffer in buffers.iter_mut() {
            buffer.resize(buffer.len().max(tile_bars + overlap), 0.0);
        }
        let [half, raw, quarter, hma, hma3] = buffers;

        for start in (w.first_bar()..closes.len()).step_by(tile_bars) {
            let bars = tile_bars.min(closes.len() - start);
            let x = &closes[..start + bars];
            let (hma, hma3) = (&mut hma[..bars], &mut hma3[..bars]);
            let half = &mut half[..bars + overlap];
            convolve::wma(simd, x, &weights[..w.half], half);

            let full = &mut raw[..bars + w.root - 1];
            convolve::wma(simd, x, &weights[..w.full], full);
            for (full, half) in full.iter_mut().zip(&half[overlap + 1 - w.root..]) {
                *full = 2.0 * half - *full;
            }
            convolve::wma(simd, full, &weights[..w.root], hma);

            let (sixth, quarter) =
                (&mut raw[..bars + w.half - 1], &mut quarter[..bars + w.half - 1]);
            convolve::wma(simd, x, &weights[..w.sixth], sixth);
            convolve::wma(simd, x, &weights[..w.quarter], quarter);
            let half = &half[overlap + 1 - w.half..];
            for ((sixth, quarter), half) in sixth.iter_mut().zip(&*quarter).zip(half) {
                *sixth = 3.0 * *sixth - quarter - half;
            }
            convolve::wma(simd, sixth, &weights[..w.half], hma3);

            let done = sides.len();
            sides.resize(done + bars, Side::Short);
            for ((side, &hma), &hma3) in sides[done..].iter_mut().zip(&*hma).zip(&*hma3) {
                *side = kernel::side(hma, hma3);
            }
        }
    }
}
