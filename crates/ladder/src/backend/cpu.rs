//! M6 as an engine: SIMD on each worker's core.

use ladder_core::{Metric, Metrics};
use ladder_m6_simd::{BATCH_POINTS, M6};
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Market, RuleError};

use super::{Backend, Inputs, Reading};
use crate::history::History;
use crate::options::Engine;
use crate::points::BatchSize;
use crate::schedule::Stop;

/// The points of the widest vector, and of the most vectors that run side by side.
const LANE_POINTS: usize = 8;
const GROUP_POINTS: usize = 16;
/// A batch has a fixed cost of up to a hundred points.
const LEAST_BATCH_POINTS: usize = 256;
/// On a long file batches are smaller, so that rows and progress still come every few seconds.
const MOST_BATCH_BAR_POINTS: usize = 1 << 30;
/// This many bars × points take about as long as starting a thread for them.
const WORKER_BAR_POINTS: usize = 1 << 18;

pub(super) struct Cpu<'a>(pub(super) Inputs<'a>);

impl Cpu<'_> {
    fn m6<'a>(&'a self, market: &'a Market) -> M6<'a> {
        M6 { cache: self.0.cache, ..M6::new(market, self.0.strategy) }
    }
}

impl Backend for Cpu<'_> {
    fn engine(&self) -> Engine {
        Engine::Cpu
    }

    fn batch_size(&self) -> BatchSize {
        let bars = self.0.market.range.end;
        let most = (MOST_BATCH_BAR_POINTS / bars).clamp(LEAST_BATCH_POINTS, BATCH_POINTS);
        BatchSize {
            most: most - most % GROUP_POINTS,
            least: LEAST_BATCH_POINTS,
            group: GROUP_POINTS,
            lanes: LANE_POINTS,
            per_worker: WORKER_BAR_POINTS.div_ceil(bars) as u64,
        }
    }

    fn score(
        &self,
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        self.m6(self.0.market).evaluate(points, metrics, stop, found)
    }

    fn score_on(
        &self,
        others: &[Inputs],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
    ) -> Result<Vec<Vec<Metrics>>, RuleError> {
        let (markets, mut found) =
            (Vec::from_iter(others.iter().map(|other| other.market)), Vec::new());
        self.m6(self.0.market).evaluate_on(&markets, points, metrics, stop, &mut found)?;
        Ok((0..others.len()).map(|at| found.iter().map(|point| point[at]).collect()).collect())
    }

    fn score_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        found: &mut Vec<Pieces>,
    ) -> Result<(), RuleError> {
        self.m6(self.0.market).evaluate_split(points, split, stop, |pieces| pieces, found)
    }

    fn history<'s>(
        &'s self,
        market: &Market<'s>,
        point: Reading,
        _: Stop,
    ) -> Result<History<'s>, RuleError> {
        self.0.history(market, point, |graph, point| self.m6(market).backtest(graph, point))
    }
}
