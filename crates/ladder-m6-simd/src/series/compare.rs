//! Comparisons, settled by the cheapest test that is sure of the answer.
//!
//! 1. The gap in f32, a tile at a time. This settles nearly every word.
//! 2. A bar whose inputs all repeat the bar before has that bar's answer. This settles flat markets.
//! 3. Both sides in f64, against the tie threshold itself. This settles most ties.
//! 4. The reference's own values for that one bar.

use std::ops::Range;

use ladder_core::ties;
use ladder_rules::Id;

use super::exact::Definitions;
use super::store::{Bounds, Store};
use super::sums::Extent;
use super::taps::{BLOCK, Linear, Scale, Taps};
use crate::simd::{Lanes, kernel};
use crate::tile::{TILE_BARS, TILE_WORDS, WORD_BARS, Words, words};
use crate::vector::Vector;

/// Magnitudes beyond this range overflow f32, or lose their digits in it.
const F32_RANGE: Range<f64> = 1e-36..1e36;
/// Covers the rounding of a gap, and that of the margin that it is held against.
const MARGIN_SLACK: f64 = 1.001;

/// Two numbers, and the conditions that compare them.
#[derive(Debug)]
pub(super) struct Pair {
    pub(super) sides: [Id; 2],
    pub(super) forms: [Linear; 2],
    /// The f32 rows whose difference is the gap: the two sides, or else their difference and 0.
    pub(super) rounded: [usize; 2],
    /// The conditions that the first is less, that it is greater, and that they are equal, which
    /// may be written either way round.
    pub(super) conditions: [Option<Id>; 4],
}

/// A form's tile in f32.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Rounded {
    values: [f32; TILE_BARS],
    /// The margin that a gap needs on its account.
    margin: f32,
}

/// The bits at which the first side is below the second, and those at which it is above.
pub(super) type Order = [u64; 2];

impl Rounded {
    pub(super) const ZERO: Self = Self { values: [0.0; TILE_BARS], margin: 0.0 };

    /// The error of a difference takes in the tie threshold, and f32 keeps its sign. A side
    /// needs a margin for both.
    #[inline(always)]
    pub(super) fn fill<S: Lanes>(
        &mut self,
        simd: S,
        (store, taps, extents): (&Store, &Taps, &[Extent]),
        form: &Linear,
        is_difference: bool,
    ) {
        let scale = taps.scale(form, store, extents);
        let Bounds { magnitude, error } = scale.bounds;
        let rounding =
            if is_difference { 0.0 } else { f64::from(f32::EPSILON) / 2.0 + ties::TOLERANCE };
        let margin = MARGIN_SLACK * (error + rounding * magnitude) + F32_RANGE.start;
        self.margin = if magnitude < F32_RANGE.end { margin as f32 } else { f32::INFINITY };
        let blocks = self.values[..store.tile.padded_bars()].chunks_exact_mut(BLOCK * S::F64_LANES);
        for (block, out) in blocks.enumerate() {
            let values = taps.block(simd, store, (form, &scale), block * BLOCK * S::F64_LANES);
            for (out, values) in out.chunks_exact_mut(S::F64_LANES).zip(&values) {
                for (out, &value) in out.iter_mut().zip(values.lanes()) {
                    *out = value as f32;
                }
            }
        }
    }
}

/// What a comparison reads.
#[derive(Clone, Copy)]
pub(super) struct Comparer<'a, S> {
    pub(super) exact: Definitions<'a, S>,
    pub(super) taps: &'a Taps,
    pub(super) extents: &'a [Extent],
    pub(super) rounded: &'a [Rounded],
}

impl<S: Lanes> Comparer<'_, S> {
    /// The tile's bars at which the first side is less, and those at which it is greater. `last` is
    /// the answer just before the tile, and becomes the tile's last.
    #[inline(always)]
    pub(super) fn compare(self, pair: &Pair, first_bar: usize, last: &mut Order) -> [Words; 2] {
        // A series ties with itself, which no bound on an error could show.
        if pair.sides[0] == pair.sides[1] {
            return [[0; TILE_WORDS]; 2];
        }
        let (simd, tile) = (self.exact.simd, self.exact.store.tile);
        let (a, b) = (&self.rounded[pair.rounded[0]], &self.rounded[pair.rounded[1]]);
        let margin = simd.splat_f32s(a.margin + b.margin);
        let (mut less, mut close_words) = ([0; TILE_WORDS], 0);
        for (word, less) in less.iter_mut().enumerate().take(tile.words()) {
            let (a, b) = (a.word::<S>(word), b.word::<S>(word));
            let mut least = simd.splat_f32s(f32::MAX);
            for at in 0..WORD_BARS / S::F32_LANES {
                let gap = simd.sub_f32s(a[at], b[at]);
                *less |= simd.sign_bits(gap) << (at * S::F32_LANES);
                least = if at == 0 {
                    simd.abs_f32s(gap)
                } else {
                    simd.min_f32s(least, simd.abs_f32s(gap))
                };
            }
            close_words |= u64::from(simd.sign_bits(simd.sub_f32s(least, margin)) != 0) << word;
        }
        if a.margin + b.margin == f32::INFINITY {
            close_words = !0;
        }
        let mut order = [less, words(|at| !less[at])];
        if close_words != 0 {
            self.settle(pair, first_bar, close_words, *last, &mut order);
        }
        *last = [order[0][TILE_WORDS - 1] >> 63, order[1][TILE_WORDS - 1] >> 63];
        order
    }

    /// Corrects the words that have a bar too close for f32.
    #[inline(never)]
    fn settle(
        self,
        pair: &Pair,
        first_bar: usize,
        close_words: u64,
        last: Order,
        order: &mut [Words; 2],
    ) {
        let (exact, store) = (self.exact, self.exact.store);
        let scales = pair.forms.each_ref().map(|form| self.taps.scale(form, store, self.extents));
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
                (answers, unsure) = self.in_f64(pair, &scales, word);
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
    fn in_f64(self, pair: &Pair, scales: &[Scale; 2], word: usize) -> (Order, u64) {
        let Definitions { simd, store, .. } = self.exact;
        // The threshold is itself unsure, by far less than the slack.
        let doubt = MARGIN_SLACK * (scales[0].bounds.error + scales[1].bounds.error);
        kernel!(S, {
            let (mut order, mut unsure) = ([0; 2], 0);
            for from in (0..WORD_BARS).step_by(BLOCK * S::F64_LANES) {
                let at = word * WORD_BARS + from;
                let a = self.taps.block(simd, store, (&pair.forms[0], &scales[0]), at);
                let b = self.taps.block(simd, store, (&pair.forms[1], &scales[1]), at);
                for (place, (a, b)) in a.into_iter().zip(b).enumerate() {
                    let (shift, beyond) =
                        (from + place * S::F64_LANES, (a - b).abs() - a.tie_threshold(b));
                    order[0] |= a.clearly_below(b).bits() << shift;
                    order[1] |= b.clearly_below(a).bits() << shift;
                    unsure |= Vector::splat(simd, doubt).above(beyond.abs()).bits() << shift;
                }
            }
            (order, unsure)
        })
    }
}

impl Rounded {
    #[inline(always)]
    fn word<S: Lanes>(&self, word: usize) -> &[S::f32s] {
        S::as_simd_f32s(&self.values.as_chunks::<WORD_BARS>().0[word]).0
    }
}
