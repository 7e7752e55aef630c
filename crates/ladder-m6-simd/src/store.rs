//! The stored series of the current tile, each with as much history as its readers need.

use std::cell::OnceCell;
use std::ops::Range;

use ladder_rules::Id;

use crate::bits::{WORD_BARS, Words};
use crate::plan::Plan;

/// The bars that a batch works on at a time. Tiles start at multiples of it whatever the batch, so
/// that a point's sums are always grouped, and rounded, in the same way.
pub const TILE_BARS: usize = 4096;
pub(crate) const TILE_WORDS: usize = TILE_BARS / WORD_BARS;
/// The first bar of a series that is not known to have started.
pub(crate) const NOT_STARTED: usize = usize::MAX / 2;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tile {
    pub(crate) start: usize,
    pub(crate) bars: usize,
}

impl Tile {
    pub(crate) fn end(self) -> usize {
        self.start + self.bars
    }
}

/// `history` items from earlier tiles, then the tile's own. It is empty for a node that is not stored.
#[derive(Debug, Default)]
pub(crate) struct Row<T> {
    pub(crate) items: Vec<T>,
    pub(crate) history: usize,
}

impl<T: Copy + Default> Row<T> {
    fn new(history: Option<usize>, tile_items: usize) -> Self {
        let items = history.map_or(Vec::new(), |history| vec![T::default(); history + tile_items]);
        Self { items, history: history.unwrap_or(0) }
    }

    fn slide(&mut self) {
        let tile_items = self.items.len() - self.history;
        self.items.copy_within(tile_items.., 0);
    }
}

/// A number holds nothing of meaning before its first bar. A condition is 0 there.
#[derive(Debug)]
pub(crate) struct Store {
    pub(crate) tile: Tile,
    pub(crate) first_bar: Vec<usize>,
    pub(crate) numbers: Vec<Row<f64>>,
    pub(crate) conditions: Vec<Row<u64>>,
    /// For each item of a number's row, how many items before it have the same value.
    repeats: Vec<OnceCell<Vec<u32>>>,
}

impl Store {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self {
            tile: Tile::default(),
            first_bar: plan.first_bar.clone(),
            numbers: plan
                .number_history
                .iter()
                .map(|&bars| Row::new(bars, plan.tile_bars))
                .collect(),
            conditions: plan
                .condition_history
                .iter()
                .map(|&words| Row::new(words, TILE_WORDS))
                .collect(),
            repeats: vec![OnceCell::new(); plan.first_bar.len()],
        }
    }

    pub(crate) fn move_to(&mut self, tile: Tile, with_history: &[Id]) {
        self.tile = tile;
        for &id in with_history {
            self.numbers[id].slide();
            self.conditions[id].slide();
            self.repeats[id].take();
        }
    }

    /// Whether number `id` is stored as far back as `bar`.
    pub(crate) fn has(&self, id: Id, bar: usize) -> bool {
        let row = &self.numbers[id];
        !row.items.is_empty() && bar + row.history >= self.tile.start
    }

    #[inline(always)]
    pub(crate) fn values(&self, id: Id, bars: Range<usize>) -> &[f64] {
        let row = &self.numbers[id];
        &row.items[bars.start + row.history - self.tile.start..][..bars.len()]
    }

    /// The tile's words of condition `id`. Those past the last bar have no meaning.
    #[inline(always)]
    pub(crate) fn words(&self, id: Id) -> &Words {
        let row = &self.conditions[id];
        row.items.last_chunk().expect("the condition is stored")
    }

    /// How many bars before `bar` have its value of number `id`, as far as the history shows.
    pub(crate) fn repeats(&self, id: Id, bar: usize) -> usize {
        let row = &self.numbers[id];
        let repeats = self.repeats[id].get_or_init(|| {
            let mut run = 0;
            let later = row.items.windows(2).map(|pair| {
                run = if pair[0] == pair[1] { run + 1 } else { 0 };
                run
            });
            std::iter::once(0).chain(later).collect()
        });
        repeats[bar + row.history - self.tile.start] as usize
    }

    /// Fills `out` with number `id`, from `halo` bars before `strip`. Bars before its first and after
    /// the strip repeat the nearest value, so that they do not swell any bound.
    pub(crate) fn copy_clamped(&self, id: Id, strip: Range<usize>, halo: usize, out: &mut [f64]) {
        let from = self.first_bar[id].max(strip.start.saturating_sub(halo));
        if from >= strip.end {
            return out.fill(0.0);
        }
        let values = self.values(id, from..strip.end);
        let (before, rest) = out.split_at_mut(from + halo - strip.start);
        let (known, after) = rest.split_at_mut(values.len());
        before.fill(values[0]);
        known.copy_from_slice(values);
        after.fill(values[values.len() - 1]);
    }
}
