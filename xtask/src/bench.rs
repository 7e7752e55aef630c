//! The clock, for the rungs that passed the gate. Every timed run is checked again.

use std::time::Instant;

use anyhow::{Result, ensure};
use ladder_core::Row;
use ladder_core::gate::{self, Tier};
use ladder_m2::{Kernel, Level};
use ladder_m5_gpu::Cost;
use serde::{Deserialize, Serialize};

use crate::equiv::{self, GateReport, Gated, Outcome};
use crate::peers::{self, Peer, PeerTime};
use crate::rung::{Rung, Stage};
use crate::text::Progress;
use crate::timing::{RUNS, Samples};

/// The grid widths, in lengths, at which M5 races the CPU.
const RACE_WIDTHS: [usize; 7] = [1, 5, 20, 80, 320, 1_280, 5_120];
/// A software adapter shares the CPU's cores, so wider races would only take long.
const WIDEST_SOFTWARE_RACE: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct BenchReport {
    #[serde(flatten)]
    pub(crate) gate: GateReport,
    pub(crate) times: Vec<RungTime>,
    pub(crate) m2_split: Option<Split>,
    pub(crate) races: Vec<Race>,
    pub(crate) peers: Vec<PeerTime>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct RungTime {
    pub(crate) rung: Rung,
    pub(crate) seconds: Samples,
    /// M5's shaders.
    pub(crate) convolution_seconds: Option<Samples>,
    #[serde(flatten)]
    pub(crate) host_parts: Option<HostParts>,
}

/// The rest of M5's time.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct HostParts {
    pub(crate) upload_seconds: Samples,
    pub(crate) read_back_seconds: Samples,
    pub(crate) trade_seconds: Samples,
    pub(crate) read_back_bytes: u64,
}

impl RungTime {
    fn new(rung: Rung) -> Self {
        Self { rung, seconds: Samples::default(), convolution_seconds: None, host_parts: None }
    }

    fn add_parts(&mut self, cost: Cost) {
        self.convolution_seconds.get_or_insert_default().0.push(cost.shaders.as_secs_f64());
        let parts = self.host_parts.get_or_insert_default();
        parts.upload_seconds.0.push(cost.upload.as_secs_f64());
        parts.read_back_seconds.0.push(cost.read_back.as_secs_f64());
        parts.trade_seconds.0.push(cost.trades.as_secs_f64());
        parts.read_back_bytes = cost.read_back_bytes as u64;
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Split {
    pub(crate) indicator_seconds: Samples,
    pub(crate) trade_loop_seconds: Samples,
}

/// M5 and the fastest of M2 to M4, on one grid width.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Race {
    pub(crate) lengths: usize,
    pub(crate) cpu_rung: Rung,
    pub(crate) cpu_seconds: Samples,
    pub(crate) m5_seconds: Samples,
}

impl BenchReport {
    pub(crate) fn seconds(&self, rung: Rung) -> Option<f64> {
        self.times.iter().find(|time| time.rung == rung).map(|time| time.seconds.best())
    }

    /// The report as the docs show it: a software adapter's times say nothing about a GPU.
    pub(crate) fn without_software_times(mut self) -> Self {
        if self.gate.machine.has_software_adapter() {
            self.times.retain(|time| !time.rung.needs_gpu());
            self.races.clear();
            (self.gate.machine.adapter, self.gate.parity) = (None, None);
        }
        self
    }
}

/// `peers` is `None` for no peers, and empty for all of them.
pub(crate) fn run(stage: &Stage, rungs: &[Rung], peers: Option<&[Peer]>) -> Result<BenchReport> {
    let python = peers.map(|_| peers::Python::set_up()).transpose()?;
    let mut gated = equiv::run(stage, rungs)?;
    let times = time_rungs(&mut gated);
    let has_m2 = times.iter().any(|time| time.rung == Rung::M2);
    let m2_split = has_m2.then(|| split_m2(&stage.workload.closes, &gated.oracle)).transpose()?;
    let races = race(&mut gated, &times)?;
    let peers = match python.zip(peers) {
        Some((python, peers)) => peers::time(&python, peers, stage.workload, &gated.oracle)?,
        None => Vec::new(),
    };
    Ok(BenchReport { gate: gated.report, times, m2_split, races, peers })
}

/// The rungs take turns, so that a slow spell of the machine falls on all of them.
pub(crate) fn time_rungs(gated: &mut Gated) -> Vec<RungTime> {
    let Gated { report, oracle, runners } = gated;
    let mut times: Vec<RungTime> = runners.iter().map(|(rung, _)| RungTime::new(*rung)).collect();
    let progress = Progress::default();
    for run in 1..=RUNS {
        for (rung, runner) in runners.iter_mut() {
            let Some(time) = times.iter_mut().find(|time| time.rung == *rung) else { continue };
            progress.step(format!("clock: {rung:?}, run {run} of {RUNS}"));
            let outcome = Outcome::of(time.seconds.time(|| runner(&report.lengths)).map(|swept| {
                if let Some(cost) = swept.cost {
                    time.add_parts(cost);
                }
                gate::check(rung.tier(), oracle, &swept.rows)
            }));
            if outcome != Outcome::Pass {
                times.retain(|time| time.rung != *rung);
                let verdict = report.verdicts.iter_mut().find(|verdict| verdict.rung == *rung);
                verdict.expect("every runner has a verdict").outcome = outcome;
            }
        }
    }
    times
}

fn split_m2(closes: &[f64], oracle: &[Row]) -> Result<Split> {
    let mut kernel = Kernel::new(Level::best());
    let mut split = Split::default();
    for _ in 0..RUNS {
        let (mut indicator_seconds, mut trade_loop_seconds) = (0.0, 0.0);
        let timed_row = |row: &Row| {
            let began = Instant::now();
            kernel.indicators(closes, row.length);
            let between = Instant::now();
            let row = kernel.trade_loop(closes, row.length);
            trade_loop_seconds += between.elapsed().as_secs_f64();
            indicator_seconds += (between - began).as_secs_f64();
            row
        };
        let rows: Vec<Row> = oracle.iter().map(timed_row).collect();
        ensure!(
            gate::check(Tier::Exact, oracle, &rows).is_empty(),
            "M2 failed the gate when run in halves"
        );
        split.indicator_seconds.0.push(indicator_seconds);
        split.trade_loop_seconds.0.push(trade_loop_seconds);
    }
    Ok(split)
}

/// Each grid is spread evenly over the workload's lengths, which repeat once it is wider than they.
fn race(gated: &mut Gated, times: &[RungTime]) -> Result<Vec<Race>> {
    let cpu = times.iter().filter(|time| (Rung::M2..=Rung::M4).contains(&time.rung));
    let fastest = cpu.min_by(|a, b| a.seconds.best().total_cmp(&b.seconds.best()));
    let Some(cpu_rung) = fastest.map(|time| time.rung) else { return Ok(Vec::new()) };
    if !times.iter().any(|time| time.rung == Rung::M5) {
        return Ok(Vec::new());
    }
    let software = gated.report.machine.has_software_adapter();
    let progress = Progress::default();
    let mut races = Vec::new();
    for width in RACE_WIDTHS.into_iter().filter(|&width| !software || width <= WIDEST_SOFTWARE_RACE)
    {
        progress.step(format!("clock: M5 against {cpu_rung:?} on {width} lengths"));
        let pick = |k: usize| gated.oracle[(2 * k + 1) * gated.oracle.len() / (2 * width)];
        let answers: Vec<Row> = (0..width).map(pick).collect();
        let lengths: Vec<usize> = answers.iter().map(|row| row.length).collect();
        let mut time = |rung: Rung| -> Result<Samples> {
            let (_, runner) = gated.runners.iter_mut().find(|r| r.0 == rung).expect("it was timed");
            let mut seconds = Samples::default();
            for _ in 0..RUNS {
                let rows = seconds.time(|| runner(&lengths))?.rows;
                let passed = gate::check(rung.tier(), &answers, &rows).is_empty();
                ensure!(passed, "{rung:?} failed the gate on a grid of {width} lengths");
            }
            Ok(seconds)
        };
        races.push(Race {
            lengths: width,
            cpu_rung,
            cpu_seconds: time(cpu_rung)?,
            m5_seconds: time(Rung::M5)?,
        });
    }
    Ok(races)
}
