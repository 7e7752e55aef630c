//! The files that a command reads.

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ladder::{Loaded, Reader, Settings};

use crate::failure::Failure;
use crate::interrupt::Deferred;
use crate::progress::Loading;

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

    pub(crate) fn read(
        &self,
        settings: &Settings,
        threads: Option<NonZeroUsize>,
    ) -> Result<Loaded, Failure> {
        self.read_watched(settings, threads, &Loading::new())
    }

    /// Reads on a thread of its own, so that the first Ctrl-C can end the wait. It then gives None.
    pub(crate) fn read_unless_pressed(
        &self,
        settings: &Settings,
        threads: Option<NonZeroUsize>,
        interrupt: &Deferred,
    ) -> Result<Option<Loaded>, Failure> {
        // The thread may be left behind, so this one keeps a handle that clears the bar.
        let bar = Loading::new();
        let (file, settings, watcher) = (self.clone(), settings.clone(), bar.clone());
        interrupt
            .unless_pressed(move || file.read_watched(&settings, threads, &watcher))?
            .transpose()
    }

    fn read_watched(
        &self,
        settings: &Settings,
        threads: Option<NonZeroUsize>,
        bar: &Loading,
    ) -> Result<Loaded, Failure> {
        let show = |progress| bar.show(progress);
        let reader = Reader::new(settings).on_progress(&show);
        let reader = threads.map_or(reader, |threads| reader.threads(threads));
        Ok(match self.is_stdin() {
            true => reader.read_from(std::io::stdin().lock(), "standard input")?,
            false => reader.read(&self.0)?,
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
