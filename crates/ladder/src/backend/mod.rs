//! The one interface between the library and the engines.

pub(crate) mod choice;
mod cpu;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod reference;

use ladder_core::ranking::Standing;
use ladder_core::{Metric, Metrics};
use ladder_m6_simd::Cache;
use ladder_reference::Backtest;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Graph, Market, Point, RuleError, Strategy};

use crate::error::Error;
use crate::options::{Engine, Run};
use crate::points::{Batch, BatchSize, Points};
use crate::row::Row;
use crate::schedule::{Stop, Worker};

/// The strategy that an engine runs, and the bars that it runs on.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) strategy: &'a Strategy,
    pub(crate) market: &'a Market<'a>,
    pub(crate) cache: Option<&'a Cache>,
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

/// The little that a validation keeps of one point's [`Pieces`].
pub(crate) struct Summary {
    /// On the whole range and then on each part, and none where the row lacks `min-trades`.
    pub(crate) standings: Vec<Option<Standing>>,
    pub(crate) sharpe: Option<f64>,
    pub(crate) blocks: Vec<[f64; 2]>,
}

/// An engine, ready to run one strategy on one market.
///
/// Work on a batch ends at the first point that fails, or soon after the worker is told to stop.
/// The results of the points before that stand.
pub(crate) trait Backend: Sync {
    /// Fails, with the reason in a user's words, for work that it cannot do.
    fn supports(inputs: Inputs, work: Work) -> Result<(), String>
    where
        Self: Sized;

    /// Which one it is.
    fn engine(&self) -> Engine;

    fn batch_size(&self) -> BatchSize;

    /// Sends each point's row, with these `metrics` alone.
    fn evaluate(
        &self,
        batch: &Batch,
        metrics: &[Metric],
        worker: Worker<Step<Row>>,
    ) -> Result<(), Error>;

    /// Appends to `found` at least these `metrics` of each point on each of `markets`, which differ from its own
    /// only in their prices.
    fn evaluate_on(
        &self,
        markets: &[&Market],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Vec<Metrics>>,
    ) -> Result<(), RuleError>;

    /// Appends to `kept` what `keep` makes of each point on the ranges of `split`.
    fn evaluate_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        keep: &dyn Fn(Pieces) -> Summary,
        kept: &mut Vec<Summary>,
    ) -> Result<(), RuleError>;

    /// The positions and all the metrics of `point`, on any range of its own market's bars. They mean
    /// nothing once `stop` says so.
    fn backtest(
        &self,
        market: &Market,
        graph: &Graph,
        point: &Point,
        stop: Stop,
    ) -> Result<Backtest, RuleError>;

    /// Adds what only it knows of how `run` went.
    fn complete(&self, _run: &mut Run) {}
}

/// An engine that takes the work, or else why not, if the user should hear of that.
type Offer<'a> = Result<Box<dyn Backend + 'a>, Option<String>>;
