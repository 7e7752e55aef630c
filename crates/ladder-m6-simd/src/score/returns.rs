//! The returns from close to close within each leg.

use std::ops::Range;

use super::Score;
use super::legs::{Legs, ORDINARY, held};
use crate::moments::{BLOCK_BARS, Taken};
use crate::prices::Prices;
use crate::simd::{Lanes, inlined};
use crate::store::TILE_BARS;
use crate::trades::{CAPACITY, Trades};
use crate::vector::Vector;

impl Score {
    #[inline(always)]
    pub(super) fn add_held_returns<S: Lanes>(
        &mut self,
        simd: S,
        prices: &Prices,
        trades: &Trades,
        legs: &mut Legs,
    ) {
        // A long of size 1 has no cash, and its returns are the market's.
        let (mut shared, mut shared_bars, mut others) = ([0.0; 4], 0, 0);
        for at in 0..trades.count.min(CAPACITY) {
            let (Range { start, end }, is_market) = (held(trades, at), legs.cash[at] == 0.0);
            let last = std::hint::select_unpredictable(
                is_market & (end > start),
                end.wrapping_sub(1),
                start,
            );
            let (before, after) =
                (prices.return_sums[start % TILE_BARS], prices.return_sums[last % TILE_BARS]);
            for sum in 0..4 {
                shared[sum] += after[sum] - before[sum];
            }
            legs.others[others.min(CAPACITY - 1)] = at as u16;
            (shared_bars, others) = (shared_bars + last - start, others + usize::from(!is_market));
        }
        for (at, shared) in shared.into_iter().take(3).enumerate() {
            self.sums[at] += shared;
            self.doubts[at] += shared_bars as f64 * prices.return_scale[at];
        }
        if others > 0 {
            self.add_other_returns(simd, prices, trades, legs, others);
        }
    }

    #[inline(always)]
    fn add_other_returns<S: Lanes>(
        &mut self,
        simd: S,
        prices: &Prices,
        trades: &Trades,
        legs: &Legs,
        others: usize,
    ) {
        let (mut sums, mut taken) = (Sums::new(simd, self.needs.downside), Taken::default());
        // The moments have no downside, so the bars that they cover are gone through for that alone.
        let mut covered = Sums::new(simd, true);
        for at in legs.others[..others].iter().map(|&at| usize::from(at)) {
            let Range { start, end } = held(trades, at);
            let (from, to, offset) =
                (start + 1, end.max(start + 1), legs.cash[at] / legs.slope[at]);
            self.is_extreme |= offset.abs() >= ORDINARY.end;
            if !prices.moments.serves(offset) {
                sums.add_bars(simd, prices, offset, from..to);
                continue;
            }
            let last_block = to / BLOCK_BARS;
            let first_block = from.div_ceil(BLOCK_BARS).min(last_block);
            let head_end = from.next_multiple_of(BLOCK_BARS).min(to);
            let tail_start = (last_block * BLOCK_BARS).max(head_end);
            sums.add_few(simd, prices, offset, from..head_end, BLOCK_BARS);
            prices.moments.take(offset, first_block, last_block, &mut taken);
            sums.add_few(simd, prices, offset, tail_start..to, BLOCK_BARS);
            if self.needs.downside {
                covered.add_bars(simd, prices, offset, head_end..tail_start);
            }
        }
        sums.add_to(&mut self.sums);
        self.sums[2] += covered.sums[2].sum();
        for (at, (sum, doubt)) in prices.moments.totals(&taken).into_iter().enumerate() {
            (self.sums[at], self.doubts[at]) = (self.sums[at] + sum, self.doubts[at] + doubt);
        }
    }
}

/// Sums of returns, of their squares, and of the squares of those below 0.
pub(super) struct Sums<S: Lanes> {
    sums: [Vector<S>; 3],
    zero: Vector<S>,
    has_downside: bool,
}

impl<S: Lanes> Sums<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, has_downside: bool) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { sums: [zero; 3], zero, has_downside }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, a: Vector<S>, b: Vector<S>) {
        self.sums[0] = self.sums[0] + (a + b);
        self.sums[1] = self.sums[1] + a.mul_add(a, b * b);
        if self.has_downside {
            let (a, b) = (a.min(self.zero), b.min(self.zero));
            self.sums[2] = self.sums[2] + a.mul_add(a, b * b);
        }
    }

    /// Adds two vectors of quotients. Division is the slow step, so they share one.
    #[inline(always)]
    fn add_quotients(&mut self, simd: S, [p, q]: [Vector<S>; 2], [a, b]: [Vector<S>; 2]) {
        let inverse = Vector::splat(simd, 1.0) / (a * b);
        self.add(p * b * inverse, q * a * inverse);
    }

    /// Adds each bar's move over the close before it plus `offset`.
    #[inline(always)]
    fn add_bars(&mut self, simd: S, prices: &Prices, offset: f64, bars: Range<usize>) {
        let (lanes, shift) = (S::F64_LANES, Vector::splat(simd, offset));
        let load = inlined!(|values: &[f64], at: usize| Vector::load(simd, values, at));
        let whole = bars.end - bars.len() % (2 * lanes);
        let before = prices.close[bars.start - 1..].chunks_exact(2 * lanes);
        for (moves, before) in prices.moves[bars.start..whole].chunks_exact(2 * lanes).zip(before) {
            self.add_quotients(
                simd,
                [load(moves, 0), load(moves, lanes)],
                [load(before, 0) + shift, load(before, lanes) + shift],
            );
        }
        self.add_few(simd, prices, offset, whole..bars.end, 2 * lanes);
    }

    /// The same for at most `most` bars, in a fixed number of steps.
    #[inline(always)]
    fn add_few(&mut self, simd: S, prices: &Prices, offset: f64, bars: Range<usize>, most: usize) {
        let (shift, one, zero) = (Vector::splat(simd, offset), Vector::splat(simd, 1.0), self.zero);
        let (before, count) = ((bars.start - 1) % TILE_BARS, (bars.end - bars.start).min(most));
        let part = inlined!(|lane: usize| {
            let keep = Vector::leading_ones(simd, count, lane);
            let (change, close) = (
                Vector::load(simd, &*prices.moves, before + 1 + lane),
                Vector::load(simd, &*prices.close, before + lane),
            );
            (change * keep, keep.if_above(zero, close + shift, one))
        });
        for step in 0..most.div_ceil(2 * S::F64_LANES) {
            let ((p, a), (q, b)) =
                (part(2 * step * S::F64_LANES), part((2 * step + 1) * S::F64_LANES));
            self.add_quotients(simd, [p, q], [a, b]);
        }
    }

    #[inline(always)]
    pub(super) fn add_to(self, totals: &mut [f64; 3]) {
        for (total, sum) in totals.iter_mut().zip(self.sums) {
            *total += sum.sum();
        }
    }
}
