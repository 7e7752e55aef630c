//! Finds the header among titles above it and further header rows below it, or finds that there is none.

use csv::ByteRecord;

use super::column;
use crate::notation::cell::is_missing;
use crate::notation::kind::{Kind, is_value};
use crate::notation::names::{Name, is_known_name, named_roles};
use crate::table::rows::{Row, usual_width};

/// The rows of a header, beyond the one with the names.
const MAX_EXTRA_ROWS: usize = 3;
/// Rows that look like bars are bars, unless a header comes this soon.
const MAX_TITLES_WITH_VALUES: usize = 12;

pub(super) struct Header {
    /// One for each column, and empty where it has none.
    pub(super) names: Vec<String>,
    /// Each column's symbol, where a header row gives them, as yfinance's does.
    pub(super) symbols: Vec<String>,
    /// The row with the names, and its line.
    pub(super) row: Option<(u64, ByteRecord)>,
    /// The place of the first bar.
    pub(super) first_row: usize,
    pub(super) skipped_rows: usize,
    /// The cells that a row must have.
    pub(super) least_cells: usize,
}

impl Header {
    pub(super) fn find(sample: &[Row]) -> Self {
        let is_first = sample[0].line == 0;
        let width = usual_width(&sample[..sample.len().min(200)]);
        let values = |row: &Row| row.cells().filter(|cell| is_value(cell)).count();

        // A bar has about as many values as the rows after it. A title with a date in it has few.
        let usual_values = sample
            .iter()
            .take(200)
            .filter(|row| row.width() == width)
            .map(values)
            .max()
            .unwrap_or(0)
            .clamp(1, 4);
        let is_bar = |row: &Row| {
            row.width() + 1 >= width && values(row) >= usual_values && !is_numbering(row)
        };
        // Over a narrow file, `Period,2020-01-01,2020-12-31` has as many, but a sure header follows it.
        let is_sure = |row: &Row| values(row) == 0 && named_roles(row.cells()).0 >= 2;
        let from = sample
            .iter()
            .take(MAX_TITLES_WITH_VALUES)
            .position(is_sure)
            .filter(|&at| sample[at..].iter().any(is_bar))
            .unwrap_or(0);
        let first_bar = sample[from..].iter().position(is_bar).map_or(sample.len(), |at| from + at);

        let above = &sample[..first_bar.min(200)];
        let is_wide = |row: &Row| {
            row.width() + 1 >= width
                && (width == 1
                    || 2 * row.cells().filter(|cell| !cell.is_empty()).count() >= width.min(4))
        };
        // By roles and not by cells, since a row of the ticker `C` has a name in every cell.
        let named = (0..above.len())
            .filter(|&at| is_wide(&above[at]))
            .map(|at| (named_roles(above[at].cells()), at));
        let named = named.max().filter(|&((roles, _), _)| roles > 0).map(|(_, at)| at);
        let unknown = || {
            above.iter().rposition(|row| {
                is_wide(row)
                    && row.width() >= width
                    && (values(row) == 0 || is_numbering(row))
                    && row.cells().any(|cell| !is_missing(cell))
            })
        };
        let Some(at) = is_first.then_some(0).or(named).or_else(unknown) else {
            // A row with half of a bar's values is a faulty bar, and not a title.
            let first_row = above
                .iter()
                .position(|row| row.width() == width && 2 * values(row) > usual_values)
                .unwrap_or(first_bar.min(sample.len() - 1));
            return Self {
                names: vec![String::new(); width],
                symbols: Vec::new(),
                row: None,
                first_row,
                skipped_rows: first_row,
                least_cells: width,
            };
        };

        let is_extra = |row: &&Row| {
            !is_first
                && width > 1
                && !row
                    .cells()
                    .any(|cell| is_value(cell) || cell.first().is_some_and(u8::is_ascii_digit))
        };
        let extra = sample[at + 1..]
            .iter()
            .take(MAX_EXTRA_ROWS)
            .take_while(|row| is_extra(row) || is_symbols(row))
            .count();
        // A data frame's further header rows start with a name or with nothing. Others are noted.
        let is_stray = |row: &&Row| !row.cell(0).is_empty() && !is_known_name(row.cell(0));
        let strays = sample[at + 1..][..extra].iter().filter(is_stray).count();
        let (row, first_row) = (&sample[at], at + 1 + extra);
        let texts = |row: &Row| {
            row.cells()
                .map(|cell| String::from_utf8_lossy(cell).trim().to_owned())
                .collect::<Vec<_>>()
        };
        let mut names =
            if is_numbering(row) { vec![String::new(); row.width()] } else { texts(row) };
        // R leaves out the name of its row labels. A row that only ends in a separator is no such case.
        let rows = &sample[first_row..];
        if names.len() + 1 == width
            && rows.iter().take(200).all(|row| !row.cell(width - 1).is_empty())
        {
            let is_label = !is_known_name(row.cell(0)) || is_price_first(&names, rows);
            // One heading may also stand over a date and its time of day.
            let is_unnamed = |&at: &usize| {
                column::kind(rows, at) == Kind::Clock
                    && names.get(at).is_none_or(|name| !Name::new(name).mentions_time())
            };
            let clock =
                (1..width).find(is_unnamed).filter(|at| Name::new(&names[at - 1]).mentions_time());
            if let Some(at) = clock.or((is_label && rows.len() > 1).then_some(0)) {
                names.insert(at, String::new());
            }
        }
        let least_cells = names
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(width.min(names.len()), |last| last + 1);
        let beside = [at.checked_sub(1), (extra > 0).then_some(at + 1)]
            .into_iter()
            .flatten()
            .map(|at| &sample[at]);
        let symbols = beside.filter(|row| {
            row.width() == names.len()
                && row.width() > 1
                && (1..row.width()).all(|column| !row.cell(column).is_empty())
        });
        let symbols = symbols.map(texts).next_back().unwrap_or_default();
        Self {
            names,
            symbols,
            row: Some((row.line, row.cells.clone())),
            first_row,
            skipped_rows: at + strays,
            least_cells,
        }
    }
}

/// Whether the first name is a price's, over a first column of dates or of row numbers.
fn is_price_first(names: &[String], rows: &[Row]) -> bool {
    let is_time = names.first().is_some_and(|name| Name::new(name).mentions_time());
    column::is_counter(rows, 0) || (!is_time && column::kind(rows, 0) == Kind::Date)
}

/// yfinance's row of tickers, some of which are numbers.
fn is_symbols(row: &Row) -> bool {
    row.cell(0).eq_ignore_ascii_case(b"ticker")
}

/// `0,1,2,3`: what a data frame writes for columns that have no names.
fn is_numbering(row: &Row) -> bool {
    let from = usize::from(row.cell(0).is_empty());
    row.width() > 1
        && (from..row.width())
            .all(|column| row.cell(column) == (column - from).to_string().as_bytes())
}
