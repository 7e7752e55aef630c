//! What the quick path is given: rows, and what the rows before them have settled.

use std::ops::Range;

use crate::notation::cell::trim;
use crate::notation::number::Decimal;
use crate::notation::time::{DateOrder, TimeColumns};
use crate::symbols::Symbols;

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

    pub(super) fn trimmed(self) -> &'a [u8] {
        trim(&self.text[self.start..self.end])
    }
}

/// All that a row can settle for the rows after it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Settled {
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

/// How to read rows while nothing more is settled.
pub(crate) struct Plan {
    pub(crate) settled: Settled,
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
