//! Parquet and Arrow files, decoded a batch at a time: as rows of text cells for the plain path, and
//! as typed columns for the quick one.

mod batches;
mod cells;
mod ipc;
mod names;
mod parquet;
mod typed;

use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use csv::ByteRecord;

use self::batches::{BATCH_ROWS, Batches};
use self::cells::Cells;
use super::rows::{DecimalHint, Rows};
use crate::bytes::Format;
use crate::error::ReadError;
use crate::limits::check_columns;
use crate::options::{Choices, Progress, ReadProgress};
use crate::quick::plan::Plan;
use crate::quick::{Batch, Take};
use crate::unwind::decode;

/// The header's rows as line 0, and then the others from 1.
pub(super) fn open<'a>(
    format: Format,
    file: File,
    choices: &Choices<'a>,
) -> Result<Columnar<'a>, ReadError> {
    let open = match format {
        Format::Parquet => parquet::open,
        Format::ArrowFile => ipc::open_file,
        Format::ArrowStream => ipc::open_stream,
        Format::FeatherV1 => {
            let error = ReadError::new("this is the old Feather version 1");
            return Err(error.advise("save it again as version 2, or as Parquet"));
        }
    };
    rows_of(format, decode(format.name(), || open(file))?, choices.given.progress)
}

/// The same, of columns that are in memory.
pub(super) fn of_frame<'a>(
    frame: RecordBatch,
    choices: &Choices<'a>,
) -> Result<Columnar<'a>, ReadError> {
    let (rows, schema) = (frame.num_rows() as u64, frame.schema());
    let reader = Box::new(arrow_array::RecordBatchIterator::new([Ok(frame)], schema));
    rows_of(Format::ArrowStream, Batches { reader, rows }, choices.given.progress)
}

fn rows_of(format: Format, batches: Batches, progress: Progress) -> Result<Columnar, ReadError> {
    let schema = batches.reader.schema();
    let fields = schema.fields();
    check_columns(fields.len())?;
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

pub(super) struct Columnar<'a> {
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
        let next = || match self.rest.take().map(Ok).or_else(|| reader.next()).transpose()? {
            None if self.line != *rows => {
                Err(format!("it declares {rows} rows and holds {}", self.line).into())
            }
            whole => Ok(whole),
        };
        let Some(whole) = decode(self.format.name(), next)? else { return Ok(false) };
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

    fn decimal(&self) -> DecimalHint {
        DecimalHint::Typed
    }

    fn offer(&mut self, plan: &Arc<Plan>, take: Take) -> usize {
        if self.unread.is_empty() {
            return 0;
        }
        let batch = self.batch.get_or_insert_with(|| {
            let mut batch = Batch::default();
            batch.read(&typed::Columns(&self.columns, self.unread.end), plan);
            batch
        });
        let taken = take(batch, self.unread.clone(), self.line + 1);
        self.unread.start += taken;
        self.line += taken as u64;
        taken
    }
}
