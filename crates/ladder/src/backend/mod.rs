//! The one interface between the library and the engines.

pub(crate) mod choice;
mod cpu;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod pool;
mod portfolio;
mod reference;

use ladder_core::{Metric, Metrics};
use ladder_m6_simd::Cache;
use ladder_reference::Backtest;
use ladder_reference::costs::Costs;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Graph, Market, Point, RuleError, Strategy};

use crate::error::Error;
use crate::history::{History, Kind};
use crate::options::{Engine, Run};
use crate::points::{Batch, BatchSize, Points};
use crate::row::Row;
use crate::schedule::{Stop, Worker};
use crate::traded::Traded;

/// The strategy that an engine runs, and the bars that it runs on.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) strategy: &'a Strategy,
    pub(crate) market: &'a Market<'a>,
    pub(crate) traded: &'a Traded<'a>,
    pub(crate) cache: Option<&'a Cache>,
}

/// One point, and whether its rules are read a bar late.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) is_late: bool,
}

impl Inputs<'_> {
    /// What `run` makes of the point, once it is bound. A fault names it.
    pub(crate) fn bound<T>(
        self,
        Reading { values, is_late }: Reading,
        run: impl FnOnce(&Graph, &Point) -> Result<T, RuleError>,
    ) -> Result<T, RuleError> {
        let mut graph = Graph::default();
        let point = self.strategy.bind(values, &mut graph)?;
        let point = if is_late { point.delayed(&mut graph) } else { point };
        run(&graph, &point).map_err(|error| self.strategy.grid().at_point(error, values))
    }

    /// The history of one symbol's `backtest`.
    fn history<'m>(
        self,
        market: &Market<'m>,
        point: Reading,
        backtest: impl FnOnce(&Graph, &Point) -> Result<Backtest, RuleError>,
    ) -> Result<History<'m>, RuleError> {
        self.bound(point, |graph, point| {
            let Backtest { positions, metrics } = backtest(graph, point)?;
            Ok(History {
                metrics,
                kind: Kind::One(market.clone(), Costs::new(market, graph, point)?, positions),
            })
        })
    }
}

/// What is asked of an engine.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "only a GPU looks at the rows wanted"))]
pub(crate) enum Work<'a> {
    /// The rows of some points.
    Sweep(&'a Points<'a>, Rows<'a>),
    /// Every point on several ranges, and the trades of a few.
    Validation,
    /// The trades of one point.
    Replay,
}

/// The rows that a sweep wants. An engine may leave out the others.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "only a GPU leaves rows out"))]
pub(crate) struct Rows<'a> {
    pub(crate) metrics: &'a [Metric],
    /// Only so many of the best by this metric.
    pub(crate) best: Option<(usize, Metric)>,
    pub(crate) min_trades: u64,
}

impl<'a> Rows<'a> {
    pub(crate) fn all(metrics: &'a [Metric]) -> Self {
        Self { metrics, best: None, min_trades: 0 }
    }
}

/// What an engine sends of a batch, as it goes.
#[cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "only a GPU reports its progress"))]
pub(crate) enum Step<T> {
    /// The next results, each with its point's place in the batch. A point that is passed over has
    /// none. They are put together as they are read, which saves a copy of each.
    Results(Box<dyn Iterator<Item = (usize, T)> + Send>),
    /// So many of the batch's points are finished, though the last of them have no result.
    Finished(usize),
    /// So many points' worth of the batch's work is done.
    Progress(f64),
}

impl Step<Row> {
    /// The rows of the first points of `batch`, which have these `values`.
    fn rows(batch: &Batch, values: Vec<Vec<f64>>, metrics: Vec<Metrics>) -> Self {
        let points = batch.indices.clone().into_iter().zip(values).zip(metrics);
        let rows = points.map(|((index, params), metrics)| Row { index, params, metrics });
        Self::Results(Box::new(rows.enumerate()))
    }
}

/// An engine, ready to run one strategy on one market.
///
/// Work on a batch ends at the first point that fails, or soon after the worker is told to stop.
/// The results of the points before that stand.
pub(crate) trait Backend: Sync {
    /// Which one it is.
    fn engine(&self) -> Engine;

    fn batch_size(&self) -> BatchSize;

    /// Sends each point's row, with these `metrics` alone.
    fn evaluate(
        &self,
        batch: &Batch,
        metrics: &[Metric],
        worker: Worker<Step<Row>>,
    ) -> Result<(), Error> {
        let (values, mut found) = (batch.all_values(), Vec::with_capacity(batch.indices.len()));
        let outcome = self.score(&values, metrics, worker.stop, &mut found);
        (worker.send)(Step::rows(batch, values, found));
        Ok(outcome?)
    }

    /// Appends to `found` these `metrics` of each point.
    fn score(
        &self,
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Metrics>,
    ) -> Result<(), RuleError>;

    /// The same for each of `others`, which differ from its own inputs only in their prices. Each gets a list.
    fn score_on(
        &self,
        others: &[Inputs],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
    ) -> Result<Vec<Vec<Metrics>>, RuleError>;

    /// Appends to `found` what each point did on the ranges of `split`.
    fn score_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        found: &mut Vec<Pieces>,
    ) -> Result<(), RuleError>;

    /// All that `point` did, on any range of its own market's bars. That means nothing once `stop` says so.
    fn history<'s>(
        &'s self,
        market: &Market<'s>,
        point: Reading,
        stop: Stop,
    ) -> Result<History<'s>, RuleError>;

    /// Adds what only it knows of how `run` went.
    fn complete(&self, _run: &mut Run) {}
}

/// [`Backend::score_on`], by the engine that `make` gives for each.
fn score_each<'a, B: Backend>(
    others: &[Inputs<'a>],
    make: impl Fn(Inputs<'a>) -> B,
    points: &[Vec<f64>],
    metrics: &[Metric],
    stop: Stop,
) -> Result<Vec<Vec<Metrics>>, RuleError> {
    let one = |&inputs| {
        let mut found = Vec::new();
        make(inputs).score(points, metrics, stop, &mut found).map(|()| found)
    };
    others.iter().map(one).collect()
}

/// An engine that takes the work, or else why not, if the user should hear of that.
type Offer<'a> = Result<Box<dyn Backend + 'a>, Option<String>>;
