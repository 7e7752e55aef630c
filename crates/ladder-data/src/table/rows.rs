//! What every container gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use csv::ByteRecord;

use crate::error::ReadError;
use crate::notation::cell::trim;
use crate::notation::kind::is_value;
use crate::quick::Take;
use crate::quick::plan::Plan;

/// A row, and its line or its place among the rows, from 1. A schema's names are on line 0.
pub(crate) struct Row {
    pub(crate) line: u64,
    pub(crate) cells: ByteRecord,
}

impl Row {
    pub(crate) fn width(&self) -> usize {
        self.cells.len()
    }

    /// The trimmed cell at `column`, which is empty past the row's end.
    pub(crate) fn cell(&self, column: usize) -> &[u8] {
        trim(self.cells.get(column).unwrap_or_default())
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(trim)
    }
}

/// What a container knows about the way that its numbers are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecimalHint {
    /// They have a type, and are written out here with a point.
    Typed,
    /// Commas separate the cells, so a dot is a decimal point unless some cell shows otherwise.
    CommaSeparated,
    None,
}

pub(crate) trait Rows {
    /// Fills `cells` with the next row, and returns its line.
    fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError>;

    fn decimal(&self) -> DecimalHint;

    /// Offers the rows that come next to the quick path, and returns how many it took.
    fn offer(&mut self, _plan: &Arc<Plan>, _take: Take) -> usize {
        0
    }

    /// The last line, if it was kept back because it ends within a cell.
    fn cut_off(&self) -> Option<u64> {
        None
    }

    /// Whether `--symbol` chose these rows from among several tables.
    fn is_chosen(&self) -> bool {
        false
    }
}

/// Rows that a document gives one by one.
pub(super) struct Listed<'a> {
    pub(super) rows: Box<dyn Iterator<Item = Result<Row, ReadError>> + 'a>,
    pub(super) is_chosen: bool,
}

impl Rows for Listed<'_> {
    fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError> {
        let Some(row) = self.rows.next().transpose()? else { return Ok(None) };
        *cells = row.cells;
        Ok(Some(row.line))
    }

    fn decimal(&self) -> DecimalHint {
        DecimalHint::CommaSeparated
    }

    fn is_chosen(&self) -> bool {
        self.is_chosen
    }
}

/// The number of cells that the most rows have, and the larger of two that are as common.
pub(crate) fn usual_width(rows: &[Row]) -> usize {
    let mut counts = BTreeMap::<usize, usize>::new();
    for row in rows {
        // Titles and footers must not outvote a few bars.
        *counts.entry(row.width()).or_default() += if row.cells().any(is_value) { 100 } else { 1 };
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}
