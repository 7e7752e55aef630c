//! A file that appears whole or not at all: written beside its place, synced, then renamed.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::Error;

const BUFFER_BYTES: usize = 1 << 16;

/// A result's file, which is claimed before a run and takes its name once it is whole. One that is
/// dropped without a [`commit`](Self::commit) leaves nothing behind.
#[derive(Debug)]
pub struct OutFile {
    writer: BufWriter<File>,
    temporary: TempPath,
    target: PathBuf,
    typed: PathBuf,
    ending: &'static str,
}

impl OutFile {
    /// Claims `path`, which must have one of the `endings` and be none of the `inputs`. Errors name it
    /// with its `flag`.
    pub fn create<'a>(
        flag: &str,
        path: &Path,
        endings: &[&'static str],
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self, Error> {
        let refuse =
            |cause: &str| Error::Refused { why: format!("{flag} {}: {cause}", path.display()) };
        let extension = path.extension().unwrap_or_default();
        let &ending = endings
            .iter()
            .find(|known| extension.eq_ignore_ascii_case(known))
            .ok_or_else(|| {
                let last = format!(", .{}", endings.last().unwrap_or(&""));
                let listed = endings.join(", .").replace(&last, &last.replace(',', " or"));
                refuse(&format!("the name must end in .{listed}"))
            })?;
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
            Err(error) if error.kind() != ErrorKind::NotFound => {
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
                ErrorKind::PermissionDenied => refuse(&error.to_string()),
                _ => cannot_write(path, &error),
            })?
            .into_parts();
        if let Some(earlier) = earlier {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(earlier.permissions());
        }
        let writer = BufWriter::with_capacity(BUFFER_BYTES, file);
        Ok(Self { writer, temporary, target, typed: path.into(), ending })
    }

    /// The one of the endings that it has.
    pub fn ending(&self) -> &'static str {
        self.ending
    }

    /// Where it is until it is whole, for a signal's handler to remove.
    pub fn temporary_path(&self) -> &Path {
        &self.temporary
    }

    /// Whether it will replace the file at `path`, as a link can make it.
    pub fn replaces(&self, path: &Path) -> bool {
        is_same_file(&self.target, path)
    }

    /// Has `write` add to it.
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.writer).map_err(|error| cannot_write(&self.typed, &error))
    }

    /// Gives it a name beside its own that no file has, such as `rows.partial.csv`, and returns that.
    pub fn commit_as_partial(mut self) -> Result<PathBuf, Error> {
        let named = |count: u64| {
            self.typed.with_extension(if count == 1 {
                format!("partial.{}", self.ending)
            } else {
                format!("partial-{count}.{}", self.ending)
            })
        };
        let path =
            (1..).map(named).find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        (self.target, self.typed) = (path.clone(), path.clone());
        self.commit().map(|()| path)
    }

    /// Gives it its name. If it is whole and cannot take that, it keeps the one it has, and the error says so.
    pub fn commit(self) -> Result<(), Error> {
        let Self { writer, temporary, target, typed, .. } = self;
        let file = writer.into_inner().map_err(|error| cannot_write(&typed, error.error()))?;
        // Some network file systems cannot sync.
        let synced =
            file.sync_all().or_else(|error| if cannot_sync(&error) { Ok(()) } else { Err(error) });
        drop(file);
        let mut temporary = temporary;
        temporary.disable_cleanup(true);
        let kept = temporary.to_path_buf();
        synced.and_then(|()| Ok(temporary.persist(&target)?)).map_err(|error| Error::Write {
            why: format!(
                "{}\nthe finished results are in {}",
                cannot_write(&typed, &error),
                kept.display()
            ),
        })?;
        // This makes the new name outlast a power cut, on the systems that can sync a folder.
        let _ = File::open(folder_of(&target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::Write {
        why: format!("cannot write {}, which is left as it was: {error}", path.display()),
    }
}

fn cannot_sync(error: &io::Error) -> bool {
    // `ENOTTY` and `ENOTSUP`, which macOS gives for SMB, have no kind of their own.
    let on_macos = cfg!(target_os = "macos") && matches!(error.raw_os_error(), Some(25 | 45));
    on_macos || matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| path.canonicalize().ok();
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

#[test]
fn finished_results_that_cannot_take_their_name_are_kept_and_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    let mut file = OutFile::create("--out", &path, &["csv"], []).unwrap();
    file.write(|out| out.write_all(b"rows")).unwrap();
    std::fs::create_dir(&path).unwrap();
    let error = file.commit().unwrap_err().to_string();
    let (_, kept) = error.split_once("the finished results are in ").unwrap();
    assert_eq!(std::fs::read(kept).unwrap(), b"rows");
}
