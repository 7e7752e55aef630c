//! A replay and a validation, each with the study that its page is drawn from.

use std::path::PathBuf;
use std::sync::Arc;

use ladder::{Columns, Contribution, Metric, Next, OutFile, Type, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::buffer::{Buffer, buffer};
use crate::error::raised;
use crate::frame::NOT_A_TIME;
use crate::options::Options;
use crate::owning::Owning;
use crate::settings::Texts;

/// Each column's heading, and the type that pandas holds it in.
pub(crate) fn schema<T>(columns: &Columns<T>) -> Vec<(String, &'static str)> {
    let types = columns.fields().iter().map(|field| match field.unit.stored_as() {
        Type::Float => "float64",
        Type::Integer => "int64",
        Type::Boolean => "bool",
        Type::Text => "str",
        Type::Time => "datetime64[ns]",
    });
    columns.headings().into_iter().zip(types).collect()
}

/// Each column's heading and type, and its cells.
type Table = Vec<((String, &'static str), Vec<Py<PyAny>>)>;

fn table<T>(py: Python, columns: &Columns<T>, rows: &[T]) -> PyResult<Table> {
    let cells = columns.fields().iter().map(|field| {
        let cell = |row| match field.value(row) {
            Value::Text(text) => text.into_py_any(py),
            Value::Integer(whole) | Value::Time(whole) => whole.into_py_any(py),
            Value::Null if field.unit.stored_as() == Type::Time => NOT_A_TIME.into_py_any(py),
            other => other.number().unwrap_or(f64::NAN).into_py_any(py),
        };
        rows.iter().map(cell).collect::<PyResult<_>>()
    });
    schema(columns).into_iter().zip(cells).map(|(column, cells)| Ok((column, cells?))).collect()
}

/// A page's title, the code that repeats its run, that which replays its best row, its notes, and the pieces of the
/// code that replays any point.
#[derive(FromPyObject)]
pub(crate) struct About(String, String, Option<String>, Vec<String>, Vec<String>);

impl About {
    pub(crate) fn get(&self) -> ladder_report::About {
        let about = ladder_report::About::new(&self.0)
            .command(&self.1)
            .notes(&self.3)
            .replay_pieces(self.4.clone());
        self.2.iter().fold(about, ladder_report::About::replay_command)
    }
}

#[pyclass(frozen, module = "ladder._engine")]
pub(crate) struct Replay {
    pub(crate) study: Arc<Owning>,
    pub(crate) options: Options,
    pub(crate) replay: ladder::Replay,
}

#[pymethods]
impl Replay {
    #[getter]
    fn params(&self) -> Vec<f64> {
        self.replay.params.clone()
    }

    /// Every metric, in the order of `metrics()`.
    #[getter]
    fn metrics(&self) -> Vec<Option<f64>> {
        Metric::ALL.iter().map(|&metric| self.replay.metrics.get(metric)).collect()
    }

    #[getter]
    fn open_return(&self) -> Option<f64> {
        self.replay.open_return()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.replay.notes(Metric::ALL)
    }

    fn trades(&self, py: Python) -> PyResult<Table> {
        table(py, &self.study.borrow_dependent().trade_columns(), &self.replay.trades)
    }

    fn symbols(&self, py: Python) -> PyResult<Table> {
        table(py, &Contribution::columns(), &self.replay.symbols)
    }

    /// What stands after the last close, as a list in JSON.
    fn next(&self, py: Python) -> PyResult<String> {
        let study = self.study.borrow_dependent();
        let all = py
            .detach(|| study.next_orders(&self.replay.params, &self.options.get()))
            .map_err(raised)?;
        let columns = Next::columns(study, &all);
        Ok(serde_json::json!(Vec::from_iter(all.iter().map(|own| columns.record(own)))).to_string())
    }

    /// Each column of the bars but for the time, with its cells as f64.
    fn bars<'py>(&self, py: Python<'py>) -> PyResult<Vec<((String, &'static str), Buffer<'py>)>> {
        let study = self.study.borrow_dependent();
        let listed = py.detach(|| {
            let columns = study.bar_columns(&self.replay.params, &self.options.get())?;
            let numbers = schema(&columns)
                .into_iter()
                .zip(columns.fields())
                .filter(|(_, field)| field.unit.stored_as() != Type::Time);
            Ok::<_, ladder::Error>(Vec::from_iter(numbers.map(|(column, field)| {
                (
                    column,
                    Vec::from_iter(
                        study.range().map(|bar| field.value(&bar).number().unwrap_or(f64::NAN)),
                    ),
                )
            })))
        });
        Ok(listed
            .map_err(raised)?
            .into_iter()
            .map(|(column, cells)| (column, buffer(py, &cells)))
            .collect())
    }

    /// The range's first bar, and the logarithm of equity at each of its closes.
    fn log_equity<'py>(&self, py: Python<'py>) -> PyResult<(usize, Buffer<'py>)> {
        let study = self.study.borrow_dependent();
        let curve = py.detach(|| study.log_equity(&self.replay.params, &self.options.get()));
        Ok((study.range().start, buffer(py, &curve.map_err(raised)?)))
    }

    fn page(&self, py: Python, about: About) -> PyResult<String> {
        let study = self.study.borrow_dependent();
        py.detach(|| ladder_report::replay(&about.get(), study, &self.replay)).map_err(raised)
    }
}

#[pyclass(frozen, module = "ladder._engine")]
pub(crate) struct Validation {
    pub(crate) study: Arc<Owning>,
    pub(crate) validation: ladder::Validation,
}

#[pymethods]
impl Validation {
    #[getter]
    fn texts(&self) -> Texts {
        Texts::of(&self.validation.settings)
    }

    #[getter]
    fn notes(&self) -> &[String] {
        &self.validation.run.notes
    }

    /// The winner's parameters.
    #[getter]
    fn best(&self) -> Option<Vec<f64>> {
        self.validation.winner.as_ref().map(|row| row.params.clone())
    }

    /// The members that `ladder validate` adds to its JSON.
    fn json(&self) -> String {
        serde_json::json!(self.validation).to_string()
    }

    /// The first bar of the walk-forward run, and its equity at each close.
    fn equity<'py>(&self, py: Python<'py>) -> Option<(usize, Buffer<'py>)> {
        let walk = self.validation.walk_forward.as_ref()?;
        Some((walk.first_bar, buffer(py, &walk.equity)))
    }

    fn page(&self, py: Python, about: About) -> String {
        let study = self.study.borrow_dependent();
        py.detach(|| ladder_report::validation(&about.get(), study, &self.validation))
    }
}

/// Writes a report whole or not at all. Without a `page`, it only finds out whether it could.
#[pyfunction]
pub(crate) fn write_page(
    py: Python,
    path: PathBuf,
    inputs: Vec<PathBuf>,
    page: Option<&str>,
) -> PyResult<()> {
    let write = || {
        let inputs = inputs.iter().map(PathBuf::as_path);
        let mut file = OutFile::create("--report", &path, ladder_report::ENDINGS, inputs)?;
        let Some(page) = page else { return Ok(()) };
        file.write(|out| out.write_all(page.as_bytes()))?;
        file.commit()
    };
    py.detach(write).map_err(raised)
}
