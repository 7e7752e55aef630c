//! Rows of text cells, whatever holds them.

#[cfg(feature = "columnar")]
mod columnar;
mod delimited;
mod json;
pub(crate) mod rows;
#[cfg(feature = "workbook")]
mod workbook;

use std::io::{Cursor, Read};

use csv::ByteRecord;

use self::rows::{Row, Rows};
use crate::bytes::Content;
use crate::error::ReadError;
use crate::limits::check_columns;
use crate::options::Choices;
use crate::report::Report;

/// The layout is found from this many rows, or from fewer if they pass this many bytes.
const SAMPLE_ROWS: usize = 1_000;
const SAMPLE_BYTES: usize = 4 << 20;

pub(crate) struct Table<'a> {
    /// The first rows, of which there is at least one.
    pub(crate) sample: Vec<Row>,
    /// The others.
    pub(crate) rest: Box<dyn Rows + 'a>,
}

pub(crate) fn open<'a>(
    content: Content<'a>,
    choices: &Choices<'a>,
    report: &mut Report,
) -> Result<Table<'a>, ReadError> {
    report.counts_rows = !matches!(&content, Content::Text { head, .. } if !json::is_json(head));
    let rest: Box<dyn Rows> = match content {
        #[cfg(feature = "columnar")]
        Content::Columnar(format, file) => {
            report.found("format", format.name());
            Box::new(columnar::open(format, file, choices)?)
        }
        #[cfg(feature = "columnar")]
        Content::Frame(frame) => Box::new(columnar::of_frame(frame, choices)?),
        #[cfg(feature = "workbook")]
        Content::Workbook(file) => Box::new(workbook::open(file, choices.symbol, report)?),
        Content::Text { head, rest } if json::is_json(&head) => {
            report.found("format", "JSON");
            Box::new(json::open(Cursor::new(head).chain(rest), choices.symbol)?)
        }
        Content::Text { head, rest } => {
            let (separator, name) = delimited::separator(&head);
            report.found("format", name);
            Box::new(delimited::open(Cursor::new(head).chain(rest), separator, &choices.given))
        }
    };
    let rows = choices.given.trial.map_or(SAMPLE_ROWS, |trial| trial.sample_rows);
    let (mut table, mut bytes, mut cells) =
        (Table { sample: Vec::new(), rest }, 0, ByteRecord::new());
    while table.sample.len() < rows && bytes < SAMPLE_BYTES {
        let Some(line) = table.next(&mut cells)? else { break };
        bytes += cells.as_slice().len() + 8 * cells.len();
        // Cell by cell, since a clone would keep the room that the longest row needed.
        table.sample.push(Row { line, cells: cells.iter().collect() });
    }
    if table.sample.is_empty() { Err(ReadError::new("the file is empty")) } else { Ok(table) }
}

impl Table<'_> {
    /// The next row that is not blank.
    #[inline]
    pub(crate) fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError> {
        while let Some(line) = self.rest.next(cells)? {
            check_columns(cells.len()).map_err(|error| error.at_line(line))?;
            if !cells.as_slice().trim_ascii_start().is_empty() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}
