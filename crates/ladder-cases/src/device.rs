//! Holds M7 against the reference, on one case.
#![cfg(feature = "gpu")]

use std::ops::AddAssign;

use ladder_core::ranking::Standing;
use ladder_core::{Metric, Metrics, Position};
use ladder_m7_gpu::{Device, Listed, M7, Outcome, PointQueue, Wanted, f32_bound};
use ladder_reference::Backtest;
use ladder_rules::Graph;

use crate::Case;

/// How much of a case the device did itself. What it leaves to the CPU proves nothing about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The points that the reference ran.
    pub points: usize,
    /// Those that end in ruin, which f32 cannot follow.
    pub ruined: usize,
    /// Those whose trades the device settled, and their positions.
    pub settled: usize,
    /// See `settled`.
    pub positions: usize,
    /// The points that held a position, and whose f32 metric was within its bound.
    pub f32_rows: usize,
    /// The points that screening for the best dropped.
    pub dropped: usize,
    /// The batches of the pass that listed the positions.
    pub batches: usize,
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.points += other.points;
        self.ruined += other.ruined;
        self.settled += other.settled;
        self.positions += other.positions;
        self.f32_rows += other.f32_rows;
        self.dropped += other.dropped;
        self.batches += other.batches;
    }
}

/// Runs every point of `case` on the reference and on `device`, or returns the first disagreement.
///
/// A point that the device settles must have the reference's positions, and one that is at fault must
/// not be settled. The f32 value of `metric` must be within its bound. Screening by it must keep
/// each of the best points.
pub fn compare(device: &Device, case: &Case, metric: Metric) -> Result<Coverage, String> {
    let compiled = ladder_rules::compile(&case.settings, &case.bars).ok();
    let Some((strategy, market)) =
        compiled.filter(|(strategy, _)| !strategy.has_orders_or_varying_costs())
    else {
        return Ok(Coverage::default());
    };
    let grid = strategy.grid();
    let points: Vec<Vec<f64>> = (0..grid.product()).map(|index| grid.values(index)).collect();
    let backtest = |values: &Vec<f64>| {
        let mut graph = Graph::default();
        let point = strategy.bind(values, &mut graph).ok()?;
        ladder_reference::backtest(&market, &graph, &point).ok()
    };
    let wants: Vec<Option<Backtest>> = points.iter().map(backtest).collect();
    let run = |wanted, lists| {
        let m7 =
            M7::new(device, &market, &strategy, wanted, 0, 2).map_err(|error| error.to_string())?;
        sweep(if lists { m7.listing() } else { m7 }, &points)
            .map_err(|error| format!("{error}\n{case}"))
    };
    // A rebate is for the CPU, and so does not count against the device.
    let pays_a_fee = |values: &[f64]| {
        strategy.bind(values, &mut Graph::default()).is_ok_and(|point| point.fee >= 0.0)
    };
    let at_fault = |at: usize, fault: String| format!("M7 at {:?}: {fault}\n{case}", points[at]);

    let every = run(Wanted::Every { metrics: vec![metric], in_f32: true }, true)?;
    let mut coverage = Coverage {
        points: wants
            .iter()
            .zip(&points)
            .filter(|(want, values)| want.is_some() && pays_a_fee(values))
            .count(),
        ruined: wants.iter().flatten().filter(|want| want.metrics.is_ruined()).count(),
        batches: every.batches,
        ..Coverage::default()
    };
    for (at, want) in wants.iter().enumerate() {
        let (outcome, listed) = (&every.outcomes[at], &every.positions[at]);
        let (want, listed) = match (want, listed) {
            (_, None) if *outcome == Some(Outcome::Unsettled) => continue,
            (Some(want), Some(listed)) if outcome.is_some() => (want, listed),
            _ => return Err(at_fault(at, format!("its outcome is {outcome:?}"))),
        };
        if let Some(fault) = position_mismatch(&want.positions, listed) {
            return Err(at_fault(at, fault));
        }
        coverage.settled += 1;
        coverage.positions += listed.len();
        if let Some(Outcome::Row(got)) = outcome {
            f32_mismatch(&want.metrics, got, metric)
                .map_or(Ok(()), |fault| Err(at_fault(at, fault)))?;
            coverage.f32_rows += usize::from(got.held_a_position());
        }
    }

    let top = 1 + case.bars.count() % 3;
    let screened = run(Wanted::Best { rank: metric, top }, false)?;
    let mut ranked: Vec<(Standing, usize)> = (0..)
        .zip(&wants)
        .filter_map(|(at, want)| Some((Standing::of(metric, &want.as_ref()?.metrics), at)))
        .collect();
    ranked.sort();
    let at_faults = (0..points.len()).filter(|&at| wants[at].is_none());
    if let Some(at) = ranked
        .iter()
        .take(top)
        .map(|best| best.1)
        .chain(at_faults)
        .find(|&at| screened.outcomes[at].is_none())
    {
        return Err(at_fault(
            at,
            format!("screening for the {top} best by {} dropped it", metric.name()),
        ));
    }
    coverage.dropped = screened.outcomes.iter().filter(|outcome| outcome.is_none()).count();
    Ok(coverage)
}

/// What became of each point of a sweep.
#[derive(Debug)]
pub struct SweepOutcome {
    /// None where it was dropped.
    pub outcomes: Vec<Option<Outcome>>,
    /// None where it was not settled, or nothing is listed.
    pub positions: Vec<Option<Vec<Listed>>>,
    batches: usize,
}

/// Takes all of `points` through `m7`.
pub fn sweep(mut m7: M7, points: &[Vec<f64>]) -> Result<SweepOutcome, String> {
    let mut all =
        SweepOutcome { outcomes: vec![None; points.len()], positions: Vec::new(), batches: 0 };
    let values = |at: usize| points[at].clone();
    let mut queue = PointQueue::new(points.len(), &values);
    while all.positions.len() < points.len() {
        let batch = m7.run_batch(&mut queue, &mut |_| true);
        let batch = batch.map_err(|error| error.to_string())?.expect("nothing ends it");
        let first = all.positions.len();
        for (at, outcome) in batch.outcomes {
            all.outcomes[first + at] = Some(outcome);
        }
        all.positions.extend(batch.positions);
        all.positions.resize(first + batch.points, None);
        all.batches += 1;
    }
    Ok(all)
}

fn position_mismatch(want: &[Position], got: &[Listed]) -> Option<String> {
    let agrees = |at: usize| {
        want.get(at).zip(got.get(at)).is_some_and(|(want, got)| {
            // A stop's level is an entry or a best price, times a factor.
            let slack = 1e-6 * want.exit_price.max(want.entry_price);
            (want.side, want.entry_bar, want.exit_bar, want.reason, want.ambiguous)
                == (got.side, got.entry_bar, got.exit_bar, got.reason, got.ambiguous)
                && (want.exit_price - f64::from(got.exit_price)).abs() <= slack
        })
    };
    let at = (0..want.len().max(got.len())).find(|&at| !agrees(at))?;
    Some(format!("position {at} is {:?}, expected {:?}", got.get(at), want.get(at)))
}

/// Why `got` is no f32 row for a point whose metrics are `want`, if it is not.
fn f32_mismatch(want: &Metrics, got: &Metrics, metric: Metric) -> Option<String> {
    let agree = match (want.get(metric), got.get(metric)) {
        (Some(want), Some(got)) => (want - got).abs() <= f32_bound(metric) * want.abs().max(1.0),
        (want, got) => want == got,
    };
    (!agree || want.held_a_position() != got.held_a_position()).then(|| {
        format!("{} is {:?}, expected {:?}", metric.name(), got.get(metric), want.get(metric))
    })
}
