//! **M2: one compiled kernel.** The WMAs are direct convolutions in SIMD (`convolve.rs`), into
//! buffers that every length reuses, and the trades come from the plain stateful loop.
//!
//! It costs `p` multiply-adds for each bar of a window of `p`, near the core's peak rate. It gives
//! up M0's order of additions, so values differ in their last bits; the tie rule absorbs that.

mod buffers;
mod convolve;
mod dispatch;
mod level;

use ladder_core::kernel::{self, Windows};
use ladder_core::{Row, Side, extract_trades};
use pulp::Simd;

use buffers::Buffers;
use convolve::wma;
pub use level::Level;

/// Bars worked on at a time. The five series of a tile then stay in the L2 cache.
const TILE_BARS: usize = 4096;

/// One row for each length, in their order.
pub fn sweep(closes: &[f64], lengths: &[usize]) -> Vec<Row> {
    let mut kernel = Kernel::new(Level::best());
    lengths.iter().map(|&length| kernel.run(closes, length)).collect()
}

/// The kernel at one SIMD level, and its buffers.
#[derive(Debug)]
pub struct Kernel {
    level: Level,
    buffers: Buffers,
}

impl Kernel {
    /// A kernel that runs at `level`.
    pub fn new(level: Level) -> Self {
        Self { level, buffers: Buffers::default() }
    }

    /// The row of one length.
    pub fn run(&mut self, closes: &[f64], length: usize) -> Row {
        self.indicators(closes, length);
        self.trade_loop(closes, length)
    }

    /// The second half of [`run`](Self::run): the trades, from the sides that
    /// [`indicators`](Self::indicators) left for the same closes and length.
    pub fn trade_loop(&self, closes: &[f64], length: usize) -> Row {
        let (mut row, sides) = (Row::new(length), self.buffers.sides.iter().copied());
        extract_trades(Windows::new(length).first_bar(), sides, |trade| row.book(closes, trade));
        row
    }
}

/// What [`Kernel::indicators`] runs: `hma`, `hma3` and so the side at every bar, a tile at a time.
// Inlined, so that the plain loops here are compiled for the chosen level too.
#[inline(always)]
fn fill_sides<S: Simd>(simd: S, buffers: &mut Buffers, closes: &[f64], w: Windows) {
    // An outer WMA looks this far back, so each tile computes its inputs that much earlier.
    let overlap = w.root.max(w.half) - 1;
    let tile_bars = TILE_BARS.max(16 * overlap).min(closes.len());
    buffers.grow(w.full, tile_bars + overlap);
    let Buffers { weights, series: [half, blend, quarter, hma, hma3], sides } = buffers;

    for start in (w.first_bar()..closes.len()).step_by(tile_bars) {
        let bars = tile_bars.min(closes.len() - start);
        // Every series ends at the tile's last bar.
        let x = &closes[..start + bars];
        let (hma, hma3, half) = (&mut hma[..bars], &mut hma3[..bars], &mut half[..bars + overlap]);
        wma(simd, x, &weights[..w.half], half);

        // hma = wma(2·half − full, root)
        let full = &mut blend[..bars + w.root - 1];
        wma(simd, x, &weights[..w.full], full);
        for (full, half) in full.iter_mut().zip(&half[overlap + 1 - w.root..]) {
            *full = 2.0 * half - *full;
        }
        wma(simd, full, &weights[..w.root], hma);

        // hma3 = wma(3·sixth − quarter − half, half)
        let (sixth, quarter) = (&mut blend[..bars + w.half - 1], &mut quarter[..bars + w.half - 1]);
        wma(simd, x, &weights[..w.sixth], sixth);
        wma(simd, x, &weights[..w.quarter], quarter);
        let half = &half[overlap + 1 - w.half..];
        for ((sixth, quarter), half) in sixth.iter_mut().zip(&*quarter).zip(half) {
            *sixth = 3.0 * *sixth - quarter - half;
        }
        wma(simd, sixth, &weights[..w.half], hma3);

        let done = sides.len();
        sides.resize(done + bars, Side::Short);
        for ((side, &hma), &hma3) in sides[done..].iter_mut().zip(&*hma).zip(&*hma3) {
            *side = kernel::side(hma, hma3);
        }
    }
}
