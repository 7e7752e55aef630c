//! Columns in memory as Arrow's, which the reader takes as it takes those of a Feather file.

use std::sync::Arc;

use arrow_array::types::{self, ArrowTimestampType};
use arrow_array::{ArrayRef, BooleanArray, Date64Array, Float64Array, Int64Array};
use arrow_array::{LargeStringArray, PrimitiveArray, RecordBatch};

/// One column of a data frame, for [`Reader::read_columns`](crate::Reader::read_columns).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cells {
    /// Numbers, with NaN for one that is missing.
    Floats(Vec<f64>),
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Yes or no.
    Booleans(Vec<bool>),
    /// Text, which is read as a file's is.
    Texts(Vec<Option<String>>),
    /// Dates, as milliseconds since 1970.
    Dates(Vec<Option<i64>>),
    /// Times since 1970, the decimals of a second that they count (0, 3, 6 or 9), and their zone.
    Times(Vec<Option<i64>>, u8, Option<String>),
}

/// Fails with the cause.
pub(crate) fn of(columns: Vec<(String, Cells)>) -> Result<RecordBatch, String> {
    let columns = columns.into_iter().map(|(name, cells)| Ok((name, array(cells)?)));
    let columns = columns.collect::<Result<Vec<_>, String>>()?;
    let (first, rows) =
        columns.first().map(|(name, all)| (name, all.len())).ok_or("there are no columns")?;
    match columns.iter().find(|(_, values)| values.len() != rows) {
        Some((other, values)) => {
            Err(format!("`{first}` has {rows} values, and `{other}` {}", values.len()))
        }
        None if rows == 0 => Err("there are no rows".into()),
        None => RecordBatch::try_from_iter(columns).map_err(|error| error.to_string()),
    }
}

fn array(cells: Cells) -> Result<ArrayRef, String> {
    fn times<T: ArrowTimestampType>(counts: Vec<Option<i64>>, zone: Option<String>) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::from_iter(counts).with_timezone_opt(zone))
    }
    Ok(match cells {
        Cells::Floats(values) => Arc::new(Float64Array::from(values)),
        Cells::Integers(values) => Arc::new(Int64Array::from(values)),
        Cells::Booleans(values) => Arc::new(BooleanArray::from(values)),
        Cells::Texts(values) => Arc::new(LargeStringArray::from(values)),
        Cells::Dates(values) => Arc::new(Date64Array::from(values)),
        Cells::Times(counts, 0, zone) => times::<types::TimestampSecondType>(counts, zone),
        Cells::Times(counts, 3, zone) => times::<types::TimestampMillisecondType>(counts, zone),
        Cells::Times(counts, 6, zone) => times::<types::TimestampMicrosecondType>(counts, zone),
        Cells::Times(counts, 9, zone) => times::<types::TimestampNanosecondType>(counts, zone),
        Cells::Times(_, other, _) => return Err(format!("times cannot count {other} decimals")),
    })
}
