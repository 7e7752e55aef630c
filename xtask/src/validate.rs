//! `cargo xtask validate`: what the checks cost, beside the plain sweep of the same grid.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use ladder::{Bars, Grade, Key, RunOptions, Settings, Study, Volatility};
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
    /// The sweep, and the validation with every shuffle.
    #[serde(default)]
    shuffled_seconds: [Samples; 2],
    #[serde(default)]
    shuffles: u64,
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
        let (bars, settings) = (workload.bars(bars)?, workload.settings()?.with(Key::Shuffles, 0));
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
    progress.step("clock: every shuffle");
    let (shuffled_seconds, shuffles) = shuffled(bars.div_ceil(25), &options)?;
    Ok(ValidateReport {
        schema: 1,
        machine,
        bars,
        threads,
        workloads,
        peak_bytes,
        shuffled_seconds,
        shuffles,
    })
}

/// 10,000 crosses on daily closes with a slow swing in them, which no shuffle matches, so that all run.
fn shuffled(bars: usize, options: &RunOptions) -> Result<([Samples; 2], u64)> {
    let noise =
        Volatility::new(0.01).into_iter().flat_map(|size| ladder::volatile_candles(42, size));
    let closes =
        noise.zip(0..bars).map(|(bar, at)| bar.close * (1.0 + 0.3 * (at as f64 / 60.0).sin()));
    let bars = Bars::from_closes(closes.collect())?;
    let settings =
        Settings::preset("sma-cross")?.with_param("fast", "2..51").with_param("slow", "52..251");
    let (study, mut seconds) =
        (Study::new(&bars, &settings.with(Key::Top, TABLE_ROWS))?, <[Samples; 2]>::default());
    let mut shuffles = 0;
    for _ in 0..RUNS {
        seconds[0].time(|| study.ranked(options))?;
        let found = seconds[1].time(|| study.validate(options))?;
        shuffles = found.shuffle.map_or(0, |found| found.shuffles);
    }
    Ok((seconds, shuffles))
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
    let [sweep, shuffled] = report.shuffled_seconds.each_ref().map(Samples::best);
    let headings = ["workload", "points", "sweep", "validate", "cost", "anchored", "cost"];
    let peak =
        report.peak_bytes.map_or("unmeasured".into(), |peak| format!("{} MB", peak / 1_000_000));
    format!(
        "Bars: {}. Threads: {}.\nMachine: {}\n\n{}\n\nThe peak memory of the whole process is {peak}.\n\nWith {} shuffles, 10,000 points on {} bars take {}, which is {} their sweep of {}.",
        count(report.bars as u64),
        report.threads,
        report.machine,
        table(&headings, 1, report.workloads.iter().map(row)),
        report.shuffles,
        count(report.bars.div_ceil(25) as u64),
        duration(shuffled),
        times(shuffled / sweep),
        duration(sweep),
    )
}
