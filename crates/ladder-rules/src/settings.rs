//! What the user wrote, before any of it is checked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ladder_core::{Bars, Symbol, Universe};

use crate::error::{Place, RuleError};
use crate::others::Other;
use crate::param::Param;
use crate::spec::{Command, Key, Spec};

/// A strategy, its grid and the rows wanted, as text in the flags' own syntax.
///
/// It serialises as a strategy file: each setting under its flag's name, and the tables `let`, `params` and `with`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    values: BTreeMap<Key, String>,
    lets: Vec<(String, String)>,
    params: Vec<(String, String)>,
    pub(crate) others: Vec<Other>,
}

impl Settings {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `key` to `text`, as `--key text` does.
    #[must_use]
    pub fn with(mut self, key: Key, text: impl ToString) -> Self {
        self.values.insert(key, text.to_string());
        self
    }

    /// Unsets `key`.
    #[must_use]
    pub fn without(mut self, key: Key) -> Self {
        self.values.remove(&key);
        self
    }

    /// Adds a parameter, as `--param name=values` does. One of the same name is replaced in place.
    #[must_use]
    pub fn with_param(mut self, name: &str, values: impl ToString) -> Self {
        put(&mut self.params, name, values.to_string());
        self
    }

    /// Names an expression, as `--let name=rule` does. One of the same name is replaced in place.
    #[must_use]
    pub fn with_let(mut self, name: &str, rule: impl ToString) -> Self {
        put(&mut self.lets, name, rule.to_string());
        self
    }

    /// Names another symbol's price file, as `--with name=path` does. One of the same name is replaced in place.
    #[must_use]
    pub fn with_other_file(self, name: &str, path: impl Into<PathBuf>) -> Self {
        self.with_symbol(Other {
            name: name.into(),
            path: Some(path.into()),
            bars: None,
            place: None,
        })
    }

    /// Gives another symbol's bars, so that no file is read for that name.
    #[must_use]
    pub fn with_other(self, name: &str, bars: impl Into<Arc<Bars>>) -> Self {
        let path = self
            .others
            .iter()
            .find(|other| other.name == name)
            .and_then(|other| other.path.clone());
        self.with_symbol(Other { name: name.into(), path, bars: Some(bars.into()), place: None })
    }

    fn with_symbol(mut self, new: Other) -> Self {
        match self.others.iter_mut().find(|other| other.name == new.name) {
            Some(old) => *old = new,
            None => self.others.push(new),
        }
        self
    }

    /// The other symbols, in order.
    pub fn others(&self) -> &[Other] {
        &self.others
    }

    /// The text of `key`, if it is set.
    pub fn get(&self, key: Key) -> Option<&str> {
        self.values.get(&key).map(String::as_str)
    }

    /// Each setting that is set, with its text.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &str)> {
        self.values.iter().map(|(&key, text)| (key, text.as_str()))
    }

    /// Each parameter's name and values, in order.
    pub fn params(&self) -> impl Iterator<Item = (&str, &str)> {
        self.params.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// Each let's name and rule, in order.
    pub fn lets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lets.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// Only the settings that `command` takes. A strategy file may hold others.
    #[must_use]
    pub fn for_command(mut self, command: Command) -> Self {
        self.values.retain(|key, _| key.is_for(command));
        self
    }

    /// Those by which another symbol is read. The rest of those for reading are about the traded file alone.
    #[must_use]
    pub fn for_others(&self) -> Self {
        let own = self.clone().for_command(Command::Inspect);
        [Key::Columns, Key::Symbol, Key::Resample].into_iter().fold(own, Self::without)
    }

    /// With the default of each setting that `command` takes written out.
    #[must_use]
    pub fn with_defaults(mut self, command: Command) -> Self {
        for &key in Key::ALL.iter().filter(|key| key.is_for(command)) {
            if let Some(text) = self.default_text(key) {
                self.values.entry(key).or_insert(text);
            }
        }
        self
    }

    fn default_text(&self, key: Key) -> Option<String> {
        match self.get(Key::Positions).map(str::trim) {
            Some(count) if key == Key::Size => Some(format!("1 / round({count})")),
            _ => key.default_text().map(Into::into),
        }
    }

    /// Whether they make one portfolio of several symbols, as `positions` and `weight` do.
    pub fn is_portfolio(&self) -> bool {
        self.get(Key::Positions).or(self.get(Key::Weight)).is_some()
    }

    /// Whether they give one row a point for several symbols together: as a portfolio, or pooled.
    pub fn needs_a_universe(&self) -> bool {
        self.is_portfolio() || self.get(Key::Pool).is_some()
    }

    /// With `others` laid over these, as flags are over a file.
    #[must_use]
    pub fn overridden_by(mut self, others: &Settings) -> Self {
        self.values.extend(others.values.clone());
        others.lets().for_each(|(name, rule)| put(&mut self.lets, name, rule.into()));
        others.params().for_each(|(name, values)| put(&mut self.params, name, values.into()));
        others.others.iter().cloned().fold(self, Self::with_symbol)
    }
}

impl Spec {
    /// Parses and checks the `settings` that `command` takes. Any other has its default.
    pub fn new(settings: &Settings, command: Command) -> Result<Self, RuleError> {
        let mut spec = Self::parse(|key| {
            let given = settings.get(key).filter(|_| key.is_for(command)).map(String::from);
            Some(Place::new(
                format!("--{}", key.name()),
                &given.or_else(|| settings.default_text(key))?,
            ))
        })?;
        if Key::Long.is_for(command) {
            let params = settings.params().map(|(name, values)| Param::parse(name, values));
            spec.params = params.collect::<Result<_, _>>()?;
            let place =
                |(name, rule): (&str, _)| (name.into(), Place::new(format!("--let {name}"), rule));
            spec.lets = settings.lets().map(place).collect();
            spec.others = settings.others.iter().map(Other::checked).collect::<Result<_, _>>()?;
        }
        Ok(spec)
    }

    /// Lets rules name the symbols of `universe`.
    pub fn add_symbols(&mut self, universe: &Universe) {
        let other = |(at, own): (usize, &Symbol)| Other {
            name: own.name.clone(),
            path: None,
            bars: Some(Arc::clone(&own.bars)),
            place: Some(at),
        };
        self.others.extend(universe.symbols().iter().enumerate().map(other));
    }
}

fn put(pairs: &mut Vec<(String, String)>, name: &str, text: String) {
    match pairs.iter_mut().find(|(known, _)| known == name) {
        Some((_, old)) => *old = text,
        None => pairs.push((name.into(), text)),
    }
}
