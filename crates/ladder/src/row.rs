//! The result of one point.

use ladder_core::{Metric, Metrics};
use ladder_rules::Settings;

use crate::columns::Columns;

/// The result of one point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The point's place in the whole grid, from 0, whatever `where`, `sample` and `shard` keep.
    pub index: u64,
    /// The parameters' values, in their order.
    pub params: Vec<f64>,
    /// The metrics that were asked for.
    pub metrics: Metrics,
}

impl Row {
    /// A row that another process worked out, for a [`Leaderboard`](crate::Leaderboard) to merge.
    pub fn new(index: u64, params: Vec<f64>, metrics: Metrics) -> Self {
        Self { index, params, metrics }
    }

    /// After the `first` columns, the parameters of `settings` and then `metrics`.
    pub fn columns<'a>(
        first: Columns<'a, Self>,
        settings: &Settings,
        metrics: &[Metric],
    ) -> Columns<'a, Self> {
        let params = first.with_params(settings, |row| &row.params);
        params.with_metrics("", metrics, |row| Some(&row.metrics))
    }
}
