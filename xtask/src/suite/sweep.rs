//! A sweep on M6 that has passed the gate, and its clock.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use ladder::{Bars, Engine, Key, Row, RunOptions, Settings, Study};

use crate::timing::{RUNS, Samples};

/// Rows of a sweep that the reference works out again. It takes up to a second for each.
pub(super) const GATED_ROWS: usize = 4;
/// A short sweep is timed again until this has passed, so that one hiccup cannot take all its runs.
const LEAST_SECONDS: f64 = 0.25;

/// A sweep, and the rows that each timed run must repeat.
#[derive(Clone)]
pub(super) struct Sweep<'a> {
    pub(super) bars: &'a Bars,
    pub(super) settings: Settings,
    pub(super) threads: NonZeroUsize,
    pub(super) rows: Vec<Row>,
}

impl<'a> Sweep<'a> {
    /// Runs it once, and holds up to `gated_rows` from all over its result against the reference.
    pub(super) fn gated(
        bars: &'a Bars,
        settings: Settings,
        threads: NonZeroUsize,
        gated_rows: usize,
    ) -> Result<Self> {
        let rows = Self::rows(bars, &settings, threads)?;
        let study = Study::new(bars, &settings)?;
        // An odd stride, so that the inner parameters vary too.
        let stride = rows.len().div_ceil(gated_rows) | 1;
        let picked: Vec<&Row> = rows.iter().step_by(stride).collect();
        let points: Vec<Vec<f64>> = picked.iter().map(|row| row.params.clone()).collect();
        let wanted = study.evaluate(&points, &RunOptions::new().engine(Engine::Reference))?;
        for (row, want) in picked.iter().zip(wanted) {
            if let Some(fault) =
                ladder_cases::agreement::metric_mismatch(&want, &row.metrics, study.metrics())
            {
                bail!("M6 failed the gate at {:?}: {fault}", row.params);
            }
        }
        Ok(Self { bars, settings, threads, rows })
    }

    /// From the settings' text to the last row.
    pub(super) fn rows(
        bars: &Bars,
        settings: &Settings,
        threads: NonZeroUsize,
    ) -> Result<Vec<Row>> {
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

    /// The whole grid's rows in grid order, even under `top`.
    pub(super) fn every_row(&self) -> Result<Vec<Row>> {
        if self.settings.get(Key::Top).is_none() {
            return Ok(self.rows.clone());
        }
        Self::rows(self.bars, &self.settings.clone().without(Key::Top), self.threads)
    }

    /// Adds one run to `samples`.
    pub(super) fn time(&self, samples: &mut Samples) -> Result<()> {
        let rows = samples.time(|| Self::rows(self.bars, &self.settings, self.threads))?;
        ensure!(rows == self.rows, "a timed run did not repeat the rows that passed the gate");
        Ok(())
    }
}

/// Whether a sweep has been timed often enough, and for long enough.
pub(super) fn is_enough(samples: &Samples) -> bool {
    samples.0.len() >= RUNS && samples.0.iter().sum::<f64>() >= LEAST_SECONDS
}
