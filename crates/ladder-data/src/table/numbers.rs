//! The columns of numbers, and the decimal mark that they share.
//!
//! Until a cell proves the mark, `1,500` and `1.500` each have two values, a thousand apart. Such a
//! cell is kept as the larger, with a note of which mark it has, and is divided once the mark is known.

use std::collections::TryReserveError;
use std::ops::Range;

use super::{reserve, try_push};
use crate::ReadError;
use crate::batch::Batch;
use crate::cell::is_missing;
use crate::cell::number::{self, Decimal, Readings, is_price};
use crate::error::quoted;
use crate::layout::{Field, Layout, Role};
use crate::options::Choices;
use crate::source::{DecimalHint, Row};

/// Where a cell is, and what it says.
pub(super) struct Example {
    pub(super) line: u64,
    pub(super) column: usize,
    pub(super) cell: String,
}

#[derive(Default)]
pub(super) struct Values {
    pub(super) values: Vec<f64>,
    /// For each value so far, the mark under which it is a thousand times smaller. Empty while none is.
    smaller_under: Vec<Option<Decimal>>,
    /// The first cell that was no number. The column is then left out.
    pub(super) text: Option<Example>,
    /// The row being read.
    next: (f64, Option<Decimal>),
}

pub(super) struct Numbers {
    pub(super) columns: Vec<Values>,
    prices: usize,
    /// The place of the adjusted close, if the prices are to be scaled to it and so need it.
    adjusted: Option<usize>,
    pub(super) decimal: Option<Decimal>,
    hint: DecimalHint,
    /// The first cell with two values that has a dot, and the first that has a comma.
    pub(super) open: [Option<Example>; 2],
    /// Some number of four digits or more has no mark, so the file does not seem to mark thousands.
    pub(super) has_unmarked_thousands: bool,
}

impl Numbers {
    pub(super) fn new(
        layout: &Layout,
        prices: usize,
        sample: &[Row],
        choices: &Choices,
        hint: DecimalHint,
    ) -> Self {
        // By majority and prices first, so that one odd cell is the fault and not all the others.
        let proved = |fields: &[Field]| {
            let cells = sample
                .iter()
                .take(100)
                .flat_map(|row| fields.iter().map(|field| row.cell(field.column)));
            let (points, commas): (Vec<_>, Vec<_>) = cells
                .filter_map(|cell| Readings::of(cell).proves())
                .partition(|&mark| mark == Decimal::Point);
            if points.len() >= commas.len() { points } else { commas }.pop()
        };
        let sure = if let DecimalHint::Sure(decimal) = hint { Some(decimal) } else { None };
        Self {
            columns: layout.fields.iter().map(|_| Values::default()).collect(),
            prices,
            adjusted: layout
                .fields
                .iter()
                .position(|field| choices.adjusted && field.role == Some(Role::AdjClose)),
            // Typed numbers are written out here, so no option can change their mark.
            decimal: sure
                .or(choices.decimal)
                .or_else(|| proved(&layout.fields[..prices]))
                .or_else(|| proved(&layout.fields)),
            hint,
            open: [None, None],
            has_unmarked_thousands: false,
        }
    }

    /// Whether the column at this place must hold a price in every row.
    pub(super) fn is_price(&self, at: usize) -> bool {
        at < self.prices || Some(at) == self.adjusted
    }

    /// Reads a row. The error is a price's column, and what is wrong with its cell.
    #[inline]
    pub(super) fn read<'a>(
        &mut self,
        fields: &[Field],
        cell: impl Fn(usize) -> &'a [u8],
        line: u64,
    ) -> Result<(), (usize, &'static str)> {
        for (at, &Field { column, .. }) in fields.iter().enumerate() {
            let cell = cell(column);
            let read = match self.decimal {
                _ if self.columns[at].text.is_some() => continue,
                Some(decimal) => number::parse(cell, decimal).map(|value| (value, None)),
                None => self.read_unsettled(cell, line, column),
            };
            let is_other = !self.is_price(at);
            self.columns[at].next = match read {
                Some(read) if is_other || is_price(read.0) => read,
                _ if is_other => (self.columns[at].other(cell, line, column), None),
                _ if is_missing(cell) => {
                    return Err((column, "is a missing price, in a row that has others"));
                }
                Some(_) => return Err((column, "is not a positive finite price")),
                None if Readings::of(cell).any().is_some() => {
                    return Err((
                        column,
                        "has another decimal mark than the file's, which --decimal sets",
                    ));
                }
                None => return Err((column, "is not a number")),
            };
        }
        Ok(())
    }

    fn read_unsettled(
        &mut self,
        cell: &[u8],
        line: u64,
        column: usize,
    ) -> Option<(f64, Option<Decimal>)> {
        let readings = Readings::of(cell);
        let (Some(point), Some(comma)) = (readings.point, readings.comma) else {
            self.decimal = readings.proves();
            return readings.any().map(|value| (value, None));
        };
        if point == comma {
            self.has_unmarked_thousands |= cell.len() >= 4 && cell.iter().all(u8::is_ascii_digit);
            return Some((point, None));
        }
        let (larger, mark) = if point.abs() < comma.abs() {
            (comma, Decimal::Point)
        } else {
            (point, Decimal::Comma)
        };
        self.open[mark as usize].get_or_insert_with(|| Example {
            line,
            column,
            cell: quoted(cell),
        });
        Some((larger, Some(mark)))
    }

    #[inline]
    pub(super) fn keep(&mut self) -> Result<(), TryReserveError> {
        for column in self.columns.iter_mut().filter(|column| column.text.is_none()) {
            let (value, mark) = column.next;
            if mark.is_some() {
                column
                    .smaller_under
                    .try_reserve(column.values.len() + 1 - column.smaller_under.len())?;
                column.smaller_under.resize(column.values.len(), None);
                column.smaller_under.push(mark);
            }
            try_push(&mut column.values, value)?;
        }
        Ok(())
    }

    /// Makes room for [`keep_all`](Self::keep_all).
    pub(super) fn reserve(&mut self, bars: usize) -> Result<(), TryReserveError> {
        for column in self.columns.iter_mut().filter(|column| column.text.is_none()) {
            reserve(&mut column.values, bars)?;
            if self.open.iter().any(Option::is_some) && self.decimal.is_none() {
                let marks = column.values.len() + bars - column.smaller_under.len();
                reserve(&mut column.smaller_under, marks)?;
            }
        }
        Ok(())
    }

    pub(super) fn keep_all(&mut self, batch: &Batch, rows: Range<usize>) {
        let columns = self.columns.iter_mut().filter(|column| column.text.is_none());
        for (column, read) in columns.zip(&batch.columns) {
            let marks = read.smaller_under.get(rows.clone()).unwrap_or_default();
            if marks.iter().any(Option::is_some) {
                column.smaller_under.resize(column.values.len(), None);
                column.smaller_under.extend_from_slice(marks);
            }
            column.values.extend_from_slice(&read.values[rows.clone()]);
        }
    }

    /// Settles the cells that had two values. Returns a note if no cell proved the mark.
    pub(super) fn settle(&mut self, titles: &[String]) -> Result<Option<String>, ReadError> {
        let is_comma_separated = self.hint == DecimalHint::CommaSeparated;
        let may_guess = !self.columns[..self.prices].iter().any(Values::crosses_a_thousand);
        let (decimal, note) = match (self.decimal, &self.open) {
            (Some(decimal), _) => (decimal, None),
            (None, [None, None]) => (Decimal::Point, None),
            (None, [_, None]) if is_comma_separated && may_guess => (Decimal::Point, None),
            (None, [Some(example), None]) if self.has_unmarked_thousands && may_guess => {
                (Decimal::Point, Some(example))
            }
            (None, [None, Some(example)])
                if self.has_unmarked_thousands && may_guess && !is_comma_separated =>
            {
                (Decimal::Comma, Some(example))
            }
            (None, [dot, comma]) => {
                let Example { line, column, cell } =
                    comma.as_ref().or(dot.as_ref()).expect("one cell is open");
                let error = ReadError::new(format!(
                    "{cell} could have a decimal mark or a thousands separator, and no cell settles it"
                ));
                return Err(error
                    .at_line(*line)
                    .in_column(&titles[*column])
                    .advise("say which with --decimal . or --decimal ,"));
            }
        };
        for column in &mut self.columns {
            let marks = std::mem::take(&mut column.smaller_under);
            column
                .values
                .iter_mut()
                .zip(marks)
                .filter(|(_, mark)| *mark == Some(decimal))
                .for_each(|(value, _)| *value /= 1_000.0);
        }
        self.decimal = Some(decimal);
        Ok(note.map(|example| format!("{} is read as a decimal, since other numbers have no thousands separator; --decimal overrides this", example.cell)))
    }
}

impl Values {
    /// Whether an open cell follows or leads a plain one as `1.002` does `998`, and so may well be no decimal.
    fn crosses_a_thousand(&self) -> bool {
        let is_open = |bar: usize| self.smaller_under.get(bar).is_some_and(Option::is_some);
        let mut pairs = self.values.windows(2).take(self.smaller_under.len()).enumerate();
        pairs.any(|(bar, pair)| {
            is_open(bar) != is_open(bar + 1) && (0.5..2.0).contains(&(pair[0] / pair[1]))
        })
    }

    /// The value of a cell that is no number under the file's mark.
    #[cold]
    fn other(&mut self, cell: &[u8], line: u64, column: usize) -> f64 {
        number::of_word(cell).or_else(|| Readings::of(cell).any()).unwrap_or_else(|| {
            *self = Self {
                text: Some(Example { line, column, cell: quoted(cell) }),
                ..Self::default()
            };
            f64::NAN
        })
    }
}
