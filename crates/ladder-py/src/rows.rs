//! A sweep's rows, from this process or merged from the slices that others ran.

use std::sync::{Arc, Mutex, PoisonError};

use ladder::{Columns, Part, Row, RunOptions, Slice};
use ladder_report::Survey;
use pyo3::prelude::*;

use crate::buffer::{Buffer, buffer};
use crate::error::{RunError, raised};
use crate::owning::Owning;
use crate::results::About;

/// Each row's parameters and then its metrics, with NaN for one that has no value.
pub(crate) fn matrix(study: &ladder::Study, rows: impl Iterator<Item = Row>) -> Vec<f64> {
    let (columns, mut numbers) = (columns(study), Vec::new());
    rows.for_each(|row| {
        numbers.extend(columns.values(&row).map(|cell| cell.number().unwrap_or(f64::NAN)))
    });
    numbers
}

pub(crate) fn columns(study: &ladder::Study) -> Columns<'static, Row> {
    Row::columns(Columns::default(), study.settings(), study.metrics())
}

/// Some slices of a study, each as JSON.
#[pyclass(module = "ladder._engine")]
pub(crate) struct Slices(pub(crate) Box<dyn Iterator<Item = Slice> + Send + Sync>);

#[pymethods]
impl Slices {
    fn __iter__(own: PyRef<Self>) -> PyRef<Self> {
        own
    }

    fn __next__(&mut self) -> Option<String> {
        self.0.next().map(|slice| serde_json::json!(slice).to_string())
    }
}

#[pyclass(module = "ladder._engine")]
pub(crate) struct Rows {
    study: Arc<Owning>,
    part: Part,
    /// What a report needs of every row.
    survey: Mutex<Option<Survey>>,
}

impl Rows {
    /// No rows yet. If `surveyed`, it can make a page, and must be given every row.
    pub(crate) fn new(owning: &Arc<Owning>, ranked: bool, surveyed: bool) -> Self {
        let study = owning.borrow_dependent();
        let survey = Mutex::new(surveyed.then(|| Survey::new(study)));
        Self { study: Arc::clone(owning), part: Part::new(study, ranked), survey }
    }

    /// Runs the sweep here.
    pub(crate) fn swept(
        mut self,
        ranked: bool,
        options: RunOptions,
    ) -> Result<Self, ladder::Error> {
        let survey = &*self.survey.get_mut().unwrap_or_else(PoisonError::into_inner);
        let add = |row: &Row| survey.iter().for_each(|survey| survey.add(row));
        let options = if survey.is_some() { options.on_row(&add) } else { options };
        self.part = self.study.borrow_dependent().part(ranked, &options)?;
        Ok(self)
    }
}

#[pymethods]
impl Rows {
    /// How it went, as the command's JSON has it, and the engine's notes.
    fn run(&self) -> (String, Vec<String>) {
        (serde_json::json!(self.part.run).to_string(), self.part.run.notes.clone())
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.part.to_bytes()
    }

    /// Takes in the bytes of other rows.
    fn merge(&mut self, py: Python, bytes: &[u8]) -> PyResult<()> {
        py.detach(|| {
            let mut other = Part::from_bytes(bytes)
                .ok_or_else(|| RunError::new_err("a worker's rows are damaged"))?;
            self.part.merge(&other).map_err(raised)?;
            if let Some(survey) = self.survey.get_mut().unwrap_or_else(PoisonError::into_inner) {
                other.rows().for_each(|row| survey.add(&row));
            }
            Ok(())
        })
    }

    /// Says how the slices ran as a whole, since they ran side by side.
    fn finish(&mut self, threads: usize, seconds: f64, partial: bool) {
        let run = &mut self.part.run;
        (run.threads, run.seconds, run.partial) = (threads, seconds, partial);
    }

    /// The rows: best first if they are ranked, and otherwise in grid order.
    fn matrix<'py>(&mut self, py: Python<'py>) -> Buffer<'py> {
        buffer(py, &py.detach(|| matrix(self.study.borrow_dependent(), self.part.rows())))
    }

    /// The report, which can be made once. `about` is called with the best row's parameters.
    fn page(&mut self, py: Python, about: Bound<PyAny>) -> PyResult<String> {
        let survey = self.survey.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        let survey = survey.ok_or_else(|| RunError::new_err("this sweep has no report"))?;
        let about: About = about.call1((survey.best().map(|row| row.params),))?.extract()?;
        let (study, run) = (self.study.borrow_dependent(), &self.part.run);
        py.detach(|| ladder_report::sweep(&about.get(), study, survey, run)).map_err(raised)
    }
}
