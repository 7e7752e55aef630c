//! Holds M6 against the reference, on one case.

use ladder_core::{Metric, Metrics};
use ladder_m6_simd::{Level, M6, Tier};
use ladder_reference::Backtest;
use ladder_rules::{Graph, RuleError};

use crate::Case;

/// How far a metric may be from the reference's: relative above 1, and absolute below.
const METRIC_TOLERANCE: f64 = 1e-9;

/// The first of `wanted` on which `got` is too far from the reference's `want`.
pub fn metric_mismatch(want: &Metrics, got: &Metrics, wanted: &[Metric]) -> Option<String> {
    if want.held_a_position() != got.held_a_position() {
        return Some("only one of the two held a position".into());
    }
    wanted.iter().find_map(|&metric| {
        let agree = match (want.get(metric), got.get(metric)) {
            (Some(want), Some(got)) if metric == Metric::PnlPp => {
                (want - got).abs() <= ladder_core::gate::EXACT_PNL_PP
            }
            (Some(want), Some(got)) => (want - got).abs() <= METRIC_TOLERANCE * want.abs().max(1.0),
            (None, None) => want.is_unbounded(metric) == got.is_unbounded(metric),
            _ => false,
        };
        (!agree).then(|| {
            format!(
                "{} is {:?}, expected {:?}",
                metric.name(),
                got.number(metric),
                want.number(metric)
            )
        })
    })
}

/// Runs every point of `case` on the reference and on M6 at each SIMD level and tier. Returns how many positions
/// the reference found, or the first disagreement with the case that shows it.
///
/// M6 must give the same positions, or the same error, and metrics within the tolerance. A
/// point's metrics must not change by a bit in a batch, nor when only one of them is asked for.
pub fn compare(case: &Case) -> Result<usize, String> {
    let Ok((strategy, market)) = ladder_rules::compile(&case.settings, &case.bars) else {
        return Ok(0);
    };
    let grid = strategy.grid();
    let engines: Vec<M6> = Level::available()
        .into_iter()
        .flat_map(|level| Tier::ALL.map(|tier| M6 { level, tier, ..M6::new(&market, &strategy) }))
        .collect();
    let mut points = Vec::new();
    let mut alone = vec![Vec::new(); engines.len()];
    let mut positions = 0;
    for values in (0..grid.product()).map(|index| grid.values(index)) {
        let mut graph = Graph::default();
        let Ok(point) = strategy.bind(&values, &mut graph) else { continue };
        let want = ladder_reference::backtest(&market, &graph, &point);
        for (engine, alone) in engines.iter().zip(&mut alone) {
            let got = engine.backtest(&graph, &point);
            if let Some(fault) = mismatch(&want, &got) {
                return Err(format!("{} at {values:?}: {fault}\n{case}", name(engine)));
            }
            alone.extend(got.map(|got| got.metrics));
        }
        if let Ok(want) = want {
            positions += want.positions.len();
            points.push(values);
        }
    }
    let one = [Metric::ALL[case.bars.count() % Metric::ALL.len()]];
    for (engine, alone) in engines.iter().zip(alone) {
        for wanted in [Metric::ALL, &one] {
            let mut batch = Vec::new();
            let batch = engine.evaluate(&points, wanted, &|| false, &mut batch).map(|()| batch);
            let alone: Vec<Metrics> = alone.iter().map(|metrics| metrics.only(wanted)).collect();
            if batch.as_ref() != Ok(&alone) {
                return Err(format!(
                    "{}: a batch gives {batch:?}, and its points alone {alone:?}\n{case}",
                    name(engine)
                ));
            }
        }
    }
    Ok(positions)
}

fn name(engine: &M6) -> String {
    format!("{}, {:?}", engine.level.name(), engine.tier)
}

fn mismatch(
    want: &Result<Backtest, RuleError>,
    got: &Result<Backtest, RuleError>,
) -> Option<String> {
    let (Ok(want), Ok(got)) = (want, got) else {
        let (want, got) = (want.as_ref().err(), got.as_ref().err());
        return (want != got).then(|| format!("the error is {got:?}, expected {want:?}"));
    };
    let count = want.positions.len().max(got.positions.len());
    match (0..count).find(|&at| want.positions.get(at) != got.positions.get(at)) {
        Some(at) => Some(format!(
            "position {at} is {:?}, expected {:?}",
            got.positions.get(at),
            want.positions.get(at)
        )),
        None => metric_mismatch(&want.metrics, &got.metrics, Metric::ALL),
    }
}
