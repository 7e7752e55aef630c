//! The later tests of a comparison, for the few bars that f32 leaves open.

use std::ops::Range;

use ladder_core::ties;

use super::gaps::Gaps;
use super::{Order, Screen, Screener};
use crate::bits::{self, WORD_BARS};
use crate::exact;
use crate::simd::{Lanes, larger, vectorized};
use crate::store::{NOT_STARTED, Store};

/// One screen, in a strip that has bars too close for f32.
pub(super) struct Close<'a> {
    pub(super) screener: &'a Screener<'a>,
    pub(super) screen: &'a Screen,
    pub(super) store: &'a Store,
    pub(super) strip: Range<usize>,
    pub(super) first_bar: usize,
}

impl Close<'_> {
    /// Corrects `less` and `greater` at each such bar. `last` is the answer just before the strip.
    #[inline(never)]
    pub(super) fn settle<S: Lanes>(
        &self,
        simd: S,
        gaps: &Gaps,
        mut last: Order,
        less: &mut [u64],
        greater: &mut [u64],
    ) {
        vectorized!(
            simd,
            for (word, start) in self.strip.clone().step_by(WORD_BARS).enumerate() {
                let defined =
                    bits::from_bar(start, self.first_bar) & !bits::from_bar(start, self.strip.end);
                let unsure = gaps.unsure(simd, word) & defined;
                if unsure != 0 {
                    [less[word], greater[word]] =
                        self.word(simd, start, unsure, last, [less[word], greater[word]]);
                }
                last = [less[word] >> 63, greater[word] >> 63];
            }
        )
    }

    #[inline(always)]
    fn word<S: Lanes>(
        &self,
        simd: S,
        start: usize,
        mut unsure: u64,
        last: Order,
        mut order: Order,
    ) -> Order {
        if self.screen.is_exact {
            return self.exact_word(start);
        }
        if unsure == !0 && self.repeats(start + WORD_BARS - 1) >= WORD_BARS {
            return last.map(u64::wrapping_neg);
        }
        let mut known = Known::default();
        while unsure != 0 {
            let bit = unsure.trailing_zeros() as usize;
            let answer = if self.repeats(start + bit) > 0 {
                [0, 1].map(|way| (order[way] << 1 | last[way]) >> bit & 1)
            } else {
                let (bar, end) = (start + bit, start + WORD_BARS - unsure.leading_zeros() as usize);
                self.by_taps(bar)
                    .unwrap_or_else(|| self.by_definition(simd, bar..end, &mut known))
                    .map(u64::from)
            };
            order = [0, 1].map(|way| order[way] & !(1 << bit) | answer[way] << bit);
            unsure &= unsure - 1;
        }
        order
    }

    /// How many bars, up to `bar`, have had the same inputs as the bar before each.
    #[inline(always)]
    fn repeats(&self, bar: usize) -> usize {
        let steady = self
            .screen
            .inputs
            .iter()
            .map(|&id| self.store.repeats(id, bar))
            .min()
            .unwrap_or(NOT_STARTED);
        steady.saturating_sub(self.screen.lookback).min(bar - self.first_bar)
    }

    /// An exact side's single tap is its value.
    #[inline(always)]
    fn exact_word(&self, start: usize) -> Order {
        let Screener { sums, plan, scales, .. } = self.screener;
        let [a, b] = self.screen.sides.map(|side| {
            sums.exact_word(&plan.sides[side].taps, &scales[side], start - self.strip.start)
        });
        let mut order = [0; 2];
        for bit in 0..WORD_BARS {
            order[0] |= u64::from(ties::less(a[bit], b[bit])) << bit;
            order[1] |= u64::from(ties::less(b[bit], a[bit])) << bit;
        }
        order
    }

    #[inline(always)]
    fn by_taps(&self, bar: usize) -> Option<[bool; 2]> {
        let Screener { sums, plan, scales, .. } = self.screener;
        let [a, b] = self
            .screen
            .sides
            .map(|side| sums.value(&plan.sides[side].taps, &scales[side], bar - self.strip.start));
        let error = scales[self.screen.sides[0]].error + scales[self.screen.sides[1]].error;
        let threshold = ties::TOLERANCE * larger(a.abs(), b.abs());
        // The threshold is itself a little unsure, by far less than this.
        let doubt = 1.001 * error + 1e-9 * threshold;
        let beyond = (a - b).abs() - threshold;
        (beyond.abs() > doubt).then_some([beyond > 0.0 && a < b, beyond > 0.0 && a > b])
    }

    /// The answer at the first of `bars`. The others are the rest of its word that may be asked about.
    #[inline(never)]
    fn by_definition<S: Lanes>(&self, simd: S, bars: Range<usize>, known: &mut Known) -> [bool; 2] {
        if bars.start >= known.from + known.sides[0].len() {
            // Neighbouring bars share most of their work, so a word that asks again gets all the rest.
            let end = if known.sides[0].is_empty() { bars.start + 1 } else { bars.end };
            let values = |id| {
                exact::values(simd, self.screener.graph, self.store, id, bars.start..end)
                    .into_owned()
            };
            *known = Known { from: bars.start, sides: self.screen.pair.sides.map(values) };
        }
        let [a, b] = known.sides.each_ref().map(|values| values[bars.start - known.from]);
        [ties::less(a, b), ties::less(b, a)]
    }
}

/// The exact values of both sides, from a bar on.
#[derive(Default)]
struct Known {
    from: usize,
    sides: [Vec<f64>; 2],
}
