//! A file that appears whole or not at all: written beside its place, synced, then renamed.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::failure::Failure;
use crate::interrupt;

pub(super) struct OutFile {
    writer: BufWriter<File>,
    /// Removes the file when it is dropped.
    temporary: TempPath,
    target: PathBuf,
    typed: PathBuf,
}

impl OutFile {
    pub(super) fn create<'a>(
        flag: &str,
        path: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
        buffer_bytes: usize,
    ) -> Result<Self, Failure> {
        let refuse = |cause: &str| Failure::Input(format!("{flag} {}: {cause}", path.display()));
        if let Some(input) = inputs.into_iter().find(|input| is_same_file(input, path)) {
            return Err(refuse(&format!("this would overwrite the input {}", input.display())));
        }
        // Renaming over a link would replace the link, and leave the file that it names stale.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let earlier = match target.metadata() {
            Ok(earlier) if !earlier.is_file() => {
                return Err(refuse("this is not an ordinary file"));
            }
            Ok(earlier) if earlier.permissions().readonly() => {
                return Err(refuse("this file is read-only"));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(refuse(&error.to_string()));
            }
            earlier => earlier.ok(),
        };
        let folder = folder_of(&target);
        if !folder.is_dir() {
            return Err(refuse(&format!("there is no folder {}", folder.display())));
        }
        // `tempfile` on its own would make a file that only its owner can read.
        let made = tempfile::Builder::new()
            .prefix(".ladder-")
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path));
        let (file, temporary) = made
            .map_err(|error| match error.kind() {
                io::ErrorKind::PermissionDenied => refuse(&error.to_string()),
                _ => cannot_write(path, &error),
            })?
            .into_parts();
        interrupt::remove_on_exit(&temporary);
        if let Some(earlier) = earlier {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(earlier.permissions());
        }
        let writer = BufWriter::with_capacity(buffer_bytes, file);
        Ok(Self { writer, temporary, target, typed: path.into() })
    }

    pub(super) fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        write(&mut self.writer).map_err(|error| cannot_write(&self.typed, &error))
    }

    pub(super) fn commit(self) -> Result<(), Failure> {
        let Self { writer, temporary, target, typed } = self;
        let rename = || -> io::Result<()> {
            writer.into_inner()?.sync_all()?;
            Ok(temporary.persist(&target)?)
        };
        rename().map_err(|error| cannot_write(&typed, &error))?;
        // This makes the new name outlast a power cut, on the systems that can sync a folder.
        let _ = File::open(folder_of(&target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Run(format!("cannot write {}, which is left as it was: {error}", path.display()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn is_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| path.canonicalize().ok();
    identity(a).is_some_and(|a| Some(a) == identity(b))
}
