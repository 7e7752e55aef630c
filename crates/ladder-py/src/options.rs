//! How a study is run.

use std::num::NonZeroUsize;

use ladder::{Engine, Reader, RunOptions, Settings};
use pyo3::prelude::*;

use crate::error::InputError;

/// The keywords that choose what does the work.
#[pyclass(frozen, from_py_object, module = "ladder._engine")]
#[derive(Clone)]
pub(crate) struct Options {
    engine: Engine,
    threads: Option<NonZeroUsize>,
    device: Option<String>,
    f32_metrics: bool,
}

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (*, engine = None, threads = None, device = None, f32_metrics = false))]
    fn new(
        engine: Option<&str>,
        threads: Option<i64>,
        device: Option<String>,
        f32_metrics: bool,
    ) -> PyResult<Self> {
        let count = |threads: i64| {
            usize::try_from(threads).ok().and_then(NonZeroUsize::new).ok_or_else(|| {
                InputError::new_err(format!("`threads` must be 1 or more, and is {threads}"))
            })
        };
        Ok(Self {
            engine: engine.map_or(Ok(Engine::default()), engine_named)?,
            threads: threads.map(count).transpose()?,
            device,
            f32_metrics,
        })
    }
}

impl Options {
    pub(crate) fn reader<'a>(&self, settings: &'a Settings) -> Reader<'a> {
        let reader = Reader::new(settings);
        self.threads.map_or(reader, |threads| reader.threads(threads))
    }

    pub(crate) fn get(&self) -> RunOptions<'_> {
        let options = RunOptions::new().engine(self.engine).f32_metrics(self.f32_metrics);
        let options = self.device.as_deref().map_or(options, |device| options.device(device));
        self.threads.map_or(options, |threads| options.threads(threads))
    }
}

/// Each GPU's name, backend and kind.
#[pyfunction]
pub(crate) fn devices(py: Python) -> Vec<(String, String, &'static str)> {
    let devices = py.detach(ladder::devices).into_iter();
    devices.map(|device| (device.name, device.backend, device.kind)).collect()
}

fn engine_named(name: &str) -> PyResult<Engine> {
    Engine::ALL.iter().copied().find(|engine| engine.name() == name).ok_or_else(|| {
        let names: Vec<_> = Engine::ALL.iter().map(|engine| engine.name()).collect();
        InputError::new_err(format!("unknown engine `{name}`: it is one of {}", names.join(", ")))
    })
}
