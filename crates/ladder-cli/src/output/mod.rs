//! Where results go, and the pieces of each format.

pub(crate) mod csv;
pub(crate) mod json;
mod out_file;
pub(crate) mod parquet;
mod report;
pub(crate) mod shell;
mod sink;
pub(crate) mod table;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
pub(crate) use ladder::number;

pub(crate) use self::report::{ReportFile, ReportFlag, page_sink};
pub(crate) use self::sink::Sink;
use crate::failure::Failure;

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
    out: Option<PathBuf>,
    /// Whether a `--report` is still to be written if the reader of standard output leaves.
    #[arg(skip)]
    has_report: bool,
}

impl OutputFlags {
    /// The form of standard output, if it is to hold anything.
    pub(crate) fn stdout_format(&self) -> Option<Format> {
        self.format.or(self.out.is_none().then_some(Format::Table))
    }

    pub(crate) fn stdout(&self) -> Sink {
        Sink::stdout(self.out.is_some() || self.has_report)
    }

    /// Starts the `--out` file, which may be none of `inputs`.
    pub(crate) fn file<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Option<(Format, Sink)>, Failure> {
        let known = [("csv", Format::Csv), ("json", Format::Json), ("parquet", Format::Parquet)];
        self.file_of(&known, inputs)
    }

    /// The same, for a command that writes only the `known` formats.
    pub(crate) fn file_of<'a>(
        &self,
        known: &[(&str, Format)],
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Option<(Format, Sink)>, Failure> {
        let Some(path) = &self.out else { return Ok(None) };
        let format = format_of(path, known)?;
        Ok(Some((format, Sink::file("--out", path, inputs)?)))
    }

    /// Says that `what` went to the file, where the command would otherwise seem to do nothing.
    pub(crate) fn tell_written(&self, what: &str) {
        if let (Some(path), None) = (&self.out, self.format) {
            tell_written(what, path);
        }
    }

    pub(crate) fn out(&self) -> Option<&Path> {
        self.out.as_deref()
    }
}

pub(crate) fn tell_written(what: &str, path: &Path) {
    crate::terminal::say(&format!("wrote {what} to {}", path.display()));
}

/// The one of `known` whose extension `path` has.
pub(crate) fn format_of(path: &Path, known: &[(&str, Format)]) -> Result<Format, Failure> {
    let extension = path.extension().unwrap_or_default();
    let found = known.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
    found.map(|&(_, format)| format).ok_or_else(|| {
        let endings: Vec<String> = known.iter().map(|(known, _)| format!(".{known}")).collect();
        let endings = match endings.split_last() {
            Some((last, rest @ [_, ..])) => format!("{} or {last}", rest.join(", ")),
            _ => endings.concat(),
        };
        Failure::Input(format!("--out {}: the name must end in {endings}", path.display()))
    })
}

/// Writes all of a command's output, where that is one short text.
pub(crate) fn print(text: &[u8]) -> Result<(), Failure> {
    let mut stdout = Sink::stdout(false);
    stdout.write(|out| out.write_all(text))?;
    stdout.finish()
}
