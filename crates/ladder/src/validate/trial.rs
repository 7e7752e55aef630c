//! Runs of points on ranges other than the study's own.

use ladder_core::{Metrics, Position};
use ladder_reference::Backtest;
use ladder_reference::costs::Costs;
use ladder_rules::{Graph, Market, Point, RuleError};

use crate::backend::Backend;
use crate::{Row, Study};

/// A study, and the engine that validates it.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub(super) study: &'a Study<'a>,
    pub(super) backend: &'a dyn Backend,
    /// Once this says so, a trial means nothing.
    pub(super) stop: &'a (dyn Fn() -> bool + Sync),
}

/// All that one point of the grid did on one range.
pub(super) struct Trial {
    pub(super) index: u64,
    pub(super) params: Vec<f64>,
    pub(super) costs: Costs,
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

    fn changed(
        self,
        market: &Market,
        index: u64,
        change: impl Fn(Point, &mut Graph) -> Point,
    ) -> Result<Trial, RuleError> {
        let (strategy, mut graph) = (&self.study.strategy, Graph::default());
        let params = strategy.grid().values(index);
        let point = change(strategy.bind(&params, &mut graph)?, &mut graph);
        let backtest = self.backend.backtest(market, &graph, &point, self.stop);
        let Backtest { positions, metrics } =
            backtest.map_err(|error| strategy.grid().at_point(error, &params))?;
        Ok(Trial { index, params, costs: Costs::new(market, &graph, &point)?, positions, metrics })
    }
}
