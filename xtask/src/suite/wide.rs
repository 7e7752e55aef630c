//! The suite's wide workloads: M7 beside M6 on all cores, from a narrow grid up to a million points.
//!
//! The race keeps to a budget. It runs each width once, narrowest first, and then repeats what it has
//! time for.

use std::collections::btree_map::{BTreeMap, Entry};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ladder::{Bars, Engine, Key, RunOptions, Study};
use ladder_gpu::Gpu;
use serde::{Deserialize, Serialize};

use super::sweep::{GATED_ROWS, Sweep};
use super::workloads::{FULL_POINTS, Workload};
use crate::machine::Machine;
use crate::text::{Progress, count, duration, paragraphs, table, times};
use crate::timing::{RUNS, Samples};

/// The grids of a workload, and about how many times the points of one the next has.
const WIDTHS: u32 = 6;
const WIDTH_RATIO: u32 = 4;
/// Nothing starts that is expected to end after this. The rest of three minutes is for a bad guess.
const BUDGET: Duration = Duration::from_secs(150);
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

/// A race that has passed the gate, and can be run again.
struct Gated<'a> {
    workload: Workload,
    m6: Sweep<'a>,
    race: Race,
}

impl<'a> Gated<'a> {
    fn new(workload: Workload, bars: &'a Bars, width: u64, threads: NonZeroUsize) -> Result<Self> {
        let settings = workload.wide_settings(width)?.with(Key::Top, 20);
        let m6 = Sweep::gated(bars, settings, threads, GATED_ROWS)?;
        Ok(Self { workload, m6, race: Race::default() })
    }

    fn on_gpu(&self, seconds: &mut Samples) -> Result<ladder::Run> {
        let Sweep { bars, settings, threads, .. } = &self.m6;
        let options = RunOptions::new().engine(Engine::Gpu).threads(*threads);
        let (rows, run) = seconds.time(|| Study::new(bars, settings)?.ranked(&options))?;
        ensure!(rows == self.m6.rows, "M7's rows are not M6's");
        Ok(run)
    }

    /// Runs M7 off the clock, and returns the seconds that it took to start the device and compile.
    fn warm_up(&self) -> Result<f64> {
        let mut whole = Samples::default();
        let run = self.on_gpu(&mut whole)?;
        Ok(whole.best() - run.seconds)
    }

    /// Times each engine once.
    fn time(&mut self) -> Result<()> {
        let mut race = std::mem::take(&mut self.race);
        self.m6.time(&mut race.m6)?;
        let run = self.on_gpu(&mut race.m7)?;
        (race.unsettled_points, race.rescored_points) =
            run.gpu.map_or((0, 0), |gpu| (gpu.unsettled_points, gpu.rescored_points));
        self.race = Race { points: run.points, ..race };
        Ok(())
    }
}

/// What the race does next. Its place counts the workloads of the narrowest width, and so on.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Turn {
    place: usize,
    /// The first gates the rows.
    is_first: bool,
}

/// Gives `take` each turn that fits the budget. `take` returns the time since the race began.
fn take_turns(workloads: usize, mut take: impl FnMut(Turn) -> Result<Duration>) -> Result<()> {
    let places = workloads * WIDTHS as usize;
    let (mut now, mut last_took) = (Duration::ZERO, vec![None; places]);
    for round in 0..RUNS {
        for place in 0..places {
            let expected = match place.checked_sub(workloads) {
                _ if round > 0 => last_took[place],
                None => Some(Duration::ZERO),
                Some(narrower) => last_took[narrower].map(|took| took * WIDTH_RATIO),
            };
            if expected.is_some_and(|expected| now + expected <= BUDGET) {
                let began =
                    std::mem::replace(&mut now, take(Turn { place, is_first: round == 0 })?);
                last_took[place] = Some(now - began);
            }
        }
    }
    Ok(())
}

/// None, after saying why, where there is no GPU. With `points` a software adapter will do.
pub(super) fn run(
    workloads: &[Workload],
    bars: usize,
    points: Option<u64>,
    threads: NonZeroUsize,
) -> Result<Option<WideReport>> {
    let is_wide = |workload: &Workload| workload.wide_axes().is_some();
    let workloads: Vec<Workload> = workloads.iter().copied().filter(is_wide).collect();
    if workloads.is_empty() {
        return Ok(None);
    }
    let (began, device) = (Instant::now(), ladder::devices().into_iter().next());
    if device.is_none_or(|device| device.is_software() && points.is_none()) {
        eprintln!("The wide workloads were skipped: there is no GPU.");
        return Ok(None);
    }
    let prices: Vec<Bars> = workloads.iter().map(|w| w.bars(bars)).collect::<Result<_>>()?;
    let (progress, mut start_seconds) = (Progress::default(), None);
    let mut all = BTreeMap::new();
    take_turns(workloads.len(), |Turn { place, is_first }| {
        let (step, at) = ((place / workloads.len()) as u32, place % workloads.len());
        let width = points.unwrap_or(FULL_POINTS) / u64::from(WIDTH_RATIO.pow(WIDTHS - 1 - step));
        progress.step(format!("wide: {}, about {} points", workloads[at].label(), count(width)));
        let gated = match all.entry(place) {
            Entry::Vacant(new) => {
                new.insert(Gated::new(workloads[at], &prices[at], width, threads)?)
            }
            Entry::Occupied(known) => known.into_mut(),
        };
        if is_first && step == 0 {
            start_seconds.get_or_insert(gated.warm_up()?);
        }
        gated.time()?;
        Ok(began.elapsed())
    })?;
    let results = workloads.iter().map(|&workload| {
        let races = all.extract_if(.., |_, gated| gated.workload == workload);
        Measured { workload, races: races.map(|(_, gated)| gated.race).collect() }
    });
    let results = results.collect();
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
    paragraphs([about, headline(report), widths(report), advice(report)])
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
        let even = |start| match break_even(races, start) {
            None => "never".into(),
            Some(points) if points > widest.points as f64 => {
                format!("{}, extrapolated", count(points as u64))
            }
            Some(points) => count(points as u64),
        };
        let (unsettled, rescored) = (count(widest.unsettled_points), count(widest.rescored_points));
        Some(vec![
            workload.label().into(),
            even(0.0),
            even(report.start_seconds),
            unsettled,
            rescored,
            format!("{} of {WIDTHS}", races.len()),
            widest.m7.0.len().to_string(),
        ])
    });
    let header = [
        "workload",
        "break-even points",
        "with the start",
        "unsettled",
        "rescored",
        "widths",
        "runs",
    ];
    table(&header, 1, rows)
}

/// How to make `auto` follow this race.
fn advice(report: &WideReport) -> String {
    if report.machine.has_software_adapter() {
        return "A software adapter says nothing of the width from which `auto` should take a GPU."
            .into();
    }
    let bars_per_thread = report.bars as f64 / report.threads as f64;
    match widest_break_even(&report.results, report.start_seconds) {
        None => "M7 does not catch up with M6 here, so this race gives `auto` no width.".into(),
        Some(points) => format!(
            "For `auto` to follow this race, set `BREAK_EVEN_BAR_POINTS_PER_THREAD` in\n\
             `crates/ladder/src/backend/gpu/mod.rs` to {}. That is the widest break-even with the start,\n\
             times the bars, over the threads.",
            count((points * bars_per_thread) as u64).replace(',', "_"),
        ),
    }
}

/// The width from which M7 is ahead on every workload on which it ever is.
fn widest_break_even(results: &[Measured], start_seconds: f64) -> Option<f64> {
    results.iter().filter_map(|result| break_even(&result.races, start_seconds)).reduce(f64::max)
}

/// The width from which M7, after `start_seconds`, stays ahead. It is read off the line from its last
/// loss to its next win, or off the line through the two widest races if it lost the widest.
fn break_even(races: &[Race], start_seconds: f64) -> Option<f64> {
    let lead = |race: &Race| race.m6.best() - race.m7.best() - start_seconds;
    let Some(last_loss) = races.iter().rposition(|race| lead(race) < 0.0) else {
        return Some(races.first()?.points as f64);
    };
    let first = last_loss.min(races.len().checked_sub(2)?);
    let (narrow, wide) = (&races[first], &races[first + 1]);
    let (gain, more_points) = (lead(wide) - lead(narrow), (wide.points - narrow.points) as f64);
    (gain > 0.0).then(|| narrow.points as f64 - lead(narrow) / gain * more_points)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// M7 takes two seconds at every width.
    fn races(m6: [f64; 3]) -> Vec<Race> {
        let race = |(points, m6)| Race {
            points,
            m6: Samples(vec![m6]),
            m7: Samples(vec![2.0]),
            ..Race::default()
        };
        [100, 500, 900].into_iter().zip(m6).map(race).collect()
    }

    #[test]
    fn the_break_even_lies_after_the_last_loss_where_m7_gains() {
        let gaining = races([1.0, 5.0, 9.0]);
        assert_eq!(
            [0.0, 5.0, 8.0].map(|start| break_even(&gaining, start)),
            [Some(200.0), Some(700.0), Some(1_000.0)]
        );
        assert_eq!(break_even(&races([1.0, 1.5, 1.0]), 0.0), None);
        assert_eq!(break_even(&gaining[..1], 0.0), None);
    }

    #[test]
    fn auto_is_given_the_widest_break_even() {
        let results = [[1.0, 5.0, 9.0], [0.0, 1.0, 3.0], [1.0; 3]]
            .map(|m6| Measured { workload: Workload::C, races: races(m6) });
        assert_eq!(widest_break_even(&results, 0.0), Some(700.0));
    }

    /// The seconds of a race of four workloads, and the runs of each width of the last, where M6 takes
    /// `m6_seconds` over the widest grid, and M7 and the reference take a second over any.
    fn simulated(m6_seconds: f64) -> (f64, [usize; WIDTHS as usize]) {
        let (mut seconds, mut runs) = (0.0, [0; WIDTHS as usize]);
        take_turns(4, |Turn { place, is_first }| {
            let m6 = m6_seconds / 4_f64.powi(5 - place as i32 / 4);
            seconds += if is_first { 2.0 } else { 1.0 } * (m6 + 1.0);
            runs[place / 4] += usize::from(place % 4 == 3);
            Ok(Duration::from_secs_f64(seconds))
        })
        .unwrap();
        (seconds, runs)
    }

    #[test]
    fn a_slow_race_gives_up_repeats_and_then_its_widest_grids() {
        assert_eq!(simulated(1.0).1, [3; 6]);
        assert_eq!(simulated(5.0).1[5], 1);
        let [.., next_widest, widest] = simulated(30.0).1;
        assert!(next_widest > 0 && widest == 0);
        for m6_seconds in [1.0, 2.4, 5.0, 10.0, 40.0, 1_000.0] {
            assert!(simulated(m6_seconds).0 <= 150.0, "{m6_seconds}");
        }
    }
}
