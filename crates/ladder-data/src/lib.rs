//! Reads price files into [`Bars`](ladder_core::Bars), as vendors, spreadsheets and data frames save them.
//!
//! A file goes through five stages, each of which knows only those before it.
//!
//! | stage | makes |
//! |---|---|
//! | `bytes` | text or a binary format, with its packing and encoding taken off |
//! | `table` | rows of text cells, whatever holds them |
//! | `roles` | the header and each column's role, from the first rows |
//! | `cells` | columns of times and numbers. What one cell leaves open is settled by the others. |
//! | `bars` | bars in time order, mended and resampled |
//!
//! All of them read numbers, times and names by the rules in `notation`. What the whole file leaves
//! open is an error that names the option to settle it.
//!
//! Reading a row at a time is the plain path, and defines the result. After the first rows, `quick`
//! takes over every row that it is sure of.

mod bars;
mod bytes;
mod cells;
mod error;
mod limits;
mod notation;
mod options;
mod quick;
mod report;
mod roles;
mod symbols;
mod table;
#[cfg(any(feature = "columnar", feature = "workbook"))]
mod unwind;

use std::fs::File;
use std::io::Read;
use std::path::Path;

#[cfg(feature = "columnar")]
pub use arrow_array::RecordBatch;
pub use error::ReadError;
pub use limits::{MAX_BARS, MAX_COLUMNS, MAX_LINE_BYTES};
pub use notation::calendar::format_time;
pub use options::{ReadOptions, ReadProgress, Trial};
pub use report::Loaded;

use crate::bytes::{Content, Input};
use crate::report::Report;

/// Reads the file at `path`. Its content decides how, and not its name.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    let open = || match path.is_dir() {
        true => Err(ReadError::new("this is a folder, not a price file")),
        false => load(Input::File(File::open(path)?), options),
    };
    open().map_err(|error| error.in_file(&path.display().to_string()))
}

/// Reads a file's bytes from `source`. Errors call it `name`.
pub fn read_from(
    mut source: impl Read,
    name: &str,
    options: &ReadOptions,
) -> Result<Loaded, ReadError> {
    load(Input::Stream(Box::new(&mut source)), options).map_err(|error| error.in_file(name))
}

/// Reads columns that are in memory, as it would a Feather file of them. Errors call it `name`.
#[cfg(feature = "columnar")]
pub fn read_frame(
    frame: RecordBatch,
    name: &str,
    options: &ReadOptions,
) -> Result<Loaded, ReadError> {
    load(Input::Frame(frame), options).map_err(|error| error.in_file(name))
}

fn load(input: Input, options: &ReadOptions) -> Result<Loaded, ReadError> {
    let (choices, mut report) = (options.checked()?, Report::default());
    let read = |content: Content, report: &mut Report| {
        let mut table = table::open(content, &choices, report)?;
        let layout = roles::find(&table, &choices, report)?;
        let columns = cells::read(&mut table, &layout, &choices, report)?;
        bars::build(columns, layout.may_be_trades, &choices, report)
    };
    let bars = bytes::unpack(input, &choices, &mut report, &read);
    let bars = bars.map_err(|error| error.counted_in(report.unit()))?;
    Ok(Loaded { bars, notes: report.notes, layout: report.layout })
}
