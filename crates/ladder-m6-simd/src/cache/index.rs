//! The series that have been asked for, and the values of those that are kept.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use ladder_rules::{Graph, Id, Node};

/// An entry's room in the map, which may be under half full.
const ENTRY_BYTES: usize = 3 * size_of::<(Node, Entry)>();
/// Entries take at most one part in this many of the room.
const ENTRY_SHARE: usize = 16;

/// A series over all the bars.
#[derive(Debug)]
pub(crate) enum Values {
    /// The bits of each value.
    Number(Vec<u64>),
    Condition(Vec<u64>),
}

/// Room for a series. It stays empty if the pass that was to fill it ends early.
pub(super) type Slot = Arc<OnceLock<Values>>;

/// What the index knew of a node when a batch asked.
#[derive(Clone, Debug)]
pub(super) enum Known {
    New,
    /// An earlier batch had it too, under this key.
    Seen(Node),
    Kept(Slot),
}

#[derive(Debug)]
struct Entry {
    /// What its readers' keys call it. No number is given twice, so a key never changes its meaning.
    number: Id,
    last_batch: u64,
    slot: Option<(Slot, usize)>,
}

/// A key is a node whose operands are entries' numbers, so a series has one key in every graph.
#[derive(Debug, Default)]
pub(super) struct Index {
    entries: HashMap<Node, Entry>,
    numbered: Id,
    batch: u64,
    slot_bytes: usize,
    pub(super) hits: u64,
}

impl Index {
    pub(super) fn bytes(&self) -> usize {
        self.slot_bytes + ENTRY_BYTES * self.entries.len()
    }

    /// Starts a batch that needs `ids`, operands first. Returns what is known of each node of `graph`.
    pub(super) fn look_up(&mut self, graph: &Graph, ids: &[Id], room: usize) -> Vec<Known> {
        let mut known = vec![Known::New; graph.nodes().len()];
        let most_entries = room / ENTRY_SHARE / ENTRY_BYTES;
        if ids.len() > most_entries / 2 {
            return known;
        }
        if self.entries.len() + ids.len() > most_entries {
            self.keep_latest(most_entries / 2);
        }
        self.batch += 1;
        let mut numbers = vec![0; known.len()];
        for &id in ids {
            let key = graph.nodes()[id].map(|operand| numbers[operand]);
            let entry = self.entries.entry(key).or_insert_with(|| {
                self.numbered += 1;
                Entry { number: self.numbered, last_batch: self.batch, slot: None }
            });
            known[id] = match &entry.slot {
                Some((slot, _)) if slot.get().is_some() => Known::Kept(Arc::clone(slot)),
                _ if entry.last_batch < self.batch => Known::Seen(key),
                _ => Known::New,
            };
            (numbers[id], entry.last_batch) = (entry.number, self.batch);
        }
        self.shrink_to(room);
        known
    }

    /// A slot of `bytes` for `key`, unless another pass is filling one, or only series of the latest
    /// batch could make way for it.
    pub(super) fn reserve(&mut self, key: Node, bytes: usize, room: usize) -> Option<Slot> {
        if let Some((slot, reserved)) = &self.entries.get(&key)?.slot {
            let is_abandoned = Arc::strong_count(slot) == 1 && slot.get().is_none();
            return (is_abandoned && *reserved == bytes).then(|| Arc::clone(slot));
        }
        let rest = room.checked_sub(bytes)?;
        while self.bytes() > rest {
            self.drop_oldest_before(self.batch)?;
        }
        let (slot, _) = self.entries.get_mut(&key)?.slot.insert((Slot::default(), bytes));
        self.slot_bytes += bytes;
        Some(Arc::clone(slot))
    }

    fn shrink_to(&mut self, room: usize) {
        while self.bytes() > room && self.drop_oldest_before(u64::MAX).is_some() {}
    }

    /// Drops the values that have gone longest unused. None if there are none from before `batch`.
    fn drop_oldest_before(&mut self, batch: u64) -> Option<()> {
        let held = self.entries.values_mut().filter(|entry| entry.slot.is_some());
        let oldest = held.min_by_key(|entry| entry.last_batch)?;
        self.slot_bytes -= oldest.slot.take_if(|_| oldest.last_batch < batch)?.1;
        Some(())
    }

    /// Forgets all but at most `count` entries. An operand is as recent as any of its readers.
    fn keep_latest(&mut self, count: usize) {
        let mut batches: Vec<u64> = self.entries.values().map(|entry| entry.last_batch).collect();
        batches.sort_unstable_by(|a, b| b.cmp(a));
        let Some(&too_old) = batches.get(count) else { return };
        self.entries.retain(|_, entry| entry.last_batch > too_old);
        self.slot_bytes = self.entries.values().flat_map(|entry| &entry.slot).map(|s| s.1).sum();
    }
}
