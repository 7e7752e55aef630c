//! The gate, run over the rungs: M0 against the committed answers, and the others against M0.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::ValueEnum;
use ladder_core::Row;
use ladder_core::gate::{self, Mismatch, Parity, Tier};
use ladder_core::kernel::Windows;
use ladder_m5_gpu::Shader;
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::rung::{Rung, Stage};
use crate::runner::Runner;
use crate::text::Progress;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct GateReport {
    pub(crate) schema: u32,
    pub(crate) machine: Machine,
    pub(crate) data: String,
    pub(crate) bars: usize,
    pub(crate) lengths: Vec<usize>,
    pub(crate) threads: usize,
    pub(crate) trades: u64,
    /// How many of M0's rows were held against a committed answer.
    pub(crate) committed_rows: usize,
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) parity: Option<Parity>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub(crate) rung: Rung,
    pub(crate) tier: Tier,
    #[serde(flatten)]
    pub(crate) outcome: Outcome,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub(crate) enum Outcome {
    Pass,
    Fail { faults: Vec<String> },
    Skipped { reason: String },
}

impl Outcome {
    pub(crate) fn of(mismatches: Result<Vec<Mismatch>>) -> Self {
        match mismatches {
            Ok(mismatches) if mismatches.is_empty() => Outcome::Pass,
            Ok(found) => Outcome::Fail { faults: found.iter().map(Mismatch::to_string).collect() },
            Err(error) => Outcome::Fail { faults: vec![format!("{error:#}")] },
        }
    }
}

impl GateReport {
    pub(crate) fn passed(&self) -> bool {
        !self.verdicts.iter().any(|verdict| matches!(verdict.outcome, Outcome::Fail { .. }))
    }
}

/// The verdicts, and what a benchmark needs next.
pub(crate) struct Gated<'a> {
    pub(crate) report: GateReport,
    pub(crate) oracle: Vec<Row>,
    /// The rungs that were asked for and passed. Each is warm.
    pub(crate) runners: Vec<(Rung, Runner<'a>)>,
}

/// Gates `rungs`, or all of them if none is named.
pub(crate) fn run<'a>(stage: &Stage<'a>, rungs: &[Rung]) -> Result<Gated<'a>> {
    run_with(stage, rungs, |rung| stage.start(rung))
}

pub(crate) fn run_with<'a>(
    stage: &Stage<'a>,
    rungs: &[Rung],
    start: impl Fn(Rung) -> Result<Runner<'a>>,
) -> Result<Gated<'a>> {
    let workload = stage.workload;
    let asked: BTreeSet<Rung> =
        if rungs.is_empty() { Rung::value_variants() } else { rungs }.iter().copied().collect();
    let progress = Progress::start("gate: M0");
    let mut m0 = start(Rung::M0)?;
    let oracle = m0(&workload.lengths)?.rows;

    let committed = workload.committed_answers();
    let mut mismatches = gate::check(Tier::Exact, &oracle, &oracle);
    if !committed.is_empty() {
        let known = ladder_fixture::lengths();
        let rows: Vec<Row> =
            oracle.iter().filter(|row| known.contains(&row.length)).copied().collect();
        mismatches = gate::check(Tier::Exact, &committed, &rows);
    }
    let sound = mismatches.is_empty();
    let mut verdicts =
        vec![Verdict { rung: Rung::M0, tier: Tier::Exact, outcome: Outcome::of(Ok(mismatches)) }];
    let mut runners = Vec::new();
    if sound && asked.contains(&Rung::M0) {
        runners.push((Rung::M0, m0));
    }

    let mut parity = None;
    for &rung in asked.iter().filter(|&&rung| rung != Rung::M0) {
        progress.step(format!("gate: {rung:?}"));
        let skip =
            if sound { stage.reason_to_skip(rung) } else { Some("the oracle failed".into()) };
        let outcome = skip.map(|reason| Outcome::Skipped { reason }).unwrap_or_else(|| {
            Outcome::of(start(rung).and_then(|mut runner| {
                let mismatches =
                    gate::check(rung.tier(), &oracle, &runner(&workload.lengths)?.rows);
                if rung.tier() == Tier::Parity {
                    progress.step("gate: M5's parity report");
                    parity = Some(measure_parity(stage)?);
                }
                if mismatches.is_empty() && rung != Rung::Reference {
                    runners.push((rung, runner));
                }
                Ok(mismatches)
            }))
        });
        verdicts.push(Verdict { rung, tier: rung.tier(), outcome });
    }

    let report = GateReport {
        schema: 1,
        machine: Machine::detect(stage.gpu()),
        data: workload.name.clone(),
        bars: workload.closes.len(),
        lengths: workload.lengths.clone(),
        threads: stage.threads.get(),
        trades: oracle.iter().map(|row| row.trades).sum(),
        committed_rows: committed.len(),
        verdicts,
        parity,
    };
    Ok(Gated { report, oracle, runners })
}

/// M5's trades, and each distinct WMA of the closes, beside M0's.
fn measure_parity(stage: &Stage) -> Result<Parity> {
    let (closes, lengths) = (&stage.workload.closes, &stage.workload.lengths);
    let mut m5 = stage.m5(Shader::Direct)?;
    let mut parity = Parity::default();
    let mut windows = BTreeSet::new();
    for (&length, trades) in lengths.iter().zip(m5.trades(closes, lengths)?) {
        parity.add_trades(closes, &ladder_m0::trades(closes, length), &trades);
        let w = Windows::new(length);
        windows.extend([w.full, w.half, w.quarter, w.sixth]);
    }
    for window_bars in windows {
        parity.add_wma(&ladder_m0::wma(closes, window_bars), &m5.wma(closes, window_bars)?);
    }
    Ok(parity)
}

#[cfg(test)]
mod tests;
