//! The plain evaluator as an engine. It takes everything, a point at a time.

use ladder_core::{Metric, Metrics};
use ladder_reference::Backtest;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Graph, Market, Point, RuleError};

use super::{Backend, Inputs, Step, Summary, Work};
use crate::error::Error;
use crate::options::Engine;
use crate::points::{Batch, BatchSize};
use crate::row::Row;
use crate::schedule::{Stop, Worker};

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
        let strategy = self.0.strategy;
        for values in points {
            let mut graph = Graph::default();
            let point = strategy.bind(values, &mut graph)?;
            let result = run(&graph, &point);
            if stop() {
                break;
            }
            results.push(result.map_err(|error| strategy.grid().at_point(error, values))?);
        }
        Ok(())
    }
}

impl Backend for Reference<'_> {
    fn supports(_: Inputs, _: Work) -> Result<(), String> {
        Ok(())
    }

    fn engine(&self) -> Engine {
        Engine::Reference
    }

    fn batch_size(&self) -> BatchSize {
        BatchSize::up_to((BATCH_BAR_POINTS / self.0.market.range.end).clamp(1, MOST_BATCH_POINTS))
    }

    fn evaluate(
        &self,
        batch: &Batch,
        metrics: &[Metric],
        worker: Worker<Step<Row>>,
    ) -> Result<(), Error> {
        let (values, mut found) = (batch.all_values(), Vec::new());
        let outcome = self.each(&values, worker.stop, &mut found, |graph, point| {
            Ok(self.backtest(self.0.market, graph, point, worker.stop)?.metrics.only(metrics))
        });
        (worker.send)(Step::rows(batch, values, found));
        Ok(outcome?)
    }

    fn evaluate_on(
        &self,
        markets: &[&Market],
        points: &[Vec<f64>],
        _: &[Metric],
        stop: Stop,
        found: &mut Vec<Vec<Metrics>>,
    ) -> Result<(), RuleError> {
        self.each(points, stop, found, |graph, point| {
            markets
                .iter()
                .map(|market| Ok(self.backtest(market, graph, point, stop)?.metrics))
                .collect()
        })
    }

    fn evaluate_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        keep: &dyn Fn(Pieces) -> Summary,
        kept: &mut Vec<Summary>,
    ) -> Result<(), RuleError> {
        self.each(points, stop, kept, |graph, point| {
            split.run(self.0.market, graph, point, stop).map(keep)
        })
    }

    fn backtest(
        &self,
        market: &Market,
        graph: &Graph,
        point: &Point,
        stop: Stop,
    ) -> Result<Backtest, RuleError> {
        ladder_reference::backtest_until(market, graph, point, stop)
    }
}
