//! From a file's bytes to rows of text cells, whatever holds them.

#[cfg(feature = "columnar")]
mod columnar;
mod delimited;
mod json;
mod unpack;

use std::fs::File;
use std::io::Read;

use csv::ByteRecord;

use self::unpack::Unpacked;
use crate::batch::Taker;
use crate::cell::number::Decimal;
use crate::options::Pace;
use crate::{MAX_COLUMNS, ReadError, ReadProgress, cell};

/// The layout is found from fewer rows than usual if they pass this many bytes.
const SAMPLE_BYTES: usize = 4 << 20;

pub(crate) type Progress<'a> = Option<&'a dyn Fn(ReadProgress)>;
/// Pairs of a topic and what was found about it.
pub(crate) type Findings = Vec<(String, String)>;

pub(crate) enum Input<'a> {
    File(File),
    Stream(Box<dyn Read + 'a>),
    #[cfg(feature = "columnar")]
    Frame(crate::RecordBatch),
}

/// A row, and its line or its place among the rows, from 1.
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
        cell::trim(self.cells.get(column).unwrap_or_default())
    }
}

/// What a container knows about the way that its numbers are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecimalHint {
    #[cfg_attr(not(feature = "columnar"), expect(dead_code, reason = "text is never sure"))]
    Sure(Decimal),
    /// Commas separate the cells, so a dot is a decimal point unless some cell shows otherwise.
    CommaSeparated,
    None,
}

trait Rows {
    /// Fills `cells` with the next row, and returns its line.
    fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError>;

    /// Offers the rows that come next to the quick path, and returns how many it took.
    fn offer(&mut self, _taker: &mut dyn Taker) -> usize {
        0
    }

    /// The last line, if it was kept back because it ends within a cell.
    fn cut_off(&self) -> Option<u64> {
        None
    }
}

pub(crate) struct Source<'a> {
    rows: Box<dyn Rows + 'a>,
    findings: Findings,
    decimal: DecimalHint,
    has_header: bool,
    unit: &'static str,
    sample_rows: usize,
}

impl<'a> Source<'a> {
    pub(crate) fn open(
        input: Input<'a>,
        progress: Progress<'a>,
        pace: Pace,
    ) -> Result<Self, ReadError> {
        let mut findings = Findings::new();
        let mut found = |topic: &str, finding: &str| findings.push((topic.into(), finding.into()));
        let (rows, decimal, has_header, unit): (Box<dyn Rows>, _, _, _) =
            match unpack::unpack(input, progress, &mut found)? {
                #[cfg(feature = "columnar")]
                Unpacked::Columnar(format, file) => {
                    found("format", format.name());
                    (
                        Box::new(columnar::open(format, file, progress)?),
                        DecimalHint::Sure(Decimal::Point),
                        true,
                        "row",
                    )
                }
                #[cfg(feature = "columnar")]
                Unpacked::Frame(frame) => {
                    let rows = columnar::of_frame(frame, progress)?;
                    (Box::new(rows), DecimalHint::Sure(Decimal::Point), true, "row")
                }
                Unpacked::Text { head, rest } if json::is_json(&head) => {
                    found("format", "JSON rows");
                    (
                        Box::new(json::Json::new(std::io::Cursor::new(head).chain(rest))),
                        DecimalHint::CommaSeparated,
                        false,
                        "row",
                    )
                }
                Unpacked::Text { head, rest } => {
                    let (separator, name) = delimited::separator(&head);
                    found("format", name);
                    let decimal = if separator == b',' {
                        DecimalHint::CommaSeparated
                    } else {
                        DecimalHint::None
                    };
                    (
                        Box::new(delimited::Delimited::new(
                            std::io::Cursor::new(head).chain(rest),
                            separator,
                            pace,
                        )),
                        decimal,
                        false,
                        "line",
                    )
                }
            };
        Ok(Self { rows, findings, decimal, has_header, unit, sample_rows: pace.sample_rows })
    }

    /// The next row that is not blank.
    #[inline]
    pub(crate) fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError> {
        while let Some(line) = self.rows.next(cells)? {
            if cells.len() > MAX_COLUMNS {
                return Err(too_many_columns(cells.len()).at_line(line));
            }
            if !cells.as_slice().trim_ascii_start().is_empty() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// The first rows, of which there is at least one.
    pub(crate) fn sample(&mut self) -> Result<Vec<Row>, ReadError> {
        let (mut sample, mut bytes, mut cells) = (Vec::new(), 0, ByteRecord::new());
        while sample.len() < self.sample_rows && bytes < SAMPLE_BYTES {
            let Some(line) = self.next(&mut cells)? else { break };
            bytes += cells.as_slice().len() + 8 * cells.len();
            // Cell by cell, since a clone would keep the room that the longest row needed.
            sample.push(Row { line, cells: cells.iter().collect() });
        }
        if sample.is_empty() { Err(ReadError::new("the file is empty")) } else { Ok(sample) }
    }

    /// See [`Rows::offer`].
    pub(crate) fn offer(&mut self, taker: &mut dyn Taker) -> usize {
        self.rows.offer(taker)
    }

    /// See [`Rows::cut_off`].
    pub(crate) fn cut_off(&self) -> Option<u64> {
        self.rows.cut_off()
    }

    pub(crate) fn findings(&mut self) -> Findings {
        std::mem::take(&mut self.findings)
    }

    pub(crate) fn decimal(&self) -> DecimalHint {
        self.decimal
    }

    /// Whether the first row is known to hold the columns' names.
    pub(crate) fn has_header(&self) -> bool {
        self.has_header
    }

    /// What its rows' numbers count.
    pub(crate) fn unit(&self) -> &'static str {
        self.unit
    }
}

fn too_many_columns(count: usize) -> ReadError {
    ReadError::new(format!("{count} columns are more than the limit of {MAX_COLUMNS}"))
}
