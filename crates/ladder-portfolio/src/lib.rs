//! The engine for portfolios. It shares each symbol's series and each rank across a batch of points, and then looks
//! only at the symbols that can matter.
//!
//! `series` has M6 work the series out for each symbol, and takes them across the symbols by way of `rows`.
//! For slots, `candidates` sorts each time's possible entries, and `slots` hands the slots out to a `group` of points at
//! once, with each trade followed to its end by `course`. For `weights`, only the times of rebalances are worked out.
//! The money has an account in each SIMD lane: `legs` for slots and `lots` for weights, each on a `ledger`.

mod batch;
mod candidates;
mod course;
mod groups;
mod ledger;
mod legs;
mod lots;
mod places;
mod rows;
mod series;
mod signals;
mod slots;
mod stretches;
mod weights;

use ladder_reference::costs::Costs;
use ladder_reference::portfolio::ledger::Terms;
use ladder_reference::portfolio::{Dealings, Evaluated};
use ladder_rules::{Graph, Market, Point, Portfolio, Rebinder, RuleError, Strategy};
use ladder_simd::{AtLevel, Lanes, Level};

use crate::batch::{Batch, Halt};
pub use crate::ledger::{Outcome, Wanted};
use crate::signals::Signals;
use crate::stretches::Prepared;
use crate::weights::Rebalances;

/// The most points worth handing over at a time.
pub const BATCH_POINTS: usize = 1024;

/// Which ways the engine may take. They give the same trades, and the same bits of every metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The quickest that can run the strategy.
    Fastest,
    /// Every trade goes bar by bar.
    General,
    /// The plain evaluator does it all.
    Reference,
}

/// The engine, for one strategy on one portfolio.
#[derive(Clone, Copy, Debug)]
pub struct Engine<'a> {
    /// The symbols, and how they are traded.
    pub portfolio: &'a Portfolio<'a>,
    /// The rules.
    pub strategy: &'a Strategy,
    /// Which ways to take.
    pub tier: Tier,
    /// The SIMD instructions of its ranks and its money. No result depends on them.
    pub level: Level,
}

/// Says whether the run is over.
type Stop<'a> = &'a dyn Fn() -> bool;

impl Engine<'_> {
    /// Appends to `kept` what `keep` makes of each point's outcome on each of `calendars`, which are ranges
    /// of the portfolio's. It ends early at the first point that fails, or soon after `stop` says so.
    pub fn evaluate<T>(
        &self,
        points: &[Vec<f64>],
        (calendars, wanted): (&[&Market], Wanted),
        stop: Stop,
        keep: &dyn Fn(&[Outcome]) -> T,
        kept: &mut Vec<T>,
    ) -> Result<(), RuleError> {
        let (mut binder, mut bound, mut fault) =
            (Rebinder::whole(self.strategy, points.len()), Vec::new(), Ok(()));
        for values in points {
            match binder.bind_whole(values) {
                Ok(point) => bound.push(point),
                Err(error) => {
                    fault = Err(error);
                    break;
                }
            }
        }
        let (graph, mut results) = (binder.graph(), Vec::from_iter(bound.iter().map(|_| None)));
        let mut parts = vec![Vec::from_iter(0..bound.len())];
        while let Some(mut places) = parts.pop().filter(|places| !places.is_empty() && !stop()) {
            let some: Vec<&Point> = places.iter().map(|&at| &bound[at]).collect();
            match (self.outcomes(graph, &some, (calendars, wanted), stop), &places[..]) {
                (Ok(all), _) => {
                    places.iter().zip(all).for_each(|(&at, own)| results[at] = Some(Ok(keep(&own))))
                }
                (Err(Halt::Stopped), _) => {}
                (Err(_), &[at]) => {
                    let own = self.plain_outcomes(graph, &bound[at], calendars, stop);
                    results[at] = (!stop()).then(|| own.map(|own| keep(&own)));
                }
                (Err(_), _) => {
                    if self.tier != Tier::Reference {
                        places.sort_by_cached_key(|&at| batch::costly_series(graph, &bound[at]));
                    }
                    parts.extend([places.split_off(places.len() / 2), places]);
                }
            }
        }
        for (result, values) in results.into_iter().zip(points) {
            let Some(result) = result else { return Ok(()) };
            kept.push(result.map_err(|error| self.strategy.grid().at_point(error, values))?);
        }
        fault
    }

    /// What `point` decides on the range of `calendar`, and each symbol's costs. They mean nothing once `stop` says so.
    pub fn dealings(
        &self,
        graph: &Graph,
        point: &Point,
        calendar: &Market,
        stop: Stop,
    ) -> Result<(Dealings, Vec<Costs>), RuleError> {
        self.level.run(Deal { engine: self, graph, point, calendar, stop }).or_else(|_| {
            let plain = Evaluated::new(self.portfolio, graph, point, stop)?;
            Ok((plain.dealings(calendar)?.0, plain.costs()))
        })
    }

    fn batch<'b, S: Lanes>(
        &'b self,
        simd: S,
        graph: &'b Graph,
        points: usize,
        stop: Stop<'b>,
    ) -> Result<Batch<'b, S>, Halt> {
        (self.tier != Tier::Reference)
            .then(|| Batch::new(simd, self.portfolio, graph, points, stop))
            .ok_or(Halt::Declined)
    }

    /// It is not generic, so that callers in other crates do not compile the kernels again.
    #[inline(never)]
    fn outcomes(
        &self,
        graph: &Graph,
        points: &[&Point],
        (calendars, wanted): (&[&Market], Wanted),
        stop: Stop,
    ) -> Result<Vec<Vec<Outcome>>, Halt> {
        let wanted = |at: usize| Wanted { returns: wanted.returns && at == 0, ..wanted };
        let calendars =
            &Vec::from_iter(calendars.iter().enumerate().map(|(at, &own)| (own, wanted(at))));
        self.level.run(Score { engine: self, graph, points, calendars, stop })
    }

    fn plain_outcomes(
        &self,
        graph: &Graph,
        point: &Point,
        calendars: &[&Market],
        stop: Stop,
    ) -> Result<Vec<Outcome>, RuleError> {
        let plain = Evaluated::new(self.portfolio, graph, point, stop)?;
        let costs = plain.costs();
        let outcome = |&calendar| {
            let terms = Terms::new(self.portfolio, calendar, point, &costs);
            Ok(Outcome::of(plain.dealings(calendar)?.0.books(terms, false).0))
        };
        calendars.iter().map(outcome).collect()
    }
}

/// Finds each point's outcome on each range.
struct Score<'a> {
    engine: &'a Engine<'a>,
    graph: &'a Graph,
    points: &'a [&'a Point],
    calendars: &'a [(&'a Market<'a>, Wanted)],
    stop: Stop<'a>,
}

impl AtLevel for Score<'_> {
    type Output = Result<Vec<Vec<Outcome>>, Halt>;

    fn run<S: Lanes>(self, simd: S) -> Self::Output {
        let Self { engine, graph, points, calendars, stop } = self;
        let (batch, mut all) =
            (engine.batch(simd, graph, points.len(), stop)?, vec![Vec::new(); points.len()]);
        let returns = calendars.iter().filter(|own| own.1.returns).map(|own| own.0.range.len());
        batch.reserve(2 * points.len() * returns.sum::<usize>())?;
        let mut each = |at: usize, outcome| all[at].push(outcome);
        if groups::slots_of(points[0]).is_some() {
            let prepared = Prepared::new(&batch, points, engine.tier == Tier::Fastest)?;
            calendars
                .iter()
                .try_for_each(|&(calendar, wanted)| prepared.run(calendar, wanted, &mut each))?;
        } else {
            let signals = Signals::new(&batch, points, &|_| false, &mut [])?;
            Rebalances::new(&batch, points)?.run((points, &signals), calendars, &mut each)?;
        }
        Ok(all)
    }
}

/// Finds what one point decides, and its costs.
struct Deal<'a> {
    engine: &'a Engine<'a>,
    graph: &'a Graph,
    point: &'a Point,
    calendar: &'a Market<'a>,
    stop: Stop<'a>,
}

impl AtLevel for Deal<'_> {
    type Output = Result<(Dealings, Vec<Costs>), Halt>;

    fn run<S: Lanes>(self, simd: S) -> Self::Output {
        let Self { engine, graph, point, calendar, stop } = self;
        let batch = engine.batch(simd, graph, 1, stop)?;
        if groups::slots_of(point).is_some() {
            let (taken, costs) =
                Prepared::new(&batch, &[point], engine.tier == Tier::Fastest)?.taken(calendar)?;
            return Ok((Dealings::Slots(taken), costs));
        }
        let costs = Signals::new(&batch, &[point], &|_| false, &mut [])?.costs(point).to_vec();
        Ok((Dealings::Weights(Rebalances::new(&batch, &[point])?.list(&calendar.range)?), costs))
    }
}
