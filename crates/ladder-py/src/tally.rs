//! A sweep's rows, from this process or merged from the slices that others ran.
//!
//! Rows travel as a matrix of f64. Each has its index in the grid, 1 if it held a position, its
//! parameters, the metrics asked for, and last the ranking metric if it was not one of them.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use ladder::{Key, Leaderboard, Metric, Metrics, Row, Run, RunOptions};
use ladder_report::Survey;
use pyo3::prelude::*;

use crate::bars::{Buffer, buffer, copied};
use crate::error::{RunError, raised};
use crate::options::engine_named;
use crate::results::About;
use crate::study::{Owning, Study, figures};

#[pyclass(module = "ladder._engine")]
pub(crate) struct Tally {
    study: Arc<Owning>,
    metrics: Vec<Metric>,
    /// The rows that are ranked, where they are. The others are in `matrix`, as they came.
    board: Option<Leaderboard>,
    matrix: Vec<f64>,
    survey: Mutex<Option<Surveyed>>,
    run: Option<Run>,
}

/// What a report needs of every row.
struct Surveyed {
    survey: Survey,
    best: RefCell<Leaderboard>,
}

impl Surveyed {
    fn new(study: &ladder::Study) -> Self {
        Self { survey: Survey::new(study), best: Leaderboard::new(study.rank(), Some(1)).into() }
    }

    fn add(&self, row: &Row) {
        self.survey.add(row);
        self.best.borrow_mut().push(row.clone());
    }
}

#[pymethods]
impl Tally {
    /// No rows yet. If `surveyed`, it can make a page, and must be given every row.
    #[new]
    pub(crate) fn new(study: &Study, ranked: bool, surveyed: bool) -> Self {
        let (owning, study) = (Arc::clone(&study.0), study.get());
        let top = study.settings().get(Key::Top).and_then(|top| top.trim().parse().ok());
        Self {
            study: owning,
            metrics: study.ranked_metrics(),
            board: ranked.then(|| Leaderboard::new(study.rank(), top)),
            matrix: Vec::new(),
            survey: Mutex::new(surveyed.then(|| Surveyed::new(study))),
            run: None,
        }
    }

    #[getter]
    fn width(&self) -> usize {
        2 + self.study.borrow_dependent().param_names().len() + self.metrics.len()
    }

    /// How it went, as the command's JSON has it, and the engine's notes.
    fn run(&self) -> Option<(String, Vec<String>)> {
        self.run.as_ref().map(|run| (ladder_cli::shared::run_json(run), run.notes.clone()))
    }

    /// Takes in another tally's rows.
    fn merge(&mut self, matrix: Bound<PyAny>) -> PyResult<()> {
        let (values, width) = (copied::<f64>(&matrix)?, self.width());
        if !values.len().is_multiple_of(width) {
            return Err(RunError::new_err("a worker's rows are not of this sweep"));
        }
        matrix.py().detach(|| {
            let survey = self.survey.get_mut().unwrap_or_else(PoisonError::into_inner);
            if self.board.is_none() {
                self.matrix.extend(&values);
            }
            for row in values.chunks_exact(width).map(|row| unpack(row, &self.metrics)) {
                survey.iter().for_each(|survey| survey.add(&row));
                if let Some(board) = &mut self.board {
                    board.push(row);
                }
            }
        });
        Ok(())
    }

    /// Says how the merged slices ran.
    fn finish(
        &mut self,
        engine: &str,
        threads: usize,
        points: u64,
        seconds: f64,
        partial: bool,
        notes: Vec<String>,
    ) -> PyResult<()> {
        let mut run = Run::new(engine_named(engine)?, threads, points, seconds, partial);
        run.notes = notes;
        self.run = Some(run);
        Ok(())
    }

    /// Hands over the rows: best first if they are ranked, and otherwise as they came.
    fn take<'py>(&mut self, py: Python<'py>) -> Buffer<'py> {
        let matrix = py.detach(|| {
            let mut matrix = std::mem::take(&mut self.matrix);
            for row in self.board.take().map(Leaderboard::into_rows).unwrap_or_default() {
                pack(&row, &self.metrics, &mut matrix);
            }
            matrix
        });
        buffer(py, &matrix)
    }

    /// The report, which can be made once. `about` is called with the best row's parameters.
    fn page(&mut self, py: Python, about: Bound<PyAny>) -> PyResult<String> {
        let survey = self.survey.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        let (Surveyed { survey, best }, run) = survey
            .zip(self.run.clone())
            .ok_or_else(|| RunError::new_err("this sweep has no report"))?;
        let best = best.into_inner().into_rows().pop().map(|row| row.params);
        let about: About = about.call1((best,))?.extract()?;
        let study = self.study.borrow_dependent();
        py.detach(|| ladder_report::sweep(&about.get(), study, survey, &run)).map_err(raised)
    }
}

impl Tally {
    /// Runs the sweep here.
    pub(crate) fn swept(mut self, options: RunOptions) -> Result<Self, ladder::Error> {
        let survey = &*self.survey.get_mut().unwrap_or_else(PoisonError::into_inner);
        let add = |row: &Row| survey.iter().for_each(|survey| survey.add(row));
        let options = if survey.is_some() { options.on_row(&add) } else { options };
        let study = self.study.borrow_dependent();
        let mut keep = |row: Row| pack(&row, &self.metrics, &mut self.matrix);
        self.run = Some(match self.board.take() {
            Some(_) => {
                let (rows, run) = study.ranked(&options)?;
                rows.into_iter().for_each(keep);
                run
            }
            None => study.stream(&options, |row| {
                keep(row);
                ControlFlow::Continue(())
            })?,
        });
        Ok(self)
    }
}

fn pack(row: &Row, metrics: &[Metric], matrix: &mut Vec<f64>) {
    // A grid has at most 10^12 points, so an index is exact.
    matrix.extend([row.index as f64, row.metrics.held_a_position().into()]);
    matrix.extend(row.params.iter().copied().chain(figures(&row.metrics, metrics)));
}

fn unpack(row: &[f64], metrics: &[Metric]) -> Row {
    let (params, values) = row[2..].split_at(row.len() - 2 - metrics.len());
    let value =
        |metric| metrics.iter().position(|&m| m == metric).map_or(f64::NAN, |at| values[at]);
    Row::new(row[0] as u64, params.to_vec(), Metrics::new(row[1] != 0.0, metrics, value))
}
