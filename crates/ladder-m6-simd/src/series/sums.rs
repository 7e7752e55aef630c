//! The running sums that forms tap.
//!
//! A running sum that never restarts loses a digit each time that it grows tenfold. These start
//! again with each period of their rows: from 0 in the middle, both ways, over the series less its
//! value there. A window's taps cancel any starting values, so that changes nothing but the rounding.

use ladder_rules::Id;
use ladder_simd::{Lanes, Vector, inlined, kernel, magnitude};

use super::form::MAX_ORDER;
use super::store::{Row, Store};
use crate::tile::WORD_BARS;

/// The place of the sum of squares, after the sums of each order.
pub(super) const SQUARES: usize = MAX_ORDER + 1;

/// The sums of one series that some forms need.
#[derive(Debug)]
pub(super) struct Table {
    pub(super) source: Id,
    pub(super) order: usize,
    pub(super) has_squares: bool,
    /// The bars before a tile that its taps read.
    pub(super) reach: usize,
    /// The series that holds each order, from 1, and then the squares.
    pub(super) sums: [Id; SQUARES + 1],
}

/// What bounds a table's values, since its sums last started.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub(super) centre: f64,
    /// The magnitude of the series less its centre, and then of each of the sums.
    pub(super) magnitudes: [f64; SQUARES + 1],
}

impl Table {
    /// The places in `sums` that it fills.
    pub(super) fn places(&self) -> impl Iterator<Item = usize> + use<> {
        (1..=self.order).chain(self.has_squares.then_some(SQUARES))
    }

    /// Brings the sums up to the end of the store's tile.
    pub(super) fn advance<S: Lanes>(&self, simd: S, store: &mut Store, extent: &mut Extent) {
        let (tile, first_bar) = (store.tile, store.first_bar[self.source]);
        if first_bar >= tile.end {
            return;
        }
        let mut rows: [Row; SQUARES + 1] = Default::default();
        self.places().for_each(|at| rows[at] = std::mem::take(store.row_mut(self.sums[at])));
        let (history, origin, source) = (rows[1].history, rows[1].origin, store.row(self.source));
        let restarts = origin == history || first_bar >= tile.start;
        // Where it carries on, one word before the tile holds the values to start from.
        let before = if restarts { history } else { WORD_BARS };
        let (bars, from) = (before + tile.padded_bars(), origin - before);
        let series = &source.values()[source.origin - before..][..bars];
        let middle = if restarts { bars / 2 } else { before };
        if restarts {
            *extent = Extent { centre: series[middle], ..Extent::default() };
            self.places().for_each(|at| rows[at].values_mut()[from + middle - 1] = 0.0);
        }
        kernel!(S, {
            let centre = extent.centre;
            let (back, step) = (if restarts { middle } else { 0 }, inlined!(|x: f64| x - centre));
            let (sums, squares) = rows.split_at_mut(SQUARES);
            let sums = &mut sums[1..];
            match self.order {
                1 => sum_outwards::<1>(series, middle, back, step, sums, from),
                2 => sum_outwards::<2>(series, middle, back, step, sums, from),
                3 => sum_outwards::<3>(series, middle, back, step, sums, from),
                _ => sum_outwards::<MAX_ORDER>(series, middle, back, step, sums, from),
            }
            if self.has_squares {
                sum_outwards::<1>(series, middle, back, |x| step(x) * step(x), squares, from);
                let mut largest = Vector::splat(simd, extent.magnitudes[0]);
                for at in (0..bars).step_by(S::F64_LANES) {
                    let gap = Vector::load(simd, series, at) - Vector::splat(simd, centre);
                    largest = largest.max(gap.abs());
                }
                extent.magnitudes[0] = largest.greatest();
            }
            for at in self.places() {
                let largest = magnitude(simd, &rows[at].values()[from..][..bars]);
                extent.magnitudes[at] = extent.magnitudes[at].max(largest);
            }
        });
        self.places().for_each(|at| *store.row_mut(self.sums[at]) = std::mem::take(&mut rows[at]));
    }
}

/// Running sums of `step(x)` of each order to `ORDERS`, into `rows` from `from` on. They go from their
/// values just before `middle` to the end, and for `back` bars the other way, which is 0 or all. The
/// two ways share a loop, which hides half the latency of the additions.
#[inline(always)]
fn sum_outwards<const ORDERS: usize>(
    series: &[f64],
    middle: usize,
    back: usize,
    step: impl Fn(f64) -> f64,
    rows: &mut [Row],
    from: usize,
) {
    let mut rows = rows.iter_mut();
    let rows: [_; ORDERS] = std::array::from_fn(|_| {
        let row = rows.next().expect("a row for each order");
        row.values_mut()[from..][..series.len()].split_at_mut(middle)
    });
    let (earlier, later) = series.split_at(middle);
    let mut up: [f64; ORDERS] = std::array::from_fn(|order| rows[order].0[middle - 1]);
    let mut down = up;
    for (away, &x) in later.iter().enumerate() {
        let mut rise = step(x);
        for order in 0..ORDERS {
            up[order] += rise;
            (rows[order].1[away], rise) = (up[order], up[order]);
        }
        if away < back {
            let mut fall = step(earlier[middle - 1 - away]);
            for order in 0..ORDERS {
                rows[order].0[middle - 1 - away] = down[order];
                (fall, down[order]) = (down[order], down[order] - fall);
            }
        }
    }
}
