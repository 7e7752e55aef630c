//! Price files, read as the settings say.

use std::cell::Cell;
use std::io::Read;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ladder_core::{Symbol, Universe};
use ladder_data::{Loaded, Origin, ReadError, ReadOptions, ReadProgress, RecordBatch};
use ladder_rules::{Command, Key, Settings, Spec};

use crate::error::Error;
use crate::frame::{self, Cells};
use crate::options::{Progress, RunOptions};
use crate::schedule::{self, Worker};

/// Those of the files in a folder that are taken for prices, and those that only pack them.
const ENDINGS: [&str; 10] =
    ["csv", "tsv", "txt", "json", "jsonl", "xlsx", "parquet", "pq", "feather", "arrow"];
const PACKINGS: [&str; 2] = ["gz", "zip"];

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
        let frame = frame_of(columns, name)?;
        self.with_options(|options| ladder_data::read_one(Origin::Frame(frame, name), options))
    }

    /// Reads a universe. A folder stands for the price files in it. Of several files, each is the symbol of its name's stem.
    /// One alone may have a column of symbols, a header row of them, or a column of closes for each.
    ///
    /// Several files are read side by side, and progress counts them.
    pub fn read_universe(&self, paths: &[impl AsRef<Path>]) -> Result<Universe, Error> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(price_files(path.as_ref())?);
        }
        files.sort();
        let named: Vec<_> =
            files.iter().map(|path| (stem(path), path.display().to_string())).collect();
        if let ([path], [(name, source)]) = (&files[..], &named[..]) {
            return self.universe_in(Origin::Path(path), name, source);
        }
        Universe::check_names(named.iter().map(|(name, source)| (&**name, &**source)))?;
        let (settings, done, mut symbols, mut outcome) =
            (self.settings, Cell::new(0), Vec::new(), Ok(()));
        let read = |(path, (name, source)): (&PathBuf, &(String, String)), _: Worker<_>| {
            let Loaded { bars, notes, .. } =
                Reader::new(settings).threads(NonZeroUsize::MIN).read(path)?;
            Universe::check_size(files.len(), bars.count())?;
            Ok(Symbol::new(name, bars).read_from(source, notes))
        };
        let take = |read: Result<Symbol, Error>| {
            done.set(done.get() + 1);
            outcome = read.map(|symbol| symbols.push(symbol));
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let show = |Progress { done, total }| {
            _ = self.progress.inspect(|show| show(ReadProgress::of_files(done, total)))
        };
        let options = self
            .threads
            .into_iter()
            .fold(RunOptions::new().on_progress(&show), RunOptions::threads);
        let (mut queue, progress) =
            (files.iter().zip(&named), || Progress { done: done.get(), total: files.len() as u64 });
        schedule::run(
            options.thread_count().min(files.len()).max(1),
            &options,
            progress,
            |_| queue.next(),
            read,
            take,
        )?;
        outcome.and_then(|()| Ok(Universe::new(symbols)?))
    }

    /// Reads the universe in one file's bytes. Errors call it `name`.
    pub fn read_universe_from(&self, mut source: impl Read, name: &str) -> Result<Universe, Error> {
        self.universe_in(Origin::Stream(&mut source, name), name, name)
    }

    /// Reads the universe in some named columns. Errors call them `name`.
    pub fn read_universe_columns(
        &self,
        columns: Vec<(String, Cells)>,
        name: &str,
    ) -> Result<Universe, Error> {
        self.universe_in(Origin::Frame(frame_of(columns, name)?, name), name, name)
    }

    /// A symbol that the table does not name is called `name`.
    fn universe_in(&self, origin: Origin, name: &str, source: &str) -> Result<Universe, Error> {
        let all = self.with_options(|options| ladder_data::read_each(origin, options))?;
        let empty = all.iter().filter(|(_, loaded)| loaded.is_none());
        let mut left_out: Vec<_> =
            empty.map(|(name, _)| format!("{name} has no prices, and is left out")).collect();
        let symbol = |(own, loaded): (String, Option<Loaded>)| {
            let Loaded { bars, mut notes, .. } = loaded?;
            notes.append(&mut left_out);
            Some(match self.settings.get(Key::Symbol).unwrap_or(name) {
                name if own.is_empty() => Symbol::new(name, bars).read_from(source, notes),
                _ => Symbol::new(&own, bars).read_from(format!("{own} in {source}"), notes),
            })
        };
        Ok(Universe::new(all.into_iter().filter_map(symbol))?)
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

    fn with_options<T>(
        &self,
        read: impl FnOnce(&ReadOptions) -> Result<T, ReadError>,
    ) -> Result<T, Error> {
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

fn frame_of(columns: Vec<(String, Cells)>, name: &str) -> Result<RecordBatch, Error> {
    frame::of(columns).map_err(|cause| Error::Refused { why: format!("{name}: {cause}") })
}

/// `path` itself, or if it is a folder, the files in it that end as price files do, in order. Hidden ones are passed over.
pub fn price_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let refuse = |cause: String| Error::Refused { why: format!("{}: {cause}", path.display()) };
    let listed = path
        .read_dir()
        .and_then(|all| all.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut files = listed.map_err(|error| refuse(error.to_string()))?;
    let is_hidden = |file: &Path| {
        file.file_name()
            .is_some_and(|name| matches!(name.as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..]))
    };
    files.retain(|file| {
        !file.is_dir() && !is_hidden(file) && (ends_in(file, &ENDINGS) || ends_in(file, &PACKINGS))
    });
    files.sort();
    let endings = [&ENDINGS[..], &PACKINGS].concat().join(", .");
    if files.is_empty() {
        Err(refuse(format!("no file in this folder ends in .{endings}")))
    } else {
        Ok(files)
    }
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// `BRK.B` of `BRK.B.csv.gz`.
fn stem(path: &Path) -> String {
    let mut name = PathBuf::from(path.file_name().unwrap_or_default());
    for endings in [&PACKINGS[..], &ENDINGS] {
        if ends_in(&name, endings) {
            name = name.file_stem().unwrap_or_default().into();
        }
    }
    name.to_string_lossy().into()
}
