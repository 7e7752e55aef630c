//! The engine for portfolios. It shares each symbol's series and each rank across a batch of points, and then looks
//! only at the symbols that can matter.
//!
//! `series` has M6 work the series out for each symbol, and takes them across the symbols by way of `rows`.
//! For slots, `signals` sorts each time's possible entries, and `slots` hands the slots out, with each trade followed to
//! its end at once by `course`. For `weights`, only the times of rebalances are worked out. The money is the reference's.

mod batch;
mod course;
mod rows;
mod series;
mod signals;
mod slots;
mod weights;

use ladder_reference::books::Books;
use ladder_reference::costs::Costs;
use ladder_reference::portfolio::ledger::{Ledger, Terms};
use ladder_reference::portfolio::{Dealings, Evaluated};
use ladder_rules::{Graph, Market, Method, Point, Portfolio, Rebinder, RuleError, Strategy};

use crate::batch::{Batch, Halt};
use crate::signals::Signals;
use crate::slots::Slots;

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
}

/// Says whether the run is over.
type Stop<'a> = &'a dyn Fn() -> bool;

impl Engine<'_> {
    /// Appends to `kept` what `keep` makes of each point's books on each of `calendars`, which are ranges
    /// of the portfolio's. It ends early at the first point that fails, or soon after `stop` says so.
    pub fn evaluate<T>(
        &self,
        points: &[Vec<f64>],
        calendars: &[&Market],
        stop: Stop,
        keep: &dyn Fn(&[Books]) -> T,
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
            let mut each = |at: usize, books: &[Books]| results[places[at]] = Some(Ok(keep(books)));
            match (self.books(graph, &some, calendars, stop, &mut each), &places[..]) {
                (Ok(()) | Err(Halt::Stopped), _) => {}
                (Err(_), &[at]) => {
                    let books = self.plain_books(graph, &bound[at], calendars, stop);
                    results[at] = (!stop()).then(|| books.map(|books| keep(&books)));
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
        let fast = || -> Result<_, Halt> {
            let (batch, points) = (self.batch(graph, 1, stop)?, [point]);
            let (signals, mut rebalances) = (Signals::new(&batch, &points)?, Vec::new());
            let dealings = if is_of_slots(point) {
                let terms = Terms::new(self.portfolio, calendar, point, signals.costs(point));
                let mut slots = Slots::new(&signals, terms, self.tier == Tier::Fastest);
                slots.run(point)?;
                Dealings::Slots(slots.entries.iter().map(|&own| slots.legs.taken(own)).collect())
            } else {
                weights::each_rebalance(
                    &batch,
                    &points,
                    &calendar.range,
                    &mut |_, time, targets| rebalances.push((time, targets.to_vec())),
                )?;
                Dealings::Weights(rebalances)
            };
            Ok((dealings, signals.costs(point).to_vec()))
        };
        fast().or_else(|_| {
            let plain = Evaluated::new(self.portfolio, graph, point, stop)?;
            Ok((plain.dealings(calendar)?.0, plain.costs()))
        })
    }

    fn batch<'b>(
        &'b self,
        graph: &'b Graph,
        points: usize,
        stop: Stop<'b>,
    ) -> Result<Batch<'b>, Halt> {
        (self.tier != Tier::Reference)
            .then(|| Batch::new(self.portfolio, graph, points, stop))
            .ok_or(Halt::Declined)
    }

    /// Gives `each` the place of each of `points`, and its books.
    fn books(
        &self,
        graph: &Graph,
        points: &[&Point],
        calendars: &[&Market],
        stop: Stop,
        each: &mut dyn FnMut(usize, &[Books]),
    ) -> Result<(), Halt> {
        let batch = self.batch(graph, points.len(), stop)?;
        let signals = Signals::new(&batch, points)?;
        let terms =
            |point, calendar| Terms::new(self.portfolio, calendar, point, signals.costs(point));
        if !is_of_slots(points[0]) {
            return weights::books(&batch, points, calendars, &terms, each);
        }
        let (parts, mut order) = (
            Vec::from_iter(points.iter().map(|point| slots::shared_part(point))),
            Vec::from_iter(0..points.len()),
        );
        order.sort_by_cached_key(|&at| parts.iter().position(|own| *own == parts[at]));
        let of_range = |&calendar| {
            Slots::new(&signals, terms(points[0], calendar), self.tier == Tier::Fastest)
        };
        let mut all = Vec::from_iter(calendars.iter().map(of_range));
        for at in order {
            batch.go_on()?;
            let mut books = Vec::new();
            for (slots, &calendar) in all.iter_mut().zip(calendars) {
                slots.run(points[at])?;
                books.push(
                    slots
                        .legs
                        .books(Ledger::new(terms(points[at], calendar), false), &slots.entries)
                        .0,
                );
            }
            each(at, &books);
        }
        Ok(())
    }

    fn plain_books(
        &self,
        graph: &Graph,
        point: &Point,
        calendars: &[&Market],
        stop: Stop,
    ) -> Result<Vec<Books>, RuleError> {
        let plain = Evaluated::new(self.portfolio, graph, point, stop)?;
        let costs = plain.costs();
        let books = |&calendar| {
            Ok(plain
                .dealings(calendar)?
                .0
                .books(Terms::new(self.portfolio, calendar, point, &costs), false)
                .0)
        };
        calendars.iter().map(books).collect()
    }
}

fn is_of_slots(point: &Point) -> bool {
    point.portfolio.as_ref().is_some_and(|own| matches!(own.method, Method::Slots { .. }))
}
