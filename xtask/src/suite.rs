//! `cargo xtask bench --suite`: M6 on users' strategies, beside the Python peers and as it scales,
//! and M7 on wide grids of them.

mod peers;
pub(crate) mod tables;
pub(crate) mod wide;
pub(crate) mod workloads;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use ladder::{Bars, Engine, Key, Row, RunOptions, Settings, Study};
use serde::{Deserialize, Serialize};

use self::workloads::Texture;
pub(crate) use self::workloads::Workload;
use crate::machine::{self, Machine};
use crate::peers::Python;
use crate::text::Progress;
use crate::timing::{RUNS, Samples};

/// Rows of each workload that the reference works out again. It takes up to a second for each.
const GATED_ROWS: usize = 8;
/// A short sweep is timed again until this has passed, so that one hiccup cannot take all its runs.
const LEAST_SECONDS: f64 = 0.5;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SuiteReport {
    schema: u32,
    machine: Machine,
    clock_ghz: f64,
    bars: usize,
    threads: usize,
    results: Vec<Measured>,
    pub(crate) wide: Option<wide::WideReport>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Measured {
    workload: Workload,
    points: u64,
    trades_per_point: f64,
    /// On one core, as are all the others but `threaded`.
    seconds: Samples,
    peers: Vec<peers::Measured>,
    scaling: Option<Scaling>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Scaling {
    /// The plain sweep again, taking turns with the others here.
    plain: Samples,
    threaded: Samples,
    flat: Samples,
    ticks: Samples,
    tenfold_bars: Samples,
    /// A tenth of the grid at a time, so ten sweeps in all.
    in_tenths: Samples,
}

/// A part of the suite.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Part {
    Baseline,
    Vectorbt,
    Scaling,
    /// M7 beside M6, on wide grids
    Wide,
    /// All but that
    Narrow,
}

pub(crate) fn run(
    workloads: &[Workload],
    skip: &[Part],
    bars: usize,
    wide_points: Option<u64>,
    threads: NonZeroUsize,
) -> Result<SuiteReport> {
    let workloads = if workloads.is_empty() { Workload::value_variants() } else { workloads };
    let results = (!skip.contains(&Part::Narrow)).then(|| narrow(workloads, skip, bars, threads));
    let results = results.transpose()?.unwrap_or_default();
    let wide =
        (!skip.contains(&Part::Wide)).then(|| wide::run(workloads, bars, wide_points, threads));
    let wide = wide.transpose()?.flatten();
    let (machine, clock_ghz) = (Machine::detect(None), machine::clock_ghz());
    Ok(SuiteReport { schema: 1, machine, clock_ghz, bars, threads: threads.get(), results, wide })
}

fn narrow(
    workloads: &[Workload],
    skip: &[Part],
    bars: usize,
    threads: NonZeroUsize,
) -> Result<Vec<Measured>> {
    let peers: Vec<Part> =
        [Part::Baseline, Part::Vectorbt].into_iter().filter(|part| !skip.contains(part)).collect();
    let python = (!peers.is_empty()).then(Python::set_up).transpose()?;
    let progress = Progress::default();
    let mut results = Vec::new();
    for &workload in workloads {
        progress.step(format!("gate: {}", workload.label()));
        let (settings, prices) = (workload.settings()?, workload.bars(bars, Texture::Ordinary)?);
        let sweep = Sweep::gated(&prices, settings.clone(), NonZeroUsize::MIN)?;
        let every_row = Sweep::rows(&prices, &settings.clone().without(Key::Top), threads)?;
        let trades: f64 =
            every_row.iter().filter_map(|row| row.metrics.get(ladder::Metric::Trades)).sum();
        let mut measured = Measured {
            workload,
            points: every_row.len() as u64,
            trades_per_point: trades / every_row.len() as f64,
            seconds: Samples::default(),
            peers: Vec::new(),
            scaling: None,
        };
        // M6 runs before and after each peer, so that both see the machine in the same moods.
        for (&part, python) in peers.iter().zip(python.iter().cycle()) {
            sweep.time(&mut measured.seconds)?;
            progress.step(format!("clock: {}, {part:?}", workload.label()));
            measured.peers.push(peers::time(
                python,
                part,
                workload,
                &prices,
                &every_row,
                &sweep.rows,
            )?);
        }
        while measured.seconds.0.len() < RUNS
            || measured.seconds.0.iter().sum::<f64>() < LEAST_SECONDS
        {
            sweep.time(&mut measured.seconds)?;
        }
        if !skip.contains(&Part::Scaling) {
            progress.step(format!("clock: {}, scaling", workload.label()));
            measured.scaling = Some(scale(workload, &sweep, threads)?);
        }
        results.push(measured);
    }
    Ok(results)
}

fn scale(workload: Workload, plain: &Sweep, threads: NonZeroUsize) -> Result<Scaling> {
    let (count, one) = (plain.bars.count(), NonZeroUsize::MIN);
    let variants =
        [(count, Texture::FlatStretches), (count, Texture::Ticks), (10 * count, Texture::Ordinary)];
    let [flat, ticks, long] = variants.map(|(count, texture)| workload.bars(count, texture));
    let (flat, ticks, long) = (flat?, ticks?, long?);
    let on = |bars| Sweep::gated(bars, plain.settings.clone(), one);
    let threaded =
        Sweep { threads, settings: plain.settings.clone(), rows: plain.rows.clone(), ..*plain };
    let (flat, ticks, long) = (on(&flat)?, on(&ticks)?, on(&long)?);
    let tenth = |part| {
        let settings = plain.settings.clone().with(Key::Shard, format!("{part}/10"));
        let rows = Sweep::rows(plain.bars, &settings, one)?;
        let is_known = |row: &Row| {
            plain
                .rows
                .iter()
                .find(|known| known.index == row.index)
                .is_none_or(|known| known == row)
        };
        ensure!(rows.iter().all(is_known), "a shard's rows are not the whole grid's");
        Ok(Sweep { bars: plain.bars, settings, threads: one, rows })
    };
    let tenths: Vec<Sweep> = (1..=10).map(tenth).collect::<Result<_>>()?;

    let mut samples: [Samples; 6] = Default::default();
    while samples[0].0.len() < RUNS || samples[0].0.iter().sum::<f64>() < LEAST_SECONDS {
        for (sweep, samples) in
            [plain, &threaded, &flat, &ticks, &long].into_iter().zip(&mut samples)
        {
            sweep.time(samples)?;
        }
        let mut parts = Samples::default();
        tenths.iter().try_for_each(|tenth| tenth.time(&mut parts))?;
        samples[5].0.push(parts.0.iter().sum());
    }
    let [plain, threaded, flat, ticks, tenfold_bars, in_tenths] = samples;
    Ok(Scaling { plain, threaded, flat, ticks, tenfold_bars, in_tenths })
}

/// A sweep on M6, and the rows that each timed run must repeat.
struct Sweep<'a> {
    bars: &'a Bars,
    settings: Settings,
    threads: NonZeroUsize,
    rows: Vec<Row>,
}

impl<'a> Sweep<'a> {
    /// Runs it once, and holds rows from all over its result against the reference.
    fn gated(bars: &'a Bars, settings: Settings, threads: NonZeroUsize) -> Result<Self> {
        let rows = Self::rows(bars, &settings, threads)?;
        let study = Study::new(bars, &settings)?;
        let picked: Vec<&Row> = rows.iter().step_by((rows.len() / GATED_ROWS) | 1).collect();
        let points: Vec<Vec<f64>> = picked.iter().map(|row| row.params.clone()).collect();
        for (row, want) in picked
            .iter()
            .zip(study.evaluate(&points, &RunOptions::new().engine(Engine::Reference))?)
        {
            if let Some(fault) =
                ladder_cases::agreement::metric_mismatch(&want, &row.metrics, study.metrics())
            {
                bail!("M6 failed the gate at {:?}: {fault}", row.params);
            }
        }
        Ok(Self { bars, settings, threads, rows })
    }

    /// From the settings' text to the last row.
    fn rows(bars: &Bars, settings: &Settings, threads: NonZeroUsize) -> Result<Vec<Row>> {
        let (study, options) =
            (Study::new(bars, settings)?, RunOptions::new().engine(Engine::Cpu).threads(threads));
        if settings.get(Key::Top).is_some() {
            return Ok(study.ranked(&options)?.0);
        }
        let mut rows = Vec::new();
        study.stream(&options, |row| {
            rows.push(row);
            ControlFlow::Continue(())
        })?;
        Ok(rows)
    }

    fn time(&self, samples: &mut Samples) -> Result<()> {
        let rows = samples.time(|| Self::rows(self.bars, &self.settings, self.threads))?;
        ensure!(rows == self.rows, "a timed run did not repeat the rows that passed the gate");
        Ok(())
    }
}
