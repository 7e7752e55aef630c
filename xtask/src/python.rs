//! `cargo xtask python`: what the Python package adds to a sweep, and its speed on one point.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use ladder::{Engine, RunOptions, Study};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::machine::{self, Machine};
use crate::peers::Python;
use crate::suite::workloads::Workload;
use crate::text::{Progress, count, duration, paragraphs, table, times};
use crate::timing::Samples;

const CALLS: usize = 7;
/// The most that a call should add to the engine's time.
const MOST_OVERHEAD: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub(crate) struct PythonReport {
    schema: u32,
    machine: Machine,
    bars: usize,
    points: usize,
    #[serde(flatten)]
    timed: Printed,
}

/// What `peers/package.py` prints.
#[derive(Serialize, Deserialize)]
struct Printed {
    pandas: String,
    calls: Vec<Calls>,
    baseline: String,
    new: Points,
    seen: Points,
}

/// Both times of each call.
#[derive(Serialize, Deserialize)]
struct Calls {
    threads: usize,
    engine_seconds: Samples,
    call_seconds: Samples,
}

/// Both times of each point.
#[derive(Serialize, Deserialize)]
struct Points {
    seconds: Samples,
    baseline_seconds: Samples,
}

pub(crate) fn run(bars: usize) -> Result<PythonReport> {
    let python = Python::set_up()?;
    let progress = Progress::start("python: building and installing the package");
    python.install(crate::programs::root())?;

    progress.step("clock: sweeps, then points");
    let (prices, settings) = (Workload::B.bars(bars)?, Workload::B.settings()?);
    let (study, mut rows) = (Study::new(&prices, &settings)?, Vec::new());
    study.stream(&RunOptions::new().engine(Engine::Cpu), |row| {
        let metrics = study.metrics().iter().map(|&metric| row.metrics.get(metric));
        rows.push(row.params.iter().copied().map(Some).chain(metrics).collect::<Vec<_>>());
        ControlFlow::Continue(())
    })?;
    let mut threads = vec![1, machine::cores().get()];
    threads.dedup();
    let request = json!({
        "settings": settings,
        "rows": rows,
        "bars_per_year": prices.bars_per_year(),
        "threads": threads,
        "runs": CALLS,
    });

    let folder = tempfile::tempdir()?;
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes);
    for column in prices.columns() {
        write(column.name(), bytemuck::cast_slice(column.values()))?;
    }
    write("time", bytemuck::cast_slice(prices.times().context("B has times")?.epoch_ns()))?;
    write("request.json", request.to_string().as_bytes())?;
    let timed = python.run("package.py", &[folder.path().as_os_str()])?;
    Ok(PythonReport { schema: 1, machine: Machine::detect(None), bars, points: rows.len(), timed })
}

pub(crate) fn tables(report: &PythonReport) -> String {
    let Printed { pandas, calls, baseline, new, seen } = &report.timed;
    let verdict = |is_met| if is_met { "met" } else { "missed" };
    let call = |Calls { threads, engine_seconds, call_seconds }: &Calls| {
        let pairs = call_seconds.0.iter().zip(&engine_seconds.0);
        let added = Samples(pairs.map(|(call, engine)| call / engine - 1.0).collect()).median();
        vec![
            threads.to_string(),
            duration(engine_seconds.median()),
            duration(call_seconds.median()),
            format!("{:.1}%", 100.0 * added),
            format!("{:.0}%, {}", 100.0 * MOST_OVERHEAD, verdict(added <= MOST_OVERHEAD)),
        ]
    };
    let point = |(name, points): (&str, &Points)| {
        let (ours, theirs) = (points.seconds.median(), points.baseline_seconds.median());
        let target = format!("1×, {}", verdict(ours < theirs));
        vec![name.into(), duration(ours), duration(theirs), times(theirs / ours), target]
    };
    let (points, bars) = (count(report.points as u64), count(report.bars as u64));
    paragraphs([
        format!(
            "Workload B: {points} points on {bars} bars, from a frame of pandas {pandas}.\nMachine: {}",
            report.machine
        ),
        table(
            &["threads", "engine", "`ladder.sweep`", "added", "target"],
            0,
            calls.iter().map(call),
        ),
        table(
            &["one point", "`Study.evaluate`", baseline, "speed-up", "target"],
            1,
            [("new windows", new), ("windows seen before", seen)].map(point),
        ),
    ])
}
