//! A study that owns its bars.

use std::sync::Arc;

use ladder::{Metric, Metrics};
use pyo3::prelude::*;

use crate::bars::{Bars, Buffer, buffer};
use crate::error::raised;
use crate::options::Options;
use crate::results::{Replay, Validation};
use crate::settings::Texts;
use crate::tally::Tally;
use crate::watch::{Job, Watcher};

/// Up to this many bars × points take some milliseconds, so Ctrl-C can wait for them.
const MOST_UNWATCHED_BAR_POINTS: usize = 1 << 20;

type Borrowing<'a> = ladder::Study<'a>;

self_cell::self_cell! {
    pub(crate) struct Owning {
        owner: Arc<ladder::Bars>,
        #[covariant]
        dependent: Borrowing,
    }
}

#[pyclass(frozen, module = "ladder._engine")]
pub(crate) struct Study(pub(crate) Arc<Owning>);

#[pymethods]
impl Study {
    #[new]
    #[pyo3(signature = (bars, texts, cache_bytes = 0))]
    fn new(py: Python, bars: &Bars, texts: Texts, cache_bytes: usize) -> PyResult<Self> {
        let settings = texts.settings()?;
        Self::build(py, bars, |bars| {
            let study = ladder::Study::new(bars, &settings)?;
            Ok(if cache_bytes > 0 { study.with_cache(cache_bytes) } else { study })
        })
    }

    /// The study that `ladder replay` makes of these settings.
    #[staticmethod]
    fn for_replay(py: Python, bars: &Bars, texts: Texts, keeps_where: bool) -> PyResult<Self> {
        let settings = texts.settings()?;
        Self::build(py, bars, |bars| ladder_cli::shared::replay_study(bars, &settings, keeps_where))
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

    /// The names of a row's columns: the parameters', then the metrics'.
    #[getter]
    fn headings(&self) -> Vec<String> {
        ladder_cli::shared::headings(self.get())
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
        let rows = if points.len().saturating_mul(study.range().end) <= MOST_UNWATCHED_BAR_POINTS {
            py.detach(|| study.evaluate(&points, &options.get()))
        } else {
            self.start(options, move |study, options| study.evaluate(&points, &options))?
                .wait(py, &watcher)?
        };
        let rows = rows.map_err(raised)?;
        let values: Vec<f64> = given
            .into_iter()
            .zip(&rows)
            .flat_map(|(point, row)| point.into_iter().chain(figures(row, study.metrics())))
            .collect();
        Ok(buffer(py, &values))
    }

    /// The rows, and the exception that cut them short if one did.
    fn sweep(
        &self,
        py: Python,
        ranked: bool,
        surveyed: bool,
        options: Options,
        watcher: Watcher,
    ) -> PyResult<(Tally, Option<PyErr>)> {
        let tally = Tally::new(self, ranked, surveyed);
        let mut job = self.start(options, |_, options| tally.swept(options))?;
        let (tally, interruption) = job.wind_down(py, &watcher)?;
        match (tally, interruption) {
            (Ok(tally), interruption) => Ok((tally, interruption)),
            (Err(error), interruption) => Err(interruption.unwrap_or_else(|| raised(error))),
        }
    }

    /// The one point of the grid.
    fn replay(&self, py: Python, options: Options) -> PyResult<Replay> {
        let mut job = self.start(options.clone(), |study, options| {
            study.replay(&study.only_point()?, &options)
        })?;
        let replay = job.wait(py, &None)?.map_err(raised)?;
        Ok(Replay { study: Arc::clone(&self.0), options, replay })
    }

    fn validate(&self, py: Python, options: Options, watcher: Watcher) -> PyResult<Validation> {
        let mut job = self.start(options, |study, options| study.validate(&options))?;
        let validation = job.wait(py, &watcher)?.map_err(raised)?;
        Ok(Validation { study: Arc::clone(&self.0), validation })
    }
}

impl Study {
    fn build(
        py: Python,
        bars: &Bars,
        make: impl for<'a> FnOnce(&'a ladder::Bars) -> Result<Borrowing<'a>, ladder::Error> + Send,
    ) -> PyResult<Self> {
        let bars = Arc::clone(&bars.bars);
        let study = py.detach(|| Owning::try_new(bars, |bars| make(bars)));
        Ok(Self(Arc::new(study.map_err(raised)?)))
    }

    pub(crate) fn get(&self) -> &ladder::Study<'_> {
        self.0.borrow_dependent()
    }

    fn start<T: Send + 'static>(
        &self,
        options: Options,
        work: impl FnOnce(&ladder::Study, ladder::RunOptions) -> T + Send + 'static,
    ) -> PyResult<Job<T>> {
        let study = Arc::clone(&self.0);
        Job::start(move |watch| {
            watch.over(&options, |options| work(study.borrow_dependent(), options))
        })
    }
}

/// The `wanted` metrics, with NaN for one that has no value.
pub(crate) fn figures(metrics: &Metrics, wanted: &[Metric]) -> impl Iterator<Item = f64> {
    wanted.iter().map(|&metric| metrics.get(metric).unwrap_or(f64::NAN))
}
