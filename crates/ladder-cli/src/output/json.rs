//! The parts of JSON that the commands share. Rows are written as they come, so a document
//! is put together as text and is never held as a tree.

use std::io::{self, Write};

use ladder::{Bars, Column, Key, Study, Symbol, format_time};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use serde_json::{Value, json};

use crate::input::Prices;
use crate::terminal::is_active;

/// The start of every document.
pub(crate) const OPENING: &str = "{\n  \"schema\": 1";
pub(crate) const CLOSING: &str = "\n}\n";

/// One line, with nothing that a terminal would act on.
struct Printable;

impl Formatter for Printable {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if !text.contains(is_active) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| match is_active(c) {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => write!(out, "{c}"),
        })
    }
}

pub(crate) fn value(out: &mut dyn Write, value: impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Printable))?)
}

/// Starts the document's next member.
pub(crate) fn key(out: &mut dyn Write, name: &str) -> io::Result<()> {
    write!(out, ",\n  \"{name}\": ")
}

/// Each member of `object`, as the document's next.
pub(crate) fn members(out: &mut dyn Write, object: &Value) -> io::Result<()> {
    let mut members = object.as_object().into_iter().flatten();
    members.try_for_each(|(name, member)| key(out, name).and_then(|()| value(out, member)))
}

/// The [`data`] of the file of this `name`, or of each symbol of a universe.
pub(crate) fn all_data(name: &str, prices: &Prices, study: &Study) -> Vec<Value> {
    let of_symbol = |own: &Symbol| {
        let is_alone = study.settings().get(Key::Pool).is_some()
            && study.settings().get(Key::BarsPerYear).is_none();
        let mut data = data(
            &own.source,
            &own.bars,
            &own.notes,
            if is_alone { own.bars.bars_per_year() } else { study.bars_per_year() },
        );
        data["symbol"] = own.name.as_str().into();
        data
    };
    match prices {
        Prices::File(loaded) => {
            vec![data(name, &loaded.bars, &loaded.notes, study.bars_per_year())]
        }
        Prices::Universe(universe) => universe.symbols().iter().map(of_symbol).collect(),
    }
}

/// How a file was read, and the length of a year that its figures use.
pub(crate) fn data(path: &str, bars: &Bars, notes: &[String], bars_per_year: f64) -> Value {
    let last = bars.count() - 1;
    json!({
        "path": path,
        "bars": bars.count(),
        "first_time": time(bars, 0),
        "last_time": time(bars, last),
        "first_close": bars.close()[0],
        "last_close": bars.close()[last],
        "bars_per_year": bars_per_year,
        "columns": bars.columns().iter().map(Column::name).collect::<Vec<_>>(),
        "notes": notes,
    })
}

pub(crate) fn time(bars: &Bars, bar: usize) -> Option<String> {
    bars.times().map(|times| format_time(times.epoch_ns()[bar]))
}
