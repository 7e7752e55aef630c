//! Settings as a strategy file: read from TOML, and written through serde.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::ser::{Serialize, SerializeMap, Serializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Place, RuleError};
use crate::presets::PRESETS;
use crate::settings::Settings;
use crate::spec::Key;
use crate::values::choose;

/// Room for every rule at its own limit, and then some.
const MAX_FILE_BYTES: u64 = 1 << 20;

impl Settings {
    /// Reads the strategy file at `path`. The paths of its `[with]` table count from its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, RuleError> {
        let (name, mut bytes) = (path.as_ref().to_string_lossy(), Vec::new());
        let refuse = |cause: &str| RuleError::new(format!("{name}: {cause}"));
        File::open(&path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(&error.to_string()))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(refuse("this is larger than the limit of 1 MB for a strategy file"));
        }
        let text = str::from_utf8(&bytes).map_err(|_| refuse("this is not UTF-8 text"))?;
        let (mut settings, folder) = (Self::from_toml(text, &name)?, path.as_ref().parent());
        for other in settings.others.iter_mut().flat_map(|other| &mut other.path) {
            *other = folder.unwrap_or(Path::new("")).join(&*other);
        }
        Ok(settings)
    }

    /// Reads a strategy file's text. Errors call the file `name`.
    pub fn from_toml(text: &str, name: &str) -> Result<Self, RuleError> {
        let file = Place::new(name, text.trim_start_matches('\u{feff}'));
        let table = DeTable::parse(file.text()).map_err(|error| {
            let start = error.span().map_or(0, |span| file.text().floor_char_boundary(span.start));
            file.at(start..start).error(error.message().trim())
        })?;
        let mut settings = Settings::new();
        for (key, value) in in_file_order(table.get_ref()) {
            let add: fn(Settings, &str, String) -> Settings = match key.get_ref().as_ref() {
                "let" => Settings::with_let,
                "params" => Settings::with_param,
                "with" => Settings::with_other_file,
                typed => {
                    let known = Key::named(typed).ok_or_else(|| {
                        let names =
                            Key::ALL.iter().map(|key| key.name()).chain(["let", "params", "with"]);
                        file.at(key.span())
                            .error(format!("unknown setting `{typed}`"))
                            .suggest(typed, names)
                    })?;
                    settings = settings.with(known, text_of(&file, value)?);
                    continue;
                }
            };
            let DeValue::Table(entries) = value.get_ref() else {
                return Err(file
                    .at(key.span())
                    .error(format!("this must be a table, headed `[{}]`", key.get_ref())));
            };
            for (name, value) in in_file_order(entries) {
                settings = add(settings, name.get_ref(), text_of(&file, value)?);
            }
        }
        Ok(settings)
    }

    /// The settings of a built-in strategy.
    pub fn preset(name: &str) -> Result<Self, RuleError> {
        let preset =
            choose(&Place::new("--preset", name), "preset", PRESETS, |preset| preset.name())?;
        Self::from_toml(preset.toml(), name)
    }
}

/// Lets and parameters depend on their order, and the parser's table is sorted by name.
fn in_file_order<'a, 'i>(
    table: &'a DeTable<'i>,
) -> Vec<(&'a Spanned<toml::de::DeString<'i>>, &'a Spanned<DeValue<'i>>)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// A value as its flag would spell it.
fn text_of(file: &Place, value: &Spanned<DeValue>) -> Result<String, RuleError> {
    let place = file.at(value.span());
    match value.get_ref() {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Array(items) => Ok(items
            .iter()
            .map(|item| text_of(file, item))
            .collect::<Result<Vec<_>, _>>()?
            .join(",")),
        DeValue::Table(_) => {
            Err(place.error("this must be text, a number or a list, and not a table"))
        }
        _ => Ok(place.text().replace('_', "")),
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Table<'a>(Vec<(&'a str, &'a str)>);
        impl Serialize for Table<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().copied())
            }
        }
        let mut map = serializer.serialize_map(None)?;
        // Keys keep their places from one release to the next, so the later ones follow the tables.
        let (first, later): (Vec<_>, Vec<_>) =
            self.iter().partition(|&(key, _)| key <= Key::Resample);
        first.iter().try_for_each(|(key, text)| map.serialize_entry(key.name(), text))?;
        map.serialize_entry("let", &Table(self.lets().collect()))?;
        map.serialize_entry("params", &Table(self.params().collect()))?;
        later.iter().try_for_each(|(key, text)| map.serialize_entry(key.name(), text))?;
        if !self.others.is_empty() {
            let paths: Vec<_> = self.others.iter().map(|other| other.path_text()).collect();
            let pairs = self.others.iter().zip(&paths).map(|(other, path)| (&*other.name, &**path));
            map.serialize_entry("with", &Table(pairs.collect()))?;
        }
        map.end()
    }
}
