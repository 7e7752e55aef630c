//! What `inspect` found, as a table and as JSON.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use ladder::{Column, Loaded, Unit};
use serde_json::json;

use super::clock;
use super::survey::Survey;
use crate::output::{json, table};
use crate::terminal::{count, printable};

const SECOND_NS: u64 = 1_000_000_000;

pub(super) struct Report<'a> {
    path: String,
    loaded: &'a Loaded,
    zone: Option<&'a TimeZone>,
    survey: Survey,
}

impl<'a> Report<'a> {
    pub(super) fn new(path: String, loaded: &'a Loaded, zone: Option<&'a TimeZone>) -> Self {
        Self { path, loaded, zone, survey: Survey::of(&loaded.bars) }
    }

    pub(super) fn table(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, loaded: Loaded { bars, notes, layout, .. }, zone, survey } = self;
        let label = |bar| match bars.times() {
            Some(times) => clock::text(times, bar, *zone),
            None => format!("bar {bar}"),
        };
        let count = count(bars.count() as u64, "bar");
        writeln!(out, "{}: {count}, {} to {}", printable(path), label(0), label(bars.count() - 1))?;
        if let Some(interval) = survey.interval_ns {
            let year = Unit::Frequency.show(bars.bars_per_year());
            writeln!(out, "usual interval: {}, bars per year: {year}", span(interval))?;
        }

        let findings = layout.iter().map(|(topic, finding)| vec![topic.clone(), finding.clone()]);
        section(out, "layout", &[], 2, findings)?;
        let headings = ["name", "missing", "least", "most"];
        section(out, "columns", &headings, 1, bars.columns().iter().map(range))?;
        if survey.interval_ns.is_some() {
            let gap =
                |&(bar, gap_ns): &(usize, u64)| vec![label(bar - 1), label(bar), span(gap_ns)];
            section(
                out,
                "longest gaps",
                &["from", "to", "length"],
                2,
                survey.gaps.iter().map(gap),
            )?;
        }
        let close = |bar: usize| short(bars.close()[bar]);
        let moves = survey.moves.iter().map(|&(bar, change)| {
            vec![label(bar), close(bar - 1), close(bar), Unit::Fraction.show(change)]
        });
        section(out, "largest moves", &["at", "from", "to", "change"], 1, moves)?;
        section(out, "notes", &[], 1, notes.iter().map(|note| vec![note.clone()]))
    }

    pub(super) fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, loaded, survey, .. } = self;
        let (bars, seconds) = (&loaded.bars, |ns: u64| ns as f64 / SECOND_NS as f64);
        let mut data = json::data(path, bars, &loaded.notes, bars.bars_per_year());
        let findings = loaded.layout.iter();
        data["layout"] =
            findings.map(|(topic, found)| json!({"topic": topic, "finding": found})).collect();
        data["interval_seconds"] = survey.interval_ns.map(seconds).into();
        let gaps = survey.gaps.iter().map(|&(bar, gap_ns)| {
            json!({
                "bar": bar,
                "from": json::time(bars, bar - 1),
                "to": json::time(bars, bar),
                "seconds": seconds(gap_ns),
            })
        });
        data["gaps"] = gaps.collect();
        let moves = survey.moves.iter().map(|&(bar, change)| {
            json!({
                "bar": bar,
                "time": json::time(bars, bar),
                "from_close": bars.close()[bar - 1],
                "to_close": bars.close()[bar],
                "return": change,
            })
        });
        data["moves"] = moves.collect();
        out.write_all(json::OPENING.as_bytes())?;
        json::members(out, &json!({"data": [data]}))?;
        out.write_all(json::CLOSING.as_bytes())
    }
}

/// A title over indented columns, of which the first `text_columns` are set to the left.
fn section(
    out: &mut dyn Write,
    title: &str,
    headings: &[&str],
    text_columns: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut rows: Vec<Vec<String>> =
        rows.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    if rows.is_empty() {
        return writeln!(out, "\n{title}: none");
    }
    if !headings.is_empty() {
        rows.insert(0, headings.iter().map(ToString::to_string).collect());
    }
    writeln!(out, "\n{title}:")?;
    table::aligned(&rows, text_columns).lines().try_for_each(|line| writeln!(out, "  {line}"))
}

/// A column's name, its count of missing values, and the least and the most of the others.
fn range(column: &Column) -> Vec<String> {
    let (mut missing, mut least, mut most) = (0_usize, f64::INFINITY, f64::NEG_INFINITY);
    for bar in 0..column.values().len() {
        match column.get(bar) {
            Some(value) => (least, most) = (least.min(value), most.max(value)),
            None => missing += 1,
        }
    }
    vec![column.name().into(), missing.to_string(), short(least), short(most)]
}

/// Whole numbers such as volumes keep all their digits.
fn short(value: f64) -> String {
    if value.fract() == 0.0 { Unit::Number } else { Unit::Price }.show(value)
}

/// `15m`, `2d 17h 30m`, `0.25s`.
fn span(mut ns: u64) -> String {
    let mut parts = Vec::new();
    for (unit, seconds) in [('d', 86_400), ('h', 3_600), ('m', 60)] {
        let count = ns / (seconds * SECOND_NS);
        parts.extend((count > 0).then(|| format!("{count}{unit}")));
        ns %= seconds * SECOND_NS;
    }
    parts.extend((ns > 0).then(|| format!("{}s", ns as f64 / SECOND_NS as f64)));
    parts.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_has_only_the_units_that_it_needs() {
        let spans = [900 * SECOND_NS, 235_800 * SECOND_NS, 86_401 * SECOND_NS, 250_000_000, 1];
        assert_eq!(spans.map(span), ["15m", "2d 17h 30m", "1d 1s", "0.25s", "0.000000001s"]);
    }
}
