//! Rows as Parquet, passed on a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::builder::{
    BooleanBuilder, Float64Builder, Int64Builder, StringBuilder, TimestampNanosecondBuilder,
};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Field, Schema, SchemaRef};
use ladder::Metric;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::number::Exact;

const BATCH_ROWS: usize = 4_096;
const GROUP_ROWS: usize = 1 << 17;
/// A group is held until it is whole, so one of very many columns ends sooner.
const GROUP_BYTES: usize = 64 << 20;

/// A column's type.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Float,
    Integer,
    Boolean,
    Text,
    Time { zone: &'a str },
}

impl Kind<'_> {
    pub(crate) fn of_metric(metric: Metric) -> Self {
        match Exact::typed_as(metric, 0.0) {
            Exact::Float(_) => Self::Float,
            Exact::Integer(_) => Self::Integer,
            Exact::Boolean(_) => Self::Boolean,
        }
    }
}

/// A null, or a value of its column's [`Kind`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell<'a> {
    Null,
    Float(f64),
    Integer(i64),
    Boolean(bool),
    Text(&'a str),
    /// Nanoseconds since 1970 UTC.
    Time(i64),
}

impl From<Option<Exact>> for Cell<'_> {
    fn from(value: Option<Exact>) -> Self {
        match value {
            None => Self::Null,
            Some(Exact::Float(value)) => Self::Float(value),
            Some(Exact::Integer(value)) => Self::Integer(value),
            Some(Exact::Boolean(value)) => Self::Boolean(value),
        }
    }
}

enum Builder {
    Float(Float64Builder),
    Integer(Int64Builder),
    Boolean(BooleanBuilder),
    Text(StringBuilder),
    Time(TimestampNanosecondBuilder),
}

impl Builder {
    fn new(kind: Kind) -> Self {
        match kind {
            Kind::Float => Self::Float(Float64Builder::new()),
            Kind::Integer => Self::Integer(Int64Builder::new()),
            Kind::Boolean => Self::Boolean(BooleanBuilder::new()),
            Kind::Text => Self::Text(StringBuilder::new()),
            Kind::Time { zone } => {
                Self::Time(TimestampNanosecondBuilder::new().with_timezone(zone))
            }
        }
    }

    fn push(&mut self, cell: Cell) {
        match (self, cell) {
            (Self::Float(column), Cell::Float(value)) => column.append_value(value),
            (Self::Integer(column), Cell::Integer(value)) => column.append_value(value),
            (Self::Boolean(column), Cell::Boolean(value)) => column.append_value(value),
            (Self::Text(column), Cell::Text(value)) => column.append_value(value),
            (Self::Time(column), Cell::Time(value)) => column.append_value(value),
            (Self::Float(column), Cell::Null) => column.append_null(),
            (Self::Integer(column), Cell::Null) => column.append_null(),
            (Self::Boolean(column), Cell::Null) => column.append_null(),
            (Self::Text(column), Cell::Null) => column.append_null(),
            (Self::Time(column), Cell::Null) => column.append_null(),
            _ => unreachable!("{cell:?} is not of its column's kind"),
        }
    }

    /// The values so far, which leaves it empty.
    fn take(&mut self) -> ArrayRef {
        match self {
            Self::Float(column) => Arc::new(column.finish()),
            Self::Integer(column) => Arc::new(column.finish()),
            Self::Boolean(column) => Arc::new(column.finish()),
            Self::Text(column) => Arc::new(column.finish()),
            Self::Time(column) => Arc::new(column.finish()),
        }
    }
}

/// Every call must be given the same `out`.
pub(crate) struct Writer {
    /// It has to own its destination, and a sink only lends one, so it encodes to memory.
    encoder: ArrowWriter<Vec<u8>>,
    schema: SchemaRef,
    columns: Vec<Builder>,
    waiting_rows: usize,
}

impl Writer {
    pub(crate) fn new<'a>(
        columns: impl IntoIterator<Item = (impl Into<String>, Kind<'a>)>,
    ) -> io::Result<Self> {
        let column = |(name, kind)| {
            let mut builder = Builder::new(kind);
            (Field::new(name, builder.take().data_type().clone(), true), builder)
        };
        let (fields, columns): (Vec<_>, _) = columns.into_iter().map(column).unzip();
        let schema = Arc::new(Schema::new(fields));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_row_count(Some(GROUP_ROWS))
            .set_max_row_group_bytes(Some(GROUP_BYTES));
        let encoder = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties.build()))?;
        Ok(Self { encoder, schema, columns, waiting_rows: 0 })
    }

    pub(crate) fn row<'a>(
        &mut self,
        out: &mut dyn Write,
        cells: impl IntoIterator<Item = Cell<'a>>,
    ) -> io::Result<()> {
        self.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        self.waiting_rows += 1;
        if self.waiting_rows < BATCH_ROWS { Ok(()) } else { self.encode(out) }
    }

    pub(crate) fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.encode(out)?;
        out.write_all(&self.encoder.into_inner()?)
    }

    fn encode(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.waiting_rows = 0;
        let columns = self.columns.iter_mut().map(Builder::take).collect();
        let batch = RecordBatch::try_new(self.schema.clone(), columns).map_err(io::Error::other)?;
        self.encoder.write(&batch)?;
        // The encoder counts its own offsets, so it does not miss the bytes that are taken.
        out.write_all(&std::mem::take(self.encoder.inner_mut()))
    }
}
