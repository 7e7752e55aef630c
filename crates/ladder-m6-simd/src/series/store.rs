//! The series of the current tile: numbers in rows, and conditions in words.

use std::cell::OnceCell;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ladder_rules::Id;

use crate::tile::{TILE_BARS, TILE_WORDS, Tile, Words};

/// The values of one cache line. A tile starts on one, so that few loads cross two.
pub(super) const LINE_VALUES: usize = 8;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f64; LINE_VALUES]);

/// What is known of some values of a number.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds {
    /// No stored value is larger than this.
    pub(super) magnitude: f64,
    /// No stored value is further than this from the reference's. It is 0 for an exact series.
    pub(super) error: f64,
}

impl Bounds {
    #[inline(always)]
    pub(super) fn with(self, other: Self) -> Self {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        Self {
            magnitude: larger(self.magnitude, other.magnitude),
            error: larger(self.error, other.error),
        }
    }
}

/// One number's tile, after the `history` bars before it.
///
/// Tiles are appended for a period of at least that many bars, and only then does the history move
/// back to the front. So a long history costs no more a bar than a short one.
#[derive(Debug, Default)]
pub(super) struct Row {
    lines: Vec<Line>,
    pub(super) history: usize,
    /// Where the tile's first bar is.
    pub(super) origin: usize,
    /// Of this period so far, and of the one before.
    bounds: [Bounds; 2],
    /// For each value, how many before it are the same.
    repeats: OnceCell<Vec<u32>>,
}

impl Row {
    pub(super) fn new(history: usize) -> Self {
        let history = history.next_multiple_of(LINE_VALUES);
        let lines = vec![Line::zeroed(); Self::length(history) / LINE_VALUES];
        Self { lines, history, origin: history, ..Self::default() }
    }

    /// There is a spare line at the end, for a load to reach into.
    pub(super) fn length(history: usize) -> usize {
        history + history.next_multiple_of(TILE_BARS).max(TILE_BARS) + LINE_VALUES
    }

    pub(super) fn advance(&mut self) {
        self.repeats.take();
        self.origin += TILE_BARS;
        if self.origin + LINE_VALUES == self.values().len() {
            let kept = self.origin - self.history..self.origin;
            self.values_mut().copy_within(kept, 0);
            (self.origin, self.bounds) = (self.history, [Bounds::default(), self.bounds[0]]);
        }
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[f64] {
        bytemuck::cast_slice(&self.lines)
    }

    #[inline(always)]
    pub(super) fn values_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// Up to a tile and a line of values, from `lag` bars before the tile.
    #[inline(always)]
    pub(super) fn lagged<const N: usize>(&self, lag: usize) -> &[f64; N] {
        self.values()[self.origin - lag..].first_chunk().expect("a row holds a tile")
    }

    #[inline(always)]
    pub(super) fn tile_mut(&mut self) -> &mut [f64; TILE_BARS] {
        let origin = self.origin;
        self.values_mut()[origin..].first_chunk_mut().expect("a row holds a tile")
    }

    /// Of the tile and its history.
    #[inline(always)]
    pub(super) fn bounds(&self) -> Bounds {
        self.bounds[0].with(self.bounds[1])
    }

    #[inline(always)]
    pub(super) fn note(&mut self, tile: Bounds) {
        self.bounds[0] = if self.history == 0 { tile } else { self.bounds[0].with(tile) };
    }

    /// Makes the bars before `first_bar`, and those after the last, repeat the nearest value. So a
    /// kernel may read whole words and whole windows, and what it finds there swells no bound.
    #[inline(always)]
    pub(super) fn pad(&mut self, tile: Tile, first_bar: usize) {
        let (origin, bars) = (self.origin, tile.bars().len());
        if first_bar >= tile.start {
            let first = origin + first_bar - tile.start;
            let value = self.values()[first];
            self.values_mut()[..first].fill(value);
        }
        let values = self.tile_mut();
        let last = values[bars - 1];
        values[bars..tile.padded_bars()].fill(last);
    }
}

/// Where each series is kept.
#[derive(Debug, Default)]
pub(super) struct Layout {
    /// The row of each number. Those without a history take turns in a few rows.
    pub(super) row_of: Vec<usize>,
    pub(super) row_histories: Vec<usize>,
    /// Where each condition's tile starts among the words.
    pub(super) words_at: Vec<usize>,
    /// The conditions that keep earlier words, and how many.
    pub(super) word_histories: Vec<(Id, usize)>,
    pub(super) words: usize,
}

/// A condition is 0 before its first bar, and has no meaning after the last bar.
#[derive(Debug)]
pub(crate) struct Store<'a> {
    pub(crate) tile: Tile,
    pub(crate) first_bar: Vec<usize>,
    pub(super) rows: Vec<Row>,
    layout: &'a Layout,
    words: Vec<Line>,
}

impl<'a> Store<'a> {
    pub(super) fn new(layout: &'a Layout, first_bar: Vec<usize>) -> Self {
        let rows = layout.row_histories.iter().map(|&history| Row::new(history)).collect();
        Self {
            tile: Tile::default(),
            first_bar,
            rows,
            layout,
            words: vec![Line::zeroed(); layout.words / LINE_VALUES],
        }
    }

    /// Tiles come in order, from the first.
    pub(super) fn move_to(&mut self, tile: Tile) {
        self.tile = tile;
        if tile.start > 0 {
            self.rows.iter_mut().filter(|row| row.history > 0).for_each(Row::advance);
            for &(id, history) in &self.layout.word_histories {
                let from = self.layout.words_at[id] - history;
                bytemuck::cast_slice_mut::<_, u64>(&mut self.words)[from..][..history + TILE_WORDS]
                    .copy_within(TILE_WORDS.., 0);
            }
        }
    }

    #[inline(always)]
    pub(super) fn row(&self, id: Id) -> &Row {
        &self.rows[self.layout.row_of[id]]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, id: Id) -> &mut Row {
        &mut self.rows[self.layout.row_of[id]]
    }

    /// Number `id` over a tile's length, from `lag` bars before the tile.
    #[inline(always)]
    pub(crate) fn number(&self, id: Id, lag: usize) -> &[f64; TILE_BARS] {
        self.row(id).lagged(lag)
    }

    #[inline(always)]
    pub(super) fn values(&self, id: Id, bars: Range<usize>) -> &[f64] {
        let row = self.row(id);
        &row.values()[row.origin + bars.start - self.tile.start..][..bars.len()]
    }

    /// How many bars before `bar` have its value of number `id`, as far as the history shows.
    pub(super) fn repeats(&self, id: Id, bar: usize) -> usize {
        let row = self.row(id);
        let (values, at) = (row.values(), row.origin + bar - self.tile.start);
        if at == 0 || values[at] != values[at - 1] {
            return 0;
        }
        let repeats = row.repeats.get_or_init(|| {
            let mut run = 0;
            let later = values.windows(2).map(|pair| {
                run = if pair[0] == pair[1] { run + 1 } else { 0 };
                run
            });
            std::iter::once(0).chain(later).collect()
        });
        repeats[at] as usize
    }

    /// The tile's words of condition `id`. For a number that the walk reads, they say where it is above 0.
    #[inline(always)]
    pub(crate) fn condition(&self, id: Id) -> &Words {
        self.earlier_words(id, 0).first_chunk().expect("the condition is stored")
    }

    #[inline(always)]
    pub(super) fn condition_mut(&mut self, id: Id) -> &mut Words {
        bytemuck::cast_slice_mut(&mut self.words)[self.layout.words_at[id]..]
            .first_chunk_mut()
            .expect("the condition is stored")
    }

    /// The two conditions of a pair.
    #[inline(always)]
    pub(super) fn order_mut(&mut self, words_at: usize) -> &mut [Words; 2] {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.words);
        words[words_at..].as_chunks_mut().0.first_chunk_mut().expect("the pair is stored")
    }

    /// The words of condition `id`, from so many before the tile.
    #[inline(always)]
    pub(super) fn earlier_words(&self, id: Id, words: usize) -> &[u64] {
        &bytemuck::cast_slice(&self.words)[self.layout.words_at[id] - words..]
    }
}
