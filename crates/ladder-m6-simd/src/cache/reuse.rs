//! Which series of one batch come from the cache, and which go into it.
//!
//! A series is kept the second time that it is asked for, since an optimiser that tries fractions
//! never asks for most of them again. What only feeds a kept series is not kept.

use ladder_rules::{Graph, Id, Market, Node, Point};

use super::Cache;
use super::index::{Known, Slot, Values};
use crate::bits::WORD_BARS;
use crate::store::{Store, TILE_BARS, TILE_WORDS};

#[derive(Debug, Default)]
pub(crate) struct Reuse<'a> {
    pub(crate) cache: Option<&'a Cache>,
    bars: usize,
    known: Vec<Known>,
    /// Each node that some point would still need if all that is chosen so far were kept.
    is_open: Vec<bool>,
    reads: Vec<(Id, Slot)>,
    writes: Vec<(Id, Slot)>,
}

/// What a row of the store holds.
#[derive(Clone, Copy)]
pub(crate) enum Stored {
    Number,
    Condition,
}

impl Stored {
    fn is_in(self, slot: &Slot) -> bool {
        matches!(self, Stored::Number) == matches!(slot.get(), Some(Values::Number(_)))
    }
}

impl<'a> Reuse<'a> {
    /// For a batch whose `points` need `ids` of `graph`.
    pub(crate) fn new(
        cache: Option<&'a Cache>,
        market: &Market,
        graph: &Graph,
        ids: &[Id],
        points: &[Point],
    ) -> Self {
        let Some(cache) = cache.filter(|cache| cache.serves(market, points.len())) else {
            return Self::default();
        };
        let known = cache.with_index(|index, room| index.look_up(graph, ids, room));
        let mut is_open = vec![false; known.len()];
        points.iter().flat_map(Point::roots).for_each(|root| is_open[root] = true);
        Self { cache: Some(cache), bars: market.range.end, known, is_open, ..Self::default() }
    }

    /// Returns whether node `id` is read from the cache. Each node comes after all that read it, and
    /// is `stored` if it may be kept.
    pub(crate) fn choose(&mut self, id: Id, node: Node, stored: Option<Stored>) -> bool {
        let Some(cache) = self.cache else { return false };
        let stored = stored.filter(|_| !matches!(node, Node::Constant(_) | Node::Column(_)));
        let slot = match (&self.known[id], stored) {
            (Known::Kept(slot), Some(stored)) if stored.is_in(slot) => {
                cache.lock().index.hits += 1;
                self.reads.push((id, slot.clone()));
                return true;
            }
            (&Known::Seen(key), Some(stored)) if self.is_open[id] => {
                let bytes = 8 * self.items(stored);
                cache.with_index(|index, room| index.reserve(key, bytes, room))
            }
            _ => None,
        };
        match slot {
            Some(slot) => self.writes.push((id, slot)),
            None if self.is_open[id] => {
                node.operands().iter().for_each(|&operand| self.is_open[operand] = true)
            }
            None => {}
        }
        false
    }

    pub(crate) fn is_read(&self, id: Id) -> bool {
        self.reads.iter().any(|&(read, _)| read == id)
    }

    fn items(&self, stored: Stored) -> usize {
        match stored {
            Stored::Number => self.bars,
            Stored::Condition => self.bars.div_ceil(TILE_BARS) * TILE_WORDS,
        }
    }

    /// Fills the tile's rows of the series that are read.
    pub(crate) fn read(&self, store: &mut Store) {
        let tile = store.tile;
        for &(id, ref slot) in &self.reads {
            match slot.get().expect("only a full slot is read") {
                Values::Number(values) => {
                    let row = &mut store.numbers[id];
                    row.items[row.history..][..tile.bars]
                        .copy_from_slice(&values[tile.start..tile.end()]);
                }
                Values::Condition(words) => {
                    let row = &mut store.conditions[id];
                    row.items[row.history..]
                        .copy_from_slice(&words[tile.start / WORD_BARS..][..TILE_WORDS]);
                }
            }
        }
    }
}

/// The series that a pass is to keep, as far as it has come.
pub(crate) struct Recorder<'a> {
    reuse: &'a Reuse<'a>,
    values: Vec<Values>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(reuse: &'a Reuse<'a>, store: &Store) -> Self {
        let empty = |&(id, _): &(Id, Slot)| match store.has(id, 0) {
            true => Values::Number(Vec::with_capacity(reuse.items(Stored::Number))),
            false => Values::Condition(Vec::with_capacity(reuse.items(Stored::Condition))),
        };
        Self { reuse, values: reuse.writes.iter().map(empty).collect() }
    }

    /// Takes the store's tile, and after the last hands the series to the cache.
    pub(crate) fn record(&mut self, store: &Store) {
        let (tile, writes) = (store.tile, &self.reuse.writes);
        for (values, &(id, _)) in self.values.iter_mut().zip(writes) {
            match values {
                Values::Number(values) => {
                    values.extend_from_slice(store.values(id, tile.start..tile.end()))
                }
                Values::Condition(words) => words.extend_from_slice(store.words(id)),
            }
        }
        if tile.end() == self.reuse.bars {
            for (values, (_, slot)) in self.values.drain(..).zip(writes) {
                slot.get_or_init(|| values);
            }
        }
    }
}
