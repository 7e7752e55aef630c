//! A frame's columns, as the reader takes them.

use ladder::Cells;
use pyo3::prelude::*;

use crate::buffer::copied;
use crate::error::InputError;

/// NumPy's mark of a missing time.
pub(crate) const NOT_A_TIME: i64 = i64::MIN;

/// A column's name, kind, values and time zone, as `_frames.py` gives them.
pub(crate) type Given<'py> = (String, String, Bound<'py, PyAny>, Option<String>);

pub(crate) fn column((name, kind, values, zone): Given) -> PyResult<(String, Cells)> {
    let known = |count| (count != NOT_A_TIME).then_some(count);
    let counts = || copied::<i64>(&values).map(|all| all.into_iter().map(known).collect());
    let cells = match kind.as_str() {
        "float" => Cells::Floats(copied(&values)?),
        "int" => Cells::Integers(copied(&values)?),
        "bool" => Cells::Booleans(copied::<u8>(&values)?.iter().map(|&byte| byte != 0).collect()),
        "text" => Cells::Texts(values.extract()?),
        "date" => Cells::Dates(counts()?),
        "s" => Cells::Times(counts()?, 0, zone),
        "ms" => Cells::Times(counts()?, 3, zone),
        "us" => Cells::Times(counts()?, 6, zone),
        "ns" => Cells::Times(counts()?, 9, zone),
        _ => return Err(InputError::new_err(format!("unknown kind of column `{kind}`"))),
    };
    Ok((name, cells))
}
