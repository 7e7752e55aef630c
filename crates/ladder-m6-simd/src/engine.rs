//! The engine's calls: points in, and their metrics or positions out.

use std::cell::LazyCell;
use std::marker::PhantomData;

use ladder_core::{Metric, Metrics, Position};
use ladder_reference::costs::Costs;
use ladder_reference::split::{Pieces, Split};
use ladder_reference::{Backtest, money};
use ladder_rules::{Graph, Market, Point, Rebinder, RuleError, Strategy};
use ladder_simd::{Lanes, Level};

use crate::cache::Cache;
use crate::pass::{Halt, Keeping, Pass};
use crate::score::{Account, Listing, Totals, Wanted};
use crate::series::Plan;
use crate::walk::Tier;

/// The most points worth handing over at a time. More would share little more.
pub const BATCH_POINTS: usize = 1024;
/// What one batch's series may take. A batch that needs more is halved, down to a single point.
const SERIES_BUDGET_BYTES: usize = 24 << 20;
/// A batch takes no more points once it has this many distinct series.
const MAX_BATCH_NODES: usize = 1 << 15;
/// The most ranges × points of a batch. Each takes some hundreds of bytes.
const MOST_RESULTS: usize = 1 << 15;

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
    /// Which walks to use.
    pub tier: Tier,
    /// Where small batches keep work for the next. No result depends on it.
    pub cache: Option<&'a Cache>,
}

struct Sums;
struct Positions;

impl Keeping for Sums {
    type Wanted = Wanted;
    type Result = Totals;
    type Ledger<S: Lanes> = Account<S>;
}

impl Keeping for Positions {
    type Wanted = ();
    type Result = Vec<Position>;
    type Ledger<S: Lanes> = Listing;
}

impl<'a> M6<'a> {
    /// At the best level and tier, with no cache.
    pub fn new(market: &'a Market<'a>, strategy: &'a Strategy) -> Self {
        Self { market, strategy, level: Level::best(), tier: Tier::default(), cache: None }
    }

    /// Appends the `wanted` metrics of each point to `metrics`, in order. It ends early at the first
    /// point that fails, or soon after `stop` says so, and keeps those that it has finished.
    pub fn evaluate(
        &self,
        points: &[Vec<f64>],
        wanted: &[Metric],
        stop: &dyn Fn() -> bool,
        metrics: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        let fast = |graph: &Graph, points: &[Point]| {
            self.score(&[self.market], graph, points, wanted, stop)
        };
        let plain = |graph: &Graph, point: &Point| {
            Ok(ladder_reference::backtest_until(self.market, graph, point, stop)?
                .metrics
                .only(wanted))
        };
        self.in_batches(points, (BATCH_POINTS, stop), fast, plain, metrics)
    }

    /// As [`evaluate`](Self::evaluate), with each point's metrics on each of `markets`. Those differ from the
    /// engine's own only in their prices, so a batch is bound and planned once for them all.
    pub fn evaluate_on(
        &self,
        markets: &[&Market],
        points: &[Vec<f64>],
        wanted: &[Metric],
        stop: &dyn Fn() -> bool,
        metrics: &mut Vec<Vec<Metrics>>,
    ) -> Result<(), RuleError> {
        let fast = |graph: &Graph, points: &[Point]| {
            let all = self.score(markets, graph, points, wanted, stop)?;
            Ok((0..points.len())
                .map(|at| all[at..].iter().step_by(points.len()).copied().collect())
                .collect())
        };
        let plain = |graph: &Graph, point: &Point| {
            let one = |market: &&Market| {
                Ok(ladder_reference::backtest_until(market, graph, point, stop)?.metrics)
            };
            markets.iter().map(one).collect()
        };
        self.in_batches(points, (BATCH_POINTS, stop), fast, plain, metrics)
    }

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
            ((MOST_RESULTS / markets.len()).max(1), stop),
            |graph, points| self.score_split(graph, points, (split, &markets), stop, &keep),
            |graph, point| split.run(self.market, graph, point, stop).map(&keep),
            kept,
        )
    }

    /// The positions and all the metrics of `point`, which was bound into `graph`.
    pub fn backtest(&self, graph: &Graph, point: &Point) -> Result<Backtest, RuleError> {
        let scored =
            self.score(&[self.market], graph, std::slice::from_ref(point), Metric::ALL, &|| false);
        match scored
            .and_then(|metrics| Ok((metrics[0], self.positions(&[self.market], graph, point)?)))
        {
            Ok((metrics, mut positions)) => {
                Ok(Backtest { positions: positions.swap_remove(0), metrics })
            }
            Err(_) => ladder_reference::backtest(self.market, graph, point),
        }
    }

    /// Runs at `most` so many points at a time through `fast`, and through `plain` any that it
    /// cannot take even alone.
    fn in_batches<T>(
        &self,
        mut points: &[Vec<f64>],
        (most, stop): (usize, &dyn Fn() -> bool),
        fast: impl Fn(&Graph, &[Point]) -> Result<Vec<T>, Halt>,
        plain: impl Fn(&Graph, &Point) -> Result<T, RuleError>,
        results: &mut Vec<T>,
    ) -> Result<(), RuleError> {
        let mut count = most;
        while !points.is_empty() {
            let (mut binder, mut bound) = (
                Rebinder::whole(self.strategy, count.min(points.len())),
                Vec::with_capacity(count.min(points.len())),
            );
            for values in points.iter().take(count) {
                match binder.bind_whole(values) {
                    Ok(point) => bound.push(point),
                    // The points before it come first, and it then fails again as the first of its batch.
                    Err(_) if !bound.is_empty() => break,
                    Err(error) => return Err(error),
                }
                if binder.graph().nodes().len() > MAX_BATCH_NODES {
                    break;
                }
            }
            match fast(binder.graph(), &bound) {
                Ok(scored) => results.extend(scored),
                Err(Halt::Stopped) => break,
                Err(_) if bound.len() > 1 => {
                    count = bound.len() / 2;
                    continue;
                }
                Err(_) => match plain(binder.graph(), &bound[0]) {
                    _ if stop() => break,
                    found => results.push(
                        found.map_err(|error| self.strategy.grid().at_point(error, &points[0]))?,
                    ),
                },
            }
            // Batches grow again, so that one costly point holds back only its neighbours.
            (points, count) = (&points[bound.len()..], most.min(2 * count));
        }
        Ok(())
    }

    /// One batch on one market after another, whole or not at all.
    fn score(
        &self,
        markets: &[&Market],
        graph: &Graph,
        points: &[Point],
        wanted: &[Metric],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Metrics>, Halt> {
        let (plan, mut metrics) =
            (self.plan(graph, points)?, Vec::with_capacity(markets.len() * points.len()));
        for &market in markets {
            for (point, totals) in points.iter().zip(self.totals(
                &[market],
                &plan,
                points,
                [Wanted::of(wanted); 2],
                stop,
            )?) {
                let careful = || {
                    money::metrics(
                        market,
                        &known_costs(market, graph, point),
                        &self.known_positions(&[market], graph, point)[0],
                    )
                };
                if stop() {
                    return Err(Halt::Stopped);
                }
                metrics.push(totals.metrics(market, point, wanted, careful));
            }
        }
        Ok(metrics)
    }

    /// One batch, whole or not at all. `markets` are the whole, the parts, and then the prefixes.
    fn score_split<T>(
        &self,
        graph: &Graph,
        points: &[Point],
        (split, markets): (&Split, &[&Market]),
        stop: &dyn Fn() -> bool,
        keep: impl Fn(Pieces) -> T,
    ) -> Result<Vec<T>, Halt> {
        let (of_whole, prefixes_at) = (split.wanted_of_whole(), 1 + split.parts.len());
        let totals = self.totals(
            markets,
            &self.plan(graph, points)?,
            points,
            [&of_whole, split.wanted].map(Wanted::of),
            stop,
        )?;
        let pieces = |(point, totals): (&Point, &[Totals])| {
            if stop() {
                return Err(Halt::Stopped);
            }
            let positions =
                LazyCell::new(|| self.known_positions(&markets[..prefixes_at], graph, point));
            let costs = LazyCell::new(|| known_costs(self.market, graph, point));
            let metrics = |at: usize, wanted| {
                totals[at].metrics(markets[at], point, wanted, || {
                    money::metrics(markets[at], &costs, &positions[at])
                })
            };
            let ends =
                totals[prefixes_at..].iter().chain(&totals[..1]).take(split.block_ends.len());
            let blocks = Totals::blocks(ends).unwrap_or_else(|| {
                split.blocks(self.market, &money::curve(self.market, &costs, &positions[0]).returns)
            });
            let parts = (1..prefixes_at).map(|at| metrics(at, split.wanted)).collect();
            Ok(keep(Pieces { whole: metrics(0, &of_whole), parts, blocks }))
        };
        points.iter().zip(totals.chunks(markets.len())).map(pieces).collect()
    }

    /// It is not generic, so that callers in other crates do not compile the kernels again.
    #[inline(never)]
    fn totals(
        &self,
        markets: &[&Market],
        plan: &Plan,
        points: &[Point],
        wanted: [Wanted; 2],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Totals>, Halt> {
        self.pass::<Sums>(markets, plan, points, wanted, stop)
    }

    #[inline(never)]
    fn positions(
        &self,
        markets: &[&Market],
        graph: &Graph,
        point: &Point,
    ) -> Result<Vec<Vec<Position>>, Halt> {
        let points = std::slice::from_ref(point);
        self.pass::<Positions>(markets, &self.plan(graph, points)?, points, [(); 2], &|| false)
    }

    /// The positions of a point that has been through a pass, for figures that rounding could spoil.
    fn known_positions(
        &self,
        markets: &[&Market],
        graph: &Graph,
        point: &Point,
    ) -> Vec<Vec<Position>> {
        // Alone, its series may be worked out in another way, which can come nearer to overflowing.
        self.positions(markets, graph, point).unwrap_or_else(|_| {
            let plain = |market: &&Market| ladder_reference::backtest(market, graph, point);
            markets
                .iter()
                .map(|market| plain(market).expect("no value overflowed").positions)
                .collect()
        })
    }

    fn plan<'b>(&'b self, graph: &'b Graph, points: &'b [Point]) -> Result<Plan<'b>, Halt> {
        let plan = Plan::new(graph, points, self.market.source(), self.cache);
        if plan.bytes() > SERIES_BUDGET_BYTES && points.len() > 1 {
            Err(Halt::OverBudget)
        } else {
            Ok(plan)
        }
    }

    fn pass<K: Keeping>(
        &self,
        markets: &[&Market],
        plan: &Plan,
        points: &[Point],
        wanted: [K::Wanted; 2],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<K::Result>, Halt> {
        self.level.run(Pass::<K> {
            markets,
            plan,
            points,
            tier: self.tier,
            wanted,
            stop,
            keeping: PhantomData,
        })
    }
}

/// The costs of a point that has been through a pass.
fn known_costs(market: &Market, graph: &Graph, point: &Point) -> Costs {
    Costs::new(market, graph, point).expect("no value overflowed")
}
