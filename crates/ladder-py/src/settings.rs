//! Settings as four lists of names and texts: the flags, the lets, the parameters, and the other symbols' paths.
//! A symbol that came as a frame has an empty one.

use std::path::PathBuf;

use ladder::{Key, Metric, Settings};
use pyo3::prelude::*;

use crate::error::{InputError, raised};

type Pairs = Vec<(String, String)>;

#[derive(FromPyObject, IntoPyObject)]
pub(crate) struct Texts(Pairs, Pairs, Pairs, Pairs);

impl Texts {
    pub(crate) fn of(settings: &Settings) -> Self {
        let owned = |(name, text): (&str, &str)| (name.into(), text.into());
        Self(
            settings.iter().map(|(key, text)| owned((key.name(), text))).collect(),
            settings.lets().map(owned).collect(),
            settings.params().map(owned).collect(),
            settings.others().iter().map(|other| (other.name.clone(), other.path_text())).collect(),
        )
    }

    pub(crate) fn settings(&self) -> PyResult<Settings> {
        let mut settings = Settings::new();
        for (name, text) in &self.0 {
            let key = Key::named(name)
                .ok_or_else(|| InputError::new_err(format!("unknown setting `{name}`")))?;
            settings = settings.with(key, text);
        }
        let settings = self.1.iter().fold(settings, |all, (name, text)| all.with_let(name, text));
        let files = self.3.iter().filter(|(_, path)| !path.is_empty());
        let settings = files.fold(settings, |all, (name, path)| all.with_other_file(name, path));
        Ok(self.2.iter().fold(settings, |all, (name, text)| all.with_param(name, text)))
    }
}

/// The name of every setting.
#[pyfunction]
pub(crate) fn keys() -> Vec<&'static str> {
    Key::ALL.iter().map(|key| key.name()).collect()
}

/// The name of every metric.
#[pyfunction]
pub(crate) fn metrics() -> Vec<&'static str> {
    Metric::ALL.iter().map(|metric| metric.name()).collect()
}

/// The settings of a built-in strategy.
#[pyfunction]
pub(crate) fn preset(name: &str) -> PyResult<Texts> {
    Ok(Texts::of(&Settings::preset(name).map_err(raised)?))
}

/// The settings of a strategy file.
#[pyfunction]
pub(crate) fn strategy_file(path: PathBuf) -> PyResult<Texts> {
    Ok(Texts::of(&Settings::from_file(path).map_err(raised)?))
}

/// The names of the columns that only some rows have, beside the metrics.
#[pyfunction]
pub(crate) fn extra_metrics() -> [&'static str; 3] {
    [Metric::Symbols, Metric::Profitable, Metric::Score].map(Metric::name)
}

/// The settings by which another symbol is read.
#[pyfunction]
pub(crate) fn for_others(texts: Texts) -> PyResult<Texts> {
    Ok(Texts::of(&texts.settings()?.for_others()))
}

/// One of a parameter's `values` as text that reads back exactly, in the unit that they have.
#[pyfunction]
pub(crate) fn param_text(value: f64, values: &str) -> String {
    ladder::Unit::of_param(values).show(value)
}
