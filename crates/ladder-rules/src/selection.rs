//! Which rows and metrics a sweep gives back.

use ladder_core::Metric;

use crate::error::RuleError;
use crate::settings::{Key, Settings, choose};

const DEFAULT_METRICS: [Metric; 5] =
    [Metric::Trades, Metric::PnlPp, Metric::TotalReturn, Metric::Sharpe, Metric::MaxDrawdown];

/// The checked `metrics`, `rank`, `top` and `min-trades`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The metrics asked for, each once, in the order asked.
    pub metrics: Vec<Metric>,
    /// The metric that orders ranked rows.
    pub rank: Metric,
    /// How many ranked rows to keep.
    pub top: Option<usize>,
    /// The fewest closed trades that a row must have.
    pub min_trades: u64,
}

impl Selection {
    /// Checks those settings.
    pub fn new(settings: &Settings) -> Result<Self, RuleError> {
        let metric = |place: &_| choose(place, "metric", Metric::ALL, Metric::name);
        let mut metrics = Vec::new();
        match settings.place(Key::Metrics) {
            None => metrics.extend(DEFAULT_METRICS),
            Some(place) if place.text().trim() == "all" => metrics.extend(Metric::ALL),
            Some(place) => {
                let mut start = 0;
                for name in place.text().split(',') {
                    let named = metric(&place.at(start..start + name.len()))?;
                    if !metrics.contains(&named) {
                        metrics.push(named);
                    }
                    start += name.len() + 1;
                }
            }
        }
        Ok(Self {
            metrics,
            rank: settings.place(Key::Rank).as_ref().map_or(Ok(Metric::Sharpe), metric)?,
            top: settings
                .whole_number(Key::Top, 1)?
                .map(|top| top.try_into().unwrap_or(usize::MAX)),
            min_trades: settings.whole_number(Key::MinTrades, 0)?.unwrap_or(0),
        })
    }
}
