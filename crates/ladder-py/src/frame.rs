//! A frame's columns as Arrow's, which the reader takes as it takes those of a Feather file.

use std::sync::Arc;

use arrow_array::types::{self, ArrowTimestampType};
use arrow_array::{ArrayRef, BooleanArray, Date64Array, Float64Array, Int64Array};
use arrow_array::{LargeStringArray, PrimitiveArray, RecordBatch};
use pyo3::prelude::*;

use crate::bars::copied;
use crate::error::InputError;

/// NumPy's mark of a missing time.
const NOT_A_TIME: i64 = i64::MIN;

/// A column's name, kind, values and time zone, as `_frames.py` gives them.
pub(crate) type Given<'py> = (String, String, Bound<'py, PyAny>, Option<String>);

/// The frame that errors call `name`.
pub(crate) fn of(name: &str, columns: Vec<Given>) -> PyResult<RecordBatch> {
    let refuse = |cause: String| InputError::new_err(format!("{name}: {cause}"));
    let columns = columns.into_iter().map(column).collect::<PyResult<Vec<_>>>()?;
    let (first, values) = columns.first().ok_or_else(|| refuse("there are no columns".into()))?;
    let rows = values.len();
    if let Some((other, values)) = columns.iter().find(|(_, values)| values.len() != rows) {
        return Err(refuse(format!("`{first}` has {rows} values, and `{other}` {}", values.len())));
    }
    if rows == 0 {
        return Err(refuse("there are no rows".into()));
    }
    RecordBatch::try_from_iter(columns).map_err(|error| refuse(error.to_string()))
}

fn column((name, kind, values, zone): Given) -> PyResult<(String, ArrayRef)> {
    let array: ArrayRef = match kind.as_str() {
        "float" => Arc::new(Float64Array::from(copied::<f64>(&values)?)),
        "int" => Arc::new(Int64Array::from(copied::<i64>(&values)?)),
        "bool" => Arc::new(BooleanArray::from_iter(copied::<u8>(&values)?.iter().map(|&b| b != 0))),
        "text" => Arc::new(LargeStringArray::from(values.extract::<Vec<Option<String>>>()?)),
        "date" => Arc::new(Date64Array::from_iter(counts(&values)?)),
        "s" => times::<types::TimestampSecondType>(&values, zone)?,
        "ms" => times::<types::TimestampMillisecondType>(&values, zone)?,
        "us" => times::<types::TimestampMicrosecondType>(&values, zone)?,
        "ns" => times::<types::TimestampNanosecondType>(&values, zone)?,
        _ => return Err(InputError::new_err(format!("unknown kind of column `{kind}`"))),
    };
    Ok((name, array))
}

fn times<T: ArrowTimestampType>(values: &Bound<PyAny>, zone: Option<String>) -> PyResult<ArrayRef> {
    Ok(Arc::new(PrimitiveArray::<T>::from_iter(counts(values)?).with_timezone_opt(zone)))
}

fn counts(values: &Bound<PyAny>) -> PyResult<impl Iterator<Item = Option<i64>> + use<>> {
    Ok(copied::<i64>(values)?.into_iter().map(|count| (count != NOT_A_TIME).then_some(count)))
}
