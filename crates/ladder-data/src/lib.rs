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
use crate::options::Choices;
use crate::report::Report;
use crate::table::Table;

/// Where some prices are. Errors call a stream or a frame by the name that comes with it.
pub enum Origin<'a> {
    /// A file, whose content decides how it is read, and not its name.
    Path(&'a Path),
    /// A file's bytes.
    Stream(&'a mut dyn Read, &'a str),
    /// Columns in memory, which are read as a Feather file of them would be.
    #[cfg(feature = "columnar")]
    Frame(RecordBatch, &'a str),
}

/// Reads the file at `path`.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    read_one(Origin::Path(path), options)
}

/// Reads a file's bytes from `source`. Errors call it `name`.
pub fn read_from(
    mut source: impl Read,
    name: &str,
    options: &ReadOptions,
) -> Result<Loaded, ReadError> {
    read_one(Origin::Stream(&mut source, name), options)
}

/// Reads one symbol's bars.
pub fn read_one(origin: Origin, options: &ReadOptions) -> Result<Loaded, ReadError> {
    load(origin, options, &|table, choices, report| {
        let layout = roles::find(table, choices, report)?;
        let columns = cells::read(table, &layout, choices, report)?;
        Ok(Loaded::new(bars::build(columns, layout.may_be_trades, choices, report)?, report))
    })
}

/// Reads each symbol of a table that has a column of symbols, a header row of them, or a column of closes for each. One
/// that names no symbol has an empty name. A symbol without a price has no bars.
pub fn read_each(
    origin: Origin,
    options: &ReadOptions,
) -> Result<Vec<(String, Option<Loaded>)>, ReadError> {
    load(origin, options, &|table, choices, report| {
        let layouts = roles::find_each(table, choices, report)?;
        let build = |(name, read): (String, Option<(_, Report)>)| {
            let Some((columns, mut own)) = read else { return Ok((name, None)) };
            let bars = bars::build(columns, layouts[0].1.may_be_trades, choices, &mut own)
                .map_err(|error| error.of_symbol(&name))?;
            Ok((name, Some(Loaded::new(bars, &own))))
        };
        cells::read_each(table, &layouts, choices, report)?.into_iter().map(build).collect()
    })
}

type Stages<'a, T> = &'a dyn Fn(&mut Table, &Choices, &mut Report) -> Result<T, ReadError>;

fn load<T>(origin: Origin, options: &ReadOptions, stages: Stages<T>) -> Result<T, ReadError> {
    let (name, input) = match origin {
        Origin::Path(path) if path.is_dir() => {
            (path.display().to_string(), Err(ReadError::new("this is a folder, not a price file")))
        }
        Origin::Path(path) => {
            (path.display().to_string(), File::open(path).map(Input::File).map_err(ReadError::from))
        }
        Origin::Stream(source, name) => (name.into(), Ok(Input::Stream(Box::new(source)))),
        #[cfg(feature = "columnar")]
        Origin::Frame(frame, name) => (name.into(), Ok(Input::Frame(frame))),
    };
    let read = |input| {
        let (choices, mut report) = (options.checked()?, Report::default());
        let open = |content: Content, report: &mut Report| {
            stages(&mut table::open(content, &choices, report)?, &choices, report)
        };
        bytes::unpack(input, &choices, &mut report, &open)
            .map_err(|error| error.counted_in(report.unit()))
    };
    input.and_then(read).map_err(|error| error.in_file(&name))
}
