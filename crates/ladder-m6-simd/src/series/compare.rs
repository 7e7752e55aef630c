//! Comparisons, settled by the cheapest test that is sure of the answer.
//!
//! 1. The gap in f32: by the ranges of its parts over a word, or else bar by bar. This settles nearly
//!    every word.
//! 2. A bar whose inputs all repeat the bar before has that bar's answer. This settles flat markets.
//! 3. Both sides in f64, against the tie threshold itself. This settles most ties.
//! 4. The reference's own values for that one bar.

use ladder_core::ties;
use ladder_rules::Id;
use ladder_simd::{Lanes, Vector, inlined, kernel};

use super::exact::Definitions;
use super::gap::{Gap, MARGIN_SLACK};
use super::sums::Extent;
use super::taps::{BLOCK, Linear, Scale, Taps};
use crate::tile::{TILE_WORDS, WORD_BARS, Words};

/// Two numbers that are compared, one way or several.
#[derive(Debug)]
pub(super) struct Pair {
    pub(super) sides: [Id; 2],
    /// The first less the second.
    pub(super) gap: Gap,
    /// Where the store keeps the bars at which the first is less, and then those at which it is greater.
    pub(super) words_at: usize,
}

/// The bits at which the first side is below the second, and those at which it is above.
type Order = [u64; 2];

/// What a comparison reads.
#[derive(Clone, Copy)]
pub(super) struct Comparer<'a, S> {
    pub(super) exact: Definitions<'a, S>,
    pub(super) taps: &'a Taps,
    pub(super) forms: &'a [Linear; 2],
    pub(super) extents: &'a [Extent],
}

impl<S: Lanes> Comparer<'_, S> {
    /// Corrects the `close_words` of `order`, in which some bar is too close for f32. `last` is the
    /// answer just before the tile.
    #[inline(never)]
    pub(super) fn settle(
        self,
        pair: &Pair,
        first_bar: usize,
        close_words: u64,
        last: Order,
        order: &mut [Words; 2],
    ) {
        // A series ties with itself, which no bound on an error could show.
        if pair.sides[0] == pair.sides[1] {
            return *order = [[0; TILE_WORDS]; 2];
        }
        let (exact, store) = (self.exact, self.exact.store);
        let scales = self.forms.each_ref().map(|form| self.taps.scale(form, store, self.extents));
        let is_exact = scales[0].bounds.error + scales[1].bounds.error == 0.0;
        for word in (0..store.tile.words()).filter(|word| close_words >> word & 1 == 1) {
            let start = store.tile.start + word * WORD_BARS;
            let defined = store.tile.within(word, first_bar..store.tile.end);
            let before =
                word.checked_sub(1).map_or(last, |word| [0, 1].map(|way| order[way][word] >> 63));
            let repeats = |&side: &Id| exact.repeats(side, start + WORD_BARS - 1) >= WORD_BARS;
            let mut answers = before.map(u64::wrapping_neg);
            if is_exact || defined != !0 || start == first_bar || !pair.sides.iter().all(repeats) {
                let unsure;
                (answers, unsure) = self.in_f64(&scales, word);
                if unsure & defined != 0 {
                    exact.settle(pair.sides, first_bar, (start, unsure & defined), |at, sides| {
                        let known = sides.map(|[a, b]| [ties::less(a, b), ties::less(b, a)]);
                        for (way, answers) in answers.iter_mut().enumerate() {
                            let earlier = (*answers << 1 | before[way]) >> at & 1;
                            let answer = known.map_or(earlier, |known| known[way].into());
                            *answers = *answers & !(1 << at) | answer << at;
                        }
                    });
                }
            }
            (order[0][word], order[1][word]) = (answers[0], answers[1]);
        }
    }

    /// A word's answers by the tie rule, and the bars at which the sides' errors could change them.
    fn in_f64(self, scales: &[Scale; 2], word: usize) -> (Order, u64) {
        let Definitions { simd, store, .. } = self.exact;
        // The threshold is itself unsure, by far less than the slack.
        let doubt = MARGIN_SLACK * (scales[0].bounds.error + scales[1].bounds.error);
        kernel!(S, {
            let (mut sides, start) = ([[0.0; WORD_BARS]; 2], word * WORD_BARS);
            for ((side, form), scale) in sides.iter_mut().zip(self.forms).zip(scales) {
                let keep = inlined!(|at: usize, block: [Vector<S>; BLOCK]| {
                    for (place, values) in block.into_iter().enumerate() {
                        values.store(side, at % WORD_BARS + place * S::F64_LANES);
                    }
                });
                self.taps.blocks(simd, store, (form, scale), start..start + WORD_BARS, keep);
            }
            let (mut order, mut unsure) = ([0; 2], 0);
            for at in (0..WORD_BARS / S::F64_LANES).map(|place| place * S::F64_LANES) {
                let (a, b) = (Vector::load(simd, &sides[0], at), Vector::load(simd, &sides[1], at));
                let beyond = (a - b).abs() - a.tie_threshold(b);
                order[0] |= a.clearly_below(b).bits() << at;
                order[1] |= b.clearly_below(a).bits() << at;
                unsure |= Vector::splat(simd, doubt).above(beyond.abs()).bits() << at;
            }
            (order, unsure)
        })
    }
}
