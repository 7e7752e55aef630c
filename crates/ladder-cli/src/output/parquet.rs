//! Rows as Parquet, passed on a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};
use arrow_array::{StringArray, TimestampNanosecondArray};
use arrow_schema::{Field, Schema, SchemaRef};
use ladder::{Columns, Type, Value};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

const BATCH_ROWS: usize = 4_096;
const GROUP_ROWS: usize = 1 << 17;
/// A group is held until it is whole, so one of very many columns ends sooner.
const GROUP_BYTES: usize = 64 << 20;

/// Every call must be given the same `out`.
pub(crate) struct Writer {
    /// It has to own its destination, and a sink only lends one, so it encodes to memory.
    encoder: ArrowWriter<Vec<u8>>,
    schema: SchemaRef,
    zone: String,
    /// Each column's type, and its cells that are yet to be encoded.
    columns: Vec<(Type, Vec<Value>)>,
}

fn array(kind: Type, zone: &str, cells: Vec<Value>) -> ArrayRef {
    let (numbers, cells) = (cells.iter().map(Value::number), cells.iter());
    let text = |cell: &Value| (*cell != Value::Null).then(|| cell.to_string());
    let whole =
        |cell: &Value| if let Value::Integer(n) | Value::Time(n) = *cell { Some(n) } else { None };
    match kind {
        Type::Float => Arc::new(Float64Array::from_iter(numbers)),
        Type::Integer => Arc::new(Int64Array::from_iter(cells.map(whole))),
        Type::Boolean => Arc::new(BooleanArray::from_iter(numbers.map(|n| Some(n? != 0.0)))),
        Type::Text => Arc::new(StringArray::from_iter(cells.map(text))),
        Type::Time => {
            Arc::new(TimestampNanosecondArray::from_iter(cells.map(whole)).with_timezone(zone))
        }
    }
}

impl Writer {
    pub(super) fn new<T>(columns: &Columns<T>, zone: &str) -> io::Result<Self> {
        let kinds = columns.fields().iter().map(|field| field.unit.stored_as());
        let field = |(name, kind)| {
            Field::new(name, array(kind, zone, Vec::new()).data_type().clone(), true)
        };
        let fields: Vec<_> = columns.headings().into_iter().zip(kinds.clone()).map(field).collect();
        let (schema, columns) =
            (Arc::new(Schema::new(fields)), kinds.map(|kind| (kind, Vec::new())));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_row_count(Some(GROUP_ROWS))
            .set_max_row_group_bytes(Some(GROUP_BYTES));
        let encoder = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties.build()))?;
        Ok(Self { encoder, schema, zone: zone.into(), columns: columns.collect() })
    }

    pub(super) fn row(
        &mut self,
        out: &mut dyn Write,
        cells: impl Iterator<Item = Value>,
    ) -> io::Result<()> {
        self.columns.iter_mut().zip(cells).for_each(|((_, column), cell)| column.push(cell));
        if self.columns[0].1.len() < BATCH_ROWS { Ok(()) } else { self.encode(out) }
    }

    pub(super) fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.encode(out)?;
        out.write_all(&self.encoder.into_inner()?)
    }

    fn encode(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let encoded =
            |(kind, cells): &mut (Type, _)| array(*kind, &self.zone, std::mem::take(cells));
        let columns = self.columns.iter_mut().map(encoded).collect();
        let batch = RecordBatch::try_new(self.schema.clone(), columns).map_err(io::Error::other)?;
        self.encoder.write(&batch)?;
        // The encoder counts its own offsets, so it does not miss the bytes that are taken.
        out.write_all(&std::mem::take(self.encoder.inner_mut()))
    }
}
