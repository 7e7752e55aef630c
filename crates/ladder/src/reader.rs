//! Price files, read as the settings say.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::Path;

use ladder_data::{Loaded, ReadError, ReadOptions, ReadProgress};
use ladder_rules::{Command, Settings, Spec};

use crate::error::Error;
use crate::frame::{self, Cells};

/// Reads price files: CSV and its kin, JSON, xlsx, Parquet and Feather, plain or in gzip or zip.
///
/// The content decides the layout. Settings such as `columns` and `resample` settle
/// what it cannot, and the others play no part.
///
/// ```
/// let file = "Datum;Schluss\n14.03.2024;1.234,5\n";
/// let loaded = ladder::Reader::new(&ladder::Settings::new()).read_from(file.as_bytes(), "dax.csv")?;
/// assert_eq!(loaded.bars.close(), [1234.5]);
/// # Ok::<(), ladder::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    settings: &'a Settings,
    progress: Option<&'a dyn Fn(ReadProgress)>,
    threads: Option<NonZeroUsize>,
}

impl<'a> Reader<'a> {
    /// A reader with these settings.
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, progress: None, threads: None }
    }

    /// Reads on at most this many threads. The bars are the same on any number.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Calls `progress` on the calling thread, often, as a file is read.
    #[must_use]
    pub fn on_progress(self, progress: &'a dyn Fn(ReadProgress)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Reads the file at `path`.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Loaded, Error> {
        self.with_options(|options| ladder_data::read(path.as_ref(), options))
    }

    /// Reads a file's bytes from `source`. Errors call it `name`.
    pub fn read_from(&self, source: impl Read, name: &str) -> Result<Loaded, Error> {
        self.with_options(|options| ladder_data::read_from(source, name, options))
    }

    /// Reads named columns, as it would a file of them. Errors call them `name`.
    pub fn read_columns(&self, columns: Vec<(String, Cells)>, name: &str) -> Result<Loaded, Error> {
        let frame = frame::of(columns)
            .map_err(|cause| Error::Refused { why: format!("{name}: {cause}") })?;
        self.with_options(|options| ladder_data::read_frame(frame, name, options))
    }

    /// The settings with the bars of every other symbol, and the notes of the files that were read for that.
    /// Those files are read in the same way, but without `columns`, `symbol` and `resample`.
    pub fn read_others(&self) -> Result<(Settings, Vec<String>), Error> {
        let (mut all, mut notes) = (self.settings.clone(), Vec::new());
        for other in self.settings.others() {
            let (None, Some(path)) = (&other.bars, &other.path) else { continue };
            let settings = &self.settings.for_others();
            let loaded = Reader { settings, ..*self }.read(path).map_err(|error| match error {
                Error::Read(cause) => other.unreadable(&cause.to_string()).into(),
                error => error,
            })?;
            notes.extend(loaded.notes.iter().map(|note| format!("{}: {note}", other.path_text())));
            all = all.with_other(&other.name, loaded.bars);
        }
        Ok((all, notes))
    }

    fn with_options(
        &self,
        read: impl FnOnce(&ReadOptions) -> Result<Loaded, ReadError>,
    ) -> Result<Loaded, Error> {
        let (spec, mut options) =
            (Spec::new(self.settings, Command::Inspect)?, ReadOptions::default());
        options.columns = spec.columns.as_deref();
        options.date_order = spec.date_order.as_deref();
        options.decimal = spec.decimal.as_deref();
        options.file_tz = spec.file_tz.as_deref();
        options.symbol = spec.symbol.as_deref();
        options.holes = spec.holes.as_deref();
        options.resample = spec.resample.as_deref();
        options.encoding = spec.encoding.as_deref();
        options.date_format = spec.date_format.as_deref();
        options.stamped = spec.stamped.as_deref();
        options.day_starts = spec.day_starts.as_ref().map(|(_, place)| place.text());
        options.week_starts = spec.week_starts.as_ref().map(|(_, place)| place.text());
        options.tz = spec.tz.as_ref().map(|(_, place)| place.text());
        options.skip_bad_rows = spec.skip_bad_rows == Some(true);
        options.adjusted = spec.adjusted == Some(true);
        options.progress = self.progress;
        options.threads = self.threads;
        Ok(read(&options)?)
    }
}
