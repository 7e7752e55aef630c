//! Conditions as words of 64 bars, with the earliest bar lowest.

use std::hint::select_unpredictable;

use crate::store::{TILE_BARS, TILE_WORDS};

pub(crate) const WORD_BARS: usize = 64;

/// A tile's bits. A tile has as many words as a word has bits, so one word can sum it up.
pub(crate) type Words = [u64; TILE_WORDS];

/// The bits of the bars from `first_bar` on, in the word that starts at `word_start`.
#[inline(always)]
pub(crate) fn from_bar(word_start: usize, first_bar: usize) -> u64 {
    let skipped = first_bar.saturating_sub(word_start);
    if skipped < WORD_BARS { !0 << skipped } else { 0 }
}

/// Clears the bits below `first`.
#[inline(always)]
pub(crate) fn clear_before(words: &mut [u64], first: usize) {
    for (at, word) in words.iter_mut().enumerate().take(first.div_ceil(WORD_BARS)) {
        *word &= from_bar(at * WORD_BARS, first);
    }
}

/// Clears the bits from `end` on.
#[inline(always)]
pub(crate) fn clear_from(words: &mut [u64], end: usize) {
    for (at, word) in words.iter_mut().enumerate().skip(end / WORD_BARS) {
        *word &= !from_bar(at * WORD_BARS, end);
    }
}

#[inline(always)]
pub(crate) fn get(words: &Words, at: usize) -> bool {
    words[at / WORD_BARS % TILE_WORDS] >> (at % WORD_BARS) & 1 == 1
}

/// The word at each place. Unlike `array::from_fn`, it is sure to be inlined and vectorised.
#[inline(always)]
pub(crate) fn map(word: impl Fn(usize) -> u64) -> Words {
    let mut words = [0; TILE_WORDS];
    for (at, out) in words.iter_mut().enumerate() {
        *out = word(at);
    }
    words
}

/// One bit for each word of a tile.
#[inline(always)]
pub(crate) fn summary(holds: impl Fn(usize) -> bool) -> u64 {
    let mut bits = 0;
    for at in 0..TILE_WORDS {
        bits |= u64::from(holds(at)) << at;
    }
    bits
}

/// The bits one bar later. `carry` is the bit before them, and becomes their last.
#[inline(always)]
pub(crate) fn delayed(words: &Words, carry: &mut bool) -> Words {
    let mut later = [words[0] << 1 | u64::from(*carry); TILE_WORDS];
    for at in 1..TILE_WORDS {
        later[at] = words[at] << 1 | words[at - 1] >> 63;
    }
    *carry = words[TILE_WORDS - 1] >> 63 == 1;
    later
}

/// A state that `set` turns on and `reset` turns off; no bar has both. Returns the state as each bar
/// begins, and leaves `state` as the last one ends.
///
/// It is an addition: a set bit makes a carry, a reset bit ends it, and any other passes it on. The
/// same addition on the words' last events first gives each word its carry, so none waits for another.
#[inline(always)]
pub(crate) fn latch(set: &Words, reset: &Words, state: &mut bool) -> Words {
    let carries = |set: u64, reset: u64, carry: u64| {
        (!reset).wrapping_add(set).wrapping_add(carry) ^ !reset ^ set
    };
    let (ends_set, ends_reset) =
        (summary(|at| set[at] > reset[at]), summary(|at| reset[at] > set[at]));
    let into_word = carries(ends_set, ends_reset, u64::from(*state));
    *state = (ends_set | (into_word & !ends_reset)) >> 63 == 1;
    map(|at| carries(set[at], reset[at], into_word >> at & 1))
}

/// Finds the next set bit of a tile, without a branch to mispredict.
#[derive(Clone)]
pub(crate) struct Finder {
    /// One more than the tile has, which stands for every bar past it.
    words: [u64; TILE_WORDS + 1],
    occupied: u64,
}

impl Finder {
    #[inline(always)]
    pub(crate) fn new(tile: Words) -> Self {
        let mut words = [1; TILE_WORDS + 1];
        words[..TILE_WORDS].copy_from_slice(&tile);
        Self { words, occupied: summary(|at| tile[at] != 0) }
    }

    /// The first set bit at or after `from`, or [`TILE_BARS`] if there is none.
    #[inline(always)]
    pub(crate) fn next(&self, from: usize) -> usize {
        let from = from.min(TILE_BARS);
        let (word, bit) = (from / WORD_BARS, from % WORD_BARS);
        let rest = self.words[word] >> bit;
        let later = (self.occupied & !1 << (word % TILE_WORDS)).trailing_zeros() as usize;
        let elsewhere = later * WORD_BARS + self.words[later].trailing_zeros() as usize;
        select_unpredictable(rest != 0, from + rest.trailing_zeros() as usize, elsewhere)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bars(set: &[usize]) -> Words {
        map(|word| {
            set.iter()
                .filter(|&&bar| bar / WORD_BARS == word)
                .map(|bar| 1 << (bar % WORD_BARS))
                .sum()
        })
    }

    #[test]
    fn a_latch_holds_from_each_set_to_the_next_reset_across_words_and_tiles() {
        let mut state = true;
        let was = latch(&bars(&[63, 70, 4_095]), &bars(&[1, 300, 301]), &mut state);
        assert_eq!(was, bars(&[0, 1].into_iter().chain(64..=300).collect::<Vec<_>>()));
        assert!(state);
    }

    #[test]
    fn the_next_set_bit_is_found_across_words() {
        let finder = Finder::new(bars(&[63, 129]));
        assert_eq!(
            [0, 63, 64, 129, 130, 4_095, 4_097].map(|from| finder.next(from)),
            [63, 63, 129, 129, 4_096, 4_096, 4_096]
        );
    }
}
