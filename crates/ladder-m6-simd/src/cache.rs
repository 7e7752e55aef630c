//! What small batches on one market keep for the next: exact numbers, and conditions.
//!
//! A large batch shares those among its own points. A lone point would spend most of its time on
//! them. All that is kept is what a pass would have worked out, bit for bit, so no result depends on it.
//!
//! A series is kept the second time that it is asked for, since an optimiser that tries fractions
//! never asks for most of them again. What only feeds a kept series is not kept.

mod index;

use std::sync::{Mutex, MutexGuard, PoisonError};

use ladder_rules::{Graph, Id, Market, Node, Point, Source};

pub(crate) use self::index::Values;
use self::index::{Index, Known, Slot};
use crate::tile::{TILE_BARS, TILE_WORDS};

/// A batch of more points neither reads nor fills the cache.
const MOST_POINTS: usize = 64;

/// Keeps work from one call of [`M6`](crate::M6) to the next. Any number of threads may share it.
#[derive(Debug)]
pub struct Cache {
    market: Identity,
    budget_bytes: usize,
    index: Mutex<Index>,
}

/// The bars, and the end of the range. The address is only compared.
type Identity = (usize, usize);

fn identity(source: Source) -> Identity {
    (source.bars.close().as_ptr().addr(), source.end)
}

impl Cache {
    /// An empty cache for `market`, which keeps the series that were used last. It is passed over on
    /// other bars or another end of the range, and must not meet these bars on another clock.
    pub fn new(market: &Market, budget_bytes: usize) -> Self {
        Self { market: identity(market.source()), budget_bytes, index: Mutex::default() }
    }

    /// The memory that it holds, or has set aside for a pass under way.
    pub fn bytes(&self) -> usize {
        self.index().bytes()
    }

    /// How many times a pass has read a kept series in place of working it out.
    pub fn hits(&self) -> u64 {
        self.index().hits
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Which series of one batch come from the cache, and which go into it.
#[derive(Debug, Default)]
pub(crate) struct Reuse<'a> {
    cache: Option<&'a Cache>,
    bars: usize,
    known: Vec<Known>,
    /// Each node that some point would still need if all that is chosen so far were kept.
    is_open: Vec<bool>,
    slots: Vec<(Slot, Stored)>,
}

/// What a series is stored as.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stored {
    Number,
    Condition,
}

/// What to do with a series, and its place among those that are chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Choice {
    Read(usize),
    Keep(usize),
}

impl<'a> Reuse<'a> {
    /// For a batch whose `points` need `ids` of `graph`.
    pub(crate) fn new(
        cache: Option<&'a Cache>,
        source: Source,
        graph: &Graph,
        ids: &[Id],
        points: &[Point],
    ) -> Self {
        let serves =
            |cache: &&Cache| points.len() <= MOST_POINTS && cache.market == identity(source);
        let Some(cache) = cache.filter(serves) else { return Self::default() };
        let known = cache.index().look_up(graph, ids, cache.budget_bytes);
        let mut is_open = vec![false; known.len()];
        points.iter().flat_map(Point::roots).for_each(|root| is_open[root] = true);
        Self { cache: Some(cache), bars: source.end, known, is_open, slots: Vec::new() }
    }

    /// Each node comes after all that read it, and is `stored` if it may be kept.
    pub(crate) fn choose(&mut self, id: Id, node: Node, stored: Option<Stored>) -> Option<Choice> {
        let (cache, at) = (self.cache?, self.slots.len());
        let stored = stored.filter(|_| !matches!(node, Node::Constant(_) | Node::Column(_)));
        let is_number = |slot: &Slot| matches!(slot.get(), Some(Values::Number(_)));
        let chosen = match (&self.known[id], stored) {
            (Known::Kept(slot), Some(stored))
                if matches!(stored, Stored::Number) == is_number(slot) =>
            {
                cache.index().hits += 1;
                Some((slot.clone(), Choice::Read(at)))
            }
            (&Known::Seen(key), Some(stored)) if self.is_open[id] => {
                let slot = cache.index().reserve(key, 8 * self.items(stored), cache.budget_bytes);
                slot.map(|slot| (slot, Choice::Keep(at)))
            }
            _ => None,
        };
        let Some(((slot, choice), stored)) = chosen.zip(stored) else {
            let is_open = self.is_open[id];
            node.operands().iter().for_each(|&operand| self.is_open[operand] |= is_open);
            return None;
        };
        self.slots.push((slot, stored));
        Some(choice)
    }

    pub(crate) fn values(&self, at: usize) -> &Values {
        self.slots[at].0.get().expect("only a full slot is read")
    }

    fn items(&self, stored: Stored) -> usize {
        match stored {
            Stored::Number => self.bars,
            Stored::Condition => self.bars.div_ceil(TILE_BARS) * TILE_WORDS,
        }
    }
}

/// The series that a pass is to keep, as far as it has come.
pub(crate) struct Recorder<'a> {
    reuse: &'a Reuse<'a>,
    items: Vec<Vec<u64>>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(reuse: &'a Reuse<'a>) -> Self {
        Self { reuse, items: vec![Vec::new(); reuse.slots.len()] }
    }

    /// Takes a tile of one series, and after the last hands the series to the cache.
    pub(crate) fn add(&mut self, at: usize, tile: &[u64]) {
        let ((slot, stored), items) = (&self.reuse.slots[at], &mut self.items[at]);
        items.reserve_exact(self.reuse.items(*stored) - items.len());
        items.extend_from_slice(tile);
        if items.len() == self.reuse.items(*stored) {
            slot.get_or_init(|| match stored {
                Stored::Number => Values::Number(std::mem::take(items)),
                Stored::Condition => Values::Condition(std::mem::take(items)),
            });
        }
    }
}
