//! What all the work on one batch of points has in common.

use std::cell::Cell;
use std::ops::Range;

use ladder_rules::{Graph, Id, Node, Point, Portfolio};
use ladder_simd::Lanes;

/// What one batch's series and accounts may take. A batch that needs more is halved, down to a single point.
const BUDGET_BYTES: usize = 512 << 20;

/// Why a batch ended early.
pub(crate) enum Halt {
    Stopped,
    /// It needs too much memory, or a value came near overflowing, and only the reference can say whether it does.
    Declined,
}

pub(crate) struct Batch<'a, S> {
    pub(crate) simd: S,
    pub(crate) portfolio: &'a Portfolio<'a>,
    pub(crate) graph: &'a Graph,
    stop: &'a dyn Fn() -> bool,
    spare_bytes: Cell<usize>,
}

impl<'a, S: Lanes> Batch<'a, S> {
    pub(crate) fn new(
        simd: S,
        portfolio: &'a Portfolio,
        graph: &'a Graph,
        points: usize,
        stop: &'a dyn Fn() -> bool,
    ) -> Self {
        Self {
            simd,
            portfolio,
            graph,
            stop,
            spare_bytes: if points == 1 { usize::MAX } else { BUDGET_BYTES }.into(),
        }
    }

    pub(crate) fn go_on(&self) -> Result<(), Halt> {
        if (self.stop)() { Err(Halt::Stopped) } else { Ok(()) }
    }

    /// Asks for a symbol's prices ahead of their use, which would wait for each in turn: at the `fills` of some times,
    /// and at some `closes`.
    #[inline(always)]
    pub(crate) fn prefetch(&self, symbol: usize, fills: Range<usize>, closes: Range<usize>) {
        let listing = &self.portfolio.listings[symbol];
        let listed = |times: Range<usize>| {
            let own = |time: usize| time.clamp(listing.listed.start, listing.listed.end);
            own(times.start)..own(times.end)
        };
        self.simd.prefetch(listing.fill_prices(listed(fills)));
        self.simd.prefetch(listing.closes(listed(closes)));
    }

    /// Counts so many f64 against the budget.
    pub(crate) fn reserve(&self, values: usize) -> Result<(), Halt> {
        self.spare_after(values).map(|spare| self.spare_bytes.set(spare))
    }

    /// What so many f64 would leave of the budget.
    pub(crate) fn spare_after(&self, values: usize) -> Result<usize, Halt> {
        self.spare_bytes.get().checked_sub(values.saturating_mul(8)).ok_or(Halt::Declined)
    }
}

/// The series of `point` that may take a number for each symbol and time. Points that have the same belong together.
pub(crate) fn costly_series(graph: &Graph, point: &Point) -> Vec<Id> {
    let mut ids = graph.needed_by(point.roots());
    ids.retain(|&id| {
        matches!(graph.nodes()[id], Node::Across(..) | Node::Window(..) | Node::Recursive(..))
    });
    ids.sort_by_key(|&id| !matches!(graph.nodes()[id], Node::Across(..)));
    ids
}

/// Each of `ids` once, in order.
pub(crate) fn distinct<T: Ord>(ids: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    ids.dedup();
    ids
}
