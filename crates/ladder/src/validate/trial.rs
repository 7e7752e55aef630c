//! Runs of points on ranges other than the study's own.

use ladder_core::{Metrics, Position};
use ladder_m6_simd::{Level, M6};
use ladder_reference::Backtest;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Graph, Market, Point, RuleError};

use crate::driver::Stop;
use crate::engine::Evaluated;
use crate::{Engine, Row, Study};

/// A study on the reference, or else on M6.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub(super) study: &'a Study<'a>,
    pub(super) engine: Engine,
}

/// All that one point of the grid did on one range.
pub(super) struct Trial {
    pub(super) index: u64,
    pub(super) params: Vec<f64>,
    pub(super) point: Point,
    pub(super) positions: Vec<Position>,
    pub(super) metrics: Metrics,
}

impl Trial {
    pub(super) fn row(&self) -> Row {
        Row { index: self.index, params: self.params.clone(), metrics: self.metrics }
    }
}

impl Runner<'_> {
    pub(super) fn on_whole(self, index: u64) -> Result<Trial, RuleError> {
        self.on(&self.study.market, index)
    }

    pub(super) fn on(self, market: &Market, index: u64) -> Result<Trial, RuleError> {
        self.changed(market, index, |point, _| point)
    }

    /// On the whole range, with every rule read one bar later.
    pub(super) fn delayed(self, index: u64) -> Result<Trial, RuleError> {
        self.changed(&self.study.market, index, |point, graph| point.delayed(graph))
    }

    /// What `keep` makes of each point's pieces, until one fails or `stop` says so.
    pub(super) fn split<T>(
        self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        keep: impl Fn(Pieces) -> T,
    ) -> Evaluated<T> {
        let (Study { strategy, market, .. }, mut kept) = (self.study, Vec::new());
        let outcome = match self.m6(market) {
            Some(m6) => m6.evaluate_split(points, split, stop, keep, &mut kept),
            None => points.iter().take_while(|_| !stop()).try_for_each(|values| {
                let mut graph = Graph::default();
                let point = strategy.bind(values, &mut graph)?;
                let pieces = split.run(market, &graph, &point);
                kept.push(keep(pieces.map_err(|error| strategy.grid().at_point(error, values))?));
                Ok(())
            }),
        };
        (kept, outcome)
    }

    fn changed(
        self,
        market: &Market,
        index: u64,
        change: impl Fn(Point, &mut Graph) -> Point,
    ) -> Result<Trial, RuleError> {
        let (strategy, mut graph) = (&self.study.strategy, Graph::default());
        let params = strategy.grid().values(index);
        let point = change(strategy.bind(&params, &mut graph)?, &mut graph);
        let backtest = match self.m6(market) {
            Some(m6) => m6.backtest(&graph, &point),
            None => ladder_reference::backtest(market, &graph, &point),
        };
        let Backtest { positions, metrics } =
            backtest.map_err(|error| strategy.grid().at_point(error, &params))?;
        Ok(Trial { index, params, point, positions, metrics })
    }

    fn m6<'a>(&'a self, market: &'a Market) -> Option<M6<'a>> {
        let strategy = &self.study.strategy;
        (self.engine != Engine::Reference).then(|| M6 {
            market,
            strategy,
            level: Level::best(),
            cache: None,
        })
    }
}
