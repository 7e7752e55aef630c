//! `--format` and `--out`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ladder::{OutFile, Run};

use super::sink::Sink;
use crate::failure::Failure;
use crate::terminal::{self, count};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Table,
    Csv,
    Json,
    /// Only for a file.
    #[value(skip)]
    Parquet,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFlags {
    /// The form of standard output [default: table, or nothing with --out]
    #[arg(long)]
    format: Option<Format>,
    /// Write a .csv, .json or .parquet file, whole or not at all
    #[arg(long, value_name = "FILE")]
    pub(super) out: Option<PathBuf>,
    /// Whether a `--report` is still to be written if the reader of standard output leaves.
    #[arg(skip)]
    pub(super) has_report: bool,
}

impl OutputFlags {
    pub(crate) const ENDINGS: &[&str] = &["csv", "json", "parquet"];

    /// The form of standard output, if it is to hold anything.
    pub(crate) fn stdout_format(&self) -> Option<Format> {
        self.format.or(self.out.is_none().then_some(Format::Table))
    }

    /// Whether standard output may come to hold a table, as that of a run to a file does on Ctrl-C.
    pub(crate) fn has_table(&self) -> bool {
        matches!(self.format, None | Some(Format::Table))
    }

    pub(crate) fn stdout(&self) -> Sink {
        Sink::stdout(self.out.is_some() || self.has_report)
    }

    /// Refuses the `path` of another `flag` that writes, if it is that of `--out`.
    pub(crate) fn check_apart(&self, flag: &str, path: Option<&Path>) -> Result<(), Failure> {
        match self.out.as_deref().zip(path) {
            Some((out, path))
                if std::path::absolute(out).ok() == std::path::absolute(path).ok() =>
            {
                Err(Failure::Input(format!(
                    "{flag} {}: this is the same file as --out",
                    path.display()
                )))
            }
            _ => Ok(()),
        }
    }

    /// The same, with `format` in place of a table where none is asked for.
    pub(crate) fn by_default(self, format: Format) -> Self {
        Self { format: self.format.or(self.out.is_none().then_some(format)), ..self }
    }

    /// Starts the `--out` file, which has one of the `endings` and may be none of `inputs`.
    pub(crate) fn file<'a>(
        &self,
        endings: &[&'static str],
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Option<(Format, Sink)>, Failure> {
        self.out.as_ref().map(|path| claim("--out", path, endings, inputs)).transpose()
    }

    /// Has `write` make standard output and the `file`, each in its format.
    pub(crate) fn write(
        &self,
        file: Option<(Format, Sink)>,
        write: impl Fn(Format, &mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let stdout = self.stdout_format().map(|format| (format, self.stdout()));
        stdout
            .into_iter()
            .chain(file)
            .try_for_each(|(format, sink)| sink.all(|out| write(format, out)))
    }

    /// Says that `what` went to the file, where the command would otherwise seem to do nothing.
    pub(crate) fn tell_written(&self, what: &str) {
        if let (Some(path), None) = (&self.out, self.format) {
            terminal::wrote(what, path);
        }
    }

    /// Says how far an interrupted `run` came, and `what` that means.
    pub(crate) fn tell_interrupted(&self, run: &Run, what: &str) {
        let untouched =
            self.out.as_ref().map(|path| format!(", and {} is untouched", path.display()));
        let (points, untouched) = (count(run.points, "point"), untouched.unwrap_or_default());
        terminal::note(&format!("interrupted after {points}: {what}{untouched}"));
    }
}

/// Starts the file of a `flag`, in the format of its ending.
pub(crate) fn claim<'a>(
    flag: &str,
    path: &Path,
    endings: &[&'static str],
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(Format, Sink), Failure> {
    let file = OutFile::create(flag, path, endings, inputs)?;
    Ok((Format::from_str(file.ending(), false).unwrap_or(Format::Parquet), Sink::file(file)))
}
