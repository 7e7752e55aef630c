//! A replay and a validation, each with the study that its page is drawn from.

use std::path::PathBuf;
use std::sync::Arc;

use ladder::Metric;
use pyo3::prelude::*;

use crate::bars::{Buffer, buffer};
use crate::error::{failed, raised};
use crate::options::Options;
use crate::settings::Texts;
use crate::study::{Owning, figures};

/// A page's title, the code that repeats its run, that which replays its best row, and its notes.
#[derive(FromPyObject)]
pub(crate) struct About(String, String, Option<String>, Vec<String>);

impl About {
    pub(crate) fn get(&self) -> ladder_report::About {
        let about = ladder_report::About::new(&self.0).command(&self.1).notes(&self.3);
        self.2.iter().fold(about, ladder_report::About::replay_command)
    }
}

#[pyclass(frozen, module = "ladder._engine")]
pub(crate) struct Replay {
    pub(crate) study: Arc<Owning>,
    pub(crate) options: Options,
    pub(crate) replay: ladder::Replay,
}

/// The side, the entry's bar and price, the exit's, the return and the reason.
type TradeParts = (&'static str, usize, f64, usize, f64, f64, &'static str);

#[pymethods]
impl Replay {
    #[getter]
    fn params(&self) -> Vec<f64> {
        self.replay.params.clone()
    }

    /// Every metric, in the order of `metrics()`.
    #[getter]
    fn metrics(&self) -> Vec<f64> {
        figures(&self.replay.metrics, Metric::ALL).collect()
    }

    fn trades(&self) -> Vec<TradeParts> {
        let parts = |t: &ladder::Trade| {
            let (side, gain) = (t.side.name(), t.trade_return.unwrap_or(f64::NAN));
            (side, t.entry_bar, t.entry_price, t.exit_bar, t.exit_price, gain, t.reason.name())
        };
        self.replay.trades.iter().map(parts).collect()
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
    py.detach(|| ladder_cli::shared::write_page(&path, &inputs, page)).map_err(failed)
}
