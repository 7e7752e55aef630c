//! A study, and the ways to run it.

use std::sync::Arc;

use ladder::Row;
use pyo3::prelude::*;

use crate::bars::Bars;
use crate::buffer::{Buffer, buffer};
use crate::error::{RunError, raised};
use crate::options::Options;
use crate::owning::Owning;
use crate::results::{Replay, Validation, schema};
use crate::rows::{self, Rows, Slices};
use crate::settings::Texts;
use crate::watch::{Background, Watcher};

/// Up to this many bars × points take some milliseconds, so Ctrl-C can wait for them.
const MOST_UNWATCHED_BAR_POINTS: usize = 1 << 20;

#[pyclass(frozen, module = "ladder._engine")]
pub(crate) struct Study(pub(crate) Arc<Owning>);

#[pymethods]
impl Study {
    #[new]
    #[pyo3(signature = (bars, texts, cache_bytes = 0))]
    fn new(py: Python, bars: &Bars, texts: Texts, cache_bytes: usize) -> PyResult<Self> {
        let settings = bars.settings(&texts)?;
        Self::build(py, bars, |bars| {
            let study = ladder::Study::of(bars, &settings)?;
            Ok(if cache_bytes > 0 { study.with_cache(cache_bytes) } else { study })
        })
    }

    /// The study that `ladder replay` makes of these settings.
    #[staticmethod]
    fn for_replay(py: Python, bars: &Bars, texts: Texts, keeps_where: bool) -> PyResult<Self> {
        let settings = bars.settings(&texts)?;
        Self::build(py, bars, |bars| ladder::Study::of_replay(bars, &settings, keeps_where))
    }

    /// The study of one of the [`slices`](Self::slices) of these settings.
    #[staticmethod]
    fn of_slice(py: Python, bars: &Bars, texts: Texts, slice: &str) -> PyResult<Self> {
        let slice =
            serde_json::from_str(slice).map_err(|error| RunError::new_err(error.to_string()))?;
        let settings = bars.settings(&texts)?;
        Self::build(py, bars, |bars| Ok(ladder::Study::of(bars, &settings)?.with_slice(slice)))
    }

    #[getter]
    fn texts(&self) -> Texts {
        Texts::of(self.get().settings())
    }

    #[getter]
    fn notes(&self) -> &[String] {
        self.get().notes()
    }

    #[getter]
    fn metrics(&self) -> Vec<&'static str> {
        self.get().metrics().iter().map(|metric| metric.name()).collect()
    }

    /// The heading and type of each of a row's columns: the parameters, then the metrics.
    #[getter]
    fn columns(&self) -> Vec<(String, &'static str)> {
        schema(&rows::columns(self.get()))
    }

    #[getter]
    fn most_points(&self) -> u64 {
        self.get().most_points()
    }

    /// Each parameter's number of values, and the first of them.
    #[getter]
    fn axes(&self) -> Vec<(u64, Option<f64>)> {
        self.get().axes().iter().map(|axis| (axis.count(), axis.value(0))).collect()
    }

    #[getter]
    fn cache_bytes(&self) -> usize {
        self.get().cache_bytes()
    }

    /// Each point's values and then its metrics, as f64, with NaN for one that has no value.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        points: Vec<Vec<f64>>,
        options: Options,
        watcher: Watcher,
    ) -> PyResult<Buffer<'py>> {
        let study = self.get();
        let given = points.clone();
        let rows = if points.len().saturating_mul(study.range().end * study.symbols().len().max(1))
            <= MOST_UNWATCHED_BAR_POINTS
        {
            py.detach(|| study.evaluate(&points, &options.get()))
        } else {
            self.start(options, move |study, options| study.evaluate(&points, &options))?
                .wait(py, &watcher)?
        };
        let rows = given.into_iter().zip(rows.map_err(raised)?);
        Ok(buffer(py, &rows::matrix(study, rows.map(|(point, found)| Row::new(0, point, found)))))
    }

    fn slices(&self, py: Python, count: u64, options: Options) -> PyResult<Slices> {
        let mut work = self.start(options, move |study, options| study.slices(count, &options))?;
        Ok(Slices(Box::new(work.wait(py, &None)?.map_err(raised)?)))
    }

    /// No rows yet, for those of slices to be merged into.
    fn no_rows(&self, ranked: bool, surveyed: bool) -> Rows {
        Rows::new(&self.0, ranked, surveyed)
    }

    /// The rows, and the exception that cut them short if one did.
    fn sweep(
        &self,
        py: Python,
        ranked: bool,
        surveyed: bool,
        options: Options,
        watcher: Watcher,
    ) -> PyResult<(Rows, Option<PyErr>)> {
        let rows = self.no_rows(ranked, surveyed);
        let mut work = self.start(options, move |_, options| rows.swept(ranked, options))?;
        let (rows, interruption) = work.wind_down(py, &watcher)?;
        match (rows, interruption) {
            (Ok(rows), interruption) => Ok((rows, interruption)),
            (Err(error), interruption) => Err(interruption.unwrap_or_else(|| raised(error))),
        }
    }

    /// The one point of the grid.
    fn replay(&self, py: Python, options: Options) -> PyResult<Replay> {
        let mut work = self.start(options.clone(), |study, options| {
            study.replay(&study.only_point()?, &options)
        })?;
        let replay = work.wait(py, &None)?.map_err(raised)?;
        Ok(Replay { study: Arc::clone(&self.0), options, replay })
    }

    fn validate(&self, py: Python, options: Options, watcher: Watcher) -> PyResult<Validation> {
        let mut work = self.start(options, |study, options| study.validate(&options))?;
        let validation = work.wait(py, &watcher)?.map_err(raised)?;
        Ok(Validation { study: Arc::clone(&self.0), validation })
    }
}

impl Study {
    fn build(
        py: Python,
        bars: &Bars,
        make: impl for<'a> FnOnce(ladder::Data<'a>) -> Result<ladder::Study<'a>, ladder::Error> + Send,
    ) -> PyResult<Self> {
        let prices = bars.prices.clone();
        let study = py.detach(|| Owning::try_new(prices, |prices| make(prices.data())));
        Ok(Self(Arc::new(study.map_err(raised)?)))
    }

    pub(crate) fn get(&self) -> &ladder::Study<'_> {
        self.0.borrow_dependent()
    }

    fn start<T: Send + 'static>(
        &self,
        options: Options,
        work: impl FnOnce(&ladder::Study, ladder::RunOptions) -> T + Send + 'static,
    ) -> PyResult<Background<T>> {
        let study = Arc::clone(&self.0);
        Background::start(move |watch| {
            watch.over(&options, |options| work(study.borrow_dependent(), options))
        })
    }
}
