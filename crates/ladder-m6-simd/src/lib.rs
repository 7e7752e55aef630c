//! **M6: any strategy, at the CPU's limit.** Be fast where the answer is clear, and exact where it
//! is close.
//!
//! A batch of points moves through the bars one tile at a time, and each distinct series is worked
//! out once. Moving averages that only meet a comparison are never computed as defined: they are a
//! few taps on running sums, with a bound on their error (`form`, `sums`). A bar whose margin is
//! inside that bound is worked out again, exactly (`screen`, `exact`). Conditions are then bits, the
//! walk jumps from one set bit to the next (`walk`, `stops`), and a trade is scored in a few steps,
//! however long it was held (`score`).
//!
//! It costs a plan for each batch, and far more code than the reference. It gives up the last bits
//! of the metrics, and nothing of the trades.

mod bits;
mod cache;
mod exact;
mod form;
mod moments;
mod plan;
mod prices;
mod score;
mod screen;
mod series;
mod simd;
mod split;
mod stops;
mod store;
mod sums;
mod tiles;
mod trades;
mod vector;
mod walk;

use ladder_core::{Metric, Metrics, Position};
use ladder_reference::{Backtest, money};
use ladder_rules::{Graph, Market, Point, RuleError, Strategy};

pub use crate::cache::Cache;
use crate::plan::Plan;
use crate::prices::Prices;
use crate::score::{Needs, Score};
use crate::series::Series;
pub use crate::simd::Level;
use crate::simd::{Job, Lanes};
use crate::stops::Memos;
pub use crate::store::TILE_BARS;
use crate::store::Tile;
pub use crate::tiles::exact_tiles;
use crate::trades::{Ledger, Trades};
use crate::walk::Walker;

/// The most points worth handing over at a time. More would share little more.
pub const BATCH_POINTS: usize = 1024;
/// What one batch's series may take. A batch that needs more is halved, down to a single point.
const SERIES_BUDGET_BYTES: usize = 24 << 20;

/// A batch takes no more points once it has this many distinct series.
const MAX_BATCH_NODES: usize = 16_384;

/// The engine, for one strategy on one market. A point's results do not depend on the points that
/// it is evaluated with, nor on which metrics are wanted.
#[derive(Clone, Copy, Debug)]
pub struct M6<'a> {
    /// The bars, and how they are traded.
    pub market: &'a Market<'a>,
    /// The rules.
    pub strategy: &'a Strategy,
    /// The SIMD instructions to use.
    pub level: Level,
    /// Where small batches keep work for the next. No result depends on it.
    pub cache: Option<&'a Cache>,
}

/// Why a pass over the bars ended early.
enum Halt {
    Stopped,
    OverBudget,
    /// A value came near overflowing. Only the reference can say whether it does.
    Huge,
}

impl M6<'_> {
    /// Appends the `wanted` metrics of each point to `metrics`, in order. It ends early at the first
    /// point that fails, or soon after `stop` says so, and keeps those that it has finished.
    pub fn evaluate(
        &self,
        points: &[Vec<f64>],
        wanted: &[Metric],
        stop: &dyn Fn() -> bool,
        metrics: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        let fast = |graph: &Graph, points: &[Point]| self.score(graph, points, wanted, stop);
        let plain = |graph: &Graph, point: &Point| {
            Ok(ladder_reference::backtest(self.market, graph, point)?.metrics.only(wanted))
        };
        self.in_batches(points, points.len(), fast, plain, metrics)
    }

    /// Runs at `most` so many points at a time through `fast`, and through `plain` any that it
    /// cannot take even alone.
    fn in_batches<T>(
        &self,
        mut points: &[Vec<f64>],
        mut most: usize,
        fast: impl Fn(&Graph, &[Point]) -> Result<Vec<T>, Halt>,
        plain: impl Fn(&Graph, &Point) -> Result<T, RuleError>,
        results: &mut Vec<T>,
    ) -> Result<(), RuleError> {
        while !points.is_empty() {
            let (mut graph, mut bound) = (Graph::default(), Vec::new());
            for values in points.iter().take(most) {
                match self.strategy.bind(values, &mut graph) {
                    Ok(point) => bound.push(point),
                    // The points before it come first, and it then fails again as the first of its batch.
                    Err(_) if !bound.is_empty() => break,
                    Err(error) => return Err(error),
                }
                if graph.nodes().len() > MAX_BATCH_NODES {
                    break;
                }
            }
            match fast(&graph, &bound) {
                Ok(scored) => results.extend(scored),
                Err(Halt::Stopped) => break,
                Err(_) if bound.len() > 1 => {
                    most = bound.len() / 2;
                    continue;
                }
                Err(_) => results.push(
                    plain(&graph, &bound[0])
                        .map_err(|error| self.strategy.grid().at_point(error, &points[0]))?,
                ),
            }
            points = &points[bound.len()..];
        }
        Ok(())
    }

    /// The positions and all the metrics of `point`, which was bound into `graph`.
    pub fn backtest(&self, graph: &Graph, point: &Point) -> Result<Backtest, RuleError> {
        let scored = self.score(graph, std::slice::from_ref(point), Metric::ALL, &|| false).ok();
        match scored.and_then(|metrics| Some((metrics[0], self.positions(graph, point)?))) {
            Some((metrics, positions)) => Ok(Backtest { positions, metrics }),
            None => ladder_reference::backtest(self.market, graph, point),
        }
    }

    /// One batch, whole or not at all.
    fn score(
        &self,
        graph: &Graph,
        points: &[Point],
        wanted: &[Metric],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Metrics>, Halt> {
        let plan = Plan::reusing(self.cache, graph, points, self.market);
        let needs = Needs::of(wanted);
        if plan.bytes() > SERIES_BUDGET_BYTES && points.len() > 1 {
            return Err(Halt::OverBudget);
        }
        let mut scores: Vec<Score> = points.iter().map(|point| Score::new(point, needs)).collect();
        self.level.run(Pass {
            market: self.market,
            plan: &plan,
            points,
            ledgers: &mut scores,
            needs,
            stop,
        })?;
        let figures = |(point, score): (&Point, Score)| {
            if stop() {
                return Err(Halt::Stopped);
            }
            Ok(score.metrics(self.market, wanted, || self.bar_by_bar(graph, point)))
        };
        points.iter().zip(scores).map(figures).collect()
    }

    /// The reference's metrics of this engine's positions, for figures that rounding could spoil.
    fn bar_by_bar(&self, graph: &Graph, point: &Point) -> Metrics {
        let positions =
            self.positions(graph, point).expect("these series have been through a pass");
        money::metrics(self.market, point, &positions)
    }

    /// None if a value is huge.
    fn positions(&self, graph: &Graph, point: &Point) -> Option<Vec<Position>> {
        let points = std::slice::from_ref(point);
        let (plan, mut ledgers) = (Plan::new(graph, points, self.market), [Vec::new()]);
        let pass = Pass {
            market: self.market,
            plan: &plan,
            points,
            ledgers: &mut ledgers,
            needs: Needs::default(),
            stop: &|| false,
        };
        self.level.run(pass).ok()?;
        let [positions] = ledgers;
        Some(positions)
    }
}

/// One trip through the bars, for a batch of points that each have a ledger.
struct Pass<'a, L> {
    market: &'a Market<'a>,
    plan: &'a Plan<'a>,
    points: &'a [Point],
    ledgers: &'a mut [L],
    needs: Needs,
    stop: &'a dyn Fn() -> bool,
}

impl<L: Ledger> Job for Pass<'_, L> {
    type Output = Result<(), Halt>;

    fn run<S: Lanes>(self, simd: S) -> Self::Output {
        let Self { market, plan, points, ledgers, needs, stop } = self;
        let mut series = Series::new(plan, market);
        let (mut memos, mut trades, mut scratch) =
            (Memos::new(points), Trades::new(), L::Scratch::default());
        let mut walkers: Vec<_> =
            points.iter().map(|point| Walker::new(point, &memos)).zip(ledgers).collect();
        // Points that share their searches for stops go one after another, while those are in cache.
        walkers.sort_by_key(|(walker, _)| walker.memos());
        let mut prices = Prices::new(market, needs, points).kept_in(plan.reuse.cache);
        for start in (0..market.range.end).step_by(TILE_BARS) {
            if stop() {
                return Err(Halt::Stopped);
            }
            let tile = Tile { start, bars: TILE_BARS.min(market.range.end - start) };
            series.advance(simd, tile)?;
            if tile.end() > market.range.start {
                prices.load(simd, tile);
                memos.forget(tile.bars);
                for (walker, ledger) in &mut walkers {
                    walker.walk(simd, &series.store, &prices, &mut memos, &mut trades);
                    if trades.count > 0 {
                        ledger.take(simd, &prices, &mut trades, &mut scratch);
                    }
                }
            }
        }
        Ok(())
    }
}
