//! The quick path: many rows at once, a column at a time, under what the rows before have settled.
//!
//! It reads only rows that would settle nothing more and raise no note or error. Any other is left to
//! the plain path, `Table::push`, which defines the result.

mod digits;
mod numbers;
mod times;

use std::ops::Range;
use std::sync::Arc;

use crate::cell::number::Decimal;
use crate::cell::time::DateOrder;
use crate::layout::TimeColumns;
use crate::table::symbols::Symbols;

/// Rows of one width, in memory.
pub(crate) trait Block {
    fn rows(&self) -> usize;

    /// Calls `each` with every row's place and its cell, which is empty past the row's end.
    fn cells(&self, column: usize, each: impl FnMut(usize, Span));

    /// Sets `values` to what a typed column's cells would give, with NaN for none. False if it is not one.
    fn numbers(&self, _column: usize, _values: &mut Vec<f64>) -> bool {
        false
    }

    /// The same for times: each on its own clock, with its offset if it has one. None is out of range.
    fn times(&self, _column: usize, _each: impl FnMut(usize, Option<LocalTime>)) -> bool {
        false
    }
}

/// Nanoseconds since 1970 on some clock, and the seconds by which that is ahead of UTC.
pub(crate) type LocalTime = (i64, Option<i32>);

/// A cell within its text, so that whole words can be loaded across its ends.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl<'a> Span<'a> {
    /// A cell with this many bytes on each side can be read the quickest way.
    pub(crate) const MARGIN: usize = 48;

    fn trimmed(self) -> &'a [u8] {
        crate::cell::trim(&self.text[self.start..self.end])
    }
}

/// All that a row can settle for the rows after it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Stage {
    pub(crate) decimal: Option<Decimal>,
    /// Whether a cell with two values has been seen, with each mark.
    pub(crate) has_open: [bool; 2],
    pub(crate) has_unmarked_thousands: bool,
    pub(crate) text_columns: usize,
    pub(crate) order: Option<DateOrder>,
    pub(crate) has_short_years: bool,
    /// The nanoseconds in the unit of the last epoch time.
    pub(crate) unit_ns: Option<i64>,
    pub(crate) symbols: usize,
}

/// How to read rows at one stage.
pub(crate) struct Plan {
    pub(crate) stage: Stage,
    /// The cells in a usual row, and those of them that must be empty.
    pub(crate) width: usize,
    pub(crate) empty: Range<usize>,
    pub(crate) time: Option<TimeColumns>,
    pub(crate) symbols: Symbols,
    /// Each column of numbers that is still read, and whether it holds prices.
    pub(crate) fields: Vec<(usize, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Bar,
    OtherSymbol,
    Unsure,
}

/// A block's rows as they were read. Each column has a value for every row, whatever its verdict.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) stage: Stage,
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) times_ns: Vec<i64>,
    pub(crate) offsets: Vec<Option<i32>>,
    pub(crate) columns: Vec<numbers::Values>,
}

/// What takes a batch's rows.
pub(crate) trait Taker {
    fn plan(&self) -> &Arc<Plan>;

    /// Takes as many of `rows`, from the first, as it is sure of, and returns how many.
    /// They stand on one line each, from `line` on.
    fn take(&mut self, batch: &Batch, rows: Range<usize>, line: u64) -> usize;
}

impl Batch {
    /// Reads `block`, in place of what it held.
    pub(crate) fn read(&mut self, block: &impl Block, plan: &Plan) {
        self.stage = plan.stage;
        self.verdicts.clear();
        self.verdicts.resize(block.rows(), Verdict::Bar);
        for column in plan.empty.clone() {
            block.cells(column, |row, cell| {
                if !cell.trimmed().is_empty() {
                    self.verdicts[row] = Verdict::Unsure;
                }
            });
        }
        if let Some(columns) = plan.time {
            self.read_times(block, columns);
        }
        if let Some(column) = plan.symbols.telling_column() {
            let mut symbols = plan.symbols.clone();
            block.cells(column, |row, cell| match symbols.would_want(cell.trimmed()) {
                Some(true) => {}
                Some(false) if self.verdicts[row] == Verdict::Bar => {
                    self.verdicts[row] = Verdict::OtherSymbol;
                }
                _ => self.verdicts[row] = Verdict::Unsure,
            });
        }
        self.columns.resize_with(plan.fields.len(), Default::default);
        for (values, &(column, is_price)) in self.columns.iter_mut().zip(&plan.fields) {
            values.read(block, column, is_price, &plan.stage, &mut self.verdicts);
            if is_price {
                values.doubt_all_but_prices(&mut self.verdicts);
            }
        }
    }
}
