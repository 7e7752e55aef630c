//! The suite's Python peers: their input, their times, and their answers beside M6's.

use anyhow::Result;
use ladder::{Bars, Metric, Row};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Part, Workload};
use crate::peers::Python;
use crate::timing::{RUNS, Samples};

/// Wider than an engine's tolerance: the peers are to have the same trades, not the same roundings.
const TOLERANCE: f64 = 1e-6;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Measured {
    pub(super) name: String,
    /// The points that it ran, which for vectorbt are those that fit in memory.
    pub(super) points: u64,
    pub(super) seconds: Samples,
    pub(super) rows: usize,
    pub(super) wrong_rows: usize,
}

/// What `peers/suite.py` prints. A row is a point's index, then each metric that the peer has.
#[derive(Deserialize)]
struct Printed {
    name: String,
    points: u64,
    seconds: Samples,
    metrics: Vec<String>,
    rows: Vec<(usize, Vec<Option<f64>>)>,
}

/// `kept` are the rows that the workload returns, which under `top` are fewer than `every_row`.
pub(super) fn time(
    python: &Python,
    part: Part,
    workload: Workload,
    bars: &Bars,
    every_row: &[Row],
    kept: &[Row],
) -> Result<Measured> {
    let folder = tempfile::tempdir()?;
    for column in bars.columns() {
        std::fs::write(folder.path().join(column.name()), bytemuck::cast_slice(column.values()))?;
    }
    let job = json!({
        "workload": workload,
        "points": every_row.iter().map(|row| &row.params).collect::<Vec<_>>(),
        "bars_per_year": bars.bars_per_year(),
        "runs": if part == Part::Baseline { RUNS } else { 1 },
    });
    std::fs::write(folder.path().join("job.json"), job.to_string())?;
    let peer = if part == Part::Baseline { "baseline" } else { "vectorbt" };
    let Printed { name, points, seconds, metrics, rows } =
        python.run("suite.py", &[peer.as_ref(), folder.path().as_os_str()])?;

    let is_right = |(place, (index, values)): &(usize, &(usize, Vec<Option<f64>>))| {
        let in_place = rows.len() != kept.len()
            || kept.get(*place).is_some_and(|row| row.index == *index as u64);
        in_place
            && metrics.iter().zip(values).all(|(name, got)| {
                let metric = Metric::ALL.iter().find(|metric| metric.name() == name);
                match (metric.and_then(|&metric| every_row.get(*index)?.metrics.get(metric)), got) {
                    (Some(want), Some(got)) => {
                        (want - got).abs() <= TOLERANCE * want.abs().max(1.0)
                    }
                    (want, got) => want == *got,
                }
            })
    };
    let wrong_rows = rows.len() - rows.iter().enumerate().filter(is_right).count();
    Ok(Measured { name, points, seconds, rows: rows.len(), wrong_rows })
}
