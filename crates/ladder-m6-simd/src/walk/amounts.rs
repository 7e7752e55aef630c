//! A stop or a size of a vector of points, for each bar on which an entry may fill.

use ladder_rules::{Amount, Id};

use crate::series::Store;
use crate::simd::{Lanes, MAX_LANES};
use crate::tile::{TILE_BARS, WORD_BARS};
use crate::vector::Vector;

/// A fraction that puts a level beyond every price. It stands for no level at all.
const OUT_OF_REACH: f64 = 1e150;

/// The amounts over a word of bars. Fixed ones have only the first.
pub(crate) struct Amounts<S: Lanes> {
    values: [Vector<S>; WORD_BARS],
    /// A rule that reads bars does so at every point, so either all lanes have a series or none has.
    series: Option<[Id; MAX_LANES]>,
}

impl<S: Lanes> Amounts<S> {
    pub(crate) fn new(simd: S) -> Self {
        Self { values: [Vector::splat(simd, 0.0); WORD_BARS], series: None }
    }

    /// Takes the amount of each of so many `lanes`. Spare lanes repeat the last.
    #[inline(always)]
    pub(crate) fn choose(&mut self, lanes: usize, amount: impl Fn(usize) -> Option<Amount>) {
        self.series = None;
        for lane in 0..S::F64_LANES {
            match lanes.checked_sub(1).and_then(|last| amount(lane.min(last))) {
                Some(Amount::Series(id)) => self.series.get_or_insert([id; MAX_LANES])[lane] = id,
                Some(Amount::Fixed(value)) => *self.values[0].lane_mut(lane) = value,
                None => *self.values[0].lane_mut(lane) = OUT_OF_REACH,
            }
        }
    }

    /// Whether the two read the same series, so that one can stand for both.
    #[inline(always)]
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.series.is_some() && self.series == other.series
    }

    /// Reads a word of the store's tile, for fills that come `late` bars after their decisions.
    #[inline(always)]
    pub(crate) fn load(&mut self, simd: S, store: &Store, word: usize, late: usize) {
        let Some(ids) = &self.series else { return };
        let mut rows: [&[f64; TILE_BARS]; MAX_LANES] = [store.number(ids[0], late); MAX_LANES];
        for (row, &id) in rows.iter_mut().zip(ids).take(S::F64_LANES) {
            *row = store.number(id, late);
        }
        let start = (word * WORD_BARS).min(TILE_BARS - WORD_BARS);
        for (block, out) in self.values.as_chunks_mut().0.iter_mut().enumerate() {
            *out = Vector::columns(simd, &rows, start + block * MAX_LANES);
        }
    }

    /// The amounts, and the mask that takes a bar of the word to its place among them.
    #[inline(always)]
    pub(crate) fn by_bar(&self) -> (&[Vector<S>; WORD_BARS], usize) {
        (&self.values, if self.series.is_some() { WORD_BARS - 1 } else { 0 })
    }
}

/// A stop or a target, with a fixed one cut short so that its level cannot overflow.
pub(super) fn within_reach(amount: Amount) -> Amount {
    match amount {
        Amount::Fixed(fraction) => Amount::Fixed(fraction.min(OUT_OF_REACH)),
        series @ Amount::Series(_) => series,
    }
}
