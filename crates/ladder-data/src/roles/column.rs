//! What a column holds, by most of its cells.

use crate::notation::cell::is_missing;
use crate::notation::kind::Kind;
use crate::table::rows::Row;

/// The cells of a column that its kind is judged by.
const JUDGED_CELLS: usize = 64;

pub(super) fn kind(rows: &[Row], column: usize) -> Kind {
    let kinds: Vec<Kind> = cells(rows, column).take(JUDGED_CELLS).map(Kind::of).collect();
    let count = |kind: &Kind| kinds.iter().filter(|&other| other == kind).count();
    let most = [Kind::Text, Kind::Clock, Kind::Date, Kind::Number].into_iter().max_by_key(count);
    most.filter(|_| !kinds.is_empty()).unwrap_or(Kind::Empty)
}

/// A column's cells that are not missing.
pub(super) fn cells(rows: &[Row], column: usize) -> impl Iterator<Item = &[u8]> + Clone {
    rows.iter().map(move |row| row.cell(column)).filter(|cell| !is_missing(cell))
}

/// Whether over half of a column's first cells pass `test`.
pub(super) fn mostly(rows: &[Row], column: usize, mut test: impl FnMut(&[u8]) -> bool) -> bool {
    let cells = cells(rows, column).take(JUDGED_CELLS);
    2 * cells.clone().filter(|cell| test(cell)).count() > cells.count()
}

/// Whether a column counts its rows, as the index of a data frame does.
pub(super) fn is_counter(rows: &[Row], column: usize) -> bool {
    let numbers: Option<Vec<i64>> = cells(rows, column)
        .take(JUDGED_CELLS)
        .map(|cell| str::from_utf8(cell).ok()?.parse().ok())
        .collect();
    numbers.is_some_and(|numbers| {
        let steps = numbers.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) == 1).count();
        numbers.first().is_some_and(|first| (0..10_000_000).contains(first))
            && 2 * steps >= numbers.len() - 1
            && (steps > 0 || numbers[0] <= 1)
    })
}
