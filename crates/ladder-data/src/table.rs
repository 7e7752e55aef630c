//! Takes a file's rows in, one by one or in batches, and keeps them as columns.

mod finish;
mod numbers;
mod order;
pub(crate) mod symbols;
mod take;
mod times;

use std::collections::TryReserveError;
use std::sync::Arc;

use csv::ByteRecord;

use self::numbers::Numbers;
use self::symbols::Symbols;
use self::times::Clock;
use crate::ReadError;
use crate::batch::Plan;
use crate::cell::{self, is_missing};
use crate::error::quoted;
use crate::layout::{Layout, Role, usual_width};
use crate::options::Choices;
use crate::source::{DecimalHint, Row};

/// More rows of text than this, after the bars, are faulty bars and no footer.
const MAX_FOOTER_ROWS: usize = 50;
const SKIP_ADVICE: &str = "--skip-bad-rows drops such rows";

pub(crate) struct Table<'a> {
    layout: &'a Layout,
    choices: &'a Choices<'a>,
    unit: &'static str,
    bars: usize,
    /// How many of the layout's fields are prices, and so must be there.
    prices: usize,
    numbers: Numbers,
    clock: Option<Clock>,
    symbols: Symbols,
    /// Each bar at which the lines stop rising by one, and its line.
    lines: Vec<(usize, u64)>,
    next_line: u64,
    /// The shape of the first bar's first cell, which tells a cut-off bar from a footer.
    first_shape: Vec<u8>,
    /// Rows that are a footer unless a bar follows them: the first one's fault, and their number.
    footer: Option<(ReadError, usize)>,
    bad_rows: Option<(ReadError, usize)>,
    empty_rows: usize,
    /// The cells in a usual row, and how the quick path last read such rows.
    width: usize,
    plan: Option<Arc<Plan>>,
}

/// Why a row made no bar.
enum NoBar {
    /// All its prices are missing, as on a holiday.
    Empty,
    OtherSymbol,
    Bad(ReadError),
    /// It casts doubt on the rows before it, so dropping it would mend nothing.
    Fatal(ReadError),
}

impl<'a> Table<'a> {
    pub(crate) fn new(
        layout: &'a Layout,
        choices: &'a Choices,
        sample: &[Row],
        hint: DecimalHint,
        unit: &'static str,
    ) -> Self {
        let prices = layout
            .fields
            .iter()
            .take_while(|field| field.role.is_some_and(|role| Role::PRICES.contains(&role)))
            .count();
        Self {
            layout,
            choices,
            unit,
            bars: 0,
            prices,
            numbers: Numbers::new(layout, prices, &sample[layout.first_row..], choices, hint),
            clock: layout.time.map(|columns| Clock::new(columns, choices.date_order)),
            symbols: Symbols::new(layout, choices.symbol),
            lines: Vec::new(),
            next_line: 0,
            first_shape: shape(sample[layout.first_row].cell(0)),
            footer: None,
            bad_rows: None,
            empty_rows: 0,
            width: usual_width(sample[layout.first_row..].iter().map(|row| &row.cells)),
            plan: None,
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, cells: &ByteRecord, line: u64) -> Result<(), ReadError> {
        match self.read(cells, line) {
            Ok(()) => {
                self.end_footer()?;
                self.keep(line)
            }
            Err(NoBar::Empty) => {
                self.empty_rows += 1;
                Ok(())
            }
            Err(NoBar::Fatal(error)) => Err(error.at_line(line)),
            Err(NoBar::OtherSymbol) => self.symbols.check_count(),
            Err(NoBar::Bad(error)) => self.fault(cells, error.at_line(line)),
        }
    }

    /// Reads a row's values, but keeps none yet.
    #[inline]
    fn read(&mut self, cells: &ByteRecord, line: u64) -> Result<(), NoBar> {
        let Layout { titles, fields, least_cells, .. } = self.layout;
        let cell = |column: usize| cell::trim(cells.get(column).unwrap_or_default());
        let bad_cell = |column: usize, cause: &str| {
            let shown =
                if cell(column).is_empty() { "an empty cell".into() } else { quoted(cell(column)) };
            let error = ReadError::new(format!("{shown} {cause}")).in_column(&titles[column]);
            let is_fatal = cause == times::OTHER_ORDER && self.choices.date_order.is_none();
            if is_fatal { NoBar::Fatal(error) } else { NoBar::Bad(error) }
        };
        if cells.len() < *least_cells
            || (titles.len()..cells.len()).any(|column| !cell(column).is_empty())
        {
            let cause = if cells.len() < *least_cells {
                "is it cut short?"
            } else {
                "is a separator inside a cell?"
            };
            return Err(NoBar::Bad(ReadError::new(format!(
                "this row has {} cells, where the file has {} columns ({cause})",
                cells.len(),
                titles.len()
            ))));
        }
        if let Some(clock) = &mut self.clock
            && let Err((column, cause)) = clock.read(cell)
        {
            let has_no_prices =
                fields[..self.prices].iter().all(|field| is_missing(cell(field.column)));
            return Err(if has_no_prices && is_missing(cell(column)) {
                NoBar::Empty
            } else {
                bad_cell(column, cause)
            });
        }
        if !self.symbols.wants(cell) {
            return Err(NoBar::OtherSymbol);
        }
        if let Err((column, cause)) = self.numbers.read(fields, cell, line) {
            let has_no_prices =
                fields[..self.prices].iter().all(|field| is_missing(cell(field.column)));
            return Err(if has_no_prices { NoBar::Empty } else { bad_cell(column, cause) });
        }
        Ok(())
    }

    #[inline]
    fn keep(&mut self, line: u64) -> Result<(), ReadError> {
        let refuse = |cause: String| Err(ReadError::new(cause).at_line(line));
        if self.bars == self.choices.max_bars {
            return refuse(format!("there are more bars than the limit of {}", self.bars));
        }
        if reserve(&mut self.lines, 1)
            .and_then(|()| self.numbers.keep())
            .and_then(|()| self.clock.as_mut().map_or(Ok(()), |clock| clock.keep(line)))
            .is_err()
        {
            return refuse(format!("there is not enough memory for more than {} bars", self.bars));
        }
        self.count(1, line);
        Ok(())
    }

    /// Counts bars that stand on one line each, from `line` on.
    fn count(&mut self, bars: usize, line: u64) {
        if line != self.next_line {
            self.lines.push((self.bars, line));
        }
        (self.bars, self.next_line) = (self.bars + bars, line + bars as u64);
    }

    fn line_of(&self, bar: usize) -> u64 {
        let (from, line) = self.lines[self.lines.partition_point(|&(from, _)| from <= bar) - 1];
        line + (bar - from) as u64
    }

    #[cold]
    fn fault(&mut self, cells: &ByteRecord, error: ReadError) -> Result<(), ReadError> {
        // Files that were joined repeat their header.
        if self.layout.header.as_ref().is_some_and(|header| header == cells) {
            return Ok(());
        }
        if self.bars > 0 && self.is_prose(cells) {
            let (_, rows) = self.footer.get_or_insert((error, 0));
            *rows += 1;
            return if *rows > MAX_FOOTER_ROWS { self.end_footer() } else { Ok(()) };
        }
        self.end_footer()?;
        self.bad(error, 1)
    }

    /// Takes a last line that ends inside quotes.
    pub(crate) fn cut_off(&mut self, line: u64) -> Result<(), ReadError> {
        self.end_footer()?;
        self.bad(ReadError::new("this row ends inside quotes (is it cut short?)").at_line(line), 1)
    }

    /// Whether a row is words, and not a bar that is faulty or cut short.
    fn is_prose(&self, cells: &ByteRecord) -> bool {
        let cell = |column: usize| cell::trim(cells.get(column).unwrap_or_default());
        let first = cell(0);
        let starts_like_a_bar = !first.is_empty() && self.first_shape.starts_with(&shape(first));
        let words = |cell: &[u8]| {
            cell.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() > 1).count()
        };
        match self.layout.time {
            _ if starts_like_a_bar => false,
            // A ruled line, or the mark that ends a DOS file.
            _ if !cells.as_slice().iter().any(u8::is_ascii_alphanumeric) => true,
            // A row of totals has numbers, under a word in place of its time.
            Some(time) => {
                cells.iter().any(|cell| words(cell) > 0)
                    && !crate::layout::is_value(cell(time.date))
                    && (words(cell(time.date)) > 0 || cell(time.date).is_empty())
            }
            None => words(first) > 1,
        }
    }

    #[inline]
    fn end_footer(&mut self) -> Result<(), ReadError> {
        if self.footer.is_none() {
            return Ok(());
        }
        self.footer.take().map_or(Ok(()), |(error, rows)| self.bad(error, rows))
    }

    /// Counts `rows` faulty rows, or fails on them.
    fn bad(&mut self, error: ReadError, rows: usize) -> Result<(), ReadError> {
        if !self.choices.skip_bad_rows {
            return Err(error.advise(SKIP_ADVICE));
        }
        self.bad_rows.get_or_insert((error, 0)).1 += rows;
        Ok(())
    }
}

/// A cell with `a` for each letter and `0` for each run of digits.
fn shape(cell: &[u8]) -> Vec<u8> {
    let runs = cell.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| match run[0] {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' | b'A'..=b'Z' => b'a',
        other => other,
    })
    .collect()
}

/// Makes room for `more` values, and fails where the plain way would end the process.
#[inline]
fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), TryReserveError> {
    if values.capacity() - values.len() < more {
        values.try_reserve_exact(more.max(values.len() / 4 + 1_024))?;
    }
    Ok(())
}

#[inline]
fn try_push<T>(values: &mut Vec<T>, value: T) -> Result<(), TryReserveError> {
    reserve(values, 1).map(|()| values.push(value))
}
