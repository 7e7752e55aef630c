//! `--report`: a page beside a command's usual output.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use ladder::Loaded;
use ladder_report::About;

use super::{OutputFlags, Sink, out_file};
use crate::failure::Failure;
use crate::input::DataFile;

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub(crate) struct ReportFlag {
    /// Also write a page of charts, which works offline
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    report: Option<PathBuf>,
}

/// A page's file, which is claimed before the run and takes its name once it is whole.
pub(crate) struct ReportFile {
    sink: Sink,
    path: PathBuf,
    command: String,
}

impl ReportFlag {
    /// Starts the file, which may be neither one of `inputs` nor the `--out` file. `command` is
    /// the command line as it was typed.
    pub(crate) fn file<'a>(
        &self,
        command: &str,
        output: &mut OutputFlags,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Option<ReportFile>, Failure> {
        let Some(path) = &self.report else { return Ok(None) };
        let sink = page_sink(path, inputs)?;
        // Their endings differ, so only a link can make them one file.
        if output.out().is_some_and(|out| out_file::is_same_file(out, path)) {
            return Err(refuse(path, "this is the same file as --out"));
        }
        output.has_report = true;
        Ok(Some(ReportFile { sink, path: path.clone(), command: command.into() }))
    }
}

/// Starts a page's file, which may be none of `inputs`.
pub(crate) fn page_sink<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<Sink, Failure> {
    let extension = path.extension().unwrap_or_default();
    if !["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Err(refuse(path, "the name must end in .html"));
    }
    Sink::file("--report", path, inputs)
}

fn refuse(path: &Path, cause: &str) -> Failure {
    Failure::Input(format!("--report {}: {cause}", path.display()))
}

impl ReportFile {
    pub(crate) fn about(&self, file: &DataFile, loaded: &Loaded) -> About {
        let name = if file.is_stdin() { "Standard input".into() } else { file.name() };
        About::new(name).command(&self.command).notes(&loaded.notes)
    }

    pub(crate) fn write(mut self, page: &str, is_partial: bool) -> Result<(), Failure> {
        self.sink.write(|out| out.write_all(page.as_bytes()))?;
        self.sink.finish()?;
        super::tell_written(if is_partial { "a partial report" } else { "the report" }, &self.path);
        Ok(())
    }
}
