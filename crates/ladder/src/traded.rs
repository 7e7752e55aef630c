//! What a study trades: one symbol, a portfolio, or several symbols one by one.

use std::ops::Range;

use ladder_core::ranking::rounded;
use ladder_core::{Aligned, Bars, Metric, Metrics, Universe};
use ladder_rules::{Market, Pooling, Portfolio, Strategy};

/// The prices of a study.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Data<'a> {
    /// One symbol's.
    Bars(&'a Bars),
    /// Several symbols', for a portfolio or for `pool`.
    Universe(&'a Universe),
}

impl<'a> Data<'a> {
    /// The bars, or the universe's [calendar](Universe::calendar).
    pub fn bars(self) -> &'a Bars {
        match self {
            Self::Bars(bars) => bars,
            Self::Universe(universe) => universe.calendar(),
        }
    }
}

impl<'a> From<&'a Bars> for Data<'a> {
    fn from(bars: &'a Bars) -> Self {
        Self::Bars(bars)
    }
}

impl<'a> From<&'a Universe> for Data<'a> {
    fn from(universe: &'a Universe) -> Self {
        Self::Universe(universe)
    }
}

/// For all but one symbol, the study's own market is that of the calendar.
#[derive(Debug)]
pub(crate) enum Traded<'a> {
    One,
    Portfolio(Box<Portfolio<'a>>),
    Pool(Pool<'a>),
}

#[derive(Debug)]
pub(crate) struct Pool<'a> {
    pub(crate) how: Pooling,
    pub(crate) members: Vec<Member<'a>>,
}

/// One file of a pool, as it would run alone.
#[derive(Debug)]
pub(crate) struct Member<'a> {
    pub(crate) name: &'a str,
    pub(crate) aligned: &'a Aligned,
    pub(crate) strategy: Strategy,
    pub(crate) market: Market<'a>,
}

impl<'a> Member<'a> {
    /// The bars of its own range that lie within these of the calendar.
    pub(crate) fn within(&self, range: &Range<usize>) -> Range<usize> {
        let (Range { start, end }, own) = (self.aligned.within(range), &self.market.range);
        start.clamp(own.start, own.end)..end.clamp(own.start, own.end)
    }

    /// Its market on the range of `calendar`, if it has a bar there.
    pub(crate) fn on(&self, calendar: &Market) -> Option<Market<'a>> {
        Some(self.within(&calendar.range))
            .filter(|range| !range.is_empty())
            .map(|range| self.market.on(range, calendar.close_at_end))
    }
}

impl Pool<'_> {
    /// What each file must give, for a row to have those `wanted`.
    pub(crate) fn needs(wanted: &[Metric]) -> Vec<Metric> {
        let is_own =
            |metric: &&Metric| Metric::ALL.contains(metric) && **metric != Metric::TotalReturn;
        [Metric::TotalReturn].iter().chain(wanted.iter().filter(is_own)).copied().collect()
    }

    /// One row of the `wanted` metrics, from each file's.
    pub(crate) fn pooled<'m>(
        &self,
        files: impl Iterator<Item = &'m Metrics> + Clone,
        wanted: &[Metric],
    ) -> Metrics {
        let count = files.clone().count() as f64;
        Metrics::new(files.clone().any(Metrics::held_a_position), wanted, |metric| {
            let mut values: Vec<f64> = files.clone().filter_map(|own| own.get(metric)).collect();
            let (sum, known) = (values.iter().sum::<f64>(), values.len());
            match (metric, self.how) {
                (Metric::Symbols, _) => count,
                (Metric::Profitable, _) => {
                    files
                        .clone()
                        .filter(|own| {
                            own.get(Metric::TotalReturn).is_some_and(|gain| rounded(gain) > 0.0)
                        })
                        .count() as f64
                        / count
                }
                (Metric::Trades | Metric::Ambiguous, _) => sum,
                (Metric::Ruined, _) => sum.min(1.0),
                _ if known == 0 && files.clone().any(|own| own.is_unbounded(metric)) => {
                    f64::INFINITY
                }
                _ if known == 0 => f64::NAN,
                (_, Pooling::Mean) => sum / known as f64,
                (_, Pooling::Worst) => values
                    .into_iter()
                    .reduce(if metric.lower_is_better() { f64::max } else { f64::min })
                    .unwrap_or(f64::NAN),
                (_, Pooling::Median) => {
                    let (below, &mut middle, _) =
                        values.select_nth_unstable_by(known / 2, f64::total_cmp);
                    if known % 2 == 1 {
                        middle
                    } else {
                        below.iter().copied().fold(f64::MIN, f64::max).midpoint(middle)
                    }
                }
            }
        })
    }
}
