//! The shortcut over a span of bars in which a lane has no fill: its returns, from sums that all share.
//!
//! A bar's return is `slope · move / equity`. Write the close before it as `centre + radius · y`, and
//! the move as `radius · m`. The return is then `−w · m · (1 + w·y + w²·y² + …)`, where `w` is
//! `−slope · radius` over the equity at the centre. Only `w` belongs to the lane.

use ladder_simd::{Lanes, MAX_LANES, Mask, Vector, inlined, kernel};

use crate::prices::Prices;
use crate::tile::TILE_BARS;

pub(super) const SPAN_BARS: usize = 32;
const SPANS: usize = TILE_BARS / SPAN_BARS;
const TERMS: usize = 14;
/// With this, the terms left out are below 8 roundings of a return.
const LARGEST_W: f64 = 1.0 / 12.0;

/// For each power `k`, each span's sum.
type Sums = [[f64; SPANS]; TERMS];

pub(super) struct Spans {
    /// The start of the tile that it holds, and how many of `sums`.
    holds: Option<(usize, usize)>,
    /// Each span's centre and radius, which take in the close before it, and its lowest and highest close.
    extents: [[f64; SPANS]; 4],
    /// Of `m · yᵏ` and of `(k + 1) · m² · yᵏ`, and the latter over the falls alone and the rises alone.
    sums: [Sums; 4],
}

/// What a span does to a vector of positions.
pub(super) struct Summary<S: Lanes> {
    /// The lanes in which the series is short enough.
    pub(super) holds: Mask<S>,
    pub(super) low: Vector<S>,
    pub(super) high: Vector<S>,
    /// Of the returns, of their squares, and of the squares of those below 0.
    pub(super) sums: [Vector<S>; 3],
}

impl Spans {
    pub(super) fn new() -> Self {
        Self { holds: None, extents: [[0.0; SPANS]; 4], sums: [[[0.0; SPANS]; TERMS]; 4] }
    }

    /// Takes in the tile, with enough for so many of a summary's `sums`.
    #[inline(always)]
    pub(super) fn cover<S: Lanes>(&mut self, simd: S, prices: &Prices, sums: usize) {
        let tables = sums + sums / 3;
        if self.holds.is_none_or(|held| held.0 != prices.tile.start || held.1 < tables) {
            self.load(simd, prices, tables);
            self.holds = Some((prices.tile.start, tables));
        }
    }

    /// Lanes are spans here.
    #[inline(never)]
    fn load<S: Lanes>(&mut self, simd: S, prices: &Prices, tables: usize) {
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let spans = prices.close.as_flattened().as_chunks::<SPAN_BARS>().0;
        kernel!(
            S,
            for first in (0..prices.tile.padded_bars() / SPAN_BARS).step_by(S::F64_LANES) {
                let last_close = |span: usize| {
                    span.checked_sub(1)
                        .map_or(prices.closes_around(0)[0], |span| spans[span][SPAN_BARS - 1])
                };
                let mut closes =
                    [Vector::from_lanes(simd, |lane| last_close(first + lane)); SPAN_BARS + 1];
                let rows: [_; MAX_LANES] =
                    std::array::from_fn(|lane| &spans[first + lane % S::F64_LANES]);
                for (block, closes) in closes[1..].as_chunks_mut().0.iter_mut().enumerate() {
                    *closes = Vector::columns(simd, &rows, block * MAX_LANES);
                }
                let (mut lowest, mut highest) = (closes[1], closes[1]);
                for &close in &closes[2..] {
                    (lowest, highest) = (lowest.min(close), highest.max(close));
                }
                let (bottom, top) = (lowest.min(closes[0]), highest.max(closes[0]));
                let centre = (bottom + top) * splat(0.5);
                let radius = (top - centre).max(centre - bottom);
                for (out, values) in self.extents.iter_mut().zip([centre, radius, lowest, highest])
                {
                    values.store(out, first);
                }
                let unit = radius.above(splat(0.0)).keep(splat(1.0) / radius);
                for (table, out) in self.sums.iter_mut().enumerate().take(tables) {
                    let mut sums = [splat(0.0); TERMS];
                    for pair in closes.windows(2) {
                        let (y, m) = ((pair[0] - centre) * unit, (pair[1] - pair[0]) * unit);
                        let (first, y2) = (
                            m * match table {
                                0 => splat(1.0),
                                1 => m,
                                2 => m.min(splat(0.0)),
                                _ => m.max(splat(0.0)),
                            },
                            y * y,
                        );
                        // Each power is a product of two of these, so that none waits long for another.
                        let (low, y4) = ([first, first * y, first * y2, first * y * y2], y2 * y2);
                        let high = [splat(1.0), y4, y4 * y4, y4 * y4 * y4];
                        for (power, sum) in sums.iter_mut().enumerate() {
                            *sum = low[power % 4].mul_add(high[power / 4], *sum);
                        }
                    }
                    for (power, (out, sum)) in out.iter_mut().zip(sums).enumerate() {
                        (sum * splat(if table == 0 { 1.0 } else { power as f64 + 1.0 }))
                            .store(out, first);
                    }
                }
            }
        )
    }

    /// Works out so many `SUMS`, and leaves the others 0.
    #[inline(always)]
    pub(super) fn summary<S: Lanes, const SUMS: usize>(
        &self,
        simd: S,
        span: usize,
        [cash, slope]: [Vector<S>; 2],
    ) -> Summary<S> {
        let (zero, own) = (
            Vector::splat(simd, 0.0),
            inlined!(|spans: &[f64; SPANS]| Vector::splat(simd, spans[span % SPANS])),
        );
        let [centre, radius, lowest, highest] = &self.extents;
        let (a, b) = (slope.mul_add(own(lowest), cash), slope.mul_add(own(highest), cash));
        let (swing, equity) = (slope * own(radius), slope.mul_add(own(centre), cash));
        let minus_w = swing / equity;
        let (w, w2) = (minus_w.negated(), minus_w * minus_w);
        // The even and the odd powers do not wait for each other.
        let series = inlined!(|sums: &Sums| {
            let (mut even, mut odd) = (own(&sums[TERMS - 2]), own(&sums[TERMS - 1]));
            for power in (0..TERMS / 2 - 1).rev() {
                (even, odd) = (
                    even.mul_add(w2, own(&sums[2 * power])),
                    odd.mul_add(w2, own(&sums[2 * power + 1])),
                );
            }
            odd.mul_add(w, even)
        });
        let mut sums = [zero; 3];
        if SUMS >= 2 {
            (sums[0], sums[1]) = (minus_w * series(&self.sums[0]), w2 * series(&self.sums[1]));
        }
        if SUMS >= 3 {
            sums[2] = w2 * slope.above(zero).pick(series(&self.sums[2]), series(&self.sums[3]));
        }
        Summary {
            holds: (Vector::splat(simd, LARGEST_W) * equity).above(swing.abs()),
            low: a.min(b),
            high: a.max(b),
            sums,
        }
    }
}
