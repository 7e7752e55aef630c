//! A sweep in parts: slices of its points that can run anywhere, and rows that merge.

use std::ops::ControlFlow;

use ladder_core::{EVERY_METRIC, Metric, Metrics};
use ladder_rules::Subset;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::options::{Engine, Run, RunOptions};
use crate::ranking::Leaderboard;
use crate::row::Row;
use crate::study::Study;

/// A row's index, whether it held a position, and whether it was ruined.
const LEADING_NUMBERS: usize = 3;

/// Some of a study's points, which serde can take to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slice(Subset);

/// Some of a sweep's rows, and how their run went. The parts of shards or [slices](Study::slices)
/// merge, in any order, into the rows of one whole run.
#[derive(Clone, Debug)]
pub struct Part {
    params: usize,
    metrics: Vec<Metric>,
    /// The metric that ranks the rows, and how many stay. Without it they are in grid order.
    order: Option<(Metric, Option<usize>)>,
    /// Each row's leading numbers, its parameters, and the [`Metrics::number`] of each metric.
    numbers: Vec<f64>,
    /// How the run went.
    pub run: Run,
}

/// What comes before the numbers in a part's bytes: the parameters, the metrics, and a run's engine,
/// threads, points, seconds, whether it is partial, and notes.
type Head = (usize, Vec<String>, (String, usize, u64, f64, bool, Vec<String>));

impl Study<'_> {
    /// Cuts the study's points into `count` slices that follow one another, and are about even in the
    /// points that `where` keeps. A sample is drawn once, here.
    pub fn slices(
        &self,
        count: u64,
        options: &RunOptions,
    ) -> Result<impl Iterator<Item = Slice> + Send + Sync + use<>, Error> {
        Ok((0..count).map(self.strategy.grid().cut(self.subset(options)?, count)).map(Slice))
    }

    /// The same study, of only a `slice` that one with the same settings gave.
    #[must_use]
    pub fn with_slice(mut self, slice: Slice) -> Self {
        self.slice = Some(slice.0);
        self
    }

    /// The rows that [`ranked`](Self::ranked) gives, or else those that [`stream`](Self::stream) does.
    pub fn part(&self, ranked: bool, options: &RunOptions) -> Result<Part, Error> {
        let mut part = Part::new(self, ranked);
        part.run = if ranked {
            let (rows, run) = self.ranked(options)?;
            rows.iter().for_each(|row| part.push(row));
            run
        } else {
            self.stream(options, |row| {
                part.push(&row);
                ControlFlow::Continue(())
            })?
        };
        Ok(part)
    }
}

impl Part {
    /// No rows yet of `study`. It will hold them `ranked`, or else in grid order.
    pub fn new(study: &Study, ranked: bool) -> Self {
        Self {
            params: study.param_names().len(),
            metrics: if ranked { study.ranked_metrics() } else { study.metrics().into() },
            order: ranked.then(|| (study.rank(), study.top())),
            numbers: Vec::new(),
            run: Run::new(Engine::Cpu, 0, 0, 0.0, false),
        }
    }

    /// Takes in `other`, which must have the same parameters and at least the same metrics.
    pub fn merge(&mut self, other: &Part) -> Result<(), Error> {
        if other.params != self.params
            || !self.metrics.iter().all(|own| other.metrics.contains(own))
        {
            return Err(Error::Refused { why: "these rows are not of this sweep".into() });
        }
        other.held_rows().for_each(|row| self.push(&row));
        self.run.merge(&other.run);
        if let Some((_, Some(_))) = self.order {
            self.sort();
        }
        Ok(())
    }

    /// The rows, in their order.
    pub fn rows(&mut self) -> impl Iterator<Item = Row> {
        self.sort();
        self.held_rows()
    }

    /// For [`from_bytes`](Self::from_bytes) in a process that runs the same release.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Run { engine, threads, points, seconds, partial, notes, .. } = self.run.clone();
        let metrics = self.metrics.iter().map(|metric| metric.name().into()).collect();
        let head: Head = (
            self.params,
            metrics,
            (engine.name().into(), threads, points, seconds, partial, notes),
        );
        let head = format!("{}\n", serde_json::json!(head));
        head.bytes().chain(self.numbers.iter().flat_map(|number| number.to_le_bytes())).collect()
    }

    /// The part that made these `bytes`, with its rows in grid order. None if no part did.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (head, numbers) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let (params, names, (engine, threads, points, seconds, partial, notes)): Head =
            serde_json::from_slice(head).ok()?;
        let metric =
            |name: &String| EVERY_METRIC.iter().copied().find(|known| known.name() == name);
        let metrics: Vec<Metric> = names.iter().map(metric).collect::<Option<_>>()?;
        let engine = Engine::ALL.iter().copied().find(|known| known.name() == engine)?;
        let row_bytes = params.checked_add(LEADING_NUMBERS + metrics.len())?.checked_mul(8)?;
        numbers.len().is_multiple_of(row_bytes).then(|| Self {
            params,
            metrics,
            order: None,
            numbers: numbers.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect(),
            run: Run { notes, ..Run::new(engine, threads, points, seconds, partial) },
        })
    }

    fn push(&mut self, Row { index, params, metrics }: &Row) {
        // A grid has at most 10^12 points, so an index is exact.
        self.numbers.extend(
            [*index as f64, metrics.held_a_position().into(), metrics.is_ruined().into()]
                .iter()
                .chain(params),
        );
        self.numbers.extend(self.metrics.iter().map(|&own| metrics.number(own)));
    }

    fn packed_rows(&self) -> impl Iterator<Item = &[f64]> {
        self.numbers.chunks_exact(LEADING_NUMBERS + self.params + self.metrics.len())
    }

    fn held_rows(&self) -> impl Iterator<Item = Row> {
        let with_ruin = [&self.metrics[..], &[Metric::Ruined]].concat();
        self.packed_rows().map(move |row| {
            let (params, values) = row[LEADING_NUMBERS..].split_at(self.params);
            let value = |metric| {
                self.metrics.iter().position(|&own| own == metric).map_or(row[2], |at| values[at])
            };
            Row::new(
                row[0] as u64,
                params.into(),
                Metrics::new(row[1] != 0.0, &with_ruin, value).only(&self.metrics),
            )
        })
    }

    fn sort(&mut self) {
        if let Some((rank, top)) = self.order {
            let mut best = Leaderboard::new(rank, top);
            self.held_rows().for_each(|row| best.push(row));
            self.numbers.clear();
            best.into_rows().iter().for_each(|row| self.push(row));
        } else if !self.packed_rows().is_sorted_by_key(|row| row[0]) {
            let mut rows: Vec<_> = self.packed_rows().collect();
            rows.sort_by_key(|row| row[0] as u64);
            self.numbers = rows.concat();
        }
    }
}
