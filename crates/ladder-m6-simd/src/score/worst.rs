//! Equity at the worst price of each bar, where a position that borrows can be ruined between two closes.
//!
//! At any price of a bar, equity is at least `e − (e + |cash|) · reach`. Here `e` is equity at the close or
//! the exit on that bar, and `reach` is the bar's range over its low. That clears most tiles at once.

use ladder_simd::{Bits, Lanes, Vector};

use super::ledger::Stretch;
use super::trades::Book;
use crate::tile::{WORD_BARS, bit};

/// A tile's opens, highs and lows, as far as the range goes.
#[derive(Clone, Copy)]
pub(super) struct Extremes<'a> {
    open: &'a [f64],
    high: &'a [f64],
    low: &'a [f64],
}

impl<'a> Extremes<'a> {
    pub(super) fn of<S: Lanes>(Stretch { market, prices, .. }: &Stretch<'a, S>) -> Self {
        let bars = prices.tile.start..prices.tile.end.min(market.range.end);
        let [open, high, low] = market.stop_prices().map(|prices| &prices[bars.clone()]);
        Self { open, high, low }
    }

    pub(super) fn bars(&self) -> usize {
        self.low.len()
    }

    /// The greatest reach of a bar.
    pub(super) fn reach(&self) -> f64 {
        let bars = self.high.iter().zip(self.low);
        bars.fold(1.0, |most, (high, low)| if *high > most * low { high / low } else { most }) - 1.0
    }

    /// The least equity of positions that are held through all of `bars`, which are not none.
    #[inline(always)]
    pub(super) fn least<S: Lanes>(
        &self,
        simd: S,
        bars: std::ops::Range<usize>,
        [cash, slope]: [Vector<S>; 2],
    ) -> Vector<S> {
        let (mut low, mut high) = (f64::MAX, 0.0);
        for (&own_low, &own_high) in self.low[bars.clone()].iter().zip(&self.high[bars]) {
            low = if own_low < low { own_low } else { low };
            high = if own_high > high { own_high } else { high };
        }
        slope
            .mul_add(Vector::splat(simd, low), cash)
            .min(slope.mul_add(Vector::splat(simd, high), cash))
    }

    /// The same for one lane and one bar, which may be past the range.
    pub(super) fn least_of_lane(&self, bar: usize, [cash, slope]: [f64; 2]) -> f64 {
        let worst = if slope > 0.0 { self.low } else { self.high };
        worst.get(bar).map_or(f64::MAX, |worst| cash + slope * worst)
    }

    /// Takes the positions that meet the stops of `bar` through its worst price, into `book.least`.
    #[inline(always)]
    pub(super) fn meet<S: Lanes>(
        &self,
        simd: S,
        stretch: &Stretch<S>,
        bar: usize,
        book: &mut Book<S>,
    ) {
        let (zero, mut least) =
            (Vector::splat(simd, 0.0), self.least(simd, bar..bar + 1, [book.cash, book.slope]));
        if let Some(exit) = stretch.fills.stop_prices.as_flattened().get(bar) {
            let (own, at) = (&stretch.fills.words[bar / WORD_BARS], Bits::of_bar(simd, bar));
            let stopped = own.stopped.has(at);
            let spared = if !stretch.fills.entry_prices.is_empty() {
                own.spared.has(at).pick(Vector::splat(simd, f64::MAX), least)
            } else if bit(&stretch.prices.closing, bar) {
                // A stop and `flat-at` look alike here, so a ruin is left in doubt.
                least.max(zero)
            } else {
                // Only a target within the bar is beyond the open in the position's favour.
                let is_target =
                    (book.sign * (*exit - Vector::splat(simd, self.open[bar]))).above(zero);
                is_target.pick(least, Vector::splat(simd, f64::MAX))
            };
            least = stopped.pick(spared, least);
        }
        book.least = book.least.min(least);
    }
}
