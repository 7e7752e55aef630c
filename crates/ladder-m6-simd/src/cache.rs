//! What small batches on one market keep for the next: the tiles' price tables, and exact series.
//!
//! A large batch shares those among its own points. A lone point would spend most of its time on
//! them. All that is kept is what a pass would have worked out, bit for bit, so no result depends on it.

mod index;
mod reuse;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ladder_core::Fill;
use ladder_rules::Market;

use self::index::Index;
pub(crate) use self::reuse::{Recorder, Reuse, Stored};
use crate::prices::{Shelf, Wants};

/// A batch of more points neither reads nor fills the cache.
const MOST_POINTS: usize = 64;

/// Keeps work from one call of [`M6`](crate::M6) to the next. Any number of threads may share it.
#[derive(Debug)]
pub struct Cache {
    market: Identity,
    budget_bytes: usize,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    shelf: Option<Arc<Shelf>>,
    index: Index,
}

/// All that the kept work depends on. The addresses are only compared.
type Identity = (usize, usize, Fill, Option<usize>);

fn identity(market: &Market) -> Identity {
    let sessions = market.sessions().map(|sessions| sessions.as_ptr().addr());
    (market.bars.close().as_ptr().addr(), market.range.end, market.fill, sessions)
}

impl Cache {
    /// An empty cache for `market`, which no other market reads. The price tables take up to half
    /// of `budget_bytes`, and the series that were used last take the rest.
    pub fn new(market: &Market, budget_bytes: usize) -> Self {
        Self { market: identity(market), budget_bytes, state: Mutex::default() }
    }

    /// The memory that it holds, or has set aside for a pass under way.
    pub fn bytes(&self) -> usize {
        let state = self.lock();
        state.shelf_bytes() + state.index.bytes()
    }

    /// How many times a pass has read a kept series in place of working it out.
    pub fn hits(&self) -> u64 {
        self.lock().index.hits
    }

    pub(crate) fn serves(&self, market: &Market, points: usize) -> bool {
        points <= MOST_POINTS && self.market == identity(market)
    }

    /// The tables for a batch that `wants` them. They start again if they lack a part.
    pub(crate) fn shelf(&self, market: &Market, wants: Wants) -> Arc<Shelf> {
        let mut state = self.lock();
        let wants = state.shelf.as_ref().map_or(wants, |shelf| shelf.wants.with(wants));
        let kept = state.shelf.take().filter(|shelf| shelf.wants == wants);
        let shelf =
            kept.unwrap_or_else(|| Arc::new(Shelf::new(market, wants, self.budget_bytes / 2)));
        state.index.shrink_to(self.budget_bytes - shelf.bytes());
        Arc::clone(state.shelf.insert(shelf))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The index, and the memory that it may take.
    fn with_index<T>(&self, work: impl FnOnce(&mut Index, usize) -> T) -> T {
        let mut state = self.lock();
        let room = self.budget_bytes - state.shelf_bytes();
        work(&mut state.index, room)
    }
}

impl State {
    fn shelf_bytes(&self) -> usize {
        self.shelf.as_ref().map_or(0, |shelf| shelf.bytes())
    }
}
