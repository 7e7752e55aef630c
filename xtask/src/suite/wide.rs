//! The suite's wide workloads: M7 beside M6 on all cores, from a narrow grid up to a million points.

use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::{Result, ensure};
use ladder::{Engine, Key, RunOptions, Study};
use ladder_gpu::Gpu;
use serde::{Deserialize, Serialize};

use super::sweep::{GATED_ROWS, Sweep};
use super::workloads::Workload;
use crate::machine::Machine;
use crate::text::{Progress, count, duration, paragraphs, table, times};
use crate::timing::{RUNS, Samples};

pub(crate) const FULL_POINTS: u64 = 1_000_000;
/// Each narrower grid has about a quarter of the points of the one before.
const WIDTHS: u32 = 6;
/// The aims: bars × points a second for B′, and the speed-up over M6 for the others.
const TARGET_RATE: f64 = 5e11;
const TARGET_RATIO: f64 = 5.0;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WideReport {
    machine: Machine,
    bars: usize,
    threads: usize,
    /// What the process's first sweep on the GPU took beyond its clock: the driver and the shaders.
    start_seconds: f64,
    results: Vec<Measured>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Measured {
    workload: Workload,
    /// The narrowest first.
    races: Vec<Race>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Race {
    points: u64,
    unsettled_points: u64,
    rescored_points: u64,
    m6: Samples,
    m7: Samples,
}

/// None, after saying why, where there is no GPU. With `points` a software adapter will do.
pub(super) fn run(
    workloads: &[Workload],
    bars: usize,
    points: Option<u64>,
    threads: NonZeroUsize,
) -> Result<Option<WideReport>> {
    if workloads.iter().all(|workload| workload.wide_axes().is_none()) {
        return Ok(None);
    }
    let device = ladder::devices().into_iter().next();
    if device.is_none_or(|device| device.is_software() && points.is_none()) {
        eprintln!("The wide workloads were skipped: there is no GPU.");
        return Ok(None);
    }
    let (progress, mut start_seconds, mut results) = (Progress::default(), None, Vec::new());
    for &workload in workloads.iter().filter(|workload| workload.wide_axes().is_some()) {
        let (prices, mut races) = (workload.bars(bars)?, Vec::new());
        for width in (0..WIDTHS).rev().map(|step| points.unwrap_or(FULL_POINTS) >> (2 * step)) {
            progress.step(format!("wide: {}, about {} points", workload.label(), count(width)));
            let settings = workload.wide_settings(width)?.with(Key::Top, 20);
            let m6 = Sweep::gated(&prices, settings.clone(), threads, GATED_ROWS)?;
            let options = RunOptions::new().engine(Engine::Gpu).threads(threads);
            let on_gpu = |seconds: &mut Samples| -> Result<ladder::Run> {
                let (rows, run) =
                    seconds.time(|| Study::new(&prices, &settings)?.ranked(&options))?;
                ensure!(rows == m6.rows, "M7's rows are not M6's");
                Ok(run)
            };
            let began = Instant::now();
            let run = on_gpu(&mut Samples::default())?;
            start_seconds.get_or_insert(began.elapsed().as_secs_f64() - run.seconds);
            let (unsettled_points, rescored_points) =
                run.gpu.map_or((0, 0), |gpu| (gpu.unsettled_points, gpu.rescored_points));
            let mut race =
                Race { points: run.points, unsettled_points, rescored_points, ..Race::default() };
            for _ in 0..RUNS {
                m6.time(&mut race.m6)?;
                on_gpu(&mut race.m7)?;
            }
            races.push(race);
        }
        results.push(Measured { workload, races });
    }
    let Some(start_seconds) = start_seconds else { return Ok(None) };
    let machine = Machine::detect(Some(&Gpu::new()?));
    Ok(Some(WideReport { machine, bars, threads: threads.get(), start_seconds, results }))
}

pub(crate) fn tables(report: &WideReport) -> String {
    let about = format!(
        "Workloads: {} bars each, top 20, with M6 on {} threads.\nMachine: {}\nStarting the device and compiling the shaders took {}.",
        count(report.bars as u64),
        report.threads,
        report.machine,
        duration(report.start_seconds),
    );
    paragraphs([about, headline(report), widths(report)])
}

/// The widest race of each workload.
pub(crate) fn headline(report: &WideReport) -> String {
    let rows = report.results.iter().filter_map(|Measured { workload, races }| {
        let Race { points, m6, m7, .. } = races.last()?;
        let (rate, ratio) =
            (report.bars as f64 * *points as f64 / m7.best(), m6.best() / m7.best());
        let (target, is_met) = match workload {
            Workload::BTop => (format!("{TARGET_RATE:.0e}"), rate >= TARGET_RATE),
            _ => (format!("{TARGET_RATIO}×"), ratio >= TARGET_RATIO),
        };
        let verdict = match is_met {
            _ if report.machine.has_software_adapter() => "not a GPU",
            true => "met",
            false => "missed",
        };
        let [m6, m7] = [m6, m7].map(|seconds| duration(seconds.best()));
        let label = workload.label().replace("the same", "SMA cross");
        Some(vec![
            label,
            count(*points),
            m6,
            m7,
            format!("{rate:.2e}"),
            times(ratio),
            format!("{target}, {verdict}"),
        ])
    });
    let header =
        ["workload", "points", "M6, all cores", "M7", "bars × points/s", "over M6", "target"];
    table(&header, 1, rows)
}

fn widths(report: &WideReport) -> String {
    let rows = report.results.iter().filter_map(|Measured { workload, races }| {
        let widest = races.last()?;
        let even =
            |start| break_even(races, start).map_or("never".into(), |points| count(points as u64));
        let (unsettled, rescored) = (count(widest.unsettled_points), count(widest.rescored_points));
        Some(vec![
            workload.label().into(),
            even(0.0),
            even(report.start_seconds),
            unsettled,
            rescored,
        ])
    });
    let header = ["workload", "break-even points", "with the start", "unsettled", "rescored"];
    table(&header, 1, rows)
}

/// The width from which M7, after `start_seconds`, stays ahead. It is read off the line between two races.
fn break_even(races: &[Race], start_seconds: f64) -> Option<f64> {
    let lead = |race: &Race| race.m6.best() - race.m7.best() - start_seconds;
    let Some(last_loss) = races.iter().rposition(|race| lead(race) < 0.0) else {
        return Some(races.first()?.points as f64);
    };
    let (lost, won) = (&races[last_loss], races.get(last_loss + 1)?);
    let share = lead(lost) / (lead(lost) - lead(won));
    Some(lost.points as f64 + share * (won.points - lost.points) as f64)
}

#[test]
fn the_break_even_lies_between_the_last_loss_and_the_next_win() {
    let race = |points, m6| Race {
        points,
        m6: Samples(vec![m6]),
        m7: Samples(vec![2.0]),
        ..Race::default()
    };
    let races = [race(100, 1.0), race(500, 5.0), race(900, 9.0)];
    assert_eq!(
        [0.0, 5.0, 8.0].map(|start| break_even(&races, start)),
        [Some(200.0), Some(700.0), None]
    );
}
