//! The parts of JSON that the commands share. Rows are written as they come, so a document
//! is put together as text and is never held as a tree.

use std::fmt::Write as _;
use std::io::{self, Write};

use ladder::{Bars, Column, Loaded, Metric, Metrics, Run, format_time};
use serde_json::{Value, json};

use super::number::Exact;
use crate::terminal::is_active;

/// The start of every document.
pub(crate) const OPENING: &str = "{\n  \"schema\": 1,\n";

/// `value` on one line, with nothing that a terminal would act on.
pub(crate) fn text(value: impl Into<Value>) -> String {
    let mut text = String::new();
    for c in value.into().to_string().chars() {
        if is_active(c) {
            let _ = write!(text, "\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

/// A member of the document that is not its last.
pub(crate) fn member(out: &mut dyn Write, name: &str, value: impl Into<Value>) -> io::Result<()> {
    writeln!(out, "  \"{name}\": {},", text(value))
}

/// How a file was read, and the length of a year that its figures use.
pub(crate) fn data(path: &str, Loaded { bars, notes, .. }: &Loaded, bars_per_year: f64) -> Value {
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

/// How a run went.
pub(crate) fn run(run: &Run) -> Value {
    let mut value = json!({
        "engine": run.engine.name(),
        "threads": run.threads,
        "points": run.points,
        "seconds": run.seconds,
        "partial": run.partial,
    });
    if let Some(gpu) = &run.gpu {
        value["device"] = gpu.device.name.as_str().into();
        value["unsettled_points"] = gpu.unsettled_points.into();
        value["rescored_points"] = gpu.rescored_points.into();
    }
    value
}

pub(crate) fn time(bars: &Bars, bar: usize) -> Option<String> {
    bars.times().map(|times| format_time(times.epoch_ns()[bar]))
}

/// An object of `values`, whose `keys` are JSON text already.
pub(crate) fn params(out: &mut dyn Write, keys: &[String], values: &[f64]) -> io::Result<()> {
    out.write_all(b"{")?;
    for (at, (key, &value)) in keys.iter().zip(values).enumerate() {
        write!(out, "{}{key}:{}", if at == 0 { "" } else { "," }, Exact::param(value))?;
    }
    out.write_all(b"}")
}

/// The `wanted` metrics as members of an object, without its braces.
pub(crate) fn metrics(out: &mut dyn Write, wanted: &[Metric], all: &Metrics) -> io::Result<()> {
    for (at, &metric) in wanted.iter().enumerate() {
        write!(out, "{}\"{}\":", if at == 0 { "" } else { "," }, metric.name())?;
        match Exact::metric(all, metric) {
            Some(value) => write!(out, "{value}")?,
            None => out.write_all(b"null")?,
        }
    }
    Ok(())
}

/// What comes before an item of a list that has one item a line.
pub(crate) fn before_item(out: &mut dyn Write, is_first: bool) -> io::Result<()> {
    out.write_all(if is_first { b"\n    " } else { b",\n    " })
}
