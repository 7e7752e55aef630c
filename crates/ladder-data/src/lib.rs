//! Reads price files into [`Bars`], as vendors, spreadsheets and data frames save them.
//!
//! Every container becomes rows of text cells (`source`). The first rows show where the header is and
//! what each column holds (`layout`). Each row then goes into columns (`table`), by the rules for
//! numbers and times in `cell`. What the first rows leave open is settled by the later ones, and what
//! the whole file leaves open is an error that names the option to settle it.
//!
//! That plain path defines the result. After the first rows, a quick one (`batch`) takes over every row
//! that it is sure of.

mod batch;
mod cell;
mod error;
mod layout;
mod options;
mod resample;
mod source;
mod table;

use std::fs::File;
use std::io::Read;
use std::path::Path;

#[cfg(feature = "columnar")]
pub use arrow_array::RecordBatch;
pub use cell::time::format_time;
pub use error::ReadError;
use ladder_core::Bars;
pub use options::{ReadOptions, ReadProgress, Trial};

use crate::layout::Layout;
use crate::source::{Input, Source};
use crate::table::Table;

/// The most bars that a file may hold.
pub const MAX_BARS: usize = 200_000_000;
/// The most columns that a file may hold.
pub const MAX_COLUMNS: usize = 1_000;
/// The longest line, or JSON row, that a file may hold.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// A file as it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Its bars, in time order.
    pub bars: Bars,
    /// Everything that was changed or left out on the way, in words for the user.
    pub notes: Vec<String>,
    /// How the file was understood, as pairs of a topic and a finding, in words for the user.
    pub layout: Vec<(String, String)>,
}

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
    let choices = options.checked()?;
    let mut source = Source::open(input, options.progress, options.pace())?;
    let unit = source.unit();
    let mut read = || {
        let sample = source.sample()?;
        let layout = Layout::find(&sample, source.has_header(), &choices)?;
        let mut table = Table::new(&layout, &choices, &sample, source.decimal(), unit);
        for row in &sample[layout.first_row..] {
            table.push(&row.cells, row.line)?;
        }
        let mut cells = csv::ByteRecord::new();
        loop {
            match options.trial.map(|trial| trial.quick_rows) {
                None => _ = table.take_from(&mut source),
                Some(Some(rows)) => rows.set(rows.get() + table.take_from(&mut source)),
                Some(None) => {}
            }
            let Some(line) = source.next(&mut cells)? else { break };
            table.push(&cells, line)?;
        }
        source.cut_off().map_or(Ok(()), |line| table.cut_off(line))?;
        table.finish(source.findings())
    };
    let mut loaded = read().map_err(|error| error.counted_in(unit))?;
    if let Some(period) = choices.resample {
        resample::apply(&mut loaded, period, &choices)?;
    }
    Ok(loaded)
}
