//! The plain path: takes rows in one by one.

use csv::ByteRecord;

use super::columns::{Dropped, LineMap};
use super::numbers::Numbers;
use super::times::{OTHER_ORDER, Times};
use crate::error::{ReadError, quoted, refusal};
use crate::limits::reserve;
use crate::notation::cell::{self, is_missing};
use crate::notation::kind::is_value;
use crate::notation::number::Readings;
use crate::options::Choices;
use crate::roles::layout::Layout;
use crate::symbols::Symbols;
use crate::table::rows::{DecimalHint, Row, usual_width};

/// More rows of text than this, after the bars, are faulty bars and no footer.
const MAX_FOOTER_ROWS: usize = 50;

pub(super) struct RowReader<'a> {
    pub(super) layout: &'a Layout,
    pub(super) choices: &'a Choices<'a>,
    pub(super) numbers: Numbers,
    pub(super) times: Option<Times>,
    pub(super) symbols: Symbols,
    pub(super) lines: LineMap,
    pub(super) dropped: Dropped,
    /// The cells in a usual row.
    pub(super) width: usize,
    /// The shape of the first bar's first cell, which tells a cut-off bar from a footer.
    first_shape: Vec<u8>,
}

/// Why a row made no bar.
enum NoBar {
    /// All its prices are missing or zero, as on a holiday.
    Empty,
    OtherSymbol,
    Bad(ReadError),
    /// It casts doubt on the rows before it, so dropping it would mend nothing.
    Fatal(ReadError),
}

impl<'a> RowReader<'a> {
    pub(super) fn new(
        layout: &'a Layout,
        choices: &'a Choices,
        sample: &[Row],
        hint: DecimalHint,
    ) -> Self {
        Self {
            layout,
            choices,
            numbers: Numbers::new(layout, sample, choices, hint),
            times: layout.time.clone().map(|columns| Times::new(columns, choices.date_order)),
            symbols: Symbols::new(layout.symbol, layout.label, choices.symbol),
            lines: LineMap::default(),
            dropped: Dropped { may_skip: choices.given.skip_bad_rows, ..Dropped::default() },
            width: usual_width(sample),
            first_shape: shape(sample[0].cell(0)),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, cells: &ByteRecord, line: u64) -> Result<(), ReadError> {
        match self.read(cells, line) {
            Ok(()) => self.dropped.end_footer().and_then(|()| self.keep(line))?,
            Err(NoBar::Empty) => self.dropped.empty += 1,
            Err(NoBar::OtherSymbol) => self.symbols.check_count()?,
            Err(NoBar::Bad(error)) => self.fault(cells, error.at_line(line))?,
            Err(NoBar::Fatal(error)) => return Err(error.at_line(line)),
        }
        Ok(())
    }

    /// Reads a row's values, but keeps none yet.
    #[inline]
    fn read(&mut self, cells: &ByteRecord, line: u64) -> Result<(), NoBar> {
        let Layout { titles, fields, least_cells, .. } = self.layout;
        let cell = |column: usize| cell::trim(cells.get(column).unwrap_or_default());
        let bad_cell = |column: usize, cause: &str| {
            let shown =
                if cell(column).is_empty() { "an empty cell".into() } else { quoted(cell(column)) };
            let error = refusal!("{shown} {cause}").in_column(&titles[column]);
            let is_fatal = cause == OTHER_ORDER && self.choices.date_order.is_none();
            if is_fatal { NoBar::Fatal(error) } else { NoBar::Bad(error) }
        };
        let (count, columns, is_short) = (cells.len(), titles.len(), cells.len() < *least_cells);
        if is_short || (columns..count).any(|column| !cell(column).is_empty()) {
            let cause = if is_short { "is it cut short?" } else { "is a separator inside a cell?" };
            let row = format!("this row has {count} cells, where the file has {columns} columns");
            return Err(NoBar::Bad(refusal!("{row} ({cause})")));
        }
        let prices = &fields[..self.numbers.prices];
        let is_none = |cell: &[u8]| is_missing(cell) || Readings::of(cell).any() == Some(0.0);
        let has_no_prices = || prices.iter().all(|field| is_none(cell(field.column)));
        if let Some(Err((column, cause))) = self.times.as_mut().map(|times| times.read(cell)) {
            let is_empty = has_no_prices() && is_missing(cell(column));
            return Err(if is_empty { NoBar::Empty } else { bad_cell(column, cause) });
        }
        if !self.symbols.wants(cell) {
            return Err(NoBar::OtherSymbol);
        }
        let read = self.numbers.read(fields, cell, line);
        read.map_err(|(at, cause)| if has_no_prices() { NoBar::Empty } else { bad_cell(at, cause) })
    }

    #[inline]
    fn keep(&mut self, line: u64) -> Result<(), ReadError> {
        let bars = self.lines.bars;
        if bars == self.choices.max_bars {
            return Err(refusal!("there are more bars than the limit of {bars}").at_line(line));
        }
        reserve(&mut self.lines.starts, 1)
            .and_then(|()| self.numbers.keep())
            .and_then(|()| self.times.as_mut().map_or(Ok(()), |times| times.keep(line)))
            .map(|()| self.lines.add(1, line))
            .map_err(|_| {
                refusal!("there is not enough memory for more than {bars} bars").at_line(line)
            })
    }

    #[cold]
    fn fault(&mut self, cells: &ByteRecord, error: ReadError) -> Result<(), ReadError> {
        // Files that were joined repeat their header.
        if self.layout.header.as_ref().is_some_and(|header| header == cells) {
            return Ok(());
        }
        if self.lines.bars > 0 && self.is_prose(cells) {
            let (_, rows) = self.dropped.footer.get_or_insert((error, 0));
            *rows += 1;
            return if *rows > MAX_FOOTER_ROWS { self.dropped.end_footer() } else { Ok(()) };
        }
        self.dropped.end_footer()?;
        self.dropped.add_bad(error, 1)
    }

    /// Whether a row is words, and not a bar that is faulty or cut short.
    fn is_prose(&self, cells: &ByteRecord) -> bool {
        let cell = |column: usize| cell::trim(cells.get(column).unwrap_or_default());
        let first = cell(0);
        let starts_like_a_bar = !first.is_empty() && self.first_shape.starts_with(&shape(first));
        let words = |cell: &[u8]| {
            cell.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() > 1).count()
        };
        match &self.layout.time {
            _ if starts_like_a_bar => false,
            // A ruled line, or the mark that ends a DOS file.
            _ if !cells.as_slice().iter().any(u8::is_ascii_alphanumeric) => true,
            // A row of totals has numbers, under a word in place of its time.
            Some(time) => {
                cells.iter().any(|cell| words(cell) > 0)
                    && !is_value(cell(time.date[0]))
                    && (words(cell(time.date[0])) > 0 || cell(time.date[0]).is_empty())
            }
            None => words(first) > 1,
        }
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
