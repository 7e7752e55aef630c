//! Price files, read as the settings say.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::Path;

use ladder_data::ReadOptions;

use crate::{Error, Key, Loaded, ReadProgress, Settings};

/// Reads price files: CSV and its kin, JSON rows, Parquet and Feather, plain or in gzip or zip.
///
/// The content decides the layout. Settings such as [`Key::Columns`] and [`Key::Resample`] settle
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
        Ok(ladder_data::read(path.as_ref(), &self.options()?)?)
    }

    /// Reads a file's bytes from `source`. Errors call it `name`.
    pub fn read_from(&self, source: impl Read, name: &str) -> Result<Loaded, Error> {
        Ok(ladder_data::read_from(source, name, &self.options()?)?)
    }

    /// Reads Arrow columns. This serves the Python package, and may change in any release.
    #[doc(hidden)]
    pub fn read_frame(&self, frame: ladder_data::RecordBatch, name: &str) -> Result<Loaded, Error> {
        Ok(ladder_data::read_frame(frame, name, &self.options()?)?)
    }

    fn options(&self) -> Result<ReadOptions<'a>, Error> {
        let (settings, mut options) = (self.settings, ReadOptions::default());
        options.columns = settings.get(Key::Columns);
        options.date_order = settings.get(Key::DateOrder);
        options.decimal = settings.get(Key::Decimal);
        options.file_tz = settings.get(Key::FileTz);
        options.symbol = settings.get(Key::Symbol);
        options.holes = settings.get(Key::Holes);
        options.resample = settings.get(Key::Resample);
        options.tz = settings.get(Key::Tz);
        options.skip_bad_rows = settings.is_on(Key::SkipBadRows)?;
        options.adjusted = settings.is_on(Key::Adjusted)?;
        options.progress = self.progress;
        options.threads = self.threads;
        Ok(options)
    }
}
