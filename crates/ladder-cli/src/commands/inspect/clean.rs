//! The bars as read, in files that give the same bars again with no flags.

use std::io::{self, Write};

use ladder::{Bars, Key, Settings};

use super::clock;
use crate::output::csv;
use crate::output::number::Exact;
use crate::output::parquet::{Cell, Kind, Writer};
use crate::terminal;

const TIME: &str = "time";

pub(super) fn csv(out: &mut dyn Write, bars: &Bars) -> io::Result<()> {
    let names = bars.columns().iter().map(|column| csv::text(column.name()));
    csv::line(out, bars.times().map(|_| TIME.into()).into_iter().chain(names).map(Some))?;
    if bars.times().is_none() && bars.columns().len() == 1 {
        return bars.close().iter().try_for_each(|&close| writeln!(out, "{}", unmistakable(close)));
    }
    for bar in 0..bars.count() {
        if let Some(times) = bars.times() {
            write!(out, "{},", clock::text(times, bar, None))?;
        }
        csv::line(out, bars.columns().iter().map(|column| column.get(bar).map(Exact::param)))?;
    }
    Ok(())
}

/// Without a comma between cells to speak for it, `1.234` could be a thousand and more.
fn unmistakable(value: f64) -> String {
    let text = Exact::param(value).to_string();
    let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
    if fraction.len() == 3 && !fraction.contains('e') { text + "0" } else { text }
}

pub(super) fn parquet(out: &mut dyn Write, bars: &Bars, settings: &Settings) -> io::Result<()> {
    let preferred = [Key::Tz, Key::FileTz].into_iter().filter_map(|key| settings.get(key));
    let zone = bars.times().and_then(|times| clock::fitting_zone(times, preferred));
    // A column of timestamps has one zone and no offsets, so only text can keep any other clock.
    let spelled = bars.times().filter(|_| zone.is_none());
    if spelled.is_some() {
        terminal::note("times are written as text, since no known zone has their offsets from UTC");
    }
    let kind = zone.as_deref().map_or(Kind::Text, |zone| Kind::Time { zone });
    let others = bars.columns().iter().map(|column| (column.name(), Kind::Float));
    let mut writer = Writer::new(bars.times().map(|_| (TIME, kind)).into_iter().chain(others))?;
    for bar in 0..bars.count() {
        let text = spelled.map(|times| clock::text(times, bar, None));
        let instant = bars.times().map(|times| Cell::Time(times.epoch_ns()[bar]));
        let time = text.as_deref().map(Cell::Text).or(instant);
        let values = bars.columns().iter().map(|c| c.get(bar).map_or(Cell::Null, Cell::Float));
        writer.row(out, time.into_iter().chain(values))?;
    }
    writer.finish(out)
}
