//! The plain evaluator as an engine. It takes everything, a point at a time.

use ladder_core::{Metric, Metrics};
use ladder_reference::backtest_until;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Graph, Market, Point, RuleError};

use super::{Backend, Inputs, Reading, score_each};
use crate::history::History;
use crate::options::Engine;
use crate::points::BatchSize;
use crate::schedule::Stop;

/// About how many bars × points it takes at a time, which is some milliseconds' work.
const BATCH_BAR_POINTS: usize = 1 << 16;
const MOST_BATCH_POINTS: usize = 256;

pub(super) struct Reference<'a>(pub(super) Inputs<'a>);

impl Reference<'_> {
    fn each<T>(
        &self,
        points: &[Vec<f64>],
        stop: Stop,
        results: &mut Vec<T>,
        run: impl Fn(&Graph, &Point) -> Result<T, RuleError>,
    ) -> Result<(), RuleError> {
        for values in points {
            let result = self.0.bound(Reading { values, is_late: false }, &run);
            if stop() {
                break;
            }
            results.push(result?);
        }
        Ok(())
    }
}

impl Backend for Reference<'_> {
    fn engine(&self) -> Engine {
        Engine::Reference
    }

    fn batch_size(&self) -> BatchSize {
        BatchSize::up_to((BATCH_BAR_POINTS / self.0.market.range.end).clamp(1, MOST_BATCH_POINTS))
    }

    fn score(
        &self,
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        self.each(points, stop, found, |graph, point| {
            Ok(backtest_until(self.0.market, graph, point, stop)?.metrics.only(metrics))
        })
    }

    fn score_on(
        &self,
        others: &[Inputs],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
    ) -> Result<Vec<Vec<Metrics>>, RuleError> {
        score_each(others, Reference, points, metrics, stop)
    }

    fn score_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        found: &mut Vec<Pieces>,
    ) -> Result<(), RuleError> {
        self.each(points, stop, found, |graph, point| split.run(self.0.market, graph, point, stop))
    }

    fn history<'s>(
        &'s self,
        market: &Market<'s>,
        point: Reading,
        stop: Stop,
    ) -> Result<History<'s>, RuleError> {
        self.0.history(market, point, |graph, point| backtest_until(market, graph, point, stop))
    }
}
