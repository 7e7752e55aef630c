//! A batch on several ranges at once, in one trip through the bars.
//!
//! All the ranges share the series and the condition bits. Ranges that start on the same bar also
//! share one walk, since no trade depends on a later price: where one of them ends, a copy of the
//! walk goes through that last short tile. Each range so meets the tiles, and the roundings, that
//! it would meet in a run of its own.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use ladder_core::Position;
use ladder_reference::money;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Graph, Market, Point, RuleError};

use crate::plan::Plan;
use crate::prices::Prices;
use crate::score::{Needs, Tally};
use crate::series::Series;
use crate::simd::{Job, Lanes};
use crate::stops::Memos;
use crate::store::{TILE_BARS, Tile};
use crate::trades::{Ledger, Trades};
use crate::walk::Walker;
use crate::{Halt, M6, SERIES_BUDGET_BYTES};

/// The most ranges × points of a batch. Each takes some hundreds of bytes.
const MOST_LEDGERS: usize = 1 << 15;

impl M6<'_> {
    /// As [`evaluate`](Self::evaluate), for all that `split` asks. A range's metrics are bit for bit
    /// those that `evaluate` gives on that range.
    pub fn evaluate_split<T>(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: &dyn Fn() -> bool,
        keep: impl Fn(Pieces) -> T,
        kept: &mut Vec<T>,
    ) -> Result<(), RuleError> {
        // The returns up to a block's end are those of a run that ends there with its position open.
        let (start, inner) = (self.market.range.start, split.block_ends.len().saturating_sub(1));
        let prefixes: Vec<Market> = split.block_ends[..inner]
            .iter()
            .map(|&end| self.market.on(start..end, false))
            .collect();
        let markets: Vec<&Market> =
            [self.market].into_iter().chain(split.parts).chain(&prefixes).collect();
        self.in_batches(
            points,
            (MOST_LEDGERS / markets.len()).max(1),
            |graph, points| self.score_split(graph, points, split, &markets, stop, &keep),
            |graph, point| split.run(self.market, graph, point).map(&keep),
            kept,
        )
    }

    /// One batch, whole or not at all. `markets` are the whole, the parts, and then the prefixes.
    fn score_split<T>(
        &self,
        graph: &Graph,
        points: &[Point],
        split: &Split,
        markets: &[&Market],
        stop: &dyn Fn() -> bool,
        keep: impl Fn(Pieces) -> T,
    ) -> Result<Vec<T>, Halt> {
        let plan = Plan::new(graph, points, self.market);
        if plan.bytes() > SERIES_BUDGET_BYTES && points.len() > 1 {
            return Err(Halt::OverBudget);
        }
        let (of_whole, prefixes_at) = (split.wanted_of_whole(), 1 + split.parts.len());
        let (needs, part_needs) = (Needs::of(&of_whole), Needs::of(split.wanted));
        let open = |point: &Point, start: usize| {
            Tally::new(point, if start == self.market.range.start { needs } else { part_needs })
        };
        let tallies = self.level.run(Trip { markets, plan: &plan, points, needs, open, stop })?;

        let pieces = |(point, tallies): (&Point, Vec<Tally>)| {
            if stop() {
                return Err(Halt::Stopped);
            }
            let positions =
                LazyCell::new(|| self.positions_on(&markets[..prefixes_at], graph, point));
            let metrics = |at: usize, wanted| {
                let careful = || money::metrics(markets[at], point, &positions[at]);
                tallies[at].score.metrics(markets[at], wanted, careful)
            };
            let prefixes = tallies[prefixes_at..].iter().chain(&tallies[..1]);
            let blocks =
                Tally::blocks(prefixes.take(split.block_ends.len())).unwrap_or_else(|| {
                    split.blocks(
                        self.market,
                        &money::curve(self.market, point, &positions[0]).returns,
                    )
                });
            let parts = (1..prefixes_at).map(|at| metrics(at, split.wanted)).collect();
            Ok(keep(Pieces { whole: metrics(0, &of_whole), parts, blocks }))
        };
        points.iter().zip(tallies).map(pieces).collect()
    }

    /// One point's positions on each of `markets`, for figures that rounding could spoil.
    fn positions_on(
        &self,
        markets: &[&Market],
        graph: &Graph,
        point: &Point,
    ) -> Vec<Vec<Position>> {
        let points = std::slice::from_ref(point);
        let (plan, needs) = (&Plan::new(graph, points, self.market), Needs::default());
        let open = |_: &Point, _| Vec::new();
        let trip = Trip { markets, plan, points, needs, open, stop: &|| false };
        self.level.run(trip).ok().expect("these series have been through a trip").swap_remove(0)
    }
}

/// One trip through the bars, which gives each point a ledger for each market.
struct Trip<'a, F> {
    /// The first covers all the others.
    markets: &'a [&'a Market<'a>],
    plan: &'a Plan<'a>,
    points: &'a [Point],
    /// All that any ledger needs.
    needs: Needs,
    /// Makes a point's ledger for the ranges that start on a bar.
    open: F,
    stop: &'a dyn Fn() -> bool,
}

/// The walk of all the ranges that start on one bar.
struct Track<'a, L> {
    /// The longest of them.
    market: &'a Market<'a>,
    /// One for each point, from the track's first tile on.
    walks: Vec<(Walker<'a>, L)>,
}

impl<L: Ledger + Clone, F: Fn(&Point, usize) -> L> Job for Trip<'_, F> {
    type Output = Result<Vec<Vec<L>>, Halt>;

    fn run<S: Lanes>(self, simd: S) -> Self::Output {
        let Self { markets, plan, points, needs, open, stop } = self;
        let whole = markets[0];
        let mut series = Series::new(plan, whole);
        let (mut memos, mut trades, mut scratch) =
            (Memos::new(points), Trades::new(), L::Scratch::default());
        let mut prices = Prices::new(whole, needs, points);
        // Points that share their searches for stops go one after another, while those are in cache.
        let mut fresh: Vec<_> =
            points.iter().map(|point| Walker::new(point, &memos)).enumerate().collect();
        fresh.sort_by_key(|(_, walker)| walker.memos());
        let mut tracks = BTreeMap::new();
        for &market in markets {
            let track = tracks.entry(market.range.start).or_insert(Track { market, walks: vec![] });
            if market.range.end > track.market.range.end {
                track.market = market;
            }
        }
        let mut ended: Vec<Vec<L>> =
            points.iter().map(|point| vec![open(point, 0); markets.len()]).collect();

        for start in (0..whole.range.end).step_by(TILE_BARS) {
            let tile = Tile { start, bars: TILE_BARS.min(whole.range.end - start) };
            series.advance(simd, tile)?;
            for (&first_bar, track) in tracks.range_mut(start..tile.end()) {
                let begin = |(at, walker): &(usize, _)| (*walker, open(&points[*at], first_bar));
                track.walks = fresh.iter().map(begin).collect();
            }
            let mut step = |(walker, ledger): &mut (Walker, L), prices: &_, memos: &mut _| {
                walker.walk(simd, &series.store, prices, memos, &mut trades);
                if trades.count > 0 {
                    ledger.take(simd, prices, &mut trades, &mut scratch);
                }
            };

            let ends_here = |market: &Market| (start + 1..=tile.end()).contains(&market.range.end);
            for (at, &market) in markets.iter().enumerate().filter(|(_, m)| ends_here(m)) {
                prices.market = market;
                prices.load(simd, Tile { start, bars: market.range.end - start });
                memos.forget(prices.tile.bars);
                for (&(point, _), walk) in fresh.iter().zip(&tracks[&market.range.start].walks) {
                    let mut walk = walk.clone();
                    step(&mut walk, &prices, &mut memos);
                    ended[point][at] = walk.1;
                }
            }

            tracks.retain(|_, track| track.market.range.end > tile.end());
            let mut going: Vec<_> =
                tracks.range_mut(..tile.end()).map(|(_, track)| track).collect();
            if !going.is_empty() {
                prices.load(simd, tile);
                memos.forget(tile.bars);
            }
            for at in 0..points.len() {
                for track in &mut going {
                    prices.market = track.market;
                    step(&mut track.walks[at], &prices, &mut memos);
                }
            }
            if stop() {
                return Err(Halt::Stopped);
            }
        }
        Ok(ended)
    }
}
