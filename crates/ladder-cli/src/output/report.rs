//! `--report`: a page beside a command's usual output.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use ladder::{OutFile, Row};
use ladder_report::About;

use super::destination::OutputFlags;
use super::replay_command::ReplayCommand;
use super::sink::Sink;
use crate::failure::Failure;
use crate::input::{Input, Prices};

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
        let file = OutFile::create("--report", path, ladder_report::ENDINGS, inputs)?;
        // Their endings differ, so only a link can make them one file.
        if output.out.as_ref().is_some_and(|out| file.replaces(out)) {
            let path = path.display();
            return Err(Failure::Input(format!("--report {path}: this is the same file as --out")));
        }
        output.has_report = true;
        Ok(Some(ReportFile { sink: Sink::file(file), path: path.clone(), command: command.into() }))
    }
}

impl ReportFile {
    /// `replay` is the command that replays a row, and `best` the row to show it for.
    pub(crate) fn about(
        &self,
        input: &Input,
        prices: &Prices,
        replay: Option<(&ReplayCommand, &Row)>,
    ) -> About {
        let name = if input.typed[0].is_stdin() { "Standard input".into() } else { input.name() };
        let about = About::new(name).command(&self.command).notes(prices.notes());
        replay.into_iter().fold(about, |about, (command, best)| {
            about.replay_command(command.of(best)).replay_pieces(command.pieces.clone())
        })
    }

    pub(crate) fn write(self, page: &str, is_partial: bool) -> Result<(), Failure> {
        self.sink.all(|out| out.write_all(page.as_bytes()))?;
        crate::terminal::wrote(
            if is_partial { "a partial report" } else { "the report" },
            &self.path,
        );
        Ok(())
    }
}
