//! The side of each length at each bar, as one bit, and the trades that those bits stand for.

use ladder_core::{Side, Trade};

use crate::tiles::{BLOCK_BARS, Tile};

/// The bars in a word. The lowest bit is the earliest bar, and a set bit is long.
pub(crate) const WORD_BARS: usize = u32::BITS as usize;
pub(crate) const BLOCK_WORDS: usize = BLOCK_BARS / WORD_BARS;

/// One run of words for each length of a batch. Bits before a length's first bar, and after the
/// series' last, mean nothing.
#[derive(Debug, Default)]
pub(crate) struct Sides {
    words: Vec<u32>,
    words_per_length: usize,
    bars: usize,
}

impl Sides {
    pub(crate) fn resize(&mut self, lengths: usize, bars: usize) {
        (self.words_per_length, self.bars) = (bars.div_ceil(BLOCK_BARS) * BLOCK_WORDS, bars);
        self.words.resize(lengths * self.words_per_length, 0);
    }

    /// Takes in what the device made of `tile`.
    pub(crate) fn fill(&mut self, tile: Tile, words: &[u32]) {
        let tiles = words.chunks(tile.blocks * BLOCK_WORDS);
        for (whole, words) in self.words.chunks_mut(self.words_per_length).zip(tiles) {
            let new = &words[tile.repeated_blocks * BLOCK_WORDS..];
            let start = (tile.first_block + tile.repeated_blocks) * BLOCK_WORDS;
            whole[start..][..new.len()].copy_from_slice(new);
        }
    }

    /// The closed trades of the batch's length number `at`, which has a side from `first_bar` on.
    pub(crate) fn trades(&self, at: usize, first_bar: usize) -> Trades<'_> {
        let words = &self.words[at * self.words_per_length..][..self.words_per_length];
        let (word, bit) = (first_bar / WORD_BARS, first_bar % WORD_BARS);
        Trades {
            words,
            bars: self.bars,
            word,
            flips: flips(words[word], 0) & (!1 << bit),
            entry_bar: first_bar,
            is_long: words[word] >> bit & 1 == 1,
        }
    }
}

/// The bars of `word` whose side is not that of the bar before.
fn flips(word: u32, word_before: u32) -> u32 {
    word ^ (word << 1 | word_before >> (WORD_BARS - 1))
}

/// Jumps from one change of side to the next.
pub(crate) struct Trades<'a> {
    words: &'a [u32],
    bars: usize,
    /// The word under way, and those of its flips that are still to come.
    word: usize,
    flips: u32,
    entry_bar: usize,
    is_long: bool,
}

impl Iterator for Trades<'_> {
    type Item = Trade;

    #[inline]
    fn next(&mut self) -> Option<Trade> {
        while self.flips == 0 {
            self.word += 1;
            self.flips = flips(*self.words.get(self.word)?, self.words[self.word - 1]);
        }
        let exit_bar = self.word * WORD_BARS + self.flips.trailing_zeros() as usize;
        let side = if self.is_long { Side::Long } else { Side::Short };
        let trade = Trade { side, entry_bar: self.entry_bar, exit_bar };
        self.flips &= self.flips - 1;
        (self.entry_bar, self.is_long) = (exit_bar, !self.is_long);
        (exit_bar < self.bars).then_some(trade)
    }
}

#[test]
fn the_trades_are_the_plain_loops_for_every_first_and_last_bar() {
    let words = vec![0xa5a5_0ff1, 0, u32::MAX, 0x8000_0001, 1 << 31, 0, 0x5555_5555, 0xdead_beef];
    let side = |bar: usize| [Side::Short, Side::Long][(words[bar / 32] >> (bar % 32) & 1) as usize];
    for bars in 1..=256 {
        let sides = Sides { words: words.clone(), words_per_length: words.len(), bars };
        for first_bar in 0..bars {
            let mut want = Vec::new();
            ladder_core::extract_trades(first_bar, (first_bar..bars).map(side), |t| want.push(t));
            assert_eq!(Vec::from_iter(sides.trades(0, first_bar)), want, "{first_bar}..{bars}");
        }
    }
}
