//! An xlsx workbook's longest sheet. Sheets that start alike are one symbol each.

use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader, Xlsx};

use super::rows::{Listed, Row};
use crate::error::{ReadError, quoted, refusal};
use crate::limits::{MAX_COLUMNS, MAX_DOCUMENT_MB};
use crate::notation::calendar::civil;
use crate::notation::time::serial_ns;
use crate::report::Report;
use crate::symbols::choose;
use crate::unwind::decode;

/// Some workbooks count their days from 1904, which is this many later.
const DAYS_TO_1904: f64 = 1_462.0;

pub(super) fn open(
    file: File,
    symbol: Option<&str>,
    report: &mut Report,
) -> Result<Listed<'static>, ReadError> {
    let mut book = decode("xlsx", || Ok(Xlsx::new(BufReader::new(file))?))?;
    let (mut sheets, mut bytes) = (Vec::new(), 0);
    for name in book.sheet_names() {
        sheets.push((rows_of(&mut book, &name, &mut bytes)?, name));
    }
    let first_row = |rows: &[Row]| rows.first().map(|row| row.cells.clone());
    let longest = sheets.iter().rev().max_by_key(|(rows, _)| rows.len());
    let header = longest.and_then(|(rows, _)| first_row(rows));
    sheets.retain(|(rows, _)| !rows.is_empty());
    let count = sheets.len();
    let is_named = |name: &str| symbol.is_some_and(|symbol| symbol.eq_ignore_ascii_case(name));
    sheets.retain(|(rows, name)| first_row(rows) == header || is_named(name));
    let names: Vec<String> = sheets.iter().map(|(_, name)| name.clone()).collect();
    let is_chosen = names.len() > 1 || names.iter().any(|name| is_named(name));
    let at = if is_chosen { choose(&names, symbol)? } else { 0 };
    let (rows, name) = sheets.into_iter().nth(at).unwrap_or_default();
    report.found("format", format!("xlsx, sheet {}", quoted(&name)));
    if count > 1 && !is_chosen {
        report.note(format!("the longest sheet is read, {}; --symbol names another", quoted(name)));
    }
    // A sheet stores no empty cells.
    let width = rows.iter().map(Row::width).max().unwrap_or(0);
    let padded = move |mut row: Row| {
        row.cells.extend(vec![""; width - row.width()]);
        Ok(row)
    };
    Ok(Listed { rows: Box::new(rows.into_iter().map(padded)), is_chosen })
}

/// `bytes` counts what all sheets take so far.
fn rows_of(
    book: &mut Xlsx<BufReader<File>>,
    name: &str,
    bytes: &mut usize,
) -> Result<Vec<Row>, ReadError> {
    let shift = if book.has_1904_epoch() { DAYS_TO_1904 } else { 0.0 };
    let mut rows: Vec<Row> = Vec::new();
    let mut cells = match decode("xlsx", || Ok(book.worksheet_cells_reader(name)))? {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(rows),
        cells => decode("xlsx", || Ok(cells?))?,
    };
    while let Some(cell) = decode("xlsx", || Ok(cells.next_cell()?))? {
        let (line, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        let text = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::DateTime(days) if (0.0..1.0).contains(&days.as_f64()) => {
                serial_ns(days.as_f64() + 1.0, 1_000).map(|ns| civil(ns).time().to_string())
            }
            DataRef::DateTime(days) => {
                serial_ns(days.as_f64() + shift, 1_000).map(|ns| civil(ns).to_string())
            }
            other => Some(calamine::Data::from(other.clone()).to_string()),
        };
        let text = text.unwrap_or_else(|| "[out of range]".into());
        let row = rows.pop_if(|row| row.line == line);
        let mut row = row.unwrap_or_else(|| Row { line, cells: Default::default() });
        let skipped = decode("xlsx", || {
            Ok(column.checked_sub(row.width()).ok_or("its cells are out of order")?)
        })?;
        *bytes += text.len() + skipped + 1;
        if column >= MAX_COLUMNS || *bytes > MAX_DOCUMENT_MB << 20 {
            let limits = format!("{MAX_COLUMNS} columns or {MAX_DOCUMENT_MB} MB of cells");
            return Err(refusal!("the workbook is over the limit of {limits}").at_line(line));
        }
        row.cells.extend(std::iter::repeat_n("", skipped).chain([&*text]));
        rows.push(row);
    }
    Ok(rows)
}
