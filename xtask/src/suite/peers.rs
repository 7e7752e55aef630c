//! The suite's Python peers: their input, their times, and their answers beside M6's.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Result, ensure};
use ladder::{Key, Metric, Row, Study};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::prices::PRICE_COLUMNS;
use super::strategies::Strategy;
use super::sweep::Sweep;
use crate::peers::Python;
use crate::timing::{RUNS, Samples};

/// Wider than an engine's tolerance: the peers are to have the same trades, not the same roundings.
const TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Peer {
    Baseline,
    Vectorbt,
}

impl Peer {
    /// How the name that it prints starts.
    pub(super) fn library(self) -> &'static str {
        match self {
            Peer::Baseline => "TA-Lib",
            Peer::Vectorbt => "vectorbt",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PeerResult {
    pub(super) name: String,
    /// The points that it ran, which for vectorbt are those that fit in memory.
    pub(super) points: u64,
    pub(super) seconds: Samples,
    pub(super) rows: usize,
    pub(super) wrong_rows: usize,
}

/// What `peers/suite.py` prints for a sweep. A row is a point's place among all the points, then
/// each metric that the peer has.
#[derive(Deserialize)]
struct Printed {
    name: String,
    points: u64,
    seconds: Samples,
    metrics: Vec<String>,
    rows: Vec<(usize, Vec<Option<f64>>)>,
}

/// Times each sweep, which comes with its whole grid's rows. One process runs them all, and so
/// compiles the strategy's loop once.
pub(super) fn time(
    python: &Python,
    peer: Peer,
    strategy: &Strategy,
    sweeps: &[(&Sweep, Vec<Row>)],
) -> Result<Vec<PeerResult>> {
    let (name, runs) = if peer == Peer::Baseline { ("baseline", RUNS) } else { ("vectorbt", 1) };
    let mut folders = Vec::new();
    for (sweep, every_row) in sweeps {
        let folder = tempfile::tempdir()?;
        write_request(folder.path(), strategy, sweep, every_row, runs)?;
        folders.push(folder);
    }
    let mut args = vec![OsStr::new(name)];
    args.extend(folders.iter().map(|folder| folder.path().as_os_str()));
    let printed: Vec<Printed> = python.run("suite.py", &args)?;
    ensure!(printed.len() == sweeps.len(), "suite.py did not run every sweep");
    let results = printed.into_iter().zip(sweeps);
    Ok(results
        .map(|(printed, (sweep, every_row))| check(printed, every_row, &sweep.rows))
        .collect())
}

fn write_request(
    folder: &Path,
    strategy: &Strategy,
    Sweep { bars, settings, .. }: &Sweep,
    every_row: &[Row],
    runs: usize,
) -> Result<()> {
    for column in PRICE_COLUMNS.iter().chain(&["volume"]).filter_map(|name| bars.column(name)) {
        std::fs::write(folder.join(column.name()), bytemuck::cast_slice(column.values()))?;
    }
    let study = Study::new(bars, settings)?;
    let request = json!({
        "strategy": strategy.name,
        "points": every_row.iter().map(|row| &row.params).collect::<Vec<_>>(),
        "metrics": study.metrics().iter().map(|metric| metric.name()).collect::<Vec<_>>(),
        "top": settings.get(Key::Top).map(str::parse::<usize>).transpose()?,
        "bars_per_year": study.bars_per_year(),
        "runs": runs,
    });
    Ok(std::fs::write(folder.join("request.json"), request.to_string())?)
}

/// `kept` are the rows that the sweep returns, which under `top` are fewer than `every_row`.
fn check(printed: Printed, every_row: &[Row], kept: &[Row]) -> PeerResult {
    let Printed { name, points, seconds, metrics, rows } = printed;
    let is_right = |(rank, (place, values)): &(usize, &(usize, Vec<Option<f64>>))| {
        let Some(row) = every_row.get(*place) else { return false };
        let in_order = rows.len() != kept.len() || kept[*rank].index == row.index;
        in_order
            && metrics.iter().zip(values).all(|(name, got)| {
                let metric = Metric::ALL.iter().find(|metric| metric.name() == name);
                match (metric.and_then(|&metric| row.metrics.get(metric)), got) {
                    (Some(want), Some(got)) => {
                        (want - got).abs() <= TOLERANCE * want.abs().max(1.0)
                    }
                    (want, got) => want == *got,
                }
            })
    };
    let wrong_rows = rows.len() - rows.iter().enumerate().filter(is_right).count();
    PeerResult { name, points, seconds, rows: rows.len(), wrong_rows }
}
