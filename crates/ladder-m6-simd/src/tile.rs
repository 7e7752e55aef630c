//! The bars that a batch works on at a time, and its conditions as words of 64 bars.

use std::ops::Range;

/// A tile's rows stay in cache. Tiles start at multiples of this, whatever the batch.
pub(crate) const TILE_BARS: usize = 1024;
pub(crate) const WORD_BARS: usize = 64;
pub(crate) const TILE_WORDS: usize = TILE_BARS / WORD_BARS;
/// The first bar of a series that is not known to have started.
pub(crate) const NOT_STARTED: usize = usize::MAX / 2;

/// A tile's bits, with the earliest bar lowest.
pub(crate) type Words = [u64; TILE_WORDS];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tile {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Tile {
    /// The tiles of the bars before `end`.
    pub(crate) fn up_to(end: usize) -> impl Iterator<Item = Tile> {
        (0..end)
            .step_by(TILE_BARS)
            .map(move |start| Tile { start, end: end.min(start + TILE_BARS) })
    }

    #[inline(always)]
    pub(crate) fn bars(self) -> Range<usize> {
        self.start..self.end
    }

    #[inline(always)]
    pub(crate) fn words(self) -> usize {
        (self.end - self.start).div_ceil(WORD_BARS).min(TILE_WORDS)
    }

    /// Its length, rounded up to whole words.
    #[inline(always)]
    pub(crate) fn padded_bars(self) -> usize {
        self.words() * WORD_BARS
    }

    /// The bits of one of its words that lie within `bars`.
    #[inline(always)]
    pub(crate) fn within(self, word: usize, bars: Range<usize>) -> u64 {
        let from = |bar: usize| {
            let skipped = bar.saturating_sub(self.start + word * WORD_BARS);
            if skipped < WORD_BARS { !0 << skipped } else { 0 }
        };
        from(bars.start) & !from(bars.end)
    }

    /// Clears the bits before `first_bar`.
    #[inline(always)]
    pub(crate) fn clear_before(self, words: &mut Words, first_bar: usize) {
        if first_bar > self.start {
            for (word, bits) in words.iter_mut().enumerate() {
                *bits &= self.within(word, first_bar..NOT_STARTED);
            }
        }
    }
}

#[inline(always)]
pub(crate) fn bit(words: &[u64], at: usize) -> bool {
    words[at / WORD_BARS] >> (at % WORD_BARS) & 1 == 1
}

/// The place of each set bit, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (word != 0).then_some(word.trailing_zeros() as usize % WORD_BARS);
        word &= word.wrapping_sub(1);
        at
    })
}

/// The word at each place. Unlike `array::from_fn`, it is sure to be inlined and vectorised.
#[inline(always)]
pub(crate) fn words(word: impl Fn(usize) -> u64) -> Words {
    let mut words = [0; TILE_WORDS];
    for (at, out) in words.iter_mut().enumerate() {
        *out = word(at);
    }
    words
}
