//! How much a file may hold.

use std::collections::TryReserveError;

use crate::error::{ReadError, refusal};

/// The most bars that a file may hold.
pub const MAX_BARS: usize = 200_000_000;
/// The most columns that a file may hold.
pub const MAX_COLUMNS: usize = 1_000;
/// The longest line, or JSON row, that a file may hold.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The most blank lines in a row. It is more than a spreadsheet can add.
pub(crate) const MAX_BLANK_LINES: usize = 2_000_000;
/// The most that is held in memory to find a table in: a JSON object, or a workbook's cells.
pub(crate) const MAX_DOCUMENT_MB: usize = 100;

pub(crate) fn check_columns(count: usize) -> Result<(), ReadError> {
    if count > MAX_COLUMNS {
        return Err(refusal!("{count} columns are more than the limit of {MAX_COLUMNS}"));
    }
    Ok(())
}

/// Makes room for `more` values, and fails where the plain way would end the process.
#[inline]
pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), TryReserveError> {
    if values.capacity() - values.len() < more {
        values.try_reserve_exact(more.max(values.len() / 4 + 1_024))?;
    }
    Ok(())
}

#[inline]
pub(crate) fn try_push<T>(values: &mut Vec<T>, value: T) -> Result<(), TryReserveError> {
    reserve(values, 1).map(|()| values.push(value))
}
