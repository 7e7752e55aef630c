//! What becomes of each point that the device has walked: a row, a second run on the CPU, or nothing.

use std::cmp::Ordering;
use std::ops::Range;

use ladder_core::ranking::rounded;
use ladder_core::{Metric, Metrics};
use ladder_rules::Market;

use crate::estimate::{Estimate, estimate, is_count};
use crate::parts::in_parts;
use crate::tally::{Field, Tallies, Tally};

/// The rows that a sweep wants.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// The `top` best by `rank`. The CPU scores each point that could be one of them.
    Best {
        /// The metric that orders them.
        rank: Metric,
        /// How many.
        top: usize,
    },
    /// Every row. The device gives one where it has all of `metrics` closely enough.
    Every {
        /// The metrics.
        metrics: Vec<Metric>,
        /// Whether a metric may be off by [`f32_bound`], or must be exact.
        in_f32: bool,
    },
}

impl Wanted {
    /// Whether the CPU has to score nearly every point again, so that the device saves no time.
    pub fn rescores_all(&self) -> bool {
        matches!(self, Self::Every { metrics, in_f32: false } if !metrics.iter().copied().all(is_count))
    }

    pub(crate) fn metrics(&self) -> &[Metric] {
        match self {
            Self::Best { rank, .. } => std::slice::from_ref(rank),
            _ if self.rescores_all() => &[],
            Self::Every { metrics, .. } => metrics,
        }
    }
}

/// How far an f32 `metric` may be from the CPU's: relative above 1, and absolute below.
pub fn f32_bound(metric: Metric) -> f64 {
    match metric {
        Metric::Sharpe | Metric::Sortino | Metric::Calmar => 0.01,
        _ if is_count(metric) => 0.0,
        _ => 0.001,
    }
}

/// What becomes of a point that is not dropped.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The device's figures stand.
    Row(Box<Metrics>),
    /// Its trades were settled, and the CPU is to give its figures.
    Rescored,
    /// The device could not be sure of its trades.
    Unsettled,
}

/// A place in the ranking, where lower is better: by value, and then in the order that points came.
type RankKey = (f64, u64);

fn order(a: &RankKey, b: &RankKey) -> Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

fn keep_best(keys: &mut Vec<RankKey>, top: usize) -> Option<RankKey> {
    let last = (keys.len() >= top).then(|| *keys.select_nth_unstable_by(top - 1, order).1);
    keys.truncate(top);
    last
}

#[derive(Debug)]
pub(crate) struct Filter<'a> {
    market: &'a Market<'a>,
    pub(crate) wanted: Wanted,
    min_trades: u64,
    /// The metrics of a point that never held a position.
    idle: Option<Metrics>,
    /// The best of the places in the ranking that points are sure to reach.
    guaranteed: Vec<RankKey>,
    seen_points: u64,
}

impl<'a> Filter<'a> {
    pub(crate) fn new(market: &'a Market<'a>, wanted: Wanted, min_trades: u64) -> Self {
        let idle = match &wanted {
            Wanted::Every { metrics, .. } => Some(
                ladder_reference::money::metrics(market, &Default::default(), &[]).only(metrics),
            ),
            Wanted::Best { .. } => None,
        };
        Self { market, wanted, min_trades, idle, guaranteed: Vec::new(), seen_points: 0 }
    }

    /// The outcomes of the next points, in order. Those that no row can come of are left out.
    pub(crate) fn apply(&mut self, tallies: Tallies, threads: usize) -> Vec<(usize, Outcome)> {
        let outcomes = match self.wanted {
            Wanted::Best { rank, top } => self.contenders(tallies, rank, top, threads),
            Wanted::Every { .. } => {
                let outcome = |point| Some((point, self.outcome(tallies.of(point))?));
                in_parts(tallies.points, threads, |points| {
                    points.filter_map(outcome).collect::<Vec<_>>()
                })
                .concat()
            }
        };
        self.seen_points += tallies.points as u64;
        outcomes
    }

    fn has_too_few_trades(&self, tally: Tally) -> bool {
        u64::from(tally.count(Field::Trades)) < self.min_trades
    }

    fn outcome(&self, tally: Option<Tally>) -> Option<Outcome> {
        let (Some(tally), Wanted::Every { metrics, in_f32 }) = (tally, &self.wanted) else {
            return Some(Outcome::Unsettled);
        };
        if self.has_too_few_trades(tally) {
            return None;
        } else if let Some(idle) = self.idle.filter(|_| !tally.held_a_position()) {
            return Some(Outcome::Row(idle.into()));
        } else if self.wanted.rescores_all() {
            return Some(Outcome::Rescored);
        }
        let mut values = [f64::NAN; Metric::ALL.len()];
        for &metric in metrics {
            let is_close = |&Estimate { low, value, high }: &Estimate| {
                let allowed =
                    if *in_f32 { f32_bound(metric) * low.max(-high).max(1.0) } else { 0.0 };
                value.is_nan() || (high - value).max(value - low) <= allowed
            };
            match estimate(self.market, tally, metric).filter(is_close) {
                Some(estimate) => values[metric as usize] = estimate.value,
                None => return Some(Outcome::Rescored),
            }
        }
        Some(Outcome::Row(Metrics::new(true, metrics, |metric| values[metric as usize]).into()))
    }

    /// The best and the worst that a point can rank. None if it is dropped whatever it scores.
    /// One that the device settled is solvent.
    fn badness(&self, tally: Option<Tally>, rank: Metric) -> Option<[f64; 2]> {
        const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::NAN];
        const LAST: [f64; 2] = [f64::INFINITY; 2];
        let Some(tally) = tally else { return Some(ANY) };
        if self.has_too_few_trades(tally) {
            return None;
        } else if !tally.held_a_position() {
            return Some(LAST);
        }
        Some(match estimate(self.market, tally, rank) {
            None => ANY,
            Some(Estimate { value, .. }) if value.is_nan() => LAST,
            Some(Estimate { low, high, .. }) if rank.lower_is_better() => [low, high].map(rounded),
            Some(Estimate { low, high, .. }) => [-high, -low].map(rounded),
        })
    }

    /// The points that could do better than the `top`-th best of what points are sure to reach.
    fn contenders(
        &mut self,
        tallies: Tallies,
        rank: Metric,
        top: usize,
        threads: usize,
    ) -> Vec<(usize, Outcome)> {
        let (first, earlier_cut) = (self.seen_points, keep_best(&mut self.guaranteed, top));
        let is_in =
            |key: RankKey, cut: Option<RankKey>| cut.is_none_or(|cut| order(&key, &cut).is_le());
        let filter_part = |points: Range<usize>| {
            let (mut candidates, mut guaranteed, mut cut) = (Vec::new(), Vec::new(), earlier_cut);
            for point in points {
                let Some([best, worst]) = self.badness(tallies.of(point), rank) else { continue };
                let place = first + point as u64;
                if is_in((best, place), cut) {
                    candidates.push((point, best));
                }
                if !worst.is_nan() && is_in((worst, place), cut) {
                    guaranteed.push((worst, place));
                    if guaranteed.len() / 2 >= top {
                        cut = keep_best(&mut guaranteed, top);
                    }
                }
            }
            (candidates, guaranteed)
        };
        let parts = in_parts(tallies.points, threads, filter_part);
        self.guaranteed.extend(parts.iter().flat_map(|(_, guaranteed)| guaranteed));
        let cut = keep_best(&mut self.guaranteed, top);
        let candidates = parts.into_iter().flat_map(|(candidates, _)| candidates);
        let outcome = |point| {
            if tallies.of(point).is_some() { Outcome::Rescored } else { Outcome::Unsettled }
        };
        candidates
            .filter(|&(point, best)| is_in((best, first + point as u64), cut))
            .map(|(point, _)| (point, outcome(point)))
            .collect()
    }
}
