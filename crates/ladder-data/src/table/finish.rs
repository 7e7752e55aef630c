//! From the columns as they were read to bars, and the notes on all that was changed.

use ladder_core::{Bars, Column, Times};

use super::Table;
use super::numbers::Example;
use crate::cell::number::Decimal;
use crate::cell::time::{DateOrder, TimeForm};
use crate::error::quoted;
use crate::layout::Role;
use crate::options::Holes;
use crate::source::Findings;
use crate::{Loaded, ReadError};

impl Table<'_> {
    pub(crate) fn finish(mut self, mut findings: Findings) -> Result<Loaded, ReadError> {
        let mut notes = self.layout.notes.clone();
        self.symbols.check(self.bars)?;
        notes.extend(self.numbers.settle(&self.layout.titles)?);
        if let Some(Err((error, bar))) = self
            .clock
            .as_mut()
            .map(|clock| clock.settle(self.choices.file_zone.as_ref(), &mut notes))
        {
            return Err(if let Some(bar) = bar { error.at_line(self.line_of(bar)) } else { error });
        }
        self.put_in_order(&mut notes)?;
        if self.bars == 0 {
            let (none, fault) = (
                ReadError::new("no row has prices"),
                self.bad_rows.map(|(error, _)| error.advise("no other row is sound")),
            );
            return Err(fault.unwrap_or(none));
        }
        self.note_dropped_rows(&mut notes);
        self.adjust(&mut notes);
        self.cover_open_and_close(&mut notes);
        findings.extend(self.layout.findings.iter().cloned().chain(self.findings()));

        let mut columns = Vec::new();
        for (field, mut column) in self.layout.fields.iter().zip(self.numbers.columns) {
            if let Some(Example { line, cell, .. }) = column.text {
                notes.push(format!(
                    "column `{}` left out: {cell} on {} {line} is not a number",
                    field.name, self.unit
                ));
            } else if column.values.iter().any(|value| value.is_finite()) {
                let filled =
                    self.choices.holes.map_or(0, |holes| fill_holes(&mut column.values, holes));
                notes.extend(
                    (filled > 0).then(|| format!("holes filled in `{}`: {filled}", field.name)),
                );
                column.values.shrink_to_fit();
                columns.push(Column::new(&field.name, column.values));
            } else {
                notes.push(format!("column `{}` left out: it has no values", field.name));
            }
        }
        let times = self.clock.map(|clock| Times::with_offsets(clock.times_ns, clock.offsets));
        let bars = Bars::new(times, columns).map_err(|error| ReadError::new(error.to_string()))?;
        Ok(Loaded { bars, notes, layout: findings })
    }

    fn place_of(&self, role: Role) -> Option<usize> {
        self.layout.fields.iter().position(|field| field.role == Some(role))
    }

    fn note_dropped_rows(&self, notes: &mut Vec<String>) {
        if self.empty_rows > 0 {
            notes.push(format!("rows without prices dropped: {}", self.empty_rows));
        }
        for (what, rows) in
            [("bad rows dropped", &self.bad_rows), ("rows of a footer skipped", &self.footer)]
        {
            let first = |error: &ReadError| error.line().unwrap_or(0);
            notes.extend(rows.as_ref().map(|(error, rows)| {
                format!("{what}: {rows}, the first on {} {}", self.unit, first(error))
            }));
        }
    }

    fn adjust(&mut self, notes: &mut Vec<String>) {
        let Some(adjusted) = self.place_of(Role::AdjClose) else { return };
        if !self.choices.adjusted {
            return notes.push(
                "the close is used, and not the adjusted close; --adjusted scales the bars to that"
                    .into(),
            );
        }
        notes.push("prices scaled to the adjusted close".into());
        let (prices, others) = self.numbers.columns.split_at_mut(self.prices);
        let ([rest @ .., close], adjusted) = (prices, &others[adjusted - self.prices].values)
        else {
            return;
        };
        for column in rest {
            for (price, (&close, &adjusted)) in
                column.values.iter_mut().zip(close.values.iter().zip(adjusted))
            {
                // So that a high that was the close is still the close, to the last bit.
                *price = *price / close * adjusted;
            }
        }
        close.values.copy_from_slice(adjusted);
    }

    /// Vendors round each price on its own, so a high can fall just short of its close.
    fn cover_open_and_close(&mut self, notes: &mut Vec<String>) {
        let [open, high, low, close] = Role::PRICES.map(|role| self.place_of(role));
        let mut widened = Vec::new();
        for (edge, sign) in [(high, 1.0), (low, -1.0)] {
            for (edge, body) in [open, close].into_iter().filter_map(|body| edge.zip(body)) {
                let [edge, body] = self
                    .numbers
                    .columns
                    .get_disjoint_mut([edge, body])
                    .expect("they are two columns");
                // Mostly there is none, which a pass without a branch shows much sooner.
                let pairs = edge.values.iter().zip(&body.values);
                if !pairs.fold(false, |any, (edge, price)| any | (sign * (price - edge) > 0.0)) {
                    continue;
                }
                widened.resize(self.bars, false);
                for ((edge, &price), widened) in
                    edge.values.iter_mut().zip(&body.values).zip(&mut widened)
                {
                    if sign * (price - *edge) > 0.0 {
                        (*edge, *widened) = (price, true);
                    }
                }
            }
        }
        let count = widened.into_iter().filter(|&widened| widened).count();
        notes.extend((count > 0).then(|| {
            format!("high or low widened to cover the open and close: {count} of the bars")
        }));
    }

    fn findings(&self) -> Findings {
        let column = |at: usize| format!("column {}", quoted(self.layout.titles[at].as_bytes()));
        let times =
            self.layout.time.map_or("none: the bars are in the file's order".into(), |time| {
                let form = match (time.form, self.clock.as_ref().and_then(|clock| clock.order)) {
                    (TimeForm::Epoch, _) => "epoch times",
                    (TimeForm::Serial, _) => "a spreadsheet's day numbers",
                    (_, Some(DateOrder::DayFirst)) => "dates, day first",
                    (_, Some(DateOrder::MonthFirst)) => "dates, month first",
                    _ => "dates",
                };
                let clock = time.clock.map(|(at, _)| format!("; {}, times of day", column(at)));
                format!("{}, {form}{}", column(time.date), clock.unwrap_or_default())
            });
        let mark = if self.numbers.decimal == Some(Decimal::Comma) { "comma" } else { "point" };
        let roles = self
            .layout
            .fields
            .iter()
            .filter_map(|field| Some((field.role?.name().into(), column(field.column))));
        let symbol = self.layout.symbol.map(|at| ("symbol".into(), column(at)));
        [("decimal mark".into(), mark.into()), ("time".into(), times)]
            .into_iter()
            .chain(roles)
            .chain(symbol)
            .collect()
    }
}

/// Fills the missing values after the first that is there, and returns how many.
fn fill_holes(values: &mut [f64], holes: Holes) -> usize {
    let (mut last, mut filled) = (None, 0);
    for value in values {
        if let Some(last) = last.filter(|_| !value.is_finite()) {
            (*value, filled) = (if holes == Holes::Hold { last } else { 0.0 }, filled + 1);
        }
        last = Some(*value).filter(|value| value.is_finite());
    }
    filled
}
