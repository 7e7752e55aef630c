//! Parquet and Arrow files, decoded a batch at a time: as rows of text cells for the plain path, and
//! as typed columns for the quick one.

mod cells;
mod ipc;
mod names;
mod parquet;
mod typed;
mod unwind;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::DataType;
use csv::ByteRecord;

use self::cells::Cells;
use super::{Progress, Rows, too_many_columns};
use crate::batch::{Batch, Taker};
use crate::{MAX_COLUMNS, ReadError, ReadProgress};

/// A file's batches are cut to this many rows, so that the quick path's copy stays in cache.
const BATCH_ROWS: usize = 2_048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Parquet,
    /// Also known as Feather, from its version 2.
    ArrowFile,
    ArrowStream,
    FeatherV1,
}

impl Format {
    pub(super) fn of(head: &[u8]) -> Option<Format> {
        // A header of text may start with the same letters, but has no control bytes after them.
        let is_binary = || head.iter().take(64).any(|byte| matches!(byte, 0..=8 | 14..=25));
        match head {
            [b'P', b'A', b'R', b'1', ..] if is_binary() => Some(Format::Parquet),
            [b'F', b'E', b'A', b'1', ..] if is_binary() => Some(Format::FeatherV1),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Some(Format::ArrowFile),
            [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => Some(Format::ArrowStream),
            _ => None,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Format::Parquet => "Parquet",
            Format::ArrowFile => "Feather (Arrow IPC)",
            Format::ArrowStream => "Arrow IPC stream",
            Format::FeatherV1 => "Feather version 1",
        }
    }

    fn damaged(self, cause: impl Display) -> ReadError {
        // A decoder's message can run to many lines, and can quote the file's bytes.
        let cause = cause.to_string();
        let cause: String = cause.chars().take_while(|c| !c.is_control()).take(200).collect();
        ReadError::new(format!("the {} file is damaged or cut short: {cause}", self.name()))
    }

    /// Runs a step of a decoder, whose every failure is the file's fault.
    fn decode<T>(self, step: impl FnOnce() -> Decoded<T>) -> Result<T, ReadError> {
        match unwind::caught(step) {
            Some(decoded) => decoded.map_err(|cause| self.damaged(cause)),
            None => Err(self.damaged("its parts do not fit together")),
        }
    }
}

type Decoded<T> = Result<T, Box<dyn std::error::Error>>;

/// A file whose layout has been checked, and whose values are still to be decoded.
struct Batches {
    reader: Box<dyn RecordBatchReader>,
    /// As the file declares them.
    rows: u64,
}

/// The header's rows as line 0, and then the others from 1.
pub(super) fn open<'a>(
    format: Format,
    file: File,
    progress: Progress<'a>,
) -> Result<impl Rows + 'a, ReadError> {
    let batches = match format {
        Format::Parquet => format.decode(|| parquet::open(file))?,
        Format::ArrowFile => format.decode(|| ipc::open_file(file))?,
        Format::ArrowStream => format.decode(|| ipc::open_stream(file))?,
        Format::FeatherV1 => {
            let error = ReadError::new("this is the old Feather version 1");
            return Err(error.advise("save it again as version 2, or as Parquet"));
        }
    };
    rows_of(format, batches, progress)
}

/// The same, of columns that are in memory.
pub(super) fn of_frame(
    frame: crate::RecordBatch,
    progress: Progress<'_>,
) -> Result<impl Rows + '_, ReadError> {
    let (rows, schema) = (frame.num_rows() as u64, frame.schema());
    let reader = Box::new(arrow_array::RecordBatchIterator::new([Ok(frame)], schema));
    rows_of(Format::ArrowStream, Batches { reader, rows }, progress)
}

fn rows_of(
    format: Format,
    batches: Batches,
    progress: Progress<'_>,
) -> Result<Columnar<'_>, ReadError> {
    let schema = batches.reader.schema();
    let fields = schema.fields();
    if fields.len() > MAX_COLUMNS {
        return Err(too_many_columns(fields.len()));
    }
    // Such columns take no bytes, so nothing would bound the rows that they claim.
    if fields.iter().all(|field| *field.data_type() == DataType::Null) {
        return Err(ReadError::new("no column has values"));
    }
    let (order, header) = names::of(fields.iter().map(|field| field.name().as_str()));
    Ok(Columnar {
        format,
        batches,
        progress,
        order,
        header: header.into_iter(),
        rest: None,
        columns: Vec::new(),
        batch: None,
        unread: 0..0,
        line: 0,
        cell: Vec::new(),
    })
}

struct Columnar<'a> {
    format: Format,
    batches: Batches,
    progress: Progress<'a>,
    /// The place in the file of each column that is yielded.
    order: Vec<usize>,
    header: std::vec::IntoIter<Vec<String>>,
    /// What is left of the file's batch after the current one.
    rest: Option<RecordBatch>,
    /// The current batch, what the quick path made of it, and its rows that are still to come.
    columns: Vec<Cells>,
    batch: Option<Batch>,
    unread: std::ops::Range<usize>,
    line: u64,
    cell: Vec<u8>,
}

impl Columnar<'_> {
    /// Returns whether there was one.
    fn next_batch(&mut self) -> Result<bool, ReadError> {
        // So that two batches are never held at once.
        self.columns.clear();
        self.batch = None;
        let Batches { reader, rows } = &mut self.batches;
        if let Some(progress) = self.progress {
            progress(ReadProgress { done: self.line, total: Some(*rows) });
        }
        let decode = || self.format.decode(|| Ok(reader.next().transpose()?));
        let Some(whole) = self.rest.take().map_or_else(decode, |rest| Ok(Some(rest)))? else {
            let cause = || format!("it declares {rows} rows and holds {}", self.line);
            return if self.line == *rows { Ok(false) } else { Err(self.format.damaged(cause())) };
        };
        let (count, left) = (whole.num_rows(), whole.num_rows().saturating_sub(BATCH_ROWS));
        let batch = if left > 0 { whole.slice(0, BATCH_ROWS) } else { whole.clone() };
        self.rest = (left > 0).then(|| whole.slice(count - left, left));
        for &at in &self.order {
            let field = batch.schema_ref().field(at);
            let cells = Cells::of_field(field, batch.column(at));
            self.columns.push(cells.map_err(|error| error.in_column(field.name()))?);
        }
        self.unread = 0..batch.num_rows();
        Ok(true)
    }
}

impl Rows for Columnar<'_> {
    fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError> {
        cells.clear();
        if let Some(names) = self.header.next() {
            cells.extend(names);
            return Ok(Some(0));
        }
        let row = loop {
            if let Some(row) = self.unread.next() {
                break row;
            } else if !self.next_batch()? {
                return Ok(None);
            }
        };
        for column in &self.columns {
            self.cell.clear();
            column.write(row, &mut self.cell)?;
            cells.push_field(&self.cell);
        }
        self.line += 1;
        Ok(Some(self.line))
    }

    fn offer(&mut self, taker: &mut dyn Taker) -> usize {
        if self.unread.is_empty() {
            return 0;
        }
        let batch = self.batch.get_or_insert_with(|| {
            let mut batch = Batch::default();
            batch.read(&typed::Columns(&self.columns, self.unread.end), taker.plan());
            batch
        });
        let taken = taker.take(batch, self.unread.clone(), self.line + 1);
        self.unread.start += taken;
        self.line += taken as u64;
        taken
    }
}

/// Up to `count` bytes from `start`. Room is taken only for those that the file has.
fn bytes_at(mut file: &File, start: u64, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The end of `count` bytes from `start`, both as the file declares them, if its `size` has room.
fn end_within(size: u64, start: i64, count: i64) -> Decoded<u64> {
    let end = u64::try_from(start).ok().zip(u64::try_from(count).ok()).map(|(a, b)| a + b);
    Ok(end.filter(|&end| end <= size).ok_or("a part of it lies past its end")?)
}
