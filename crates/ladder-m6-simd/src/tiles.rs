//! The reference's values of some series, a run of bars at a time, for the engines that trade them in other ways.

use std::ops::{ControlFlow, Range};

use ladder_reference::series::Series as Whole;
use ladder_rules::{Graph, Id, Market, Source};
use ladder_simd::{AtLevel, Lanes, Level};

use crate::series::{Plan, Series, Store};
use crate::tile::{self, Tile, bit};

/// The bars that [`exact_tiles`] hands over at a time.
pub const TILE_BARS: usize = 4096;

/// The way to some numbers and conditions.
#[derive(Debug)]
pub struct Evaluator<'a>(Plan<'a>);

/// Their values through some bars, which start at a multiple of 64.
#[derive(Clone, Copy)]
pub struct Values<'a>(&'a Store<'a>);

impl<'a> Evaluator<'a> {
    /// It also serves any source without views that ends no later than `source`, and whose columns start as its do.
    pub fn new(graph: &'a Graph, source: Source, numbers: &[Id], conditions: &[Id]) -> Self {
        Self(Plan::of_series(graph, numbers, conditions, source))
    }

    /// Shows `each` every tile in turn. Returns whether it reached the end, which it does unless `each` breaks or a value
    /// comes near overflowing.
    pub fn run(&self, source: Source, each: &mut dyn FnMut(Values) -> ControlFlow<()>) -> bool {
        Level::best().run(Run { plan: &self.0, source, each })
    }
}

impl<'a> Values<'a> {
    /// The bars.
    pub fn bars(self) -> Range<usize> {
        self.0.tile.bars()
    }

    /// Those of them at which `id` has a value.
    pub fn started(self, id: Id) -> Range<usize> {
        let Tile { start, end } = self.0.tile;
        self.0.first_bar[id].clamp(start, end)..end
    }

    /// The number `id` at each bar. It means nothing before it has started.
    pub fn number(self, id: Id) -> &'a [f64] {
        &self.0.number(id, 0)[..self.bars().len()]
    }

    /// The condition `id`, with the earliest bar lowest. It is false before it has started, and past the bars.
    pub fn words(self, id: Id) -> impl Iterator<Item = u64> {
        let (tile, mut words) = (self.0.tile, *self.0.condition(id));
        tile.clear_before(&mut words, self.0.first_bar[id]);
        words[tile.words() - 1] &= tile.within(tile.words() - 1, tile.bars());
        words.into_iter().take(tile.words())
    }

    /// The condition `id` at one of the bars at which it has started.
    pub fn holds(self, id: Id, bar: usize) -> bool {
        bit(self.0.condition(id), bar - self.0.tile.start)
    }
}

struct Run<'a, 'b> {
    plan: &'a Plan<'a>,
    source: Source<'a>,
    each: &'b mut dyn FnMut(Values) -> ControlFlow<()>,
}

impl AtLevel for Run<'_, '_> {
    type Output = bool;

    fn run<S: Lanes>(self, simd: S) -> bool {
        let mut series = Series::new(simd, self.plan, self.source);
        Tile::up_to(self.source.end).all(|tile| {
            series.advance(tile).is_ok() && (self.each)(Values(&series.store)).is_continue()
        })
    }
}

/// As the reference's `evaluate` of these `numbers` and `conditions`. None if a value comes near overflowing.
pub fn whole_series(
    source: Source,
    graph: &Graph,
    numbers: &[Id],
    conditions: &[Id],
) -> Option<Vec<Whole>> {
    let mut all = vec![Vec::new(); graph.nodes().len()];
    let is_whole = Evaluator::new(graph, source, numbers, conditions).run(source, &mut |tile| {
        for (id, own) in all.iter_mut().enumerate() {
            if numbers.contains(&id) {
                own.extend(&tile.number(id)[tile.started(id).start - tile.bars().start..]);
            } else if conditions.contains(&id) {
                own.extend(tile.started(id).map(|bar| f64::from(tile.holds(id, bar))));
            }
        }
        ControlFlow::Continue(())
    });
    is_whole.then(|| all.into_iter().map(|values| Whole::ending_at(source.end, values)).collect())
}

/// Calls `each` with some bars at a time, and with the numbers `ids` over those bars, one series after another. A bar
/// with no value has NaN. Returns what [`Evaluator::run`] does.
pub fn exact_tiles(
    market: &Market,
    graph: &Graph,
    ids: &[Id],
    mut each: impl FnMut(Range<usize>, &[f64]) -> ControlFlow<()>,
) -> bool {
    const { assert!(TILE_BARS.is_multiple_of(tile::TILE_BARS)) };
    let mut values = Vec::new();
    Evaluator::new(graph, market.source(), ids, &[]).run(market.source(), &mut |tile| {
        let own = tile.bars();
        let start = own.start - own.start % TILE_BARS;
        let bars = start..market.range.end.min(start + TILE_BARS);
        values.resize(ids.len() * bars.len(), 0.0);
        for (&id, out) in ids.iter().zip(values.chunks_mut(bars.len())) {
            let out = &mut out[own.start - start..own.end - start];
            out.copy_from_slice(tile.number(id));
            out[..tile.started(id).start - own.start].fill(f64::NAN);
        }
        if own.end < bars.end { ControlFlow::Continue(()) } else { each(bars, &values) }
    })
}
