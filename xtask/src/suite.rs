//! `cargo xtask bench --suite`: M6 on users' strategies, beside the Python peers and as it scales,
//! and M7 on wide grids of them.

mod peers;
mod plan;
mod prices;
mod report;
mod scaling;
mod strategies;
mod sweep;
pub(crate) mod tables;
mod wide;
pub(crate) mod workloads;

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use ladder::{Metric, Study};

use self::peers::Peer;
pub(crate) use self::plan::SuiteArgs;
use self::plan::{Part, Plan};
use self::prices::{Kind, Prices};
use self::report::{Case, FixedCase, Measured, SuiteReport};
use self::strategies::Strategy;
use self::sweep::{GATED_ROWS, Sweep, is_enough};
use self::workloads::Workload;
use crate::machine::{self, Machine};
use crate::peers::Python;
use crate::text::Progress;

pub(crate) fn run(plan: &Plan) -> Result<SuiteReport> {
    let (mut cases, mut results, mut windows) = (Vec::new(), Vec::new(), Vec::new());
    for strategy in &plan.strategies {
        cases.extend(time_strategy(plan, strategy)?);
    }
    for &workload in plan.workloads.iter().filter(|_| plan.runs(Part::Fixed)) {
        results.push(time_fixed_case(plan, workload)?);
    }
    if plan.runs(Part::Scaling) {
        let _progress = Progress::start("clock: long windows");
        windows = scaling::windows(plan.bars)?;
    }
    let wide = || wide::run(&plan.workloads, plan.bars, plan.wide_points, plan.threads);
    Ok(SuiteReport {
        schema: 1,
        wide: plan.runs(Part::Wide).then(wide).transpose()?.flatten(),
        machine: Machine::detect(None),
        clock_ghz: machine::clock_ghz(),
        bars: plan.bars,
        threads: plan.threads.get(),
        results,
        cases,
        windows,
    })
}

/// A case for each of the plan's prices that has what the strategy reads.
fn time_strategy(plan: &Plan, strategy: &Strategy) -> Result<Vec<Case>> {
    let (name, settings) = (strategy.name, strategy.settings()?);
    let suits = |prices: &&Prices| match Study::new(&prices.bars, &settings) {
        Err(error) if prices.kind.is_none() => {
            eprintln!("note: {name} was skipped on {}: {error}", prices.label);
            false
        }
        _ => true,
    };
    let suited: Vec<&Prices> = plan.prices.iter().filter(suits).collect();
    let (progress, mut sweeps) = (Progress::start(format!("gate: {name}")), Vec::new());
    for Prices { label, bars, .. } in &suited {
        let sweep = Sweep::gated(bars, settings.clone(), NonZeroUsize::MIN, GATED_ROWS);
        sweeps.push(sweep.with_context(|| format!("{name} on {label}"))?);
    }
    progress.step(format!("clock: {name}"));
    let all = time(strategy, &sweeps, plan.runs(Part::Baseline).then_some(Peer::Baseline))?;

    let is_scaled = plan.is_picked || strategies::SCALED.iter().any(|scaled| scaled.name == name);
    let mut cases = Vec::new();
    for ((prices, sweep), mut measured) in suited.iter().zip(&sweeps).zip(all) {
        if plan.runs(Part::Scaling) && is_scaled && prices.kind == Some(Kind::Minute) {
            progress.step(format!("clock: {name}, scaling"));
            let tenfold_bars = Kind::Minute.bars(10 * plan.bars)?;
            measured.scaling = Some(scaling::scale(sweep, &tenfold_bars, plan.threads)?);
        }
        let (prices, bars) = (prices.label.clone(), prices.bars.count());
        cases.push(Case { strategy: name.into(), prices, bars, measured });
    }
    Ok(cases)
}

fn time_fixed_case(plan: &Plan, workload: Workload) -> Result<FixedCase> {
    let (label, bars) = (workload.label(), workload.bars(plan.bars)?);
    let progress = Progress::start(format!("gate: {label}"));
    let sweep = Sweep::gated(&bars, workload.settings()?, NonZeroUsize::MIN, GATED_ROWS)?;
    progress.step(format!("clock: {label}"));
    let peers = [(Part::Baseline, Peer::Baseline), (Part::Vectorbt, Peer::Vectorbt)];
    let peers = peers.into_iter().filter_map(|(part, peer)| plan.runs(part).then_some(peer));
    let mut measured = time(workload.strategy(), std::slice::from_ref(&sweep), peers)?.remove(0);
    if plan.runs(Part::Scaling) && plan.is_picked {
        progress.step(format!("clock: {label}, scaling"));
        let tenfold_bars = workload.bars(10 * plan.bars)?;
        measured.scaling = Some(scaling::scale(&sweep, &tenfold_bars, plan.threads)?);
    }
    Ok(FixedCase { workload, measured })
}

/// Times sweeps of one strategy, on M6 and on each peer.
fn time(
    strategy: &Strategy,
    sweeps: &[Sweep],
    peers: impl IntoIterator<Item = Peer>,
) -> Result<Vec<Measured>> {
    let (mut with_rows, mut all) = (Vec::new(), Vec::new());
    for sweep in sweeps {
        let rows = sweep.every_row()?;
        let trades: f64 = rows.iter().filter_map(|row| row.metrics.get(Metric::Trades)).sum();
        let (points, trades_per_point) = (rows.len() as u64, trades / rows.len() as f64);
        all.push(Measured { points, trades_per_point, ..Measured::default() });
        with_rows.push((sweep, rows));
    }
    // M6 runs before and after each peer, so that a slow spell of the machine falls on both.
    for peer in peers {
        for (sweep, measured) in sweeps.iter().zip(&mut all) {
            sweep.time(&mut measured.seconds)?;
        }
        let results = peers::time(&Python::set_up()?, peer, strategy, &with_rows)?;
        all.iter_mut().zip(results).for_each(|(measured, result)| measured.peers.push(result));
    }
    for (sweep, measured) in sweeps.iter().zip(&mut all) {
        while !is_enough(&measured.seconds) {
            sweep.time(&mut measured.seconds)?;
        }
    }
    Ok(all)
}
