//! `cargo xtask load`: a long CSV through our reader and through pandas.

use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use ladder::{Reader, Settings, format_time, synthetic_candles};
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::peers::Python;
use crate::text::{Progress, count, duration, table, times};
use crate::timing::{RUNS, Samples};

#[derive(Serialize, Deserialize)]
pub(crate) struct LoadReport {
    schema: u32,
    machine: Machine,
    bars: usize,
    file_bytes: u64,
    column_bytes: u64,
    /// The whole process's, on systems that tell it.
    peak_bytes: Option<u64>,
    seconds: Samples,
    one_thread_seconds: Samples,
    pandas_version: String,
    pandas_seconds: Samples,
}

/// What `peers/load.py` prints.
#[derive(Deserialize)]
struct Printed {
    version: String,
    seconds: f64,
    close_sum: f64,
    last_second: i64,
}

pub(crate) fn run(bars: usize) -> Result<LoadReport> {
    let python = Python::set_up()?;
    let progress = Progress::start("load: writing the file");
    let file = tempfile::NamedTempFile::new()?;
    let mut out = BufWriter::new(file.as_file());
    writeln!(out, "time,open,high,low,close,volume")?;
    for (bar, c) in (0..).zip(synthetic_candles(42).take(bars)) {
        let time = format_time((1_577_836_800 + 60 * bar) * 1_000_000_000);
        // Through f32 for its seven or eight digits, which is what vendors write.
        let [open, high, low, close] = [c.open, c.high, c.low, c.close].map(|price| price as f32);
        writeln!(out, "{time},{open},{high},{low},{close},{}", c.volume)?;
    }
    out.flush()?;

    let (mut seconds, mut pandas_seconds, mut pandas_version) =
        (Samples::default(), Samples::default(), String::new());
    let (mut one_thread_seconds, settings) = (Samples::default(), Settings::new());
    let (mut peak_bytes, mut column_bytes) = (None, 0);
    for run in 1..=RUNS {
        progress.step(format!("clock: run {run} of {RUNS}"));
        let reader = Reader::new(&settings);
        let loaded = seconds.time(|| reader.read(file.path()))?.bars;
        peak_bytes = peak_bytes.or_else(peak_memory_bytes);
        let alone =
            one_thread_seconds.time(|| reader.threads(NonZeroUsize::MIN).read(file.path()))?;
        ensure!(alone.bars == loaded, "one thread read other bars than several");
        drop(alone);
        column_bytes = (8 * loaded.count() * (loaded.columns().len() + 1)) as u64;
        let pandas: Printed = python.run("load.py", &[file.path().as_os_str()])?;
        let last_ns = loaded
            .times()
            .and_then(|times| times.epoch_ns().last())
            .context("no times were read")?;
        let close_gap = loaded.close().iter().sum::<f64>() / pandas.close_sum - 1.0;
        ensure!(
            close_gap.abs() < 1e-9 && last_ns / 1_000_000_000 == pandas.last_second,
            "the two read different bars"
        );
        pandas_seconds.0.push(pandas.seconds);
        pandas_version = pandas.version;
    }
    let (machine, file_bytes) = (Machine::detect(None), file.as_file().metadata()?.len());
    Ok(LoadReport {
        schema: 1,
        machine,
        bars,
        file_bytes,
        column_bytes,
        peak_bytes,
        seconds,
        one_thread_seconds,
        pandas_version,
        pandas_seconds,
    })
}

pub(crate) fn peak_memory_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(1_024 * kilobytes.trim().parse::<u64>().ok()?)
}

pub(crate) fn tables(report: &LoadReport) -> String {
    let megabytes = |bytes: u64| format!("{} MB", count(bytes / 1_000_000));
    let row = |name: String, seconds: &Samples| {
        vec![
            name,
            duration(seconds.best()),
            duration(seconds.median()),
            times(report.pandas_seconds.best() / seconds.best()),
        ]
    };
    let rows = [
        row("Ladder, all cores".into(), &report.seconds),
        row("Ladder, one core".into(), &report.one_thread_seconds),
        row(format!("pandas {}, one core", report.pandas_version), &report.pandas_seconds),
    ];
    let peak = report.peak_bytes.map_or("unmeasured".into(), |peak| {
        format!("{}, or {}", megabytes(peak), times(peak as f64 / report.column_bytes as f64))
    });
    format!(
        "File: {} rows of ISO times and OHLCV, {}.\nMachine: {}\n\n{}\n\nThe columns take {}. Ladder's peak memory is {peak}.",
        count(report.bars as u64),
        megabytes(report.file_bytes),
        report.machine,
        table(&["reader", "best", "median", "over pandas"], 1, rows),
        megabytes(report.column_bytes),
    )
}
