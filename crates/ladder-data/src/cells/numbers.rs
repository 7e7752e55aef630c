//! The columns of numbers, and the decimal mark that they share.
//!
//! Until a cell proves the mark, `1,500` and `1.500` each have two values, a thousand apart. Such a
//! cell is kept as the larger, with a note of which mark it has, and is divided once the mark is known.

use std::collections::TryReserveError;
use std::ops::Range;

use crate::error::{ReadError, quoted, refusal};
use crate::limits::{reserve, try_push};
use crate::notation::cell::is_missing;
use crate::notation::names::Role;
use crate::notation::number::{self, Decimal, Readings, is_price};
use crate::options::Choices;
use crate::quick::Batch;
use crate::report::Report;
use crate::roles::layout::{Field, Layout};
use crate::table::rows::{DecimalHint, Row};

const MISSING: &str = "is a missing price, in a row that has others";
const NEGATIVE: &str =
    "is not a positive finite price, which returns need; use a ratio-adjusted series";
const OTHER_MARK: &str = "has another decimal mark than the file's, which --decimal sets";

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
    /// How many of them are prices, and so must be there.
    pub(super) prices: usize,
    /// The place of the adjusted close, if the prices are to be scaled to it and so need it.
    adjusted: Option<usize>,
    pub(super) decimal: Option<Decimal>,
    hint: DecimalHint,
    /// The first cell with two values that has a dot, and the first that has a comma.
    pub(super) open: [Option<Example>; 2],
    /// Some number of four digits or more has no mark, so the file does not seem to mark thousands.
    pub(super) has_unmarked_thousands: bool,
    pub(super) has_zero_prices: bool,
}

impl Numbers {
    pub(super) fn new(
        layout: &Layout,
        sample: &[Row],
        choices: &Choices,
        hint: DecimalHint,
    ) -> Self {
        let place = |role: Role| layout.fields.iter().position(|field| field.role == Some(role));
        let prices = Role::PRICES.into_iter().filter_map(place).count();
        // By majority and prices first, so that one odd cell is the fault and not all the others.
        let proved = |fields: &[Field]| {
            let rows = sample.iter().take(100);
            let cells = rows.flat_map(|row| fields.iter().map(|field| row.cell(field.column)));
            let marks = cells.filter_map(|cell| Readings::of(cell).proves());
            let (points, commas): (Vec<_>, Vec<_>) =
                marks.partition(|&mark| mark == Decimal::Point);
            if points.len() >= commas.len() { points } else { commas }.pop()
        };
        // Typed numbers are written out here, so no option can change their mark.
        let known = if hint == DecimalHint::Typed { Some(Decimal::Point) } else { choices.decimal };
        Self {
            columns: layout.fields.iter().map(|_| Values::default()).collect(),
            prices,
            adjusted: place(Role::AdjClose).filter(|_| choices.given.adjusted),
            decimal: known
                .or_else(|| proved(&layout.fields[..prices]))
                .or_else(|| proved(&layout.fields)),
            hint,
            open: [None, None],
            has_unmarked_thousands: false,
            has_zero_prices: false,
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
        for (at, &Field { column, role, .. }) in fields.iter().enumerate() {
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
                _ if is_missing(cell) => return Err((column, MISSING)),
                Some(read @ (0.0, _)) if at < self.prices && role != Some(Role::Close) => {
                    self.has_zero_prices = true;
                    read
                }
                Some((..0.0, _)) => return Err((column, NEGATIVE)),
                Some(_) => return Err((column, "is not a positive finite price")),
                None if Readings::of(cell).any().is_some() => return Err((column, OTHER_MARK)),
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
        let has_point = point.abs() < comma.abs();
        let (larger, mark) =
            if has_point { (comma, Decimal::Point) } else { (point, Decimal::Comma) };
        let example = || Example { line, column, cell: quoted(cell) };
        self.open[mark as usize].get_or_insert_with(example);
        Some((larger, Some(mark)))
    }

    #[inline]
    pub(super) fn keep(&mut self) -> Result<(), TryReserveError> {
        for column in self.columns.iter_mut().filter(|column| column.text.is_none()) {
            let (value, mark) = column.next;
            if mark.is_some() {
                let more = column.values.len() + 1 - column.smaller_under.len();
                column.smaller_under.try_reserve(more)?;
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

    /// Settles the cells that had two values, and returns the mark.
    pub(super) fn settle(
        &mut self,
        titles: &[String],
        report: &mut Report,
    ) -> Result<Decimal, ReadError> {
        let is_comma_separated = self.hint == DecimalHint::CommaSeparated;
        let may_guess = !self.columns[..self.prices].iter().any(Values::crosses_a_thousand);
        let decimal = match (self.decimal, &self.open) {
            (Some(decimal), _) => decimal,
            (None, [None, None]) => Decimal::Point,
            (None, [_, None]) if is_comma_separated && may_guess => Decimal::Point,
            (None, [Some(Example { cell, .. }), None] | [None, Some(Example { cell, .. })])
                if self.has_unmarked_thousands && may_guess && !is_comma_separated =>
            {
                report.note(format!(
                    "{cell} is read as a decimal, since other numbers have no thousands \
                     separator; --decimal overrides this"
                ));
                if self.open[0].is_some() { Decimal::Point } else { Decimal::Comma }
            }
            (None, [_, Some(example)] | [Some(example), None]) => {
                let error = refusal!(
                    "{} could have a decimal mark or a thousands separator, and no cell settles \
                     it; say which with --decimal . or --decimal ,",
                    example.cell
                );
                return Err(error.at_line(example.line).in_column(&titles[example.column]));
            }
        };
        for Values { values, smaller_under, .. } in &mut self.columns {
            let marked = values.iter_mut().zip(std::mem::take(smaller_under));
            marked.filter(|(_, mark)| *mark == Some(decimal)).for_each(|(value, _)| *value /= 1e3);
        }
        Ok(decimal)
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
            let text = Some(Example { line, column, cell: quoted(cell) });
            *self = Self { text, ..Self::default() };
            f64::NAN
        })
    }
}
