//! The files that a command reads.

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ladder::{Data, Loaded, Reader, Settings, Universe};

use crate::failure::Failure;
use crate::interrupt::Deferred;
use crate::progress::Loading;

const STDIN: &str = "standard input";

/// A price file, or `-` for standard input.
#[derive(Clone, Debug)]
pub(crate) struct DataFile(PathBuf);

impl From<std::ffi::OsString> for DataFile {
    fn from(path: std::ffi::OsString) -> Self {
        Self(path.into())
    }
}

impl DataFile {
    pub(crate) fn is_stdin(&self) -> bool {
        self.0.as_os_str() == "-"
    }

    /// The path as it was typed.
    pub(crate) fn typed(&self) -> &Path {
        &self.0
    }

    pub(crate) fn name(&self) -> String {
        self.0.to_string_lossy().into()
    }

    /// A path to the bytes, so that even a file redirected to standard input is not overwritten.
    pub(crate) fn on_disk(&self) -> &Path {
        if self.is_stdin() { Path::new("/dev/stdin") } else { &self.0 }
    }

    /// One symbol's bars.
    pub(crate) fn read(&self, reader: Reader) -> Result<Loaded, Failure> {
        Ok(if self.is_stdin() {
            reader.read_from(std::io::stdin().lock(), STDIN)?
        } else {
            reader.read(&self.0)?
        })
    }
}

/// What one study reads: a file, or the files and folders of a universe.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    /// As they were typed, in order.
    pub(crate) typed: Vec<DataFile>,
    /// With each folder's files in its place.
    pub(crate) files: Vec<DataFile>,
}

/// An [`Input`] as it was read.
pub(crate) enum Prices {
    File(Loaded),
    Universe(Universe),
}

impl Prices {
    pub(crate) fn data(&self) -> Data<'_> {
        match self {
            Self::File(loaded) => Data::Bars(&loaded.bars),
            Self::Universe(universe) => Data::Universe(universe),
        }
    }

    /// Those of reading. A universe's are among its study's.
    pub(crate) fn notes(&self) -> &[String] {
        if let Self::File(loaded) = self { &loaded.notes } else { &[] }
    }
}

impl Input {
    /// One for all the `typed` paths, if the `settings` need a universe, and otherwise one for each file.
    pub(crate) fn all(typed: &[DataFile], settings: &Settings) -> Result<Vec<Self>, Failure> {
        let (mut typed, mut files) = (typed.to_vec(), Vec::new());
        for own in &typed {
            files.extend(ladder::price_files(&own.0)?.into_iter().map(DataFile));
        }
        check_all(&files)?;
        if !settings.needs_a_universe() {
            return Ok(files
                .into_iter()
                .map(|file| Self { typed: vec![file.clone()], files: vec![file] })
                .collect());
        } else if files.len() > 1 && files.iter().any(DataFile::is_stdin) {
            return Err(Failure::Input(
                "standard input (`-`) has no name to be a symbol among other files".into(),
            ));
        }
        typed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(vec![Self { typed, files }])
    }

    /// The same, where there can be only one. `cures` are the flags that would make one of several files.
    pub(crate) fn only(
        typed: &[DataFile],
        settings: &Settings,
        cures: &str,
    ) -> Result<Self, Failure> {
        let [only] = Self::all(typed, settings)?.try_into().map_err(|all: Vec<_>| {
            Failure::Input(format!(
                "this takes one file, and {} are given: {cures} takes several together",
                all.len()
            ))
        })?;
        Ok(only)
    }

    pub(crate) fn name(&self) -> String {
        match &self.typed[..] {
            few @ ([_] | [_, _] | [_, _, _]) => {
                few.iter().map(DataFile::name).collect::<Vec<_>>().join(", ")
            }
            _ => format!("{} files", self.files.len()),
        }
    }

    pub(crate) fn on_disk(&self) -> impl Iterator<Item = &Path> + Clone {
        self.files.iter().map(DataFile::on_disk)
    }

    pub(crate) fn read(
        &self,
        settings: &Settings,
        threads: Option<NonZeroUsize>,
    ) -> Result<Prices, Failure> {
        self.read_watched(settings, threads, &Loading::new())
    }

    /// Reads on a thread of its own, so that the first Ctrl-C can end the wait. It then gives None.
    pub(crate) fn read_unless_pressed(
        &self,
        settings: &Settings,
        threads: Option<NonZeroUsize>,
        interrupt: &Deferred,
    ) -> Result<Option<Prices>, Failure> {
        // The thread may be left behind, so this one keeps a handle that clears the bar.
        let bar = Loading::new();
        let (input, settings, watcher) = (self.clone(), settings.clone(), bar.clone());
        interrupt
            .unless_pressed(move || input.read_watched(&settings, threads, &watcher))?
            .transpose()
    }

    fn read_watched(
        &self,
        settings: &Settings,
        threads: Option<NonZeroUsize>,
        bar: &Loading,
    ) -> Result<Prices, Failure> {
        let show = |progress| bar.show(progress);
        let reader =
            threads.into_iter().fold(Reader::new(settings).on_progress(&show), Reader::threads);
        Ok(match &self.files[0] {
            file if !settings.needs_a_universe() => Prices::File(file.read(reader)?),
            file if file.is_stdin() => {
                Prices::Universe(reader.read_universe_from(std::io::stdin().lock(), STDIN)?)
            }
            _ => Prices::Universe(
                reader.read_universe(&Vec::from_iter(self.files.iter().map(DataFile::typed)))?,
            ),
        })
    }
}

/// Refuses a slip in the last of many paths before hours are spent on the first.
pub(crate) fn check_all(files: &[DataFile]) -> Result<(), Failure> {
    if files.iter().filter(|file| file.is_stdin()).count() > 1 {
        return Err(Failure::Input("standard input (`-`) can be read only once".into()));
    }
    for file in files.iter().filter(|file| !file.is_stdin()) {
        let refuse = |cause: String| Failure::Input(cause).in_file(&file.name());
        let metadata = file.0.metadata().map_err(|error| refuse(error.to_string()))?;
        if metadata.is_dir() {
            return Err(refuse("this is a folder, not a price file".into()));
        }
        // Opening a named pipe only to close it would cut off its writer.
        if metadata.is_file() {
            File::open(&file.0).map_err(|error| refuse(error.to_string()))?;
        }
    }
    Ok(())
}
