//! Runs of points on ranges other than the study's own.

use ladder_core::Metrics;
use ladder_rules::{Market, RuleError};

use crate::backend::{Backend, Reading};
use crate::history::History;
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
pub(super) struct Trial<'a> {
    pub(super) index: u64,
    pub(super) params: Vec<f64>,
    /// With its score.
    pub(super) metrics: Metrics,
    pub(super) history: History<'a>,
}

impl Trial<'_> {
    pub(super) fn row(&self) -> Row {
        Row { index: self.index, params: self.params.clone(), metrics: self.metrics }
    }
}

impl<'a> Runner<'a> {
    pub(super) fn on_whole(self, index: u64) -> Result<Trial<'a>, RuleError> {
        self.on(&self.study.market, index, false)
    }

    /// If it `is_late`, every rule is read one bar later.
    pub(super) fn on(
        self,
        market: &Market<'a>,
        index: u64,
        is_late: bool,
    ) -> Result<Trial<'a>, RuleError> {
        let params = self.study.strategy.grid().values(index);
        let history =
            self.backend.history(market, Reading { values: &params, is_late }, self.stop)?;
        Ok(Trial {
            index,
            metrics: self.study.strategy.objective().scored(&params, history.metrics),
            params,
            history,
        })
    }
}
