//! The bars as read, in files that give the same bars again with no flags.

use std::io::{self, Write};

use ladder::{Bars, Columns, Key, Settings, Unit, Value};

use super::clock;
use crate::output::destination::Format;
use crate::output::records::Records;
use crate::terminal;

pub(super) fn write(
    format: Format,
    out: &mut dyn Write,
    bars: &Bars,
    settings: &Settings,
) -> io::Result<()> {
    let is_csv = format == Format::Csv;
    let preferred = [Key::Tz, Key::FileTz].into_iter().filter_map(|key| settings.get(key));
    // A column of timestamps has one zone and no offsets, so only text can keep any other clock.
    let zone =
        bars.times().filter(|_| !is_csv).and_then(|times| clock::fitting_zone(times, preferred));
    let mut columns = Columns::<usize>::default();
    if let Some(times) = bars.times() {
        if !is_csv && zone.is_none() {
            terminal::note(
                "times are written as text, since no known zone has their offsets from UTC",
            );
        }
        columns = match zone {
            Some(_) => columns.with("time", Unit::Time, |&bar| Value::Time(times.epoch_ns()[bar])),
            None => columns
                .with("time", Unit::Text, |&bar| Value::Text(clock::text(times, bar, None).into())),
        };
    }
    for column in bars.columns() {
        columns = match is_csv && bars.times().is_none() && bars.columns().len() == 1 {
            true => columns.with(column.name(), Unit::Text, |&bar| {
                Value::Text(unmistakable(bars.close()[bar]).into())
            }),
            false => columns.with_number(column.name(), Unit::Number, |&bar| column.get(bar)),
        };
    }
    let mut records = Records::open(format, out, &columns, zone.as_deref().unwrap_or_default())?;
    (0..bars.count()).try_for_each(|bar| records.row(out, &columns, &bar))?;
    records.close(out)
}

/// Without a comma between cells to speak for it, `1.234` could be a thousand and more.
fn unmistakable(value: f64) -> String {
    let text = Unit::Number.show(value);
    let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
    if fraction.len() == 3 && !fraction.contains('e') { text + "0" } else { text }
}
