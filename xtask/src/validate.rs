//! `cargo xtask validate`: what the six checks cost, beside the plain sweep of the same grid.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use ladder::{Grade, Key, RunOptions, Study};
use serde::{Deserialize, Serialize};

use crate::load::peak_memory_bytes;
use crate::machine::Machine;
use crate::suite::workloads::Workload;
use crate::text::{Progress, count, duration, table, times};
use crate::timing::{RUNS, Samples};

const WORKLOADS: [Workload; 4] = [Workload::B, Workload::C, Workload::D, Workload::E];
/// The rows of `ladder sweep`'s table. Keeping few is the quickest way to sweep a grid.
const TABLE_ROWS: usize = 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct ValidateReport {
    schema: u32,
    machine: Machine,
    bars: usize,
    threads: NonZeroUsize,
    workloads: Vec<Timed>,
    /// The whole process's, on systems that tell it.
    peak_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Timed {
    workload: Workload,
    points: u64,
    sweep_seconds: Samples,
    rolling_seconds: Samples,
    anchored_seconds: Samples,
}

pub(crate) fn run(bars: usize, threads: NonZeroUsize) -> Result<ValidateReport> {
    let (progress, options) = (Progress::start("validate"), RunOptions::new().threads(threads));
    let time = |workload: Workload| {
        let (bars, settings) = (workload.bars(bars)?, workload.settings()?);
        let sweep = Study::new(&bars, &settings.clone().with(Key::Top, TABLE_ROWS))?;
        let rolling = Study::new(&bars, &settings)?;
        let anchored = Study::new(&bars, &settings.with(Key::Anchored, true))?;
        let (_, warm_up) = sweep.ranked(&options)?;
        let [mut sweep_seconds, mut rolling_seconds, mut anchored_seconds]: [Samples; 3] =
            Default::default();
        for run in 1..=RUNS {
            progress.step(format!("clock: {}, run {run} of {RUNS}", workload.label()));
            let (rows, _) = sweep_seconds.time(|| sweep.ranked(&options))?;
            for (study, seconds) in
                [(&rolling, &mut rolling_seconds), (&anchored, &mut anchored_seconds)]
            {
                let found = seconds.time(|| study.validate(&options))?;
                let winners = [found.winner.as_ref(), rows.first()].map(|row| Some(row?.index));
                ensure!(winners[0] == winners[1], "the sweep has another winner");
                ensure!(
                    found.verdicts[0].grade != Grade::Unknown,
                    "{}",
                    found.verdicts[0].sentence
                );
            }
        }
        let points = warm_up.points;
        Ok(Timed { workload, points, sweep_seconds, rolling_seconds, anchored_seconds })
    };
    let workloads = WORKLOADS.into_iter().map(time).collect::<Result<_>>()?;
    let (machine, peak_bytes) = (Machine::detect(None), peak_memory_bytes());
    Ok(ValidateReport { schema: 1, machine, bars, threads, workloads, peak_bytes })
}

pub(crate) fn tables(report: &ValidateReport) -> String {
    let row = |timed: &Timed| {
        let sweep = timed.sweep_seconds.best();
        let mut row = vec![timed.workload.label().into(), count(timed.points), duration(sweep)];
        for seconds in [&timed.rolling_seconds, &timed.anchored_seconds].map(Samples::best) {
            row.extend([duration(seconds), times(seconds / sweep)]);
        }
        row
    };
    let headings = ["workload", "points", "sweep", "validate", "cost", "anchored", "cost"];
    let peak =
        report.peak_bytes.map_or("unmeasured".into(), |peak| format!("{} MB", peak / 1_000_000));
    format!(
        "Bars: {}. Threads: {}.\nMachine: {}\n\n{}\n\nThe peak memory of the whole process is {peak}.",
        count(report.bars as u64),
        report.threads,
        report.machine,
        table(&headings, 1, report.workloads.iter().map(row)),
    )
}
