//! Sums of returns over any run of bars, for any side and size, from running sums that all share.
//!
//! A leg's return at a bar is `m / (c + offset)`, for the bar's move `m` and the close `c` before it.
//! Write `c` as `centre + radius · y`, with `y` from −1 to 1 over the tile. Then the return is
//! `m / K · (1 + w·y + w²·y² + …)`, where `K = centre + offset` and `w = −radius / K`. Only `K` belongs
//! to the leg, so running sums of `m · yᵏ` and `m² · yᵏ` serve every leg whose `w` is small.

use crate::simd::larger;
use crate::store::TILE_BARS;

/// The bars between two rows of the running sums. A leg's ragged ends are summed directly.
pub(crate) const BLOCK_BARS: usize = 8;
const TERMS: usize = 12;
/// With this, the terms left out are below 2e-13 of a return, and 2e-12 of its square.
const LARGEST_W: f64 = 1.0 / 12.0;

/// The sums of `m · yᵏ`, and of `(k + 1) · m² · yᵏ`, in fours.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row([[[f64; 4]; TERMS / 4]; 2]);

#[derive(Clone, Default)]
pub(crate) struct Moments {
    centre: f64,
    radius: f64,
    /// Row `j` covers the bars before bar `j · BLOCK_BARS`.
    rows: Vec<Row>,
    /// Bounds on the magnitude of what the rows add up to, for returns and for squares.
    scale: [f64; 2],
}

/// What some legs have taken from the rows.
#[derive(Default)]
pub(crate) struct Taken {
    sums: [[f64; 4]; 2],
    /// The bars taken, over `|K|` and over `K²`.
    weights: [f64; 2],
}

impl Moments {
    /// The memory of a whole tile's rows.
    pub(crate) const TILE_BYTES: usize = size_of::<Row>() * (TILE_BARS / BLOCK_BARS + 1);

    /// `moves` has each close less the one before it, from the second on.
    #[inline(always)]
    pub(crate) fn load(&mut self, close: &[f64], moves: &[f64], lowest: f64, highest: f64) {
        (self.centre, self.radius) = (lowest.midpoint(highest), (highest - lowest) / 2.0);
        let to_y = if self.radius > 0.0 { 1.0 / self.radius } else { 0.0 };
        let (mut sums, mut largest) = ([[0.0; TERMS]; 2], [0.0; TERMS]);
        self.rows.clear();
        self.rows.reserve_exact(close.len() / BLOCK_BARS + 1);
        self.rows.push(Row::default());
        for end in (BLOCK_BARS..=close.len()).step_by(BLOCK_BARS) {
            let start = (end - BLOCK_BARS).max(1);
            for (&change, before) in moves[start..end].iter().zip(&close[start - 1..]) {
                let y = (before - self.centre) * to_y;
                let (y2, y4) = (y * y, (y * y) * (y * y));
                let (low, high) = ([1.0, y, y2, y2 * y], [change, change * y4, change * y4 * y4]);
                for k in 0..TERMS {
                    let term = low[k % 4] * high[k / 4];
                    (sums[0][k], sums[1][k]) = (sums[0][k] + term, sums[1][k] + term * change);
                }
            }
            let mut row = Row::default();
            for k in 0..TERMS {
                (row.0[0][k / 4][k % 4], row.0[1][k / 4][k % 4]) =
                    (sums[0][k], (k + 1) as f64 * sums[1][k]);
                largest[k] = larger(largest[k], sums[0][k].abs());
            }
            self.rows.push(row);
        }
        let series = 1.0 / (1.0 - LARGEST_W);
        self.scale = [series * largest.into_iter().fold(0.0, larger), series * series * sums[1][0]];
    }

    /// Whether the series is short enough for a leg with this `offset`.
    #[inline(always)]
    pub(crate) fn serves(&self, offset: f64) -> bool {
        self.radius <= LARGEST_W * (self.centre + offset).abs()
    }

    /// Adds the returns of the blocks from `from` to just before `to`.
    #[inline(always)]
    pub(crate) fn take(&self, offset: f64, from: usize, to: usize, taken: &mut Taken) {
        let inverse = 1.0 / (self.centre + offset);
        let w = -self.radius * inverse;
        let (w2, w4) = (w * w, (w * w) * (w * w));
        let (before, after, powers) = (&self.rows[from].0, &self.rows[to].0, [1.0, w, w2, w2 * w]);
        for (sum, factor) in [inverse, inverse * inverse].into_iter().enumerate() {
            for (lane, power) in powers.into_iter().enumerate() {
                let gap = |four: usize| after[sum][four][lane] - before[sum][four][lane];
                taken.sums[sum][lane] += (gap(0) + w4 * (gap(1) + w4 * gap(2))) * (power * factor);
            }
            taken.weights[sum] += ((to - from) * BLOCK_BARS) as i32 as f64 * factor.abs();
        }
    }

    /// The sum of the returns and of their squares, each with its possible error in roundings.
    #[inline(always)]
    pub(crate) fn totals(&self, taken: &Taken) -> [(f64, f64); 2] {
        let total =
            |sum: usize| (taken.sums[sum].iter().sum(), taken.weights[sum] * self.scale[sum]);
        [total(0), total(1)]
    }
}
