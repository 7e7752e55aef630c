//! Checked bars: from a file, from a frame's columns, and to and from another process.

use std::path::PathBuf;
use std::sync::Arc;

use ladder::{Column, Loaded, ReadProgress, Reader, Settings, Symbol, Times, Universe};
use pyo3::prelude::*;

use crate::buffer::{Buffer, buffer, copied};
use crate::error::{InputError, raised};
use crate::frame::{self, Given};
use crate::options::Options;
use crate::owning::Prices;
use crate::settings::Texts;
use crate::watch::{Background, Watcher};

#[pyclass(frozen, module = "ladder._engine")]
pub(crate) struct Bars {
    pub(crate) prices: Prices,
    #[pyo3(get)]
    notes: Vec<String>,
    /// The symbols that rules read with `of`.
    others: Vec<(String, Arc<ladder::Bars>)>,
}

impl Bars {
    fn of(prices: Prices, notes: Vec<String>) -> Self {
        Self { prices, notes, others: Vec::new() }
    }

    /// A universe has its calendar.
    fn bars(&self) -> &ladder::Bars {
        self.prices.data().bars()
    }

    fn shared(&self) -> Arc<ladder::Bars> {
        if let Prices::Bars(bars) = &self.prices {
            Arc::clone(bars)
        } else {
            self.bars().clone().into()
        }
    }

    /// The settings of `texts`, with the other symbols' bars.
    pub(crate) fn settings(&self, texts: &Texts) -> PyResult<Settings> {
        Ok(self
            .others
            .iter()
            .fold(texts.settings()?, |all, (name, bars)| all.with_other(name, Arc::clone(bars))))
    }
}

#[pymethods]
impl Bars {
    /// The bars that [`columns`](Self::columns) and [`times`](Self::times) describe.
    #[new]
    fn new(
        columns: Vec<(String, Bound<PyAny>)>,
        times: Option<(Bound<PyAny>, Bound<PyAny>, bool)>,
    ) -> PyResult<Self> {
        let column =
            |(name, values): (String, Bound<PyAny>)| Ok(Column::new(name, copied(&values)?));
        let columns = columns.into_iter().map(column).collect::<PyResult<_>>()?;
        let times = match times {
            Some((ns, offsets, are_dates)) => {
                let times = Times::with_offsets(copied(&ns)?, copied(&offsets)?);
                Some(if are_dates { times.without_zone() } else { times })
            }
            None => None,
        };
        let bars = ladder::Bars::new(times, columns);
        let bars = bars.map_err(|error| InputError::new_err(error.to_string()))?;
        Ok(Self::of(Prices::Bars(bars.into()), Vec::new()))
    }

    /// A universe, if the settings need one, and otherwise one file's bars.
    #[staticmethod]
    fn of_files(
        py: Python,
        paths: Vec<PathBuf>,
        texts: Texts,
        options: Options,
        watcher: Watcher,
    ) -> PyResult<Self> {
        load(
            py,
            texts.settings()?,
            options,
            &watcher,
            move |reader, is_universe| match &paths[..] {
                [path] if !is_universe => reader.read(path).map(Self::from),
                _ => reader.read_universe(&paths).map(Self::from),
            },
        )
    }

    /// The same of a frame.
    #[staticmethod]
    fn of_frame(
        py: Python,
        name: String,
        columns: Vec<Given>,
        texts: Texts,
        options: Options,
        watcher: Watcher,
    ) -> PyResult<Self> {
        let columns = columns.into_iter().map(frame::column).collect::<PyResult<_>>()?;
        load(py, texts.settings()?, options, &watcher, move |reader, is_universe| match is_universe
        {
            true => reader.read_universe_columns(columns, &name).map(Self::from),
            false => reader.read_columns(columns, &name).map(Self::from),
        })
    }

    /// The universe of these names' bars.
    #[staticmethod]
    fn of_symbols(py: Python, symbols: Vec<(String, PyRef<Self>)>) -> PyResult<Self> {
        let symbols =
            Vec::from_iter(symbols.iter().map(|(name, own)| {
                Symbol::new(name, own.shared()).read_from(name, own.notes.clone())
            }));
        py.detach(|| Universe::new(symbols))
            .map(Self::from)
            .map_err(|error| raised(ladder::Error::from(error)))
    }

    /// Those of a universe, or else none.
    fn symbols(&self) -> Vec<(String, Self)> {
        let Prices::Universe(universe) = &self.prices else { return Vec::new() };
        universe
            .symbols()
            .iter()
            .map(|own| {
                (own.name.clone(), Self::of(Prices::Bars(Arc::clone(&own.bars)), Vec::new()))
            })
            .collect()
    }

    /// The same bars beside other symbols', whose notes follow their own.
    fn with_others(&self, others: Vec<(String, PyRef<Self>)>) -> Self {
        let notes = others
            .iter()
            .flat_map(|(name, own)| own.notes.iter().map(move |note| format!("{name}: {note}")));
        Self {
            prices: self.prices.clone(),
            notes: self.notes.iter().cloned().chain(notes).collect(),
            others: others.iter().map(|(name, own)| (name.clone(), own.shared())).collect(),
        }
    }

    fn others(&self) -> Vec<(String, Self)> {
        let alone = |bars| Self::of(Prices::Bars(Arc::clone(bars)), Vec::new());
        self.others.iter().map(|(name, bars)| (name.clone(), alone(bars))).collect()
    }

    fn __len__(&self) -> usize {
        self.bars().count()
    }

    /// Each column's name and f64 values, with NaN for one that is missing.
    fn columns<'py>(&self, py: Python<'py>) -> Vec<(String, Buffer<'py>)> {
        let values = |column: &Column| -> Vec<f64> {
            (0..self.bars().count()).map(|bar| column.get(bar).unwrap_or(f64::NAN)).collect()
        };
        let columns = self.bars().columns().iter();
        columns.map(|column| (column.name().into(), buffer(py, &values(column)))).collect()
    }

    /// Each bar's i64 nanoseconds since 1970, its source's i32 seconds ahead of UTC, and whether they are bare dates.
    fn times<'py>(&self, py: Python<'py>) -> Option<(Buffer<'py>, Buffer<'py>, bool)> {
        let times = self.bars().times()?;
        let offsets: Vec<_> =
            (0..self.bars().count()).map(|bar| times.offset_seconds(bar)).collect();
        Some((buffer(py, times.epoch_ns()), buffer(py, &offsets), times.are_dates()))
    }
}

fn load(
    py: Python,
    settings: Settings,
    options: Options,
    watcher: &Watcher,
    read: impl FnOnce(Reader, bool) -> Result<Bars, ladder::Error> + Send + 'static,
) -> PyResult<Bars> {
    let mut work = Background::start(move |watch| {
        let show = |progress: ReadProgress| watch.show(progress.done, progress.total.unwrap_or(0));
        read(options.reader(&settings).on_progress(&show), settings.needs_a_universe())
    })?;
    work.wait(py, watcher)?.map_err(raised)
}

impl From<Loaded> for Bars {
    fn from(loaded: Loaded) -> Self {
        Self::of(Prices::Bars(loaded.bars.into()), loaded.notes)
    }
}

/// Its notes are among those of its study.
impl From<Universe> for Bars {
    fn from(universe: Universe) -> Self {
        Self::of(Prices::Universe(universe.into()), Vec::new())
    }
}
